package validate

// CustomKind declares where the objects of a CRD keep what the checks read.
//
// A path is field names joined by dots. Where wildcards are allowed, [*] is each list item and a * segment is each
// map value.
type CustomKind struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	// Resource is the plural in the kind's URL.
	Resource string `json:"resource"`

	// Component is the component at the object's root. Its Path and KeyPath must be empty.
	Component `json:",inline"`
	// Components are any further components.
	Components []Component `json:"components,omitempty"`

	// ScaleReplicasPath is the CRD's specReplicasPath, and defaults to the root ReplicasPath. The /scale subresource
	// and autoscalers act on the component whose replica count is at that path, or on none.
	ScaleReplicasPath string `json:"scaleReplicasPath,omitempty"`
	// Autoscaler makes the kind an autoscaler, which is validated as a HorizontalPodAutoscaler is.
	Autoscaler *AutoscalerPaths `json:"autoscaler,omitempty"`
	// Controllers are the users that act for the kind. They may write any ReplicaSet and scale a workload to 0, and a
	// violation in an object that they write with an owner reference of this kind only warns.
	Controllers []string `json:"controllers,omitempty"`
}

// Component is a replica count with its pods and claims. Every path but Path and TemplateRefPath is relative to Path.
type Component struct {
	// Path locates the component, and may have wildcards. An absent component is skipped.
	Path string `json:"path,omitempty"`
	// KeyPath locates the value that pairs an old list item with a new one. Map values pair by their key. With neither,
	// violations pair by value.
	KeyPath string `json:"keyPath,omitempty"`

	ReplicasPath string `json:"replicasPath,omitempty"`
	// DefaultReplicas is the value of an omitted count. Nil means 1.
	DefaultReplicas *int32 `json:"defaultReplicas,omitempty"`
	// ReplicasOptional skips an omitted count.
	ReplicasOptional bool `json:"replicasOptional,omitempty"`
	// MaxSurgePaths locate numbers or percentages of additional pods, which are validated against the surge limit only. They may
	// have wildcards.
	MaxSurgePaths []string `json:"maxSurgePaths,omitempty"`

	// PodTemplatePath locates a PodTemplateSpec. If that is absent, nothing spreads the pods.
	PodTemplatePath string `json:"podTemplatePath,omitempty"`
	// TemplateRefPath locates, from the object's root, a reference to the workload that holds an absent template.
	// Empty means spec.workloadRef.
	TemplateRefPath string `json:"templateRefPath,omitempty"`
	// These locate parts of a pod template in a kind that has no PodTemplatePath.
	AffinityPath                  string `json:"affinityPath,omitempty"`
	TopologySpreadConstraintsPath string `json:"topologySpreadConstraintsPath,omitempty"`
	NodeSelectorPath              string `json:"nodeSelectorPath,omitempty"`
	PodLabelsPath                 string `json:"podLabelsPath,omitempty"`
	// GeneratedLabels are the labels that the operator adds to each pod. In a value, {name} is the object's name and
	// {key} the component's key. The value * is shared by the pods but unknown, and is assumed to match.
	GeneratedLabels map[string]string `json:"generatedLabels,omitempty"`
	// ControllerKind is Deployment or StatefulSet, for the labels that those add to pods.
	ControllerKind string `json:"controllerKind,omitempty"`
	// DefaultAntiAffinity is true if the operator adds a preferred hostname term when the affinity is absent.
	DefaultAntiAffinity bool `json:"defaultAntiAffinity,omitempty"`
	// SpreadOverridePaths locate settings with which the operator changes how the pods spread, and may have wildcards.
	// If one is present, the antiAffinity check skips the component.
	SpreadOverridePaths []string `json:"spreadOverridePaths,omitempty"`

	// ClaimTemplatesPath locates a list of PersistentVolumeClaims.
	ClaimTemplatesPath string `json:"claimTemplatesPath,omitempty"`
	// StorageClassPaths locate class names, and may have wildcards. An absent class is skipped.
	StorageClassPaths []string `json:"storageClassPaths,omitempty"`
	// ImmutableStorage is true if an update cannot change the classes.
	ImmutableStorage bool `json:"immutableStorage,omitempty"`

	// ControlPlane puts the component under the controlPlane check.
	ControlPlane *ControlPlanePaths `json:"controlPlane,omitempty"`
}

// ControlPlanePaths locates the settings of a control plane.
type ControlPlanePaths struct {
	// ExternalEtcdPath locates a value that is not empty when etcd is external. Without it, etcd is stacked.
	ExternalEtcdPath string `json:"externalEtcdPath,omitempty"`
}

// AutoscalerPaths locates the fields of an autoscaler, from the object's root.
type AutoscalerPaths struct {
	// TargetRefPath locates an object with apiVersion, kind and name. The first two default to apps/v1 and Deployment.
	TargetRefPath   string `json:"targetRefPath"`
	MinReplicasPath string `json:"minReplicasPath,omitempty"`
	MaxReplicasPath string `json:"maxReplicasPath"`
	// DefaultMinReplicas is the value of an omitted minimum. Nil means 1.
	DefaultMinReplicas *int32 `json:"defaultMinReplicas,omitempty"`
	// DefaultMaxReplicas is the value of an omitted maximum. Nil means that there is no maximum.
	DefaultMaxReplicas *int32 `json:"defaultMaxReplicas,omitempty"`
}

// Preset holds the settings of one preset.
type Preset struct {
	// Controllers, unless it is nil, replaces the users of the project's standard installation.
	Controllers []string `json:"controllers,omitzero"`
}
