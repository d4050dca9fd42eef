package openapi

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

type action int

const (
	dropped   action = iota // the entry is dropped; references to it go to its target
	duplicate               // the result already has the same content under this name
	kept
)

// A decision is the action for one entry of a CRD's document.
type decision struct {
	entry
	action       action
	target       key // what stands for the entry in the result
	keptKinds    []schema.GroupVersionKind
	droppedKinds []schema.GroupVersionKind
	refs         []key
}

// decide fills in d from what the result holds so far.
func (p *plan) decide(d *decision) {
	existing, exists := p.merger.lookupByName(d.key)
	isEqual := exists && hasEqualContent(d.entry, existing)
	_, isDefinition := d.asDefinition()
	groupVersion, inGroup := d.parseGroupVersion()

	switch {
	case len(d.kinds) > 0:
		p.decideKinds(d, exists, isEqual)
	case isEqual:
		d.action = duplicate
	case inGroup && p.merger.isReserved(groupVersion):
		d.action = dropped
	case !exists:
		d.action = kept
	case d.section == sectionPaths, isDefinition && p.merger.isBuiltin(d.key):
		d.action = dropped
	default:
		p.rename(d)
	}
}

// decideKinds decides on a definition that claims kinds.
func (p *plan) decideKinds(d *decision, exists, isEqual bool) {
	var unclaimedKinds []schema.GroupVersionKind
	var conflictingKey *key
	for _, kind := range d.kinds {
		definitionKey, defined := p.merger.lookupByKind(kind)
		if !defined && !p.merger.isReserved(kind.GroupVersion()) {
			unclaimedKinds = append(unclaimedKinds, kind)
		}
		if defined && (conflictingKey == nil || definitionKey == d.key) {
			conflictingKey = &definitionKey
		}
	}
	sharesKindWithExisting := conflictingKey != nil && *conflictingKey == d.key
	// Unlike a copy of DeleteOptions that lists one more group, a custom kind is named after its group.
	hasCustomName := slices.ContainsFunc(unclaimedKinds, func(kind schema.GroupVersionKind) bool {
		return formatDefinitionName(kind) == d.name
	})

	switch {
	case exists && (hasCustomName || len(unclaimedKinds) > 0 && !sharesKindWithExisting && (!isEqual || !p.merger.isBuiltin(d.key))):
		p.rename(d)
	case len(unclaimedKinds) == 0 && conflictingKey != nil && !sharesKindWithExisting:
		d.action, d.target = dropped, *conflictingKey
	case isEqual:
		d.action = duplicate
	case exists:
		d.action = dropped
	default:
		d.action = kept
	}

	if d.action == kept {
		d.keptKinds = unclaimedKinds
		// Claimed at once, since a later definition of the same document may claim them too.
		for _, kind := range unclaimedKinds {
			p.merger.custom.kinds[kind] = d.target
		}
	}
	for _, kind := range d.kinds {
		if definitionKey, _ := p.merger.lookupByKind(kind); d.action == dropped || definitionKey != d.target {
			d.droppedKinds = append(d.droppedKinds, kind)
		}
	}
}

func (p *plan) rename(d *decision) {
	d.action, d.target = kept, p.merger.findUnusedName(d.key, p.byKey)
}

func (d *decision) listConflicts(from origin) []Conflict {
	var conflicts []Conflict
	if d.action == kept && d.target != d.key {
		c := from.newConflict(d.key, Renamed)
		c.NewName = d.target.name
		conflicts = append(conflicts, c)
	}
	if d.action == dropped || len(d.droppedKinds) > 0 {
		c := from.newConflict(d.key, KindsDropped)
		if d.action == dropped {
			c.Outcome = Dropped
		}
		c.Kinds = d.droppedKinds
		conflicts = append(conflicts, c)
	}
	return conflicts
}
