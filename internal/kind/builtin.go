package kind

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

var path = fieldpath.MustParse

// The kinds that need no declaration.
var (
	Deployment            = newWorkload("apps", "Deployment", "deployments", Component{MaxSurge: path("spec.strategy.rollingUpdate.maxSurge")})
	StatefulSet           = newWorkload("apps", "StatefulSet", "statefulsets", Component{ClaimTemplates: path("spec.volumeClaimTemplates"), ImmutableClaims: true})
	ReplicaSet            = newWorkload("apps", "ReplicaSet", "replicasets", Component{})
	ReplicationController = newWorkload("", "ReplicationController", "replicationcontrollers", Component{})
	DaemonSet             = newKind("apps", "DaemonSet", "daemonsets", Component{Volumes: path("spec.template.spec.volumes")})
	Job                   = newKind("batch", "Job", "jobs", Component{Volumes: path("spec.template.spec.volumes"), ImmutableVolumes: true})
	CronJob               = newKind("batch", "CronJob", "cronjobs", Component{Volumes: path("spec.jobTemplate.spec.template.spec.volumes")})
	Pod                   = newKind("", "Pod", "pods", Component{Volumes: path("spec.volumes"), ImmutableVolumes: true})
	PodTemplate           = newKind("", "PodTemplate", "podtemplates", Component{Template: path("template"), Volumes: path("template.spec.volumes")})
	PersistentVolumeClaim = newKind("", "PersistentVolumeClaim", "persistentvolumeclaims", Component{Claim: path(""), ImmutableClaims: true})

	HorizontalPodAutoscaler = &Kind{
		Group: "autoscaling", Version: "v1", Kind: "HorizontalPodAutoscaler", Resource: "horizontalpodautoscalers",
		Autoscaler: &Autoscaler{TargetRef: path("spec.scaleTargetRef"), MinReplicas: path("spec.minReplicas"), MaxReplicas: path("spec.maxReplicas")},
	}
	Definition = &Kind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition", Resource: "customresourcedefinitions", ClusterScoped: true}

	// No check validates these on their own: they are read on behalf of another object.
	Scale        = newKind("autoscaling", "Scale", "", Component{Replicas: path("spec.replicas"), DefaultReplicas: new(int32(0))})
	Namespace    = &Kind{Version: "v1", Kind: "Namespace", Resource: "namespaces", ClusterScoped: true}
	StorageClass = &Kind{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass", Resource: "storageclasses", ClusterScoped: true}
)

// ListBuiltins returns the kinds that the checks validate without a declaration.
func ListBuiltins() []*Kind {
	return []*Kind{
		Deployment, StatefulSet, ReplicaSet, ReplicationController, DaemonSet, Job, CronJob, Pod, PodTemplate,
		PersistentVolumeClaim, HorizontalPodAutoscaler, Definition, KubeadmControlPlane, Cluster,
	}
}

func newKind(group, kind, resource string, c Component) *Kind {
	return &Kind{Group: group, Version: "v1", Kind: kind, Resource: resource, Components: []Component{c}}
}

func newWorkload(group, kind, resource string, c Component) *Kind {
	c.Replicas, c.DefaultReplicas, c.Scaled = path("spec.replicas"), new(int32(1)), true
	c.Template, c.Volumes, c.ControllerKind = path("spec.template"), path("spec.template.spec.volumes"), kind
	return newKind(group, kind, resource, c)
}

// Typed points to the fields of an object of k8s.io/api. Those that its kind lacks are nil.
type Typed struct {
	Meta *metav1.ObjectMeta
	// Replicas is also an autoscaler's minimum.
	Replicas       *int32
	Template       *corev1.PodTemplateSpec
	PodSpec        *corev1.PodSpec
	Selector       *metav1.LabelSelector
	SelectorLabels map[string]string
	Deployment     *appsv1.DeploymentSpec
	StatefulSet    *appsv1.StatefulSetSpec
	Claim          *corev1.PersistentVolumeClaimSpec
	Target         *autoscalingv2.CrossVersionObjectReference
	MaxReplicas    *int32
}

// Read fills a zero Typed and returns the kind of obj, or nil for a type that it does not know. obj must not be a nil
// pointer. This is the only type switch over k8s.io/api.
func (t *Typed) Read(obj runtime.Object) *Kind {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		t.Meta, t.Replicas, t.Template, t.Selector, t.Deployment = &obj.ObjectMeta, obj.Spec.Replicas, &obj.Spec.Template, obj.Spec.Selector, &obj.Spec
		return Deployment
	case *appsv1.StatefulSet:
		t.Meta, t.Replicas, t.Template, t.Selector, t.StatefulSet = &obj.ObjectMeta, obj.Spec.Replicas, &obj.Spec.Template, obj.Spec.Selector, &obj.Spec
		return StatefulSet
	case *appsv1.ReplicaSet:
		t.Meta, t.Replicas, t.Template, t.Selector = &obj.ObjectMeta, obj.Spec.Replicas, &obj.Spec.Template, obj.Spec.Selector
		return ReplicaSet
	case *corev1.ReplicationController:
		t.Meta, t.Replicas, t.SelectorLabels = &obj.ObjectMeta, obj.Spec.Replicas, obj.Spec.Selector
		if template := obj.Spec.Template; template != nil {
			if t.PodSpec = &template.Spec; !IsEmptyTemplate(template) {
				t.Template = template
			}
		}
		return ReplicationController
	case *appsv1.DaemonSet:
		t.Meta, t.PodSpec = &obj.ObjectMeta, &obj.Spec.Template.Spec
		return DaemonSet
	case *batchv1.Job:
		t.Meta, t.PodSpec = &obj.ObjectMeta, &obj.Spec.Template.Spec
		return Job
	case *batchv1.CronJob:
		t.Meta, t.PodSpec = &obj.ObjectMeta, &obj.Spec.JobTemplate.Spec.Template.Spec
		return CronJob
	case *corev1.Pod:
		t.Meta, t.PodSpec = &obj.ObjectMeta, &obj.Spec
		return Pod
	case *corev1.PodTemplate:
		t.Meta, t.Template = &obj.ObjectMeta, &obj.Template
		return PodTemplate
	case *corev1.PersistentVolumeClaim:
		t.Meta, t.Claim = &obj.ObjectMeta, &obj.Spec
		return PersistentVolumeClaim
	case *autoscalingv1.HorizontalPodAutoscaler:
		t.Meta, t.Replicas, t.MaxReplicas = &obj.ObjectMeta, obj.Spec.MinReplicas, &obj.Spec.MaxReplicas
		t.Target = (*autoscalingv2.CrossVersionObjectReference)(&obj.Spec.ScaleTargetRef)
		return HorizontalPodAutoscaler
	case *autoscalingv2.HorizontalPodAutoscaler:
		t.Meta, t.Replicas, t.MaxReplicas, t.Target = &obj.ObjectMeta, obj.Spec.MinReplicas, &obj.Spec.MaxReplicas, &obj.Spec.ScaleTargetRef
		return HorizontalPodAutoscaler
	case *autoscalingv1.Scale:
		t.Meta, t.Replicas = &obj.ObjectMeta, &obj.Spec.Replicas
		return Scale
	case *corev1.Namespace:
		t.Meta = &obj.ObjectMeta
		return Namespace
	}
	return nil
}

// GetVolumes returns the volumes of the pod or pod template.
func (t *Typed) GetVolumes() []corev1.Volume {
	switch {
	case t.Template != nil:
		return t.Template.Spec.Volumes
	case t.PodSpec != nil:
		return t.PodSpec.Volumes
	}
	return nil
}

// IsControlledReplicaSet reports whether an object of kind k with these owners is a ReplicaSet with a controller owner.
func IsControlledReplicaSet(k *Kind, owners []metav1.OwnerReference) bool {
	return k == ReplicaSet && slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		return owner.Controller != nil && *owner.Controller
	})
}

// IsEmptyTemplate reports whether a template has no labels, containers or scheduling fields, which is how Go types
// write an absent one.
func IsEmptyTemplate(t *corev1.PodTemplateSpec) bool {
	return len(t.Labels)+len(t.Spec.Containers)+len(t.Spec.TopologySpreadConstraints) == 0 && t.Spec.NodeName == "" &&
		(t.Spec.Affinity == nil || t.Spec.Affinity.PodAntiAffinity == nil)
}
