package audit

import (
	"cmp"
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubevet/kubevet/examples/operator/internal/live"
	"github.com/kubevet/kubevet/validate"
)

// objectQueue is a live.Handler that queues each audited object that changes, and those that looked it up. The caches of
// two kinds are not ordered, so without the latter a claim that is seen before its StorageClass would stay in violation.
type objectQueue struct {
	keys         workqueue.TypedInterface[live.Key]
	auditedKinds sets.Set[schema.GroupKind]
	gauges       *gauges

	mu sync.Mutex
	// dependents maps a lookup to the objects whose validation made it. The key of a List has no name.
	dependents map[live.Key]sets.Set[live.Key]
}

func newObjectQueue(g *gauges) *objectQueue {
	return &objectQueue{
		keys: workqueue.NewTyped[live.Key](), auditedKinds: sets.New[schema.GroupKind](), gauges: g,
		dependents: map[live.Key]sets.Set[live.Key]{},
	}
}

// addKind must be called before the cache runs.
func (q *objectQueue) addKind(kind schema.GroupKind) {
	q.auditedKinds.Insert(kind)
	q.gauges.setWatching(kind, false)
}

// addAll queues every audited object. It also drops the dependents, which may include deleted objects.
func (q *objectQueue) addAll(objects *live.Cache) {
	q.mu.Lock()
	clear(q.dependents)
	q.mu.Unlock()
	for kind := range q.auditedKinds {
		for _, key := range objects.ListKeys(kind) {
			q.keys.Add(key)
		}
	}
}

func (q *objectQueue) OnObjectChange(key live.Key) {
	if q.auditedKinds.Has(key.GroupKind) {
		q.keys.Add(key)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.addDependentsLocked(key)
	key.Name = ""
	q.addDependentsLocked(key)
}

func (q *objectQueue) OnKindChange(kind schema.GroupKind, synced bool) {
	if q.auditedKinds.Has(kind) {
		q.gauges.setWatching(kind, synced)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for lookup := range q.dependents {
		if lookup.GroupKind == kind {
			q.addDependentsLocked(lookup)
		}
	}
}

func (q *objectQueue) addDependentsLocked(lookup live.Key) {
	for key := range q.dependents[lookup] {
		q.keys.Add(key)
	}
	delete(q.dependents, lookup)
}

func (q *objectQueue) recordLookup(lookup, dependent live.Key) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.dependents[lookup] == nil {
		q.dependents[lookup] = sets.New[live.Key]()
	}
	q.dependents[lookup].Insert(dependent)
}

// trackingCluster serves lookups from the cache and records them in the queue. Only the reconciler's goroutine uses it.
type trackingCluster struct {
	cache interface {
		validate.Cluster
		validate.ClusterLister
	}
	queue *objectQueue
	// dependent is the object that is being validated, and err the first failure of its lookups. Check returns no error
	// for some failures, and reports them as advice.
	dependent live.Key
	err       error
}

func (c *trackingCluster) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
	c.queue.recordLookup(live.Key{GroupKind: gvk.GroupKind(), Namespace: namespace, Name: name}, c.dependent)
	obj, err := c.cache.Get(ctx, gvk, namespace, name)
	c.err = cmp.Or(c.err, client.IgnoreNotFound(err))
	return obj, err
}

func (c *trackingCluster) List(ctx context.Context, gvk schema.GroupVersionKind, namespace string) ([]runtime.Object, error) {
	c.queue.recordLookup(live.Key{GroupKind: gvk.GroupKind(), Namespace: namespace}, c.dependent)
	list, err := c.cache.List(ctx, gvk, namespace)
	c.err = cmp.Or(c.err, err)
	return list, err
}
