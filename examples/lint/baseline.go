package main

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/internal/lookup"
	"github.com/kubevet/kubevet/internal/violation"
	"github.com/kubevet/kubevet/validate"
)

// checkOldObject returns the old object of m, or nil, and the findings that it has in the baseline when it is applied
// unchanged.
func (c *checker) checkOldObject(m *manifest) (runtime.Object, []validate.Finding) {
	if m.old == nil {
		return nil, nil
	}
	old, err := m.old.decodeObject()
	if err != nil {
		return nil, nil
	}
	result, err := c.validator.CheckUpdate(withSubject(context.Background(), m.old), old, old)
	if err != nil && !errors.Is(err, lookup.ErrFailed) {
		return nil, nil
	}
	return old, result.Findings
}

// findingKey identifies a finding across revisions of an object, at any list index.
type findingKey struct {
	rule string
	violation.Key
}

func newFindingKey(f validate.Finding) findingKey {
	return findingKey{f.Rule, violation.NewKey(f.Error)}
}

// markExisting sets isExisting on each warning that oldFindings has too.
func markExisting(findings []finding, oldFindings []validate.Finding) {
	counts := countFindings(oldFindings, newFindingKey)
	for i, f := range findings {
		findings[i].isExisting = f.Severity != validate.SeverityDeny && takeOne(counts, newFindingKey(f.Finding))
	}
}

// denyLookupRegressions gives m the denials that a change to another object causes, such as a new label on its Namespace.
// CheckUpdate takes those for existing violations, since it makes the same lookups for obj and old.
func (c *checker) denyLookupRegressions(m *manifest, obj, old runtime.Object) {
	oldDenials := c.listDenials(old, m)
	if len(oldDenials) == 0 {
		return
	}
	inBaseline, err := c.validator.Check(withSubject(context.Background(), m.old), old)
	if err != nil {
		return // The change may repair an invalid object that was looked up.
	}
	regressionsByRule := countFindings(subtractFindings(oldDenials, inBaseline.Findings), func(f validate.Finding) string { return f.Rule })
	if len(regressionsByRule) == 0 {
		return
	}
	denials := slices.DeleteFunc(subtractFindings(c.listDenials(obj, m), inBaseline.Findings), func(f validate.Finding) bool { return regressionsByRule[f.Rule] == 0 })
	getFieldKey := func(f validate.Finding) [3]string { return [3]string{f.Rule, f.Error.Origin, f.Error.Field} }
	replaced := countFindings(denials, getFieldKey)
	m.findings = slices.DeleteFunc(m.findings, func(f finding) bool { return takeOne(replaced, getFieldKey(f.Finding)) })
	for _, f := range denials {
		m.findings = append(m.findings, finding{Finding: f})
	}
}

// listDenials validates obj as a create, with the lookups of subject.
func (c *checker) listDenials(obj runtime.Object, subject *manifest) []validate.Finding {
	// A lookup fails only for an invalid input, and the findings are certain regardless.
	result, _ := c.validator.Check(withSubject(context.Background(), subject), obj)
	return slices.DeleteFunc(result.Findings, func(f validate.Finding) bool { return f.Severity != validate.SeverityDeny })
}

// subtractFindings removes from findings one counterpart of each of old: an equal finding, or else one with the same rule
// and reason, so that a violation which is only lessened is not new.
func subtractFindings(findings, old []validate.Finding) []validate.Finding {
	getReasonKey := func(f validate.Finding) [2]string { return [2]string{f.Rule, f.Error.Origin} }
	equal, similar := countFindings(old, newFindingKey), countFindings(old, getReasonKey)
	findings = slices.DeleteFunc(findings, func(f validate.Finding) bool {
		return takeOne(equal, newFindingKey(f)) && takeOne(similar, getReasonKey(f))
	})
	return slices.DeleteFunc(findings, func(f validate.Finding) bool { return takeOne(similar, getReasonKey(f)) })
}

func countFindings[K comparable](findings []validate.Finding, getKey func(validate.Finding) K) map[K]int {
	counts := map[K]int{}
	for _, f := range findings {
		counts[getKey(f)]++
	}
	return counts
}

// takeOne decrements the count of key, and reports whether it was positive.
func takeOne[K comparable](counts map[K]int, key K) bool {
	counts[key]--
	return counts[key] >= 0
}
