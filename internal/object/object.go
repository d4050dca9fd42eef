// Package object reads typed, unstructured and raw JSON objects into one form: metadata and a list of components.
package object

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/storage"
)

// Object is what the checks read of any object. It shares memory with its source, so nothing may write through its
// pointers. Reading into an Object again reuses its buffers.
type Object struct {
	fields
	// Components come in the order of the kind's rows, then of their list indexes or map keys.
	Components []*Component
	// Claims are those of all components.
	Claims []storage.Claim

	buffers
}

// fields are the part of an Object that each read clears.
type fields struct {
	Kind                                   *kind.Kind
	Version, Name, GenerateName, Namespace string
	// IsPersisted is true of an object with a UID.
	IsPersisted bool
	Labels      map[string]string
	Owners      []metav1.OwnerReference

	// Each of these is read only for the kinds that have it.
	Autoscaler   *scale.Autoscaler
	Definition   *kind.CRD
	Cluster      Cluster
	ClusterClass *ClusterClass

	declaredKind string
}

// Component holds the values that one [kind.Component] locates, at one list index or map key.
type Component struct {
	Paths *kind.Component
	// Subscripts replace the wildcards in Paths. Key is the value at Paths.Key, or else the last map key.
	Subscripts []string
	Key        string

	// Replicas is nil if the count is omitted.
	Replicas     *int32
	MaxSurge     *intstr.IntOrString
	ControlPlane kind.ControlPlaneSettings

	// Template is nil if the component has no pod template, or an empty one that is optional.
	Template       *corev1.PodTemplateSpec
	TemplateRef    *Reference
	Selector       *metav1.LabelSelector
	SelectorLabels map[string]string
	Strategy       *appsv1.DeploymentStrategy
	FirstOrdinal   int32
	Paused         bool

	rowIndex           int
	ports              portsRead
	isSpreadOverridden bool
}

// GetReplicas returns the replica count or its default. It returns false if an omitted count is skipped.
func (c *Component) GetReplicas() (int32, bool) {
	if replicas := cmp.Or(c.Replicas, c.Paths.DefaultReplicas); replicas != nil {
		return *replicas, true
	}
	return 0, false
}

// GetID returns what pairs the component with the old object's, among those with the same Paths: its map keys and its Key.
func (c *Component) GetID() string {
	mapKeys := joinMapKeys(c.Paths.Path, c.Subscripts)
	switch {
	case c.Paths.Key == nil:
		return mapKeys
	case mapKeys == "":
		return c.Key
	}
	return mapKeys + "\x00" + c.Key
}

// joinMapKeys joins the subscripts of the map wildcards of path. One key takes no allocation.
func joinMapKeys(path *fieldpath.Path, subscripts []string) (joined string) {
	for i, isFirst := 0, true; len(subscripts) > 0; i++ {
		switch segment := path.Pattern[i]; {
		case segment == fieldpath.EachValue && isFirst:
			joined, isFirst = subscripts[0], false
		case segment == fieldpath.EachValue:
			joined += "\x00" + subscripts[0]
		case segment != fieldpath.EachItem:
			continue
		}
		subscripts = subscripts[1:]
	}
	return joined
}

// FillPods sets pods to those of one of the object's components, or to none if an operator overrides their spread.
func (o *Object) FillPods(pods *affinity.Pods, c *Component) {
	paths := c.Paths
	if *pods = (affinity.Pods{}); c.isSpreadOverridden {
		return
	}
	pods.Template, pods.Path, pods.ControllerKind = c.Template, paths.Template.GetField(), paths.ControllerKind
	pods.Selector, pods.SelectorLabels, pods.Strategy = c.Selector, c.SelectorLabels, c.Strategy
	pods.Namespace, pods.Name, pods.FirstOrdinal = o.Namespace, o.Name, c.FirstOrdinal
	pods.Replicas, _ = c.GetReplicas()
	if o.Kind.Declared {
		pods.AffinityPath, pods.TopologySpreadConstraintsPath = paths.Affinity.GetField(), paths.Constraints.GetField()
		pods.NodeSelectorPath, pods.Key = paths.NodeSelector.GetField(), c.Key
		pods.GeneratedLabels, pods.DefaultAntiAffinity = paths.GeneratedLabels, paths.DefaultAntiAffinity
		pods.Template = cmp.Or(c.Template, &emptyTemplate)
	}
}

// emptyTemplate is never modified.
var emptyTemplate corev1.PodTemplateSpec

// ReadTyped reads a type of k8s.io/api without allocating, and reports whether it knows the type.
func (o *Object) ReadTyped(obj runtime.Object) bool {
	var t kind.Typed
	k := t.Read(obj)
	if k == nil {
		return false
	}
	o.reset(k, k.Version)
	o.setMetadata(t.Meta)
	if t.Target != nil {
		o.Autoscaler = o.autoscalers.allocate()
		o.Autoscaler.Target, o.Autoscaler.TargetName = schema.FromAPIVersionAndKind(t.Target.APIVersion, t.Target.Kind), t.Target.Name
		o.Autoscaler.MinReplicas, o.Autoscaler.MaxReplicas = t.Replicas, *t.MaxReplicas
	}
	if len(k.Components) == 0 {
		return true
	}
	c := o.addComponent(0)
	c.Replicas, c.Template, c.Selector, c.SelectorLabels = t.Replicas, t.Template, t.Selector, t.SelectorLabels
	if t.Deployment != nil {
		c.Paused = t.Deployment.Paused
		c.setStrategy(&t.Deployment.Strategy)
	}
	if t.StatefulSet != nil && t.StatefulSet.Ordinals != nil {
		c.FirstOrdinal = t.StatefulSet.Ordinals.Start
	}
	o.Claims, _ = storage.AppendClaims(o.Claims, obj)
	return true
}

func (c *Component) setStrategy(strategy *appsv1.DeploymentStrategy) {
	if c.Strategy = strategy; strategy.RollingUpdate != nil {
		c.MaxSurge = strategy.RollingUpdate.MaxSurge
	}
}

func (o *Object) setMetadata(meta *metav1.ObjectMeta) {
	o.Name, o.GenerateName, o.Namespace, o.IsPersisted = meta.Name, meta.GenerateName, meta.Namespace, meta.UID != ""
	o.Labels, o.Owners = meta.Labels, meta.OwnerReferences
}
