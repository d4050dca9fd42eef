package scale

import (
	"cmp"
	"math"
	"strconv"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/violation"
)

// Range allows the counts from Min to Max, both included. Its JSON names are Gatekeeper's.
type Range struct {
	Min int32 `json:"min_replicas,omitempty"`
	Max int32 `json:"max_replicas"`
}

// Ranges allows a count that any of its ranges allows. They may overlap and come in any order. With none, no count
// is allowed.
type Ranges []Range

// Allows reports whether n is an allowed count.
func (r Ranges) Allows(n int32) bool {
	for _, each := range r {
		if each.Min <= n && n <= each.Max {
			return true
		}
	}
	return false
}

// Validate validates the count n, found at path, against the old count. It only warns when the count stays as it
// was, or gets nearer to the ranges without passing an allowed count: with 1 to 4, 8 to 6 warns and 8 to 0 fails.
//
// For a count that may be omitted, use [Ranges.ValidateWorkload].
func (r Ranges) Validate(n int32, old *int32, path *field.Path) (errs, warnings field.ErrorList) {
	if r.Allows(n) {
		return nil, nil
	}
	return r.explainReplicas(n, old, path, false)
}

func (r Ranges) explainReplicas(n int32, old *int32, path *field.Path, isOmitted bool) (errs, warnings field.ErrorList) {
	return r.applyRatcheting(r.newRangeError(ReasonOutOfRange, fieldpath.String(path), n, isOmitted), n, old)
}

// ValidateSettings returns an error if there is no range, and one for each invalid range, under path and by its JSON
// name. path may be nil. With an invalid range, a violation has the type [field.ErrorTypeInternal] and names the
// invalid setting.
func (r Ranges) ValidateSettings(path *field.Path) (errs field.ErrorList) {
	if len(r) == 0 {
		return field.ErrorList{field.Required(cmp.Or(path, field.NewPath("ranges")), "needs a range")}
	}
	for i, each := range r {
		if each.Min < 0 {
			errs = append(errs, field.Invalid(path.Index(i).Child("min_replicas"), each.Min, "must not be negative"))
		} else if each.Min > each.Max {
			errs = append(errs, field.Invalid(path.Index(i).Child("min_replicas"), each.Min, "is above max_replicas, "+strconv.Itoa(int(each.Max))))
		}
	}
	return errs
}

// explainInvalidSettings turns err into an internal error if a range is invalid, because its message would mislead.
func (r Ranges) explainInvalidSettings(err *field.Error) *field.Error {
	if errs := violation.ReportInvalidSettings("scale.Ranges", r.ValidateSettings(nil)); errs != nil && len(r) > 0 {
		err.Type, err.Detail = errs[0].Type, errs[0].Detail
	}
	return err
}

// ValidateScale validates a write to the /scale subresource of any kind.
func (r Ranges) ValidateScale(s, old *autoscalingv1.Scale) (errs, warnings field.ErrorList) {
	if s == nil {
		return violation.Nil("Scale")
	}
	if old == nil {
		return r.Validate(s.Spec.Replicas, nil, fieldpath.Replicas)
	}
	return r.Validate(s.Spec.Replicas, &old.Spec.Replicas, fieldpath.Replicas)
}

// Clamp returns the allowed count that is nearest to requested, among those from current to requested. If there is
// none, it returns current.
func (r Ranges) Clamp(requested, current int32) int32 {
	below, above := r.findNearestAllowed(requested)
	if requested > current {
		return int32(max(below, int64(current)))
	}
	return int32(min(above, int64(current)))
}

// applyRatcheting decides whether err, which is about the count n, blocks a move from old.
func (r Ranges) applyRatcheting(err *field.Error, n int32, old *int32) (errs, warnings field.ErrorList) {
	if old == nil {
		return field.ErrorList{err}, nil
	}
	from, to := min(n, *old), max(n, *old)
	below, above := r.findNearestAllowed(from)
	allowsAny := below != noneBelow || above != noneAbove
	if allowsAny && above > int64(to) && r.getDistance(n) < r.getDistance(*old) {
		return violation.Improved(err)
	}
	return violation.Single(err, n == *old)
}

const noneBelow, noneAbove = math.MinInt32 * 4, math.MaxInt32 * 4

// findNearestAllowed returns the nearest allowed counts at or below n, and at or above it.
func (r Ranges) findNearestAllowed(n int32) (below, above int64) {
	below, above = noneBelow, noneAbove
	for _, each := range r {
		if each.Min > each.Max {
			continue
		}
		if each.Min <= n {
			below = max(below, int64(min(each.Max, n)))
		}
		if each.Max >= n {
			above = min(above, int64(max(each.Min, n)))
		}
	}
	return below, above
}

func (r Ranges) getDistance(n int32) int64 {
	below, above := r.findNearestAllowed(n)
	return min(int64(n)-below, above-int64(n))
}

func (r Ranges) newRangeError(reason, path string, n int32, omitted bool) *field.Error {
	detail := make([]byte, 0, 128)
	if omitted {
		detail = append(detail, "an omitted count is 1, and it "...)
	}
	detail = r.appendDescription(append(detail, "must be "...))
	below, above := r.findNearestAllowed(n)
	separator := "; use "
	if below != noneBelow {
		detail = strconv.AppendInt(append(detail, separator...), below, 10)
		separator = " or "
	}
	if above != noneAbove {
		detail = strconv.AppendInt(append(detail, separator...), above, 10)
	}
	return r.explainInvalidSettings(violation.Invalid(reason, path, n, string(detail)))
}

// String describes the allowed counts, such as "0 or 3 to 5".
func (r Ranges) String() string { return string(r.appendDescription(nil)) }

func (r Ranges) appendDescription(b []byte) []byte {
	if len(r) == 0 {
		return append(b, "in a range, and none is given"...)
	}
	for i, each := range r {
		if i > 0 {
			b = append(b, " or "...)
		}
		b = strconv.AppendInt(b, int64(each.Min), 10)
		if each.Max != each.Min {
			b = strconv.AppendInt(append(b, " to "...), int64(each.Max), 10)
		}
	}
	return b
}
