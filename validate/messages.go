package validate

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

// These limits keep a response under 128 KiB whatever the object holds.
const (
	maxErrors = 100
	// maxWarningRunes stays below the total of 4,096, from which the API server truncates each warning.
	maxWarningRunes = 4000
	// maxSummaryBytes is reserved for the warning that counts the omitted ones.
	maxSummaryBytes = 256
	// maxDenialBytes is shared by the errors of one denial. Each is written twice: in the message and as a cause.
	maxDenialBytes = 48 << 10
	maxLineBytes   = 2 << 10
)

// String gives the finding as a denial does: its code, rule, field and message.
func (f Finding) String() string { return f.formatLine(f.getError().ErrorBody(), maxLineBytes) }

func (f Finding) formatLine(body string, limit int) string {
	prefix := f.formatCode()
	if f.Rule != "" {
		prefix += "rule " + text.Quote(f.Rule) + ": "
	}
	return text.Line(prefix+f.getError().Field+": "+body, limit)
}

func (f Finding) formatBody() string {
	return strings.TrimPrefix(f.getError().ErrorBody(), f.getError().Type.String()+": ")
}

func (f Finding) formatWarning() string {
	warning := f.formatCode() + f.getError().Field + ": " + f.formatBody()
	if f.Rule != "" {
		warning += " (rule " + text.Quote(f.Rule) + ")"
	}
	return text.Line(warning, maxLineBytes)
}

// getError substitutes an internal error for a nil one, so that a zero Finding can be formatted.
func (f Finding) getError() *field.Error {
	if f.Error == nil {
		return &field.Error{Type: field.ErrorTypeInternal, Detail: "the Finding's Error is nil"}
	}
	return f.Error
}

// formatCode is empty for a caller's own error that has no origin.
func (f Finding) formatCode() string {
	if f.getError().Origin == "" {
		return ""
	}
	return "[" + f.Error.Origin + "] "
}

func formatWarnings(findings []Finding, includesAudit bool) []string {
	var warnings, omittedCodes []string
	var runeCount, omitted int
	// While there are few, a warning may use the room that is otherwise reserved for the summary.
	for _, limit := range []int{maxWarningRunes, maxWarningRunes - maxSummaryBytes} {
		warnings, omittedCodes, runeCount, omitted = nil, nil, 0, 0
		for _, f := range findings {
			if f.Severity == SeverityDeny || f.AuditOnly && !includesAudit {
				continue
			}
			count := violation.CountOmitted(f.getError())
			if count == 0 && runeCount <= limit {
				warning := f.formatWarning()
				if runeCount += utf8.RuneCountInString(warning); runeCount <= limit {
					warnings = append(warnings, warning)
					continue
				}
			}
			if omitted += max(1, count); len(omittedCodes) < 5 && !slices.Contains(omittedCodes, f.formatCode()) {
				omittedCodes = append(omittedCodes, f.formatCode())
			}
		}
		if omitted == 0 {
			return warnings
		}
	}
	summary := "and " + strconv.Itoa(omitted) + " more warnings"
	return append(warnings, text.Line(strings.Join(omittedCodes, ""), maxSummaryBytes-len(summary))+summary)
}

// buildDenial returns nil if nothing denies. apierrors.NewInvalid would drop the reason codes, and is quadratic.
func (r Result) buildDenial() *metav1.Status {
	shown := make([]Finding, 0, 4)
	omitted := 0
	for _, f := range r.Findings {
		switch err := f.getError(); {
		case f.Severity != SeverityDeny:
		case err.Type == field.ErrorTypeInternal:
			return newErrorStatus(f.String(), true)
		case len(shown) == maxErrors || len(shown) > 0 && violation.CountOmitted(err) > 0:
			omitted += max(1, violation.CountOmitted(err))
		default:
			shown = append(shown, f)
		}
	}
	if len(shown) == 0 {
		return nil
	}
	limit := min(maxLineBytes, maxDenialBytes/len(shown))
	lines, causes := make([]string, 0, len(shown)+1), make([]metav1.StatusCause, len(shown))
	for i, f := range shown {
		body := f.getError().ErrorBody()
		lines = append(lines, f.formatLine(body, limit))
		causes[i] = newCause(f.getError(), body, limit)
	}
	if omitted > 0 {
		lines = append(lines, "and "+strconv.Itoa(omitted)+" more errors")
	}
	subject := r.Kind.String() + " " + text.Quote(r.Name)
	if r.Namespace != "" {
		subject += " in namespace " + text.Quote(r.Namespace)
	}
	return &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
		Message: subject + " is forbidden: " + strings.Join(lines, "; "),
		Details: &metav1.StatusDetails{Group: r.Kind.Group, Kind: r.Kind.Kind, Name: text.Short(r.Name), Causes: causes},
	}
}

func newCause(err *field.Error, body string, limit int) metav1.StatusCause {
	cause := metav1.StatusCause{Type: metav1.CauseType(err.Origin), Field: text.Line(err.Field, limit/2)}
	if cause.Type == "" {
		cause.Type = metav1.CauseType(err.Type)
	}
	cause.Message = text.Line(body, limit-len(cause.Field))
	return cause
}
