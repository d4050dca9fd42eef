package crdshadow

import "github.com/kubevet/kubevet/internal/violation"

// maxKindLength is the length of the longest kind that the API server accepts.
const maxKindLength = 63

// validateNames compares the names that kubectl accepts for the CRD with those of the built-ins. kubectl expands
// categories first, then matches plurals and singulars, and only then short names. A kind or plural that is already
// reported as a collision needs no advice.
func (c *Catalog) validateNames(d *Definition, r *reporter, hasKindCollision, hasPluralCollision bool) {
	var kind *builtinName
	if c.names.mayContain(d.Kind) {
		kind = c.lookupKindName(d.Kind)
	}
	if kind != nil && !hasKindCollision {
		r.reportAmbiguousName(kindPath, noIndex, d.Kind, kind)
	}
	if plural := c.names.get(d.Plural); plural != nil && !hasPluralCollision {
		r.reportSharedName(pluralPath, noIndex, plural, plural.isShort)
	}

	// A singular that is the kind in lower case adds nothing to the advice on the kind, but it can shadow a short name.
	singular := kind
	if d.Singular != "" {
		singular = c.names.get(d.Singular)
	}
	if singular != nil && (singular != kind || singular.isShadowed(singular.isShort)) {
		r.reportSharedName(singularPath, noIndex, singular, singular.isShort)
	}

	for i, shortName := range d.ShortNames {
		if existing := c.names.get(shortName); existing != nil {
			r.reportAmbiguousName("spec.names.shortNames", i, shortName, existing)
		}
	}
	for i, category := range d.Categories {
		if existing := c.names.get(category); existing != nil {
			r.reportSharedName("spec.names.categories", i, existing, true)
		}
	}
}

// lookupKindName looks a kind up in lower case, without the allocation of strings.ToLower.
func (c *Catalog) lookupKindName(kind string) *builtinName {
	var buffer [maxKindLength]byte
	lower := buffer[:copy(buffer[:], kind)]
	for i, char := range lower {
		if 'A' <= char && char <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return c.names.values[string(lower)]
}

// isShadowed reports whether a CRD that uses the name collides with it, given whether kubectl resolves it to the CRD.
func (n *builtinName) isShadowed(resolvesToCRD bool) bool {
	switch n.value {
	case "ip", "quota", "bindings", "limits":
		// These are common words, most of which well-known projects already use.
		return false
	}
	return resolvesToCRD && n.isServed
}

func (r *reporter) reportSharedName(path string, index int, existing *builtinName, resolvesToCRD bool) {
	if !existing.isShadowed(resolvesToCRD) {
		r.reportAmbiguousName(path, index, existing.value, existing)
	} else if r.acceptCollision(ReasonNameShadowsBuiltin, path, existing.value) {
		r.out.Add(violation.Invalid(ReasonNameShadowsBuiltin, formatPath(path, index), existing.value,
			"must not be a name of the built-in "+existing.owner+", or kubectl acts on this CRD's objects instead; rename it"))
	}
}

func (r *reporter) reportAmbiguousName(path string, index int, name string, existing *builtinName) {
	if r.acceptAdvice(ReasonNameAmbiguous) {
		r.out.AddAdvice(violation.Invalid(ReasonNameAmbiguous, formatPath(path, index), name,
			"also names the built-in "+existing.owner+"; give kubectl the group too"))
	}
}
