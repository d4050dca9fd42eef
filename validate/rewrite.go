package validate

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/storage"
)

// maxPatchBytes limits a rewrite, and so a response. An object that needs more is not rewritten, so validation denies it.
const maxPatchBytes = 48 << 10

const patchOperation = `{"op":"add","path":"","value":""},`

// Rewrite returns a copy of obj with forbidden storage classes replaced by their fallbacks, and advice on each
// change. On update old must be the old object, or immutable claims would be rewritten; nil means a create. The Result
// has no denials: what no fallback can fix is left for [Validator.CheckUpdate] to deny.
func (v *Validator) Rewrite(ctx context.Context, obj, old runtime.Object) (runtime.Object, Result, error) {
	if v.listKinds() == nil {
		return nil, Result{}, errNotCompiled
	}
	e := v.newEvaluation(ctx)
	defer e.release()
	isLoaded := e.loadObject(obj, old)
	if e.err != nil {
		return nil, Result{}, e.err
	}
	rewritten, err := deepCopy(obj)
	if err != nil || !isLoaded {
		return rewritten, Result{}, err
	}
	changes := planRewrite(e)
	e.checkRewriteInputs()
	if e.fail(changes.Apply(rewritten)); e.err != nil {
		return nil, Result{}, e.err
	}
	e.findings = explainRewrite(e, changes)
	return rewritten, e.getResult(), nil
}

// deepCopy turns the panic of an Unstructured that holds what JSON cannot, such as an int, into an error.
func deepCopy(obj runtime.Object) (clone runtime.Object, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("cannot copy the object: %v", cause)
		}
	}()
	return obj.DeepCopyObject(), nil
}

func rewriteRequest(e *evaluation) mutation {
	if e.isScale {
		return mutation{}
	}
	changes := planRewrite(e)
	e.checkRewriteInputs()
	patch, err := changes.JSONPatch()
	e.fail(err)
	return mutation{patch, explainRewrite(e, changes)}
}

// checkRewriteInputs fails the evaluation if a class lookup failed or the old object is unreadable, since a rewrite depends on both.
func (e *evaluation) checkRewriteInputs() {
	e.fail(e.lookups.ClassErr)
	e.fail(e.oldErr)
}

// listEnforcedRules returns the enforced parts of the storage checks that apply, or none if they would rewrite none of
// claims. mayMatch makes no lookup, and matches completes it. A rule that is not certain to match rewrites nothing.
func listEnforcedRules(e *evaluation, bindings []binding, claims []storage.Claim, mayMatch func(*binding) bool, matches func(*binding) (matches, isCertain bool)) storage.Rules {
	findEnforced := func(b *binding) *storageCheck {
		if c, hasCheck := findCheck[*storageCheck](b.checks); hasCheck && b.enforces() && mayMatch(b) {
			return c
		}
		return nil
	}
	mayRewrite := false
	for i := 0; i < len(bindings) && !mayRewrite; i++ {
		c := findEnforced(&bindings[i])
		mayRewrite = c != nil && storage.Rules{c.enforced}.MayRewrite(claims)
	}
	var rules storage.Rules
	for i := 0; i < len(bindings) && mayRewrite; i++ {
		b := &bindings[i]
		c := findEnforced(b)
		if c == nil {
			continue
		}
		rule := c.enforced
		isMatched, isCertain := matches(b)
		if !isCertain {
			rule.Fallback = ""
		}
		if c.enforcesMustExist {
			rule.Exists = e.lookups.ClassExists
		}
		if isMatched {
			rules = append(rules, rule)
		}
	}
	return rules
}

// planRewrite returns the changes that move the object's claims to their fallbacks.
func planRewrite(e *evaluation) storage.Changes {
	claims := getClaims(e)
	if len(claims) == 0 {
		return nil
	}
	e.rewritingRules = e.rewritingRules[:0]
	rules := listEnforcedRules(e, e.kind.objectRules, claims, func(b *binding) bool { return e.mayMatch(b.rule) }, func(b *binding) (matches, isCertain bool) {
		c, _ := findCheck[*storageCheck](b.checks)
		// An exempt controller's claim is not rewritten, so that all claims of a template have one class, unless that is defaulted.
		matches, isCertain = e.findExemption(b.rule, c) == notExempt || e.hasDefaultedClass(), true
		if matches {
			selectors := e.matchSelectors(b.rule)
			matches, isCertain = selectors.matches, selectors.note == ""
		}
		if matches && isCertain {
			e.rewritingRules = append(e.rewritingRules, b)
		}
		return matches, isCertain
	})
	if !rules.MayRewrite(claims) {
		return nil
	}
	changes, size := rules.Rewrite(claims, getOldClaims(e, e.readOldObject())), 0
	for _, c := range changes {
		// Escaping can double a path, and a claim with no spec takes two operations.
		size += 4*len(c.Field) + len(c.To) + 2*len(patchOperation)
	}
	if len(changes)*len(patchOperation) > maxPatchBytes {
		return nil
	}
	if size > maxPatchBytes || slices.ContainsFunc(claims, func(c storage.Claim) bool { return len(c.Subscripts) > 0 }) {
		if patch, _ := changes.JSONPatch(); len(patch) > maxPatchBytes {
			return nil
		}
	}
	return changes
}

// explainRewrite returns advice on each change of planRewrite, under the first rule with that fallback.
func explainRewrite(e *evaluation, changes storage.Changes) (findings []Finding) {
	var r *rule
	for i, advice := range changes.Warnings() {
		if i == 0 || changes[i].To != changes[i-1].To {
			r = e.rewritingRules[slices.IndexFunc(e.rewritingRules, func(b *binding) bool {
				c, _ := findCheck[*storageCheck](b.checks)
				return c.enforced.Fallback == changes[i].To
			})].rule
		}
		advice.Detail += r.formatMessage()
		findings = append(findings, Finding{Error: advice, Rule: r.name, Severity: SeverityAdvice})
	}
	return findings
}

// noteRewrites appends the fallback class to each finding that admission would rewrite.
func (e *evaluation) noteRewrites() {
	if e.target.kind != nil {
		return
	}
	changes := planRewrite(e)
	if len(changes) == 0 {
		return
	}
	fallbacks := make(map[string]string, len(changes))
	for _, c := range changes {
		fallbacks[c.Field] = c.To
	}
	note := "; admission would rewrite it to the fallback "
	if e.object.IsPersisted && e.oldSource.IsAbsent() {
		note = "; the class of an existing object is never rewritten, but in a new object it would become the fallback "
	}
	for _, f := range e.findings {
		if fallback, isRewritten := fallbacks[f.Error.Field]; isRewritten {
			f.Error.Detail += note + text.Quote(fallback)
		}
	}
}
