package crdshadow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

const (
	groupPath    = "spec.group"
	kindPath     = "spec.names.kind"
	listKindPath = "spec.names.listKind"
	pluralPath   = "spec.names.plural"
	singularPath = "spec.names.singular"
	useOwnGroup  = "; use a group under your own domain"

	// maxGroupLength is the length of the longest group that the API server accepts.
	maxGroupLength = 253
	// noIndex is the index of a field that is not a list item.
	noIndex = -1
)

// Validate validates a definition against the old one, which is nil for a create. One that serves no version passes.
//
// Collisions are errs, unless old has them too. Those are warnings, as is advice: [ReasonNameAmbiguous] and
// [ReasonShadowsOtherRelease]. A nil d, or a nil or zero Catalog, gives a [field.ErrorTypeInternal] error.
// To bound the findings for a definition with very long lists, call it on the result of [Catalog.WithMaxFindings].
func (c *Catalog) Validate(d, old *Definition) (errs, warnings field.ErrorList) {
	if d == nil {
		return violation.Nil("Definition")
	}
	if c == nil || c.kinds == nil {
		return violation.Nil("Catalog, or its table,")
	}
	var r reporter
	if c.validateDefinition(d, &r); !r.hasFindings {
		return nil, nil
	}
	return c.reportFindings(d, old)
}

func (c *Catalog) reportFindings(d, old *Definition) (errs, warnings field.ErrorList) {
	r := reporter{out: &violation.Collector{Limiter: violation.Limiter{Max: c.maxFindings}}}
	if old != nil {
		r.out.Phase = violation.RecordOld
		c.validateDefinition(old, &r)
		r.out.Phase = violation.Report
	}
	c.validateDefinition(d, &r)
	return r.out.Finish(func() string { return "spec" })
}

// reporter passes findings to out. While out is nil, it only detects whether there are any.
type reporter struct {
	out         *violation.Collector
	hasFindings bool
}

// acceptCollision reports whether to build the error for a collision. path must not contain a list index.
func (r *reporter) acceptCollision(reason, path, value string) bool {
	r.hasFindings = true
	return r.out != nil && r.out.Accept(reason, path, violation.Hash(value))
}

func (r *reporter) acceptAdvice(reason string) bool {
	r.hasFindings = true
	return r.out != nil && r.out.AcceptAdvice(reason)
}

func (r *reporter) reportCollision(reason, path, value, detail string) {
	if r.acceptCollision(reason, path, value) {
		r.out.Add(violation.Invalid(reason, path, text.Short(value), detail))
	}
}

func (r *reporter) reportFutureGroup(path, groupName string, g *group) {
	r.out.AddAdvice(violation.Invalid(ReasonShadowsOtherRelease, path, groupName,
		"is built in from Kubernetes 1."+strconv.FormatUint(uint64(g.from), 10)+", where it collides with this CRD"+useOwnGroup))
}

func formatPath(path string, index int) string {
	if index == noIndex {
		return path
	}
	return path + "[" + strconv.Itoa(index) + "]"
}

func formatVersionPath(index int) string {
	if index == noIndex {
		return "spec.version"
	}
	return "spec.versions[" + strconv.Itoa(index) + "].name"
}

func (c *Catalog) validateDefinition(d *Definition, r *reporter) {
	if !d.isServed() {
		return
	}
	var hasKindCollision, hasPluralCollision bool
	if g := c.groups.get(d.Group); g != nil && g.from == 0 {
		// Every served version collides here, which is all that detection needs to know.
		if r.hasFindings = true; r.out == nil {
			return
		}
		hasKindCollision, hasPluralCollision = c.validateBuiltinGroup(d, g, r)
	} else {
		if g != nil && r.acceptAdvice(ReasonShadowsOtherRelease) {
			r.reportFutureGroup(groupPath, d.Group, g)
		}
		if prefixes := c.groupSuffixes.get(d.Group); prefixes != nil {
			c.validateQualifiedVersions(d, *prefixes, r)
		}
	}
	if hasBuiltinDefinitions(d.Group) {
		r.reportCollision(ReasonDefinitionShadowsBuiltin, groupPath, d.Group,
			"must not give OpenAPI names that fall among the built-in ones, and can replace them"+useOwnGroup)
	}
	c.validateNames(d, r, hasKindCollision, hasPluralCollision)
}

func newBuiltinGroup(name string) group {
	name = text.Quote(name)
	return group{
		versionDetail:  "must not be served in built-in group " + name + ", where it is unreachable and corrupts discovery" + useOwnGroup,
		kindDetail:     "must not repeat a built-in kind of " + name + ", which would get two OpenAPI schemas" + useOwnGroup,
		resourceDetail: "must not repeat a built-in resource of " + name + ", which keeps the URL" + useOwnGroup,
	}
}

func (c *Catalog) validateBuiltinGroup(d *Definition, g *group, r *reporter) (hasKindCollision, hasPluralCollision bool) {
	d.visitServedVersions(func(index int, version string) {
		if r.acceptCollision(ReasonGroupVersionShadowsBuiltin, "", version) {
			r.out.Add(violation.Invalid(ReasonGroupVersionShadowsBuiltin, formatVersionPath(index), text.Short(version), g.versionDetail))
		}
	})
	validateKind := func(path, kind string) bool {
		_, exists := c.kinds[schema.GroupKind{Group: d.Group, Kind: kind}]
		if exists {
			r.reportCollision(ReasonKindShadowsBuiltin, path, kind, g.kindDetail)
		}
		return exists
	}
	hasKindCollision = validateKind(kindPath, d.Kind)
	validateKind(listKindPath, cmp.Or(d.ListKind, d.Kind+"List"))
	if _, hasPluralCollision = c.resources[schema.GroupResource{Group: d.Group, Resource: d.Plural}]; hasPluralCollision {
		r.reportCollision(ReasonResourceShadowsBuiltin, pluralPath, d.Plural, g.resourceDetail)
	}
	return hasKindCollision, hasPluralCollision
}

// validateQualifiedVersions reports each served version for which version.group is a built-in group. kubectl parses
// ingresses.networking.k8s.io as resource.version.group first, and as resource.group only if that does not exist.
func (c *Catalog) validateQualifiedVersions(d *Definition, builtinPrefixes []string, r *reporter) {
	d.visitServedVersions(func(index int, version string) {
		if !slices.Contains(builtinPrefixes, version) {
			return
		}
		var buffer [maxGroupLength]byte
		g := c.groups.values[string(append(append(append(buffer[:0], version...), '.'), d.Group...))]
		if g.from != 0 && r.acceptAdvice(ReasonShadowsOtherRelease) {
			r.reportFutureGroup(formatVersionPath(index), version+"."+d.Group, g)
		} else if g.from == 0 && r.acceptCollision(ReasonGroupVersionShadowsBuiltin, "", version) {
			r.out.Add(violation.Invalid(ReasonGroupVersionShadowsBuiltin, formatVersionPath(index), version,
				"must not form the built-in group "+text.Quote(version+"."+d.Group)+" with spec.group, because kubectl tries resource.version.group first; rename the version"))
		}
	})
}

// hasBuiltinDefinitions reports whether a group, once reversed into an OpenAPI name, lies among the Go packages that
// name the built-in definitions, as core.api.k8s.io gives io.k8s.api.core.
func hasBuiltinDefinitions(group string) bool {
	rest, underKubernetes := strings.CutSuffix(group, ".k8s.io")
	if !underKubernetes {
		return false
	}
	switch rest[strings.LastIndexByte(rest, '.')+1:] {
	case "api", "apimachinery", "apiextensions-apiserver", "kube-aggregator":
		return true
	}
	return false
}
