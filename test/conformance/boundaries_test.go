package conformance

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// addBoundaryTerm adds a term with one field just inside or outside of what API validation accepts.
func (g generator) addBoundaryTerm(spec *corev1.PodSpec) {
	if g.drawPercent(55) {
		g.addBoundaryConstraint(spec)
		return
	}
	weighted := corev1.WeightedPodAffinityTerm{Weight: 1, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: hostname}}
	switch g.IntN(4) {
	case 0:
		weighted.Weight = pick[int32](g, -1, 0, 100, 101)
	case 1:
		weighted.PodAffinityTerm.TopologyKey = pick(g, "", "not a key", "example.com/rack")
	case 2:
		weighted.PodAffinityTerm.Namespaces = []string{pick(g, "", "Shop", "a.b", "-a", strings.Repeat("a", 63), strings.Repeat("a", 64))}
	default:
		weighted.PodAffinityTerm = corev1.PodAffinityTerm{}
	}
	anti := ensureAffinity(spec).PodAntiAffinity
	anti.PreferredDuringSchedulingIgnoredDuringExecution = append(anti.PreferredDuringSchedulingIgnoredDuringExecution, weighted)
}

func (g generator) addBoundaryConstraint(spec *corev1.PodSpec) {
	c := corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: ownerLabel, WhenUnsatisfiable: corev1.ScheduleAnyway}
	policy := new(pick[corev1.NodeInclusionPolicy](g, "", "honor", corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore))
	switch g.IntN(8) {
	case 0:
		c.MaxSkew = pick[int32](g, -1, 0)
	case 1:
		c.MinDomains = new(int32(1))
	case 2:
		c.MinDomains, c.WhenUnsatisfiable = new(pick[int32](g, 0, 1)), corev1.DoNotSchedule
	case 3:
		c.WhenUnsatisfiable = pick[corev1.UnsatisfiableConstraintAction](g, "", "doNotSchedule")
	case 4:
		c.NodeAffinityPolicy = policy
	case 5:
		c.NodeTaintsPolicy = policy
	case 6:
		c.TopologyKey = pick(g, "", "not a key")
	default:
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, c)
		c.WhenUnsatisfiable = pick(g, corev1.ScheduleAnyway, corev1.DoNotSchedule)
	}
	spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, c)
}
