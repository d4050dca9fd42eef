package property

import (
	"flag"
	"os"
	"testing"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, so it overrides these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		utilruntime.Must(flag.Set(name, value))
	}
	os.Exit(m.Run())
}

// checkProperty runs a property that says whether its case met a condition, such as being denied. Both results must be
// common, or the generators no longer reach what the property is about.
func checkProperty(t *testing.T, condition string, property func(*rapid.T) bool) {
	t.Helper()
	metCount, total := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		if property(t) {
			metCount++
		}
		total++
	})
	t.Logf("%s in %d of %d cases", condition, metCount, total)
	// A few cases, as when one is replayed, give no meaningful proportion.
	if total >= 200 && min(metCount, total-metCount) < total/10 {
		t.Error("each outcome must have a tenth of the cases")
	}
}

func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}

// drawOneOf favours the first values, as all of rapid's generators do.
func drawOneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

// drawUniform draws from bits, which rapid does not bias. A failing case still shrinks toward 0.
func drawUniform(t *rapid.T, label string, n int) int {
	return rapid.Custom(func(t *rapid.T) (drawn int) {
		for range 8 {
			if drawn *= 2; rapid.Bool().Draw(t, "bit") {
				drawn++
			}
		}
		return drawn * n / 256
	}).Draw(t, label)
}

func drawOneIn(t *rapid.T, n int, label string) bool { return drawUniform(t, label, n) == n-1 }

// drawOptional returns the zero value, or one time in n one of the values.
func drawOptional[T any](t *rapid.T, n int, label string, values ...T) (value T) {
	if drawOneIn(t, n, "has "+label) {
		value = drawOneOf(t, label, values...)
	}
	return value
}

func drawSubset[T comparable](t *rapid.T, label string, minLength, maxLength int, values ...T) []T {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(values), minLength, maxLength, rapid.ID).Draw(t, label)
}

func drawPermutation[T any](t *rapid.T, items []T) []T {
	if len(items) < 2 {
		return items
	}
	return rapid.Permutation(items).Draw(t, "order")
}
