package scale

import (
	"cmp"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

// Workload is what decides how many pods an object runs.
type Workload struct {
	// Replicas is nil when the count is omitted, which means 1.
	Replicas *int32
	// ReplicasPath locates Replicas. Nil means spec.replicas.
	ReplicasPath *field.Path
	// MaxSurge is how many pods a rollout may add, or nil.
	MaxSurge *intstr.IntOrString
	// MaxSurgePath locates MaxSurge. Nil means spec.strategy.rollingUpdate.maxSurge.
	MaxSurgePath *field.Path
}

// WorkloadOf returns the counts of a built-in workload, or nil for a nil one.
func WorkloadOf[T interface {
	*appsv1.Deployment | *appsv1.StatefulSet | *appsv1.ReplicaSet | *corev1.ReplicationController
	runtime.Object
}](workload T) *Workload {
	return new(Workload).readObject(workload, workload == nil)
}

// readObject is separate from WorkloadOf so that the latter is inlined, which keeps its result off the heap.
//
//go:noinline
func (w *Workload) readObject(obj runtime.Object, isNil bool) *Workload {
	if isNil {
		return nil
	}
	var t kind.Typed
	t.Read(obj)
	if w.Replicas = t.Replicas; t.Deployment != nil && t.Deployment.Strategy.RollingUpdate != nil {
		w.MaxSurge = t.Deployment.Strategy.RollingUpdate.MaxSurge
	}
	return w
}

// ValidateWorkload validates a workload's count as [Ranges.Validate] does, and its surge.
//
// The surge must be at most 100%, or at most the highest allowed count, whatever the count is now: a Deployment's
// controller is exempt from the ranges, and runs all the pods that the surge permits. Lowering it only warns.
func (r Ranges) ValidateWorkload(w, old *Workload) (errs, warnings field.ErrorList) {
	if w == nil {
		return violation.Nil("Workload")
	}
	if n := ptr.Deref(w.Replicas, 1); !r.Allows(n) {
		var oldReplicas *int32
		if old != nil {
			oldReplicas = new(ptr.Deref(old.Replicas, 1))
		}
		errs, warnings = r.explainReplicas(n, oldReplicas, cmp.Or(w.ReplicasPath, fieldpath.Replicas), w.Replicas == nil)
	}
	if w.MaxSurge != nil && !isShortPercentage(w.MaxSurge) {
		var oldSurge *intstr.IntOrString
		if old != nil {
			oldSurge = old.MaxSurge
		}
		surgeErrs, surgeWarnings := r.ValidateSurge(w.MaxSurge, oldSurge, cmp.Or(w.MaxSurgePath, fieldpath.MaxSurge))
		return append(errs, surgeErrs...), append(warnings, surgeWarnings...)
	}
	return errs, warnings
}

// ValidateSurge validates a number or percentage of additional pods, found at path, against the old one, as
// [Ranges.ValidateWorkload] does. A nil surge passes.
func (r Ranges) ValidateSurge(surge, old *intstr.IntOrString, path *field.Path) (errs, warnings field.ErrorList) {
	if surge == nil || isShortPercentage(surge) || r.getExcessSurge(surge) <= 0 {
		return nil, nil
	}
	err := violation.Invalid(ReasonSurgeOutOfRange, fieldpath.String(path), surge.IntVal,
		"must be at most 100% or "+text.Int(r.getMaxAllowed())+", the highest allowed count, because a rollout runs that many more pods; lower it")
	if surge.Type == intstr.String {
		err.BadValue = text.Short(surge.StrVal)
	}
	if err = r.explainInvalidSettings(err); old == nil {
		return violation.Single(err, false)
	}
	excess, oldExcess := r.getExcessSurge(surge), r.getExcessSurge(old)
	if excess < oldExcess {
		return violation.Improved(err)
	}
	return violation.Single(err, excess == oldExcess)
}

// isShortPercentage avoids parsing the usual surge, such as the default 25%, which cannot be above 100%.
func isShortPercentage(surge *intstr.IntOrString) bool {
	return surge.Type == intstr.String && len(surge.StrVal) <= len("99%") && strings.HasSuffix(surge.StrVal, "%")
}

// getExcessSurge returns how far a surge is above its limit, in hundredths of a pod at the highest allowed count, so
// that numbers and percentages compare.
func (r Ranges) getExcessSurge(surge *intstr.IntOrString) float64 {
	n, isPercent := int(surge.IntVal), false
	if surge.Type == intstr.String {
		var digits string
		digits, isPercent = strings.CutSuffix(surge.StrVal, "%")
		// An overflow gives the largest int. Other text gives 0, and the API server rejects it.
		n, _ = strconv.Atoi(digits)
	}
	if isPercent {
		return (float64(n) - 100) * float64(max(r.getMaxAllowed(), 1))
	}
	return (float64(n) - float64(r.getMaxAllowed())) * 100
}

func (r Ranges) getMaxAllowed() (n int32) {
	for _, each := range r {
		if each.Min <= each.Max {
			n = max(n, each.Max)
		}
	}
	return n
}
