package kubebuilder

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubevet/kubevet/validate/validatetest"
)

func newDatabase(diskClass string, images ...string) *Database {
	db := &Database{Namespace: "shop", Name: "orders", Spec: DatabaseSpec{Members: 1}}
	db.Spec.Disks = []corev1.PersistentVolumeClaim{{Name: "data", Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: &diskClass}}}
	for _, image := range images {
		db.Spec.Pod.Spec.Containers = append(db.Spec.Pod.Spec.Containers, corev1.Container{Image: image})
	}
	return db
}

func TestPolicy(t *testing.T) {
	const class = " spec.disks[0].spec.storageClassName"
	valid, fast, untrusted := newDatabase("slow", "registry.example.com/db"), newDatabase("fast"), newDatabase("slow", "db")
	imageRegistry := []string{"imageRegistry spec.pod.spec.containers[0].image"}
	validatetest.Run(t, NewValidator, []validatetest.Case{
		{Name: "valid", Request: validatetest.Create(valid)},
		{Name: "new class", Request: validatetest.Create(fast), Rewrites: []string{"storageClassRewritten" + class}, Patched: newDatabase("cheap")},
		{Name: "existing class", Request: validatetest.Update(fast, fast), Warnings: []string{"storageClassDenied" + class}},
		{Name: "immutable class", Request: validatetest.Update(valid, fast), Denials: []string{"storageClassDenied" + class}},
		{Name: "new image", Request: validatetest.Update(valid, untrusted), Denials: imageRegistry},
		{Name: "existing image", Request: validatetest.Update(untrusted, untrusted), Warnings: imageRegistry},
		{Name: "scale", Request: validatetest.Scale(valid, 1, 9), Denials: []string{"replicasOutOfRange spec.replicas", "spreadMissing spec.pod.spec.affinity.podAntiAffinity"}},
		{Name: "administrator", Request: validatetest.Create(untrusted).By("alice", "db-admins"), Unmatched: true},
	})
}
