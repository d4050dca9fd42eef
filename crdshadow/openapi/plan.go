package openapi

// A plan holds the decisions for one CRD document, and keeps them consistent with the references among its entries.
type plan struct {
	merger    *merger
	decisions []*decision
	byKey     map[key]*decision
}

func newPlan(m *merger, entries []entry) *plan {
	p := &plan{merger: m, byKey: make(map[key]*decision, len(entries))}
	for _, entry := range entries {
		d := &decision{entry: entry, target: entry.key, refs: listRefs(entry.value)}
		p.decisions = append(p.decisions, d)
		p.byKey[d.key] = d
	}
	for _, d := range p.decisions {
		p.decide(d)
	}
	p.renameFalseDuplicates()
	p.dropOrphans()
	return p
}

// renameFalseDuplicates keeps an entry that equals an existing one, but refers to a renamed entry.
func (p *plan) renameFalseDuplicates() {
	var moved []key
	referrers := map[key][]key{}
	for _, d := range p.decisions {
		_, isDefinition := d.asDefinition()
		keepsExisting := d.section == sectionPaths || len(d.kinds) > 0 || isDefinition && p.merger.isBuiltin(d.key)
		if d.target != d.key {
			moved = append(moved, d.key)
		} else if d.action == duplicate && !keepsExisting {
			for _, target := range d.refs {
				referrers[target] = append(referrers[target], d.key)
			}
		}
	}
	affected := findReachable(moved, func(entryKey key) []key { return referrers[entryKey] })
	for _, d := range p.decisions {
		if d.action == duplicate && affected[d.key] {
			p.rename(d)
		}
	}
}

// dropOrphans drops what only dropped entries needed, and a definition that has lost all its kinds unless it is in use.
func (p *plan) dropOrphans() {
	var droppedKeys, rootKeys []key
	for _, d := range p.decisions {
		if d.action == dropped || len(d.kinds) > 0 && len(d.keptKinds) == 0 && d.action == kept {
			droppedKeys = append(droppedKeys, d.key)
		}
	}
	maybeOrphaned := findReachable(droppedKeys, p.getRefsUnlessDuplicate)
	for _, d := range p.decisions {
		if d.action == kept && (d.section == sectionPaths || len(d.keptKinds) > 0 || !maybeOrphaned[d.key]) {
			rootKeys = append(rootKeys, d.key)
		}
	}
	needed := findReachable(rootKeys, p.getRefsIfKept)
	for _, d := range p.decisions {
		if d.action == kept && !needed[d.key] {
			d.action = dropped
		}
	}
}

func (p *plan) getRefsUnlessDuplicate(entryKey key) []key {
	if d := p.byKey[entryKey]; d != nil && d.action != duplicate {
		return d.refs
	}
	return nil
}

func (p *plan) getRefsIfKept(entryKey key) []key {
	if d := p.byKey[entryKey]; d != nil && d.action == kept {
		return d.refs
	}
	return nil
}
