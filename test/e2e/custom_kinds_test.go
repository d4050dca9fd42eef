package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const searchClusterKind = "SearchCluster.search.example.com"

// formatSearchClusterCRD has a list of node pools, whose class is in classField, and a /scale for spec.gateway.replicas.
func formatSearchClusterCRD(classField string) string {
	return formatManifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "searchclusters.search.example.com", `
  group: search.example.com, scope: Namespaced, names: {kind: SearchCluster, plural: searchclusters},
  versions: [{name: v1, served: true, storage: true,
    subresources: {scale: {specReplicasPath: .spec.gateway.replicas, statusReplicasPath: .status.replicas}},
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
      gateway: {type: object, properties: {replicas: {type: integer}}},
      nodePools: {type: array, items: {type: object, properties: {
        name: {type: string}, count: {type: integer}, `+classField+`: {type: string}}}}}}}}}}]`)
}

func formatSearchClusterPolicy(resource string) string {
	return `
customKinds:
- group: search.example.com
  kind: SearchCluster
  resource: ` + resource + `
  scaleReplicasPath: spec.gateway.replicas
  components:
  - {path: spec.gateway, replicasPath: replicas}
  - {path: "spec.nodePools[*]", keyPath: name, replicasPath: count, storageClassPaths: [storageClass]}
rules:
- name: search
  match: {kinds: [` + searchClusterKind + `]}
  replicas: {ranges: [{max_replicas: 4}]}
  storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}`
}

// applySearchCluster applies a compliant pool, followed by the pool data.
func applySearchCluster(name string, dataCount int, dataClass string) request {
	return newApply(formatManifest("search.example.com/v1", "SearchCluster", name, fmt.Sprintf(
		"gateway: {replicas: 1}, nodePools: [{name: master, count: 3, storageClass: slow}, {name: data, count: %d, storageClass: %s}]", dataCount, dataClass)))
}

func TestNodePoolsAreDeniedRewrittenAndAudited(t *testing.T) {
	s := newScenario(t)
	s.installCRD(formatSearchClusterCRD("storageClass"))
	s.expectAllowed(applySearchCluster("stored", 9, "fast"))
	r := s.enforcePolicy(formatSearchClusterPolicy("searchclusters"))
	for _, reason := range []string{"CustomKindMismatch", "CustomKindNotServed", "RuleIneffective", "PolicyNotVerified"} {
		s.waitForProblem(r, reason, 0, "")
	}

	s.waitForViolations(r, s.namespace, searchClusterKind+" search replicasOutOfRange deny 1", searchClusterKind+" search storageClassDenied deny 1")
	s.waitForEvent(s.namespace, "stored", "PolicyViolation", "spec.nodePools[1].count")
	s.waitForEvent(s.namespace, "stored", "PolicyViolation", "spec.nodePools[1].storageClass")
	s.expectAllowed(applySearchCluster("stored", 4, "slow"))
	s.waitForViolations(r, s.namespace)

	s.expectAllowed(applySearchCluster("logs", 2, "fast").withStderr("[storageClassRewritten]"), newRequest("scale searchcluster/logs --replicas=4"))
	s.expectField("searchcluster/logs", ".spec.nodePools[*].storageClass", "slow cheap")
	s.expectField("searchcluster/logs", ".spec.gateway.replicas", "4")
	s.expectDeniedOnlyWithRule(
		applySearchCluster("large", 5, "slow").withStderr("[replicasOutOfRange]", "spec.nodePools[1].count"),
		applySearchCluster("stored", 5, "slow").withStderr("[replicasOutOfRange]", "spec.nodePools[1].count"),
		newRequest("scale searchcluster/logs --replicas=5").withStderr("[replicasOutOfRange]"),
	)
}

func TestDeclarationThatDiffersFromItsCRDIsReportedUntilFixed(t *testing.T) {
	s := newScenario(t)
	r := s.enforcePolicy(formatSearchClusterPolicy("searchcluster"))
	r.mayLackPermissions = true // The RBAC has the misspelt resource too.
	s.waitForProblem(r, "CustomKindNotServed", 1, "does not serve "+searchClusterKind)

	s.installCRD(formatSearchClusterCRD("diskClass"))
	s.waitForProblem(r, "CustomKindNotServed", 1, "its writes bypass the webhooks")
	s.waitForProblem(r, "CustomKindMismatch", 2, "customKinds[0] differs from the CRD searchclusters.search.example.com: resource")
	s.waitForProblem(r, "CustomKindMismatch", 2, "components[1].storageClassPaths[0]")

	s.expectAllowed(newApply(formatSearchClusterCRD("storageClass")))
	s.waitForProblem(r, "CustomKindMismatch", 1, "resource")
	s.expectAllowed(applySearchCluster("bypassed", 5, "slow"))

	corrected := s.writeFile(formatSearchClusterPolicy("searchclusters"))
	s.applyRBAC(s.runPrintCommand("rbac", "-policy="+corrected))
	s.mountPolicy(corrected)
	s.waitForProblem(r, "CustomKindMismatch", 0, "")
	s.waitForProblem(r, "CustomKindNotServed", 0, "")
	s.registerWebhooks(r)
	s.expectDenied(applySearchCluster("large", 5, "slow"))
	s.waitForViolations(r, s.namespace, searchClusterKind+" search replicasOutOfRange deny 1")
}

func TestPresetAutoscalerIsListedAndAuditedOnceItsCRDIsInstalled(t *testing.T) {
	const kind = "ScaledObject.keda.sh"
	applyScaledObject := func(target string, maxReplicas int) request {
		return newApply(formatManifest("keda.sh/v1alpha1", "ScaledObject", target,
			fmt.Sprintf("scaleTargetRef: {name: %s}, minReplicaCount: 1, maxReplicaCount: %d", target, maxReplicas)))
	}
	s := newScenario(t)
	r := s.enforcePolicy("presets: {keda: {}}\nrules:" + replicaRangeRule + antiAffinityRule)
	for _, reason := range []string{"PresetMismatch", "CustomKindNotServed", "PolicyNotVerified"} {
		s.waitForProblem(r, reason, 0, "")
	}
	s.expectAllowed(newApply(formatDeployment("stored", 1)))

	crd := formatCRD("keda.sh", "ScaledObject", "scaledobjects", "v1alpha1")
	s.installCRD(crd)
	s.expectDenied(applyScaledObject("web", 5).withStderr("[autoscalerOutOfRange]"), applyScaledObject("stored", 3).withStderr("[spreadMissing]"))
	s.expectAllowed(applyScaledObject("web", 3))
	s.waitForDenial(newApply(formatDeployment("web", 1)).withStderr("[spreadMissing]", "ScaledObject"))

	// The operator's own namespace is exempt from admission, but not from the audit.
	for _, apply := range []request{newApply(formatDeployment("web", 1)), applyScaledObject("web", 3)} {
		s.expectAllowed(newApply(apply.stdin, "--namespace="+s.operator.namespace))
	}
	s.waitForViolations(r, s.operator.namespace, "Deployment.apps spread spreadMissing deny 1", kind+" spread spreadMissing deny 1")

	s.expectAllowed(newApply(strings.Replace(crd, "x-kubernetes-preserve-unknown-fields: true", "properties: {spec: {type: object, properties: {"+
		"replicas: {type: integer}, minReplicaCount: {type: integer}, scaleTargetRef: {type: object, properties: {name: {type: string}}}}}}", 1)))
	s.waitForProblem(r, "PresetMismatch", 1, "autoscaler.maxReplicasPath")
	s.deleteAndWait(crd)
	s.waitForProblem(r, "PresetMismatch", 0, "")
	s.waitForViolations(r, s.operator.namespace)
}
