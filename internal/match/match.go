// Package match implements the keys of a rule's match. Each has a Go form, for the validator, and beside it a CEL form,
// for the webhook registration. The CEL form may select more requests than the Go form, but never fewer.
package match

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/cel"
	"github.com/kubevet/kubevet/internal/glob"
)

// Request is what a Matcher knows of a request before its object is read.
type Request struct {
	// Namespace is empty for a cluster-scoped object, and for a manifest that could be applied to any namespace.
	Namespace, Username string
	Groups              []string
}

// Matcher is a conjunction of match keys. The zero Matcher matches everything.
type Matcher struct {
	conditions []condition
	// LimitsNamespaces is true if some key depends on the namespace.
	LimitsNamespaces bool
	// GroupCost is the most that the CEL form costs for each of the requester's groups.
	GroupCost            int
	names, excludedNames []string
	// These are nil if the key is not set.
	NamespaceSelector, ObjectSelector *Selector
}

type condition struct {
	matches func(*Request) bool
	cel     string
}

func (m *Matcher) add(matches func(*Request) bool, expression string) {
	m.conditions = append(m.conditions, condition{matches, expression})
}

// MatchesRequest evaluates the keys that need no object.
func (m *Matcher) MatchesRequest(r *Request) bool {
	for i := range m.conditions {
		if !m.conditions[i].matches(r) {
			return false
		}
	}
	return true
}

// FormatRequestCEL is the CEL form of [Matcher.MatchesRequest].
func (m *Matcher) FormatRequestCEL() string {
	var parts []string
	for _, c := range m.conditions {
		parts = append(parts, c.cel)
	}
	return cel.And(parts...)
}

var namespacePattern = regexp.MustCompile(`^[a-z0-9*-]{1,63}$`)

// AddNamespaces requires the namespace, if there is one, to match one of the patterns or, with exclude, none.
func (m *Matcher) AddNamespaces(patterns []string, exclude bool, path *field.Path) (errs field.ErrorList) {
	if len(patterns) == 0 {
		return nil
	}
	for i, pattern := range patterns {
		if !namespacePattern.MatchString(pattern) {
			errs = append(errs, field.Invalid(path.Index(i), pattern, "can match no namespace; use a-z, 0-9, - and *"))
		}
	}
	patterns, m.LimitsNamespaces = slices.Clone(patterns), true
	expression := cel.Matches(cel.Namespace, append([]string{""}, patterns...))
	if exclude {
		expression = cel.Or(cel.Namespace+" == ''", cel.Not(cel.Matches(cel.Namespace, patterns)))
	}
	m.add(func(r *Request) bool { return r.Namespace == "" || glob.MatchAny(patterns, r.Namespace) != exclude }, expression)
	return errs
}

// AddExcludedUsers requires the requester, if there is one, to match none of the patterns.
func (m *Matcher) AddExcludedUsers(patterns []string) {
	if patterns = slices.Clone(patterns); len(patterns) > 0 {
		m.add(func(r *Request) bool { return r.Username == "" || !glob.MatchAny(patterns, r.Username) },
			cel.Or(cel.Username+" == ''", cel.Not(cel.Matches(cel.Username, patterns))))
	}
}

// AddExcludedGroups requires each of the requester's groups to match none of the patterns.
func (m *Matcher) AddExcludedGroups(patterns []string) {
	if patterns = slices.Clone(patterns); len(patterns) > 0 {
		expression := cel.Matches("g", patterns)
		// CEL charges for a regular expression its length times the string's, over 40. This allows for names of 160 bytes.
		m.GroupCost = 4 * len(expression)
		m.add(func(r *Request) bool {
			return !slices.ContainsFunc(r.Groups, func(group string) bool { return glob.MatchAny(patterns, group) })
		}, "!"+cel.Groups+".exists(g, "+expression+")")
	}
}
