package affinity

import (
	"strconv"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

const rejectedPrefix = "the API server would reject the pods: "

// reportTerm visits each violation of t whose kind is in found.
func (out *reporter) reportTerm(r *Rule, p *Pods, t *term, found violationSet) {
	if found&apiViolations != 0 {
		out.reportRejectedFields(r, p, t, found)
	}
	if found&selectionViolations != 0 {
		out.reportSelection(r, p, t, found)
	}
	if found&topologyKeyMismatch != 0 && out.Accept(ReasonTopologyKeyMismatch, "topologyKey", violation.Hash(t.topologyKey)) {
		out.addTermError(p, t, ReasonTopologyKeyMismatch, "topologyKey", t.topologyKey,
			"must be "+r.formatTopologyKeys()+" to count for this rule; add a separate term on such a key")
	}
	if found&maxSkewTooLarge != 0 && out.Accept(ReasonMaxSkewTooLarge, "maxSkew", uint64(t.constraint.MaxSkew)) {
		remediation := "use 1"
		if p.Replicas <= 1 {
			remediation = "use an anti-affinity term instead"
		}
		out.Add(violation.Invalid(ReasonMaxSkewTooLarge, p.formatTermPath(t, "maxSkew"), t.constraint.MaxSkew,
			"must be below the replica count, "+text.Int(p.Replicas)+", or all pods fit in one domain; "+r.chooseRemediation(t, remediation)))
	}
	switch {
	case found&notRequired == 0:
	case t.constraint != nil:
		if action := string(t.constraint.WhenUnsatisfiable); out.Accept(ReasonSpreadNotRequired, "whenUnsatisfiable", violation.Hash(action)) {
			out.addTermError(p, t, ReasonSpreadNotRequired, "whenUnsatisfiable", action,
				"is a preference, and this rule counts only requirements; "+r.chooseRemediation(t, "use DoNotSchedule"))
		}
	case out.Accept(ReasonSpreadNotRequired, preferredField, 0):
		out.Add(violation.Invalid(ReasonSpreadNotRequired, p.formatAffinityPath(".podAntiAffinity."+preferredField), "preferred",
			"term "+strconv.Itoa(t.index)+" is a preference, and this rule counts only requirements; "+r.chooseRemediation(t, "move it to "+requiredField)))
	}
	if found&domainViolations != 0 {
		out.reportDomains(r, p, t, found)
	}
}

// chooseRemediation returns edit, a change to t, only if t is on one of the rule's keys. Another rule may require a
// term on another key, and no such change would satisfy this one.
func (r *Rule) chooseRemediation(t *term, edit string) string {
	switch {
	case r.allowsTopologyKey(t.topologyKey):
		return edit
	case r.Required:
		return "add a separate required term on " + r.formatTopologyKeys()
	}
	return "add a separate term on " + r.formatTopologyKeys()
}

func (out *reporter) addTermError(p *Pods, t *term, reason, fieldName, value, detail string) {
	out.Add(violation.Invalid(reason, p.formatTermPath(t, fieldName), text.Short(value), detail))
}

// reportRejectedFields visits the fields of t that API validation rejects.
func (out *reporter) reportRejectedFields(r *Rule, p *Pods, t *term, found violationSet) {
	if found&selectorInvalid != 0 && out.Accept(ReasonSelectorInvalid, "labelSelector", out.hashSelector(t.selector)) {
		out.addTermError(p, t, ReasonSelectorInvalid, "labelSelector", formatSelector(t.selector),
			rejectedPrefix+p.describeRequirements(t.selector, podLabels, invalidSyntax))
	}
	if found&namespaceSelectorInvalid != 0 && out.Accept(ReasonSelectorInvalid, "namespaceSelector", out.hashSelector(t.namespaceSelector)) {
		out.addTermError(p, t, ReasonSelectorInvalid, "namespaceSelector", formatSelector(t.namespaceSelector),
			rejectedPrefix+p.describeRequirements(t.namespaceSelector, namespaceLabels, invalidSyntax))
	}
	if found&labelKeysInvalid != 0 {
		p.visitInvalidKeys(t, func(fieldName, key, detail string) {
			if out.Accept(ReasonSelectorInvalid, fieldName, violation.Hash(key)) {
				out.addTermError(p, t, ReasonSelectorInvalid, fieldName, key, rejectedPrefix+"this key "+detail)
			}
		})
	}
	if found&fieldInvalid == 0 {
		return
	}
	if t.preferred != nil && t.isEmpty() && out.Accept(ReasonTermInvalid, "podAffinityTerm", 0) {
		out.Add(violation.Required(ReasonTermInvalid, p.formatTermPath(t, ""),
			rejectedPrefix+"the preferred term has no podAffinityTerm; nest labelSelector and topologyKey under podAffinityTerm, beside weight"))
	}
	t.visitInvalidFields(r.allowsTopologyKey(t.topologyKey), func(f invalidField) {
		switch {
		case !out.Accept(ReasonTermInvalid, f.name, violation.Hash(f.text)+uint64(f.number)):
		case f.isNumber:
			out.Add(violation.Invalid(ReasonTermInvalid, p.formatTermPath(t, f.name), f.number, rejectedPrefix+f.detail))
		default:
			out.addTermError(p, t, ReasonTermInvalid, f.name, f.text, rejectedPrefix+f.detail)
		}
	})
}

// reportSelection visits the reasons why a term that the API server accepts does not select the sibling pods.
func (out *reporter) reportSelection(r *Rule, p *Pods, t *term, found violationSet) {
	const selectOwnLabels = "select the pods' own labels"
	switch {
	case found&selectorMissing != 0 && t.selector == nil:
		if out.Accept(ReasonSelectorMissing, "labelSelector", 0) {
			out.Add(violation.Required(ReasonSelectorMissing, p.formatTermPath(t, "labelSelector"),
				"with no selector, no pod is selected; "+r.chooseRemediation(t, selectOwnLabels)))
		}
	case found&selectorMissing != 0 && out.Accept(ReasonSelectorMissing, "labelSelector", 1):
		out.addTermError(p, t, ReasonSelectorMissing, "labelSelector", "{}",
			"in a spread constraint, an empty selector counts no pod; "+r.chooseRemediation(t, selectOwnLabels))
	case found&selectorMismatch != 0 && out.Accept(ReasonSelectorMismatch, "labelSelector", out.hashSelector(t.selector)):
		out.addTermError(p, t, ReasonSelectorMismatch, "labelSelector", formatSelector(t.selector),
			"must match every replica, but they have "+p.describeRequirements(t.selector, podLabels, noMatch)+"; "+r.chooseRemediation(t, selectOwnLabels))
	}

	if found&namespaceNotSelected != 0 {
		if len(t.namespaces) > 0 && out.Accept(ReasonNamespaceNotSelected, "namespaces", violation.HashSet(t.namespaces, nil)) {
			out.addTermError(p, t, ReasonNamespaceNotSelected, "namespaces", formatSet(t.namespaces, nil),
				"must include "+p.describeNamespace()+"; "+r.chooseRemediation(t, "add it, or remove the list"))
		}
		if t.namespaceSelector != nil && out.Accept(ReasonNamespaceNotSelected, "namespaceSelector", out.hashSelector(t.namespaceSelector)) {
			out.addTermError(p, t, ReasonNamespaceNotSelected, "namespaceSelector", formatSelector(t.namespaceSelector),
				"must match "+p.describeNamespace()+", which has "+p.describeRequirements(t.namespaceSelector, namespaceLabels, noMatch)+
					"; "+r.chooseRemediation(t, "correct or remove it"))
		}
	}
	if found&(namespaceUnknown|domainsUnknown) != 0 {
		alternative := ""
		if found&domainsUnknown == 0 {
			alternative = ", or remove this field"
		}
		out.reportUnknownNamespace(p, t, alternative)
	}

	reportKeys := func(fieldName string, keys []string, isInvalid func(string) bool, detail string) {
		if out.Accept(ReasonLabelKeysExcludeSiblings, fieldName, violation.HashSet(keys, isInvalid)) {
			out.addTermError(p, t, ReasonLabelKeysExcludeSiblings, fieldName, formatSet(keys, isInvalid),
				detail+", so no sibling matches; "+r.chooseRemediation(t, "remove it"))
		}
	}
	if found&matchKeysExclude != 0 {
		reportKeys("matchLabelKeys", t.matchKeys, p.isPerPod, "must be a label that replicas share, but each has its own value")
	}
	if found&mismatchKeysExclude != 0 {
		reportKeys("mismatchLabelKeys", t.mismatchKeys, p.isShared, "must be a label on which replicas differ, but all have one value")
	}
}

// reportUnknownNamespace visits the fields of t that cannot be evaluated. alternative ends each remediation.
func (out *reporter) reportUnknownNamespace(p *Pods, t *term, alternative string) {
	if p.matchNamespaceList(t) == unknownMatch && out.Accept(ReasonNamespaceUnknown, "namespaces", violation.HashSet(t.namespaces, nil)) {
		out.addTermError(p, t, ReasonNamespaceUnknown, "namespaces", formatSet(t.namespaces, nil),
			"the workload names no namespace, and the term works only in "+text.List(t.namespaces)+"; set metadata.namespace"+alternative)
	}
	if p.matchNamespaceSelector(t) == unknownMatch && out.Accept(ReasonNamespaceUnknown, "namespaceSelector", out.hashSelector(t.namespaceSelector)) {
		detail := "the workload names no namespace to match; set metadata.namespace"
		if p.Namespace != "" {
			detail = "the labels of namespace " + text.Quote(p.Namespace) + " are not known; supply the Namespace"
		}
		out.addTermError(p, t, ReasonNamespaceUnknown, "namespaceSelector", formatSelector(t.namespaceSelector), detail+alternative)
	}
}

func (p *Pods) describeNamespace() string {
	if p.Namespace == "" {
		return "the workload's namespace"
	}
	return "the workload's namespace " + text.Quote(p.Namespace)
}
