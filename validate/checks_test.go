package validate_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// withValue returns a copy of obj that has the YAML value at path.
func withValue(obj *unstructured.Unstructured, value string, path ...string) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	utilruntime.Must(unstructured.SetNestedField(obj.Object, parseObject("value: " + value).Object["value"], path...))
	return obj
}

func TestReplicasCheckReadsEachKind(t *testing.T) {
	policy := formatPolicy(oneToFour)
	declared := policy + "\ncustomKinds: [{group: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, resource: kubeadmcontrolplanes}]"
	withMaxSurge := func(n string) *unstructured.Unstructured {
		return withValue(newWorkload("Deployment", 1), n, "spec", "strategy", "rollingUpdate", "maxSurge")
	}
	withTargetVersion := func(apiVersion string) *unstructured.Unstructured {
		return withValue(newAutoscaler("deployment", 1, 9), apiVersion, "spec", "scaleTargetRef", "apiVersion")
	}
	runAdmissionCases(t, map[string]admissionCase{
		"declared control plane":    {declared, nil, newRequest(newControlPlane("replicas: 9"), nil), "403 replicasOutOfRange"},
		"surge lowered":             {policy, nil, newRequest(withMaxSurge("20"), withMaxSurge("30")), "allowed [surgeOutOfRange]"},
		"target at another version": {policy, nil, newRequest(withTargetVersion("apps/v1beta2"), nil), "403 autoscalerOutOfRange"},
		"target in another group": {
			policy, nil, newRequest(withValue(withTargetVersion("example.com/v1"), "Deployment", "spec", "scaleTargetRef", "kind"), nil), "allowed",
		},
	})
}

// The API server gives the old Scale of a custom object zero replicas when the object omits the field.
func TestScalingOmittedReplicasToZeroIsAChange(t *testing.T) {
	replicasPolicy, controlPlanePolicy := formatPolicy(oneToFour)+databaseKind, formatPolicy("controlPlane: {}")
	database, controlPlane := newScaleRequest(newDatabase(""), 0, 0), newScaleRequest(newControlPlane(""), 0, 0)
	runAdmissionCases(t, map[string]admissionCase{
		"custom kind":   {replicasPolicy, withSnapshot(newDatabase("")), database, "403 replicasOutOfRange"},
		"control plane": {controlPlanePolicy, withSnapshot(newControlPlane("")), controlPlane, "403 replicasNotPositive"},
		"one is no change": {formatPolicy("replicas: {ranges: [{max_replicas: 0}]}") + databaseKind, withSnapshot(newDatabase("")),
			newScaleRequest(newDatabase(""), 0, 1), "allowed [replicasOutOfRange]"},
		"explicit zero":    {replicasPolicy, withSnapshot(newDatabase("size: 0")), database, "allowed [replicasOutOfRange]"},
		"parent is absent": {controlPlanePolicy, withManifests(), controlPlane, "allowed [replicasNotPositive]"},
		"the lookup fails": {controlPlanePolicy, withFailingCluster, controlPlane, "allowed [replicasNotPositive]"},
	})
}

func TestAntiAffinityUsesClusterLookups(t *testing.T) {
	policy := formatPolicy("antiAffinity: {}")
	unlabelled := withManifests("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	team := newWorkload("Deployment", 3, teamTerm)
	skewed := withSnapshot(withValue(newWorkload("Deployment", 1),
		"[{maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]",
		"spec", "template", "spec", "topologySpreadConstraints"))
	single, several := withSnapshot(newWorkload("Deployment", 1)), withSnapshot(newWorkload("Deployment", 3))
	newHPA := func(low, high int) *unstructured.Unstructured { return newAutoscaler("Deployment", low, high) }
	runAdmissionCases(t, map[string]admissionCase{
		"Namespace with no labels":  {policy, unlabelled, newRequest(team, nil), "403 namespaceNotSelected"},
		"the old object has it too": {policy, unlabelled, newRequest(team, team), "allowed [namespaceNotSelected]"},
		"invalid below the minimum": {policy, nil, newRequest(newWorkload("Deployment", 1, "{matchLabelKeys: [a], topologyKey: a}"), nil), "403 selectorInvalid"},

		"autoscaler would be blocked at 2":   {policy, skewed, newRequest(newHPA(1, 5), nil), "403 maxSkewTooLarge"},
		"autoscaler starts above the skew":   {policy, skewed, newRequest(newHPA(3, 5), nil), "allowed"},
		"new autoscaler, existing violation": {policy, several, newRequest(newHPA(1, 5), nil), "allowed [spreadMissing]"},
		"autoscaler could already cross":     {policy, single, newRequest(newHPA(1, 5), newHPA(1, 3)), "allowed [spreadMissing]"},
		"retargeted autoscaler":              {policy, single, newRequest(newHPA(1, 3), newAutoscaler("StatefulSet", 1, 3)), "403 spreadMissing"},
	})
}

func TestOldScaleIsDecodedOnlyWhenNeeded(t *testing.T) {
	policy := formatPolicy("antiAffinity: {}")
	spread := newWorkload("Deployment", 1, "{topologyKey: kubernetes.io/hostname, namespaces: [shop], labelSelector: {}}")
	req := newScaleRequest(spread, 1, 3)
	req.OldObject.Raw = []byte(`{"spec":{"replicas":"one"}}`)
	runAdmissionCases(t, map[string]admissionCase{
		"parent spreads":  {policy, withSnapshot(spread), req, "allowed"},
		"parent does not": {policy, withSnapshot(newWorkload("Deployment", 1)), req, "400"},
	})
}

func TestOnlyRulesThatDenyDecideARewrite(t *testing.T) {
	const onlyCheap = "storage: {allowedStorageClasses: [cheap], fallbackStorageClass: cheap"
	cluster := withManifests("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: cheap}}")
	fast, unset := newStatefulSet("fast"), withValue(newStatefulSet(), "[{spec: {}}]", "spec", "volumeClaimTemplates")
	for name, tc := range map[string]struct {
		policy    string
		obj       *unstructured.Unstructured
		rewritten bool
	}{
		"a rule that does not match": {formatPolicy(fastToCheap, "match: {namespaces: [other]}, storage: {deniedStorageClasses: [cheap]}"), fast, true},
		"allow list only warns":      {formatPolicy("warnOnly: [storageClassNotAllowed], " + onlyCheap + "}"), fast, false},
		"class is required":          {formatPolicy(onlyCheap + ", requireClass: true}"), unset, true},
		"requirement only warns":     {formatPolicy("warnOnly: [storageClassRequired], " + onlyCheap + ", requireClass: true}"), unset, false},
		"class is mistyped":          {formatPolicy(onlyCheap + ", mustExist: true}"), fast, false},
	} {
		if response, _ := mutateAndPatch(t, mustNewValidator(tc.policy, cluster).Mutate, newRequest(tc.obj, nil)); (response.Patch != nil) != tc.rewritten {
			t.Errorf("%s: got the patch %s", name, response.Patch)
		}
	}
}
