package bench

import (
	"context"
	"math"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/validate"
)

func BenchmarkGrowth(b *testing.B) { benchmarkRows(b, listGrowthRows()) }
func TestGrowth(t *testing.T)      { testRows(t, listGrowthRows()) }

// scenario makes a validator, and an object of size n that passes or fails.
type scenario func(n int, failing bool) (*validate.Validator, runtime.Object)

func listGrowthRows() []row {
	var rows []row
	add := func(name, expected, unit string, newVariantOfSize func(string, int) variant, counts ...int) {
		rows = append(rows, newCountedRow(name, expected, unit, newVariantOfSize, counts...))
	}
	// An update is from an equal object, so that every violation has an old one to pair with.
	addChecks := func(name, unit string, s scenario, counts ...int) {
		for _, request := range []struct {
			name, expected string
			update         bool
		}{{"passing create", pass, false}, {"passing update", pass, true}, {"failing create", fail, false}, {"failing update", warn, true}} {
			add(name+", "+request.name, request.expected, unit, func(size string, n int) variant {
				v, obj := s(n, request.expected != pass)
				if request.update {
					return newCheckVariant(size, v, obj, obj.DeepCopyObject())
				}
				return newCheckVariant(size, v, obj, nil)
			}, counts...)
		}
	}
	addChecks("claims", "claims", newClaimsScenario, 4, 40, 400, 4000)
	addChecks("terms", "terms", newTermsScenario, 3, 30, 300)
	addChecks("labels", "labels", newLabelsScenario, 10, 100, 1000)
	addChecks("rules", "rules", newRulesScenario, 5, 50, 500)
	addChecks("one rule per tenant", "rules", newTenantsScenario, 5, 50, 500)
	addChecks("Snapshot lookup", "objects", newSnapshotScenario, 100, 1000, 10000)
	addChecks("StatefulSet count", "replicas", newReplicasScenario, 3, 2e9)
	addChecks("autoscaler range", "maxReplicas", newAutoscalerScenario, 3, 2e9)

	add("claims, Rewrite", rewritten, "claims", func(size string, n int) variant {
		return newRewriteVariant(size, newAllRulesValidator(), newStatefulSet(n, deniedClass))
	}, 4, 40, 400)
	add("claims, MutateHandler", rewritten, "claims", func(size string, n int) variant {
		return newHandlerVariant(size, newAllRulesValidator().MutateHandler(), encodeReview(newRequest(newStatefulSet(n, deniedClass), nil)))
	}, 4, 40, 400)
	add("claims, AdmitHandler", denied, "claims", func(size string, n int) variant {
		return newHandlerVariant(size, newAllRulesValidator().AdmitHandler(), encodeReview(newRequest(newStatefulSet(n, deniedClass), newStatefulSet(n, "legacy"))))
	}, 4, 40, 400)
	add("rules, Rewrite", rewritten, "rules", func(size string, n int) variant {
		return newRewriteVariant(size, must(validate.New(newPolicy(n))), newStatefulSet(2, deniedClass))
	}, 5, 50, 500)
	add("rules, ParsePolicy", fail, "rules", newParsePolicyVariant, 5, 50, 500)
	add("rules, New", fail, "rules", newConstructorVariant, 5, 50, 500)
	add("Snapshot", pass, "objects", newSnapshotVariant, 100, 1000, 10000)
	return rows
}

func newClaimsScenario(n int, failing bool) (*validate.Validator, runtime.Object) {
	if failing {
		return newAllRulesValidator(), newStatefulSet(n, deniedClass)
	}
	return newAllRulesValidator(), newStatefulSet(n, allowedClass)
}

// newTermsScenario has terms that each select different pods, before the valid one.
func newTermsScenario(n int, failing bool) (*validate.Validator, runtime.Object) {
	d := newDeployment()
	validTerm := *getFirstTerm(d)
	terms := generateItems(n, func(i string) corev1.WeightedPodAffinityTerm {
		term := *validTerm.DeepCopy()
		term.LabelSelector.MatchLabels["app.kubernetes.io/name"] = "other-app-" + i
		return corev1.WeightedPodAffinityTerm{Weight: 1, PodAffinityTerm: term}
	})
	if !failing {
		terms[n-1].PodAffinityTerm = validTerm
	}
	d.Spec.Template.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution = terms
	return newAllRulesValidator(), d
}

// newLabelsScenario has n labels in the selector and, if it passes, on the pods.
func newLabelsScenario(n int, failing bool) (*validate.Validator, runtime.Object) {
	d := newDeployment()
	addLabels(getFirstTerm(d).LabelSelector.MatchLabels, n)
	if !failing {
		addLabels(d.Spec.Template.Labels, n)
	}
	return newAllRulesValidator(), d
}

func newRulesScenario(n int, failing bool) (*validate.Validator, runtime.Object) {
	d := newDeployment()
	if failing {
		*d.Spec.Replicas = 5
	}
	return must(validate.New(newPolicy(n))), d
}

// newTenantsScenario has n rules, of which only the last matches the object's namespace.
func newTenantsScenario(n int, failing bool) (*validate.Validator, runtime.Object) {
	_, obj := newRulesScenario(1, failing)
	policy := newPolicy(n)
	for i := range n - 1 {
		policy.Rules[i].Match.Namespaces = []string{policy.Rules[i].Name}
	}
	return must(validate.New(policy)), obj
}

// newSnapshotScenario has a term that needs the labels of its Namespace, which is among n.
func newSnapshotScenario(n int, failing bool) (*validate.Validator, runtime.Object) {
	cluster := must(validate.Snapshot(newNamespaces(n)...))
	return must(validate.New(newPolicy(1), validate.WithCluster(cluster))), newNamespaceSelectorDeployment(failing)
}

func newNamespaces(n int) []runtime.Object {
	named := func(name string) runtime.Object {
		return &corev1.Namespace{Name: name, Labels: map[string]string{"tier": "prod"}}
	}
	return append(generateItems(n-1, func(i string) runtime.Object { return named("team-" + i) }), named("shop"))
}

func newNamespaceSelectorDeployment(failing bool) *appsv1.Deployment {
	d, tier := newDeployment(), "prod"
	if failing {
		tier = "test"
	}
	getFirstTerm(d).NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": tier}}
	return d
}

func newSnapshotVariant(name string, n int) variant {
	objects := newNamespaces(n)
	return newVariant(name, func() (validate.Cluster, error) { return validate.Snapshot(objects...) }, func(c validate.Cluster) (string, error) {
		v := must(validate.New(newPolicy(1), validate.WithCluster(c)))
		return describeCheckResult(must(v.Check(context.Background(), newNamespaceSelectorDeployment(false))))
	})
}

// newReplicasScenario has a selector on a label that differs from pod to pod, which a slow implementation would evaluate for each pod.
func newReplicasScenario(n int, failing bool) (*validate.Validator, runtime.Object) {
	s := newStatefulSet(2, allowedClass)
	*s.Spec.Replicas = int32(n)
	index := metav1.LabelSelectorRequirement{Key: appsv1.PodIndexLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"2100000000"}}
	if failing {
		index.Values = []string{"2"}
	}
	selector := s.Spec.Template.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution[0].PodAffinityTerm.LabelSelector
	selector.MatchExpressions = append(selector.MatchExpressions, index)
	rule := newReplicasRule(math.MaxInt32)
	rule.AntiAffinity = &affinity.Rule{}
	return newValidator(rule), s
}

func newAutoscalerScenario(n int, failing bool) (*validate.Validator, runtime.Object) {
	rule, target := newReplicasRule(math.MaxInt32), newDeployment()
	if failing {
		rule = newReplicasRule(int32(n - 1))
	}
	rule.AntiAffinity = &affinity.Rule{}
	v := must(validate.New(validate.Policy{Rules: []validate.Rule{rule}}, validate.WithCluster(must(validate.Snapshot(target)))))
	return v, &autoscalingv2.HorizontalPodAutoscaler{
		Namespace: target.Namespace, Name: target.Name,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: target.Name},
			MaxReplicas:    int32(n),
		},
	}
}
