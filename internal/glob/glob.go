// Package glob matches names against patterns in which * stands for any run of characters, and nothing else is special.
package glob

import (
	"regexp"
	"strings"
)

// MatchAny reports whether name matches one of the patterns.
func MatchAny(patterns []string, name string) bool {
	for _, pattern := range patterns {
		// Most patterns differ from the name in their first byte.
		if pattern == name || pattern != "" && (pattern[0] == '*' || name != "" && pattern[0] == name[0]) && Match(pattern, name) {
			return true
		}
	}
	return false
}

// Match reports whether name matches pattern.
func Match(pattern, name string) bool {
	part, pattern, hasWildcard := strings.Cut(pattern, "*")
	name, hasPrefix := strings.CutPrefix(name, part)
	if !hasPrefix || !hasWildcard {
		return hasPrefix && name == ""
	}
	for {
		if part, pattern, hasWildcard = strings.Cut(pattern, "*"); !hasWildcard {
			return strings.HasSuffix(name, part)
		}
		var found bool
		if _, name, found = strings.Cut(name, part); !found {
			return false
		}
	}
}

// ToRegexp returns the RE2 expression that matches what [MatchAny] does.
func ToRegexp(patterns []string) string {
	alternatives := make([]string, len(patterns))
	for i, pattern := range patterns {
		parts := strings.Split(pattern, "*")
		for j := range parts {
			parts[j] = regexp.QuoteMeta(parts[j])
		}
		alternatives[i] = strings.Join(parts, ".*")
	}
	return "(?s)^(" + strings.Join(alternatives, "|") + ")$"
}
