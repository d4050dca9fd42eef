package openapi

import (
	"maps"
	"slices"
)

// rewrite returns a kept entry as the result will hold it, and what it then refers to.
func (p *plan) rewrite(d *decision) (entry, []key) {
	result := d.withKinds(d.keptKinds)
	result.key = d.target
	if !slices.ContainsFunc(d.refs, p.hasMoved) {
		return result, d.refs
	}

	// When a custom kind has the name of a built-in definition, such as ObjectMeta, its document uses one name for two
	// things. The custom kind is meant in its own group's paths, in shared parameters and responses, and in the items
	// of its list. Everywhere else, above all in metadata, the name means the built-in definition.
	if definition, ok := result.asDefinition(); ok {
		rewritten := *replaceRefs(definition, p.newRefMapper(func(string) bool { return false }))
		if items, isList := definition.Properties["items"]; isList {
			own, _ := d.getSingleGroup()
			rewritten.Properties = maps.Clone(rewritten.Properties)
			rewritten.Properties["items"] = replaceRefs(items, p.newRefMapper(func(group string) bool { return group == own }))
		}
		result.value = &rewritten
	} else {
		own, inGroup := d.parseGroupVersion()
		result.value = replaceRefs(result.value, p.newRefMapper(func(group string) bool { return !inGroup || group == own.Group }))
	}
	return result, listRefs(result.value)
}

func (p *plan) hasMoved(entryKey key) bool {
	d := p.byKey[entryKey]
	return d != nil && d.target != entryKey
}

// newRefMapper returns a function that says where a reference must lead now. A reference to a name that a custom kind and a
// built-in definition share stays with the built-in one, unless refersToCustom accepts the custom kind's group.
func (p *plan) newRefMapper(refersToCustom func(group string) bool) func(key) key {
	return func(entryKey key) key {
		if !p.hasMoved(entryKey) {
			return entryKey
		}
		d := p.byKey[entryKey]
		if len(d.kinds) > 0 && p.merger.isBuiltin(entryKey) && !refersToCustom(d.kinds[0].Group) {
			return entryKey
		}
		return d.target
	}
}
