package affinity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/violation"
)

// Rule says which workloads must spread, and over which topology. The zero Rule requires two or more replicas to
// spread over nodes.
type Rule struct {
	// MinReplicas is the replica count from which a workload must spread. Zero means 2.
	MinReplicas int32 `json:"minReplicas,omitempty" minimum:"1"`
	// TopologyKeys are the node labels to spread over; one of them is sufficient. They match exactly, and no key implies
	// another. Empty means kubernetes.io/hostname.
	TopologyKeys []string `json:"topologyKeys,omitempty"`
	// Required accepts only what the scheduler must enforce: required terms, DoNotSchedule constraints and host ports.
	Required bool `json:"required,omitempty"`
	// DomainCounts says how many domains the cluster has for a topology key. It enables [ReasonTooFewDomains] and
	// [ReasonRolloutBlocked] for that key, whatever MinReplicas and TopologyKeys are.
	DomainCounts map[string]int32 `json:"domainCounts,omitempty"`
	// MaxFindings limits the errors, and the warnings, of each reason in one call. The rest are counted in one entry of
	// type [field.ErrorTypeTooMany]. Zero means no limit.
	MaxFindings int `json:"-"`
}

// Covers reports whether a workload with this many replicas must spread.
func (r Rule) Covers(replicas int32) bool { return replicas >= r.getMinReplicas() }

// Validate validates pods against those of the old object, which is nil for a create.
//
// A violation that old has too is a warning, as is one that only a lower replica count causes. Violations pair by
// reason and by the value of the invalid field, never by index; [ReasonTooFewDomains] is an error again when the
// replicas increase. A term for which the API server would reject the pods is reported at any replica count, and even
// beside a valid term. [ReasonSpreadCountsOldRevision] and [ReasonSelectorNotExclusive] are always warnings.
//
// Nil pods, or a finding under a rule that fails [Rule.ValidateSettings], give a [field.ErrorTypeInternal] error.
func (r Rule) Validate(pods, old *Pods) (errs, warnings field.ErrorList) {
	if pods == nil {
		return violation.Nil("Pods value")
	}
	result := r.summarize(pods)
	if result.violations == 0 {
		return nil, nil
	}
	if errs := r.reportInvalidSettings(); errs != nil {
		return errs, nil
	}
	out := reporter{Limiter: violation.Limiter{Max: r.MaxFindings}}
	out.record(violation.RecordOld, &r, old)
	out.reportChange(&r, pods, old, result)
	out.reportAdvice(pods, result)
	return out.Finish(pods.formatSpreadPath)
}

// ValidateResize validates a change from pods.Replicas to any replica count from low to high, and reports as errors
// only the violations that the change causes. It returns no advice.
//
// For a write to /scale, low and high are both the new count. For an autoscaler they are its bounds: it must pass at
// high, at the first count that the rule covers, and at each of the rule's DomainCounts within the bounds.
func (r Rule) ValidateResize(pods *Pods, low, high int32) (errs, warnings field.ErrorList) {
	if pods == nil {
		return violation.Nil("Pods value")
	}
	var buffer [8]int32
	counts := slices.DeleteFunc(r.appendResizeCounts(buffer[:0], low, high), func(replicas int32) bool {
		return r.summarize(pods.withReplicas(replicas)).violations&^adviceViolations == 0
	})
	if len(counts) == 0 {
		return nil, nil
	}
	if errs := r.reportInvalidSettings(); errs != nil {
		return errs, nil
	}
	out := reporter{Limiter: violation.Limiter{Max: r.MaxFindings}}
	out.record(violation.RecordOld, &r, pods)
	// Only a count above pods.Replicas gives errors, so in descending order no warning hides an error.
	for i, replicas := range slices.Backward(counts) {
		resized := pods.withReplicas(replicas)
		out.reportChange(&r, resized, pods, r.summarize(resized))
		if i > 0 {
			out.record(violation.RecordReported, &r, resized)
		}
	}
	return out.Finish(pods.formatSpreadPath)
}

// appendResizeCounts appends, in ascending order, the replica counts from low to high that decide the whole range.
func (r *Rule) appendResizeCounts(counts []int32, low, high int32) []int32 {
	if low >= high {
		return append(counts, high)
	}
	counts = append(counts, high, min(high, max(low, r.getMinReplicas())))
	for _, domainCount := range r.DomainCounts {
		if low <= domainCount && domainCount < high {
			counts = append(counts, domainCount)
		}
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

// MatchTerm returns every reason why one anti-affinity term, found at path, does not spread the pods. It validates
// the term alone, as a required one, at any replica count.
func (r Rule) MatchTerm(affinityTerm *corev1.PodAffinityTerm, pods *Pods, path *field.Path) field.ErrorList {
	if affinityTerm == nil || pods == nil {
		errs, _ := violation.Nil("term or the Pods value")
		return errs
	}
	t := term{path: path, hasPath: true}
	t.setAffinityTerm(affinityTerm)
	found := r.findTermViolations(pods, &t) &^ domainViolations
	if found == 0 {
		return nil
	}
	if errs := r.reportInvalidSettings(); errs != nil {
		return errs
	}
	out := reporter{Limiter: violation.Limiter{Max: r.MaxFindings}}
	out.reportTerm(&r, pods, &t, found)
	errs, _ := out.Finish(func() string { return pods.formatTermPath(&t, "") })
	return errs
}
