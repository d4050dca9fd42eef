package storage

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/kind"
)

// inlineClaimCapacity is how many claims the constructors can return without allocating. For that they must be inlined, so
// they delegate to functions marked go:noinline.
const inlineClaimCapacity = 4

// ClaimsOf returns the claims of a built-in object, or none for a nil one. A PersistentVolumeClaim is Defaulted if
// it has a UID; set that yourself for a new one in a mutating webhook or its tests, where it has none yet.
func ClaimsOf[T interface {
	*corev1.PersistentVolumeClaim | *corev1.Pod | *corev1.PodTemplate | *corev1.ReplicationController |
		*appsv1.StatefulSet | *appsv1.Deployment | *appsv1.ReplicaSet | *appsv1.DaemonSet | *batchv1.Job | *batchv1.CronJob
	runtime.Object
}](obj T) []Claim {
	return readClaims(make([]Claim, 0, inlineClaimCapacity), obj, obj == nil)
}

//go:noinline
func readClaims(claims []Claim, obj runtime.Object, isNil bool) []Claim {
	if isNil {
		return nil
	}
	claims, _ = appendClaims(claims, obj)
	return claims
}

// AppendClaims is [ClaimsOf] for a caller that reuses a slice, or does not know the object's type. It reports whether
// it could read obj: it cannot if that is nil, unstructured, or of a type that no rule package knows.
func AppendClaims(claims []Claim, obj runtime.Object) (all []Claim, wasRead bool) {
	if kind.IsNil(obj) {
		return claims, false
	}
	return appendClaims(claims, obj)
}

func appendClaims(claims []Claim, obj runtime.Object) (all []Claim, wasRead bool) {
	var t kind.Typed
	k := t.Read(obj)
	if t.StatefulSet != nil && len(t.StatefulSet.VolumeClaimTemplates) > 0 {
		claims = appendTemplates(claims, t.StatefulSet.VolumeClaimTemplates, k.Components[0].ClaimTemplates.Field, k.Components[0].ImmutableClaims)
	}
	if volumes := t.GetVolumes(); len(volumes) > 0 {
		row := &k.Components[0]
		claims = appendEphemeral(claims, volumes, row.Volumes.Field, row.ImmutableVolumes, kind.IsControlledReplicaSet(k, t.Meta.OwnerReferences))
	} else if t.Claim != nil {
		claims = append(claims, Claim{Annotations: t.Meta.Annotations, Spec: t.Claim, Immutable: true, Defaulted: t.Meta.UID != ""})
	}
	return claims, k != nil
}

// Templates returns the claims of the claim templates at path. Immutable is false in each.
func Templates(templates []corev1.PersistentVolumeClaim, path *field.Path) []Claim {
	return appendTemplates(make([]Claim, 0, inlineClaimCapacity), templates, path, false)
}

//go:noinline
func appendTemplates(claims []Claim, templates []corev1.PersistentVolumeClaim, path *field.Path, immutable bool) []Claim {
	first := len(claims)
	claims = slices.Grow(claims, len(templates))[:first+len(templates)]
	for i := range templates {
		// Filling a claim in place is faster than copying one in.
		c, t := &claims[first+i], &templates[i]
		*c = Claim{}
		c.Name, c.Annotations, c.Spec = t.Name, t.Annotations, &t.Spec
		c.Path, c.Index, c.InList, c.Immutable = path, i, true, immutable
		c.HasManagedFields = len(t.ManagedFields) > 0
	}
	return claims
}

// Ephemeral returns the claims of the generic ephemeral volumes among the pod volumes at path. Immutable is
// false in each.
func Ephemeral(volumes []corev1.Volume, path *field.Path) []Claim {
	return appendEphemeral(make([]Claim, 0, inlineClaimCapacity), volumes, path, false, false)
}

//go:noinline
func appendEphemeral(claims []Claim, volumes []corev1.Volume, path *field.Path, immutable, derived bool) []Claim {
	for i := range volumes {
		if v := &volumes[i]; v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
			t := v.Ephemeral.VolumeClaimTemplate
			claims = append(claims, Claim{
				Name: v.Name, Annotations: t.Annotations, Spec: &t.Spec, Path: path, Index: i, InList: true, Ephemeral: true,
				Immutable: immutable, Derived: derived, HasManagedFields: len(t.ManagedFields) > 0,
			})
		}
	}
	return claims
}
