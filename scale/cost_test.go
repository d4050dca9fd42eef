//go:build !race

package scale_test

import (
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/scale"
)

type call func() (errs, warnings field.ErrorList)

// listCalls returns an update through each rule, constructor included. All pass with 3 and fail with 6.
func listCalls(n int32) map[string]call {
	d, oldD, h, oldH, s, oldS := newDeployment(n, "25%"), newDeployment(1, "25%"), newHPA(1, n), newHPA(1, 2), newScale(&n), newScale(newInt32(1))
	surging := newDeployment(3, strconv.Itoa(int(n)))
	return map[string]call{
		"Count": func() (_, _ field.ErrorList) { return oneToFour.Validate(n, oldD.Spec.Replicas, replicasPath) },
		"Scale": func() (_, _ field.ErrorList) { return oneToFour.ValidateScale(s, oldS) },
		"Workload": func() (_, _ field.ErrorList) {
			return oneToFour.ValidateWorkload(scale.WorkloadOf(d), scale.WorkloadOf(oldD))
		},
		"Surge": func() (_, _ field.ErrorList) {
			return oneToFour.ValidateWorkload(scale.WorkloadOf(surging), scale.WorkloadOf(oldD))
		},
		"Autoscaler": func() (_, _ field.ErrorList) {
			return oneToFour.ValidateAutoscaler(scale.AutoscalerOf(h), scale.AutoscalerOf(oldH))
		},
		"ControlPlane": func() (_, _ field.ErrorList) {
			return (&scale.ControlPlane{Replicas: n}).Validate(&scale.ControlPlane{Replicas: 1})
		},
		"ControlPlaneScale": func() (_, _ field.ErrorList) { return (&scale.ControlPlane{}).ValidateScale(s, oldS) },
	}
}

func TestPassingAllocatesNothing(t *testing.T) {
	if testing.CoverMode() != "" {
		t.Skip("coverage counters stop the constructors from being inlined")
	}
	for name, run := range listCalls(3) {
		assertFindings(t, formatResult(run()), nil)
		if n := testing.AllocsPerRun(100, func() { run() }); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkPassing(b *testing.B) { benchmarkCalls(b, 3, 0) }
func BenchmarkFailing(b *testing.B) { benchmarkCalls(b, 6, 1) }

func benchmarkCalls(b *testing.B, n int32, expectedErrs int) {
	for name, run := range listCalls(n) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if errs, _ := run(); len(errs) != expectedErrs {
					b.Fatalf("got %v", errs)
				}
			}
		})
	}
}
