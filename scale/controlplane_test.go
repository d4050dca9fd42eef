package scale_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubevet/kubevet/scale"
)

const (
	notPositive = "replicasNotPositive spec.replicas"
	even        = "replicasEvenWithStackedEtcd spec.replicas"
	tooFew      = "replicasTooFewForScaleIn spec.replicas"
)

func TestControlPlaneAndItsScale(t *testing.T) {
	for name, tc := range map[string]struct {
		external, zeroSurge bool
		old                 *int32
		n                   int32
		expected            []string
	}{
		"one":                              {n: 1},
		"three":                            {n: 3},
		"zero is one violation, not three": {n: 0, zeroSurge: true, expected: []string{"deny " + notPositive}},
		"zero with external etcd":          {n: 0, external: true, expected: []string{"deny " + notPositive}},
		"negative":                         {n: -1, expected: []string{"deny " + notPositive}},
		"two with stacked etcd":            {n: 2, expected: []string{"deny " + even}},
		"four with stacked etcd":           {n: 4, zeroSurge: true, expected: []string{"deny " + even}},
		"two with external etcd":           {n: 2, external: true},
		"one with zero surge":              {n: 1, zeroSurge: true, expected: []string{"deny " + tooFew}},
		"two, external, zero surge":        {n: 2, external: true, zeroSurge: true, expected: []string{"deny " + tooFew}},
		"two, stacked, zero surge":         {n: 2, zeroSurge: true, expected: []string{"deny " + even, "deny " + tooFew}},
		"three with zero surge":            {n: 3, zeroSurge: true},
		"still even":                       {old: newInt32(2), n: 2, expected: []string{"warn " + even}},
		"still zero":                       {old: newInt32(0), n: 0, expected: []string{"warn " + notPositive}},
		"still too few":                    {old: newInt32(1), n: 1, zeroSurge: true, expected: []string{"warn " + tooFew}},
		"four to two is a new violation":   {old: newInt32(4), n: 2, expected: []string{"deny " + even}},
		"three to zero":                    {old: newInt32(3), n: 0, expected: []string{"deny " + notPositive}},
		"fixed":                            {old: newInt32(2), n: 3},
	} {
		t.Run(name, func(t *testing.T) {
			newControlPlane := func(n *int32) *scale.ControlPlane {
				if n == nil {
					return nil
				}
				return &scale.ControlPlane{Replicas: *n, ExternalEtcd: tc.external, ZeroSurge: tc.zeroSurge}
			}
			assertFindings(t, formatResult(newControlPlane(&tc.n).Validate(newControlPlane(tc.old))), tc.expected)
			assertFindings(t, formatResult(newControlPlane(newInt32(99)).ValidateScale(newScale(&tc.n), newScale(tc.old))), tc.expected)
		})
	}
}

func TestChangedControlPlaneSettingsCauseNewViolations(t *testing.T) {
	stacked := &scale.ControlPlane{Replicas: 2}
	assertFindings(t, formatResult(stacked.Validate(&scale.ControlPlane{Replicas: 2, ExternalEtcd: true})), []string{"deny " + even})
	assertFindings(t, formatResult((&scale.ControlPlane{Replicas: 2, ZeroSurge: true}).Validate(stacked)), []string{"deny " + tooFew, "warn " + even})
}

func TestControlPlanePath(t *testing.T) {
	c := &scale.ControlPlane{Replicas: 2, ReplicasPath: field.NewPath("spec", "servers")}
	assertFindings(t, formatResult(c.Validate(nil)), []string{"deny replicasEvenWithStackedEtcd spec.servers"})
	assertFindings(t, formatResult(c.ValidateScale(newScale(newInt32(2)), nil)), []string{"deny " + even})
}

func TestNeedsParentExactlyWhenSettingsMatter(t *testing.T) {
	for n := int32(-2); n < 12; n++ {
		strictest, laxest := scale.ControlPlane{Replicas: n, ZeroSurge: true}, scale.ControlPlane{Replicas: n, ExternalEtcd: true}
		if expected := !slices.Equal(formatResult(strictest.Validate(nil)), formatResult(laxest.Validate(nil))); scale.NeedsParent(n) != expected {
			t.Errorf("NeedsParent(%d) = %t", n, !expected)
		}
	}
}

func TestScaleThatNeedsNoParent(t *testing.T) {
	var unknown *scale.ControlPlane
	assertFindings(t, formatResult(unknown.ValidateScale(newScale(newInt32(0)), newScale(newInt32(3)))), []string{"deny " + notPositive})
	assertFindings(t, formatResult(unknown.ValidateScale(newScale(newInt32(5)), newScale(newInt32(3)))), nil)
}

func newKubeadmControlPlane(t *testing.T, version, spec string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	document := "{apiVersion: controlplane.cluster.x-k8s.io/" + version + ", kind: KubeadmControlPlane, spec: {" + spec + "}}"
	if err := yaml.Unmarshal([]byte(document), &u.Object); err != nil {
		t.Fatal(err)
	}
	return u
}

func TestControlPlaneOf(t *testing.T) {
	formatEtcd := func(value string) string { return "kubeadmConfigSpec: {clusterConfiguration: {etcd: " + value + "}}" }
	beta1 := func(surge string) string { return "rolloutStrategy: {rollingUpdate: {maxSurge: " + surge + "}}" }
	beta2 := func(surge string) string { return "rollout: {strategy: {rollingUpdate: {maxSurge: " + surge + "}}}" }
	plain, zeroSurge := scale.ControlPlane{Replicas: 1}, scale.ControlPlane{Replicas: 1, ZeroSurge: true}
	for name, tc := range map[string]struct {
		version, spec string
		expected      scale.ControlPlane
	}{
		"omitted replicas are 1":    {"v1beta2", "", plain},
		"zero is not omitted":       {"v1beta2", "replicas: 0", scale.ControlPlane{}},
		"five replicas":             {"v1beta1", "replicas: 5", scale.ControlPlane{Replicas: 5}},
		"external etcd":             {"v1beta2", formatEtcd("{external: {endpoints: [a]}}"), scale.ControlPlane{Replicas: 1, ExternalEtcd: true}},
		"an empty external":         {"v1beta2", formatEtcd("{external: {}}"), plain},
		"a null external":           {"v1beta1", formatEtcd("{external: null}"), plain},
		"local etcd":                {"v1beta1", formatEtcd("{local: {dataDir: /d}}"), plain},
		"v1beta1 zero surge":        {"v1beta1", beta1("0"), zeroSurge},
		"v1beta2 zero surge":        {"v1beta2", beta2("0"), zeroSurge},
		"a surge of 1":              {"v1beta2", beta2("1"), plain},
		"a surge of 0 as text":      {"v1beta1", beta1(`"0"`), zeroSurge},
		"a surge of 1 as text":      {"v1beta1", beta1(`"1"`), plain},
		"a percentage reads as 0":   {"v1beta2", beta2(`"50%"`), zeroSurge},
		"v1beta1 ignores the other": {"v1beta1", beta2("0"), plain},
		"v1beta2 ignores the other": {"v1beta2", beta1("0"), plain},
	} {
		t.Run(name, func(t *testing.T) {
			obj := newKubeadmControlPlane(t, tc.version, tc.spec)
			got, err := scale.ControlPlaneOf(obj)
			if err != nil || *got != tc.expected {
				t.Errorf("got %+v and %v, expected %+v", got, err, tc.expected)
			}
			if diff := cmp.Diff(newKubeadmControlPlane(t, tc.version, tc.spec), obj); diff != "" {
				t.Errorf("the object changed:\n%s", diff)
			}
		})
	}
}

// KubeadmControlPlane has the shape of Cluster API's type, whose module this one must not import.
type KubeadmControlPlane struct {
	metav1.TypeMeta `json:",inline"`
	Spec            struct {
		Replicas *int32 `json:"replicas,omitempty"`
		Rollout  struct {
			Strategy appsv1.DeploymentStrategy `json:"strategy,omitzero"`
		} `json:"rollout,omitzero"`
		RolloutStrategy appsv1.DeploymentStrategy `json:"rolloutStrategy,omitzero"`
	} `json:"spec"`
}

func (c *KubeadmControlPlane) DeepCopyObject() runtime.Object { panic("the rules copy no object") }

func TestControlPlaneOfATypeWithNoTypeMeta(t *testing.T) {
	var beta1, beta2 KubeadmControlPlane
	zeroSurge := newDeployment(0, "0").Spec.Strategy
	beta1.Spec.Replicas, beta1.Spec.RolloutStrategy = newInt32(2), zeroSurge
	beta2.Spec.Replicas, beta2.Spec.Rollout.Strategy = newInt32(2), zeroSurge
	for _, typed := range []*KubeadmControlPlane{&beta1, &beta2} {
		if got, err := scale.ControlPlaneOf(typed); err != nil || *got != (scale.ControlPlane{Replicas: 2, ZeroSurge: true}) {
			t.Errorf("%+v: got %+v and %v", typed.Spec, got, err)
		}
	}
}

func TestControlPlaneOfRejectsWhatItCannotRead(t *testing.T) {
	otherKind := newKubeadmControlPlane(t, "v1beta2", "")
	otherKind.SetKind("RKE2ControlPlane")
	for cause, obj := range map[string]runtime.Object{
		"nil":              (*unstructured.Unstructured)(nil),
		"Deployment":       &appsv1.Deployment{},
		"RKE2ControlPlane": otherKind,
		"spec.replicas":    newKubeadmControlPlane(t, "v1beta2", "replicas: three"),
		"32 bits":          newKubeadmControlPlane(t, "v1beta2", "replicas: 4294967299"),
	} {
		if got, err := scale.ControlPlaneOf(obj); got != nil || err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %+v and %v, expected an error that names %s", got, err, cause)
		}
	}
}
