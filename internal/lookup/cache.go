// Package lookup reads other objects on behalf of one evaluation, each at most once however many rules need it.
package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/text"
)

// ErrFailed marks the errors that the cluster causes, not the request.
var ErrFailed = errors.New("lookup failed")

// Client holds the methods of a validate.Cluster. Each is nil if the cluster lacks it.
type Client struct {
	Get  func(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error)
	List func(ctx context.Context, gvk schema.GroupVersionKind, namespace string) ([]runtime.Object, error)
}

// Cache holds the results of one evaluation's lookups.
type Cache struct {
	state
	// entries and their objects are reused by the next evaluation.
	entries []*entry
	scratch object.Object
}

type state struct {
	ctx        context.Context
	client     *Client
	entryCount int

	classes map[string]bool
	// ClassErr is the first failed lookup of a StorageClass. It stops further ones, since one object can name thousands.
	ClassErr     error
	defaultClass listResult[string]
	autoscalers  listResult[[]Autoscaler]
}

type entry struct {
	reader          *object.Reader
	namespace, name string
	object          object.Object
	isFound         bool
	err             error
}

// Reset empties the cache for a new evaluation.
func (c *Cache) Reset(ctx context.Context, client *Client) { c.state = state{ctx: ctx, client: client} }

// HasFailed reports whether any lookup has failed. An absent object is no failure.
func (c *Cache) HasFailed() bool {
	return c.ClassErr != nil || c.defaultClass.err != nil || c.autoscalers.err != nil ||
		slices.ContainsFunc(c.entries[:c.entryCount], func(e *entry) bool { return e.err != nil })
}

// get returns nil for an absent object.
func (c *Cache) get(k *kind.Kind, version, namespace, name string) (runtime.Object, error) {
	// A client rejects such names with an error of its own, though all they mean is that there is no such object.
	if c.client.Get == nil || name == "" || name == "." || name == ".." || len(name) > validation.DNS1123SubdomainMaxLength ||
		strings.ContainsAny(name, "/%") || strings.ContainsAny(namespace, "/%.") {
		return nil, nil
	}
	if err := c.ctx.Err(); err != nil {
		return nil, newError(k, name, err)
	}
	obj, err := c.client.Get(c.ctx, k.WithVersion(cmp.Or(k.Version, version)), namespace, name)
	switch {
	case err == nil && kind.IsNil(obj):
		return nil, newError(k, name, errors.New("the Cluster returned neither an object nor an error"))
	case err == nil:
		return obj, nil
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		return nil, nil
	}
	return nil, newError(k, name, err)
}

func newError(k *kind.Kind, name string, cause error) error {
	return fmt.Errorf("%w: %s %s: %w", ErrFailed, k, text.Quote(name), cause)
}

// Get returns an object as reader reads it, or nil if it is absent or the lookup fails. version is used if the kind
// has none of its own.
func (c *Cache) Get(reader *object.Reader, version, namespace, name string) (*object.Object, error) {
	e := c.findEntry(reader, namespace, name)
	if e == nil {
		if c.entryCount == len(c.entries) {
			c.entries = append(c.entries, new(entry))
		}
		e, c.entryCount = c.entries[c.entryCount], c.entryCount+1
		obj, err := c.get(reader.Kind, version, namespace, name)
		if obj != nil {
			if err = reader.Read(&e.object, object.Source{Object: obj}, version); err != nil {
				err = newError(reader.Kind, name, err)
			}
		}
		e.reader, e.namespace, e.name, e.isFound, e.err = reader, namespace, name, obj != nil && err == nil, err
	}
	if !e.isFound {
		return nil, e.err
	}
	return &e.object, nil
}

func (c *Cache) findEntry(reader *object.Reader, namespace, name string) *entry {
	for _, e := range c.entries[:c.entryCount] {
		if e.reader == reader && e.namespace == namespace && e.name == name {
			return e
		}
	}
	return nil
}

// ClassExists reports whether the cluster has a StorageClass. It is false if the lookup fails.
func (c *Cache) ClassExists(class string) bool {
	exists, isCached := c.classes[class]
	if isCached || c.ClassErr != nil {
		return exists
	}
	var obj runtime.Object
	if obj, c.ClassErr = c.get(kind.StorageClass, "", "", class); c.ClassErr == nil {
		if c.classes == nil {
			c.classes = map[string]bool{}
		}
		c.classes[class] = obj != nil
	}
	return obj != nil
}

// IsClassAbsent reports whether [Cache.ClassExists] was false because the lookup returned NotFound, and not because it failed.
func (c *Cache) IsClassAbsent(class string) bool {
	exists, isCached := c.classes[class]
	return isCached && !exists
}

// DescribeAbsent names an object that [Cache.Get] did not return, and says why.
func (c *Cache) DescribeAbsent(kindName, name string, err error) string {
	switch subject := kindName + " " + text.Quote(name); {
	case err != nil:
		return subject + " (" + err.Error() + ")"
	case c.client.Get == nil:
		return subject + ", and the validator has no Cluster to read it from"
	default:
		return subject + ", which was not found"
	}
}
