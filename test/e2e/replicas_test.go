package e2e

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const replicaRangeRule = `
- {name: sizes, replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}}`

const webTarget = "apiVersion: apps/v1, kind: Deployment, name: web"

func TestReplicaRangeCoversEveryResourceAndSubresource(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules:" + passingRule + replicaRangeRule)
	s.expectAllowed(
		newApply(formatDeployment("web", 2)), newApply(formatWorkload("StatefulSet", "db", 2)), newApply(formatWorkload("ReplicaSet", "bare", 1)),
		newRequest("scale deployment/web statefulset/db --replicas=4"), newApply(formatAutoscaler("valid", webTarget, 4)), newRequest("delete hpa valid"),
	)
	const outOfRange = "[replicasOutOfRange]"
	s.expectDeniedOnlyWithRule(
		newApply(formatDeployment("big", 5)).withStderr(outOfRange, "sizes", "spec.replicas", s.namespace, "big"),
		newApply(formatWorkload("StatefulSet", "big", 5)).withStderr(outOfRange),
		newRequest("scale deployment/web --replicas=5").withStderr(outOfRange),
		newRequest("scale statefulset/db --replicas=5").withStderr(outOfRange),
		newRequest("scale deployment/web --replicas=0").withStderr(outOfRange),
		newRequest("scale replicaset/bare --replicas=5").withStderr(outOfRange),
		newApply(formatDeployment("web", 5)).withStderr(outOfRange),
		newApply(formatWorkload("StatefulSet", "db", 5), "--server-side", "--force-conflicts").withStderr(outOfRange),
		newRequest("patch deployment/web", `--patch={"spec": {"strategy": {"rollingUpdate": {"maxSurge": 30}}}}`).withStderr("[surgeOutOfRange]"),
		newApply(formatAutoscaler("excessive", webTarget, 9)).withStderr("[autoscalerOutOfRange]", "spec.maxReplicas"),
		newApply(formatManifest("autoscaling/v1", "HorizontalPodAutoscaler", "excessive-v1", "maxReplicas: 9, scaleTargetRef: {"+webTarget+"}")).
			withStderr("[autoscalerOutOfRange]"),
	)
}

func TestRolloutAndRollbackAreNotBlocked(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules:" + replicaRangeRule)
	s.expectAllowed(newApply(formatDeployment("web", 4)))
	s.waitForRollout("web", "app")
	// Each step takes a ReplicaSet to 0, which is out of range.
	s.expectAllowed(newRequest("set image deployment/web app=next"))
	s.waitForRollout("web", "next")
	s.expectAllowed(newRequest("rollout undo deployment/web"))
	s.waitForRollout("web", "app")
}

func (s *scenario) waitForRollout(name, image string) {
	s.Helper()
	s.waitForReadyPods(name, 4, func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == image })
	s.expectAllowed(newRequest("rollout status deployment/" + name))
}

// waitForReadyPods marks the pods labelled app: NAME ready, as a kubelet would, until there are exactly count, and
// isExpected holds for each.
func (s *scenario) waitForReadyPods(name string, count int, isExpected func(*corev1.Pod) bool) (pods corev1.PodList) {
	s.Helper()
	ready := client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`))
	s.waitUntil(func() error {
		s.requireNoError(admin.List(s.Context(), &pods, client.InNamespace(s.namespace), client.MatchingLabels{"app": name}))
		var errs []error
		for _, pod := range pods.Items {
			if pod.Status.Phase != corev1.PodRunning {
				s.requireNoError(client.IgnoreNotFound(admin.Status().Patch(s.Context(), &pod, ready)))
			}
			if isExpected != nil && !isExpected(&pod) {
				errs = append(errs, fmt.Errorf("pod %s has not been replaced", pod.Name))
			}
		}
		if len(pods.Items) != count {
			errs = append(errs, fmt.Errorf("%s has %d pods, expected %d", name, len(pods.Items), count))
		}
		return errors.Join(errs...)
	})
	return pods
}

func TestExcludedUsersGroupsAndNamespaces(t *testing.T) {
	s := newScenario(t)
	sandbox := s.newNamespace()
	// passingRule excludes nobody, so these requests reach the webhook and it is the rule that admits them.
	s.enforcePolicy("rules:" + passingRule + `
- name: sizes
  match: {excludedUsers: [break-glass], excludedGroups: [on-call], excludedNamespaces: [` + sandbox + `]}
  replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}`)
	s.expectAllowed(
		newApply(formatDeployment("by-user", 5)).asUser("break-glass"),
		newApply(formatDeployment("by-group", 5)).asUser("someone", "on-call"),
		newApply(formatDeployment("elsewhere", 5), "--namespace="+sandbox),
		newApply(formatDeployment("at-home", 5), "--namespace="+s.operator.namespace),
		newRequest("scale deployment/by-user --replicas=6").asUser("break-glass"),
	)
	s.expectDeniedOnlyWithRule(
		newApply(formatDeployment("by-other", 5)).asUser("on-call", "break-glass").withStderr("[replicasOutOfRange]"),
		newRequest("scale deployment/by-user --replicas=7").withStderr("[replicasOutOfRange]"),
	)
}
