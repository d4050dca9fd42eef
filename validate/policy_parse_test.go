package validate_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/validate"
)

func parsePolicyError(t *testing.T, policy string) *validate.PolicyError {
	t.Helper()
	_, err := validate.ParsePolicy([]byte(policy))
	policyErr, ok := errors.AsType[*validate.PolicyError](err)
	if !ok {
		t.Fatalf("got %v, expected a PolicyError", err)
	}
	return policyErr
}

func TestParsePolicyReportsEveryDecodingError(t *testing.T) {
	err := parsePolicyError(t, `
rules:
- {name: a, name: b, controlPlane: }
- replicas: {ranges: [{min_replicas: two}, {max_replicas: 1.5}]}
  storge: {}
`)
	var actual []string
	for _, e := range err.Errors {
		actual = append(actual, e.Field+": "+e.Type.String())
	}
	expected := []string{
		"rules[0].name: Duplicate value",
		"rules[0].controlPlane: Required value",
		"rules[1].replicas.ranges[0].min_replicas: Invalid value",
		"rules[1].replicas.ranges[0].max_replicas: Required value",
		"rules[1].replicas.ranges[1].max_replicas: Invalid value",
		"rules[1].storge: Forbidden",
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestPolicyErrorLimitsItsMessageOnly(t *testing.T) {
	err := parsePolicyError(t, "rules: ["+strings.Repeat("1,", 500)+"]")
	lines := strings.Split(err.Error(), "\n")
	if len(err.Errors) != 500 || len(lines) != 21 || lines[20] != "and 480 more" {
		t.Errorf("got %d errors and the message:\n%v", len(err.Errors), err)
	}
}

func TestParsePolicyRejectsAnOversizedFile(t *testing.T) {
	err := parsePolicyError(t, "rules: []"+strings.Repeat(" ", validate.MaxPolicyBytes))
	if expected := "invalid policy: the file has 1048585 bytes, above the limit of 1048576"; err.Error() != expected {
		t.Errorf("got %q, expected %q", err, expected)
	}
}

func TestPolicyErrorMessage(t *testing.T) {
	path := field.NewPath("rules").Index(0)
	err := &validate.PolicyError{Errors: field.ErrorList{
		field.Invalid(path.Child("action"), "Deny\n", "must be deny or warn"),
		field.Invalid(path.Child("min"), int32(-1), "must not be negative"),
		field.Required(path.Child("labels").Key("a\nb"), ""),
		field.Forbidden(path, "has both lists"),
	}}
	expected := `invalid policy: rules[0].action: "Deny\n" must be deny or warn
rules[0].min: -1 must not be negative
rules[0].labels[a\nb]: Required value
rules[0]: has both lists`
	if diff := cmp.Diff(expected, err.Error()); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestParsePolicyAcceptsAListSharedByManyRules(t *testing.T) {
	policy := "rules:\n- {controlPlane: {}, match: &m {namespaces: [" + strings.Repeat("a,", 300) + "]}}\n" +
		strings.Repeat("- {name: '', action: deny, warnOnly: [], controlPlane: {}, match: *m}\n", 400)
	if parsed, err := validate.ParsePolicy([]byte(policy)); err != nil || len(parsed.Rules[400].Match.Namespaces) != 300 {
		t.Errorf("got error %v", err)
	}
}
