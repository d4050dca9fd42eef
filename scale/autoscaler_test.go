package scale_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/scale"
)

func newAutoscaler(low, high int32) *scale.Autoscaler {
	return &scale.Autoscaler{
		Target: schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}, TargetName: "web",
		MinReplicas: &low, MaxReplicas: high,
	}
}

func newHPA(low, high int32) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
		MinReplicas:    &low, MaxReplicas: high,
	}}
}

func TestAutoscalerOf(t *testing.T) {
	v1 := &autoscalingv1.HorizontalPodAutoscaler{Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
		MinReplicas:    newInt32(2), MaxReplicas: 9,
	}}
	got := []*scale.Autoscaler{
		scale.AutoscalerOf(v1), scale.AutoscalerOf(newHPA(2, 9)), scale.AutoscalerOf((*autoscalingv2.HorizontalPodAutoscaler)(nil)),
	}
	if diff := cmp.Diff([]*scale.Autoscaler{newAutoscaler(2, 9), newAutoscaler(2, 9), nil}, got); diff != "" {
		t.Errorf("v1, v2 and nil (-expected +actual):\n%s", diff)
	}
}

func TestAutoscaler(t *testing.T) {
	const (
		denyMin, warnMin = "deny autoscalerOutOfRange spec.minReplicas", "warn autoscalerOutOfRange spec.minReplicas"
		denyMax, warnMax = "deny autoscalerOutOfRange spec.maxReplicas", "warn autoscalerOutOfRange spec.maxReplicas"
	)
	fromThree := scale.Ranges{{Min: 3, Max: 5}}
	for name, tc := range map[string]struct {
		ranges       scale.Ranges
		old, current *scale.Autoscaler
		expected     []string
	}{
		"the whole range":           {ranges: oneToFour, current: newAutoscaler(1, 4)},
		"too high":                  {ranges: oneToFour, current: newAutoscaler(1, 5), expected: []string{denyMax}},
		"too low":                   {ranges: fromThree, current: newAutoscaler(2, 5), expected: []string{denyMin}},
		"both":                      {ranges: fromThree, current: newAutoscaler(2, 6), expected: []string{denyMin, denyMax}},
		"an omitted minimum is 1":   {ranges: scale.Ranges{{Min: 1, Max: 1}}, current: &scale.Autoscaler{MaxReplicas: 1}},
		"an omitted minimum is low": {ranges: fromThree, current: &scale.Autoscaler{MaxReplicas: 5}, expected: []string{denyMin}},
		"adjacent ranges join":      {ranges: scale.Ranges{{Min: 7, Max: 9}, {Min: 4, Max: 6}, {Min: 1, Max: 3}}, current: newAutoscaler(1, 9)},
		"across a gap":              {ranges: gapped, current: newAutoscaler(1, 12), expected: []string{denyMax}},
		"across a gap of one":       {ranges: scale.Ranges{{Min: 1, Max: 2}, {Min: 4, Max: 5}}, current: newAutoscaler(2, 4), expected: []string{denyMax}},
		"swapped, the minimum high": {ranges: oneToFour, current: newAutoscaler(9, 4), expected: []string{denyMin}},
		"swapped, the maximum low":  {ranges: fromThree, current: newAutoscaler(4, 2), expected: []string{denyMax}},
		"two billion counts":        {ranges: scale.Ranges{{Min: 1, Max: 9}, {Min: 10, Max: math.MaxInt32}}, current: newAutoscaler(1, math.MaxInt32)},
		"unchanged":                 {ranges: fromThree, old: newAutoscaler(1, 9), current: newAutoscaler(1, 9), expected: []string{warnMin, warnMax}},
		"both nearer":               {ranges: fromThree, old: newAutoscaler(1, 9), current: newAutoscaler(2, 7), expected: []string{warnMin, warnMax}},
		"the maximum farther":       {ranges: fromThree, old: newAutoscaler(1, 7), current: newAutoscaler(2, 9), expected: []string{denyMax, warnMin}},
		"the minimum farther":       {ranges: fromThree, old: newAutoscaler(2, 9), current: newAutoscaler(1, 7), expected: []string{denyMin, warnMax}},
		"an old gap":                {ranges: gapped, old: newAutoscaler(4, 10), current: newAutoscaler(1, 12), expected: []string{warnMax}},
		"up across a new gap":       {ranges: gapped, old: newAutoscaler(1, 4), current: newAutoscaler(1, 12), expected: []string{denyMax}},
		"down across a new gap":     {ranges: gapped, old: newAutoscaler(10, 12), current: newAutoscaler(1, 12), expected: []string{denyMax}},
		"an old omitted minimum is 1": {
			ranges: fromThree, old: &scale.Autoscaler{MaxReplicas: 5}, current: &scale.Autoscaler{MinReplicas: newInt32(0), MaxReplicas: 5},
			expected: []string{denyMin},
		},
	} {
		t.Run(name, func(t *testing.T) {
			assertFindings(t, formatResult(tc.ranges.ValidateAutoscaler(tc.current, tc.old)), tc.expected)
		})
	}
}

func TestNewTargetIsACreate(t *testing.T) {
	for name, tc := range map[string]struct {
		edit     func(*scale.Autoscaler)
		expected string
	}{
		"another name":    {func(a *scale.Autoscaler) { a.TargetName = "api" }, "deny"},
		"another kind":    {func(a *scale.Autoscaler) { a.Target.Kind = "StatefulSet" }, "deny"},
		"another group":   {func(a *scale.Autoscaler) { a.Target.Group = "example.com" }, "deny"},
		"another version": {func(a *scale.Autoscaler) { a.Target.Version = "v1beta2" }, "warn"},
		"another case":    {func(a *scale.Autoscaler) { a.Target.Kind = "deployment" }, "warn"},
	} {
		t.Run(name, func(t *testing.T) {
			current := newAutoscaler(1, 9)
			tc.edit(current)
			assertFindings(t, formatResult(oneToFour.ValidateAutoscaler(current, newAutoscaler(1, 9))), []string{tc.expected + " autoscalerOutOfRange spec.maxReplicas"})
		})
	}
}
