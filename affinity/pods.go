package affinity

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
)

// Pods describes the replicas that a workload creates from one template.
type Pods struct {
	// Template is what each pod is created from. For a kind without a template, put its affinity, constraints, node
	// selector and pod labels into one, and set the paths below. If it is nil and none of those paths is set, there is
	// nothing to validate.
	Template *corev1.PodTemplateSpec
	// Path locates Template. Nil means spec.template.
	Path *field.Path
	// AffinityPath, TopologySpreadConstraintsPath and NodeSelectorPath locate those fields of Template.Spec in a kind
	// that has them elsewhere. Nil means under Path.
	AffinityPath, TopologySpreadConstraintsPath, NodeSelectorPath *field.Path
	// Replicas is the number of pods.
	Replicas int32

	// Selector is the workload's spec.selector, and SelectorLabels the same for a kind whose selector is a map, such as
	// ReplicationController. With neither, only all of the pods' labels together are taken to identify the workload.
	Selector       *metav1.LabelSelector
	SelectorLabels map[string]string
	// Strategy is nil unless the workload is a Deployment. Its unset fields have Kubernetes' defaults.
	Strategy *appsv1.DeploymentStrategy

	// Namespace is the workload's, never the template's. Empty means that it is not known.
	Namespace string
	// NamespaceLabels are the labels of that Namespace. Nil means that they are not known, which matters only if
	// [Pods.NeedsNamespaceLabels] is true.
	NamespaceLabels map[string]string

	// ControllerKind says which labels the controller adds, overwriting all others. "Deployment" adds
	// pod-template-hash. "StatefulSet" adds controller-revision-hash, statefulset.kubernetes.io/pod-name and
	// apps.kubernetes.io/pod-index. Any other value adds none.
	ControllerKind string
	// Name is the workload's. With FirstOrdinal, it gives a StatefulSet's pods their names and indexes.
	Name         string
	FirstOrdinal int32

	// GeneratedLabels are the labels that an operator adds to each pod, overwriting the template's. In a value, {name}
	// stands for Name and {key} for Key. The value * is shared by all pods but unknown, and is assumed to match. The
	// entry "*": "*" says that the operator may add any other label, so a requirement on one is assumed to match too.
	GeneratedLabels map[string]string
	// Key identifies these pods within an object that has several groups of them, such as the name of a node pool.
	Key string
	// DefaultAntiAffinity says that the operator adds a preferred term on kubernetes.io/hostname, which selects the
	// pods, when their affinity is nil.
	DefaultAntiAffinity bool
}

// PodsOf returns the pods of a built-in workload, or nil for a nil one.
func PodsOf[T interface {
	*appsv1.Deployment | *appsv1.StatefulSet | *appsv1.ReplicaSet | *corev1.ReplicationController
	runtime.Object
}](workload T) *Pods {
	return new(Pods).readWorkload(workload, workload == nil)
}

// readWorkload is separate from PodsOf so that the latter is inlined, which keeps its result off the heap.
//
//go:noinline
func (p *Pods) readWorkload(obj runtime.Object, isNil bool) *Pods {
	if isNil {
		return nil
	}
	var t kind.Typed
	p.ControllerKind, p.Path, p.Replicas = t.Read(obj).Kind, fieldpath.Template, 1
	p.Name, p.Namespace, p.Template, p.Selector, p.SelectorLabels = t.Meta.Name, t.Meta.Namespace, t.Template, t.Selector, t.SelectorLabels
	if t.Replicas != nil {
		p.Replicas = *t.Replicas
	}
	if t.Deployment != nil {
		p.Strategy = &t.Deployment.Strategy
	} else if t.StatefulSet != nil && t.StatefulSet.Ordinals != nil {
		p.FirstOrdinal = t.StatefulSet.Ordinals.Start
	}
	return p
}

// NeedsNamespaceLabels reports whether some term's namespaceSelector cannot be evaluated until NamespaceLabels is set.
// Pods that pass without the labels pass with them too, so the Namespace need only be read after a finding.
func (p *Pods) NeedsNamespaceLabels() bool {
	if p == nil || p.Template == nil || p.Namespace == "" {
		return false
	}
	var t term
	for i := 0; t.load(&p.Template.Spec, i); i++ {
		if p.findNamespaceViolations(&t)&namespaceUnknown != 0 {
			return true
		}
	}
	for i, terms := 0, getPodAffinityTerms(&p.Template.Spec); i < len(terms); i++ {
		if t.setAffinityTerm(&terms[i]); p.findNamespaceViolations(&t)&namespaceUnknown != 0 {
			return true
		}
	}
	return false
}

// emptyTemplate is never modified.
var emptyTemplate corev1.PodTemplateSpec

func (p *Pods) getTemplate() *corev1.PodTemplateSpec {
	if p.Template == nil {
		return &emptyTemplate
	}
	return p.Template
}

// withReplicas returns the same pods at another replica count.
func (p *Pods) withReplicas(replicas int32) *Pods {
	resized := *p
	resized.Replicas = replicas
	return &resized
}

func (p *Pods) hasDefaultTerm() bool {
	return p.DefaultAntiAffinity && p.getTemplate().Spec.Affinity == nil
}

// findHostPort returns the name of the container list with a port that keeps two of the pods off one node, or "". The
// scheduler counts the ports of containers that keep running, and under hostNetwork each containerPort is a host port.
func findHostPort(spec *corev1.PodSpec) string {
	hasHostPort := func(c *corev1.Container) bool {
		for i := range c.Ports {
			if c.Ports[i].HostPort > 0 || spec.HostNetwork && c.Ports[i].ContainerPort > 0 {
				return true
			}
		}
		return false
	}
	for i := range spec.Containers {
		if hasHostPort(&spec.Containers[i]) {
			return "containers"
		}
	}
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways && hasHostPort(c) {
			return "initContainers"
		}
	}
	return ""
}
