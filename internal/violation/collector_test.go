package violation_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/violation"
)

func TestCollector(t *testing.T) {
	c := violation.Collector{Limiter: violation.Limiter{Max: 2}}
	visit := func(phase violation.Phase, values ...string) {
		c.Phase = phase
		for _, value := range values {
			if c.AcceptGraded("reason", "field", violation.Hash(value), value == "worse") {
				c.Add(&field.Error{Detail: value})
			}
		}
	}
	visit(violation.RecordOld, "old", "worse")
	visit(violation.RecordScaledDown, "old", "lower")
	visit(violation.RecordReported, "reported")
	visit(violation.Report, "old", "lower", "reported", "worse", "new", "omitted", "omitted")
	if c.AcceptAdvice("advice") {
		c.AddAdvice(&field.Error{Detail: "advice"})
	}
	errs, warnings := c.Finish(func() string { return "spec" })
	const expected = "worse new 2 more violations with this reason are omitted | existing violation: old at this lower replica count: lower advice"
	if got := joinDetails(errs, warnings); got != expected {
		t.Fatalf("got %q, expected %q", got, expected)
	}
	if summary := errs[2]; violation.CountOmitted(summary) != 2 || summary.Field != "spec" || summary.Origin != "reason" {
		t.Errorf("the summary is %+v", summary)
	}
}
