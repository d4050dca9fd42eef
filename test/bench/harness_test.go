package bench

import (
	"runtime"
	"testing"
)

// row is one task and the result that each of its variants must return. prepare runs only if the row is selected, and
// is not timed.
type row struct {
	name, expected string
	prepare        func() []variant
}

// variant is one implementation or input size of a row. Its name is a benchstat key and value, such as "impl=CEL".
type variant struct {
	name           string
	run            func() error
	describeResult func() (string, error)
	// reportMetrics, if set, adds metrics after the last call.
	reportMetrics func(*testing.B)
}

// newVariant returns a variant that times run. describe summarizes the last value that run returned, and is not timed.
func newVariant[T any](name string, run func() (T, error), describe func(T) (string, error)) variant {
	var last T
	return variant{
		name: name,
		run: func() (err error) {
			last, err = run()
			return err
		},
		describeResult: func() (string, error) { return describe(last) },
	}
}

func (v variant) checkResult(tb testing.TB, expected string) {
	tb.Helper()
	if actual, err := v.describeResult(); err != nil || actual != expected {
		tb.Errorf("%s: got %q and error %v, expected %q", v.name, actual, err, expected)
	}
}

func benchmarkRows(b *testing.B, rows []row) {
	for _, r := range rows {
		b.Run(r.name, func(b *testing.B) {
			for _, v := range r.prepare() {
				b.Run(v.name, func(b *testing.B) {
					b.ReportAllocs()
					runtime.GC() // With the collection that package testing runs, this empties each sync.Pool.
					for b.Loop() {
						if err := v.run(); err != nil {
							b.Fatal(err)
						}
					}
					v.checkResult(b, r.expected)
					if v.reportMetrics != nil {
						v.reportMetrics(b)
					}
				})
			}
		})
	}
}

// testRows calls each variant once, and checks its result.
func testRows(t *testing.T, rows []row) {
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			for _, v := range r.prepare() {
				if err := v.run(); err != nil {
					t.Fatalf("%s: %v", v.name, err)
				}
				v.checkResult(t, r.expected)
			}
		})
	}
}

// must is for preparing fixed inputs, where an error is a bug in the benchmark.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
