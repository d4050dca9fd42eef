// Package affinity validates that a workload's replicas are spread over topology domains, and says why they are not.
//
// A workload passes when one anti-affinity term, topology spread constraint or host port, on an allowed topology key,
// selects its sibling pods. Otherwise every violation of every term is reported at the invalid field, with the actual
// and the expected value. The reason code is in each error's Origin. A call without findings allocates nothing, except
// that long lists use pooled buffers.
package affinity

// Reason codes, as found in [k8s.io/apimachinery/pkg/util/validation/field.Error.Origin].
const (
	// ReasonSpreadMissing is a template with no anti-affinity term, spread constraint or usable host port.
	ReasonSpreadMissing = "spreadMissing"
	// ReasonSelectorMissing is a label selector that selects nothing: a nil one, or an empty one in a constraint.
	ReasonSelectorMissing = "selectorMissing"
	// ReasonSelectorMismatch is a label selector that does not match every replica.
	ReasonSelectorMismatch = "selectorMismatch"
	// ReasonSelectorInvalid is a selector or a label key for which the API server rejects the pods.
	ReasonSelectorInvalid = "selectorInvalid"
	// ReasonTermInvalid is any other field of a term or constraint for which the API server rejects the pods.
	ReasonTermInvalid = "termInvalid"
	// ReasonNamespaceNotSelected is a term that selects pods in other namespaces only.
	ReasonNamespaceNotSelected = "namespaceNotSelected"
	// ReasonNamespaceUnknown is a term whose effect depends on a namespace name or labels that are not known.
	ReasonNamespaceUnknown = "namespaceUnknown"
	// ReasonLabelKeysExcludeSiblings is a matchLabelKeys or mismatchLabelKeys entry that excludes the other replicas.
	ReasonLabelKeysExcludeSiblings = "labelKeysExcludeSiblings"
	// ReasonTopologyKeyMismatch is a topology key that is not in [Rule.TopologyKeys].
	ReasonTopologyKeyMismatch = "topologyKeyMismatch"
	// ReasonMaxSkewTooLarge is a DoNotSchedule constraint that allows all replicas in one domain.
	ReasonMaxSkewTooLarge = "maxSkewTooLarge"
	// ReasonSchedulerBypassed is a nodeName, which puts every replica on one node.
	ReasonSchedulerBypassed = "schedulerBypassed"
	// ReasonSpreadNotRequired is a preferred term or a ScheduleAnyway constraint under [Rule.Required].
	ReasonSpreadNotRequired = "spreadNotRequired"
	// ReasonSingleTopologyDomain is a node selector, node affinity or pod affinity that confines the pods to one domain.
	ReasonSingleTopologyDomain = "singleTopologyDomain"
	// ReasonTooFewDomains is a required term or a host port with more replicas than [Rule.DomainCounts] has domains.
	ReasonTooFewDomains = "tooFewDomains"
	// ReasonRolloutBlocked is a Deployment that occupies every domain, and must add a pod before it may remove one.
	ReasonRolloutBlocked = "rolloutBlocked"
	// ReasonSpreadCountsOldRevision is the advice that a Deployment's constraint also counts its previous revision.
	ReasonSpreadCountsOldRevision = "spreadCountsOldRevision"
	// ReasonSelectorNotExclusive is the advice that a constraint can also count the pods of another workload.
	ReasonSelectorNotExclusive = "selectorNotExclusive"
)
