package validate

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/policyfile"
	"github.com/kubevet/kubevet/internal/text"
)

// MaxPolicyBytes is the size of the largest policy file that [ParsePolicy] reads.
const MaxPolicyBytes = 1 << 20

const (
	maxPolicyErrorLines     = 20
	maxPolicyErrorLineBytes = 4096
)

// ParsePolicy reads a policy file: one YAML or JSON document, in UTF-8 or, with a byte order mark, UTF-16.
//
// The error is a [*PolicyError]. It lists every unknown, repeated, missing, null or mistyped key or, if there is none,
// everything that [New] would reject in the policy itself.
func ParsePolicy(data []byte) (Policy, error) {
	if len(data) > MaxPolicyBytes {
		detail := fmt.Sprintf("the file has %d bytes, above the limit of %d", len(data), MaxPolicyBytes)
		return Policy{}, &PolicyError{field.ErrorList{{Type: field.ErrorTypeTooLong, BadValue: field.OmitValueType{}, Detail: detail}}}
	}
	var policy Policy
	if errs := policyfile.Decode(data, &policy); len(errs) > 0 {
		return Policy{}, &PolicyError{errs}
	}
	if _, _, err := compilePolicy(&policy, nil); err != nil {
		return Policy{}, err
	}
	return policy, nil
}

// PolicyError is the error for an invalid policy.
type PolicyError struct {
	// Errors holds every error. Field is empty in an error about the whole file, such as a syntax error.
	Errors field.ErrorList
}

// Error prints the first 20 errors, one per line, and the number of omitted errors.
func (e *PolicyError) Error() string {
	var lines []string
	for i, err := range e.Errors {
		if i == maxPolicyErrorLines {
			lines = append(lines, fmt.Sprintf("and %d more", len(e.Errors)-i))
			break
		}
		lines = append(lines, text.Line(formatPolicyError(err), maxPolicyErrorLineBytes))
	}
	return "invalid policy: " + strings.Join(lines, "\n")
}

// formatPolicyError returns a line such as `rules[0].action: "Deny" must be deny or warn`.
func formatPolicyError(err *field.Error) string {
	line := cmp.Or(err.Detail, err.Type.String())
	switch value := err.BadValue.(type) {
	case string:
		// field.Required and field.Forbidden set BadValue to "".
		if value != "" || err.Type == field.ErrorTypeInvalid {
			line = text.Quote(value) + " " + line
		}
	case int, int32, int64:
		line = fmt.Sprintf("%d %s", value, line)
	}
	if err.Field == "" {
		return line
	}
	return err.Field + ": " + line
}
