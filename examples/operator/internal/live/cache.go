package live

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubevet/kubevet/validate"
)

// retryPeriod is the delay before a kind that is not served, or could not be listed, is tried again.
const retryPeriod = 5 * time.Second

// Key identifies an object.
type Key struct {
	schema.GroupKind
	cache.ObjectName
}

// Handler receives a [Cache]'s notifications, concurrently. Each arrives after the change is visible to readers.
type Handler interface {
	// OnObjectChange is called when an object is added or removed, or its cached fields change.
	OnObjectChange(key Key)
	// OnKindChange is called when a kind's informer has synced, has stopped, or could not start.
	OnKindChange(kind schema.GroupKind, synced bool)
}

// Cache is a validate.Cluster and a validate.ClusterLister that reads from informers. A kind that is not served has no
// objects. Kinds are independent: one that cannot be listed delays no other.
type Cache struct {
	client  *Client
	handler Handler
	kinds   map[schema.GroupKind]*kindCache
}

// TrimFunc returns the fields of obj to cache. It may modify obj.
type TrimFunc func(obj *unstructured.Unstructured) *unstructured.Unstructured

type kindCache struct {
	validate.Kind
	trim TrimFunc
	// initialized is closed once state is set.
	initialized chan struct{}
	state       atomic.Pointer[kindState]
}

// kindState has either the objects of a kind, or the error that prevents listing them.
type kindState struct {
	objects cache.Indexer
	err     error
	// synced is false, and objects is empty, if the kind is not served or err is set.
	synced bool
}

// NewCache returns a Cache with no kinds, whose reads wait for a kind's first list for at most client's timeout.
// handler may be nil.
func NewCache(client *Client, handler Handler) *Cache {
	return &Cache{client: client, handler: handler, kinds: map[schema.GroupKind]*kindCache{}}
}

// AddKind adds a kind, before [Cache.Run]. If the kind was added before, trim replaces its TrimFunc.
func (c *Cache) AddKind(kind validate.Kind, trim TrimFunc) {
	if previous := c.kinds[kind.GroupKind]; previous != nil {
		kind.List = kind.List || previous.List
	}
	c.kinds[kind.GroupKind] = &kindCache{Kind: kind, trim: trim, initialized: make(chan struct{})}
}

// Run runs the informers until ctx is done. The objects stay readable afterwards, for requests in flight.
func (c *Cache) Run(ctx context.Context) {
	var informers sync.WaitGroup
	for _, kind := range c.kinds {
		informers.Go(func() {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				err := c.runInformer(ctx, kind)
				if ctx.Err() != nil {
					return
				}
				if previous := kind.state.Load(); err != nil && (previous == nil || previous.err == nil || previous.err.Error() != err.Error()) {
					log.FromContext(ctx).Error(err, "Cannot watch the kind; retrying", "kind", kind.String())
				}
				c.setState(kind, &kindState{objects: cache.NewIndexer(cache.MetaNamespaceKeyFunc, newIndexers()), err: err})
			}, retryPeriod)
		})
	}
	informers.Wait()
}

func (c *Cache) setState(kind *kindCache, state *kindState) {
	previous := kind.state.Swap(state)
	if previous == nil {
		close(kind.initialized)
	}
	// A retry that has the same outcome changes nothing.
	isRepeated := previous != nil && !previous.synced && !state.synced && (previous.err == nil) == (state.err == nil)
	if c.handler == nil || isRepeated {
		return
	}
	c.handler.OnKindChange(kind.GroupKind, state.synced)
	for _, key := range previous.listKeys(kind.GroupKind) {
		c.handler.OnObjectChange(key)
	}
}

// WaitForSync returns when the first list of every kind has succeeded or failed, or ctx is done.
func (c *Cache) WaitForSync(ctx context.Context) {
	for _, kind := range c.kinds {
		select {
		case <-kind.initialized:
		case <-ctx.Done():
		}
	}
}

func (c *Cache) getIndexer(ctx context.Context, groupKind schema.GroupKind) (cache.Indexer, error) {
	kind := c.kinds[groupKind]
	if kind == nil {
		return nil, fmt.Errorf("kind %s is not cached", groupKind)
	}
	if kind.state.Load() == nil {
		ctx, cancel := context.WithTimeout(ctx, c.client.timeout)
		defer cancel()
		select {
		case <-kind.initialized:
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for the cache of %s to sync: %w", groupKind, ctx.Err())
		}
	}
	state := kind.state.Load()
	return state.objects, state.err
}

// Get returns an *unstructured.Unstructured at the kind's preferred version, which the caller must not modify.
func (c *Cache) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
	objects, err := c.getIndexer(ctx, gvk.GroupKind())
	if err != nil {
		return nil, err
	}
	item, exists, err := objects.GetByKey(cache.NewObjectName(namespace, name).String())
	if err != nil {
		return nil, err
	}
	if !exists {
		return nil, newNotFound(gvk.GroupKind(), name)
	}
	return item.(*cachedObject).decode()
}

// List returns the objects in namespace, which is empty for a cluster-scoped kind, in the same form as [Cache.Get].
func (c *Cache) List(ctx context.Context, gvk schema.GroupVersionKind, namespace string) ([]runtime.Object, error) {
	objects, err := c.getIndexer(ctx, gvk.GroupKind())
	if err != nil {
		return nil, err
	}
	items, err := objects.ByIndex(cache.NamespaceIndex, namespace)
	if err != nil {
		return nil, err
	}
	list := make([]runtime.Object, len(items))
	for i, item := range items {
		if list[i], err = item.(*cachedObject).decode(); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// ListKeys returns the keys of the cached objects of an added kind. It does not wait for a sync.
func (c *Cache) ListKeys(kind schema.GroupKind) []Key {
	return c.kinds[kind].state.Load().listKeys(kind)
}

func (s *kindState) listKeys(kind schema.GroupKind) (keys []Key) {
	if s == nil {
		return nil
	}
	for _, item := range s.objects.List() {
		keys = append(keys, Key{kind, cache.MetaObjectToName(item.(*cachedObject))})
	}
	return keys
}
