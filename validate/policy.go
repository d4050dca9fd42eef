package validate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/affinity"
)

// Policy is a list of rules, all of which apply. Its JSON form is the policy file.
type Policy struct {
	Rules []Rule `json:"rules"`
	// CustomKinds brings the kinds of CRDs under the rules.
	CustomKinds []CustomKind `json:"customKinds,omitempty"`
	// Presets enables, by name, custom kinds that ship with kubevet. An entry of CustomKinds replaces a preset's entry
	// for the same kind.
	Presets map[string]Preset `json:"presets,omitempty"`
}

// Rule applies one or more checks to the objects that it matches.
type Rule struct {
	// Name appears in findings. It must be unique, and defaults to the rule's index, such as "rules[0]".
	Name  string `json:"name,omitempty"`
	Match Match  `json:"match,omitzero"`
	// Action is what a violation does. Empty means [ActionDeny].
	Action Action `json:"action,omitempty"`
	// WarnOnly lists reason codes that only warn.
	WarnOnly []string `json:"warnOnly,omitempty"`
	// ExistingViolations is what a violation that the old object has too does to an update that changes spec. Empty
	// means [ActionWarn]. With [ActionDeny], it still only warns if its field is immutable, or if a replica count steps
	// toward its ranges.
	ExistingViolations Action `json:"existingViolations,omitempty"`
	// Message is added to each of the rule's findings.
	Message string `json:"message,omitempty"`

	Replicas     *Replicas      `json:"replicas,omitempty"`
	ControlPlane *ControlPlane  `json:"controlPlane,omitempty"`
	AntiAffinity *affinity.Rule `json:"antiAffinity,omitempty"`
	Storage      *Storage       `json:"storage,omitempty"`
	CRDShadow    *CRDShadow     `json:"crdShadow,omitempty"`
	// Checks enables checks that were registered with [WithCheck], and holds the configuration of each as JSON.
	Checks map[string]runtime.RawExtension `json:"checks,omitempty"`
}

// checkTypes has an entry for each check key of a Rule, in the order in which they run.
var checkTypes = []*checkType{replicasCheckType, controlPlaneCheckType, antiAffinityCheckType, storageCheckType, crdShadowCheckType}

// Action is what a rule does about a violation.
type Action string

// The actions.
const (
	ActionDeny Action = "deny"
	ActionWarn Action = "warn"
	// ActionAudit is like ActionWarn, but an admission response has no warning. Only its audit annotations, the
	// observer and [Validator.Check] report the violation.
	ActionAudit Action = "audit"
)

// Match limits a rule. Every key that is set must hold. In a pattern, * stands for any run of characters.
type Match struct {
	// Namespaces and ExcludedNamespaces hold patterns. They do not limit the rule for a cluster-scoped object, nor for
	// a manifest with no namespace, which could be applied to any.
	Namespaces         []string `json:"namespaces,omitempty"`
	ExcludedNamespaces []string `json:"excludedNamespaces,omitempty"`
	// NamespaceSelector selects by the Namespace's labels, which are read only after a finding. If they are unknown,
	// the rule applies and rewrites nothing.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Kinds holds names such as "Deployment.apps" and "Pod". A kind brings its /scale, and the autoscalers that
	// target it.
	Kinds         []string `json:"kinds,omitempty"`
	ExcludedKinds []string `json:"excludedKinds,omitempty"`
	// Names and ExcludedNames hold patterns of the form NAME or NAMESPACE/NAME. For /scale and for an autoscaler, they
	// apply to the target's name.
	Names         []string `json:"names,omitempty"`
	ExcludedNames []string `json:"excludedNames,omitempty"`
	// ObjectSelector selects by the labels of the new or the old object. For /scale and for an autoscaler, it selects by
	// the target's labels; if those are unknown, the rule applies.
	ObjectSelector *metav1.LabelSelector `json:"objectSelector,omitempty"`
	// ExcludedUsers and ExcludedGroups hold patterns, and apply to admission requests only.
	ExcludedUsers  []string `json:"excludedUsers,omitempty"`
	ExcludedGroups []string `json:"excludedGroups,omitempty"`
}
