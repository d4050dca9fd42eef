package scale_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kubevet/kubevet/scale"
)

func TestMessagesGiveActualExpectedAndFix(t *testing.T) {
	fromThree, surging := scale.Ranges{{Min: 3, Max: 5}}, scale.WorkloadOf(newDeployment(1, "30"))
	for name, tc := range map[string]struct {
		got        string
		substrings []string
		forbidden  string
	}{
		"above":           {formatMessage(oneToFour.Validate(8, nil, replicasPath)), []string{": 8:", "1 to 4", "use 4"}, " or "},
		"below":           {formatMessage(fromThree.Validate(0, nil, replicasPath)), []string{": 0:", "3 to 5", "use 3"}, " or "},
		"between":         {formatMessage(gapped.Validate(7, nil, replicasPath)), []string{": 7:", "1 to 4", "10 to 12", "use 4 or 10"}, "existing"},
		"unchanged":       {formatMessage(oneToFour.Validate(8, newInt32(8), replicasPath)), []string{"existing violation", "use 4"}, "better"},
		"nearer":          {formatMessage(oneToFour.Validate(6, newInt32(8), replicasPath)), []string{"better", "use 4"}, "already"},
		"omitted":         {formatMessage(fromThree.ValidateWorkload(&scale.Workload{}, nil)), []string{": 1:", "omitted count is 1"}, "existing"},
		"an explicit 1":   {formatMessage(fromThree.ValidateWorkload(&scale.Workload{Replicas: newInt32(1)}, nil)), []string{": 1:"}, "omitted"},
		"surge":           {formatMessage(gapped.ValidateWorkload(scale.WorkloadOf(newDeployment(1, "30")), nil)), []string{": 30:", "100% or 12", "lower"}, "existing"},
		"surge in %":      {formatMessage(gapped.ValidateWorkload(scale.WorkloadOf(newDeployment(1, "150%")), nil)), []string{`"150%"`}, "existing"},
		"omitted min":     {formatMessage(fromThree.ValidateAutoscaler(&scale.Autoscaler{MaxReplicas: 5}, nil)), []string{"omitted", "use 3"}, "existing"},
		"an explicit min": {formatMessage(fromThree.ValidateAutoscaler(newAutoscaler(1, 5), nil)), []string{": 1:", "use 3"}, "omitted"},
		"the same surge":  {formatMessage(oneToFour.ValidateWorkload(surging, surging)), []string{"existing violation"}, "better"},
		"no ranges":       {formatMessage(scale.Ranges{}.Validate(1, nil, replicasPath)), []string{"none is given"}, "use"},
		"gap":             {formatMessage(gapped.ValidateAutoscaler(newAutoscaler(2, 11), nil)), []string{": 11:", "passes 5", "10 to 12", "use 4"}, "existing"},
		"no machines":     {formatMessage((&scale.ControlPlane{}).Validate(nil)), []string{": 0:", "at least 1", "delete"}, "odd"},
		"even":            {formatMessage((&scale.ControlPlane{Replicas: 4}).Validate(nil)), []string{": 4:", "odd", "use 3 or 5"}, "maxSurge"},
		"two":             {formatMessage((&scale.ControlPlane{Replicas: 2}).Validate(nil)), []string{"use 1 or 3"}, "maxSurge"},
		"3 would pass":    {formatMessage((&scale.ControlPlane{Replicas: 4, ZeroSurge: true}).Validate(nil)), []string{"use 3 or 5"}, "maxSurge"},
		"1 would fail too": {
			formatMessage((&scale.ControlPlane{Replicas: 2, ZeroSurge: true}).Validate(nil)), []string{"at least 3", "maxSurge to 1"}, "use 1",
		},
	} {
		for _, substring := range tc.substrings {
			if !strings.Contains(tc.got, substring) || strings.Contains(tc.got, tc.forbidden) {
				t.Errorf("%s: %q must have %q and not %q", name, tc.got, substring, tc.forbidden)
			}
		}
	}
}

func TestInputsStayUnchanged(t *testing.T) {
	ranges := slices.Clone(gapped)
	d, oldD, h, oldH, s, oldS := newDeployment(7, "30"), newDeployment(7, "40"), newHPA(0, 20), newHPA(0, 30), newScale(newInt32(6)), newScale(newInt32(7))
	c, oldC := &scale.ControlPlane{Replicas: 2}, &scale.ControlPlane{Replicas: 4}
	ranges.ValidateWorkload(scale.WorkloadOf(d), scale.WorkloadOf(oldD))
	ranges.ValidateAutoscaler(scale.AutoscalerOf(h), scale.AutoscalerOf(oldH))
	ranges.ValidateScale(s, oldS)
	c.Validate(oldC)
	c.ValidateScale(s, oldS)
	before := []any{
		scale.Ranges{{Min: 10, Max: 12}, {Min: 1, Max: 4}}, newDeployment(7, "30"), newDeployment(7, "40"), newHPA(0, 20), newHPA(0, 30),
		newScale(newInt32(6)), newScale(newInt32(7)), &scale.ControlPlane{Replicas: 2}, &scale.ControlPlane{Replicas: 4},
	}
	for i, after := range []any{ranges, d, oldD, h, oldH, s, oldS, c, oldC} {
		if !reflect.DeepEqual(before[i], after) {
			t.Errorf("%+v became %+v", before[i], after)
		}
	}
}

func TestNilInputsAreErrors(t *testing.T) {
	var none *scale.ControlPlane
	for _, tc := range []struct{ input, got string }{
		{"Workload", formatMessage(oneToFour.ValidateWorkload(nil, nil))},
		{"Autoscaler", formatMessage(oneToFour.ValidateAutoscaler(nil, nil))},
		{"Scale", formatMessage(oneToFour.ValidateScale(nil, nil))},
		{"Scale", formatMessage((&scale.ControlPlane{}).ValidateScale(nil, nil))},
		{"ControlPlane", formatMessage(none.Validate(nil))},
		{"ControlPlane", formatMessage(none.ValidateScale(newScale(newInt32(2)), nil))},
	} {
		if !strings.Contains(tc.got, "Internal error") || !strings.Contains(tc.got, tc.input+" is nil") {
			t.Errorf("a nil %s gives %q", tc.input, tc.got)
		}
	}
	var nothing *scale.Autoscaler
	if web := newAutoscaler(1, 2); nothing.SameTarget(web) || nothing.Targets(web.Target.GroupKind()) {
		t.Error("a nil Autoscaler has a target")
	}
}
