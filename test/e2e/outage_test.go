package e2e

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubevet/kubevet/validate"
)

// With the operator down, a request passes only if the registration keeps the API server from sending it. So this
// proves both outcomes of every match condition.
func TestOutageRejectsCoveredWritesAndBlocksNoController(t *testing.T) {
	const deploymentController = "system:serviceaccount:kube-system:deployment-controller"
	// A mutating webhook is called first, and would hide what the validating one's conditions let through.
	for name, fallback := range map[string]string{"validating": "", "mutating too": ", fallbackStorageClass: cheap"} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			excluded, exempt := s.newNamespace(), s.newNamespace()
			r := s.enforcePolicy(`
rules:
- match: {excludedUsers: [break-glass, "o'ké\\"], excludedGroups: [on-call], excludedNamespaces: [` + excluded + `]}
  replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}
  storage: {deniedStorageClasses: [fast]` + fallback + `}
customKinds: [{group: rollouts.example.com, kind: Rollout, resource: rollouts, replicasPath: spec.replicas, controllers: [rollouts]}]`)
			s.registerWebhooks(r, "-exempt-namespaces="+exempt)
			s.expectAllowed(
				newApply(formatDeployment("web", 2)), newApply(formatDeployment("deleted", 1)), newApply(formatClaim("bare", "slow")),
				newApply(formatClaim("annotated, annotations: {"+classAnnotation+": slow}", "null")),
				newApply(formatClaim("deleted", "slow")), newApply(formatPod("running", formatEphemeral("slow"))),
				newApply(formatDeployment("held", 1)), newRequest("patch deployment/held", `--patch={"metadata": {"finalizers": ["example.com/hold"]}}`),
				newRequest("annotate pvc/bare "+corev1.LastAppliedConfigAnnotation+"-"),
			)
			s.stopReplica(r)

			setCondition := `--patch={"status": {"conditions": [{"type": "Resizing", "status": "True"}]}}`
			s.expectAllowed(
				newApply(formatPod("plain")), newApply(formatPod("with-volume", "volumes: [{name: plain, emptyDir: {}}]")), newRequest("label pod/plain edited=yes"),
				newApply(formatWorkload("ReplicaSet", "by-controller", 0)).asUser(deploymentController),
				newApply(formatWorkload("ReplicaSet", "by-manager", 0)).asUser("system:kube-controller-manager"),
				newApply(formatWorkload("ReplicaSet", "by-custom-controller", 0)).asUser("rollouts"),
				newRequest("patch pvc bare annotated --subresource=status", setCondition), annotateThroughStatus("bare", "note", "fast"),
				newApply(formatDeployment("by-user", 1)).asUser("break-glass"), newApply(formatDeployment("by-odd-user", 1)).asUser(`o'ké\`),
				newApply(formatDeployment("by-group", 1)).asUser("someone", "others", "on-call"),
				newApply(formatDeployment("excluded", 1), "--namespace="+excluded), newApply(formatDeployment("exempt", 1), "--namespace="+exempt),
				newApply(formatDeployment("own", 1), "--namespace="+s.operator.namespace),
				newRequest("scale deployment/own --replicas=2", "--namespace="+s.operator.namespace),
				newRequest("label pod/running pvc/annotated deployment/web edited=yes"),
				// kubectl waits for the controllers to remove their finalizers.
				newRequest("delete --cascade=foreground --timeout=1m deployment/deleted pvc/deleted"), newRequest("delete --wait=false deployment/held"),
			)
			// The real deployment controller makes a ReplicaSet and resizes it, and the ReplicaSet gets its pods.
			s.waitForPods(s.namespace, client.MatchingLabels{"app": "by-user"}, 1)
			s.expectAllowed(newRequest("scale deployment/by-user --replicas=3").asUser("break-glass"))
			s.waitForPods(s.namespace, client.MatchingLabels{"app": "by-user"}, 3)

			covered := []request{
				newApply(formatDeployment("compliant", 1)), newRequest("scale deployment/web --replicas=3"), newApply(formatClaim("new", "slow")),
				newApply(formatPod("scratch", formatEphemeral("slow"))),
				newApply(formatWorkload("ReplicaSet", "by-hand", 1)),
				newRequest("scale replicaset/by-controller --replicas=1").asUser(deploymentController),
				newApply(formatDeployment("by-controller", 1)).asUser(deploymentController),
				newApply(formatDeployment("by-other", 1)).asUser("on-call", "break-glass"),
				newRequest("patch deployment/held", `--patch={"spec": {"replicas": 2}}`),
				annotateThroughStatus("bare", classAnnotation, "slow"), annotateThroughStatus("annotated", classAnnotation, "other"),
			}
			for _, write := range covered {
				s.runRequest(write.withStderr(`failed calling webhook "`+s.operator.getWebhookName()), false)
			}

			// The recovery command from the manual.
			s.expectAllowed(newRequest("delete mutatingwebhookconfigurations,validatingwebhookconfigurations --selector=app.kubernetes.io/name=kubevet"))
			s.waitForRegistration()
			s.expectAllowedIgnoringStderr(covered...)
		})
	}
}

func TestOutageRejectsOnlyWhatSomeRuleMatches(t *testing.T) {
	s := newScenario(t)
	other := "--namespace=" + s.newNamespace()
	s.stopReplica(s.enforcePolicy(`
rules:
- {match: {excludedNamespaces: ["kube-*"], excludedUsers: [break-glass]}, replicas: {ranges: [{max_replicas: 4}]}}
- {match: {namespaces: [` + s.namespace + `, "shop-*"]}, storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}}
- {match: {namespaces: [nowhere], excludedNamespaces: ["*"]}, crdShadow: {}}`))
	const dry = "--dry-run=server"
	s.expectAllowed(
		newApply(formatDeployment("dns", 1), dry, "--namespace=kube-system"), newApply(formatClaim("data", "fast"), dry, other),
		newApply(formatDeployment("web", 1), dry, other).asUser("break-glass"),
	)
	for _, write := range []request{
		newApply(formatDeployment("web", 1), dry, other), newApply(formatClaim("data", "slow"), dry), newApply(formatDeployment("web", 1), dry).asUser("break-glass"),
		newApply(formatCRD("example.com", "Widget", "widgets", "v1"), dry),
	} {
		s.runRequest(write.withStderr("failed calling webhook"), false)
	}
}

func TestTheAPIServerEvaluatesTheLongestCondition(t *testing.T) {
	s := newScenario(t)
	formatPolicy := func(ruleCount int) string {
		policy := "rules:"
		for i := range ruleCount {
			policy += fmt.Sprintf("\n- {match: {namespaces: [a-%d]}, replicas: {ranges: [{max_replicas: 4}]}}", i)
		}
		return policy
	}
	// Past some number of rules, the webhook that fails closed omits the condition that names their namespaces.
	maxRuleCount := sort.Search(1000, func(ruleCount int) bool {
		webhook := newValidator(t, formatPolicy(ruleCount+1)).ValidatingWebhookConfiguration(validate.Endpoint{}).Webhooks[0]
		return !slices.ContainsFunc(webhook.MatchConditions, func(c registrationv1.MatchCondition) bool { return strings.Contains(c.Expression, "a-0") })
	})
	if t.Logf("%d rules fit", maxRuleCount); maxRuleCount < 100 {
		t.Errorf("the conditions have room for only %d rules, expected 100", maxRuleCount)
	}
	s.stopReplica(s.enforcePolicy(formatPolicy(maxRuleCount)))
	s.expectAllowed(newApply(formatDeployment("unmatched", 1)))
}

func (s *scenario) enforceWithFailingLookups(policy string) *replica {
	s.Helper()
	s.prepareOperator(policy, "-audit=false")
	s.applyRBAC(s.runPrintCommand("rbac"))
	r := s.startReplica("-lookup-timeout=1ns")
	s.registerWebhooks(r)
	return r
}

func TestAFailedLookupNamesItsCause(t *testing.T) {
	s := newScenario(t)
	s.expectAllowed(newApply(formatDeployment("web", 1)))
	r := s.enforceWithFailingLookups("rules: [{antiAffinity: {}}]")
	s.runRequest(newRequest("scale deployment/web --replicas=3").withStderr("failed calling webhook", "Deployment.apps", "deadline exceeded"), false)
	s.expectDecisionLog(r, []string{`"result":"error"`, "deadline exceeded"})
}

func TestOutageOfAPolicyThatOnlyWarnsRejectsNothing(t *testing.T) {
	s := newScenario(t)
	r := s.enforcePolicy("rules: [{action: warn, replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}}]")
	s.expectAllowed(newApply(formatDeployment("before", 5)).withStderr("Warning: [replicasOutOfRange]"))
	s.stopReplica(r)
	s.expectAllowed(newApply(formatDeployment("after", 5)))
}

func (s *scenario) waitForPods(namespace string, labels client.MatchingLabels, expected int) {
	s.Helper()
	s.waitUntil(func() error {
		var pods corev1.PodList
		var sets appsv1.ReplicaSetList
		s.requireNoError(admin.List(s.Context(), &pods, client.InNamespace(namespace), labels))
		if len(pods.Items) != expected {
			s.requireNoError(admin.List(s.Context(), &sets, client.InNamespace(namespace), labels))
			return fmt.Errorf("got %d pods, expected %d, from %v", len(pods.Items), expected, &sets)
		}
		return nil
	})
}
