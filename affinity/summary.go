package affinity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// violationSet is a set of kinds of violation. Computing one allocates nothing; messages are built afterwards.
type violationSet uint32

const (
	selectorMissing violationSet = 1 << iota
	selectorMismatch
	selectorInvalid
	namespaceSelectorInvalid
	labelKeysInvalid
	fieldInvalid
	duplicateConstraint
	namespaceNotSelected
	namespaceUnknown
	matchKeysExclude
	mismatchKeysExclude
	topologyKeyMismatch
	maxSkewTooLarge
	notRequired
	singleDomain
	tooFewDomains
	rolloutBlocked
	// domainsUnknown is tooFewDomains or rolloutBlocked if the term selects the pods' namespace, which is not known.
	domainsUnknown
	spreadMissing
	schedulerBypassed
	defaultTermNotRequired
	countsOldRevision
	selectorNotExclusive

	// apiViolations are those for which the API server rejects the pods.
	apiViolations = selectorInvalid | namespaceSelectorInvalid | labelKeysInvalid | fieldInvalid | duplicateConstraint
	// domainViolations leave pods pending. A term that has only these does spread the pods.
	domainViolations = tooFewDomains | rolloutBlocked | domainsUnknown
	// selectionViolations are those of a term that the API server accepts, and that may not select the sibling pods.
	selectionViolations = selectorMissing | selectorMismatch | namespaceNotSelected | namespaceUnknown | domainsUnknown |
		matchKeysExclude | mismatchKeysExclude
	adviceViolations = countsOldRevision | selectorNotExclusive
)

// summary is what there is to report about a workload.
type summary struct {
	violations violationSet
	// adviceIndex is the index of the constraint that adviceViolations are reported at.
	adviceIndex int
}

func (r *Rule) summarize(p *Pods) (result summary) {
	if p.Template == nil && !p.hasFieldPaths() {
		return result
	}
	spec, isCovered := &p.getTemplate().Spec, p.Replicas >= r.getMinReplicas()
	var confinedKeys []string
	if isCovered && mayConfinePods(spec) {
		confinedKeys = r.appendConfinedKeys(make([]string, 0, 8), p)
	}
	// advice keeps the weaknesses that every valid term has.
	var found, advice violationSet
	if isCovered && r.Required {
		advice = adviceViolations
	}

	var t term
	isSpread, termCount := !isCovered, 0
	for ; t.load(spec, termCount); termCount++ {
		each := r.findTermViolations(p, &t)
		if slices.Contains(confinedKeys, t.topologyKey) {
			each |= singleDomain
		}
		found |= each
		if each&^domainViolations != 0 {
			continue
		}
		if !isSpread {
			isSpread, result.adviceIndex = true, t.index
		}
		if advice != 0 {
			advice &= p.findAdvice(&t)
		}
	}
	if len(spec.TopologySpreadConstraints) > 1 {
		visitDuplicateConstraints(spec.TopologySpreadConstraints, func(int) { found |= duplicateConstraint })
	}
	if len(r.DomainCounts) > 0 && findHostPort(spec) != "" {
		found |= r.findDomainViolations(p, corev1.LabelHostname, true)
	}

	// A host port and an operator's default term spread over nodes, as a term on the hostname does.
	if (!isSpread || advice != 0) && r.allowsTopologyKey(corev1.LabelHostname) {
		switch hasHostPort := findHostPort(spec) != ""; {
		case !hasHostPort && !p.hasDefaultTerm():
		case slices.Contains(confinedKeys, corev1.LabelHostname):
			found |= singleDomain
		case !hasHostPort && r.Required:
			found |= defaultTermNotRequired
		default:
			isSpread, advice = true, 0
		}
	}

	if isSpread {
		found = found&(apiViolations|domainViolations) | advice
	} else if termCount == 0 && found&^domainViolations == 0 {
		found |= spreadMissing
	}
	if isCovered && spec.NodeName != "" {
		found = found&^adviceViolations | schedulerBypassed
	}
	result.violations = found
	return result
}
