package scale_test

import (
	"math"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/scale"
)

// Validate, ValidateScale and ValidateWorkload must agree, so each row calls all three.
func TestReplicas(t *testing.T) {
	deny, warn := []string{"deny replicasOutOfRange spec.replicas"}, []string{"warn replicasOutOfRange spec.replicas"}
	threeToFive := scale.Ranges{{Min: 3, Max: 5}}
	for name, tc := range map[string]struct {
		ranges   scale.Ranges
		old      *int32
		n        int32
		expected []string
	}{
		"the minimum":                     {ranges: oneToFour, n: 1},
		"the maximum":                     {ranges: oneToFour, n: 4},
		"below":                           {ranges: oneToFour, n: 0, expected: deny},
		"above":                           {ranges: oneToFour, n: 5, expected: deny},
		"a second range":                  {ranges: gapped, n: 2},
		"between ranges":                  {ranges: gapped, n: 7, expected: deny},
		"zero where it is allowed":        {ranges: scale.Ranges{{Max: 0}}, n: 0},
		"no ranges":                       {n: 1, expected: deny},
		"an inverted range":               {ranges: scale.Ranges{{Min: 5, Max: 3}}, n: 4, expected: deny},
		"leaving the range":               {ranges: oneToFour, old: newInt32(4), n: 5, expected: deny},
		"entering the range":              {ranges: oneToFour, old: newInt32(8), n: 4},
		"unchanged":                       {ranges: oneToFour, old: newInt32(8), n: 8, expected: warn},
		"nearer from above":               {ranges: oneToFour, old: newInt32(8), n: 6, expected: warn},
		"nearer from below":               {ranges: threeToFive, old: newInt32(0), n: 2, expected: warn},
		"farther above":                   {ranges: oneToFour, old: newInt32(6), n: 8, expected: deny},
		"farther below":                   {ranges: threeToFive, old: newInt32(2), n: 1, expected: deny},
		"nearer, but down past the range": {ranges: oneToFour, old: newInt32(8), n: 0, expected: deny},
		"nearer, but up past the range":   {ranges: threeToFive, old: newInt32(0), n: 6, expected: deny},
		"nearer to the other range":       {ranges: gapped, old: newInt32(6), n: 9, expected: warn},
		"as far from the other range":     {ranges: gapped, old: newInt32(6), n: 8, expected: deny},
		"scaling up with no ranges":       {old: newInt32(3), n: 9, expected: deny},
		"down from the largest count":     {ranges: oneToFour, old: newInt32(math.MaxInt32), n: math.MaxInt32 - 1, expected: warn},
		"up to the largest count":         {ranges: oneToFour, old: newInt32(5), n: math.MaxInt32, expected: deny},
		"down to the smallest count":      {ranges: oneToFour, old: newInt32(0), n: math.MinInt32, expected: deny},
	} {
		t.Run(name, func(t *testing.T) {
			var old *scale.Workload
			if tc.old != nil {
				old = &scale.Workload{Replicas: tc.old}
			}
			assertFindings(t, formatResult(tc.ranges.Validate(tc.n, tc.old, replicasPath)), tc.expected)
			assertFindings(t, formatResult(tc.ranges.ValidateScale(newScale(&tc.n), newScale(tc.old))), tc.expected)
			assertFindings(t, formatResult(tc.ranges.ValidateWorkload(&scale.Workload{Replicas: &tc.n}, old)), tc.expected)
		})
	}
}

func TestReplicasAreReportedAtTheGivenPath(t *testing.T) {
	assertFindings(t, formatResult(oneToFour.Validate(5, nil, field.NewPath("spec", "pools").Index(2).Child("size"))),
		[]string{"deny replicasOutOfRange spec.pools[2].size"})
}

func TestInvalidRangeIsAnInternalError(t *testing.T) {
	errs, _ := scale.Ranges{{Min: 2}}.Validate(3, nil, replicasPath)
	if len(errs) != 1 || errs[0].Type != field.ErrorTypeInternal || !strings.Contains(errs[0].Detail, "[0].min_replicas: Invalid value: 2: is above max_replicas, 0") {
		t.Errorf("got %v", errs)
	}
}
