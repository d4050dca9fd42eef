package kubebuilder

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of [Database].
var GroupVersion = schema.GroupVersion{Group: "db.example.com", Version: "v1"}

// Database stands for your own CRD.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec DatabaseSpec `json:"spec"`
}

// DatabaseSpec embeds a pod template and claim templates.
type DatabaseSpec struct {
	Members int32                  `json:"members"`
	Pod     corev1.PodTemplateSpec `json:"pod"`
	// Disks cannot change once the Database exists.
	Disks []corev1.PersistentVolumeClaim `json:"disks,omitempty"`
}

// DeepCopyObject is what controller-gen would write.
func (d *Database) DeepCopyObject() runtime.Object {
	clone := &Database{TypeMeta: d.TypeMeta, ObjectMeta: *d.DeepCopy()}
	clone.Spec.Members, clone.Spec.Pod = d.Spec.Members, *d.Spec.Pod.DeepCopy()
	for i := range d.Spec.Disks {
		clone.Spec.Disks = append(clone.Spec.Disks, *d.Spec.Disks[i].DeepCopy())
	}
	return clone
}
