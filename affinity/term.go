package affinity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// term is a pod affinity term or a topology spread constraint, in one form.
type term struct {
	selector, namespaceSelector         *metav1.LabelSelector
	namespaces, matchKeys, mismatchKeys []string
	topologyKey                         string
	// constraint is set for a spread constraint, and preferred for a preferred anti-affinity term.
	constraint *corev1.TopologySpreadConstraint
	preferred  *corev1.WeightedPodAffinityTerm
	// index is the term's index in its own list. If hasPath is true, path locates the term instead.
	index   int
	path    *field.Path
	hasPath bool
	// isPodAffinity is true for a term of podAffinity rather than podAntiAffinity.
	isPodAffinity bool
}

func (t *term) setAffinityTerm(from *corev1.PodAffinityTerm) {
	t.selector, t.namespaceSelector, t.namespaces = from.LabelSelector, from.NamespaceSelector, from.Namespaces
	t.matchKeys, t.mismatchKeys, t.topologyKey = from.MatchLabelKeys, from.MismatchLabelKeys, from.TopologyKey
}

func (t *term) setConstraint(spec *corev1.PodSpec, index int) {
	c := &spec.TopologySpreadConstraints[index]
	*t = term{selector: c.LabelSelector, matchKeys: c.MatchLabelKeys, topologyKey: c.TopologyKey, constraint: c, index: index}
}

// load sets t to term number i of spec, counting required anti-affinity terms, then preferred ones, then constraints.
// It reports whether that term exists.
func (t *term) load(spec *corev1.PodSpec, i int) bool {
	if spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil {
		required := spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		preferred := spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		if i < len(required) {
			t.setAffinityTerm(&required[i])
			t.constraint, t.preferred, t.index = nil, nil, i
			return true
		}
		if i -= len(required); i < len(preferred) {
			t.setAffinityTerm(&preferred[i].PodAffinityTerm)
			t.constraint, t.preferred, t.index = nil, &preferred[i], i
			return true
		}
		i -= len(preferred)
	}
	if i >= len(spec.TopologySpreadConstraints) {
		return false
	}
	t.setConstraint(spec, i)
	return true
}

// isEnforced reports whether the scheduler leaves a pod pending rather than violate the term.
func (t *term) isEnforced() bool {
	return t.preferred == nil && (t.constraint == nil || t.constraint.WhenUnsatisfiable == corev1.DoNotSchedule)
}

// isEmpty reports whether no field of an affinity term is set.
func (t *term) isEmpty() bool {
	return t.selector == nil && t.namespaceSelector == nil && t.topologyKey == "" &&
		len(t.namespaces)+len(t.matchKeys)+len(t.mismatchKeys) == 0
}

func (r *Rule) findTermViolations(p *Pods, t *term) violationSet {
	if t.preferred != nil && t.isEmpty() {
		return fieldInvalid
	}
	found := p.findSelectionViolations(t)
	if len(r.DomainCounts) > 0 && t.constraint == nil && t.preferred == nil {
		found |= r.findTermDomainViolations(p, t, found)
	}
	isAllowedKey := r.allowsTopologyKey(t.topologyKey)
	if !isAllowedKey {
		found |= topologyKeyMismatch
	}
	// The guard skips the most common term, a required one on an allowed key, which has no other field to validate.
	if !isAllowedKey || t.constraint != nil || t.preferred != nil || len(t.namespaces) > 0 {
		t.visitInvalidFields(isAllowedKey, func(invalidField) { found |= fieldInvalid })
	}
	if t.constraint != nil && t.isEnforced() && t.constraint.MaxSkew >= p.Replicas {
		found |= maxSkewTooLarge
	}
	if r.Required && !t.isEnforced() {
		found |= notRequired
	}
	// An unknown namespace is irrelevant to a term that has another violation.
	if found&^domainViolations != namespaceUnknown {
		found &^= namespaceUnknown
	}
	return found
}

// findSelectionViolations returns the reasons why the term does not select every sibling pod.
func (p *Pods) findSelectionViolations(t *term) violationSet {
	found := p.findSelectorViolations(t)
	if len(t.matchKeys)+len(t.mismatchKeys) > 0 {
		found |= p.findLabelKeyViolations(t)
	}
	if len(t.namespaces) > 0 || t.namespaceSelector != nil {
		found |= p.findNamespaceViolations(t)
	}
	return found
}

func (p *Pods) findSelectorViolations(t *term) violationSet {
	if t.selector == nil {
		return selectorMissing
	}
	// The scheduler counts no pod for a constraint whose selector is still empty once matchLabelKeys is merged in.
	if t.constraint != nil && len(t.selector.MatchLabels)+len(t.selector.MatchExpressions) == 0 &&
		!slices.ContainsFunc(t.matchKeys, p.hasLabel) {
		return selectorMissing
	}
	switch p.matchSelector(t.selector, podLabels) {
	case invalidSyntax:
		return selectorInvalid
	case noMatch:
		return selectorMismatch
	default:
		return 0
	}
}

// findNamespaceViolations checks that the union of namespaces and namespaceSelector includes the pods' namespace.
func (p *Pods) findNamespaceViolations(t *term) violationSet {
	if len(t.namespaces) == 0 && t.namespaceSelector == nil {
		return 0
	}
	listed, selected := p.matchNamespaceList(t), p.matchNamespaceSelector(t)
	switch {
	case selected == invalidSyntax:
		return namespaceSelectorInvalid
	case min(listed, selected) == noMatch:
		return namespaceNotSelected
	case min(listed, selected) == unknownMatch:
		return namespaceUnknown
	}
	return 0
}

func (p *Pods) matchNamespaceList(t *term) matchResult {
	switch {
	case len(t.namespaces) > 0 && p.Namespace == "":
		return unknownMatch
	case slices.Contains(t.namespaces, p.Namespace):
		return fullMatch
	}
	return noMatch
}

func (p *Pods) matchNamespaceSelector(t *term) matchResult {
	if t.namespaceSelector == nil {
		return noMatch
	}
	return p.matchSelector(t.namespaceSelector, namespaceLabels)
}
