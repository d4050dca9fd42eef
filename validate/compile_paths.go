package validate

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
)

// pathCompiler turns the paths of one custom kind into rows of the table of kinds.
type pathCompiler struct {
	*compiler
	declared []declaredPath
}

type declaredPath struct {
	fieldpath.Pattern
	valueType string
}

// The types of value that a path may locate. Nothing can lie below the first two.
const numberValue, stringValue, listValue, objectValue = "number", "string", "list", "object"

// parse returns the path of value below base, or nil if value is empty or invalid. key locates value in the policy.
func (p *pathCompiler) parse(base *fieldpath.Path, value string, key *field.Path, allowsWildcards bool, valueType string) *fieldpath.Path {
	pattern, err := fieldpath.ParsePattern(value)
	switch {
	case err != nil:
		p.addInvalid(key, value, err.Error())
	case pattern == nil:
	case !allowsWildcards && slices.ContainsFunc(pattern, fieldpath.IsWildcard):
		p.addInvalid(key, value, "must locate one value; put the wildcard in the path of an entry of components")
	case base == nil && fieldpath.IsWildcard(pattern[0]):
		p.addInvalid(key, value, "must start with a field name")
	default:
		if base != nil {
			pattern = slices.Concat(base.Pattern, pattern)
		}
		if valueType != "" {
			p.declared = append(p.declared, declaredPath{pattern, valueType})
		}
		return fieldpath.NewPath(pattern)
	}
	return nil
}

// parseList is parse for a list of paths, which may have wildcards.
func (p *pathCompiler) parseList(base *fieldpath.Path, values []string, key *field.Path, valueType string) (paths []*fieldpath.Path) {
	for i, value := range values {
		if path := p.parse(base, value, key.Index(i), true, valueType); path != nil {
			paths = append(paths, path)
		} else if value == "" {
			p.addError(key, "must not hold an empty path")
		}
	}
	return paths
}

// compileComponent returns the component's row, and one more for each further surge.
func (p *pathCompiler) compileComponent(from *Component, key *field.Path) (rows []kind.Component) {
	base := p.parse(nil, from.Path, key.Child("path"), true, objectValue)
	parse := func(value, name, valueType string) *fieldpath.Path {
		return p.parse(base, value, key.Child(name), false, valueType)
	}
	row := kind.Component{
		Path: base, Key: parse(from.KeyPath, "keyPath", ""), Replicas: parse(from.ReplicasPath, "replicasPath", numberValue),
		Template: parse(from.PodTemplatePath, "podTemplatePath", objectValue), Affinity: parse(from.AffinityPath, "affinityPath", objectValue),
		Constraints:  parse(from.TopologySpreadConstraintsPath, "topologySpreadConstraintsPath", listValue),
		NodeSelector: parse(from.NodeSelectorPath, "nodeSelectorPath", objectValue), PodLabels: parse(from.PodLabelsPath, "podLabelsPath", objectValue),
		GeneratedLabels: maps.Clone(from.GeneratedLabels), ControllerKind: from.ControllerKind, DefaultAntiAffinity: from.DefaultAntiAffinity,
		ClaimTemplates:  parse(from.ClaimTemplatesPath, "claimTemplatesPath", listValue),
		ImmutableClaims: from.ImmutableStorage, ImmutableVolumes: from.ImmutableStorage,
	}
	row.Volumes = row.Template.Join("spec.volumes")
	if templateRef := p.parse(nil, cmp.Or(from.TemplateRefPath, "spec.workloadRef"), key.Child("templateRefPath"), false, ""); row.Template != nil {
		row.TemplateRef = templateRef
	}
	if row.Replicas != nil && !from.ReplicasOptional {
		row.DefaultReplicas = new(*cmp.Or(from.DefaultReplicas, new(int32(1))))
	}
	if from.ControlPlane != nil {
		row.ControlPlane = &kind.ControlPlanePaths{ExternalEtcd: p.parse(base, from.ControlPlane.ExternalEtcdPath, key.Child("controlPlane", "externalEtcdPath"), false, "")}
	}
	row.Classes = p.parseList(base, from.StorageClassPaths, key.Child("storageClassPaths"), stringValue)
	row.SpreadOverrides = p.parseList(base, from.SpreadOverridePaths, key.Child("spreadOverridePaths"), "")
	p.validateComponent(from, key)
	if row.Replicas != nil || row.HasClaims() || row.HasPods() {
		rows = append(rows, row)
	}
	for _, surge := range p.parseList(base, from.MaxSurgePaths, key.Child("maxSurgePaths"), numberValue) {
		rows = append(rows, newSurgeComponent(&row, surge))
	}
	return rows
}

// newSurgeComponent makes a component of a surge, so that an update pairs it as it does any component.
func newSurgeComponent(parent *kind.Component, surge *fieldpath.Path) kind.Component {
	row := kind.Component{Path: parent.Path, Key: parent.Key, MaxSurge: surge}
	for i, segment := range surge.Pattern {
		if fieldpath.IsWildcard(segment) && (row.Path == nil || i >= len(row.Path.Pattern)) {
			row.Path, row.Key = fieldpath.NewPath(surge.Pattern[:i+1]), nil
		}
	}
	return row
}

// validateComponent rejects the keys that contradict each other, or that would be ignored.
func (p *pathCompiler) validateComponent(from *Component, key *field.Path) {
	reject := func(isInvalid bool, name, detail string) {
		if isInvalid {
			p.errs = append(p.errs, field.Forbidden(key.Child(name), detail))
		}
	}
	reject(from.KeyPath != "" && !strings.Contains(from.Path, "*"), "keyPath", "needs a path with a wildcard")
	if from.ReplicasPath == "" && (from.DefaultReplicas != nil || from.ReplicasOptional || from.ControlPlane != nil) {
		p.addError(key.Child("replicasPath"), "is needed by defaultReplicas, replicasOptional and controlPlane")
	}
	reject(from.DefaultReplicas != nil && from.ReplicasOptional, "defaultReplicas", "contradicts replicasOptional; keep one")
	reject(from.DefaultReplicas != nil && *from.DefaultReplicas < 0, "defaultReplicas", "must not be negative")
	reject(from.TemplateRefPath != "" && from.PodTemplatePath == "", "templateRefPath", "needs podTemplatePath")
	reject(from.ControllerKind != "" && from.ControllerKind != kind.Deployment.Kind && from.ControllerKind != kind.StatefulSet.Kind,
		"controllerKind", "must be Deployment or StatefulSet")
	hasKey := from.KeyPath != "" || strings.Contains(from.Path, ".*")
	for _, name := range slices.Sorted(maps.Keys(from.GeneratedLabels)) {
		value := from.GeneratedLabels[name]
		if len(validation.IsQualifiedName(name)) > 0 && (name != "*" || value != "*") {
			p.addInvalid(key.Child("generatedLabels"), name, `must be a label key, or "*" with the value "*"`)
		} else if sample := strings.NewReplacer("{name}", "a", "{key}", "a").Replace(value); value != "*" && len(validation.IsValidLabelValue(sample)) > 0 {
			p.addInvalid(key.Child("generatedLabels").Key(name), value, "must be * or a label value, which may hold {name} and {key}")
		} else if strings.Contains(value, "{key}") && !hasKey {
			p.addInvalid(key.Child("generatedLabels").Key(name), value, "may hold {key} only if the component has a keyPath, or a * segment in its path")
		}
	}
}

func (p *pathCompiler) compileAutoscaler(from *AutoscalerPaths, key *field.Path) *kind.Autoscaler {
	if from == nil {
		return nil
	}
	a := &kind.Autoscaler{
		TargetRef:     p.parse(nil, from.TargetRefPath, key.Child("targetRefPath"), false, objectValue),
		MinReplicas:   p.parse(nil, from.MinReplicasPath, key.Child("minReplicasPath"), false, numberValue),
		MaxReplicas:   p.parse(nil, from.MaxReplicasPath, key.Child("maxReplicasPath"), false, numberValue),
		DefaultTarget: kind.Deployment.WithVersion("v1"), DefaultMaxReplicas: *cmp.Or(from.DefaultMaxReplicas, new(int32(math.MaxInt32))),
	}
	if from.DefaultMinReplicas != nil {
		a.DefaultMinReplicas = new(*from.DefaultMinReplicas)
	}
	if from.TargetRefPath == "" || from.MaxReplicasPath == "" {
		p.addError(key, "needs targetRefPath and maxReplicasPath")
	}
	if minimum := *cmp.Or(a.DefaultMinReplicas, new(int32(1))); minimum < 0 || minimum > a.DefaultMaxReplicas {
		p.errs = append(p.errs, field.Invalid(key.Child("defaultMinReplicas"), minimum, "must be from 0 to defaultMaxReplicas"))
	}
	return a
}

// getTypeAt returns the type that the path needs of the value at its first length segments.
func (d declaredPath) getTypeAt(length int) string {
	switch {
	case length == len(d.Pattern):
		return d.valueType
	case d.Pattern[length] == fieldpath.EachItem:
		return listValue
	}
	return objectValue
}

// validateOverlaps rejects paths that would need one value to have two types.
func (p *pathCompiler) validateOverlaps(key *field.Path) {
	// If any two paths conflict, then so do two that are adjacent in sorted order.
	slices.SortStableFunc(p.declared, func(a, b declaredPath) int { return slices.Compare(a.Pattern, b.Pattern) })
	for i := 1; i < len(p.declared); i++ {
		a, b, prefixLength := p.declared[i-1], p.declared[i], 0
		for prefixLength < min(len(a.Pattern), len(b.Pattern)) && a.Pattern[prefixLength] == b.Pattern[prefixLength] {
			prefixLength++
		}
		if typeA, typeB := a.getTypeAt(prefixLength), b.getTypeAt(prefixLength); typeA != typeB {
			p.errs = append(p.errs, field.Forbidden(key, "its paths overlap: "+a.Pattern[:prefixLength].String()+" would need the two types "+typeA+" and "+typeB))
			return
		}
	}
}
