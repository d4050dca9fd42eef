package affinity

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

// These limits bound the length of a message, and the memory that building it takes.
const (
	maxFormattedItems        = 20
	maxDescribedRequirements = 5
)

// requirement is an entry of matchLabels, whose value is in value[0], or of matchExpressions.
type requirement struct {
	key        string
	value      [1]string
	expression *metav1.LabelSelectorRequirement
}

func (r *requirement) getOperands() (metav1.LabelSelectorOperator, []string) {
	if r.expression == nil {
		return metav1.LabelSelectorOpIn, r.value[:]
	}
	return r.expression.Operator, r.expression.Values
}

func visitRequirements(selector *metav1.LabelSelector, visit func(requirement)) {
	for key, value := range selector.MatchLabels {
		visit(requirement{key: key, value: [1]string{value}})
	}
	for i := range selector.MatchExpressions {
		visit(requirement{key: selector.MatchExpressions[i].Key, expression: &selector.MatchExpressions[i]})
	}
}

// hashSelector returns a hash that does not depend on the order of requirements or values.
func (out *reporter) hashSelector(selector *metav1.LabelSelector) (sum uint64) {
	if !out.NeedsHashes() {
		return 0
	}
	visitRequirements(selector, func(r requirement) {
		operator, values := r.getOperands()
		sum += violation.Hash([2]uint64{violation.Hash([2]string{r.key, string(operator)}), violation.HashSet(values, nil)})
	})
	return sum
}

// insertBounded inserts item at index, and drops the last item if items is at its capacity.
func insertBounded[T any](items []T, index int, item T) []T {
	if index == cap(items) {
		return items
	}
	items = items[:min(len(items)+1, cap(items))]
	copy(items[index+1:], items[index:])
	items[index] = item
	return items
}

// insertByKey keeps the requirements with the lowest keys, in order.
func insertByKey(sorted []requirement, r requirement) []requirement {
	index := len(sorted)
	for index > 0 && sorted[index-1].key > r.key {
		index--
	}
	return insertBounded(sorted, index, r)
}

// formatSelector formats a selector as kubectl does, sorted by key and truncated.
func formatSelector(selector *metav1.LabelSelector) string {
	sorted := make([]requirement, 0, maxFormattedItems)
	visitRequirements(selector, func(r requirement) { sorted = insertByKey(sorted, r) })
	formatted := make([]byte, 0, 128)
	for i := range sorted {
		if i > 0 {
			formatted = append(formatted, ',')
		}
		formatted = appendRequirement(formatted, &sorted[i])
	}
	if countRequirements(selector) > len(sorted) {
		formatted = append(formatted, ",..."...)
	}
	return text.Short(string(formatted))
}

func quoteSelector(selector *metav1.LabelSelector) string {
	return text.Quote(formatSelector(selector))
}

func appendRequirement(out []byte, r *requirement) []byte {
	operator, values := r.getOperands()
	if operator == metav1.LabelSelectorOpDoesNotExist && len(values) == 0 {
		return append(append(out, '!'), text.Short(r.key)...)
	}
	switch out = append(out, text.Short(r.key)...); {
	case operator == metav1.LabelSelectorOpIn && len(values) == 1:
		return append(append(out, '='), text.Short(values[0])...)
	case operator == metav1.LabelSelectorOpExists && len(values) == 0:
		return out
	case operator == metav1.LabelSelectorOpIn || operator == metav1.LabelSelectorOpNotIn:
		return append(out, " "+strings.ToLower(string(operator))+" ("+formatSet(values, nil)+")"...)
	default:
		return append(out, " "+text.Short(string(operator))+" ("+formatSet(values, nil)+")"...)
	}
}

// formatSet joins the distinct items for which include is true, or all if include is nil, sorted and truncated.
func formatSet(items []string, include func(string) bool) string {
	sorted := make([]string, 0, maxFormattedItems+1)
	for _, item := range items {
		if index, isPresent := slices.BinarySearch(sorted, item); !isPresent && (include == nil || include(item)) {
			sorted = insertBounded(sorted, index, item)
		}
	}
	for i := range sorted {
		sorted[i] = text.Short(sorted[i])
	}
	if len(sorted) > maxFormattedItems {
		sorted[maxFormattedItems] = "..."
	}
	return text.Short(strings.Join(sorted, ","))
}

// describeRequirements explains the first requirements whose result is failure: with the syntax error if that is
// invalidSyntax, and with the actual label otherwise.
func (p *Pods) describeRequirements(selector *metav1.LabelSelector, source labelSource, failure matchResult) string {
	failed := make([]requirement, 0, maxDescribedRequirements)
	visitRequirements(selector, func(r requirement) {
		// The only requirement of a failed selector need not be evaluated again.
		if operator, values := r.getOperands(); countRequirements(selector) == 1 || p.matchRequirement(source, r.key, operator, values) == failure {
			failed = insertByKey(failed, r)
		}
	})
	parts := make([]string, 0, maxDescribedRequirements)
	for i := range failed {
		key := failed[i].key
		if failure != invalidSyntax {
			parts = append(parts, p.describeLabel(key, p.getLabel(source, key)))
			continue
		}
		operator, values := failed[i].getOperands()
		detail, invalidValue := validateRequirement(key, operator, values)
		if invalidValue != "" {
			detail = "has the value " + text.Quote(invalidValue) + ", which " + detail
		}
		parts = append(parts, text.Quote(key)+" "+detail)
	}
	return strings.Join(slices.Compact(parts), " and ")
}

// describeLabel completes "they have ...". key is valid, so it needs no quotes.
func (p *Pods) describeLabel(key string, l label) string {
	switch l.state {
	case literal:
		return key + "=" + text.Quote(l.value)
	case generated:
		return key + "=" + text.Quote(strings.NewReplacer(namePlaceholder, text.Short(p.Name), keyPlaceholder, text.Short(p.Key)).Replace(l.value))
	case hashed:
		return "a " + key + " that the controller computes"
	case podIndex, podName:
		return "a different " + key + " each"
	case absent:
		return "no " + key + " label"
	default:
		return "a " + key + " label"
	}
}
