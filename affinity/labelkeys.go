package affinity

import (
	"slices"

	"github.com/kubevet/kubevet/internal/violation"
)

// These offsets are added to the hash of a key, so that one index counts its occurrences in each list of a term.
const (
	inExpressions = iota
	inMatchKeys
	inMismatchKeys
)

func (p *Pods) hasLabel(key string) bool {
	state := p.getPodLabel(key).state
	return state != absent && state != undeclared
}

func (p *Pods) isPerPod(key string) bool { return p.getPodLabel(key).isPerPod() }

func (p *Pods) isShared(key string) bool { return p.hasLabel(key) && !p.isPerPod(key) }

// findLabelKeyViolations validates matchLabelKeys and mismatchLabelKeys. A key that the pods lack has no effect.
func (p *Pods) findLabelKeyViolations(t *term) (found violationSet) {
	if !t.hasSingleValidKey() {
		p.visitInvalidKeys(t, func(_, _, _ string) { found = labelKeysInvalid })
	}
	if slices.ContainsFunc(t.matchKeys, p.isPerPod) {
		found |= matchKeysExclude
	}
	if slices.ContainsFunc(t.mismatchKeys, p.isShared) {
		found |= mismatchKeysExclude
	}
	return found
}

// hasSingleValidKey is a fast path for the usual matchLabelKeys, such as [pod-template-hash].
func (t *term) hasSingleValidKey() bool {
	return len(t.matchKeys) == 1 && t.selector != nil && len(t.mismatchKeys)+len(t.selector.MatchExpressions) == 0 &&
		lookupLabel(t.selector.MatchLabels, t.matchKeys[0]).state == absent && isLabelKey(t.matchKeys[0])
}

// visitInvalidKeys visits, once for each list, each label key for which the API server rejects the pods.
func (p *Pods) visitInvalidKeys(t *term, visit func(fieldName, key, detail string)) {
	var index violation.Index
	defer index.Release()
	for _, key := range t.matchKeys {
		index.Add(violation.Hash(key) + inMatchKeys)
	}
	for _, key := range t.mismatchKeys {
		index.Add(violation.Hash(key) + inMismatchKeys)
	}
	for i := 0; t.selector != nil && i < len(t.selector.MatchExpressions); i++ {
		index.Add(violation.Hash(t.selector.MatchExpressions[i].Key) + inExpressions)
	}

	for _, key := range t.matchKeys {
		hash := violation.Hash(key)
		if !index.Mark(hash + inMatchKeys) {
			continue
		}
		if detail := t.validateKeySyntax(key); detail != "" {
			visit("matchLabelKeys", key, detail)
			continue
		}
		requirementCount := index.Count(hash + inExpressions)
		if _, isSet := t.selector.MatchLabels[key]; isSet {
			requirementCount++
		}
		// The API server adds a requirement for each listed key that the pod has, then rejects a repeated one.
		if p.hasLabel(key) {
			requirementCount += index.Count(hash + inMatchKeys)
		}
		if index.Count(hash+inMismatchKeys) > 0 {
			visit("matchLabelKeys", key, "is in mismatchLabelKeys too; keep it in one list")
		} else if requirementCount > 1 {
			visit("matchLabelKeys", key, "is repeated here or in the labelSelector; name it once")
		}
	}
	for _, key := range t.mismatchKeys {
		if detail := t.validateKeySyntax(key); detail != "" && index.Mark(violation.Hash(key)+inMismatchKeys) {
			visit("mismatchLabelKeys", key, detail)
		}
	}
}

// validateKeySyntax returns why key is invalid in either list of label keys, or "".
func (t *term) validateKeySyntax(key string) string {
	switch {
	case t.selector == nil:
		return "needs a labelSelector; add one"
	case !isLabelKey(key):
		return invalidLabelKey
	}
	return ""
}
