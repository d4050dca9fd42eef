package fieldpath

import (
	"errors"
	"regexp"
	"strings"
)

// The wildcard segments of a [Pattern].
const (
	EachItem  = "[*]"
	EachValue = "*"
)

// Pattern locates values in an object. Each segment is a field name, [EachItem] or [EachValue].
type Pattern []string

// IsWildcard reports whether a segment is [EachItem] or [EachValue].
func IsWildcard(segment string) bool { return segment == EachItem || segment == EachValue }

// patternSyntax also accepts the leading dot of a CRD's specReplicasPath.
var patternSyntax = regexp.MustCompile(`^\.?(\w[\w-]*|\*)(\[\*\])?(\.(\w[\w-]*|\*)(\[\*\])?){0,15}$`)

// ParsePattern parses a path such as spec.nodeSets[*].count or spec.roles.*.replicas. The empty path is nil.
func ParsePattern(path string) (Pattern, error) {
	if path == "" {
		return nil, nil
	}
	if !patternSyntax.MatchString(path) {
		return nil, errors.New("must be up to 16 field names joined by dots, with [*] for each list item and * for each map value, such as spec.nodeSets[*].count")
	}
	return splitPattern(path), nil
}

// String is the inverse of [ParsePattern].
func (p Pattern) String() string {
	return strings.ReplaceAll(strings.Join(p, "."), "."+EachItem, EachItem)
}
