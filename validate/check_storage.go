package validate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/cel"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/storage"
)

// Storage limits the storage classes of claims; see [storage.Rule].
type Storage struct {
	// At most one of the two lists may be given. Either may hold "", and patterns with *.
	DeniedStorageClasses  []string `json:"deniedStorageClasses,omitempty"`
	AllowedStorageClasses []string `json:"allowedStorageClasses,omitempty"`
	// FallbackStorageClass replaces a forbidden class in [Validator.Mutate] and [Validator.Rewrite].
	FallbackStorageClass string `json:"fallbackStorageClass,omitempty"`
	// MustExist requires each class to be in the cluster. It needs [WithCluster].
	MustExist bool `json:"mustExist,omitempty"`
	// RequireClass forbids an unset class and "".
	RequireClass bool `json:"requireClass,omitempty"`
}

var storageCheckType = &checkType{
	key:     "storage",
	reasons: []string{storage.ReasonDenied, storage.ReasonNotAllowed, storage.ReasonRequired, storage.ReasonNotFound},
	advice:  []string{storage.ReasonRewritten},
	compile: compileStorage,
	mutate:  rewriteRequest,
}

type storageCheck struct {
	objectOnly
	// enforced is the part of rule that denies. What only warns neither causes nor prevents a rewrite.
	rule, enforced               storage.Rule
	mustExist, enforcesMustExist bool
}

func compileStorage(c *compiler, from *Rule, path *field.Path) check {
	s := from.Storage
	if s == nil {
		return nil
	}
	rule := storage.Rule{
		Denied: slices.Clone(s.DeniedStorageClasses), Allowed: slices.Clone(s.AllowedStorageClasses), RequireClass: s.RequireClass, Fallback: s.FallbackStorageClass,
	}
	switch {
	case len(rule.Denied) > 0 && len(rule.Allowed) > 0:
		c.addError(path, "has both deniedStorageClasses and allowedStorageClasses; keep one")
	case len(rule.Denied)+len(rule.Allowed) == 0 && !s.MustExist && !s.RequireClass:
		c.addError(path, "forbids nothing; give it deniedStorageClasses, allowedStorageClasses, mustExist or requireClass")
	case s.MustExist && c.options != nil && c.options.client.Get == nil:
		c.addError(path.Child("mustExist"), "needs a Cluster to look up classes; pass WithCluster")
	}
	c.errs = append(c.errs, rule.ValidateSettings(path)...)
	check := &storageCheck{rule: rule, mustExist: s.MustExist, enforcesMustExist: s.MustExist && c.rule.denies(storage.ReasonNotFound)}
	if c.rule.denies(storage.ReasonDenied) {
		check.enforced.Denied = rule.Denied
	}
	if c.rule.denies(storage.ReasonNotAllowed) {
		check.enforced.Allowed = rule.Allowed
	}
	if check.enforced.RequireClass = rule.RequireClass && c.rule.denies(storage.ReasonRequired); c.rule.enforces() {
		check.enforced.Fallback = rule.Fallback
	}
	return check
}

func (c *storageCheck) getRequirements(k *kind.Kind) requirements {
	if covers, _ := k.Has((*kind.Component).HasClaims); !covers {
		return requirements{}
	}
	needs := requirements{fields: object.Claims, mutatesObject: c.enforced.Fallback != "", lookups: []lookupRequirement{{kind: kind.StorageClass, list: true}}}
	switch k {
	case kind.Pod:
		// A pod's volumes cannot change, but a manifest that is applied again needs its class rewritten again.
		needs.change = podVolumesChange
		needs.filter = podFilter
	case kind.PersistentVolumeClaim:
		// The class annotation can be set through /status.
		needs.change, needs.status = claimClassChanges, true
	}
	return needs
}

var (
	podVolumesChange  = cel.Changes("spec", "volumes")
	podFilter         = cel.And("object.?spec.?volumes.orValue([]).exists(v, has(v.ephemeral))", cel.Or(cel.Not(cel.IsUpdate), podVolumesChange))
	claimClassChanges = cel.Or(cel.Changes("spec", "storageClassName"), cel.Changes("metadata", "annotations", corev1.BetaStorageClassAnnotation))
)

func (c *storageCheck) validateObject(e *evaluation) {
	claims := getClaims(e)
	if len(claims) == 0 {
		return
	}
	rule := c.rule
	if rule.MaxFindings = e.getMaxFindings(); c.mustExist {
		rule.Exists = e.lookups.ClassExists
	}
	if e.memo.storage.hasUnsetClass {
		if _, err := e.lookups.GetDefaultClass(); err != nil {
			e.addNotChecked(err)
		}
	}
	errs, warnings := rule.Validate(claims, nil)
	if len(errs) == 0 {
		return
	}
	e.exemption = c.findExemption(e, e.rule)
	if old := getOldClaims(e, e.requireOldObject()); old != nil {
		if memo := &e.memo.storage; e.deniesExisting() {
			if memo.immutableOldClaims == nil {
				memo.immutableOldClaims = slices.DeleteFunc(slices.Clone(old), func(c storage.Claim) bool { return !c.Immutable })
			}
			old = memo.immutableOldClaims
		}
		errs, warnings = rule.Validate(claims, old)
	}
	if err := e.lookups.ClassErr; err != nil && c.mustExist {
		errs = removeUncertainFindings(e, errs, warnings, err, func(reason, class string) bool {
			return reason == storage.ReasonNotFound && !e.lookups.IsClassAbsent(class)
		})
	}
	if err := e.memo.storage.rewriteErr; err != nil {
		defaultClass, _ := e.lookups.GetDefaultClass()
		errs = removeUncertainFindings(e, errs, warnings, err, func(reason, class string) bool {
			return reason != storage.ReasonRequired && class == defaultClass
		})
	}
	e.addFindings(errs, warnings)
}

// findExemption returns notExempt for a controller's default class that no rule has validated.
func (c *storageCheck) findExemption(e *evaluation, r *rule) exemption {
	found := e.findExemption(r, c)
	switch {
	case found == exemptByTemplate && e.hasDefaultedClass():
		// With no class at all, the claim is as its template was validated.
		if _, isSet := e.object.Claims[0].Class(); !isSet {
			break
		}
		if _, err := e.lookups.GetDefaultClass(); err != nil || !e.lookups.CanList() {
			return notExempt
		}
	case found == exemptByOwner:
		// The check skips a class that the owner omits, so no rule has validated the default class.
		isForbiddenDefault := func(claim storage.Claim) bool {
			errs, _ := c.rule.Validate([]storage.Claim{claim}, nil)
			return len(errs) > 0
		}
		i := slices.IndexFunc(e.object.Claims, func(claim storage.Claim) bool { return claim.DefaultClass != "" })
		if e.oldSource.IsAbsent() && (e.hasDefaultedClass() || i >= 0 && isForbiddenDefault(e.object.Claims[i])) {
			return notExempt
		}
	}
	return found
}

// removeUncertainFindings removes the findings that depend on the lookup that failed with cause. That failure is an
// error only for a claim that is new or changed.
func removeUncertainFindings(e *evaluation, errs, warnings field.ErrorList, cause error, dependsOnLookup func(reason, class string) bool) field.ErrorList {
	isUncertain := func(err *field.Error) bool {
		class, _ := err.BadValue.(string)
		return dependsOnLookup(err.Origin, class)
	}
	if slices.ContainsFunc(errs, isUncertain) {
		e.failRule(cause)
	}
	for _, warning := range warnings {
		if isUncertain(warning) {
			warning.Origin, warning.Detail = ReasonNotChecked, "unchanged, but not validated: "+cause.Error()
		}
	}
	return slices.DeleteFunc(errs, isUncertain)
}

func (c *storageCheck) listReasons() []string {
	reasons := []string{}
	for reason, isPossible := range map[string]bool{
		storage.ReasonDenied: len(c.rule.Denied) > 0, storage.ReasonNotAllowed: len(c.rule.Allowed) > 0,
		storage.ReasonRequired: c.rule.RequireClass, storage.ReasonNotFound: c.mustExist,
	} {
		if isPossible {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}
