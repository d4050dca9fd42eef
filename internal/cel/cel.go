// Package cel formats the CEL expressions of a webhook's matchConditions. The empty expression is true.
package cel

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubevet/kubevet/internal/glob"
)

// Expressions about the admission request.
const (
	Username  = "request.userInfo.?username.orValue('')"
	Groups    = "request.userInfo.?groups.orValue([])"
	Namespace = "request.?namespace.orValue('')"
	Name      = "request.?name.orValue('')"
	IsUpdate  = "request.operation == 'UPDATE'"
	// Resource is the group, resource and subresource, as in apps/deployments/scale and /pods/.
	Resource = "request.resource.group + '/' + request.resource.resource + '/' + request.?subResource.orValue('')"
	False    = "false"
)

// And returns the conjunction of operands.
func And(operands ...string) string {
	if slices.Contains(operands, False) {
		return False
	}
	return join(operands, "", " && ")
}

// Or returns the disjunction of operands.
func Or(operands ...string) string {
	if slices.Contains(operands, "") {
		return ""
	}
	return join(operands, False, " || ")
}

// join omits the identity element and duplicates.
func join(operands []string, identity, operator string) string {
	seen := map[string]bool{identity: true}
	operands = slices.DeleteFunc(slices.Clone(operands), func(operand string) bool {
		defer func() { seen[operand] = true }()
		return seen[operand]
	})
	switch len(operands) {
	case 0:
		return identity
	case 1:
		return operands[0]
	}
	return "(" + strings.Join(operands, operator) + ")"
}

// Not returns the negation of operand.
func Not(operand string) string {
	switch operand {
	case "":
		return False
	case False:
		return ""
	}
	return "!(" + operand + ")"
}

// Quote relies on Go's ASCII string literals being CEL's too.
func Quote(s string) string { return strconv.QuoteToASCII(s) }

// In is true if the string expression is one of values.
func In(expression string, values []string) string {
	if len(values) == 0 {
		return False
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = Quote(value)
	}
	return expression + " in [" + strings.Join(quoted, ", ") + "]"
}

// InIgnoringCase is [In] under Unicode case folding.
func InIgnoringCase(expression string, values []string) string {
	if len(values) == 0 {
		return False
	}
	return expression + ".matches(" + Quote("(?i)"+glob.ToRegexp(values)) + ")"
}

// Matches is true if the string expression matches one of the glob patterns.
func Matches(expression string, patterns []string) string {
	if !strings.Contains(strings.Join(patterns, ""), "*") {
		return In(expression, patterns)
	}
	return expression + ".matches(" + Quote(glob.ToRegexp(patterns)) + ")"
}

// Select returns the optional value at the field names of object, which is "object" or "oldObject".
func Select(object string, names ...string) string {
	for _, name := range names {
		object += "[?" + Quote(name) + "]"
	}
	return object
}

// SelectString is [Select] for a string, which is empty if it is absent or has another type.
func SelectString(object string, names ...string) string {
	return Select(object, names...) + ".optMap(s, type(s) == string ? s : '').orValue('')"
}

// Changes is true of an update that changes the value at the field names.
func Changes(names ...string) string {
	return Select("object", names...) + " != " + Select("oldObject", names...)
}
