package storage

import (
	"slices"
	"strings"
)

// Rewrite returns the changes that move violating claims to the fallback class. old is the old object's claims,
// and nil only for a create: for an old object with no claims, pass an empty slice.
// Applying the changes and rewriting again gives none.
//
// These are applied in order for each claim:
//
//  1. A claim that is Derived, or whose class is the old one, is not rewritten. Nor is a class that is not on the deny
//     list and that Exists does not know: a mistyped "encrypted" must not become "cheap".
//  2. A claim whose old class is the fallback is rewritten, so that its original manifest applies again.
//  3. An explicit "", or a claim for which [Claim.IsTiedToVolume] is true, is not rewritten: it would stay Pending.
//  4. An Immutable claim is rewritten only on create, when it had no class, or when its Key is new.
//
// [Rule.Validate] reports what is not rewritten.
func (r Rule) Rewrite(claims, old []Claim) Changes {
	return Rules{r}.Rewrite(claims, old)
}

// Rules are several rules that all apply.
type Rules []Rule

// MayRewrite reports whether some claim has a class that a rule with a fallback forbids. If none has, Rewrite
// changes nothing, and the old object need not be read.
func (rules Rules) MayRewrite(claims []Claim) bool {
	for i := range claims {
		if rules.mayRewrite(&claims[i]) {
			return true
		}
	}
	return false
}

func (rules Rules) mayRewrite(c *Claim) bool {
	return !c.Derived && slices.ContainsFunc(rules, func(r Rule) bool { return r.Fallback != "" && r.findClaimViolations(c) != 0 })
}

// Rewrite is [Rule.Rewrite] with the fallback of the first violated rule whose fallback every rule accepts.
func (rules Rules) Rewrite(claims, old []Claim) Changes {
	if !rules.MayRewrite(claims) {
		return nil
	}
	var changes Changes
	oldSet, fallbacks := indexOldClasses(old), fallbackSet{}
	for i := range claims {
		c := &claims[i]
		if !rules.mayRewrite(c) || oldSet.takeUnchanged(c) || rules.isUnknownClass(c) {
			continue
		}
		if fallback := rules.findFallback(c, &fallbacks); fallback != "" && oldSet.permitsRewrite(c, fallback) {
			// Left to append, a long list would allocate five times its size.
			changes = rules.appendChanges(slices.Grow(changes, len(claims)-i), c, fallback)
		}
	}
	return changes
}

func (rules Rules) isUnknownClass(c *Claim) bool {
	class, _ := c.Class()
	return rules.findClassViolations(class)&denied == 0 && rules.isClassMissing(class)
}

// findFallback returns the class that a claim should have in place of its own, or "".
func (rules Rules) findFallback(c *Claim, fallbacks *fallbackSet) string {
	for i := range rules {
		if fallback := rules[i].Fallback; fallback != "" && rules[i].findClaimViolations(c) != 0 && fallbacks.isAccepted(rules, fallback) {
			return fallback
		}
	}
	return ""
}

func (rules Rules) findClassViolations(class string) (all violationSet) {
	for i := range rules {
		all |= rules[i].findClassViolations(class)
	}
	return all
}

func (rules Rules) isClassMissing(class string) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.isClassMissing(class) })
}

func (rules Rules) appendChanges(changes Changes, c *Claim, fallback string) Changes {
	annotation, annotated := c.getAnnotationClass()
	if annotated {
		changes = append(changes, Change{Field: c.formatPath(&annotationField), pointer: c.buildPointer(&annotationField), From: annotation, To: fallback})
	}
	if class, isSet := c.getSpecClass(); !annotated || isSet && rules.findClassViolations(class) != 0 {
		changes = append(changes, Change{
			Field: c.formatPath(&specField), pointer: c.buildPointer(&specField), From: class, To: fallback,
			addsSpec: c.Spec == nil && !c.AtClass, replaces: isSet && c.AtClass && strings.HasSuffix(c.formatPath(&specField), "]"),
		})
	}
	return changes
}
