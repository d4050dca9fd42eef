package storage

import (
	"slices"
	"strings"
)

// fallbackSet says which fallbacks every rule accepts. Evaluating each rule for each fallback would be quadratic, so
// from the second fallback on it uses an index of the rules' lists.
type fallbackSet struct {
	first           string
	isFirstAccepted bool

	results map[string]bool
	// allowedCounts counts the allow lists without a pattern that name a class, of allowListCount in all.
	allowedCounts  map[string]int
	allowListCount int
	// unindexed has what is left of the rules: lists with a pattern, and Exists.
	unindexed Rules
}

func (s *fallbackSet) isAccepted(rules Rules, class string) bool {
	if s.first == "" {
		s.first, s.isFirstAccepted = class, rules.findClassViolations(class) == 0 && !rules.isClassMissing(class)
	}
	if class == s.first {
		return s.isFirstAccepted
	}
	if s.results == nil {
		s.buildIndex(rules)
	}
	isAccepted, isKnown := s.results[class]
	if !isKnown {
		isAccepted = s.allowedCounts[class] == s.allowListCount &&
			!slices.ContainsFunc(s.unindexed, func(r Rule) bool { return r.findClassViolations(class) != 0 || r.isClassMissing(class) })
		s.results[class] = isAccepted
	}
	return isAccepted
}

func (s *fallbackSet) buildIndex(rules Rules) {
	s.results, s.allowedCounts = map[string]bool{}, map[string]int{}
	isPattern := func(class string) bool { return strings.Contains(class, "*") }
	seenPatterns := map[string]bool{}
	for _, r := range rules {
		rest := Rule{Exists: r.Exists}
		for _, class := range r.Denied {
			if !isPattern(class) {
				s.results[class] = false
			} else if !seenPatterns[class] {
				rest.Denied, seenPatterns[class] = append(rest.Denied, class), true
			}
		}
		if slices.ContainsFunc(r.Allowed, isPattern) {
			rest.Allowed = r.Allowed
		} else if len(r.Allowed) > 0 {
			for _, class := range r.Allowed {
				// A class that a list repeats, or that an earlier list lacks, is not counted.
				if s.allowedCounts[class] == s.allowListCount {
					s.allowedCounts[class]++
				}
			}
			s.allowListCount++
		}
		if rest.Exists != nil || len(rest.Denied)+len(rest.Allowed) > 0 {
			s.unindexed = append(s.unindexed, rest)
		}
	}
}
