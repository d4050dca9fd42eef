package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	eventsclient "k8s.io/client-go/kubernetes/typed/events/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubevet/kubevet/examples/operator/internal/events"
	"github.com/kubevet/kubevet/examples/operator/internal/live"
	"github.com/kubevet/kubevet/validate"
)

const policy = `
rules:
- {name: classes, storage: {deniedStorageClasses: [fast], mustExist: true}}
- {name: soft, action: warn, storage: {deniedStorageClasses: [old]}}
- {name: names, crdShadow: {}}
`

// fakeCache has the audited objects, and every StorageClass but "typo". Reading a StorageClass fails with err.
type fakeCache struct {
	objects map[string]*unstructured.Unstructured
	err     error
}

func (c *fakeCache) Get(_ context.Context, gvk schema.GroupVersionKind, _, name string) (runtime.Object, error) {
	switch {
	case gvk.Kind == "StorageClass" && (name != "typo" || c.err != nil):
		return new(unstructured.Unstructured), c.err
	case c.objects[name] == nil:
		return nil, apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	return c.objects[name], nil
}

func (c *fakeCache) List(context.Context, schema.GroupVersionKind, string) ([]runtime.Object, error) {
	return nil, c.err
}

// fakeEventServer stores Events. A create fails with err, or blocks until its context is done.
type fakeEventServer struct {
	eventsclient.EventInterface
	stored         []eventsv1.Event
	writtenReasons []string
	err            error
	blocks         bool
}

func (s *fakeEventServer) Events(string) eventsclient.EventInterface { return s }

func (s *fakeEventServer) findIndex(name string) int {
	return slices.IndexFunc(s.stored, func(e eventsv1.Event) bool { return e.Name == name })
}

func (s *fakeEventServer) Create(ctx context.Context, e *eventsv1.Event, _ metav1.CreateOptions) (*eventsv1.Event, error) {
	switch {
	case s.blocks:
		<-ctx.Done()
		return nil, ctx.Err()
	case s.err != nil:
		return nil, s.err
	case s.findIndex(e.Name) >= 0:
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{}, e.Name)
	}
	s.stored, s.writtenReasons = append(s.stored, *e), append(s.writtenReasons, e.Reason)
	return e, nil
}

func (s *fakeEventServer) Get(_ context.Context, name string, _ metav1.GetOptions) (*eventsv1.Event, error) {
	return s.stored[s.findIndex(name)].DeepCopy(), nil
}

func (s *fakeEventServer) Update(_ context.Context, e *eventsv1.Event, _ metav1.UpdateOptions) (*eventsv1.Event, error) {
	s.stored[s.findIndex(e.Name)], s.writtenReasons = *e, append(s.writtenReasons, e.Reason)
	return e, nil
}

func (s *fakeEventServer) List(context.Context, metav1.ListOptions) (*eventsv1.EventList, error) {
	return &eventsv1.EventList{Items: s.stored}, nil
}

// fixture is a reconciler with fakes in place of the cluster.
type fixture struct {
	*reconciler
	t        *testing.T
	registry *prometheus.Registry
	cache    *fakeCache
	server   *fakeEventServer
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, cache: &fakeCache{objects: map[string]*unstructured.Unstructured{}}, server: new(fakeEventServer)}
	f.restart()
	return f
}

// restart discards all state but the cluster's, as a failover does.
func (f *fixture) restart() {
	f.t.Helper()
	f.registry = prometheus.NewRegistry()
	gauges, gaugesErr := newGauges(f.registry)
	lookups := &trackingCluster{cache: f.cache, queue: newObjectQueue(gauges)}
	parsed, parseErr := validate.ParsePolicy([]byte(policy))
	validator, err := validate.New(parsed, validate.WithCluster(lookups))
	recorder := newEventRecorder(&events.Writer{Client: f.server})
	f.t.Cleanup(recorder.queue.ShutDown)
	f.t.Cleanup(lookups.queue.keys.ShutDown)
	if err := errors.Join(gaugesErr, parseErr, err, recorder.loadEvents(f.t.Context())); err != nil {
		f.t.Fatal(err)
	}
	f.reconciler = &reconciler{validator: validator, lookups: lookups, events: recorder, gauges: gauges, reports: map[live.Key]report{}}
}

// store caches obj under name, which is also its default UID. A nil obj is a deletion.
func (f *fixture) store(name string, obj *unstructured.Unstructured) live.Key {
	if obj != nil {
		obj.SetUID(cmp.Or(obj.GetUID(), types.UID(name)))
	}
	f.cache.objects[name] = obj
	return live.Key{Kind: "Pod", Namespace: "shop", Name: name}
}

// expectReport stores and reconciles obj, and checks the gauge and the reasons of the Events that were written.
func (f *fixture) expectReport(name string, obj *unstructured.Unstructured, expectedGauge string, expectedReasons ...string) {
	f.t.Helper()
	f.server.writtenReasons = nil
	err := f.reconcile(f.t.Context(), f.store(name, obj))
	for f.events.queue.Len() > 0 {
		uid, _ := f.events.queue.Get()
		err = errors.Join(err, f.events.writeEvents(f.t.Context(), uid))
		f.events.queue.Done(uid)
	}
	if (err != nil) != (f.cache.err != nil || f.server.err != nil) {
		f.t.Fatalf("got error %v", err)
	}
	if gauge := f.formatGauge(); gauge != expectedGauge || !slices.Equal(f.server.writtenReasons, expectedReasons) {
		f.t.Fatalf("got gauge %q and Events %q, expected %q and %q", gauge, f.server.writtenReasons, expectedGauge, expectedReasons)
	}
}

// formatGauge returns each series as REASON/SEVERITY=COUNT.
func (f *fixture) formatGauge() string {
	f.t.Helper()
	families, err := f.registry.Gather()
	if err != nil {
		f.t.Fatal(err)
	}
	var counts []string
	for _, family := range families {
		for _, m := range family.GetMetric() {
			labels := m.GetLabel()
			counts = append(counts, fmt.Sprint(labels[2].GetValue(), "/", labels[4].GetValue(), "=", m.GetGauge().GetValue()))
		}
	}
	return strings.Join(counts, " ")
}

func parseObject(t *testing.T, document string) *unstructured.Unstructured {
	t.Helper()
	obj := new(unstructured.Unstructured)
	if err := yaml.Unmarshal([]byte(document), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func newPod(t *testing.T, classes ...string) *unstructured.Unstructured {
	t.Helper()
	volumes := "{name: plain, emptyDir: {}}"
	for i, class := range classes {
		volumes += fmt.Sprintf(", {name: v%d, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: %s}}}}", i, class)
	}
	return parseObject(t, `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}, spec: {volumes: [`+volumes+`]}}`)
}
