package scale_test

import (
	"slices"
	"testing"

	"github.com/kubevet/kubevet/scale"
)

// replicasLimit bounds the search: every set of allowed replica counts below it is tried.
const replicasLimit = 7

// allowedSet has a bit for each allowed replica count. Its methods are a brute-force reference for Ranges.
type allowedSet uint

func (s allowedSet) contains(n int32) bool { return s>>n&1 == 1 }

// toRanges formats the set in descending order, with adjacent, overlapping and inverted ranges.
func (s allowedSet) toRanges() scale.Ranges {
	r := scale.Ranges{{Min: 5, Max: 2}}
	for n := int32(replicasLimit); n >= 0; n-- {
		if s.contains(n) && s.contains(n+1) && n%3 != 0 {
			r = append(r, scale.Range{Min: n, Max: n + 1})
		} else if s.contains(n) {
			r = append(r, scale.Range{Min: n, Max: n})
		}
	}
	return r
}

func (s allowedSet) getDistance(n int32) (d int32) {
	for !s.contains(n+d) && (d > n || !s.contains(n-d)) {
		d++
	}
	return d
}

func (s allowedSet) applyRatcheting(old, n int32, errorKey string) []string {
	crosses := false
	for between := min(old, n); between <= max(old, n); between++ {
		crosses = crosses || s.contains(between)
	}
	switch {
	case s.contains(n):
		return nil
	case n == old || !crosses && s.getDistance(n) < s.getDistance(old):
		return []string{"warn " + errorKey}
	}
	return []string{"deny " + errorKey}
}

// validateGap validates the forbidden counts that an autoscaler passes between two allowed ones.
func (s allowedSet) validateGap(old, current [2]int32, errorKey string) (found []string) {
	for n := current[0]; n <= current[1]; n++ {
		allowedBelow, allowedAbove := s>>current[0]<<current[0]%(1<<n) != 0, s%(2<<current[1])>>n != 0
		if s.contains(n) || !allowedBelow || !allowedAbove {
			continue
		}
		if n < old[0] || n > old[1] {
			return []string{"deny " + errorKey}
		}
		found = []string{"warn " + errorKey}
	}
	return found
}

func TestRatchetingAgreesWithBruteForce(t *testing.T) {
	for s := allowedSet(1); s < 1<<replicasLimit; s++ {
		r := s.toRanges()
		for old := range int32(replicasLimit + 2) {
			for n := range int32(replicasLimit + 2) {
				got, expected := formatResult(r.Validate(n, &old, replicasPath)), s.applyRatcheting(old, n, "replicasOutOfRange spec.replicas")
				if !slices.Equal(got, expected) || r.Allows(n) != s.contains(n) {
					t.Fatalf("%v, from %d to %d: got %q, expected %q", r, old, n, got, expected)
				}
			}
		}
	}
}

func TestAutoscalersAgreeWithBruteForce(t *testing.T) {
	const atMin, atMax = "autoscalerOutOfRange spec.minReplicas", "autoscalerOutOfRange spec.maxReplicas"
	var spans [][2]int32
	for high := range int32(replicasLimit) {
		for low := range high + 1 {
			spans = append(spans, [2]int32{low, high})
		}
	}
	for s := allowedSet(1); s < 1<<replicasLimit; s++ {
		r := s.toRanges()
		for _, current := range spans {
			allAllowed := true
			for n := current[0]; n <= current[1]; n++ {
				allAllowed = allAllowed && s.contains(n)
			}
			if errs, warnings := r.ValidateAutoscaler(newAutoscaler(current[0], current[1]), nil); allAllowed != (len(errs) == 0) || len(warnings) > 0 {
				t.Fatalf("%v, creating %v: got %v and warnings %v", r, current, errs, warnings)
			}
			for _, old := range spans {
				got := formatResult(r.ValidateAutoscaler(newAutoscaler(current[0], current[1]), newAutoscaler(old[0], old[1])))
				expected := slices.Concat(s.applyRatcheting(old[0], current[0], atMin), s.applyRatcheting(old[1], current[1], atMax), s.validateGap(old, current, atMax))
				slices.Sort(got)
				if slices.Sort(expected); !slices.Equal(got, expected) {
					t.Fatalf("%v, from %v to %v: got %q, expected %q", r, old, current, got, expected)
				}
			}
		}
	}
}
