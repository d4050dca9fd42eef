package affinity

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

const maxUnavailablePath = "spec.strategy.rollingUpdate.maxUnavailable"

// defaultRollingLimit is Kubernetes' default for both maxSurge and maxUnavailable.
var defaultRollingLimit = intstr.FromString("25%")

// findTermDomainViolations validates a required anti-affinity term, whose selection violations are given.
func (r *Rule) findTermDomainViolations(p *Pods, t *term, selection violationSet) violationSet {
	if selection&^namespaceUnknown != 0 {
		return 0
	}
	found := r.findDomainViolations(p, t.topologyKey, t.selectsOldRevision())
	if found != 0 && selection != 0 {
		return domainsUnknown
	}
	return found
}

// findDomainViolations validates pods of which each needs its own domain of topologyKey.
func (r *Rule) findDomainViolations(p *Pods, topologyKey string, conflictsWithOldRevision bool) violationSet {
	switch domainCount, isKnown := r.DomainCounts[topologyKey]; {
	case isKnown && p.Replicas > domainCount:
		return tooFewDomains
	case isKnown && p.Replicas == domainCount && conflictsWithOldRevision && p.requiresSurge():
		return rolloutBlocked
	}
	return 0
}

func (t *term) selectsOldRevision() bool {
	return !slices.Contains(t.matchKeys, appsv1.DefaultDeploymentUniqueLabelKey)
}

func (p *Pods) isRecreated() bool {
	return p.Strategy != nil && p.Strategy.Type == appsv1.RecreateDeploymentStrategyType
}

func (p *Pods) getRollingLimits() (maxSurge, maxUnavailable *intstr.IntOrString) {
	if update := p.Strategy.RollingUpdate; update != nil {
		maxSurge, maxUnavailable = update.MaxSurge, update.MaxUnavailable
	}
	return getOrDefault(maxSurge), getOrDefault(maxUnavailable)
}

func getOrDefault(limit *intstr.IntOrString) *intstr.IntOrString {
	if limit == nil {
		return &defaultRollingLimit
	}
	return limit
}

// requiresSurge reports whether a rollout must start a new pod before it may delete an old one. If both limits resolve
// to 0, the Deployment controller allows one unavailable pod.
func (p *Pods) requiresSurge() bool {
	if p.Strategy == nil || p.isRecreated() {
		return false
	}
	maxSurge, maxUnavailable := p.getRollingLimits()
	surge, surgeErr := intstr.GetScaledValueFromIntOrPercent(maxSurge, int(p.Replicas), true)
	unavailable, unavailableErr := intstr.GetScaledValueFromIntOrPercent(maxUnavailable, int(p.Replicas), false)
	return surgeErr == nil && unavailableErr == nil && surge > 0 && unavailable == 0
}

// reportDomains reports the domain violations of a required term, or of a host port if t is nil.
func (out *reporter) reportDomains(r *Rule, p *Pods, t *term, found violationSet) {
	key, alternative := corev1.LabelHostname, "remove the host port"
	if t != nil {
		key, alternative = t.topologyKey, "make the term a spread constraint"
	}
	if found&tooFewDomains != 0 && out.AcceptGraded(ReasonTooFewDomains, "", violation.Hash(key), out.isScaleUp) {
		var path string
		if t != nil {
			path = p.formatTermPath(t, "topologyKey")
		} else {
			path = p.formatSpecPath(nil, findHostPort(&p.getTemplate().Spec))
		}
		domainCount := text.Int(r.DomainCounts[key])
		out.Add(violation.Invalid(ReasonTooFewDomains, path, text.Short(key),
			"each of "+text.Int(p.Replicas)+" replicas needs its own domain, but the cluster has "+domainCount+
				", so the rest stay Pending; lower the replicas to "+domainCount+" or, if no other rule requires it, "+alternative))
	}
	if found&rolloutBlocked == 0 || out.hasBlockedRollout {
		return
	}
	if out.hasBlockedRollout = true; out.Accept(ReasonRolloutBlocked, "", 0) {
		_, maxUnavailable := p.getRollingLimits()
		out.Add(violation.Invalid(ReasonRolloutBlocked, maxUnavailablePath, text.Short(maxUnavailable.String()),
			"must not resolve to 0 at "+text.Int(p.Replicas)+" replicas, which occupy every domain of "+text.Quote(key)+
				": the surge pod stays Pending and the rollout never finishes; set it to 1"))
	}
}
