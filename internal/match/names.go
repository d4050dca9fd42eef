package match

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/cel"
	"github.com/kubevet/kubevet/internal/glob"
)

// AddNames requires the object's name to match one of the patterns or, with exclude, none. A pattern is NAME or
// NAMESPACE/NAME.
func (m *Matcher) AddNames(patterns []string, exclude bool, path *field.Path) (errs field.ErrorList) {
	for i, pattern := range patterns {
		namespace, name := SplitName(pattern)
		if !namespacePattern.MatchString(namespace) || name == "" || strings.ContainsAny(name, "/% ") {
			errs = append(errs, field.Invalid(path.Index(i), pattern, "can match no object; use NAME or NAMESPACE/NAME, with * as a wildcard"))
		}
		if exclude {
			m.excludedNames = append(m.excludedNames, namespace+"/"+name)
		} else {
			m.names = append(m.names, namespace+"/"+name)
		}
	}
	return errs
}

// SplitName returns the two patterns in NAME or NAMESPACE/NAME.
func SplitName(pattern string) (namespace, name string) {
	if namespace, name, hasNamespace := strings.Cut(pattern, "/"); hasNamespace {
		return namespace, name
	}
	return "*", pattern
}

// HasNames reports whether the matcher is limited to a list of names.
func (m *Matcher) HasNames() bool { return len(m.names) > 0 }

// MatchesName evaluates names and excludedNames. An object with no namespace could be applied to any, so it is
// included by a pattern with a namespace, and not excluded by one.
func (m *Matcher) MatchesName(namespace, name string) bool {
	matches := func(patterns []string, ifUnknown bool) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			namespacePattern, namePattern := SplitName(pattern)
			return glob.Match(namePattern, name) && (glob.Match(namespacePattern, namespace) || namespace == "" && ifUnknown)
		})
	}
	return (len(m.names) == 0 || matches(m.names, true)) && !matches(m.excludedNames, false)
}

// FormatNameCEL is the CEL form of [Matcher.MatchesName] for the string expression name.
func (m *Matcher) FormatNameCEL(name string) string {
	matches := func(patterns []string, ifUnknown bool) string {
		var namePatterns []string
		isQualified := false
		for _, pattern := range patterns {
			namespacePattern, namePattern := SplitName(pattern)
			namePatterns, isQualified = append(namePatterns, namePattern), isQualified || namespacePattern != "*"
		}
		matchesName, matchesQualified := cel.Matches(name, namePatterns), cel.Matches("("+cel.Namespace+" + '/' + "+name+")", patterns)
		switch {
		case !isQualified:
			return matchesName
		case ifUnknown:
			return cel.Or(matchesQualified, cel.And(cel.Namespace+" == ''", matchesName))
		}
		return matchesQualified
	}
	expression := cel.Not(matches(m.excludedNames, false))
	if len(m.names) > 0 {
		return cel.And(matches(m.names, true), expression)
	}
	return expression
}

// LimitsNames reports whether [Matcher.MatchesName] can be false.
func (m *Matcher) LimitsNames() bool { return len(m.names)+len(m.excludedNames) > 0 }
