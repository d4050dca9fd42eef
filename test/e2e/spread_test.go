package e2e

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const antiAffinityRule = `
- {name: spread, antiAffinity: {}}`

func TestIneffectiveTermsAreDeniedByName(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules:" + passingRule + antiAffinityRule)
	const (
		hostname, zone = "topologyKey: kubernetes.io/hostname, ", "topologyKey: topology.kubernetes.io/zone, "
		term           = "spec.template.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0]"
	)
	applyWithTerm := func(name, fields string) request {
		return newApply(formatDeployment(name, 3, formatAntiAffinity(fields+"labelSelector: {matchLabels: {app: "+name+"}}")))
	}
	namespaceViolation := []string{"[namespaceNotSelected]", term + ".namespaces", "elsewhere", s.namespace}
	labelViolation := []string{"[selectorMismatch]", term + ".labelSelector", "unrelated"}
	keyViolation := []string{"[topologyKeyMismatch]", term + ".topologyKey", "topology.kubernetes.io/zone", "kubernetes.io/hostname"}
	const otherSelector = "labelSelector: {matchLabels: {app: unrelated}}"

	s.expectAllowed(
		newApply(formatDeployment("good", 3, formatSpread("good"))), newApply(formatDeployment("single", 1)),
		// The label is read at once, with no wait for a cache.
		newRequest("label namespace "+s.namespace+" tier=gold"), applyWithTerm("gold", hostname+"namespaceSelector: {matchLabels: {tier: gold}}, "),
	)
	s.expectDeniedOnlyWithRule(
		applyWithTerm("wrong-namespace", hostname+"namespaces: [elsewhere], ").withStderr(namespaceViolation...),
		applyWithTerm("silver", hostname+"namespaceSelector: {matchLabels: {tier: silver}}, ").withStderr("[namespaceNotSelected]"),
		newApply(formatDeployment("wrong-labels", 3, formatAntiAffinity(hostname+otherSelector))).withStderr(labelViolation...),
		applyWithTerm("wrong-key", zone).withStderr(keyViolation...),
		newApply(formatDeployment("all-wrong", 3, formatAntiAffinity(zone+"namespaces: [elsewhere], "+otherSelector))).
			withStderr(namespaceViolation...).withStderr(labelViolation...).withStderr(keyViolation...),
		newRequest("scale deployment/single --replicas=3").withStderr("[spreadMissing]"),
		newApply(formatAutoscaler("single", "apiVersion: apps/v1, kind: Deployment, name: single", 3)).withStderr("[spreadMissing]"),
	)
}

// Each /scale follows its write with no pause, so it does not go through kubectl.
func TestScaleSeesTheLatestWrite(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules:" + passingRule + antiAffinityRule)
	merge := func(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }
	var name string
	for range 20 {
		name = newUniqueName("web")
		obj := s.parseManifest(formatDeployment(name, 0, formatSpread(name)))
		obj.SetNamespace(s.namespace)
		s.requireNoError(admin.Create(s.Context(), obj))
		s.requireNoError(s.scaleUpAsDryRun(admin, name))

		s.requireNoError(admin.Patch(s.Context(), obj, merge(`{"spec": {"template": {"spec": {"nodeName": "one"}}}}`)))
		if err := s.scaleUpAsDryRun(admin, name); err == nil || !strings.Contains(err.Error(), "[schedulerBypassed]") {
			t.Fatalf("scaling a Deployment that just became invalid: got %v", err)
		}
		s.requireNoError(admin.Patch(s.Context(), obj, merge(`{"spec": {"template": {"spec": {"nodeName": null}}}}`)))
		s.requireNoError(s.scaleUpAsDryRun(admin, name))
	}
	s.expectAllowed(newRequest("patch deployment "+name, `--patch={"spec": {"template": {"spec": {"nodeName": "one"}}}}`))
	s.expectDeniedOnlyWithRule(newRequest("scale --replicas=2 deployment/" + name))
}

func TestCustomKindIsLookedUpOnceItIsInstalled(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules:" + passingRule + antiAffinityRule + `
customKinds: [{group: rollouts.example.com, kind: Rollout, resource: rollouts, replicasPath: spec.replicas, podTemplatePath: spec.template}]`)
	target := func(version string) string {
		return "apiVersion: rollouts.example.com/" + version + ", kind: Rollout, name: single"
	}
	s.expectAllowed(newApply(formatAutoscaler("early", target("v1"), 3)).withStderr("[parentUnknown]"), newRequest("delete hpa early"))

	s.installCRD(formatCRD("rollouts.example.com", "Rollout", "rollouts", "v1"))
	s.expectAllowed(
		newApply(formatManifest("rollouts.example.com/v1", "Rollout", "good", formatReplicatedSpec("good", 1, formatSpread("good")))), newRequest("scale rollout/good --replicas=3"),
		newApply(formatManifest("rollouts.example.com/v1", "Rollout", "single", formatReplicatedSpec("single", 1))),
	)
	s.expectDeniedOnlyWithRule(
		newRequest("scale rollout/single --replicas=3").withStderr("[spreadMissing]"),
		newApply(formatAutoscaler("exact", target("v1"), 3)).withStderr("[spreadMissing]"),
		newApply(formatAutoscaler("unserved", target("v7"), 3)).withStderr("[spreadMissing]"),
	)
}
