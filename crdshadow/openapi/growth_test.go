package openapi_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/kubevet/kubevet/crdshadow/openapi"
)

// A scenario prepares n CRDs and returns the merge to measure.
type scenario struct {
	name    string
	prepare func(t testing.TB, n int) func() error
}

func listScenarios() []scenario {
	prepareV2 := func(newOutline func(i int) outline) func(testing.TB, int) func() error {
		return func(t testing.TB, n int) func() error {
			all := make([]outline, n)
			for i := range all {
				all[i] = newOutline(i)
			}
			builtin, crds := newBuiltinV2().toV2(t), toV2Documents(t, all...)
			return func() error { _, err := openapi.MergeV2(builtin, crds...); return err }
		}
	}
	prepareV3 := func(group func(i int) string) func(testing.TB, int) func() error {
		return func(t testing.TB, n int) func() error {
			all := make([]outlines, n)
			for i := range all {
				all[i] = outlines{"apis/" + group(i) + "/v1": newCRDOutline(group(i), "v1", fmt.Sprint("Kind", i))}
			}
			builtin, crds := newBuiltinV3().toV3(t), toV3Documents(t, all...)
			return func() error { _, err := openapi.MergeV3(builtin, crds...); return err }
		}
	}
	formatGroup := func(i int) string { return fmt.Sprintf("g%d.example.com", i) }
	return []scenario{
		{"v2", prepareV2(func(i int) outline { return newCRDOutline(formatGroup(i), "v1", "Widget") })},
		{"v2 all renamed", prepareV2(func(i int) outline {
			return joinOutlines(newCRDOutline(formatGroup(i), "v1", "Widget"), outline{"?pretty": formatGroup(i)})
		})},
		{"v3 one group", prepareV3(func(int) string { return "example.com" })},
		{"v3 many groups", prepareV3(formatGroup)},
	}
}

// Allocation is a proxy for time here, because it does not depend on the machine's load.
func TestCostGrowsLinearly(t *testing.T) {
	for _, w := range listScenarios() {
		t.Run(w.name, func(t *testing.T) {
			measureBytes := func(n int) uint64 {
				merge := w.prepare(t, n)
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				if err := merge(); err != nil {
					t.Fatal(err)
				}
				runtime.ReadMemStats(&after)
				return after.TotalAlloc - before.TotalAlloc
			}
			if small, large := measureBytes(50), measureBytes(500); large > 15*small {
				t.Errorf("50 CRDs allocate %d bytes, but 500 allocate %d", small, large)
			}
		})
	}
}

func BenchmarkMerge(b *testing.B) {
	for _, w := range listScenarios() {
		for _, n := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/crds=%d", w.name, n), func(b *testing.B) {
				merge := w.prepare(b, n)
				b.ReportAllocs()
				for b.Loop() {
					if err := merge(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
