package validate

import (
	"cmp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/kind"
)

// Severity says what a finding means for the object.
type Severity string

const (
	// SeverityDeny is a violation that denies the write.
	SeverityDeny Severity = "deny"
	// SeverityWarn is a violation that only warns: the rule says so, or the old object was no better.
	SeverityWarn Severity = "warn"
	// SeverityAdvice is informational, not a violation.
	SeverityAdvice Severity = "advice"
)

// Finding is one violation or piece of advice.
type Finding struct {
	// Error gives the field, the value and the message. Its Origin is the reason code.
	Error *field.Error
	// Rule is the name of the policy's rule, or empty if the finding belongs to no single rule.
	Rule     string
	Severity Severity
	// AuditOnly is true if the rule's action is [ActionAudit], so that an admission response omits the finding.
	AuditOnly bool
}

// Result is the outcome for one object.
type Result struct {
	// Kind, Namespace and Name say which object it is; for a Scale, its parent. They are empty if no rule of the
	// policy covers its kind.
	Kind            schema.GroupKind
	Namespace, Name string
	// Findings come in the order of the policy's rules, and the same input always gives the same order.
	Findings []Finding
}

// NewResult returns an empty result for an object, to collect the rule packages' findings when there is no policy.
func NewResult(groupKind schema.GroupKind, obj metav1.Object) *Result {
	if kind.IsNil(obj) {
		return &Result{Kind: groupKind}
	}
	return &Result{Kind: groupKind, Namespace: obj.GetNamespace(), Name: cmp.Or(obj.GetName(), obj.GetGenerateName())}
}

// Add takes what a rule package's Validate method returns, or errors of your own.
func (r *Result) Add(errs, warnings field.ErrorList) {
	for i, err := range slices.Concat(errs, warnings) {
		switch {
		case r == nil || err == nil:
		case i < len(errs):
			r.Findings = append(r.Findings, Finding{Error: err, Severity: SeverityDeny})
		default:
			r.Findings = append(r.Findings, Finding{Error: err, Severity: getWarningSeverity(err)})
		}
	}
}

func getWarningSeverity(warning *field.Error) Severity {
	if isAdvice(warning.Origin) {
		return SeverityAdvice
	}
	return SeverityWarn
}

// Compliant reports whether the object has no violation, not even one that only warns.
func (r Result) Compliant() bool {
	return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity != SeverityAdvice })
}

// Errors returns the findings that deny.
func (r Result) Errors() field.ErrorList {
	var errs field.ErrorList
	for _, f := range r.Findings {
		if f.Severity == SeverityDeny {
			errs = append(errs, f.Error)
		}
	}
	return errs
}

// Warnings returns the other findings as admission warnings: each starts with its [code], if it has one, and has no
// control character. Together they have at most 4,000 runes, and the last then counts those that are omitted.
func (r Result) Warnings() []string { return formatWarnings(r.Findings, true) }

// Err returns nil if nothing denies. Otherwise it returns a 403 [apierrors.StatusError], which controller-runtime
// passes through, with a cause for each of the first 100 errors. If a rule was misused, for example with a nil
// argument, its finding has the type [field.ErrorTypeInternal] and the code is 500.
func (r Result) Err() error {
	if status := r.buildDenial(); status != nil {
		return &apierrors.StatusError{ErrStatus: *status}
	}
	return nil
}
