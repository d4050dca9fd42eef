package kind

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
)

const clusterGroup, controlPlaneGroup = "cluster.x-k8s.io", "controlplane.cluster.x-k8s.io"

// The kinds of Cluster API. The last two are only looked up.
var (
	KubeadmControlPlane = &Kind{Group: controlPlaneGroup, Kind: "KubeadmControlPlane", Resource: "kubeadmcontrolplanes", Components: []Component{
		{Replicas: path("spec.replicas"), DefaultReplicas: new(int32(1)), Scaled: true, ControlPlane: newKubeadmPaths("spec")},
	}}
	Cluster = &Kind{Group: clusterGroup, Kind: "Cluster", Resource: "clusters", Components: []Component{
		{Replicas: path("spec.topology.controlPlane.replicas"), ControlPlane: &ControlPlanePaths{Builtin: true, InTopology: true}},
	}}
	ClusterClass                = &Kind{Group: clusterGroup, Kind: "ClusterClass", Resource: "clusterclasses"}
	KubeadmControlPlaneTemplate = &Kind{Group: controlPlaneGroup, Kind: "KubeadmControlPlaneTemplate", Resource: "kubeadmcontrolplanetemplates", Components: []Component{
		{ControlPlane: newKubeadmPaths("spec.template.spec")},
	}}
)

// ControlPlanePaths locates the settings of a control plane.
type ControlPlanePaths struct {
	ExternalEtcd *fieldpath.Path
	// MaxSurge has the path in v1beta1, then the path in later versions.
	MaxSurge [2]*fieldpath.Path
	// Builtin is true unless a policy declares the control plane.
	Builtin bool
	// InTopology is true if the settings are in the objects that a Cluster's topology refers to.
	InTopology bool
}

func newKubeadmPaths(spec string) *ControlPlanePaths {
	return &ControlPlanePaths{
		ExternalEtcd: path(spec + ".kubeadmConfigSpec.clusterConfiguration.etcd.external"), Builtin: true,
		MaxSurge: [2]*fieldpath.Path{path(spec + ".rolloutStrategy.rollingUpdate.maxSurge"), path(spec + ".rollout.strategy.rollingUpdate.maxSurge")},
	}
}

// ControlPlaneSettings holds the values at ControlPlanePaths.
type ControlPlaneSettings struct {
	ExternalEtcd bool
	zeroSurge    [2]bool
}

// HasZeroSurge reports whether a rollout removes a machine first. If the API version is "", either path counts.
func (s *ControlPlaneSettings) HasZeroSurge(version string) bool {
	return s.zeroSurge[0] && (version == "v1beta1" || version == "") || s.zeroSurge[1] && version != "v1beta1"
}

// BindControlPlane makes tree read the values at paths into the settings that getSettings returns.
func BindControlPlane[S any](tree *decode.Tree[S], paths *ControlPlanePaths, getSettings func(*S) *ControlPlaneSettings) {
	tree.OnValue(paths.ExternalEtcd, func(s *S, v decode.Value) error { return v.ReadNonEmpty(&getSettings(s).ExternalEtcd) })
	for i, surgePath := range paths.MaxSurge {
		tree.OnValue(surgePath, func(s *S, v decode.Value) error {
			surge := intstr.FromInt32(1)
			err := v.ReadIntOrString(&surge)
			getSettings(s).zeroSurge[i] = surge.IntValue() == 0
			return err
		})
	}
}
