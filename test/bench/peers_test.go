package bench

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/crdshadow"
	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/storage"
)

// The timed rows reach few branches. These show that the peers do the rest of the job that they are said to do.
func TestPeersAgreeBeyondTheTimedRows(t *testing.T) {
	type kcp = controlplanev1.KubeadmControlPlane
	surge := func(value intstr.IntOrString) func(*appsv1.Deployment) {
		return func(d *appsv1.Deployment) { d.Spec.Strategy.RollingUpdate.MaxSurge = &value }
	}
	expression := func(operator metav1.LabelSelectorOperator, values ...string) func(*appsv1.Deployment) {
		return func(d *appsv1.Deployment) {
			getFirstTerm(d).LabelSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: "app.kubernetes.io/name", Operator: operator, Values: values},
			}}
		}
	}
	testRows(t, []row{
		replicasRule.newRow("omitted", pass, func(d *appsv1.Deployment) { d.Spec.Replicas = nil }),
		replicasRule.newRow("zero", scale.ReasonOutOfRange, func(d *appsv1.Deployment) { *d.Spec.Replicas = 0 }),
		replicasRule.newRow("surge of 4", pass, surge(intstr.FromInt32(4))),
		replicasRule.newRow("surge of 30", scale.ReasonSurgeOutOfRange, surge(intstr.FromInt32(30))),
		replicasRule.newRow("surge of 200 percent", scale.ReasonSurgeOutOfRange, surge(intstr.FromString("200%"))),

		controlPlaneRule.newRow("zero", scale.ReasonNotPositive, func(c *kcp) { *c.Spec.Replicas = 0 }),
		controlPlaneRule.newRow("external etcd", pass, func(c *kcp) {
			*c.Spec.Replicas = 2
			c.Spec.KubeadmConfigSpec.ClusterConfiguration.Etcd.External.Endpoints = []string{"https://etcd.example.com"}
		}),
		controlPlaneRule.newRow("scale-in", scale.ReasonTooFewForScaleIn, func(c *kcp) {
			*c.Spec.Replicas, *c.Spec.Rollout.Strategy.RollingUpdate.MaxSurge = 1, intstr.FromInt32(0)
		}),

		affinityRule.newRow("no term", affinity.ReasonSpreadMissing, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Affinity = nil }),
		affinityRule.newRow("one replica", pass, func(d *appsv1.Deployment) { *d.Spec.Replicas, d.Spec.Template.Spec.Affinity = 1, nil }),
		affinityRule.newRow("required", pass, func(d *appsv1.Deployment) {
			required := []corev1.PodAffinityTerm{*getFirstTerm(d)}
			d.Spec.Template.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
		}),
		affinityRule.newRow("key", affinity.ReasonTopologyKeyMismatch, func(d *appsv1.Deployment) { getFirstTerm(d).TopologyKey = "zone" }),
		affinityRule.newRow("own namespace", pass, func(d *appsv1.Deployment) { getFirstTerm(d).Namespaces = []string{"shop"} }),
		affinityRule.newRow("other namespace", affinity.ReasonNamespaceNotSelected, func(d *appsv1.Deployment) { getFirstTerm(d).Namespaces = []string{"web"} }),
		affinityRule.newRow("In", pass, expression(metav1.LabelSelectorOpIn, "checkout")),
		affinityRule.newRow("NotIn", affinity.ReasonSelectorMismatch, expression(metav1.LabelSelectorOpNotIn, "checkout")),
		affinityRule.newRow("Exists", pass, expression(metav1.LabelSelectorOpExists)),
		affinityRule.newRow("DoesNotExist", affinity.ReasonSelectorMismatch, expression(metav1.LabelSelectorOpDoesNotExist)),

		storageRule.newRow("annotation", storage.ReasonDenied, func(s *appsv1.StatefulSet) {
			s.Spec.VolumeClaimTemplates[0].Annotations = map[string]string{corev1.BetaStorageClassAnnotation: deniedClass}
		}),
		storageRule.newRow("ephemeral", storage.ReasonDenied, func(s *appsv1.StatefulSet) {
			claim := &corev1.PersistentVolumeClaimTemplate{Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new(deniedClass)}}
			s.Spec.Template.Spec.Volumes = []corev1.Volume{
				{Name: "scratch", Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: claim}},
			}
		}),

		crdShadowRule.newRow("group alone", crdshadow.ReasonGroupVersionShadowsBuiltin, func(c *crd) { c.Spec.Group = "apps" }),
		crdShadowRule.newRow("category", crdshadow.ReasonNameShadowsBuiltin, func(c *crd) { c.Spec.Names.Categories = []string{"pods"} }),
	})
}

func TestLargeCRDIsAbout500KB(t *testing.T) {
	if size := len(encodeJSON(newLargeCRD())); size < 480e3 || size > 520e3 {
		t.Errorf("it has %d bytes", size)
	}
}
