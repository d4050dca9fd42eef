// Package kind describes kinds as data: where the objects of each keep the fields that the rules read.
package kind

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

// Kind describes one kind, built in or declared by a policy.
type Kind struct {
	schema.GroupKind
	// Version is the version for lookups, or empty for a kind that a CRD serves.
	Version       string
	Resource      string
	ClusterScoped bool
	// Declared is true of a kind that a policy declares.
	Declared bool

	Components []Component
	// Autoscaler is nil unless the kind scales other objects.
	Autoscaler *Autoscaler
	// Controllers are the users that act for a declared kind.
	Controllers []string
}

// Component locates a replica count with its pods and claims. Paths start at the object's root, and are nil for what
// the component lacks. Code calls it a row of its kind, as opposed to its instances in an object.
type Component struct {
	// Path is nil for the root. With wildcards, it locates several instances of the component.
	Path, Key *fieldpath.Path

	Replicas, MaxSurge *fieldpath.Path
	// DefaultReplicas is the value of an omitted count. Nil means that an omitted count is skipped.
	DefaultReplicas *int32
	// Scaled is true if /scale and autoscalers set Replicas.
	Scaled bool
	// ControlPlane is nil unless the replicas are the machines of a control plane.
	ControlPlane *ControlPlanePaths

	Template *fieldpath.Path
	// TemplateRef locates a reference to the workload that holds an absent Template.
	TemplateRef *fieldpath.Path
	// These locate the parts of a pod template in a component that has no Template.
	Affinity, Constraints, NodeSelector, PodLabels *fieldpath.Path
	// SpreadOverrides locate the settings with which an operator changes how the pods spread.
	SpreadOverrides []*fieldpath.Path
	// These are as in affinity.Pods.
	GeneratedLabels     map[string]string
	DefaultAntiAffinity bool
	// ControllerKind says which labels the pods gain.
	ControllerKind string

	// Claim locates one PersistentVolumeClaim, ClaimTemplates a list of them, and Volumes a pod's volumes.
	Claim, ClaimTemplates, Volumes *fieldpath.Path
	Classes                        []*fieldpath.Path
	// ImmutableVolumes is true if an update cannot change Volumes, and ImmutableClaims likewise for all other claims.
	ImmutableVolumes, ImmutableClaims bool
}

// Autoscaler locates the fields of an autoscaler.
type Autoscaler struct {
	TargetRef, MinReplicas, MaxReplicas *fieldpath.Path
	// These replace omitted fields.
	DefaultTarget      schema.GroupVersionKind
	DefaultMinReplicas *int32
	DefaultMaxReplicas int32
}

// IsWorkload reports whether the component has a count of pods, or of machines that a policy declares.
func (c *Component) IsWorkload() bool {
	return (c.Replicas != nil || c.MaxSurge != nil) && (c.ControlPlane == nil || !c.ControlPlane.Builtin)
}

// HasReplicatedPods reports whether the component has both a replica count and pods.
func (c *Component) HasReplicatedPods() bool {
	return c.Replicas != nil && c.HasPods()
}

// HasPods reports whether the component has a pod template, or the parts of one that spread pods.
func (c *Component) HasPods() bool {
	return c.Template != nil || c.Affinity != nil || c.Constraints != nil
}

// HasClaims reports whether the component can request storage.
func (c *Component) HasClaims() bool {
	return c.Claim != nil || c.ClaimTemplates != nil || c.Volumes != nil || len(c.Classes) > 0
}

// IsControlPlane reports whether the component's replicas are the machines of a control plane.
func (c *Component) IsControlPlane() bool { return c.ControlPlane != nil && c.Replicas != nil }

// Has reports whether predicate is true of any component, and whether it is true of one that /scale acts on.
func (k *Kind) Has(predicate func(*Component) bool) (anywhere, scaled bool) {
	for i := range k.Components {
		if c := &k.Components[i]; predicate(c) {
			anywhere, scaled = true, scaled || c.Scaled
		}
	}
	return anywhere, scaled
}

// IsCustomResource reports whether a CRD serves the kind, so that nothing need fill in an omitted count.
func (k *Kind) IsCustomResource() bool { return k.Version == "" }

// GroupResource returns the kind's resource, with its group.
func (k *Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}
