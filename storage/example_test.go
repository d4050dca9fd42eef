package storage_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/storage"
)

func ExampleRule_Validate() {
	pvc := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("fast")}}
	rule := storage.Rule{Allowed: []string{"cheap", "standard"}}

	errs, _ := rule.Validate(storage.ClaimsOf(pvc), nil)
	fmt.Println("create:", errs[0])

	_, warnings := rule.Validate(storage.ClaimsOf(pvc), storage.ClaimsOf(pvc))
	fmt.Println("update:", warnings[0])
	// Output:
	// create: spec.storageClassName: Invalid value: "fast": must be an allowed storage class; use one of "cheap", "standard"
	// update: spec.storageClassName: Invalid value: "fast": existing violation: must be an allowed storage class; use one of "cheap", "standard"
}

func ExampleClaimsOf() {
	set := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{VolumeClaimTemplates: []corev1.PersistentVolumeClaim{
		{Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("cheap")}},
		{Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("fast")}},
	}}}

	errs, _ := storage.Rule{Denied: []string{"fast"}}.Validate(storage.ClaimsOf(set), nil)
	fmt.Println(errs[0].Origin, errs[0].Field)
	// Output: storageClassDenied spec.volumeClaimTemplates[1].spec.storageClassName
}

func ExampleAppendClaims() {
	var claims []storage.Claim
	for _, obj := range []runtime.Object{&corev1.PersistentVolumeClaim{}, &corev1.Pod{}, &unstructured.Unstructured{}} {
		var wasRead bool
		claims, wasRead = storage.AppendClaims(claims[:0], obj)
		fmt.Println(len(claims), wasRead)
	}
	// Output:
	// 1 true
	// 0 true
	// 0 false
}

func ExampleTemplates() {
	// These would be a field of your own type.
	disks := []corev1.PersistentVolumeClaim{{}}

	errs, _ := storage.Rule{RequireClass: true}.Validate(storage.Templates(disks, field.NewPath("spec", "disks")), nil)
	fmt.Println(errs[0].Origin, errs[0].Field)
	// Output: storageClassRequired spec.disks[0].spec.storageClassName
}

func ExampleEphemeral() {
	volumes := []corev1.Volume{{
		Name:      "scratch",
		Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{}},
	}}

	errs, _ := storage.Rule{RequireClass: true}.Validate(storage.Ephemeral(volumes, field.NewPath("spec", "volumes")), nil)
	fmt.Println(errs[0].Origin, errs[0].Field)
	// Output: storageClassRequired spec.volumes[0].ephemeral.volumeClaimTemplate.spec.storageClassName
}

func ExampleClaim_Class() {
	claim := storage.Claim{
		Annotations: map[string]string{corev1.BetaStorageClassAnnotation: "fast"},
		Spec:        &corev1.PersistentVolumeClaimSpec{StorageClassName: new("cheap")},
	}
	fmt.Println(claim.Class())
	// Output: fast true
}

func ExampleRule_Rewrite() {
	claims := []storage.Claim{{Spec: &corev1.PersistentVolumeClaimSpec{StorageClassName: new("fast")}}}

	changes := storage.Rule{Denied: []string{"fast"}, Fallback: "cheap"}.Rewrite(claims, nil)
	fmt.Println(changes[0].Field, "from", changes[0].From, "to", changes[0].To)
	// Output: spec.storageClassName from fast to cheap
}

func ExampleRules_Rewrite() {
	claims := []storage.Claim{{Spec: &corev1.PersistentVolumeClaimSpec{StorageClassName: new("fast")}}}
	rules := storage.Rules{
		{Denied: []string{"fast"}, Fallback: "cheap"},
		{Allowed: []string{"encrypted"}, Fallback: "encrypted"},
	}

	// The second rule would reject the first one's fallback.
	fmt.Println(rules.Rewrite(claims, nil)[0].To)
	// Output: encrypted
}

func ExampleRules_MayRewrite() {
	claims := []storage.Claim{{Spec: &corev1.PersistentVolumeClaimSpec{StorageClassName: new("standard")}}}

	if !(storage.Rules{{Denied: []string{"fast"}, Fallback: "cheap"}}).MayRewrite(claims) {
		fmt.Println("no need to decode the old object")
	}
	// Output: no need to decode the old object
}

func ExampleChanges_JSONPatch() {
	claims := []storage.Claim{{Annotations: map[string]string{corev1.BetaStorageClassAnnotation: "fast"}}}

	patch, err := storage.Rule{Denied: []string{"fast"}, Fallback: "cheap"}.Rewrite(claims, nil).JSONPatch()
	fmt.Println(string(patch), err)
	// Output: [{"op":"add","path":"/metadata/annotations/volume.beta.kubernetes.io~1storage-class","value":"cheap"}] <nil>
}

func ExampleChanges_Apply() {
	pvc := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("fast")}}

	err := storage.Rule{Denied: []string{"fast"}, Fallback: "cheap"}.Rewrite(storage.ClaimsOf(pvc), nil).Apply(pvc)
	fmt.Println(*pvc.Spec.StorageClassName, err)
	// Output: cheap <nil>
}

func ExampleChanges_Warnings() {
	claims := []storage.Claim{{Spec: &corev1.PersistentVolumeClaimSpec{StorageClassName: new("fast")}}}

	changes := storage.Rule{Denied: []string{"fast"}, Fallback: "cheap"}.Rewrite(claims, nil)
	fmt.Println(changes.Warnings()[0])
	// Output:
	// spec.storageClassName: Invalid value: "fast": not permitted, so it was replaced by "cheap"
}
