package affinity_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/affinity"
)

func TestPodsOf(t *testing.T) {
	const meta, template = "metadata: {name: web, namespace: shop}", "template: {metadata: {labels: {app: web, tier: front}}}"
	deployment := parseYAML[appsv1.Deployment](meta, "spec: {replicas: 3, "+template+"}")
	noReplicas := parseYAML[appsv1.Deployment](meta, "spec: {"+template+"}")
	ordered := parseYAML[appsv1.StatefulSet](meta, "spec: {replicas: 3, ordinals: {start: 5}, "+template+"}")
	replicaSet := parseYAML[appsv1.ReplicaSet](meta, "spec: {replicas: 0, "+template+"}")
	controller := parseYAML[corev1.ReplicationController](meta, "spec: {replicas: 3, "+template+"}")
	noTemplate := parseYAML[corev1.ReplicationController](meta, "spec: {replicas: 3}")
	for name, tc := range map[string]struct{ got, expected *affinity.Pods }{
		"Deployment":             {affinity.PodsOf(&deployment), newPods(withStrategy())},
		"omitted replicas are 1": {affinity.PodsOf(&noReplicas), newPods(withReplicas(1), withStrategy())},
		"StatefulSet":            {affinity.PodsOf(&ordered), newPods(statefulSet, withFirstOrdinal(5))},
		"ReplicaSet":             {affinity.PodsOf(&replicaSet), newPods(withKind("ReplicaSet"), withReplicas(0))},
		"ReplicationController":  {affinity.PodsOf(&controller), newPods(withKind("ReplicationController"))},
		"no template":            {affinity.PodsOf(&noTemplate), newPods(withKind("ReplicationController"), func(p *affinity.Pods) { p.Template = nil })},
		"nil":                    {affinity.PodsOf((*appsv1.StatefulSet)(nil)), nil},
	} {
		if diff := cmp.Diff(tc.expected, tc.got, cmpopts.IgnoreFields(affinity.Pods{}, "Path")); diff != "" {
			t.Errorf("%s (-expected +got):\n%s", name, diff)
		}
		if got, expected := formatFindings(onlyRequired.Validate(tc.got, nil)), formatFindings(onlyRequired.Validate(tc.expected, nil)); got != expected {
			t.Errorf("%s: got %q, expected %q", name, got, expected)
		}
	}
}

func TestPodsOfIgnoresTheTemplatesNamespace(t *testing.T) {
	deployment := parseYAML[appsv1.Deployment]("spec: {template: {metadata: {namespace: other}}}")
	if got := affinity.PodsOf(&deployment).Namespace; got != "" {
		t.Errorf("Namespace = %q", got)
	}
}

func TestNilInputsAreErrors(t *testing.T) {
	var rule affinity.Rule
	var none *affinity.Pods
	validated, _ := rule.Validate(none, newPods())
	resized, _ := rule.ValidateResize(none, 1, 9)
	for i, errs := range []field.ErrorList{validated, resized, rule.MatchTerm(nil, newPods(), nil), rule.MatchTerm(&corev1.PodAffinityTerm{}, none, nil)} {
		if len(errs) != 1 || errs[0].Type != field.ErrorTypeInternal {
			t.Errorf("call %d: got %v", i, errs)
		}
	}
	if none.NeedsNamespaceLabels() {
		t.Error("nil pods need labels")
	}
}

func TestPodsOfReadsSelectorsAndTheStrategy(t *testing.T) {
	const spec = "spec: {selector: {matchLabels: {app: web}}}"
	deployment, set, replicaSet := parseYAML[appsv1.Deployment](spec), parseYAML[appsv1.StatefulSet](spec), parseYAML[appsv1.ReplicaSet](spec)
	controller := parseYAML[corev1.ReplicationController]("spec: {selector: {app: web}}")
	if p := affinity.PodsOf(&deployment); p.Selector != deployment.Spec.Selector || p.Strategy != &deployment.Spec.Strategy {
		t.Errorf("Deployment: got %+v", p)
	}
	if affinity.PodsOf(&set).Selector != set.Spec.Selector || affinity.PodsOf(&replicaSet).Selector != replicaSet.Spec.Selector {
		t.Error("the selector of a StatefulSet or ReplicaSet is missing")
	}
	if p := affinity.PodsOf(&controller); p.SelectorLabels["app"] != "web" {
		t.Errorf("ReplicationController: got %+v", p)
	}
}
