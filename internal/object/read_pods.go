package object

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
)

var (
	fillAffinity    = decode.NewFiller[*corev1.Affinity]()
	fillConstraints = decode.NewFiller[[]corev1.TopologySpreadConstraint]()
	fillSelector    = decode.NewFiller[*metav1.LabelSelector]()
)

// bindPods reads the fields that decide where pods are scheduled, into a template that holds nothing else.
func (r *Reader) bindPods(rowIndex int) {
	row := &r.Kind.Components[rowIndex]
	bind := func(p *fieldpath.Path, read func(*corev1.PodTemplateSpec, decode.Value) error) {
		r.bindField(rowIndex, p, func(o *Object, c *Component, v decode.Value) error { return read(o.ensureTemplate(c), v) })
	}
	spec := row.Template.Join("spec")
	labels, affinity, constraints, nodeSelector := row.Template.Join("metadata.labels"), spec.Join("affinity"), spec.Join("topologySpreadConstraints"), spec.Join("nodeSelector")
	labels, affinity = cmp.Or(row.PodLabels, labels), cmp.Or(row.Affinity, affinity)
	constraints, nodeSelector = cmp.Or(row.Constraints, constraints), cmp.Or(row.NodeSelector, nodeSelector)
	r.bind(row.TemplateRef, func(o *Object, v decode.Value) error {
		ref := o.references.allocate()
		o.templateRefs = append(o.templateRefs, templateRef{row, ref})
		// The default path may have any type in a kind that uses it for something else.
		if !v.IsObject() {
			return v.Skip()
		}
		return fillReference(v, ref)
	})
	bind(labels, func(t *corev1.PodTemplateSpec, v decode.Value) error { return v.ReadLabels(&t.Labels) })
	bind(affinity, func(t *corev1.PodTemplateSpec, v decode.Value) error { return fillAffinity(v, &t.Spec.Affinity) })
	bind(constraints, func(t *corev1.PodTemplateSpec, v decode.Value) error {
		return fillConstraints(v, &t.Spec.TopologySpreadConstraints)
	})
	bind(nodeSelector, func(t *corev1.PodTemplateSpec, v decode.Value) error { return v.ReadLabels(&t.Spec.NodeSelector) })
	bind(spec.Join("nodeName"), func(t *corev1.PodTemplateSpec, v decode.Value) error { return v.ReadString(&t.Spec.NodeName) })
	bind(spec.Join("hostNetwork"), func(t *corev1.PodTemplateSpec, v decode.Value) error { return v.ReadBool(&t.Spec.HostNetwork) })
	r.bindPorts(rowIndex, spec)
	if !r.Kind.Declared && row.Replicas != nil {
		r.bindWorkloadFields(rowIndex)
	}
}

func (r *Reader) bindWorkloadFields(rowIndex int) {
	r.bindField(rowIndex, path("spec.selector"), func(_ *Object, c *Component, v decode.Value) error {
		if r.Kind == kind.ReplicationController {
			return v.ReadLabels(&c.SelectorLabels)
		}
		return fillSelector(v, &c.Selector)
	})
	switch r.Kind {
	case kind.Deployment:
		r.bindField(rowIndex, path("spec.paused"), func(_ *Object, c *Component, v decode.Value) error { return v.ReadBool(&c.Paused) })
	case kind.StatefulSet:
		r.bindField(rowIndex, path("spec.ordinals.start"), func(_ *Object, c *Component, v decode.Value) error { return v.ReadInt32(&c.FirstOrdinal) })
	}
}

func (o *Object) ensureTemplate(c *Component) *corev1.PodTemplateSpec {
	if c.Template == nil {
		c.Template = o.templates.allocate()
	}
	return c.Template
}

// portsRead summarizes a pod's ports, because a Container is large and only the presence of a port matters.
type portsRead struct {
	containers, sidecars, currentInit portSet
	hasContainers, isSidecar          bool
}

type portSet uint8

const hostPort, containerPort portSet = 1, 2

// containersByPortSet has, for each portSet, one long-running container with such a port. It is never modified.
var containersByPortSet = func() (all [4][]corev1.Container) {
	for set := range portSet(len(all)) {
		port := corev1.ContainerPort{HostPort: int32(set & hostPort), ContainerPort: int32(set & containerPort)}
		all[set] = []corev1.Container{{Ports: []corev1.ContainerPort{port}, RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}}
	}
	return all
}()

func (r *Reader) bindPorts(rowIndex int, spec *fieldpath.Path) {
	containers, initContainers := spec.Join("containers[*]"), spec.Join("initContainers[*]")
	r.tree.OnEnter(containers, func(o *Object, _ decode.Value) error {
		o.currentComponents[rowIndex].ports.hasContainers = true
		return nil
	})
	r.tree.OnEnter(initContainers, func(o *Object, _ decode.Value) error {
		o.currentComponents[rowIndex].ports.finishInitContainer()
		return nil
	})
	r.bindField(rowIndex, initContainers.Join("restartPolicy"), func(_ *Object, c *Component, v decode.Value) error {
		var policy string
		err := v.ReadString(&policy)
		c.ports.isSidecar = policy == string(corev1.ContainerRestartPolicyAlways)
		return err
	})
	bindPort := func(p *fieldpath.Path, bit portSet, isInit bool) {
		r.bindField(rowIndex, p, func(_ *Object, c *Component, v decode.Value) error {
			var number int32
			err := v.ReadInt32(&number)
			if number > 0 && isInit {
				c.ports.currentInit |= bit
			} else if number > 0 {
				c.ports.containers |= bit
			}
			return err
		})
	}
	for _, list := range []*fieldpath.Path{containers, initContainers} {
		bindPort(list.Join("ports[*].hostPort"), hostPort, list == initContainers)
		bindPort(list.Join("ports[*].containerPort"), containerPort, list == initContainers)
	}
}

func (p *portsRead) finishInitContainer() {
	if p.isSidecar {
		p.sidecars |= p.currentInit
	}
	p.currentInit, p.isSidecar = 0, false
}

// templateRef is at the object's root, so all the instances of a row share it.
type templateRef struct {
	row *kind.Component
	ref *Reference
}

func (o *Object) finishPods(c *Component) {
	for _, each := range o.templateRefs {
		if each.row == c.Paths && !c.isSpreadOverridden {
			c.TemplateRef = each.ref
		}
	}
	if c.ports.hasContainers {
		o.ensureTemplate(c).Spec.Containers = containersByPortSet[c.ports.containers]
	}
	if c.ports.finishInitContainer(); c.ports.sidecars != 0 {
		o.ensureTemplate(c).Spec.InitContainers = containersByPortSet[c.ports.sidecars]
	}
	switch isOptional := o.Kind.Declared || o.Kind == kind.ReplicationController; {
	case !isOptional && c.Paths.Template != nil:
		o.ensureTemplate(c)
	case c.Template != nil && kind.IsEmptyTemplate(c.Template) && (!o.Kind.Declared || c.Template.Spec.Affinity == nil && len(c.Template.Spec.NodeSelector) == 0):
		c.Template = nil
	}
	if o.Kind == kind.Deployment && c.Strategy == nil {
		c.Strategy = new(appsv1.DeploymentStrategy)
	}
}
