package validate

import (
	"cmp"

	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/match"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/storage"
)

// storageMemo holds what all the storage checks of one evaluation share.
type storageMemo struct {
	isPrepared, isOldPrepared bool
	hasUnsetClass             bool
	// isDefaultRewritten is for claim templates and for ephemeral volumes, whose claims have different requesters.
	isDefaultRewritten struct{ inTemplate, inVolume *bool }
	// rewriteErr is the failed lookup that left it unknown whether a fallback will replace the default class.
	rewriteErr         error
	immutableOldClaims []storage.Claim
}

// getClaims returns the object's claims, with DefaultClass and Defaulted set.
func getClaims(e *evaluation) []storage.Claim {
	if memo := &e.memo.storage; !memo.isPrepared {
		memo.isPrepared, memo.hasUnsetClass = true, resolveUnsetClasses(e, e.object.Claims)
	}
	return e.object.Claims
}

// getOldClaims returns nil only for a create, or if old is unreadable.
func getOldClaims(e *evaluation, old *object.Object) []storage.Claim {
	if old == nil {
		return nil
	}
	if memo := &e.memo.storage; !memo.isOldPrepared {
		memo.isOldPrepared = true
		resolveUnsetClasses(e, old.Claims)
	}
	if old.Claims == nil {
		return []storage.Claim{}
	}
	return old.Claims
}

// resolveUnsetClasses gives each claim with no class the default class, unless a fallback will replace that when the
// claim is created. It reports whether there is such a claim.
func resolveUnsetClasses(e *evaluation, claims []storage.Claim) (hasUnsetClass bool) {
	for i := range claims {
		c := &claims[i]
		c.Defaulted = c.Defaulted || e.kind.Kind == kind.PersistentVolumeClaim && (e.inAdmission || !e.oldSource.IsAbsent())
		if _, isSet := c.Class(); isSet || c.Defaulted || !e.lookups.CanList() {
			continue
		}
		// A template's managedFields are copied to its claims, whose class would then not count as defaulted.
		if class, _ := e.lookups.GetDefaultClass(); class != "" && (c.HasManagedFields || c.IsTiedToVolume() || !isDefaultRewritten(e, class, c.Ephemeral)) {
			c.DefaultClass = class
		}
		hasUnsetClass = true
	}
	return hasUnsetClass
}

// isDefaultRewritten reports whether a fallback will replace the default class in a claim that a controller creates.
func isDefaultRewritten(e *evaluation, class string, isEphemeral bool) bool {
	memo := &e.memo.storage
	result, controller := &memo.isDefaultRewritten.inTemplate, "statefulset-controller"
	if isEphemeral {
		result, controller = &memo.isDefaultRewritten.inVolume, "ephemeral-volume-controller"
	}
	if *result != nil {
		return **result
	}
	request := match.Request{Namespace: e.request.Namespace, Username: controllerPrefix + controller,
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:kube-system", "system:authenticated"}}
	claims := []storage.Claim{{DefaultClass: class}}
	var lookupErr error
	rules := listEnforcedRules(e, e.v.byGroupKind[kind.PersistentVolumeClaim.GroupKind].objectRules, claims,
		func(b *binding) bool { return b.MatchesRequest(&request) },
		func(b *binding) (matches, isCertain bool) {
			// The claim's name and labels are not known yet.
			selector := e.matchNamespaceSelector(b.rule)
			lookupErr = cmp.Or(lookupErr, selector.err)
			return selector.matches, selector.note == "" && !b.HasNames() && b.ObjectSelector == nil
		})
	// These lookups are for the claim's rules, so their failure must not fail a rule of this request.
	classErr := e.lookups.ClassErr
	*result = new(len(rules.Rewrite(claims, nil)) > 0)
	if classErr == nil {
		lookupErr, e.lookups.ClassErr = cmp.Or(lookupErr, e.lookups.ClassErr), nil
	}
	if !**result {
		memo.rewriteErr = cmp.Or(memo.rewriteErr, lookupErr)
	}
	return **result
}
