package e2e

import (
	"encoding/json"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1" //nolint:staticcheck // Clusters still serve it.
	kcpv1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"    //nolint:staticcheck // Clusters still serve it.
	kcpv1beta2 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/validate"
)

const controlPlaneRule = `
- {name: quorum, controlPlane: {}}`

func formatControlPlaneCRD(versions ...string) string {
	return formatCRD(kcpv1beta2.GroupVersion.Group, "KubeadmControlPlane", "kubeadmcontrolplanes", versions...)
}

var etcdEndpoints = []string{"https://etcd.example.com:2379"}

// controlPlanes make Cluster API's own types, with an empty TypeMeta.
var controlPlanes = map[string]func(name string, expected scale.ControlPlane) client.Object{
	"v1beta1": func(name string, expected scale.ControlPlane) client.Object {
		kcp := &kcpv1beta1.KubeadmControlPlane{Name: name}
		kcp.Spec.Replicas, kcp.Spec.Version = &expected.Replicas, "v1.34.3"
		etcd := bootstrapv1beta1.Etcd{Local: &bootstrapv1beta1.LocalEtcd{DataDir: "/var/lib/etcd"}}
		if expected.ExternalEtcd {
			etcd = bootstrapv1beta1.Etcd{External: &bootstrapv1beta1.ExternalEtcd{Endpoints: etcdEndpoints}}
		}
		kcp.Spec.KubeadmConfigSpec.ClusterConfiguration = &bootstrapv1beta1.ClusterConfiguration{Etcd: etcd}
		if expected.ZeroSurge {
			kcp.Spec.RolloutStrategy = &kcpv1beta1.RolloutStrategy{RollingUpdate: &kcpv1beta1.RollingUpdate{MaxSurge: new(intstr.FromInt32(0))}}
		}
		return kcp
	},
	"v1beta2": func(name string, expected scale.ControlPlane) client.Object {
		kcp := &kcpv1beta2.KubeadmControlPlane{Name: name}
		kcp.Spec.Replicas, kcp.Spec.Version = &expected.Replicas, "v1.34.3"
		if expected.ExternalEtcd {
			kcp.Spec.KubeadmConfigSpec.ClusterConfiguration.Etcd.External.Endpoints = etcdEndpoints
		}
		if expected.ZeroSurge {
			kcp.Spec.Rollout.Strategy.RollingUpdate.MaxSurge = new(intstr.FromInt32(0))
		}
		return kcp
	},
}

func (s *scenario) applyTyped(obj client.Object) request {
	s.Helper()
	gvk, err := apiutil.GVKForObject(obj, scheme.Scheme)
	s.requireNoError(err)
	obj.GetObjectKind().SetGroupVersionKind(gvk)
	document, err := json.Marshal(obj)
	s.requireNoError(err)
	return newApply(string(document))
}

func TestControlPlaneKeepsItsQuorum(t *testing.T) {
	newScenario(t).installCRD(formatControlPlaneCRD("v1beta2", "v1beta1"))
	for version, controlPlane := range controlPlanes {
		t.Run(version, func(t *testing.T) {
			s := newScenario(t)
			s.enforcePolicy("rules:" + passingRule + controlPlaneRule)
			resource := "kubeadmcontrolplanes." + version + "." + kcpv1beta2.GroupVersion.Group
			scaleTo := func(name, replicas string) request {
				return newRequest("scale", resource, name, "--replicas="+replicas)
			}
			s.expectAllowed(
				s.applyTyped(controlPlane("stacked", scale.ControlPlane{Replicas: 3})),
				s.applyTyped(controlPlane("external", scale.ControlPlane{Replicas: 3, ExternalEtcd: true})),
				s.applyTyped(controlPlane("in-place", scale.ControlPlane{Replicas: 3, ZeroSurge: true})),
				newApply(formatManifest(kcpv1beta2.GroupVersion.Group+"/"+version, "KubeadmControlPlane", "uncounted", "version: v1.34.3")),
				scaleTo("external", "2"), scaleTo("stacked", "1"), scaleTo("stacked", "5"),
			)
			s.expectField(resource+"/external", ".spec.replicas", "2")
			s.expectDeniedOnlyWithRule(
				scaleTo("stacked", "0").withStderr("[replicasNotPositive]"),
				scaleTo("external", "0").withStderr("[replicasNotPositive]"),
				scaleTo("uncounted", "0").withStderr("[replicasNotPositive]"),
				scaleTo("stacked", "2").withStderr("[replicasEvenWithStackedEtcd]"),
				scaleTo("in-place", "1").withStderr("[replicasTooFewForScaleIn]"),
				s.applyTyped(controlPlane("even", scale.ControlPlane{Replicas: 2})).withStderr("[replicasEvenWithStackedEtcd]"),
			)
		})
	}
}

func newValidator(t *testing.T, policy string) *validate.Validator {
	t.Helper()
	parsed, err := validate.ParsePolicy([]byte(policy))
	if err != nil {
		t.Fatal(err)
	}
	validator, err := validate.New(parsed)
	if err != nil {
		t.Fatal(err)
	}
	return validator
}

func listReasons(errs field.ErrorList) (reasons []string) {
	for _, err := range errs {
		reasons = append(reasons, err.Origin)
	}
	return reasons
}

func TestTypedControlPlanesNeedNoTypeMeta(t *testing.T) {
	validator := newValidator(t, "rules:"+controlPlaneRule)
	for version, controlPlane := range controlPlanes {
		for expected, reasons := range map[scale.ControlPlane][]string{
			{Replicas: 3}:                     nil,
			{Replicas: 2, ExternalEtcd: true}: nil,
			{Replicas: 0}:                     {scale.ReasonNotPositive},
			{Replicas: 2}:                     {scale.ReasonEvenWithStackedEtcd},
			{Replicas: 1, ZeroSurge: true}:    {scale.ReasonTooFewForScaleIn},
		} {
			obj := controlPlane("main", expected)
			if got, err := scale.ControlPlaneOf(obj); err != nil || *got != expected {
				t.Errorf("%s: ControlPlaneOf gave %+v and %v, expected %+v", version, got, err, expected)
			}
			if result, err := validator.Check(t.Context(), obj); err != nil || !slices.Equal(listReasons(result.Errors()), reasons) {
				t.Errorf("%s %+v: Check gave %v and %v, expected %q", version, expected, result.Findings, err, reasons)
			}
		}
	}
}
