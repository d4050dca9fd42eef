package affinity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

// maxIntersectedValues is how many values of an In requirement are tested against the other requirements of a node
// selector term. A list with more distinct values is taken to allow several, to avoid quadratic time.
const maxIntersectedValues = 16

// confinement is a field that restricts all pods to one domain of topologyKey.
type confinement struct {
	// fieldName is nodeSelector, nodeAffinity or podAffinity, or empty if the pods are not confined.
	fieldName           string
	topologyKey, domain string
	// termIndex is the index of the pod affinity term, and isUnknown is true if that depends on an unknown namespace.
	termIndex int
	isUnknown bool
}

func (c *confinement) isCertain() bool { return c.fieldName != "" && !c.isUnknown }

func mayConfinePods(spec *corev1.PodSpec) bool {
	return len(spec.NodeSelector) > 0 || spec.Affinity != nil && (spec.Affinity.NodeAffinity != nil || spec.Affinity.PodAffinity != nil)
}

func (r *Rule) appendConfinedKeys(keys []string, p *Pods) []string {
	for _, key := range r.getTopologyKeys() {
		if p.findConfinement(key).fieldName != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// findConfinement returns what confines the pods to one domain of topologyKey. One node is in one domain of every key.
func (p *Pods) findConfinement(topologyKey string) confinement {
	byNode := p.findKeyConfinement(corev1.LabelHostname)
	if byNode.isCertain() || topologyKey == corev1.LabelHostname {
		return byNode
	}
	if byKey := p.findKeyConfinement(topologyKey); byKey.fieldName != "" {
		return byKey
	}
	return byNode
}

func (p *Pods) findKeyConfinement(key string) (found confinement) {
	spec := &p.getTemplate().Spec
	if domain, isSet := spec.NodeSelector[key]; isSet {
		return confinement{fieldName: "nodeSelector", topologyKey: key, domain: domain}
	}
	if domain, isSingle := findNodeAffinityDomain(spec, key); isSingle {
		return confinement{fieldName: "nodeAffinity", topologyKey: key, domain: domain}
	}
	var t term
	for i, terms := 0, getPodAffinityTerms(spec); i < len(terms); i++ {
		if t.setAffinityTerm(&terms[i]); t.topologyKey != key {
			continue
		}
		if selection := p.findSelectionViolations(&t); selection&^namespaceUnknown == 0 && p.selectsOnlyOwnPods(&t) {
			found = confinement{fieldName: "podAffinity", topologyKey: key, termIndex: i, isUnknown: selection != 0}
			if found.isCertain() {
				break
			}
		}
	}
	return found
}

func getPodAffinityTerms(spec *corev1.PodSpec) []corev1.PodAffinityTerm {
	if spec.Affinity == nil || spec.Affinity.PodAffinity == nil {
		return nil
	}
	return spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// selectsOnlyOwnPods reports whether a term that matches the pods matches no other workload's, which could be in
// several domains.
func (p *Pods) selectsOnlyOwnPods(t *term) bool {
	if selector := p.getSelector(); countRequirements(&selector) > 0 {
		return t.includesSelector(&selector)
	}
	labels := p.getTemplate().Labels
	return len(labels)+len(p.GeneratedLabels) > 0 && t.includesSelector(&metav1.LabelSelector{MatchLabels: labels}) &&
		t.includesSelector(&metav1.LabelSelector{MatchLabels: p.GeneratedLabels})
}

// findNodeAffinityDomain returns the value of key, if every required node selector term allows only that one.
func findNodeAffinityDomain(spec *corev1.PodSpec, key string) (domain string, isSingle bool) {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil || spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return "", false
	}
	for _, t := range spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		value, count := countAllowedValues(t.MatchExpressions, key)
		if count > 1 && key == corev1.LabelHostname {
			value, count = countAllowedValues(t.MatchFields, metav1.ObjectNameField)
		}
		switch {
		case count == 0, len(t.MatchExpressions)+len(t.MatchFields) == 0:
			// The term matches no node.
		case count > 1, isSingle && value != domain:
			return "", false
		default:
			domain, isSingle = value, true
		}
	}
	return domain, isSingle
}

// countAllowedValues returns how many values of key satisfy all requirements, where 2 stands for any greater number,
// and the value if there is exactly one.
func countAllowedValues(requirements []corev1.NodeSelectorRequirement, key string) (value string, count int) {
	var shortest []string
	for _, r := range requirements {
		if r.Key == key && r.Operator == corev1.NodeSelectorOpIn && (len(shortest) == 0 || len(r.Values) < len(shortest)) {
			shortest = r.Values
		}
	}
	if len(shortest) == 0 {
		return "", 2
	}
	tested := make([]string, 0, maxIntersectedValues)
	for _, candidate := range shortest {
		if slices.Contains(tested, candidate) {
			continue
		}
		if len(tested) == maxIntersectedValues {
			return "", 2
		}
		tested = append(tested, candidate)
		if !slices.ContainsFunc(requirements, func(r corev1.NodeSelectorRequirement) bool { return r.Key == key && excludesValue(&r, candidate) }) {
			value, count = candidate, min(count+1, 2)
		}
	}
	return value, count
}

func excludesValue(r *corev1.NodeSelectorRequirement, value string) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return !slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return slices.Contains(r.Values, value)
	default:
		return r.Operator == corev1.NodeSelectorOpDoesNotExist
	}
}

// reportConfinements reports, once each, the fields that confine the pods on a key that they try to spread over.
func (out *reporter) reportConfinements(r *Rule, p *Pods) {
	spec, reported := &p.getTemplate().Spec, make([]confinement, 0, 4)
	for _, key := range r.getTopologyKeys() {
		isUsed := key == corev1.LabelHostname && (findHostPort(spec) != "" || p.hasDefaultTerm())
		for t, i := (term{}), 0; !isUsed && t.load(spec, i); i++ {
			isUsed = t.topologyKey == key
		}
		if c := p.findConfinement(key); isUsed && c.fieldName != "" && !slices.Contains(reported, c) {
			reported = append(reported, c)
			out.reportConfinement(p, &c, key)
		}
	}
}

func (out *reporter) reportConfinement(p *Pods, c *confinement, spreadKey string) {
	t := term{isPodAffinity: true, index: c.termIndex}
	if c.isUnknown {
		t.setAffinityTerm(&getPodAffinityTerms(&p.getTemplate().Spec)[c.termIndex])
		out.reportUnknownNamespace(p, &t, "")
		return
	}
	if !out.Accept(ReasonSingleTopologyDomain, c.fieldName, violation.Hash([2]string{c.topologyKey, c.domain})) {
		return
	}
	path, value, remediation := "", c.topologyKey+"="+text.Short(c.domain), "allow several domains"
	switch c.fieldName {
	case "nodeSelector":
		path, remediation = p.formatSpecPath(p.NodeSelectorPath, "nodeSelector"), "remove this label"
	case "nodeAffinity":
		path = p.formatAffinityPath(".nodeAffinity." + requiredField)
	default:
		path, value, remediation = p.formatTermPath(&t, ""), c.topologyKey, "remove this affinity to the workload's own pods"
	}
	out.Add(violation.Invalid(ReasonSingleTopologyDomain, path, text.Short(value),
		"confines every replica to one domain of "+text.Quote(spreadKey)+", so nothing can spread them over that key; "+remediation))
}
