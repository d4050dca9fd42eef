package property

import (
	"encoding/json"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"
)

// testObject holds the fields of an object of any kind. Copies share memory, so a field is replaced, never modified in place.
type testObject struct {
	kind *kind
	meta metav1.ObjectMeta

	replicas      *int32
	surge         *intstr.IntOrString
	ordinals      *appsv1.StatefulSetOrdinals
	etcdEndpoints []string
	target        autoscalingv2.CrossVersionObjectReference
	isPaused      bool
	replicaSpan   int32

	labels      map[string]string
	pod         corev1.PodSpec
	required    []corev1.PodAffinityTerm
	preferred   []corev1.PodAffinityTerm
	constraints []corev1.TopologySpreadConstraint

	claim             corev1.PersistentVolumeClaim
	claims, ephemeral []corev1.PersistentVolumeClaim

	definition definitionSpec
}

func drawKind(t *rapid.T, isEligible func(*kind) bool) *kind {
	candidates := slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return !isEligible(k) })
	return candidates[drawUniform(t, "kind", len(candidates))]
}

func isAnyKind(*kind) bool               { return true }
func isScalable(k *kind) bool            { return k.hasScale }
func hasClaims(k *kind) bool             { return k.hasClaim }
func (d *testObject) getReplicas() int32 { return ptr.Deref(d.replicas, 1) }
func (d *testObject) isOwned() bool {
	return d.kind.Kind == "ReplicaSet" && len(d.meta.OwnerReferences) > 0
}

// fieldGenerators each draw one group of fields.
var fieldGenerators = []func(*rapid.T, *testObject){drawLabels, drawReplicaRange, drawSettings, drawPods, drawTerms, drawClaims, drawDefinition}

func drawObject(t *rapid.T, k *kind) *testObject {
	d := &testObject{kind: k, meta: metav1.ObjectMeta{Name: drawName(t), Namespace: drawOneOf(t, "namespace", "shop", "team-a", "team-b"), UID: "1"}}
	d.meta.OwnerReferences = drawOptional(t, 4, "owner", newOwners("apps/v1", "Deployment"), newOwners("example.com/v1", "Rollout"),
		newOwners("example.com/v1", "Search"), newOwners("example.com/v1", "Autoscaler"), newOwners("example.com.other/v1", "Rollout"))
	d.meta.ManagedFields = drawOptional(t, 2, "managed fields",
		[]metav1.ManagedFieldsEntry{{}, {FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:storageClassName":{}}}`)}},
		[]metav1.ManagedFieldsEntry{{FieldsV1: metav1.NewFieldsV1(`{"f:spec":{}}`)}})
	for _, draw := range fieldGenerators {
		draw(t, d)
	}
	return d
}

func drawName(t *rapid.T) string { return drawOneOf(t, "name", "web", "db") }

func newOwners(apiVersion, kindName string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kindName, Name: "web", Controller: new(true)}}
}

func drawLabels(t *rapid.T, d *testObject) {
	d.meta.Labels = drawOneOf(t, "object labels", map[string]string{"tier": "back"}, nil, map[string]string{"tier": "front", "app": "web"}, map[string]string{"tier": ""})
}

// drawOldObject returns nil for a create, or else an earlier revision of d.
func drawOldObject(t *rapid.T, d *testObject) *testObject {
	if drawOneIn(t, 2, "create") {
		return nil
	}
	old := *d
	for _, draw := range fieldGenerators {
		if drawOneIn(t, 2, "edited") {
			draw(t, &old)
		}
	}
	if drawOneIn(t, 4, "a term was removed") {
		old.required = append(slices.Clip(old.required), drawTerm(t))
	}
	return &old
}

func drawReplicas(t *rapid.T) int32 {
	if drawOneIn(t, 30, "huge count") {
		return math.MaxInt32 - 10
	}
	return int32(drawUniform(t, "count", 8))
}

func drawReplicaRange(t *rapid.T, d *testObject) {
	d.replicas, d.replicaSpan = nil, int32(drawUniform(t, "replicaSpan", 4))
	if !drawOneIn(t, 8, "count omitted") {
		d.replicas = new(drawReplicas(t))
	}
}

func drawSettings(t *rapid.T, d *testObject) {
	d.surge = drawOptional(t, 2, "surge", new(intstr.FromInt32(0)), new(intstr.FromString("25%")), new(intstr.FromInt32(30)),
		new(intstr.FromString("200%")), new(intstr.FromString("0")), new(intstr.FromInt32(1)))
	d.ordinals = drawOptional(t, 4, "ordinals", &appsv1.StatefulSetOrdinals{Start: 1})
	d.etcdEndpoints = drawOptional(t, 3, "external etcd", []string{"etcd"})
	d.target, d.isPaused = drawKind(t, isScalable).newReference(drawName(t)), drawOneIn(t, 5, "paused")
}

func drawDefinition(t *rapid.T, d *testObject) {
	if d.kind.Kind != "CustomResourceDefinition" {
		return
	}
	spec := definitionSpec{Group: drawOneOf(t, "group", "example.com", "networking.k8s.io", "apps", "core.api.k8s.io", "storagemigration.k8s.io")}
	spec.Names.Kind = drawOneOf(t, "defined kind", "Widget", "NetworkPolicy", "Deployment")
	spec.Names.Plural = drawOneOf(t, "plural", "widgets", "networkpolicies", "po")
	spec.Names.ShortNames = drawSubset(t, "short names", 0, 2, "wd", "ip", "deploy")
	spec.Names.Categories = drawSubset(t, "categories", 0, 2, "all", "things", "pods")
	for _, name := range drawSubset(t, "versions", 1, 3, "v1", "v1beta1", "v2") {
		spec.Versions = append(spec.Versions, definitionVersion{name, !drawOneIn(t, 4, "not served")})
	}
	d.definition = spec
}

// drawReordered returns the same object with the items of each list in another order.
func (d *testObject) drawReordered(t *rapid.T) *testObject {
	if d == nil {
		return nil
	}
	r := *d
	r.required, r.preferred, r.constraints = drawPermutation(t, d.required), drawPermutation(t, d.preferred), drawPermutation(t, d.constraints)
	r.claims, r.ephemeral = drawPermutation(t, d.claims), drawPermutation(t, d.ephemeral)
	r.pod.Containers, r.pod.InitContainers = drawPermutation(t, d.pod.Containers), drawPermutation(t, d.pod.InitContainers)
	r.definition.Versions = drawPermutation(t, d.definition.Versions)
	return &r
}

func (d *testObject) buildTemplate() corev1.PodTemplateSpec {
	spec := d.pod
	spec.TopologySpreadConstraints = d.constraints
	if len(d.required)+len(d.preferred) > 0 {
		terms := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: d.required}
		for _, term := range d.preferred {
			terms.PreferredDuringSchedulingIgnoredDuringExecution = append(terms.PreferredDuringSchedulingIgnoredDuringExecution,
				corev1.WeightedPodAffinityTerm{Weight: 1, PodAffinityTerm: term})
		}
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: terms}
	}
	spec.Volumes = []corev1.Volume{{Name: "scratch", EmptyDir: &corev1.EmptyDirVolumeSource{}}}
	for _, claim := range d.ephemeral {
		template := &corev1.PersistentVolumeClaimTemplate{Annotations: claim.Annotations, Spec: claim.Spec}
		spec.Volumes = append(spec.Volumes, corev1.Volume{
			Name: claim.Name, Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template},
		})
	}
	return corev1.PodTemplateSpec{Labels: d.labels, Spec: spec}
}

// toTyped returns the object as a client would: a built-in has no TypeMeta. It returns nil for a nil d.
func (d *testObject) toTyped() runtime.Object {
	if d == nil {
		return nil
	}
	return d.kind.build(d)
}

func (d *testObject) toUnstructured() runtime.Object {
	if d == nil {
		return nil
	}
	return d.kind.toUnstructured(d.toTyped())
}

func (d *testObject) toJSON() []byte {
	if d == nil {
		return nil
	}
	return must(json.Marshal(d.toUnstructured()))
}

// toUnstructured converts an object of the kind, and adds a field that no Go type knows.
func (k *kind) toUnstructured(typed runtime.Object) *unstructured.Unstructured {
	obj := parseObject(must(json.Marshal(typed)))
	obj.SetGroupVersionKind(k.GroupVersionKind)
	obj.Object["addedLater"] = []any{int64(1), "two"}
	return obj
}

func parseObject(data []byte) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	utilruntime.Must(utiljson.Unmarshal(data, &obj.Object))
	return obj
}
