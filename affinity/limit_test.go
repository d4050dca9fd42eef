//go:build !race

package affinity_test

import (
	"math"
	"runtime"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/internal/violation"
)

// measureBytes returns how much call allocates. It retries while that exceeds limit, since a call may refill the buffer pool.
func measureBytes(limit uint64, call func()) uint64 {
	least := uint64(math.MaxUint64)
	for attempt := 0; attempt < 5 && least > limit; attempt++ {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		call()
		runtime.ReadMemStats(&after)
		least = min(least, after.TotalAlloc-before.TotalAlloc)
	}
	return least
}

func TestMaxFindingsBoundsAllocation(t *testing.T) {
	const itemCount, maxFindings, maxBytes = 1 << 16, 3, 32 << 10
	validNames, invalidNames, labels := make([]string, itemCount), make([]string, itemCount), map[string]string{}
	terms, constraints := make([]corev1.PodAffinityTerm, itemCount), make([]corev1.TopologySpreadConstraint, itemCount)
	for i := range itemCount {
		validNames[i], invalidNames[i] = "n"+strconv.Itoa(i), "-"+strconv.Itoa(i)
		labels[validNames[i]] = "a"
		terms[i] = corev1.PodAffinityTerm{TopologyKey: hostKey, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": invalidNames[i]}}}
		constraints[i] = corev1.TopologySpreadConstraint{TopologyKey: hostKey, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule}
	}
	editTerm := func(change func(*corev1.PodAffinityTerm)) edit {
		return combineEdits(validTerm, func(p *affinity.Pods) {
			change(&ensureAntiAffinity(p).RequiredDuringSchedulingIgnoredDuringExecution[0])
		})
	}
	for name, tc := range map[string]struct {
		apply          edit
		violationCount int
	}{
		"terms":              {func(p *affinity.Pods) { ensureAntiAffinity(p).RequiredDuringSchedulingIgnoredDuringExecution = terms }, itemCount},
		"constraints":        {func(p *affinity.Pods) { p.Template.Spec.TopologySpreadConstraints = constraints }, 2*itemCount - 1},
		"label keys":         {editTerm(func(t *corev1.PodAffinityTerm) { t.MatchLabelKeys = invalidNames }), itemCount},
		"other namespaces":   {editTerm(func(t *corev1.PodAffinityTerm) { t.Namespaces = validNames }), 1},
		"invalid namespaces": {editTerm(func(t *corev1.PodAffinityTerm) { t.Namespaces = invalidNames }), itemCount + 1},
		"matchLabels":        {editTerm(func(t *corev1.PodAffinityTerm) { t.LabelSelector.MatchLabels = labels }), 1},
		"values": {editTerm(func(t *corev1.PodAffinityTerm) {
			t.LabelSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: validNames}}
		}), 1},
	} {
		t.Run(name, func(t *testing.T) {
			rule, p := affinity.Rule{MaxFindings: maxFindings}, newPods(tc.apply)
			errs, _ := rule.Validate(p, nil)
			deniedUpdate, warnings := rule.Validate(p, p)
			deniedResize, resizeWarnings := rule.ValidateResize(p, 1, 9)
			total := 0
			for _, err := range slices.Concat(errs, warnings, resizeWarnings) {
				total += max(1, violation.CountOmitted(err))
			}
			if total != 3*tc.violationCount || len(errs) > 2*(maxFindings+1) || len(deniedUpdate)+len(deniedResize) > 0 {
				t.Errorf("%d violations in three calls, expected %d; %d errors for the create, %d for the update and %d for the resize",
					total, 3*tc.violationCount, len(errs), len(deniedUpdate), len(deniedResize))
			}
			if bytes := measureBytes(maxBytes, func() {
				rule.Validate(p, nil)
				rule.ValidateResize(p, 1, 9)
			}); bytes > maxBytes {
				t.Errorf("allocated %d bytes, expected at most %d", bytes, maxBytes)
			}
		})
	}
}

func TestMaxFindingsNeverHidesANewViolation(t *testing.T) {
	old := combineEdits(withTermSelecting("a", "Exists", ""), withTermSelecting("b", "Exists", ""))
	table{"after old ones": {
		rule: affinity.Rule{MaxFindings: 2}, old: newPods(old), pods: newPods(old, withTermSelecting("c", "Exists", "")),
		expected: "selectorMismatch required[2].labelSelector; warn " + mismatch + "; warn selectorMismatch required[1].labelSelector",
	}}.run(t)
}
