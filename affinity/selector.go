package affinity

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// matchResult is the result of a requirement. A selector's result is the greatest among its requirements.
type matchResult uint8

const (
	fullMatch matchResult = iota
	unknownMatch
	noMatch
	invalidSyntax
)

// labelSource is the object whose labels a selector is matched against.
type labelSource bool

const (
	podLabels       labelSource = false
	namespaceLabels labelSource = true
)

func (p *Pods) getLabel(source labelSource, key string) label {
	if source == namespaceLabels {
		return p.getNamespaceLabel(key)
	}
	return p.getPodLabel(key)
}

// matchSelector validates and evaluates a selector in one pass, without compiling it. An empty selector matches.
func (p *Pods) matchSelector(selector *metav1.LabelSelector, source labelSource) matchResult {
	result := fullMatch
	remaining := len(selector.MatchLabels)
	for key, value := range selector.MatchLabels {
		// The condition is a fast path for a literal label that matches.
		if l := p.getLabel(source, key); l.state != literal || l.value != value || !isLabelKey(key) || !isLabelValue(value) {
			result = max(result, p.matchRequirement(source, key, metav1.LabelSelectorOpIn, []string{value}))
		}
		// Stopping here saves the iterator a scan of the map's empty slots.
		if remaining--; remaining == 0 {
			break
		}
	}
	for i := range selector.MatchExpressions {
		r := &selector.MatchExpressions[i]
		result = max(result, p.matchRequirement(source, r.Key, r.Operator, r.Values))
	}
	return result
}

// matchRequirement evaluates one requirement. For pods, it matches only if it matches every replica.
func (p *Pods) matchRequirement(source labelSource, key string, operator metav1.LabelSelectorOperator, values []string) matchResult {
	if detail, _ := validateRequirement(key, operator, values); detail != "" {
		return invalidSyntax
	}
	l := p.getLabel(source, key)
	var isMatch bool
	switch {
	case l.state == unknown, l.state == unknownValue && len(values) > 0:
		return unknownMatch
	case l.state == undeclared:
		isMatch = true
	case len(values) == 0:
		isMatch = (l.state != absent) == (operator == metav1.LabelSelectorOpExists)
	case l.state == wildcard:
		isMatch = true
	case l.isPerPod() && operator == metav1.LabelSelectorOpIn:
		isMatch = p.containsEveryReplica(l, values)
	default:
		isMatch = p.containsAnyReplica(l, values) == (operator == metav1.LabelSelectorOpIn)
	}
	if isMatch {
		return fullMatch
	}
	return noMatch
}

// validateRequirement returns why the API server would reject a requirement, or "". If a value is the cause, it
// returns that too.
func validateRequirement(key string, operator metav1.LabelSelectorOperator, values []string) (detail, invalidValue string) {
	switch operator {
	case metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn:
		if len(values) == 0 {
			return "needs a value with In or NotIn", ""
		}
	case metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist:
		if len(values) > 0 {
			return "must have no values with Exists or DoesNotExist", ""
		}
	default:
		return "needs the operator In, NotIn, Exists or DoesNotExist", ""
	}
	if !isLabelKey(key) {
		return invalidLabelKey, ""
	}
	for _, value := range values {
		if !isLabelValue(value) {
			return "must be empty or " + labelNameSyntax, value
		}
	}
	return "", ""
}
