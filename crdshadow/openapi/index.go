package openapi

import "k8s.io/apimachinery/pkg/runtime/schema"

// An index finds entries by name and by kind.
type index struct {
	entries map[key]entry
	kinds   map[schema.GroupVersionKind]key
}

func newIndex() index {
	return index{entries: map[key]entry{}, kinds: map[schema.GroupVersionKind]key{}}
}

// add keeps the first entry of each name, and the first definition of each kind.
func (x index) add(entries ...entry) {
	for _, p := range entries {
		if _, exists := x.entries[p.key]; exists {
			continue
		}
		x.entries[p.key] = p
		for _, kind := range p.kinds {
			if _, exists := x.kinds[kind]; !exists {
				x.kinds[kind] = p.key
			}
		}
	}
}

// collectClosure returns the named entries and all that they refer to, in no order.
func (x index) collectClosure(start []key) []entry {
	var entries []entry
	for entryKey := range findReachable(start, func(entryKey key) []key { return listRefs(x.entries[entryKey].value) }) {
		if p, found := x.entries[entryKey]; found {
			entries = append(entries, p)
		}
	}
	return entries
}
