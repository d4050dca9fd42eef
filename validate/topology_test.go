package validate_test

import (
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubevet/kubevet/validate"
)

func TestClusterTopology(t *testing.T) {
	const (
		even, unknown = "403 replicasEvenWithStackedEtcd", "allowed [parentUnknown]"
		templateRef   = "{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: machines}"
		template      = "{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, metadata: {name: machines, namespace: classes}}"
		kubeadmRef    = "controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: main},"
	)
	newCluster := func(spec, replicas string) *unstructured.Unstructured {
		return parseObject(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: edge, namespace: shop},
			spec: {` + spec + ` topology: {classRef: {name: standard, namespace: classes}, controlPlane: {` + replicas + `}}}}`)
	}
	create := func(spec, replicas string) *admissionv1.AdmissionRequest {
		return newRequest(newCluster(spec, replicas), nil)
	}
	withClass := func(spec string) validate.Option {
		return withManifests(template, "{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: standard, namespace: classes}, spec: {"+spec+"}}")
	}
	withPatch := func(patch string) validate.Option {
		return withClass("controlPlane: {templateRef: " + templateRef + "}, patches: [" + patch + "]")
	}
	patchAt := func(path string) validate.Option {
		return withPatch("{definitions: [{jsonPatches: [{path: /spec/template/spec/kubeadmConfigSpec" + path + "}]}]}")
	}
	v1beta1 := parseObject(`{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: edge, namespace: shop},
		spec: {topology: {class: standard, classNamespace: classes, controlPlane: {replicas: 2}}}}`)
	external := newControlPlane("kubeadmConfigSpec: {clusterConfiguration: {etcd: {external: {endpoints: [a]}}}}")
	policy, two := formatPolicy("controlPlane: {}"), create("", "replicas: 2")
	declared := policy + "\ncustomKinds: [{group: cluster.x-k8s.io, kind: Cluster, resource: clusters, replicasPath: spec.topology.controlPlane.replicas}]"
	runAdmissionCases(t, map[string]admissionCase{
		"absent replicas": {policy, withFailingCluster, create("", ""), "allowed"},
		"three":           {policy, withFailingCluster, create("", "replicas: 3"), "allowed"},
		"zero":            {policy, withFailingCluster, create("", "replicas: 0"), "403 replicasNotPositive"},
		"failed Get":      {policy, withFailingCluster, two, unknown},
		"declared":        {declared, withPatch(""), two, even},
		"v1beta1":         {policy, withClass("controlPlane: {ref: " + templateRef + "}"), newRequest(v1beta1, nil), even},
		"unchanged":       {policy, withPatch(""), newRequest(newCluster("", "replicas: 2"), newCluster("", "replicas: 2")), "allowed [replicasEvenWithStackedEtcd]"},

		"control plane is stacked":  {policy, withSnapshot(newControlPlane("")), create(kubeadmRef, "replicas: 2"), even},
		"control plane is external": {policy, withSnapshot(external), create(kubeadmRef, "replicas: 2"), "allowed"},
		"control plane is absent":   {policy, withPatch(""), create(kubeadmRef, "replicas: 2"), unknown},
		"another provider":          {policy, withFailingCluster, create("controlPlaneRef: {kind: TalosControlPlane, name: main},", "replicas: 2"), "allowed"},
		"another provider's class":  {policy, withClass("controlPlane: {templateRef: {kind: RKE2ControlPlaneTemplate, name: a}}"), two, "allowed"},

		"external patch":     {policy, withPatch("{external: {generatePatchesExtension: a}}"), two, unknown},
		"patch inside etcd":  {policy, patchAt("/clusterConfiguration/etcd/external"), two, unknown},
		"patch of an owner":  {policy, patchAt("/clusterConfiguration"), two, unknown},
		"patch of a sibling": {policy, patchAt("/clusterConfiguration/apiServer"), two, even},
	})
}
