package property

import (
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/kubevet/kubevet/validate"
)

// kind makes objects of one Go type from those fields of a testObject that the type has.
type kind struct {
	schema.GroupVersionKind
	resource           string
	hasScale, hasClaim bool
	build              func(d *testObject) runtime.Object
}

func (k *kind) GoString() string { return k.String() }

func (k *kind) getGVR() schema.GroupVersionResource { return k.GroupVersion().WithResource(k.resource) }

func (k *kind) isAutoscaler() bool { return strings.HasSuffix(k.Kind, "Autoscaler") }

func (k *kind) newReference(name string) autoscalingv2.CrossVersionObjectReference {
	return autoscalingv2.CrossVersionObjectReference{APIVersion: k.GroupVersion().String(), Kind: k.Kind, Name: name}
}

const controlPlaneGroup = "controlplane.cluster.x-k8s.io"

var customKinds = []validate.CustomKind{
	{
		Group: "example.com", Kind: "Rollout", Resource: "rollouts",
		ReplicasPath: "spec.size", PodTemplatePath: "spec.pods", Controllers: []string{"rollout-controller"},
	},
	// This one shares the name of a built-in, and has other field paths.
	{Group: "example.com", Kind: "StatefulSet", Resource: "statefulsets", ReplicasPath: "spec.size", ClaimTemplatesPath: "spec.claims"},
	{
		Group: "example.com", Kind: "Search", Resource: "searches", Controllers: []string{"search-controller"},
		ReplicasPath: "spec.size", AffinityPath: "spec.pods.spec.affinity", PodLabelsPath: "metadata.labels",
		Components: []validate.Component{{Path: "spec.claims[*]", KeyPath: "metadata.name", StorageClassPaths: []string{"spec.storageClassName"}}},
	},
	{
		Group: "example.com", Kind: "Autoscaler", Resource: "autoscalers", Controllers: []string{"autoscaler-controller"},
		Autoscaler: &validate.AutoscalerPaths{TargetRefPath: "spec.scaleTargetRef", MinReplicasPath: "spec.minReplicas", MaxReplicasPath: "spec.maxReplicas"},
	},
	{Group: controlPlaneGroup, Kind: "KubeadmControlPlane", Resource: "kubeadmcontrolplanes"},
}

func parseGVK(apiVersion, kind string) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind)
}

var kinds = []*kind{
	{parseGVK("apps/v1", "Deployment"), "deployments", true, true, func(d *testObject) runtime.Object {
		strategy := appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: d.surge}}
		return &appsv1.Deployment{ObjectMeta: d.meta, Spec: appsv1.DeploymentSpec{
			Replicas: d.replicas, Template: d.buildTemplate(), Strategy: strategy, Paused: d.isPaused,
		}}
	}},
	{parseGVK("apps/v1", "StatefulSet"), "statefulsets", true, true, func(d *testObject) runtime.Object {
		return &appsv1.StatefulSet{ObjectMeta: d.meta, Spec: appsv1.StatefulSetSpec{
			Replicas: d.replicas, Template: d.buildTemplate(), VolumeClaimTemplates: d.claims, Ordinals: d.ordinals,
		}}
	}},
	{parseGVK("apps/v1", "ReplicaSet"), "replicasets", true, true, func(d *testObject) runtime.Object {
		return &appsv1.ReplicaSet{ObjectMeta: d.meta, Spec: appsv1.ReplicaSetSpec{Replicas: d.replicas, Template: d.buildTemplate()}}
	}},
	{parseGVK("v1", "ReplicationController"), "replicationcontrollers", true, true, func(d *testObject) runtime.Object {
		template := d.buildTemplate()
		return &corev1.ReplicationController{ObjectMeta: d.meta, Spec: corev1.ReplicationControllerSpec{Replicas: d.replicas, Template: &template}}
	}},
	{parseGVK("example.com/v1", "Rollout"), "rollouts", true, true, buildWorkload},
	{parseGVK("example.com/v1", "StatefulSet"), "statefulsets", true, true, buildWorkload},
	{parseGVK("example.com/v1", "Search"), "searches", true, true, buildWorkload},
	{parseGVK(controlPlaneGroup+"/v1beta1", "KubeadmControlPlane"), "kubeadmcontrolplanes", true, false, buildControlPlane},
	{parseGVK(controlPlaneGroup+"/v1beta2", "KubeadmControlPlane"), "kubeadmcontrolplanes", true, false, buildControlPlane},
	{parseGVK("v1", "PersistentVolumeClaim"), "persistentvolumeclaims", false, true, func(d *testObject) runtime.Object {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: d.meta, Spec: d.claim.Spec}
		claim.Annotations = d.claim.Annotations
		return claim
	}},
	{parseGVK("apps/v1", "DaemonSet"), "daemonsets", false, true, func(d *testObject) runtime.Object {
		return &appsv1.DaemonSet{ObjectMeta: d.meta, Spec: appsv1.DaemonSetSpec{Template: d.buildTemplate()}}
	}},
	{parseGVK("batch/v1", "Job"), "jobs", false, true, func(d *testObject) runtime.Object {
		return &batchv1.Job{ObjectMeta: d.meta, Spec: batchv1.JobSpec{Template: d.buildTemplate()}}
	}},
	{parseGVK("batch/v1", "CronJob"), "cronjobs", false, true, func(d *testObject) runtime.Object {
		job := batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: d.buildTemplate()}}
		return &batchv1.CronJob{ObjectMeta: d.meta, Spec: batchv1.CronJobSpec{JobTemplate: job}}
	}},
	{parseGVK("v1", "Pod"), "pods", false, true, func(d *testObject) runtime.Object {
		return &corev1.Pod{ObjectMeta: d.meta, Spec: d.buildTemplate().Spec}
	}},
	{parseGVK("v1", "PodTemplate"), "podtemplates", false, true, func(d *testObject) runtime.Object {
		return &corev1.PodTemplate{ObjectMeta: d.meta, Template: d.buildTemplate()}
	}},
	{parseGVK("autoscaling/v1", "HorizontalPodAutoscaler"), "horizontalpodautoscalers", false, false, func(d *testObject) runtime.Object {
		return &autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: d.meta, Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv1.CrossVersionObjectReference(d.target), MinReplicas: d.replicas, MaxReplicas: d.getReplicas() + d.replicaSpan,
		}}
	}},
	{parseGVK("autoscaling/v2", "HorizontalPodAutoscaler"), "horizontalpodautoscalers", false, false, func(d *testObject) runtime.Object {
		return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: d.meta, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: d.target, MinReplicas: d.replicas, MaxReplicas: d.getReplicas() + d.replicaSpan,
		}}
	}},
	{parseGVK("example.com/v1", "Autoscaler"), "autoscalers", false, false, func(d *testObject) runtime.Object {
		return newCustomObject(d, autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: d.target, MinReplicas: d.replicas, MaxReplicas: d.getReplicas() + d.replicaSpan,
		})
	}},
	{parseGVK("v1", "ConfigMap"), "configmaps", false, false, func(d *testObject) runtime.Object {
		return &corev1.ConfigMap{ObjectMeta: d.meta, Data: d.labels}
	}},
	{parseGVK("apiextensions.k8s.io/v1", "CustomResourceDefinition"), "customresourcedefinitions", false, false, func(d *testObject) runtime.Object {
		definition := newCustomObject(d, d.definition)
		definition.Namespace = ""
		return definition
	}},
}

// custom is a Go type that the library has never seen, as a CRD's author would write it.
type custom[Spec any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

func (c *custom[Spec]) DeepCopyObject() runtime.Object {
	clone := new(custom[Spec])
	utilruntime.Must(json.Unmarshal(must(json.Marshal(c)), clone))
	return clone
}

func newCustomObject[Spec any](d *testObject, spec Spec) *custom[Spec] {
	c := &custom[Spec]{ObjectMeta: d.meta, Spec: spec}
	c.SetGroupVersionKind(d.kind.GroupVersionKind)
	return c
}

type workloadSpec struct {
	Size   *int32                         `json:"size,omitempty"`
	Pods   corev1.PodTemplateSpec         `json:"pods"`
	Claims []corev1.PersistentVolumeClaim `json:"claims,omitempty"`
	// Replicas has a name that built-ins use, and another type.
	Replicas string `json:"replicas"`
}

func buildWorkload(d *testObject) runtime.Object {
	return newCustomObject(d, workloadSpec{Size: d.replicas, Pods: d.buildTemplate(), Claims: d.claims, Replicas: "many"})
}

type rolloutStrategy struct {
	RollingUpdate struct {
		MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
	} `json:"rollingUpdate"`
}

type controlPlaneSpec struct {
	Replicas *int32 `json:"replicas,omitempty"`
	Config   struct {
		Cluster struct {
			Etcd struct {
				External struct {
					Endpoints []string `json:"endpoints,omitempty"`
				} `json:"external"`
			} `json:"etcd"`
		} `json:"clusterConfiguration"`
	} `json:"kubeadmConfigSpec"`
	V1beta1 rolloutStrategy `json:"rolloutStrategy,omitzero"`
	V1beta2 struct {
		Strategy rolloutStrategy `json:"strategy"`
	} `json:"rollout,omitzero"`
}

func buildControlPlane(d *testObject) runtime.Object {
	spec := controlPlaneSpec{Replicas: d.replicas}
	spec.Config.Cluster.Etcd.External.Endpoints = d.etcdEndpoints
	if d.kind.Version == "v1beta1" {
		spec.V1beta1.RollingUpdate.MaxSurge = d.surge
	} else {
		spec.V1beta2.Strategy.RollingUpdate.MaxSurge = d.surge
	}
	return newCustomObject(d, spec)
}

type definitionSpec struct {
	Group string `json:"group"`
	Names struct {
		Kind       string   `json:"kind"`
		Plural     string   `json:"plural"`
		ShortNames []string `json:"shortNames,omitempty"`
		Categories []string `json:"categories,omitempty"`
	} `json:"names"`
	Versions []definitionVersion `json:"versions"`
}

type definitionVersion struct {
	Name   string `json:"name"`
	Served bool   `json:"served"`
}
