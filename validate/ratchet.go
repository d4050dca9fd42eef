package validate

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/violation"
)

// maxComparedViolations limits the violations in components, new and old, that one admission request compares under all
// its rules together. Each must be built to learn whether it only warns.
const maxComparedViolations = 50_000

var errTooManyViolations = fmt.Errorf("the update has more than %d violations to compare with the old object; fix them, or change fewer components at once", maxComparedViolations)

// evaluationMemo holds what several rules would otherwise each compute.
type evaluationMemo struct {
	storage storageMemo
	// oldComponents has the old object's components by ID, and nil for an ID that either object repeats.
	oldComponents   map[componentID]*object.Component
	isUnchanged     map[*object.Component]bool
	namespaceLabels map[string]string
	changesSpec     *bool
	// comparedCount counts toward maxComparedViolations.
	comparedCount int
	// decoded has the new and the old object in the Go type of a caller's check.
	decoded [2]runtime.Object
}

// componentValidator validates a component of the object o. old is the old object's component, or nil.
type componentValidator func(o *object.Object, c, old *object.Component) (errs, warnings field.ErrorList, err error)

// validateComponents validates each covered component as if it were new and, only if it fails, again with its old component.
func (e *evaluation) validateComponents(covers func(*kind.Component) bool, validate componentValidator) {
	var oldErrs map[componentID]violationCounts
	for _, c := range e.object.Components {
		if !covers(c.Paths) || e.shouldSkipComponent(c) {
			continue
		}
		errs, warnings, err := validate(e.object, c, nil)
		if (len(errs) > 0 || err != nil) && e.requireOldObject() != nil {
			if e.memo.comparedCount += len(errs); e.memo.comparedCount > maxComparedViolations && e.inAdmission {
				e.failRule(errTooManyViolations)
				return
			}
			switch old, isPaired := e.findOldComponent(c); {
			case !isPaired:
				if oldErrs == nil {
					oldErrs = e.countOldViolations(covers, validate)
				}
				errs, warnings = oldErrs[getComponentID(c)].applyRatcheting(errs, warnings)
			case old != nil:
				errs, warnings, err = validate(e.object, c, old)
			}
		}
		if len(errs)+len(warnings) > 0 || err != nil {
			e.failRule(err)
			e.addComponentFindings(c, errs, warnings)
		}
	}
}

func (e *evaluation) addComponentFindings(c *object.Component, errs, warnings field.ErrorList) {
	if len(c.Subscripts) > 0 {
		for _, err := range slices.Concat(errs, warnings) {
			err.Field = fieldpath.Expand(err.Field, c.Subscripts)
		}
	}
	e.addFindings(e.denyExisting(errs, warnings))
}

// shouldSkipComponent reports whether the report is full, so that the component's findings would be omitted.
func (e *evaluation) shouldSkipComponent(c *object.Component) bool {
	if len(e.findings) < maxAdmissionFindings || !e.inAdmission {
		return false
	}
	if e.memo.isUnchanged == nil && e.readOldObject() != nil {
		e.memo.isUnchanged = map[*object.Component]bool{}
		for i, c := range e.object.Components {
			e.memo.isUnchanged[c] = i < len(e.old.Components) && reflect.DeepEqual(c, e.old.Components[i])
		}
	}
	return e.isReportFull(e.rule.enforces() && (!e.memo.isUnchanged[c] || e.deniesExisting()))
}

type componentID struct {
	row *kind.Component
	id  string
}

func getComponentID(c *object.Component) componentID { return componentID{c.Paths, c.GetID()} }

// findOldComponent returns the old object's component for c, or nil if c is new. isPaired is false if no unique key
// identifies it. The old object must have been read.
func (e *evaluation) findOldComponent(c *object.Component) (old *object.Component, isPaired bool) {
	switch path := c.Paths.Path; {
	case len(e.old.Components) == 1 && path == nil && e.old.Components[0].Paths == c.Paths:
		return e.old.Components[0], true
	case path != nil && c.Paths.Key == nil && slices.Contains(path.Pattern, fieldpath.EachItem):
		return nil, false
	}
	if e.memo.oldComponents == nil {
		e.memo.oldComponents = make(map[componentID]*object.Component, len(e.old.Components))
		for _, old := range e.old.Components {
			id := getComponentID(old)
			if _, isDuplicate := e.memo.oldComponents[id]; isDuplicate {
				old = nil
			}
			e.memo.oldComponents[id] = old
		}
		// Otherwise one old violation would pair with each copy of its item.
		newIDs := make(map[componentID]bool, len(e.object.Components))
		for _, each := range e.object.Components {
			id := getComponentID(each)
			if newIDs[id] {
				e.memo.oldComponents[id] = nil
			}
			newIDs[id] = true
		}
	}
	old, exists := e.memo.oldComponents[getComponentID(c)]
	return old, old != nil || !exists
}

func (e *evaluation) countOldViolations(covers func(*kind.Component) bool, validate componentValidator) map[componentID]violationCounts {
	counts := map[componentID]violationCounts{}
	for _, old := range e.old.Components {
		if covers(old.Paths) {
			errs, _, _ := validate(e.old, old, nil)
			id := getComponentID(old)
			counts[id] = counts[id].add(errs)
			e.memo.comparedCount += len(errs)
		}
	}
	return counts
}

// violationCounts counts the old object's violations.
type violationCounts map[violation.Key]int

func (counts violationCounts) add(errs field.ErrorList) violationCounts {
	if counts == nil {
		counts = violationCounts{}
	}
	for _, err := range errs {
		counts[violation.NewKey(err)]++
	}
	return counts
}

// applyRatcheting turns into warnings the errors that the old object has too. Each old violation pairs with one new one.
func (counts violationCounts) applyRatcheting(errs, warnings field.ErrorList) (newErrs, allWarnings field.ErrorList) {
	for _, err := range errs {
		key := violation.NewKey(err)
		isOld := counts[key] > 0
		if isOld {
			counts[key]--
		}
		moreErrs, moreWarnings := violation.Single(err, isOld)
		newErrs, warnings = append(newErrs, moreErrs...), append(warnings, moreWarnings...)
	}
	return newErrs, warnings
}

// deniesExisting reports whether the current rule denies this update for the old object's violations too.
func (e *evaluation) deniesExisting() bool {
	if !e.rule.deniesExisting || e.oldSource.IsAbsent() || e.isScale && isAutoscalerController(e.request.Username) {
		return false
	}
	if e.memo.changesSpec == nil {
		e.memo.changesSpec = new(!e.oldSource.IsDeleting() && slices.ContainsFunc(listSpecFields(e.reader), func(name string) bool {
			return !object.AreEqualAt(e.source, e.oldSource, fieldpath.Pattern{name})
		}))
	}
	return *e.memo.changesSpec
}

// denyExisting turns the warnings for unchanged violations back into errors, if the current rule says so.
func (e *evaluation) denyExisting(errs, warnings field.ErrorList) (allErrs, remaining field.ErrorList) {
	if len(warnings) == 0 || !e.deniesExisting() {
		return errs, warnings
	}
	for _, warning := range warnings {
		if violation.IsUnchanged(warning) {
			errs = append(errs, warning)
		} else {
			remaining = append(remaining, warning)
		}
	}
	return errs, remaining
}
