package conformance

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The reasons for which kubevet correctly denies a workload that the scheduler separated.
const (
	someReplicasOnly = "a term selects only some replicas"
	otherKeyOnly     = "a term is effective, on a key that the rule does not list"
	// The scheduler also tries a pod's namespaceSelector on an empty set of labels, which NotIn and DoesNotExist match.
	excludedNamespace = "the scheduler obeys a term whose namespaceSelector excludes the namespace"
)

// explainDenial returns the reason above that applies, or "". It uses no kubevet code: it reads the real pods, whose labels
// the controllers set and whose selectors have their label keys merged in by the API server.
func explainDenial(w *workload, observed observation) string {
	if observed.hasCause(portConflict) {
		return ""
	}
	pairCount := len(observed.pods) * (len(observed.pods) - 1)
	var explanation string
	for i, term := range listEnforcedTerms(w, observed.pods[0]) {
		pairs := countSelectedPairs(w, observed.pods, i)
		isListedKey := slices.Contains(w.topologyKeys, term.topologyKey)
		switch {
		case pairs == 0, !isListedKey && term.topologyKey != zone: // The term blocked no pod.
		case term.excludesNamespace:
			explanation = excludedNamespace
		case isListedKey && pairs == pairCount:
			return "" // This term should have passed the workload, whatever the others do.
		case isListedKey:
			explanation = someReplicasOnly
		default:
			explanation = otherKeyOnly
		}
	}
	return explanation
}

// explainConfinedPass recognizes pods that may spread over nodes, as the rule requires, but stay pending because they
// must both share a zone and avoid each other's zone. It returns "" for any others.
func explainConfinedPass(w *workload, observed observation) string {
	if w.placementKey != zone || !slices.Contains(w.topologyKeys, hostname) {
		return ""
	}
	for i, term := range listEnforcedTerms(w, observed.pods[0]) {
		if term.topologyKey == zone && countSelectedPairs(w, observed.pods, i) > 0 {
			return "the pods spread over nodes, but a second term contradicts their confinement to one zone"
		}
	}
	return ""
}

// countSelectedPairs counts the ordered pairs of pods in which the first one's enforced term selects the second.
func countSelectedPairs(w *workload, pods []corev1.Pod, term int) (pairs int) {
	for _, pod := range pods {
		selector := listEnforcedTerms(w, pod)[term].selector
		for _, sibling := range pods {
			if sibling.Name != pod.Name && matchesLabels(selector, sibling.Labels) {
				pairs++
			}
		}
	}
	return pairs
}

// enforcedTerm is a term or constraint that the scheduler must obey. Its selector is nil if it cannot block a sibling.
type enforcedTerm struct {
	topologyKey       string
	selector          *metav1.LabelSelector
	excludesNamespace bool
}

func listEnforcedTerms(w *workload, pod corev1.Pod) (terms []enforcedTerm) {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		for _, t := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			covered := len(t.Namespaces) == 0 && t.NamespaceSelector == nil ||
				slices.Contains(t.Namespaces, pod.Namespace) || matchesLabels(t.NamespaceSelector, w.namespace.Labels)
			term := enforcedTerm{topologyKey: t.TopologyKey, excludesNamespace: !covered}
			if covered || matchesLabels(t.NamespaceSelector, nil) {
				term.selector = t.LabelSelector
			}
			terms = append(terms, term)
		}
	}
	for _, c := range pod.Spec.TopologySpreadConstraints {
		term := enforcedTerm{topologyKey: c.TopologyKey}
		if c.WhenUnsatisfiable == corev1.DoNotSchedule && c.MaxSkew < w.replicas && c.LabelSelector.Size() > 0 {
			term.selector = c.LabelSelector
		}
		terms = append(terms, term)
	}
	return terms
}

func matchesLabels(selector *metav1.LabelSelector, set labels.Set) bool {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && compiled.Matches(set)
}
