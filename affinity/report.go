package affinity

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

// reporter turns a summary into findings. It builds a message only after the collector has accepted the violation,
// so its allocations depend on Rule.MaxFindings and not on the number of terms.
type reporter struct {
	violation.Collector
	// isScaleUp is true if the pods have more replicas than the old object.
	isScaleUp bool
	// hasBlockedRollout is true once the current visit has found rolloutBlocked, which several terms can cause.
	hasBlockedRollout bool
}

// record indexes the violations of p, which may be nil, for the later reports.
func (out *reporter) record(phase violation.Phase, r *Rule, p *Pods) {
	if p != nil {
		out.Phase = phase
		out.reportViolations(r, p, r.summarize(p).violations)
		out.Phase = violation.Report
	}
}

// reportChange reports the violations of pods. Those of old, which may be nil, must already be recorded.
func (out *reporter) reportChange(r *Rule, pods, old *Pods, result summary) {
	out.isScaleUp = old != nil && pods.Replicas > old.Replicas
	if old != nil && pods.Replicas < old.Replicas {
		out.record(violation.RecordScaledDown, r, old.withReplicas(pods.Replicas))
	}
	out.reportViolations(r, pods, result.violations)
}

// reportViolations visits each violation of p whose kind is in found.
func (out *reporter) reportViolations(r *Rule, p *Pods, found violationSet) {
	if found&^adviceViolations == 0 {
		return
	}
	spec := &p.getTemplate().Spec
	out.hasBlockedRollout = false
	if found&schedulerBypassed != 0 && out.Accept(ReasonSchedulerBypassed, "nodeName", violation.Hash(spec.NodeName)) {
		out.Add(violation.Invalid(ReasonSchedulerBypassed, p.formatSpecPath(nil, "nodeName"), text.Short(spec.NodeName),
			"must be empty, because it puts every replica on that node whatever the terms say; remove it"))
	}
	if found&spreadMissing != 0 && out.Accept(ReasonSpreadMissing, "", 0) {
		out.Add(violation.Required(ReasonSpreadMissing, p.formatSpreadPath(),
			"nothing spreads the pods, at a replica count of "+text.Int(p.Replicas)+"; add "+p.describeSpreadFields()+" on "+r.formatTopologyKeys()))
	}
	if found&defaultTermNotRequired != 0 && out.Accept(ReasonSpreadNotRequired, "affinity", 0) {
		out.Add(violation.Required(ReasonSpreadNotRequired, p.formatAffinityPath(""),
			"the operator's default anti-affinity is only preferred; add a podAntiAffinity term on "+r.formatTopologyKeys()+" to "+requiredField))
	}
	if found&singleDomain != 0 {
		out.reportConfinements(r, p)
	}
	var t term
	for i := 0; t.load(spec, i); i++ {
		if each := r.findTermViolations(p, &t) & found; each != 0 {
			out.reportTerm(r, p, &t, each)
		}
	}
	if found&duplicateConstraint != 0 {
		visitDuplicateConstraints(spec.TopologySpreadConstraints, func(index int) {
			if t.setConstraint(spec, index); out.Accept(ReasonTermInvalid, "", violation.Hash(getUniqueKey(t.constraint))) {
				out.Add(violation.Invalid(ReasonTermInvalid, p.formatTermPath(&t, "topologyKey"), text.Short(t.topologyKey),
					rejectedPrefix+"an earlier constraint has the same topologyKey and whenUnsatisfiable; keep one of them"))
			}
		})
	}
	if found&domainViolations != 0 && findHostPort(spec) != "" {
		out.reportDomains(r, p, nil, r.findDomainViolations(p, corev1.LabelHostname, true))
	}
}

// describeSpreadFields names the ways to spread that the kind has fields for.
func (p *Pods) describeSpreadFields() string {
	switch hasAffinity, hasConstraints := p.AffinityPath != nil, p.TopologySpreadConstraintsPath != nil; {
	case hasAffinity && !hasConstraints:
		return "an anti-affinity term"
	case hasConstraints && !hasAffinity:
		return "a topology spread constraint"
	}
	return "an anti-affinity term or a topology spread constraint"
}
