package validate

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/internal/crdschema"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/text"
)

// ErrNothingToInfer is wrapped by the error of [InferCustomKind] for a valid CRD that gives the checks nothing to read.
var ErrNothingToInfer = errors.New("its schema has no replica count, pod template or storage class")

// maxInferredPaths limits the size of a declaration, and the work of building it.
const maxInferredPaths = 1000

var (
	// inferableName is a field name that a path can hold. Its length limit keeps inference linear.
	inferableName = regexp.MustCompile(`^\w[\w-]{0,127}$`)
	// daemonSetName is an object whose surge is relative to the number of nodes, not to a replica count.
	daemonSetName = regexp.MustCompile(`(?i)^daemonSet`)
)

// InferCustomKind derives a declaration from a typed or unstructured CRD: its names, its scale subresource, and its
// storage version's schema. The result passes [VerifyCustomKind].
//
// It recognizes fields by their names, types and siblings, so review the result. A schema does not say what the operator
// does: the result has no Controllers, skips an omitted count that has no default, and has no affinity paths where
// another field may also spread the pods.
func InferCustomKind(crd runtime.Object) (CustomKind, error) {
	definition, err := crdschema.Read(crd)
	if err != nil {
		return CustomKind{}, err
	}
	kind, err := inferKind(definition)
	if err != nil {
		return CustomKind{}, fmt.Errorf("inferring kind %s of group %s: %w", text.Quote(definition.Kind), text.Quote(definition.Group), err)
	}
	return kind, nil
}

func inferKind(crd *crdschema.CRD) (CustomKind, error) {
	kind := CustomKind{Group: crd.Group, Kind: crd.Kind, Resource: crd.Plural}
	if !isCRDGroup(crd.Group) || !isKindName(crd.Kind) || !isResourceName(crd.Plural) {
		return kind, errors.New("spec.group must be a DNS subdomain with a dot, and spec.names.kind and spec.names.plural must be DNS labels")
	}
	version := crd.Versions[0]
	scalePath, err := fieldpath.ParsePattern(version.SpecReplicasPath)
	isScaleDeclarable := err == nil && !slices.ContainsFunc(scalePath, fieldpath.IsWildcard)
	if !isScaleDeclarable {
		scalePath = nil
	}

	root := &inferredScope{schema: version.Schema}
	in := &inference{scalePath: scalePath, scopes: []*inferredScope{root}}
	in.visitSchema(version.Schema, nil, root)
	if in.pathCount > maxInferredPaths {
		return kind, fmt.Errorf("its schema has more than %d paths to declare", maxInferredPaths)
	}
	for _, scope := range in.scopes {
		// The root's count is the default ScaleReplicasPath, so the root has none unless that path can be overridden.
		isRoot := scope == root || isScaleDeclarable && slices.Equal(scope.path, fieldpath.Pattern{"spec"})
		if isRoot && reflect.ValueOf(kind.Component).IsZero() {
			if components := scope.buildComponents(nil); len(components) > 0 {
				kind.Component, kind.Components = components[0], append(kind.Components, components[1:]...)
			}
			continue
		}
		kind.Components = append(kind.Components, scope.buildComponents(scope.path)...)
	}
	if reflect.ValueOf(kind.Component).IsZero() && len(kind.Components) == 0 {
		return kind, ErrNothingToInfer
	}
	if scalePath.String() != kind.ReplicasPath {
		kind.ScaleReplicasPath = scalePath.String()
	}
	return kind, nil
}

// inference is the state of one traversal of a schema.
type inference struct {
	scalePath fieldpath.Pattern
	scopes    []*inferredScope
	pathCount int
}

// inferredScope is the root, or an object with a replica count. It holds what was found below it and in no inner
// scope. Its paths start at the object's root.
type inferredScope struct {
	parent *inferredScope
	path   fieldpath.Pattern
	schema *crdschema.Schema
	// counts are names of properties.
	counts []string

	surgePaths, classPaths []fieldpath.Pattern
	claimTemplatesPath     fieldpath.Pattern
	spreadSources          []spreadSource
}

// addPath appends path to paths if a declaration can hold it.
func (in *inference) addPath(paths *[]fieldpath.Pattern, path fieldpath.Pattern) {
	if isDeclarablePath(path) {
		in.pathCount++
		*paths = append(*paths, path)
	}
}

func isDeclarablePath(path fieldpath.Pattern) bool {
	_, err := fieldpath.ParsePattern(path.String())
	return err == nil
}

func appendSegments(path fieldpath.Pattern, segments ...string) fieldpath.Pattern {
	return slices.Concat(path, segments)
}

func (in *inference) visitSchema(s *crdschema.Schema, path fieldpath.Pattern, scope *inferredScope) {
	if s == nil || in.pathCount > maxInferredPaths {
		return
	}
	if class := s.FindOpaqueClass(path); class != nil {
		in.addPath(&scope.classPaths, appendSegments(path, class...))
	}
	if s.Type == crdschema.Array {
		in.visitSchema(s.Items, appendSegments(path, fieldpath.EachItem), scope)
		return
	}
	if !s.HasType(crdschema.Object) {
		return
	}
	in.visitSchema(s.Values, appendSegments(path, fieldpath.EachValue), scope)
	scope = in.openScope(s, path, scope)
	if hasSpread, isStandard := s.ClassifySpread(); hasSpread {
		in.addSpreadSource(scope, spreadSource{path: path, schema: s, isStandard: isStandard})
	}
	for _, name := range s.FindStorageClasses(path) {
		if inferableName.MatchString(name) {
			in.addPath(&scope.classPaths, appendSegments(path, name))
		}
	}
	properties := maps.Clone(s.Properties)
	// The scale subresource may set a field that the schema preserves without describing it.
	if name := in.getScaleSegment(path); name != "" && !s.HasProperty(name) && s.Values == nil {
		properties = map[string]*crdschema.Schema{name: s.Find(name)}
		maps.Copy(properties, s.Properties)
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		isSkipped := name == "status" || name == "affinity" || name == "topologySpreadConstraints"
		if properties[name] != nil && inferableName.MatchString(name) && !isSkipped {
			in.visitProperty(s, properties[name], appendSegments(path, name), scope)
		}
	}
}

func (in *inference) visitProperty(parent, s *crdschema.Schema, path fieldpath.Pattern, scope *inferredScope) {
	switch name := path[len(path)-1]; {
	case name == "maxSurge" && s.Type == crdschema.IntOrString && len(scope.counts) > 0 && !slices.ContainsFunc(path, daemonSetName.MatchString):
		in.addPath(&scope.surgePaths, path)
	case s.IsClaimTemplates(name) && scope.claimTemplatesPath == nil && scope.isSingleValue(path):
		scope.claimTemplatesPath = path
	case s.IsPodTemplate(name, parent):
		in.addSpreadSource(scope, spreadSource{path: path, schema: parent, isTemplate: true, isStandard: true})
		if volume := (fieldpath.Pattern{"spec", "volumes", fieldpath.EachItem}); s.Find(volume...).IsOpaque() {
			in.addPath(&scope.classPaths, slices.Concat(path, volume, fieldpath.Pattern{"ephemeral", "volumeClaimTemplate", "spec", "storageClassName"}))
		}
	}
	in.visitSchema(s, path, scope)
}

// getScaleSegment returns the segment of the scale path that follows path, or "" if path is not a prefix of it.
func (in *inference) getScaleSegment(path fieldpath.Pattern) string {
	if len(path) < len(in.scalePath) && hasPatternPrefix(in.scalePath, path) {
		return in.scalePath[len(path)]
	}
	return ""
}

// openScope returns the scope of the object s, which is a new one if s has a replica count.
func (in *inference) openScope(s *crdschema.Schema, path fieldpath.Pattern, parent *inferredScope) *inferredScope {
	scaleName := ""
	if len(path) == len(in.scalePath)-1 {
		scaleName = in.getScaleSegment(path)
	}
	counts := slices.DeleteFunc(s.FindReplicaCounts(path, scaleName), func(name string) bool {
		return len(path) == 0 || !inferableName.MatchString(name) || !isDeclarablePath(appendSegments(path, name))
	})
	if len(counts) == 0 || parent.isInPodTemplate(path) {
		return parent
	}
	in.pathCount += len(counts)
	scope := &inferredScope{parent: parent, path: path, schema: s, counts: counts}
	in.scopes = append(in.scopes, scope)
	return scope
}

// isSingleValue reports whether path can be declared, with no wildcard after the scope's own path.
func (s *inferredScope) isSingleValue(path fieldpath.Pattern) bool {
	return !slices.ContainsFunc(path[len(s.path):], fieldpath.IsWildcard) && isDeclarablePath(path)
}

// hasPatternPrefix reports whether path starts with prefix. An empty prefix matches.
func hasPatternPrefix(path, prefix fieldpath.Pattern) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}
