package bench

denied := {"fast", "legacy"}

deny contains msg if {
	some set in input.spec.nodeSets
	not allowed(object.get(set, "count", 0))
	msg := sprintf("replicasOutOfRange: node set %s must have 1 to 4 nodes", [set.name])
}

deny contains msg if {
	some set in input.spec.nodeSets
	some claim in set.volumeClaimTemplates
	class(claim) in denied
	msg := sprintf("storageClassDenied: node set %s must not use a denied class", [set.name])
}

allowed(n) if {
	n >= 1
	n <= 4
}

class(claim) := name if {
	name := claim.metadata.annotations["volume.beta.kubernetes.io/storage-class"]
} else := claim.spec.storageClassName
