package validate_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	appsv1beta2 "k8s.io/api/apps/v1beta2"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/crdshadow"
	"github.com/kubevet/kubevet/validate"
)

func TestCheckErrorNamesTheCause(t *testing.T) {
	v := mustNewValidator(formatPolicy(oneToFour) + databaseKind)
	newDeployment := func(spec string) runtime.Object {
		return parseObject("{apiVersion: apps/v1, kind: Deployment, spec: " + spec + "}")
	}
	for name, tc := range map[string]struct {
		obj, old runtime.Object
		expected string
	}{
		"nil":                   {expected: "nil"},
		"nil pointer":           {obj: (*appsv1.Deployment)(nil), expected: "nil"},
		"typed Scale":           {obj: &autoscalingv1.Scale{}, expected: "CheckScale"},
		"unstructured Scale":    {obj: parseObject("{apiVersion: autoscaling/v1, kind: Scale}"), expected: "CheckScale"},
		"no kind":               {obj: parseObject("{spec: {replicas: 9}}"), expected: "needs an apiVersion and a kind"},
		"unknown Go type":       {obj: &Database{}, expected: "WithScheme"},
		"unstructured list":     {obj: parseObject("{apiVersion: v1, kind: List, items: []}"), expected: "one by one"},
		"typed list":            {obj: &appsv1.DeploymentList{}, expected: "one by one"},
		"replicas is a string":  {obj: newDeployment("{replicas: '9'}"), expected: "spec.replicas: must be a number"},
		"replicas overflows":    {obj: newDeployment("{replicas: 4294967297}"), expected: "spec.replicas: must be a whole number"},
		"old of another kind":   {obj: &appsv1.Deployment{}, old: &appsv1.StatefulSet{}, expected: "old object"},
		"old is not readable":   {obj: newDeployment("{replicas: 9}"), old: newDeployment("[]"), expected: "old Deployment"},
		"metadata and no spec":  {obj: &metav1.PartialObjectMetadata{APIVersion: "apps/v1", Kind: "Deployment"}, expected: "metadata only"},
		"custom path is no int": {obj: newDatabase("size: large"), expected: "spec.size: must be a number"},
	} {
		if _, err := v.CheckUpdate(t.Context(), tc.obj, tc.old); err == nil || !strings.Contains(err.Error(), tc.expected) {
			t.Errorf("%s: got %v, expected %q", name, err, tc.expected)
		}
	}
}

func TestCheckPassesWhatNoRuleCovers(t *testing.T) {
	v := mustNewValidator(formatPolicy(oneToFour))
	owned := newWorkload("ReplicaSet", 0)
	owned.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(newWorkload("Deployment", 1), appsv1.SchemeGroupVersion.WithKind("Deployment"))})
	for name, obj := range map[string]runtime.Object{
		"another type of k8s.io/api":          &corev1.ConfigMap{},
		"an undeclared kind":                  newDatabase("replicas: 9"),
		"the same kind name in another group": parseObject("{apiVersion: example.com/v1, kind: Deployment, spec: {replicas: 9}}"),
		"an undeclared control plane":         newControlPlane("replicas: 9"),
		"a controlled ReplicaSet":             owned,
		"a typed controlled ReplicaSet":       toTyped(owned),
		"a mistyped field that no rule reads": parseObject("{apiVersion: apps/v1, kind: Deployment, spec: {template: 7}}"),
	} {
		if result, err := v.Check(t.Context(), obj); err != nil || len(result.Findings) > 0 {
			t.Errorf("%s: got %v, %v", name, result.Findings, err)
		}
	}
}

func TestCheckReadsRemovedVersionsAndUndecodedNumbers(t *testing.T) {
	v := mustNewValidator(formatPolicy(oneToFour))
	withJSONNumber := newWorkload("Deployment", 1)
	withJSONNumber.Object["spec"] = map[string]any{"replicas": json.Number("9")}
	for _, obj := range []runtime.Object{&appsv1beta2.Deployment{Spec: appsv1beta2.DeploymentSpec{Replicas: new(int32(9))}}, withJSONNumber} {
		if result, err := v.Check(t.Context(), obj); err != nil || formatFindings(result) != "deny replicasOutOfRange" {
			t.Errorf("%T: got %v, %v", obj, result.Findings, err)
		}
	}
}

func TestCheckPredictsNoRewriteOfAnExistingObject(t *testing.T) {
	existing := newStatefulSet("fast")
	existing.SetUID("1")
	err := must(mustNewValidator(formatPolicy(fastToCheap)).Check(t.Context(), existing)).Err()
	if err == nil || !strings.Contains(err.Error(), `never rewritten, but in a new object it would become the fallback "cheap"`) {
		t.Errorf("got %v", err)
	}
}

func TestGoTypeOverridesTypeMeta(t *testing.T) {
	obj := toTyped(newWorkload("Deployment", 9))
	obj.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	if got := formatFindings(must(mustNewValidator(formatPolicy(oneToFour)).Check(t.Context(), obj))); got != "deny replicasOutOfRange" {
		t.Errorf("got %q", got)
	}
}

func TestCustomKindIsValidatedAndRewrittenAtItsOwnPaths(t *testing.T) {
	const spec = `size: 5, disks: [{spec: {storageClassName: fast}}], pods: {spec: {containers: [{name: db}],
		volumes: [{name: a}, {name: b, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}]}}`
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(schema.GroupVersion{Group: "example.com", Version: "v1"}, &Database{})
	v := mustNewValidator(formatPolicy(oneToFour+", antiAffinity: {}, "+fastToCheap)+databaseKind, validate.WithScheme(scheme))
	expected := []string{
		"replicasOutOfRange spec.size",
		"spreadMissing spec.pods.spec.affinity.podAntiAffinity",
		"storageClassDenied spec.disks[0].spec.storageClassName",
		"storageClassDenied spec.pods.spec.volumes[1].ephemeral.volumeClaimTemplate.spec.storageClassName",
	}
	for _, obj := range []runtime.Object{newTypedDatabase(spec), newDatabase(spec)} {
		rewritten, _, err := v.Rewrite(t.Context(), obj, nil)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(expected, listErrorKeys(must(v.Check(t.Context(), obj)).Errors())); diff != "" {
			t.Errorf("%T (-expected +actual):\n%s", obj, diff)
		}
		if diff := cmp.Diff(expected[:2], listErrorKeys(must(v.Check(t.Context(), rewritten)).Errors())); diff != "" {
			t.Errorf("rewritten %T (-expected +actual):\n%s", obj, diff)
		}
	}
}

func TestClaimTemplateWithoutMetadataIsDeniedOrRewrittenAtItsIndex(t *testing.T) {
	const path = "spec.volumeClaimTemplates[1].spec.storageClassName"
	newSet := func(class string) *unstructured.Unstructured {
		return parseObject(`{apiVersion: apps/v1, kind: StatefulSet, spec: {future: kept, volumeClaimTemplates: [
			{metadata: {name: logs}, spec: {storageClassName: slow}}, {spec: {storageClassName: ` + class + `}}]}}`)
	}
	denied := must(mustNewValidator(formatPolicy(denyFast)).Check(t.Context(), newSet("fast"))).Errors()
	if diff := cmp.Diff([]string{"storageClassDenied " + path}, listErrorKeys(denied)); diff != "" || strings.Contains(denied[0].Detail, "rewrite") {
		t.Errorf("%v (-expected +actual):\n%s", denied, diff)
	}

	v := mustNewValidator(formatPolicy(fastToCheap))
	if err := must(v.Check(t.Context(), newSet("fast"))).Err(); err == nil || !strings.Contains(err.Error(), `would rewrite it to the fallback "cheap"`) {
		t.Errorf("Check does not mention the fallback: %v", err)
	}
	rewritten, result, err := v.Rewrite(t.Context(), newSet("fast"), nil)
	if diff := cmp.Diff(runtime.Object(newSet("cheap")), rewritten); err != nil || diff != "" {
		t.Fatalf("error %v; (-expected +actual):\n%s", err, diff)
	}
	if formatFindings(result) != "advice storageClassRewritten" || result.Findings[0].Error.Field != path {
		t.Errorf("Rewrite found %v", result.Findings)
	}
}

func TestNamespacedRuleExplainsItsMatchOfAManifestWithoutNamespace(t *testing.T) {
	v := mustNewValidator(formatPolicy("match: {namespaces: [team-*], excludedNamespaces: ['*-test']}, " + oneToFour))
	for namespace, expected := range map[string]string{"": "could be applied to any", "team-a": "use 4", "team-test": "", "my-team-a": ""} {
		obj := newWorkload("Deployment", 9)
		obj.SetNamespace(namespace)
		errs := must(v.Check(t.Context(), obj)).Errors()
		if (len(errs) > 0) != (expected != "") || expected != "" && !strings.HasSuffix(strings.TrimSuffix(errs[0].Detail, ")"), expected) {
			t.Errorf("namespace %q: got %v, expected %q", namespace, errs, expected)
		}
	}
}

func TestCheckScale(t *testing.T) {
	v := mustNewValidator(formatPolicy(oneToFour+", antiAffinity: {}"), withSnapshot(toTyped(newWorkload("Deployment", 1))))
	newScale := func(n int32) *autoscalingv1.Scale {
		return &autoscalingv1.Scale{Namespace: "shop", Name: "web", Spec: autoscalingv1.ScaleSpec{Replicas: n}}
	}
	for _, tc := range []struct {
		resource string
		to       int32
		old      *autoscalingv1.Scale
		expected string
	}{
		{"deployments", 1, nil, ""},
		{"deployments", 0, newScale(1), "deny replicasOutOfRange"},
		{"deployments", 3, newScale(1), "deny spreadMissing"},
		{"deployments", 6, newScale(8), "warn replicasOutOfRange, warn spreadMissing"},
		{"statefulsets", 3, newScale(1), "deny parentUnknown"},
		{"widgets", 9, newScale(1), ""},
	} {
		result := must(v.CheckScale(t.Context(), appsv1.SchemeGroupVersion.WithResource(tc.resource), newScale(tc.to), tc.old))
		if got := formatFindings(result); got != tc.expected {
			t.Errorf("%s to %d: got %q, expected %q", tc.resource, tc.to, got, tc.expected)
		}
	}
	for _, resource := range []string{"", "Deployment"} {
		if _, err := v.CheckScale(t.Context(), appsv1.SchemeGroupVersion.WithResource(resource), newScale(9), nil); err == nil {
			t.Errorf("a Scale of the resource %q passed", resource)
		}
	}
	if _, err := v.CheckScale(t.Context(), appsv1.SchemeGroupVersion.WithResource("deployments"), nil, nil); err == nil {
		t.Error("a nil Scale passed")
	}
}

func TestCatalogProtectsAGroupThatTheTableLacks(t *testing.T) {
	catalog := must(crdshadow.FromDiscovery("v1.99.0",
		[]*metav1.APIResourceList{{GroupVersion: "future.k8s.io/v1", APIResources: []metav1.APIResource{{Name: "ships", Kind: "Ship"}}}},
		[]metav1.PartialObjectMetadata{{
			Name: "v1.future.k8s.io", Labels: map[string]string{"kube-aggregator.kubernetes.io/automanaged": "onstart"},
		}}))
	crd := parseObject(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		spec: {group: future.k8s.io, names: {kind: Boat, plural: boats}, versions: [{name: v1, served: true}]}}`)
	for _, rule := range []string{"crdShadow: {}", "crdShadow: {kubernetesVersion: '1.34'}"} {
		without := formatFindings(must(mustNewValidator(formatPolicy(rule)).Check(t.Context(), crd)))
		with := formatFindings(must(mustNewValidator(formatPolicy(rule), validate.WithCatalog(catalog)).Check(t.Context(), crd)))
		if without != "" || with != "deny groupVersionShadowsBuiltin" {
			t.Errorf("%s: got %q without the catalog, and %q with it", rule, without, with)
		}
	}
}

func TestSnapshotRejectsUnidentifiableObjects(t *testing.T) {
	for _, obj := range []runtime.Object{nil, &Database{}, &appsv1.DeploymentList{}, parseObject("{metadata: {name: a}}")} {
		if _, err := validate.Snapshot(&corev1.Namespace{}, obj); err == nil || !strings.Contains(err.Error(), "snapshot object 1") {
			t.Errorf("%T: got %v", obj, err)
		}
	}
}
