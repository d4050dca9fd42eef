package conformance

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const otherNamespace = metav1.NamespaceDefault

// label is a key that selectors may name, with the values that they may require.
type label struct {
	key    string
	values []string
	// inTemplate is the percentage of pod templates that set the key, to its first value.
	inTemplate int
}

var podLabels = []label{
	{"app", []string{workloadName, "api"}, 100},
	{"tier", []string{"front", "back"}, 50},
	{"unused", []string{"yes", ""}, 0},
	{appsv1.DefaultDeploymentUniqueLabelKey, []string{"stale"}, 20},
	{appsv1.ControllerRevisionHashLabelKey, []string{"stale"}, 20},
	{appsv1.PodIndexLabel, []string{"0", "1", "2", "3", "4"}, 15},
	{appsv1.StatefulSetPodNameLabel, []string{"web-0", "web-1", "web-2", "web-3", "web-4"}, 15},
}

var malformedRequirements = []metav1.LabelSelectorRequirement{
	{Key: "app", Operator: metav1.LabelSelectorOpIn},
	{Key: "app", Operator: metav1.LabelSelectorOpExists, Values: []string{workloadName}},
	{Key: "app", Operator: "Equals", Values: []string{workloadName}},
	{Key: "not a key", Operator: metav1.LabelSelectorOpDoesNotExist},
	{Key: "app", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"not a value"}},
}

func (g generator) addTerm(spec *corev1.PodSpec) {
	if g.drawPercent(40) {
		constraint := g.generateConstraint()
		// The API server allows one constraint for each pair of key and action.
		if !slices.ContainsFunc(spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
			return c.TopologyKey == constraint.TopologyKey && c.WhenUnsatisfiable == constraint.WhenUnsatisfiable
		}) {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, constraint)
		}
		return
	}
	anti := ensureAffinity(spec).PodAntiAffinity
	if g.drawPercent(10) {
		anti.PreferredDuringSchedulingIgnoredDuringExecution = append(anti.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: g.generateAffinityTerm()})
		return
	}
	anti.RequiredDuringSchedulingIgnoredDuringExecution = append(anti.RequiredDuringSchedulingIgnoredDuringExecution, g.generateAffinityTerm())
}

func (g generator) generateConstraint() corev1.TopologySpreadConstraint {
	constraint := corev1.TopologySpreadConstraint{
		MaxSkew:           pick(g, 1, 1, g.replicas-1, g.replicas-1, g.replicas-1, g.replicas, g.replicas+1),
		TopologyKey:       g.generateTopologyKey(),
		WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector:     g.generatePodSelector(),
		MatchLabelKeys:    g.generateLabelKeys(30),
	}
	if g.drawPercent(10) {
		constraint.WhenUnsatisfiable = corev1.ScheduleAnyway
	} else if g.drawPercent(15) {
		constraint.MinDomains = new(pick[int32](g, 1, 2, 9))
	}
	return constraint
}

func (g generator) generateAffinityTerm() corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{
		TopologyKey:       g.generateTopologyKey(),
		LabelSelector:     g.generatePodSelector(),
		MatchLabelKeys:    g.generateLabelKeys(25),
		MismatchLabelKeys: g.generateLabelKeys(20),
	}
	if g.drawPercent(4) {
		term.TopologyKey = "hostname" // No node has it. In a constraint, it would leave nothing to observe.
	}
	own := g.namespace.Name
	if g.drawPercent(25) {
		term.Namespaces = pick(g, []string{own}, []string{otherNamespace}, []string{otherNamespace, own})
	}
	if g.drawPercent(30) {
		term.NamespaceSelector = g.generateSelector([]label{
			{key: "team", values: []string{"red", "blue"}},
			{key: corev1.LabelMetadataName, values: []string{own, otherNamespace}},
		})
	}
	return term
}

func (g generator) generateTopologyKey() string {
	if g.drawPercent(80) {
		return pick(g, g.topologyKeys...)
	}
	return pick(g, hostname, zone)
}

func (g generator) generateLabelKeys(percent int) (keys []string) {
	for g.drawPercent(percent) && len(keys) < 2 {
		keys = append(keys, pick(g, podLabels...).key)
	}
	return keys
}

func (g generator) generatePodSelector() *metav1.LabelSelector {
	switch {
	case g.drawPercent(4):
		return nil
	case g.drawPercent(35):
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": workloadName}}
	}
	return g.generateSelector(podLabels)
}

func (g generator) generateSelector(labels []label) *metav1.LabelSelector {
	selector := &metav1.LabelSelector{}
	for range pick(g, 0, 1, 1, 1, 2) {
		l := pick(g, labels...)
		switch {
		case g.drawPercent(4):
			selector.MatchExpressions = append(selector.MatchExpressions, pick(g, malformedRequirements...))
		case g.drawPercent(20):
			metav1.AddLabelToSelector(selector, l.key, pick(g, l.values...))
		default:
			selector.MatchExpressions = append(selector.MatchExpressions, g.generateRequirement(l))
		}
	}
	return selector
}

func (g generator) generateRequirement(l label) metav1.LabelSelectorRequirement {
	if g.drawPercent(40) {
		return metav1.LabelSelectorRequirement{Key: l.key, Operator: pick(g, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist)}
	}
	// A contiguous range of the values, so that it can name all, some or none of a StatefulSet's pods.
	first := pick(g, 0, g.IntN(len(l.values)))
	return metav1.LabelSelectorRequirement{
		Key:      l.key,
		Operator: pick(g, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn),
		Values:   l.values[first : first+1+g.IntN(len(l.values)-first)],
	}
}
