package conformance

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// addPlacement adds a node selector, node affinity or pod affinity, which may or may not confine the pods to one
// domain. Each allows the first schedulable node, so that the first pod always runs.
func (g generator) addPlacement(spec *corev1.PodSpec) {
	key := pick(g, hostname, zone)
	g.placementKey = key
	switch g.IntN(3) {
	case 0:
		spec.NodeSelector[key] = g.listDomains(key)[0]
	case 1:
		selector := &corev1.NodeSelector{NodeSelectorTerms: g.generateNodeTerms(key)}
		ensureAffinity(spec).NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector}
	default:
		ensureAffinity(spec).PodAffinity = g.generatePodAffinity(key)
	}
}

func ensureAffinity(spec *corev1.PodSpec) *corev1.Affinity {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{}}
	}
	return spec.Affinity
}

func (g generator) generateNodeTerms(key string) []corev1.NodeSelectorTerm {
	domains := g.listDomains(key)
	require := func(operator corev1.NodeSelectorOperator, values ...string) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: key, Operator: operator, Values: values}
	}
	newTerm := func(requirements ...corev1.NodeSelectorRequirement) corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{MatchExpressions: requirements}
	}
	first, all := require(corev1.NodeSelectorOpIn, domains[0]), require(corev1.NodeSelectorOpIn, domains...)
	byName := corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
		{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: g.listSchedulableNodes()[:1]},
	}}
	terms := pick(g, [][]corev1.NodeSelectorTerm{
		{newTerm(first)},
		{newTerm(first), newTerm(all, first)},
		{newTerm(all, require(corev1.NodeSelectorOpNotIn, domains[1:]...))},
		{newTerm(first), {}},
		{byName},
		{newTerm(all)},
		{newTerm(first), newTerm(require(corev1.NodeSelectorOpIn, domains[1:]...))},
		{byName, newTerm(require(corev1.NodeSelectorOpExists))},
	}...)
	if len(terms[0].MatchFields) > 0 && len(terms) == 1 {
		g.placementKey = hostname
	}
	return terms
}

func (g generator) generatePodAffinity(key string) *corev1.PodAffinity {
	term := corev1.PodAffinityTerm{
		TopologyKey: key,
		LabelSelector: pick(g,
			&metav1.LabelSelector{MatchLabels: map[string]string{"app": workloadName}},
			&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: []string{workloadName}},
			}}),
		MatchLabelKeys: pick(g, nil, nil, []string{appsv1.PodIndexLabel}, []string{appsv1.DefaultDeploymentUniqueLabelKey}),
		Namespaces:     pick(g, nil, nil, []string{otherNamespace, g.namespace.Name}),
	}
	if g.drawPercent(20) {
		return &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: term}}}
	}
	return &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term}}
}
