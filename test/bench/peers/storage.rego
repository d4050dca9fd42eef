package bench

denied := {"fast", "legacy"}

deny contains msg if {
	some claim in input.spec.volumeClaimTemplates
	name := class(claim)
	name in denied
	msg := sprintf("storageClassDenied: claim %s must not use class %s", [claim.metadata.name, name])
}

deny contains msg if {
	some volume in input.spec.template.spec.volumes
	name := class(volume.ephemeral.volumeClaimTemplate)
	name in denied
	msg := sprintf("storageClassDenied: volume %s must not use class %s", [volume.name, name])
}

class(claim) := name if {
	name := claim.metadata.annotations["volume.beta.kubernetes.io/storage-class"]
} else := claim.spec.storageClassName
