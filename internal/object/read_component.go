package object

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/storage"
)

// componentItemCount is what a component counts toward decode.MaxItems: with its pod template, it is that much larger
// than another list item.
const componentItemCount = 4

var fillStrategy = decode.NewFiller[appsv1.DeploymentStrategy]()

// bindField is bind for a field of the component that is being read for a row.
func (r *Reader) bindField(rowIndex int, p *fieldpath.Path, read func(*Object, *Component, decode.Value) error) {
	r.bind(p, func(o *Object, v decode.Value) error { return read(o, o.currentComponents[rowIndex], v) })
}

func (r *Reader) bindComponent(rowIndex int) {
	row := &r.Kind.Components[rowIndex]
	r.tree.OnEnter(row.Path, func(o *Object, v decode.Value) error {
		if v.IsNull() {
			return nil
		}
		c := o.addComponent(rowIndex)
		c.Subscripts, o.currentComponents[rowIndex] = o.copySubscripts(v), c
		if row.Key == nil {
			mapKeys := joinMapKeys(row.Path, c.Subscripts)
			c.Key = mapKeys[strings.LastIndexByte(mapKeys, 0)+1:]
		}
		return v.AddItems(componentItemCount - 1)
	})
	r.bindField(rowIndex, row.Key, func(_ *Object, c *Component, v decode.Value) error {
		var key intstr.IntOrString
		err := v.ReadIntOrString(&key)
		c.Key = key.String()
		return err
	})
	if r.Fields&Replicas != 0 {
		r.bindField(rowIndex, row.Replicas, func(o *Object, c *Component, v decode.Value) error {
			c.Replicas = o.counts.allocate()
			return v.ReadInt32(c.Replicas)
		})
	}
	if r.Kind == kind.Deployment && r.Fields&(MaxSurge|Pods) != 0 {
		r.bindField(rowIndex, path("spec.strategy"), func(_ *Object, c *Component, v decode.Value) error {
			strategy := new(appsv1.DeploymentStrategy)
			err := fillStrategy(v, strategy)
			c.setStrategy(strategy)
			return err
		})
	} else if r.Fields&MaxSurge != 0 {
		r.bindField(rowIndex, row.MaxSurge, func(o *Object, c *Component, v decode.Value) error {
			c.MaxSurge = o.surges.allocate()
			return v.ReadIntOrString(c.MaxSurge)
		})
	}
	if r.Fields&ControlPlane != 0 && row.ControlPlane != nil {
		kind.BindControlPlane(&r.tree, row.ControlPlane, func(o *Object) *kind.ControlPlaneSettings { return &o.currentComponents[rowIndex].ControlPlane })
	}
	if r.Fields&Claims != 0 {
		r.bindClaims(rowIndex)
	}
	readsPods, volumesIndex := r.Fields&Pods != 0 && (row.HasReplicatedPods() || r.Kind == kind.PodTemplate), -1
	for _, override := range row.SpreadOverrides {
		if readsPods {
			r.bindField(rowIndex, override, func(_ *Object, c *Component, v decode.Value) error {
				c.isSpreadOverridden = true
				return v.Skip()
			})
		}
	}
	template := row.Template
	if cmp.Or(row.Affinity, row.Constraints, row.NodeSelector, row.PodLabels) != nil {
		template = nil
	}
	decode.AddShortcut(&r.tree, template, func() {
		if readsPods {
			r.bindPods(rowIndex)
		}
		if r.Fields&Claims != 0 && row.Volumes != nil {
			volumesIndex = r.bindEphemeralVolumes(rowIndex)
		}
	}, func(o *Object, t *corev1.PodTemplateSpec, v decode.Value) {
		if readsPods {
			o.currentComponents[rowIndex].Template = t
		}
		if volumesIndex >= 0 {
			for _, claim := range storage.Ephemeral(t.Spec.Volumes, row.Volumes.Field) {
				claim.Immutable = row.ImmutableVolumes
				o.addClaim(rowIndex, volumesIndex, &claim, v)
			}
		}
	})
	for _, class := range row.Classes {
		if r.Fields&Claims != 0 {
			r.bindClass(rowIndex, class, row.ImmutableClaims)
		}
	}
}

func (r *Reader) finishComponents(o *Object) {
	// The order of reading depends on the object's form.
	slices.SortStableFunc(o.Components, func(a, b *Component) int {
		return cmp.Or(a.rowIndex-b.rowIndex, compareSubscripts(a.Subscripts, b.Subscripts))
	})
	if r.Fields&Pods != 0 {
		for _, c := range o.Components {
			o.finishPods(c)
		}
	}
}

// compareSubscripts orders by length first, so that list indexes come in numeric order.
func compareSubscripts(a, b []string) int {
	return slices.CompareFunc(a, b, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
}
