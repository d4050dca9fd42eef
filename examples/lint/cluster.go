package main

import (
	"context"
	"fmt"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/internal/lookup"
	"github.com/kubevet/kubevet/validate"
)

// cluster indexes the inputs, or the baseline, for lookups. Overlays repeat object names, so a lookup resolves relative to its
// subject: the manifest that is being validated.
type cluster struct {
	scopesByFile    map[string][]string
	manifestsByKind map[schema.GroupKind][]*manifest
	manifestsByID   scopeIndex[objectID]

	// List builds its indexes on first use.
	listMutex      sync.Mutex
	defaultClasses scopeIndex[schema.GroupKind]
	referrers      map[referenceKinds]map[*manifest][]*manifest
}

// subjectCluster serves each lookup from the cluster of its subject.
type subjectCluster struct{}

var _ validate.ClusterLister = subjectCluster{}

type referenceKinds struct{ referrer, target schema.GroupKind }

type subjectKey struct{}

func withSubject(ctx context.Context, subject *manifest) context.Context {
	return context.WithValue(ctx, subjectKey{}, subject)
}

func getSubject(ctx context.Context) *manifest { return ctx.Value(subjectKey{}).(*manifest) }

// loadCluster sets the cluster of manifests to one that holds them.
func loadCluster(manifests []*manifest) {
	c := &cluster{
		scopesByFile: map[string][]string{}, manifestsByKind: map[schema.GroupKind][]*manifest{},
		manifestsByID: scopeIndex[objectID]{}, referrers: map[referenceKinds]map[*manifest][]*manifest{},
	}
	for _, m := range manifests {
		if m.cluster = c; m.json == nil {
			continue
		}
		if c.scopesByFile[m.file] == nil {
			c.scopesByFile[m.file] = listScopes(m.file)
		}
		c.manifestsByKind[m.id.kind] = append(c.manifestsByKind[m.id.kind], m)
		c.manifestsByID.add(m.id, c.scopesByFile[m.file], m)
	}
}

// resolve returns the manifest with id that is nearest to subject, or nil. Of equally near ones the last wins.
func (c *cluster) resolve(id objectID, subject *manifest) *manifest {
	if nearest := c.manifestsByID.findNearest(id, c.scopesByFile[subject.file]); len(nearest) > 0 {
		return nearest[len(nearest)-1]
	}
	return nil
}

// Get implements [validate.Cluster].
func (subjectCluster) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
	subject := getSubject(ctx)
	m := subject.cluster.resolve(newObjectID(gvk.GroupKind(), namespace, name), subject)
	if m == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: gvk.Group, Resource: strings.ToLower(gvk.Kind)}, name)
	}
	return decodeLookupResult(m)
}

// List implements [validate.ClusterLister]. It returns only the objects that can affect the subject, which keeps the
// total cost linear: the nearest default StorageClasses, or the autoscalers whose target resolves to the subject. Those
// are in the subject's namespace.
func (subjectCluster) List(ctx context.Context, gvk schema.GroupVersionKind, _ string) (objects []runtime.Object, err error) {
	subject := getSubject(ctx)
	c := subject.cluster
	find := c.findReferrers
	if gvk.GroupKind() == storageClassKind {
		find = c.findDefaultClasses
	}
	c.listMutex.Lock()
	manifests := find(gvk.GroupKind(), subject)
	c.listMutex.Unlock()
	objects = make([]runtime.Object, len(manifests))
	for i, m := range manifests {
		if objects[i], err = decodeLookupResult(m); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func decodeLookupResult(m *manifest) (runtime.Object, error) {
	obj, err := m.decodeObject()
	if err != nil {
		return nil, fmt.Errorf("%s%w", m.formatPrefix(), err)
	}
	return obj, nil
}

func (c *cluster) findDefaultClasses(kind schema.GroupKind, subject *manifest) (classes []*manifest) {
	if c.defaultClasses == nil {
		c.defaultClasses = scopeIndex[schema.GroupKind]{}
		for _, m := range c.manifestsByKind[kind] {
			if isDefaultClass(m) && c.resolve(m.id, m) == m {
				c.defaultClasses.add(kind, c.scopesByFile[m.file], m)
			}
		}
	}
	for _, m := range c.defaultClasses.findNearest(kind, c.scopesByFile[subject.file]) {
		// A nearer class with the same name, which need not be a default, overrides m.
		if c.resolve(m.id, subject) == m {
			classes = append(classes, m)
		}
	}
	return classes
}

func isDefaultClass(m *manifest) bool {
	annotations := map[string]string{}
	for name, value := range indexMembers(indexMembers(indexMembers(m.json)["metadata"])["annotations"]) {
		annotations[name] = unquoteJSON(value)
	}
	return lookup.IsDefaultClass(annotations)
}

// findReferrers returns the manifests of kind that may refer to subject. Each custom autoscaler kind has its own path
// for the target, so any name field counts as a reference, and the library makes the exact comparison.
func (c *cluster) findReferrers(kind schema.GroupKind, subject *manifest) []*manifest {
	kinds := referenceKinds{kind, subject.id.kind}
	if c.referrers[kinds] == nil {
		byTarget := map[*manifest][]*manifest{}
		for _, m := range c.manifestsByKind[kind] {
			for name := range collectReferencedNames(m.json) {
				if target := c.resolve(objectID{kinds.target, m.id.namespace, name}, m); target != nil {
					byTarget[target] = append(byTarget[target], m)
				}
			}
		}
		c.referrers[kinds] = byTarget
	}
	return c.referrers[kinds][subject]
}

// collectReferencedNames returns the string value of every member called "name" in a JSON object, at any depth.
func collectReferencedNames(object []byte) map[string]bool {
	names, followsNameKey := map[string]bool{}, false
	for decoder := newJSONDecoder(object); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return names
		}
		isString := token.Kind() == '"'
		if isString && followsNameKey {
			names[token.String()] = true
		}
		followsNameKey = isString && token.String() == "name"
	}
}
