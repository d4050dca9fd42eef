package violation

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Limiter bounds how many errors and warnings of each reason a rule builds, and counts the rest. It counts by reason
// because a policy chooses the severity by reason, so no reason may disappear.
type Limiter struct {
	// Max is the limit. Zero means none.
	Max    int
	counts []reasonCount
}

type reasonCount struct {
	reason string
	isOld  bool
	count  int
}

// Allow counts one violation, and reports whether to build its error. isOld is true if it would be a warning.
func (l *Limiter) Allow(reason string, isOld bool) bool {
	if l.Max <= 0 {
		return true
	}
	i := slices.IndexFunc(l.counts, func(c reasonCount) bool { return c.isOld == isOld && c.reason == reason })
	if i < 0 {
		i, l.counts = len(l.counts), append(l.counts, reasonCount{reason: reason, isOld: isOld})
	}
	l.counts[i].count++
	return l.counts[i].count <= l.Max
}

// AppendSummaries adds, for each reason that passed the limit, one entry at path that counts what was omitted.
func (l *Limiter) AppendSummaries(errs, warnings field.ErrorList, path string) (allErrs, allWarnings field.ErrorList) {
	for _, c := range l.counts {
		omitted := c.count - l.Max
		if omitted <= 0 {
			continue
		}
		summary := &field.Error{
			Type: field.ErrorTypeTooMany, Origin: c.reason, Field: path, BadValue: omitted,
			Detail: strconv.Itoa(omitted) + " more violations with this reason are omitted",
		}
		if c.isOld {
			warnings = append(warnings, summary)
		} else {
			errs = append(errs, summary)
		}
	}
	return errs, warnings
}

// CountOmitted returns how many violations err stands for if it is a summary of a [Limiter], and 0 otherwise.
func CountOmitted(err *field.Error) int {
	if count, isCount := err.BadValue.(int); isCount && err.Type == field.ErrorTypeTooMany {
		return count
	}
	return 0
}
