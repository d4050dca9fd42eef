package scale

import (
	"cmp"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

// Autoscaler is the spec of a HorizontalPodAutoscaler of any version, or of another kind of autoscaler.
type Autoscaler struct {
	// Target and TargetName say what it scales.
	Target     schema.GroupVersionKind
	TargetName string
	// MinReplicas is nil when it is omitted, which means 1.
	MinReplicas *int32
	MaxReplicas int32
	// MinReplicasPath and MaxReplicasPath locate the bounds. Nil means spec.minReplicas and spec.maxReplicas.
	MinReplicasPath, MaxReplicasPath *field.Path
}

// AutoscalerOf returns the spec of a HorizontalPodAutoscaler, or nil for a nil one.
func AutoscalerOf[T interface {
	*autoscalingv1.HorizontalPodAutoscaler | *autoscalingv2.HorizontalPodAutoscaler
	runtime.Object
}](hpa T) *Autoscaler {
	return new(Autoscaler).readObject(hpa, hpa == nil)
}

//go:noinline
func (a *Autoscaler) readObject(obj runtime.Object, isNil bool) *Autoscaler {
	if isNil {
		return nil
	}
	var t kind.Typed
	t.Read(obj)
	a.Target, a.TargetName = schema.FromAPIVersionAndKind(t.Target.APIVersion, t.Target.Kind), t.Target.Name
	a.MinReplicas, a.MaxReplicas = t.Replicas, *t.MaxReplicas
	return a
}

// Targets reports whether the autoscaler scales objects of a kind. Like its controller, it ignores the version and
// the case of the kind.
func (a *Autoscaler) Targets(target schema.GroupKind) bool {
	return a != nil && a.Target.Group == target.Group && strings.EqualFold(a.Target.Kind, target.Kind)
}

// SameTarget reports whether other, which may be nil, scales the same object.
func (a *Autoscaler) SameTarget(other *Autoscaler) bool {
	return a != nil && other != nil && a.TargetName == other.TargetName && a.Targets(other.Target.GroupKind())
}

// ValidateAutoscaler checks that every count that an autoscaler may set is allowed. On update, each bound may
// step toward the ranges as in [Ranges.Validate]. A change of target counts as a create.
func (r Ranges) ValidateAutoscaler(a, old *Autoscaler) (errs, warnings field.ErrorList) {
	if a == nil {
		return violation.Nil("Autoscaler")
	}
	low, high := ptr.Deref(a.MinReplicas, 1), a.MaxReplicas
	if r.Allows(low) && r.Allows(high) && r.allowsAll(int64(low), int64(high)) {
		return nil, nil
	}
	maxPath := cmp.Or(fieldpath.String(a.MaxReplicasPath), "spec.maxReplicas")
	var oldLow, oldHigh *int32
	if a.SameTarget(old) {
		oldLow, oldHigh = new(ptr.Deref(old.MinReplicas, 1)), &old.MaxReplicas
	}
	add := func(moreErrs, moreWarnings field.ErrorList) {
		errs, warnings = append(errs, moreErrs...), append(warnings, moreWarnings...)
	}
	if !r.Allows(low) {
		add(r.applyRatcheting(r.newRangeError(ReasonAutoscalerOutOfRange, cmp.Or(fieldpath.String(a.MinReplicasPath), "spec.minReplicas"), low, a.MinReplicas == nil), low, oldLow))
	}
	if !r.Allows(high) {
		add(r.applyRatcheting(r.newRangeError(ReasonAutoscalerOutOfRange, maxPath, high, false), high, oldHigh))
	}

	// What is left is a gap between two ranges that the autoscaler would pass through.
	_, first := r.findNearestAllowed(low)
	last, _ := r.findNearestAllowed(high)
	if !r.allowsAll(first, last) {
		contiguousMax := int32(r.findContiguousMax(first))
		err := violation.Invalid(ReasonAutoscalerOutOfRange, maxPath, high, "scaling up from "+text.Int(low)+
			" passes "+text.Int(contiguousMax+1)+", and every count must be "+r.String()+"; use "+text.Int(contiguousMax)+", or raise minReplicas")
		add(violation.Single(r.explainInvalidSettings(err), oldLow != nil &&
			r.allowsAll(first, min(last, int64(*oldLow)-1)) && r.allowsAll(max(first, int64(*oldHigh)+1), last)))
	}
	return errs, warnings
}

func (r Ranges) allowsAll(from, to int64) bool { return from > to || r.findContiguousMax(from) >= to }

// findContiguousMax returns the end of the unbroken run of allowed counts that starts at from, or from-1 if there is none.
func (r Ranges) findContiguousMax(from int64) int64 {
	end := from - 1
	for grew := true; grew; {
		grew = false
		for _, each := range r {
			if int64(each.Min) <= end+1 && int64(each.Max) > end {
				end, grew = int64(each.Max), true
			}
		}
	}
	return end
}
