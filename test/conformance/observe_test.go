package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// outcome is what Kubernetes did with a workload.
type outcome string

const (
	colocated outcome = "all pods in one domain"
	separated outcome = "separated"
	// confined is a pod that is kept out of its siblings' domain, and may not enter any other.
	confined outcome = "a pod fits no domain"
	rejected outcome = "rejected by the API server"
)

type observation struct {
	outcome outcome
	// message is the API server's or the scheduler's own message.
	message string
	pods    []corev1.Pod
}

// observeWorkload creates the workload, and waits until it or a pod is rejected, or the scheduler has decided on every pod.
// A pod that is unschedulable stays so, since no sibling leaves and the cordoned domain stays empty.
func (s testbed) observeWorkload(ctx context.Context, w *workload) (observation, error) {
	// A copy, because the server's defaults must not reach the object that kubevet validates.
	if err := s.Create(ctx, w.object.DeepCopyObject().(client.Object)); apierrors.IsInvalid(err) {
		return observation{outcome: rejected, message: err.Error()}, nil
	} else if err != nil {
		return observation{}, err
	}
	var pods corev1.PodList
	var rejection string
	err := waitUntil(ctx, "the pods", func(ctx context.Context) (done bool, err error) {
		if err := s.List(ctx, &pods, client.InNamespace(w.namespace.Name)); err != nil {
			return false, err
		}
		if len(pods.Items) < int(w.replicas) {
			rejection, err = s.findPodRejection(ctx, w)
			return rejection != "", err
		}
		return !slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool { return !isBound(p) && getUnschedulableMessage(p) == "" }), nil
	})
	if err != nil {
		return observation{}, err
	}
	if rejection != "" {
		return observation{outcome: rejected, message: rejection}, nil
	}
	observed, err := classifyPlacement(w, pods.Items)
	if err != nil || observed.outcome != separated {
		return observed, err
	}
	pending := pods.Items[slices.IndexFunc(pods.Items, func(p corev1.Pod) bool { return !isBound(p) })]
	fitsOtherDomain, err := s.scheduleProbe(ctx, newProbe(w, &pending))
	if !fitsOtherDomain {
		observed.outcome = confined
	}
	return observed, err
}

// newProbe returns a copy of the pending pod that tolerates cordoned nodes. Its owner keeps controllers from adopting it.
func newProbe(w *workload, pending *corev1.Pod) *corev1.Pod {
	probe := &corev1.Pod{
		Namespace: pending.Namespace, Name: "probe", Labels: pending.Labels, Spec: *w.spec.DeepCopy(),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(w.namespace, corev1.SchemeGroupVersion.WithKind("Namespace"))},
	}
	probe.Spec.Tolerations = []corev1.Toleration{{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists}}
	return probe
}

// findPodRejection reads events, through which every controller reports a pod that it could not create.
func (s testbed) findPodRejection(ctx context.Context, w *workload) (string, error) {
	var events corev1.EventList
	if err := s.List(ctx, &events, client.InNamespace(w.namespace.Name), client.MatchingFields{"reason": "FailedCreate"}); err != nil {
		return "", err
	}
	for _, event := range events.Items {
		if strings.Contains(event.Message, " is invalid: ") {
			return event.Message, nil
		}
	}
	return "", nil
}

// classifyPlacement returns an error if the testbed, rather than the workload's terms, caused the placement.
func classifyPlacement(w *workload, pods []corev1.Pod) (observation, error) {
	observed := observation{outcome: colocated, pods: pods}
	for _, pod := range pods {
		if !isBound(pod) {
			observed.outcome, observed.message = separated, getUnschedulableMessage(pod)
		} else if !slices.Contains(w.listSchedulableNodes(), pod.Spec.NodeName) {
			return observed, fmt.Errorf("pod %s is on %s, outside the schedulable domain", pod.Name, pod.Spec.NodeName)
		}
	}
	if !slices.ContainsFunc(pods, isBound) {
		return observed, fmt.Errorf("not even one pod was scheduled: %s", observed.message)
	}
	if observed.outcome == separated && !observed.hasCause(portConflict) && !observed.hasCause("anti-affinity") && !observed.hasCause("topology spread") {
		return observed, fmt.Errorf("a pod is unschedulable for an unrelated reason: %s", observed.message)
	}
	return observed, nil
}

const portConflict = "free ports"

func (o observation) hasCause(cause string) bool { return strings.Contains(o.message, cause) }

func isBound(pod corev1.Pod) bool { return pod.Spec.NodeName != "" }

func getUnschedulableMessage(pod corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return condition.Message
		}
	}
	return ""
}
