package crdshadow

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubevet/kubevet/internal/text"
)

// builtin is one resource at one version, from the first to the last minor release that has it.
type builtin struct {
	group, version, kind, plural, singular string
	shortNames                             []string
	first, last                            uint
	servedByDefault                        bool
}

// Catalog is the built-in APIs of one release or cluster. It is safe for concurrent use. Get one from [Builtins] or
// [FromDiscovery]; the zero Catalog rejects every definition.
type Catalog struct {
	// discovered is what a live cluster added to the table.
	discovered []builtin

	maxFindings int

	groups nameIndex[group]
	// groupSuffixes maps what follows the first dot of a group to what precedes it, such as k8s.io to networking.
	groupSuffixes nameIndex[[]string]
	kinds         map[schema.GroupKind]struct{}
	resources     map[schema.GroupResource]struct{}
	names         nameIndex[builtinName]
}

type group struct {
	// from is 0 for a group that is built in now, and otherwise the minor release that brings it.
	from uint
	// These are the messages for a version, a kind and a resource that collide with a built-in group's.
	versionDetail, kindDetail, resourceDetail string
}

// builtinName is a name that kubectl resolves to a built-in resource.
type builtinName struct {
	value string
	// owner is a built-in resource that has the name, such as "deployments.apps".
	owner string
	// isServed is true when the owner is served by default, and isShort when value is its short name.
	isServed, isShort bool
}

// Builtins returns the catalog of a Kubernetes release, such as "1.34" or "v1.34.3". Empty means the newest known.
// A release outside the table is an error.
func Builtins(release string) (*Catalog, error) { return (*Catalog)(nil).AtRelease(release) }

// AtRelease returns the catalog of another release, keeping whatever [FromDiscovery] found.
func (c *Catalog) AtRelease(release string) (*Catalog, error) {
	minor, err := parseMinor(release)
	if err != nil || minor > newestMinor {
		return nil, newReleaseError(release)
	}
	if c == nil {
		return newCatalog(minor, nil), nil
	}
	other := newCatalog(minor, c.discovered)
	other.maxFindings = c.maxFindings
	return other, nil
}

// WithMaxFindings returns a copy of the catalog whose Validate builds at most limit errors, and limit warnings, of each
// reason. The rest are counted in one entry of type field.ErrorTypeTooMany. Zero means no limit.
func (c *Catalog) WithMaxFindings(limit int) *Catalog {
	if c == nil {
		return nil
	}
	limited := *c
	limited.maxFindings = limit
	return &limited
}

func parseMinor(release string) (uint, error) {
	if release == "" {
		return newestMinor, nil
	}
	v, err := version.ParseGeneric(release)
	if err != nil || v.Major() != 1 || v.Minor() < oldestMinor {
		return 0, newReleaseError(release)
	}
	return v.Minor(), nil
}

func newReleaseError(release string) error {
	return fmt.Errorf(`unknown Kubernetes release %s: use "1.%d" to "1.%d"`, text.Quote(release), oldestMinor, newestMinor)
}

func newCatalog(minor uint, discovered []builtin) *Catalog {
	c := &Catalog{
		discovered: discovered,
		kinds:      make(map[schema.GroupKind]struct{}, len(table)),
		resources:  make(map[schema.GroupResource]struct{}, len(table)/2),
	}
	for i := range table {
		b := &table[i]
		if existing := c.groups.get(b.group); b.first > minor && (existing == nil || b.first < existing.from) {
			c.groups.set(b.group, group{from: b.first})
		} else if b.first <= minor && minor <= b.last {
			c.add(b)
		}
	}
	for i := range discovered {
		c.add(&discovered[i])
	}
	for groupName := range c.groups.values {
		if prefix, suffix, hasDot := strings.Cut(groupName, "."); hasDot {
			if prefixes := c.groupSuffixes.get(suffix); prefixes != nil {
				*prefixes = append(*prefixes, prefix)
			} else {
				c.groupSuffixes.set(suffix, []string{prefix})
			}
		}
	}
	return c
}

func (c *Catalog) add(b *builtin) {
	resource := schema.GroupResource{Group: b.group, Resource: b.plural}
	if existing := c.groups.get(b.group); existing == nil || existing.from != 0 {
		c.groups.set(b.group, newBuiltinGroup(b.group))
	}
	c.resources[resource] = struct{}{}
	c.kinds[schema.GroupKind{Group: b.group, Kind: b.kind}] = struct{}{}
	c.kinds[schema.GroupKind{Group: b.group, Kind: b.kind + "List"}] = struct{}{}

	// Where built-ins share a name, keep the entry for which a collision is most severe.
	entry := builtinName{owner: resource.String(), isServed: b.servedByDefault}
	addName := func(name string) {
		entry.value = name
		existing := c.names.get(name)
		if name != "" && (existing == nil || entry.isServed && (!existing.isServed || entry.isShort && !existing.isShort)) {
			c.names.set(name, entry)
		}
	}
	addName(b.plural)
	addName(b.singular)
	addName(strings.ToLower(b.kind))
	entry.isShort = true
	for _, name := range b.shortNames {
		addName(name)
	}
}
