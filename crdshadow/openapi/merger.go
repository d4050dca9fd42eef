package openapi

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A merger gathers the entries of CRD documents that can coexist with the built-in ones.
//
// It does not call kube-openapi's aggregator, which keeps duplicate kinds, skips a document without paths, writes to
// its inputs' extensions, and lists every merged name again for each document that it adds.
type merger struct {
	builtin    index                          // only read, so that mergers can share it
	isReserved func(schema.GroupVersion) bool // where CRDs may have no path or kind

	custom     index
	accepted   []acceptedEntry
	lastSuffix map[key]int
}

type acceptedEntry struct {
	entry
	from origin
	refs []key
}

func newMerger(builtin index, isReserved func(schema.GroupVersion) bool) *merger {
	return &merger{builtin: builtin, isReserved: isReserved, custom: newIndex(), lastSuffix: map[key]int{}}
}

// add merges the entries of one CRD document.
func (m *merger) add(from origin, entries []entry) []Conflict {
	var conflicts []Conflict
	plan := newPlan(m, entries)
	for _, d := range plan.decisions {
		conflicts = append(conflicts, d.listConflicts(from)...)
		if d.action == kept {
			p, refs := plan.rewrite(d)
			m.custom.add(p)
			m.accepted = append(m.accepted, acceptedEntry{p, from, refs})
		}
	}
	return conflicts
}

// finish returns the accepted entries, and the built-in ones that they refer to directly.
func (m *merger) finish() (custom []entry, builtinRefs []key, err error) {
	for _, p := range m.accepted {
		var missing []string
		for _, target := range p.refs {
			if _, found := m.lookupByName(target); !found {
				missing = append(missing, target.String())
			} else if m.isBuiltin(target) {
				builtinRefs = append(builtinRefs, target)
			}
		}
		if len(missing) > 0 {
			slices.Sort(missing)
			return nil, nil, fmt.Errorf("%s: %s refers to %s, which no document defines",
				p.from, p.key, strings.Join(slices.Compact(missing), ", "))
		}
		custom = append(custom, p.entry)
	}
	return custom, builtinRefs, nil
}

func (m *merger) isBuiltin(entryKey key) bool {
	_, found := m.builtin.entries[entryKey]
	return found
}

// lookupByName returns the entry that already has a name.
func (m *merger) lookupByName(entryKey key) (entry, bool) {
	if p, found := m.builtin.entries[entryKey]; found {
		return p, true
	}
	p, found := m.custom.entries[entryKey]
	return p, found
}

// lookupByKind returns the existing definition of a kind.
func (m *merger) lookupByKind(kind schema.GroupVersionKind) (key, bool) {
	if entryKey, found := m.builtin.kinds[kind]; found {
		return entryKey, true
	}
	entryKey, found := m.custom.kinds[kind]
	return entryKey, found
}

// findUnusedName adds _v2, _v3 and so on, as the API server does, avoiding also the names of the document being added.
func (m *merger) findUnusedName(entryKey key, document map[key]*decision) key {
	for {
		m.lastSuffix[entryKey] = max(m.lastSuffix[entryKey], 1) + 1
		candidate := key{entryKey.section, fmt.Sprintf("%s_v%d", entryKey.name, m.lastSuffix[entryKey])}
		if _, exists := m.lookupByName(candidate); !exists && document[candidate] == nil {
			return candidate
		}
	}
}
