package validate

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/violation"
)

// maxAdmissionFindings limits the denials, and the other findings, that one admission request builds.
const maxAdmissionFindings = 1000

// report collects the findings of an evaluation.
type report struct {
	findings    []Finding
	denialCount int
	isTruncated bool
	// err is the first reason why a rule that may deny could not be evaluated.
	err error

	// rule and check are being evaluated. The rule's findings start at ruleStart.
	rule                       *rule
	check                      check
	exemption                  exemption
	ruleStart, ruleDenialStart int
	ruleErr                    error
}

func (r *report) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *report) beginRule(rule *rule) {
	r.rule, r.ruleStart, r.ruleDenialStart, r.ruleErr = rule, len(r.findings), r.denialCount, nil
}

// getMaxFindings returns how many findings of each reason a rule package should build. Zero means all.
func (e *evaluation) getMaxFindings() int {
	switch {
	case !e.inAdmission:
		return 0
	case len(e.findings) < 2*maxErrors:
		return maxErrors
	}
	return 1
}

// isReportFull reports whether to skip a rule or a component, because the response could not show its findings.
// If mayDeny is true, it is skipped only when the request is already denied.
func (e *evaluation) isReportFull(mayDeny bool) bool {
	isFull := e.inAdmission && (e.denialCount >= maxAdmissionFindings || !mayDeny && len(e.findings)-e.denialCount >= maxAdmissionFindings)
	e.isTruncated = e.isTruncated || isFull
	return isFull
}

// addFindings adds errs as denials, or as warnings if the rule does not deny them, and then adds warnings.
func (e *evaluation) addFindings(errs, warnings field.ErrorList) {
	for _, err := range errs {
		if e.rule.denies(err.Origin) && !e.isExempt() {
			e.addFinding(err, SeverityDeny)
		} else {
			e.addFinding(err, SeverityWarn)
		}
	}
	for _, warning := range warnings {
		e.addFinding(warning, getWarningSeverity(warning))
	}
}

func (e *evaluation) addFinding(err *field.Error, severity Severity) {
	if severity == SeverityDeny {
		e.denialCount++
	} else if e.isReportFull(false) {
		return
	}
	e.findings = append(e.findings, Finding{Error: err, Rule: e.rule.name, Severity: severity, AuditOnly: e.rule.action == ActionAudit})
}

func newNotChecked(detail string) *field.Error {
	return field.Forbidden(field.NewPath("spec"), detail).WithOrigin(ReasonNotChecked)
}

func (e *evaluation) addNotChecked(cause error) {
	e.addFinding(newNotChecked("not validated: "+cause.Error()), SeverityAdvice)
}

// failRule records that the current rule could not be evaluated. That blocks the write only if the rule could have
// denied it. cause may be nil.
func (e *evaluation) failRule(cause error) {
	switch {
	case cause == nil || e.ruleErr != nil:
	case e.rule.enforces() && !e.isExempt():
		e.ruleErr = cause
	default:
		e.addNotChecked(cause)
	}
}

// finishRule completes the findings of a rule that has some, or that failed.
func (e *evaluation) finishRule() {
	r, suffix := e.rule, ""
	if r.LimitsNamespaces && e.hasUnknownNamespace() {
		suffix = " (this rule is limited by namespace, and an object with no namespace could be applied to any)"
	}
	switch selectors := e.matchSelectors(r); {
	case !selectors.matches:
		e.findings, e.denialCount = e.findings[:e.ruleStart], e.ruleDenialStart
		return
	case selectors.err != nil && e.denialCount > e.ruleDenialStart:
		// A retry may show that the rule does not match, so the denial is not certain.
		kept := slices.DeleteFunc(e.findings[e.ruleStart:], func(f Finding) bool { return f.Severity == SeverityDeny })
		e.findings, e.denialCount = e.findings[:e.ruleStart+len(kept)], e.ruleDenialStart
		e.fail(selectors.err)
	case selectors.note != "":
		suffix += " (this rule applies because its " + selectors.note + ")"
	}
	suffix += r.formatMessage()
	e.fail(e.ruleErr)
	e.annotateFindings(e.ruleStart, suffix)
}

// annotateFindings appends suffix to the findings from index start.
func (e *evaluation) annotateFindings(start int, suffix string) {
	for _, f := range e.findings[start:] {
		f.Error.Detail += suffix
	}
}

func appendDetail(suffix string, lists ...field.ErrorList) {
	for _, list := range lists {
		for _, err := range list {
			err.Detail += suffix
		}
	}
}

// noteTruncation says that the counts of omitted findings are lower bounds, if they are.
func (e *evaluation) noteTruncation() {
	if e.isTruncated {
		advice := e.newRequestAdvice("there are more findings than these: counting stopped at " + strconv.Itoa(maxAdmissionFindings))
		e.findings = append([]Finding{advice}, e.findings...)
	}
}

// newRequestAdvice returns a notChecked finding that belongs to no single rule.
func (e *evaluation) newRequestAdvice(detail string) Finding {
	isVisible := slices.ContainsFunc(e.getBindings(), func(b binding) bool { return b.action != ActionAudit && b.MatchesRequest(&e.request) })
	return Finding{Error: newNotChecked(detail), Severity: SeverityAdvice, AuditOnly: !isVisible}
}

// getScaleParent returns the object that the Scale belongs to, or nil. If isRequired is true, a failed lookup is an
// error and an absent object is a parentUnknown finding, unless the rule denies none of reasons, which the parent could cause.
func (e *evaluation) getScaleParent(isRequired bool, reasons []string) *object.Object {
	parent, err := e.getTarget()
	if parent != nil || !isRequired {
		return parent
	}
	if !slices.ContainsFunc(reasons, e.rule.denies) {
		e.exemption = exempt
	}
	if e.failRule(err); err == nil {
		e.addFindings(field.ErrorList{violation.Invalid(ReasonParentUnknown, fieldpath.String(fieldpath.Replicas), e.getScaleReplicas(),
			"depends on "+e.lookups.DescribeAbsent(e.kind.Kind.Kind, e.object.Name, nil)+"; set the count on that object instead")}, nil)
	}
	return nil
}
