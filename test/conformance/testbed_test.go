package conformance

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// testbed is where workloads run. No two share a namespace, a node or a zone, so that not even a term that selects
// every pod in every namespace reaches another workload.
type testbed struct{ client.Client }

// createNodes creates a workload's namespace and nodes: one schedulable domain, and a cordoned node in each of two
// zones. A cordoned node takes no replica, but counts as an empty domain for a spread constraint.
func (s testbed) createNodes(ctx context.Context, w *workload) error {
	owner, zones := w.namespace.Name, w.listDomains(zone)
	objects := []client.Object{w.namespace}
	for _, name := range zones {
		cordoned := newNode(name, owner, name)
		cordoned.Spec.Unschedulable = true
		objects = append(objects, cordoned)
	}
	for _, name := range w.listSchedulableNodes() {
		objects = append(objects, newNode(name, owner, zones[0]))
	}
	return s.createAll(ctx, objects...)
}

func (s testbed) createAll(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := s.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func newNode(name, owner, inZone string) *corev1.Node {
	capacity := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("100")}
	return &corev1.Node{
		Name: name, Labels: map[string]string{hostname: name, zone: inZone, ownerLabel: owner},
		Status: corev1.NodeStatus{Capacity: capacity, Allocatable: capacity},
	}
}

// waitForSchedulerCaches returns once the scheduler knows every node and namespace made so far; until then it would
// decide wrongly. Its watches are ordered, so it is enough that it binds a pod that needs the newest of each.
func (s testbed) waitForSchedulerCaches(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{Name: name}
	if err := s.createAll(ctx, namespace, newNode(name, name, name)); err != nil {
		return err
	}
	return waitUntil(ctx, "the scheduler's caches", func(ctx context.Context) (bool, error) {
		pod := &corev1.Pod{
			Namespace: name, GenerateName: "probe-",
			Spec: corev1.PodSpec{
				Containers:   []corev1.Container{{Name: "probe", Image: "probe"}},
				NodeSelector: map[string]string{ownerLabel: name},
				// Only the pod itself can satisfy this, and only through its namespace's labels.
				Affinity: &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
					RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
						TopologyKey:       hostname,
						LabelSelector:     &metav1.LabelSelector{},
						NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: name}},
					}},
				}},
			},
		}
		return s.scheduleProbe(ctx, pod)
	})
}

// scheduleProbe creates pod, waits for the scheduler's decision, and reports whether it was bound.
func (s testbed) scheduleProbe(ctx context.Context, pod *corev1.Pod) (bool, error) {
	if err := s.Create(ctx, pod); err != nil {
		return false, err
	}
	err := waitUntil(ctx, "a decision on the probe", func(ctx context.Context) (bool, error) {
		err := s.Get(ctx, client.ObjectKeyFromObject(pod), pod)
		return isBound(*pod) || getUnschedulableMessage(*pod) != "", err
	})
	return isBound(*pod), err
}

// deleteWorkload only keeps a long run fast: what it misses cannot reach another workload.
func (s testbed) deleteWorkload(ctx context.Context, w *workload) error {
	inNamespace := client.InNamespace(w.namespace.Name)
	err := errors.Join(
		client.IgnoreNotFound(s.Delete(ctx, w.object, client.PropagationPolicy(metav1.DeletePropagationBackground))),
		s.DeleteAllOf(ctx, &appsv1.ReplicaSet{}, inNamespace),
		s.DeleteAllOf(ctx, &corev1.Pod{}, inNamespace, client.GracePeriodSeconds(0)),
		s.DeleteAllOf(ctx, &corev1.Node{}, client.MatchingLabels{ownerLabel: w.namespace.Name}),
	)
	if err != nil {
		return fmt.Errorf("cleaning up: %w", err)
	}
	return nil
}
