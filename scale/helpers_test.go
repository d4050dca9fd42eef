package scale_test

import (
	"slices"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/scale"
)

var (
	oneToFour = scale.Ranges{{Min: 1, Max: 4}}
	// gapped leaves out 5 to 9.
	gapped       = scale.Ranges{{Min: 10, Max: 12}, {Min: 1, Max: 4}}
	replicasPath = field.NewPath("spec", "replicas")
)

func newInt32(n int32) *int32 { return new(n) }

func newScale(n *int32) *autoscalingv1.Scale {
	if n == nil {
		return nil
	}
	return &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: *n}}
}

// formatResult formats each finding as "deny reason path" or "warn reason path", errors first.
func formatResult(errs, warnings field.ErrorList) (lines []string) {
	for i, e := range slices.Concat(errs, warnings) {
		lines = append(lines, map[bool]string{true: "deny ", false: "warn "}[i < len(errs)]+e.Origin+" "+e.Field)
	}
	return lines
}

func assertFindings(t *testing.T, got, expected []string) {
	t.Helper()
	if !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func formatMessage(errs, warnings field.ErrorList) string {
	var b strings.Builder
	for _, e := range slices.Concat(errs, warnings) {
		b.WriteString(e.Error() + "\n")
	}
	return b.String()
}
