package object

import (
	"cmp"
	"strings"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/kind"
)

// Cluster holds the references that decide the control plane of a Cluster API Cluster.
type Cluster struct{ ControlPlane, Class *Reference }

// ClusterClass is the part of a ClusterClass's spec that decides its control plane.
type ClusterClass struct {
	ControlPlane struct {
		// Ref is the field of v1beta1, and TemplateRef that of v1beta2.
		Ref         Reference `json:"ref"`
		TemplateRef Reference `json:"templateRef"`
	} `json:"controlPlane"`
	Patches []struct {
		External    *struct{} `json:"external"`
		Definitions []struct {
			Selector    Reference `json:"selector"`
			JSONPatches []struct {
				Path string `json:"path"`
			} `json:"jsonPatches"`
		} `json:"definitions"`
	} `json:"patches"`
}

// MayPatchEtcd reports whether a patch of the class is external, or can change the template's etcd settings.
func (c *ClusterClass) MayPatchEtcd() bool {
	const etcd = "/spec/template/spec/kubeadmConfigSpec/clusterConfiguration/etcd/"
	for _, patch := range c.Patches {
		if patch.External != nil {
			return true
		}
		for _, definition := range patch.Definitions {
			selectsTemplate := definition.Selector.Kind == "" || definition.Selector.Kind == kind.KubeadmControlPlaneTemplate.Kind
			for _, operation := range definition.JSONPatches {
				if pointer := operation.Path + "/"; strings.Contains(pointer, "/etcd/") || selectsTemplate && strings.HasPrefix(etcd, pointer) {
					return true
				}
			}
		}
	}
	return false
}

func (r *Reader) bindClusterAPI() {
	switch root := path(""); r.Kind.GroupKind {
	case kind.Cluster.GroupKind:
		r.tree.OnEnter(root, func(o *Object, _ decode.Value) error {
			o.Cluster = Cluster{o.references.allocate(), o.references.allocate()}
			return nil
		})
		r.bind(path("spec.controlPlaneRef"), func(o *Object, v decode.Value) error { return fillReference(v, o.Cluster.ControlPlane) })
		r.bind(path("spec.topology.classRef"), func(o *Object, v decode.Value) error { return fillReference(v, o.Cluster.Class) })
		r.bind(path("spec.topology.class"), func(o *Object, v decode.Value) error { return v.ReadString(&o.Cluster.Class.Name) })
		r.bind(path("spec.topology.classNamespace"), func(o *Object, v decode.Value) error { return v.ReadString(&o.Cluster.Class.Namespace) })
	case kind.ClusterClass.GroupKind:
		fill := decode.NewFiller[*ClusterClass]()
		r.bind(path("spec"), func(o *Object, v decode.Value) error { return fill(v, &o.ClusterClass) })
	}
}

// GetTemplateRef returns the reference to the class's control plane template, in either API version.
func (c *ClusterClass) GetTemplateRef() Reference {
	if c == nil {
		return Reference{}
	}
	return cmp.Or(c.ControlPlane.TemplateRef, c.ControlPlane.Ref)
}
