//go:build !race

package storage_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/storage"
)

func TestPassingAllocatesNothing(t *testing.T) {
	if testing.CoverMode() != "" {
		t.Skip("coverage counters stop the constructors from being inlined")
	}
	rule := storage.Rule{Allowed: []string{"gold", "fast"}, RequireClass: true, Exists: newExistsFunc("gold", "fast"), Fallback: "gold"}
	rules := storage.Rules{rule, requireClass}
	set, pvc, path := parseYAML[appsv1.StatefulSet](statefulSet), parseYAML[corev1.PersistentVolumeClaim](fastSpec), field.NewPath("list")
	count := func(errs, warnings field.ErrorList) int { return len(errs) + len(warnings) }
	for name, findings := range map[string]func() int{
		"a claim":       func() int { return count(rule.Validate(storage.ClaimsOf(pvc), storage.ClaimsOf(pvc))) },
		"a StatefulSet": func() int { return count(rule.Validate(storage.ClaimsOf(set), storage.ClaimsOf(set))) },
		"Templates":     func() int { return count(rule.Validate(storage.Templates(set.Spec.VolumeClaimTemplates, path), nil)) },
		"Ephemeral":     func() int { return count(rule.Validate(storage.Ephemeral(set.Spec.Template.Spec.Volumes, path), nil)) },
		"Rule.Rewrite":  func() int { return len(rule.Rewrite(storage.ClaimsOf(set), storage.ClaimsOf(set))) },
		"Rules.Rewrite": func() int { return len(rules.Rewrite(storage.ClaimsOf(set), storage.ClaimsOf(set))) },
	} {
		if n := testing.AllocsPerRun(100, func() { findings() }); n > 0 || findings() > 0 {
			t.Errorf("%s: %v allocations and %d findings", name, n, findings())
		}
	}
}

func countErrors(rule storage.Rule, pvc *corev1.PersistentVolumeClaim) int {
	errs, _ := rule.Validate(storage.ClaimsOf(pvc), nil)
	return len(errs)
}

func countChanges(rule storage.Rule, pvc *corev1.PersistentVolumeClaim) int {
	return len(rule.Rewrite(storage.ClaimsOf(pvc), nil))
}

func BenchmarkRule(b *testing.B) {
	for _, each := range []struct {
		name, violating string
		rule            storage.Rule
		count           func(storage.Rule, *corev1.PersistentVolumeClaim) int
	}{
		{"Denied", "fast", denyFast, countErrors},
		{"Allowed", "fast", allowCheap, countErrors},
		{"RequireClass", "", requireClass, countErrors},
		{"Exists", "fast", storage.Rule{Exists: newExistsFunc("cheap")}, countErrors},
		{"Rewrite", "fast", denyFast, countChanges},
	} {
		for expected, class := range []string{"cheap", each.violating} {
			pvc := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: &class}}
			b.Run(each.name+[]string{"/Passing", "/Failing"}[expected], func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if got := each.count(each.rule, pvc); got != expected {
						b.Fatalf("%d findings", got)
					}
				}
			})
		}
	}
}
