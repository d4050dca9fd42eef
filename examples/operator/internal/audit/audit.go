// Package audit reports the violations of objects that are already stored, as Events and as a gauge.
package audit

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubevet/kubevet/examples/operator/internal/events"
	"github.com/kubevet/kubevet/examples/operator/internal/live"
	"github.com/kubevet/kubevet/validate"
)

// Auditor validates every object that a policy covers, from informer caches.
type Auditor struct {
	client   *live.Client
	writer   *events.Writer
	gauges   *gauges
	interval time.Duration
}

// New returns an Auditor and registers its gauges. It validates an object when that or an object that it looked up
// changes, and again at every interval, which renews Events.
func New(cfg *rest.Config, client *live.Client, interval time.Duration, registry prometheus.Registerer) (*Auditor, error) {
	writer, err := events.NewWriter(cfg)
	if err != nil {
		return nil, err
	}
	gauges, err := newGauges(registry)
	return &Auditor{client: client, writer: writer, gauges: gauges, interval: interval}, err
}

// Run audits one policy until ctx is done, and then removes its series from the gauges. newValidator compiles the policy
// for the given Cluster. Calls must not overlap.
func (a *Auditor) Run(ctx context.Context, newValidator func(validate.Cluster) (*validate.Validator, error)) error {
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithName("audit"))
	queue := newObjectQueue(a.gauges)
	objects := live.NewCache(a.client, queue)
	lookups := &trackingCluster{cache: objects, queue: queue}
	validator, err := newValidator(lookups)
	if err != nil {
		return err
	}
	defer a.gauges.reset()
	for _, kind := range validator.Lookups() {
		objects.AddKind(kind, live.TrimBookkeeping)
	}
	for _, kind := range validator.Kinds() {
		objects.AddKind(kind, validator.Trim)
		queue.addKind(kind.GroupKind)
	}

	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { objects.Run(ctx) })
	workers.Go(func() { wait.Until(func() { queue.addAll(objects) }, a.interval, ctx.Done()) })

	recorder := newEventRecorder(a.writer)
	if err := recorder.loadEvents(ctx); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot list earlier Events; each will be renewed")
	}
	workers.Go(func() { recorder.run(ctx) })

	r := &reconciler{validator: validator, lookups: lookups, events: recorder, gauges: a.gauges, reports: map[live.Key]report{}}
	processQueue(ctx, queue.keys, func(key live.Key) {
		if err := r.reconcile(ctx, key); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot validate the object", "kind", key.GroupKind.String(), "namespace", key.Namespace, "name", key.Name)
		}
	})
	return nil
}

// processQueue calls process for each item until ctx is done, and shuts queue down.
func processQueue[T comparable](ctx context.Context, queue workqueue.TypedInterface[T], process func(T)) {
	context.AfterFunc(ctx, queue.ShutDown)
	for {
		item, isShutDown := queue.Get()
		if isShutDown || ctx.Err() != nil {
			return
		}
		process(item)
		queue.Done(item)
	}
}
