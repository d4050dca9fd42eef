package affinity

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/internal/violation"
)

// maxComparedRequirements is how many requirements of a workload's selector are compared with each term. A longer
// selector is compared by its length, to avoid quadratic time.
const maxComparedRequirements = 64

// findAdvice returns the advice for a valid term. A constraint balances the sum of all the pods that it selects,
// so any other pods among them can put replicas into one domain.
func (p *Pods) findAdvice(t *term) (found violationSet) {
	if t.constraint == nil {
		return 0
	}
	if p.ControllerKind == "Deployment" && !p.isRecreated() && t.selectsOldRevision() {
		found |= countsOldRevision
	}
	if selector := p.getSelector(); !t.includesSelector(&selector) {
		found |= selectorNotExclusive
	}
	return found
}

// getSelector returns the workload's selector, which is empty if it is not known.
func (p *Pods) getSelector() metav1.LabelSelector {
	switch {
	case p.Selector != nil:
		return *p.Selector
	case len(p.SelectorLabels) == 0 && p.ControllerKind == "ReplicationController":
		// This is the API server's default.
		return metav1.LabelSelector{MatchLabels: p.getTemplate().Labels}
	}
	return metav1.LabelSelector{MatchLabels: p.SelectorLabels}
}

// includesSelector reports whether a term that matches the pods is at least as strict as their workload's selector.
func (t *term) includesSelector(selector *metav1.LabelSelector) bool {
	if count := countRequirements(selector); count > maxComparedRequirements {
		return countRequirements(t.selector)+len(t.matchKeys) >= count
	}
	for key := range selector.MatchLabels {
		if !t.requiresSingleValue(key) {
			return false
		}
	}
	for _, expected := range selector.MatchExpressions {
		isEqual := func(actual metav1.LabelSelectorRequirement) bool {
			return actual.Key == expected.Key && actual.Operator == expected.Operator &&
				len(actual.Values) == len(expected.Values) && violation.HashSet(actual.Values, nil) == violation.HashSet(expected.Values, nil)
		}
		if !t.requiresSingleValue(expected.Key) && !slices.ContainsFunc(t.selector.MatchExpressions, isEqual) {
			return false
		}
	}
	return true
}

func countRequirements(selector *metav1.LabelSelector) int {
	return len(selector.MatchLabels) + len(selector.MatchExpressions)
}

func (t *term) requiresSingleValue(key string) bool {
	_, isInMatchLabels := t.selector.MatchLabels[key]
	return isInMatchLabels || slices.Contains(t.matchKeys, key) ||
		slices.ContainsFunc(t.selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
			return r.Key == key && r.Operator == metav1.LabelSelectorOpIn && len(r.Values) == 1
		})
}

func (out *reporter) reportAdvice(p *Pods, result summary) {
	if result.violations&adviceViolations == 0 {
		return
	}
	var t term
	t.setConstraint(&p.getTemplate().Spec, result.adviceIndex)
	if result.violations&countsOldRevision != 0 {
		out.AddAdvice(violation.Required(ReasonSpreadCountsOldRevision, p.formatTermPath(&t, "matchLabelKeys"),
			"the constraint also counts the previous revision's pods, so replicas can share a domain after a rollout; add "+
				appsv1.DefaultDeploymentUniqueLabelKey))
	}
	if result.violations&selectorNotExclusive != 0 {
		selector := p.getSelector()
		out.AddAdvice(violation.Invalid(ReasonSelectorNotExclusive, p.formatTermPath(&t, "labelSelector"), formatSelector(t.selector),
			"can also count another workload's pods, so replicas can share a domain; include all of the workload's selector, "+
				quoteSelector(&selector)))
	}
}
