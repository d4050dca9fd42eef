//go:build !race

package affinity_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/affinity"
)

// scenarios pairs a template that passes by each mechanism with one that has a single violation there.
var scenarios = map[string]struct{ passing, failing edit }{
	"Required":          {validTerm, withRequiredTerm(otherLabels, onHost)},
	"Preferred":         {withPreferredTerm(ownLabels, onHost), withPreferredTerm(ownLabels, onZone)},
	"Constraint":        {withMaxSkew("1"), withMaxSkew("3")},
	"HostPort":          {hostPort, withPodSpec()},
	"Namespaces":        {withOwnTerm("namespaces: [other, shop]"), withOwnTerm("namespaces: [other]")},
	"NamespaceSelector": {withOwnTerm(formatNameSelector("In", "shop")), withOwnTerm(formatNameSelector("In", "other"))},
	"LabelKeys":         {withOwnTerm("matchLabelKeys: [tier]"), withOwnTerm("matchLabelKeys: [" + indexLabel + "]")},
	"Invalid":           {withTermSelecting("app", "In", "web"), withTermSelecting("app", "In", "")},
	"PodNames":          {withTermSelecting(nameLabel, "In", "web-0, web-1, web-2"), withTermSelecting(nameLabel, "In", "web-0")},
}

func newStatefulSet(edits ...edit) *appsv1.StatefulSet {
	p := newPods(edits...)
	return &appsv1.StatefulSet{
		Name: p.Name, Namespace: p.Namespace,
		Spec: appsv1.StatefulSetSpec{Replicas: &p.Replicas, Template: *p.Template},
	}
}

func TestPassingAllocatesNothing(t *testing.T) {
	if testing.CoverMode() != "" {
		t.Skip("coverage counters stop the constructors from being inlined")
	}
	term, path := parseYAML[corev1.PodAffinityTerm](ownLabels, onHost), field.NewPath("term")
	for name, scenario := range scenarios {
		// An invalid term beside the valid one must not be explained.
		set, old, findings := newStatefulSet(scenario.passing, withPreferredTerm(otherLabels, onZone)), newStatefulSet(), 0
		allocations := testing.AllocsPerRun(100, func() {
			var rule affinity.Rule
			errs, warnings := rule.Validate(affinity.PodsOf(set), affinity.PodsOf(old))
			resizeErrs, resizeWarnings := rule.ValidateResize(affinity.PodsOf(set), 1, 3)
			findings += len(errs) + len(warnings) + len(resizeErrs) + len(resizeWarnings) + len(rule.MatchTerm(&term, affinity.PodsOf(set), path))
		})
		if allocations > 0 || findings > 0 {
			t.Errorf("%s: %v allocations and %d findings", name, allocations, findings)
		}
	}
}

func BenchmarkValidate(b *testing.B) {
	for name, scenario := range scenarios {
		for errorCount, set := range []*appsv1.StatefulSet{newStatefulSet(scenario.passing), newStatefulSet(scenario.failing)} {
			b.Run([]string{"Passing/", "Failing/"}[errorCount]+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if errs := validateStatefulSet(set); len(errs) != errorCount {
						b.Fatalf("got %v", errs)
					}
				}
			})
		}
	}
}

// validateStatefulSet is outside the benchmark's loop, where nothing is inlined and PodsOf would allocate.
func validateStatefulSet(set *appsv1.StatefulSet) field.ErrorList {
	errs, _ := affinity.Rule{}.Validate(affinity.PodsOf(set), nil)
	return errs
}

func TestPassingAllocatesNothingWithEveryOption(t *testing.T) {
	rule := affinity.Rule{Required: true, TopologyKeys: overEither.TopologyKeys, DomainCounts: map[string]int32{hostKey: 3, "rack": 2}, MaxFindings: 1}
	base := combineEdits(withStrategy("rollingUpdate: {maxUnavailable: 50%}"), withWorkloadSelector("matchLabels: {app: web}"))
	for name, p := range map[string]*affinity.Pods{
		"node selector":    newPods(base, validTerm, zoneTerm, withNodeSelector(zoneKey, "a")),
		"node affinity":    newPods(base, validTerm, withNodeAffinity(formatExpression(hostKey, "In", "a, b"), formatExpression(zoneKey, "In", "a"))),
		"pod affinity":     newPods(base, validTerm, withPodAffinity(ownLabels, onZone)),
		"generated labels": newPods(base, setAffinityPath, withGeneratedLabel("pool", "{name}-{key}"), withTermSelecting("pool", "In", "web-hot")),
		"constraints": newPods(base, withConstraint(ownLabels, onZone, scheduleAnyway),
			withConstraint(ownLabels, onHost, doNotSchedule, "maxSkew: 1", "matchLabelKeys: [tier, "+hashLabel+"]")),
	} {
		findings := 0
		allocations := testing.AllocsPerRun(100, func() {
			errs, warnings := rule.Validate(p, p)
			resizeErrs, resizeWarnings := rule.ValidateResize(p, 1, 3)
			findings += len(errs) + len(warnings) + len(resizeErrs) + len(resizeWarnings)
		})
		if allocations > 0 || findings > 0 {
			t.Errorf("%s: %v allocations and %d findings", name, allocations, findings)
		}
	}
}
