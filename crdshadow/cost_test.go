//go:build !race

package crdshadow_test

import (
	"slices"
	"testing"

	"github.com/kubevet/kubevet/crdshadow"
	"github.com/kubevet/kubevet/internal/violation"
)

func newGatewayCRD() *crd {
	return &crd{
		Group: "gateway.networking.k8s.io", Kind: "BackendTLSPolicyWithAVeryLongKindName", Plural: "backendtlspolicies",
		ShortNames: []string{"btlspolicy"}, Categories: []string{"gateway-api"}, Served: []string{"v1", "", "v1alpha3"},
	}
}

func TestPassingAllocatesNothing(t *testing.T) {
	c, d, old := newCatalog(t, ""), newGatewayCRD(), newGatewayCRD()
	if n, got := testing.AllocsPerRun(100, func() { c.Validate(d, old) }), formatFindings(c.Validate(d, old)); n > 0 || got != "" {
		t.Errorf("%v allocations, and findings %q", n, got)
	}
}

func BenchmarkValidate(b *testing.B) {
	c := newCatalog(b, "1.34")
	for _, each := range []struct {
		name     string
		crd      *crd
		findings int
	}{
		{"Passing", newGatewayCRD(), 0},
		{"Failing/Group", &crd{Group: "networking.k8s.io"}, 1},
		{"Failing/KindAndResource", &crd{Group: "networking.k8s.io", Kind: "NetworkPolicy", Plural: "networkpolicies"}, 4},
		{"Failing/Definition", &crd{Group: "core.api.k8s.io"}, 1},
		{"Failing/Name", &crd{Categories: []string{"pods"}}, 1},
		{"Advice", &crd{Kind: "Service"}, 1},
	} {
		b.Run(each.name, func(b *testing.B) {
			d := fillDefaults(each.crd)
			b.ReportAllocs()
			for b.Loop() {
				if errs, warnings := c.Validate(d, nil); len(errs)+len(warnings) != each.findings {
					b.Fatal(formatFindings(errs, warnings))
				}
			}
		})
	}
}

func TestWithMaxFindingsBoundsAllocation(t *testing.T) {
	const itemCount, maxFindings = 50_000, 2
	names := slices.Repeat([]string{"pods"}, itemCount)
	d := fillDefaults(&crd{Group: "networking.k8s.io", Served: names, ShortNames: names, Categories: names})
	c, err := newCatalog(t, "").WithMaxFindings(maxFindings).AtRelease("1.34")
	if err != nil {
		t.Fatal(err)
	}
	for _, old := range []*crd{nil, d} {
		findings, total := slices.Concat(c.Validate(d, old)), 0
		for _, finding := range findings {
			total += max(1, violation.CountOmitted(finding))
		}
		allocations := testing.AllocsPerRun(3, func() { c.Validate(d, old) })
		if len(findings) != 3*(maxFindings+1) || total != 3*itemCount || allocations > 100 {
			t.Errorf("%d findings for %d violations, in %v allocations", len(findings), total, allocations)
		}
	}
	if errs, _ := (*crdshadow.Catalog)(nil).WithMaxFindings(1).Validate(d, nil); len(errs) != 1 {
		t.Errorf("a nil catalog gives %v", errs)
	}
}
