package bench

# The benchmark writes in the built-in APIs, as group -> kind or plural -> true.
groups := $GROUPS

plurals := $PLURALS

deny contains msg if {
	groups[input.spec.group]
	some version in input.spec.versions
	version.served
	msg := sprintf("groupVersionShadowsBuiltin: version %s must not be served in built-in group %s", [version.name, input.spec.group])
}

deny contains msg if {
	groups[input.spec.group][input.spec.names.kind]
	msg := sprintf("kindShadowsBuiltin: kind %s must not repeat a built-in of %s", [input.spec.names.kind, input.spec.group])
}

deny contains msg if {
	groups[input.spec.group][input.spec.names.plural]
	msg := sprintf("resourceShadowsBuiltin: plural %s must not repeat a built-in of %s", [input.spec.names.plural, input.spec.group])
}

deny contains msg if {
	some category in input.spec.names.categories
	plurals[category]
	msg := sprintf("nameShadowsBuiltin: category %s must not be the name of a built-in", [category])
}
