package fieldpath

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Path is a Pattern from an object's root, together with its form in findings, where each wildcard prints as [*].
type Path struct {
	Pattern Pattern
	// Field is nil for the root.
	Field *field.Path
}

// NewPath returns the Path of a pattern.
func NewPath(pattern Pattern) *Path {
	p := &Path{Pattern: slices.Clip(pattern)}
	for _, segment := range pattern {
		if IsWildcard(segment) {
			p.Field = p.Field.Key("*")
		} else {
			p.Field = p.Field.Child(segment)
		}
	}
	printed := String(p.Field)
	for _, common := range []*field.Path{Replicas, Template, Volumes, ClaimTemplates} {
		if printed == String(common) {
			p.Field = common
		}
	}
	return p
}

// MustParse returns the Path of a literal that is known to be well formed. "" is the root.
func MustParse(path string) *Path { return NewPath(splitPattern(path)) }

// Join appends a relative path that is known to be well formed. If p is nil, so is the result.
func (p *Path) Join(relative string) *Path {
	if p == nil {
		return nil
	}
	return NewPath(slices.Concat(p.Pattern, splitPattern(relative)))
}

// GetField returns p.Field, or nil if p is nil.
func (p *Path) GetField() *field.Path {
	if p == nil {
		return nil
	}
	return p.Field
}

// Expand replaces the wildcards in a printed path by list indexes or map keys, in order.
func Expand(path string, subscripts []string) string {
	if len(subscripts) == 0 {
		return path
	}
	parts := strings.SplitN(path, EachItem, len(subscripts)+1)
	for i := range len(parts) - 1 {
		parts[i] += "[" + subscripts[i] + "]"
	}
	return strings.Join(parts, "")
}

func splitPattern(path string) Pattern {
	return strings.FieldsFunc(strings.ReplaceAll(path, EachItem, "."+EachItem), func(r rune) bool { return r == '.' })
}
