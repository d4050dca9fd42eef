package bench

anti := input.spec.template.spec.affinity.podAntiAffinity

labels := input.spec.template.metadata.labels

terms contains term if some term in anti.requiredDuringSchedulingIgnoredDuringExecution

terms contains weighted.podAffinityTerm if some weighted in anti.preferredDuringSchedulingIgnoredDuringExecution

default deny := []

deny := messages if {
	input.spec.replicas >= 2
	not spread
}

spread if {
	some term in terms
	term.topologyKey == "kubernetes.io/hostname"
	in_namespace(term)
	selects(term.labelSelector)
}

messages := ["spreadMissing: the pod template must have an anti-affinity term"] if {
	count(terms) == 0
} else := [fault(term) | some term in terms]

fault(term) := sprintf("topologyKeyMismatch: topologyKey is %s, and must be kubernetes.io/hostname", [term.topologyKey]) if {
	term.topologyKey != "kubernetes.io/hostname"
} else := sprintf("namespaceNotSelected: namespaces is %v, and must hold %s", [term.namespaces, input.metadata.namespace]) if {
	not in_namespace(term)
} else := sprintf("selectorMismatch: labelSelector is %v, and must match %v", [term.labelSelector, labels])

in_namespace(term) if {
	not term.namespaces
} else if input.metadata.namespace in term.namespaces

selects(selector) if {
	every key, value in object.get(selector, "matchLabels", {}) { labels[key] == value }
	every e in object.get(selector, "matchExpressions", []) { holds(e.operator, e) }
}

holds("In", e) if has_value(e)

holds("NotIn", e) if not has_value(e)

holds("Exists", e) if labels[e.key]

holds("DoesNotExist", e) if not labels[e.key]

has_value(e) if labels[e.key] in e.values
