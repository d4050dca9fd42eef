package violation_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/violation"
)

func TestErrorsAreApimachinerys(t *testing.T) {
	path := field.NewPath("spec", "a")
	expected := field.ErrorList{field.Invalid(path, int32(3), "why"), field.Invalid(path, "x", "why"), field.Required(path, "why")}.WithOrigin("code")
	got := field.ErrorList{
		violation.Invalid("code", "spec.a", int32(3), "why"), violation.Invalid("code", "spec.a", "x", "why"), violation.Required("code", "spec.a", "why"),
	}
	if diff := cmp.Diff(expected, got); diff != "" {
		t.Errorf("(-expected +got):\n%s", diff)
	}
}

func newError() *field.Error { return violation.Invalid("code", "a", "shown", "is at a") }

// joinDetails gives the errors' details, a bar, and the warnings'.
func joinDetails(errs, warnings field.ErrorList) string {
	var parts []string
	for _, list := range []field.ErrorList{errs, {{Detail: "|"}}, warnings} {
		for _, e := range list {
			parts = append(parts, e.Detail)
		}
	}
	return strings.Join(parts, " ")
}

func TestSingleAndImproved(t *testing.T) {
	for expected, got := range map[string]string{
		"is at a |":                                joinDetails(violation.Single(newError(), false)),
		"| existing violation: is at a":            joinDetails(violation.Single(newError(), true)),
		"| better than the old value, but is at a": joinDetails(violation.Improved(newError())),
	} {
		if got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}
