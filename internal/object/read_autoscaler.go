package object

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/kind"
)

// Reference names another object, by apiVersion or, as Cluster API v1beta2 does, by apiGroup.
type Reference struct {
	APIVersion string `json:"apiVersion"`
	APIGroup   string `json:"apiGroup"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

var fillReference = decode.NewFiller[Reference]()

// GetKind returns the kind of the referenced object. Its version may be empty.
func (r *Reference) GetKind() schema.GroupVersionKind {
	gvk := schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
	gvk.Group = cmp.Or(r.APIGroup, gvk.Group)
	return gvk
}

func (o *Object) beginAutoscaler(paths *kind.Autoscaler) {
	a := o.autoscalers.allocate()
	a.Target, a.MinReplicas, a.MaxReplicas = paths.DefaultTarget, paths.DefaultMinReplicas, paths.DefaultMaxReplicas
	a.MinReplicasPath, a.MaxReplicasPath = cmp.Or(paths.MinReplicas, paths.MaxReplicas).Field, paths.MaxReplicas.Field
	o.Autoscaler = a
}

func (r *Reader) bindAutoscaler(paths *kind.Autoscaler) {
	r.bind(paths.TargetRef, func(o *Object, v decode.Value) error {
		ref := o.references.allocate()
		err := fillReference(v, ref)
		a := o.Autoscaler
		if a.TargetName = ref.Name; ref.APIVersion != "" || ref.APIGroup != "" {
			a.Target.Group, a.Target.Version = ref.GetKind().Group, ref.GetKind().Version
		}
		a.Target.Kind = cmp.Or(ref.Kind, a.Target.Kind)
		return err
	})
	r.bind(paths.MinReplicas, func(o *Object, v decode.Value) error {
		o.Autoscaler.MinReplicas = o.counts.allocate()
		return v.ReadInt32(o.Autoscaler.MinReplicas)
	})
	r.bind(paths.MaxReplicas, func(o *Object, v decode.Value) error { return v.ReadInt32(&o.Autoscaler.MaxReplicas) })
}
