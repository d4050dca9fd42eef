package bench

deny contains msg if {
	n := object.get(input.spec, "replicas", 1)
	not allowed(n)
	msg := sprintf("replicasOutOfRange: spec.replicas is %d, and must be 1 to 4", [n])
}

deny contains msg if {
	surge := input.spec.strategy.rollingUpdate.maxSurge
	too_large(surge)
	msg := sprintf("surgeOutOfRange: maxSurge is %v, and must be at most 4 or 100%%", [surge])
}

allowed(n) if {
	n >= 1
	n <= 4
}

too_large(surge) if {
	is_string(surge)
	to_number(trim_suffix(surge, "%")) > 100
} else if {
	is_number(surge)
	surge > 4
}
