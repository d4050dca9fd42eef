package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
)

// checkType describes one check key of a [Rule].
type checkType struct {
	key string
	// reasons are the codes of the check's violations, and advice those of its other findings.
	reasons, advice []string
	// compile validates the key's settings, at path, and returns nil if the rule does not have the key.
	compile func(c *compiler, from *Rule, path *field.Path) check
	// mutate, if set, patches a request on behalf of all the rules with this check.
	mutate func(e *evaluation) mutation
}

// check is one check of one rule. Its methods report to the evaluation.
type check interface {
	getRequirements(k *kind.Kind) requirements
	// listReasons returns the codes with which the check can deny under its settings, or nil if they are not known.
	listReasons() []string
	// validateObject validates e.object.
	validateObject(e *evaluation)
	// validateResize validates a change of e.target's replica count by e.object, which is a Scale or an autoscaler.
	validateResize(e *evaluation)
}

// requirements say what a check needs for one kind. Decoding, registration, lookups and cache trimming derive from them.
type requirements struct {
	// fields are read of the kind's objects. If there are none, the check does not cover the kind.
	fields object.FieldSet
	// version, if set, is the only API version that the check can read. It then reads the whole object.
	version string
	// scale and autoscalers are true if the check validates the kind's /scale, and the autoscalers that target it.
	scale, autoscalers bool
	// status is true if a write to /status can change a field that the check reads.
	status bool
	// mutatesObject is true if the check patches the kind's objects. scaleMutators are the users whose /scale it patches.
	mutatesObject bool
	scaleMutators []string
	lookups       []lookupRequirement
	// filter, if set, is the CEL expression for the writes of an object that can have a finding.
	filter string
	// change, if set, is the CEL expression for the updates that can have a new violation. The default is any change
	// of a top-level field, such as spec, that is read.
	change string
	// diagnostic, if set, says why the check ignores something that a custom kind declares.
	diagnostic string
}

type lookupRequirement struct {
	kind *kind.Kind
	list bool
	// fields are what the check reads of the object, besides what the rules of its own kind read.
	fields object.FieldSet
}

// objectOnly is embedded by a check that no replica count affects.
type objectOnly struct{}

func (objectOnly) validateResize(*evaluation) {}

// Reason codes of this package. The rule packages export the rest.
const (
	// ReasonParentUnknown is a result that depends on another object, which is absent.
	ReasonParentUnknown = "parentUnknown"
	// ReasonNotChecked is the advice that a rule could not be evaluated, and did not block the write.
	ReasonNotChecked = "notChecked"
)

// Reasons returns every reason code of the built-in checks, sorted.
func Reasons() []string {
	reasons := []string{ReasonNotChecked}
	for _, t := range checkTypes {
		reasons = slices.Concat(reasons, t.reasons, t.advice)
	}
	return slices.Compact(slices.Sorted(slices.Values(reasons)))
}

func isAdvice(reason string) bool {
	return reason == ReasonNotChecked || slices.ContainsFunc(checkTypes, func(t *checkType) bool { return slices.Contains(t.advice, reason) })
}

// findCheck returns the check of type T, if there is one.
func findCheck[T check](checks []check) (found T, exists bool) {
	for _, c := range checks {
		if found, exists = c.(T); exists {
			break
		}
	}
	return found, exists
}
