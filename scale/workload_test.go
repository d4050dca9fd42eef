package scale_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/scale"
)

const surgePath = "spec.strategy.rollingUpdate.maxSurge"

func newDeployment(replicas int32, maxSurge string) *appsv1.Deployment {
	d := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: &replicas}}
	if maxSurge != "" {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.Parse(maxSurge))}
	}
	return d
}

func TestWorkloadOf(t *testing.T) {
	seven := &scale.Workload{Replicas: newInt32(7)}
	for name, tc := range map[string]struct{ got, expected *scale.Workload }{
		"Deployment":            {scale.WorkloadOf(newDeployment(7, "")), seven},
		"with a surge":          {scale.WorkloadOf(newDeployment(7, "2")), &scale.Workload{Replicas: newInt32(7), MaxSurge: new(intstr.FromInt32(2))}},
		"StatefulSet":           {scale.WorkloadOf(&appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Replicas: newInt32(7)}}), seven},
		"ReplicaSet":            {scale.WorkloadOf(&appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Replicas: newInt32(7)}}), seven},
		"ReplicationController": {scale.WorkloadOf(&corev1.ReplicationController{Spec: corev1.ReplicationControllerSpec{Replicas: newInt32(7)}}), seven},
		"omitted replicas":      {scale.WorkloadOf(&appsv1.Deployment{}), &scale.Workload{}},
		"nil":                   {scale.WorkloadOf((*appsv1.Deployment)(nil)), nil},
	} {
		if diff := cmp.Diff(tc.expected, tc.got); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", name, diff)
		}
	}
}

func TestOmittedReplicasDefaultToOne(t *testing.T) {
	omitted, fromThree := &scale.Workload{}, scale.Ranges{{Min: 3, Max: 5}}
	deny, warn := []string{"deny replicasOutOfRange spec.replicas"}, []string{"warn replicasOutOfRange spec.replicas"}
	assertFindings(t, formatResult(scale.Ranges{{Min: 1, Max: 1}}.ValidateWorkload(omitted, nil)), nil)
	assertFindings(t, formatResult(fromThree.ValidateWorkload(omitted, nil)), deny)
	assertFindings(t, formatResult(fromThree.ValidateWorkload(omitted, &scale.Workload{Replicas: newInt32(1)})), warn)
	assertFindings(t, formatResult(fromThree.ValidateWorkload(&scale.Workload{Replicas: newInt32(0)}, omitted)), deny)
	assertFindings(t, formatResult(fromThree.ValidateWorkload(&scale.Workload{Replicas: newInt32(2)}, omitted)), warn)
}

func TestSurge(t *testing.T) {
	deny, warn := []string{"deny surgeOutOfRange " + surgePath}, []string{"warn surgeOutOfRange " + surgePath}
	for name, tc := range map[string]struct {
		ranges       scale.Ranges
		old, current *appsv1.Deployment
		expected     []string
	}{
		"100%":                        {ranges: oneToFour, current: newDeployment(4, "100%")},
		"101%":                        {ranges: oneToFour, current: newDeployment(4, "101%"), expected: deny},
		"the highest count":           {ranges: oneToFour, current: newDeployment(1, "4")},
		"above the highest count":     {ranges: oneToFour, current: newDeployment(4, "5"), expected: deny},
		"the highest of all ranges":   {ranges: gapped, current: newDeployment(1, "12")},
		"above all ranges":            {ranges: gapped, current: newDeployment(1, "13"), expected: deny},
		"a range of one count":        {ranges: scale.Ranges{{Min: 6, Max: 6}}, current: newDeployment(6, "6")},
		"an inverted range":           {ranges: scale.Ranges{{Min: 1, Max: 4}, {Min: 90, Max: 50}}, current: newDeployment(1, "40"), expected: deny},
		"at a count of zero":          {ranges: scale.Ranges{{Max: 4}}, current: newDeployment(0, "30"), expected: deny},
		"where only zero is allowed":  {ranges: scale.Ranges{{Max: 0}}, current: newDeployment(0, "200%"), expected: deny},
		"a percentage that overflows": {ranges: oneToFour, current: newDeployment(1, "99999999999999999999999%"), expected: deny},
		"added":                       {ranges: oneToFour, old: newDeployment(4, ""), current: newDeployment(4, "30"), expected: deny},
		"raised from within":          {ranges: oneToFour, old: newDeployment(4, "1"), current: newDeployment(4, "5"), expected: deny},
		"raised further":              {ranges: oneToFour, old: newDeployment(4, "30"), current: newDeployment(4, "31"), expected: deny},
		"unchanged":                   {ranges: oneToFour, old: newDeployment(3, "30"), current: newDeployment(4, "30"), expected: warn},
		"lowered":                     {ranges: oneToFour, old: newDeployment(4, "30"), current: newDeployment(4, "29"), expected: warn},
		"a percentage lowered":        {ranges: oneToFour, old: newDeployment(4, "300%"), current: newDeployment(4, "200%"), expected: warn},
		"30 pods lowered to 200%":     {ranges: oneToFour, old: newDeployment(4, "30"), current: newDeployment(4, "200%"), expected: warn},
		"200% raised to 9 pods":       {ranges: oneToFour, old: newDeployment(4, "200%"), current: newDeployment(4, "9"), expected: deny},
		"200% lowered to 7 pods":      {ranges: oneToFour, old: newDeployment(4, "200%"), current: newDeployment(4, "7"), expected: warn},
		"beside invalid replicas": {
			ranges: oneToFour, current: newDeployment(5, "30"), expected: []string{"deny replicasOutOfRange spec.replicas", deny[0]},
		},
		"beside old invalid replicas": {
			ranges: oneToFour, old: newDeployment(5, ""), current: newDeployment(5, "30"), expected: []string{deny[0], "warn replicasOutOfRange spec.replicas"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			assertFindings(t, formatResult(tc.ranges.ValidateWorkload(scale.WorkloadOf(tc.current), scale.WorkloadOf(tc.old))), tc.expected)
		})
	}
}

func TestWorkloadIsReportedAtItsOwnPaths(t *testing.T) {
	w := &scale.Workload{
		Replicas: newInt32(5), ReplicasPath: field.NewPath("spec", "size"),
		MaxSurge: new(intstr.FromInt32(9)), MaxSurgePath: field.NewPath("spec", "canary", "extra"),
	}
	assertFindings(t, formatResult(oneToFour.ValidateWorkload(w, nil)), []string{"deny replicasOutOfRange spec.size", "deny surgeOutOfRange spec.canary.extra"})
}
