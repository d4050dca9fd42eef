package validate

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/crdschema"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/text"
)

// VerifyCustomKind compares a declaration with its typed or unstructured CRD. It reports a group, kind, resource or
// scale path that differs from the CRD's, and each path that the schema lacks or gives another type. The errors' fields
// are keys of the declaration. A CRD that cannot be read gives one error of type [field.ErrorTypeInternal].
//
// A path is valid if the storage version or any served version has it, so that one declaration can list a field's path
// in each version. Any path is valid below a field that preserves unknown fields.
func VerifyCustomKind(kind CustomKind, crd runtime.Object) field.ErrorList {
	definition, err := crdschema.Read(crd)
	if err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("crd"), err)}
	}
	v := &kindVerifier{crd: definition}
	v.verifyName("group", kind.Group, definition.Group)
	v.verifyName("kind", kind.Kind, definition.Kind)
	v.verifyName("resource", kind.Resource, definition.Plural)
	v.verifyComponent(&kind.Component, nil)
	for i := range kind.Components {
		v.verifyComponent(&kind.Components[i], field.NewPath("components").Index(i))
	}
	v.verifyScalePath(&kind)
	if a, key := kind.Autoscaler, field.NewPath("autoscaler"); a != nil {
		v.verifyPath(key.Child("targetRefPath"), nil, a.TargetRefPath, expectObject("an object reference", "name"))
		v.verifyPath(key.Child("minReplicasPath"), nil, a.MinReplicasPath, expectInteger())
		v.verifyPath(key.Child("maxReplicasPath"), nil, a.MaxReplicasPath, expectInteger())
	}
	return v.errs
}

type kindVerifier struct {
	crd  *crdschema.CRD
	errs field.ErrorList
}

// expectedSchema is the type that a declared path must have.
type expectedSchema struct {
	description string
	matches     func(*crdschema.Schema) bool
}

func expectType(description string, types ...crdschema.Type) expectedSchema {
	return expectedSchema{description, func(s *crdschema.Schema) bool { return s.HasType(types...) }}
}

func expectInteger() expectedSchema {
	return expectType("an integer", crdschema.Integer, crdschema.Number, crdschema.IntOrString)
}

// expectObject matches an object that can have the property name, or that lists no properties.
func expectObject(description, name string) expectedSchema {
	return expectedSchema{description + " with the field " + name, func(s *crdschema.Schema) bool {
		return s.HasType(crdschema.Object) && (len(s.Properties) == 0 || s.Find(name) != nil)
	}}
}

func expectList(item expectedSchema) expectedSchema {
	return expectedSchema{"a list in which each item is " + item.description, func(s *crdschema.Schema) bool {
		return s.HasType(crdschema.Array) && (s.Items == nil || item.matches(s.Items))
	}}
}

func (v *kindVerifier) addError(key *field.Path, value, detail string) {
	v.errs = append(v.errs, field.Invalid(key, text.Short(value), detail))
}

func (v *kindVerifier) verifyName(key, declared, expected string) {
	if declared != expected {
		v.addError(field.NewPath(key), declared, "must be "+text.Quote(expected)+", as in the CRD")
	}
}

func (v *kindVerifier) verifyComponent(c *Component, key *field.Path) {
	base, isValid := v.verifyPath(key.Child("path"), nil, c.Path, expectType("an object", crdschema.Object))
	if !isValid {
		return
	}
	labels := expectedSchema{"a map of strings", (*crdschema.Schema).IsStringMap}
	v.verifyPath(key.Child("keyPath"), base, c.KeyPath, expectType("a string or an integer", crdschema.String, crdschema.Integer, crdschema.IntOrString))
	v.verifyPath(key.Child("replicasPath"), base, c.ReplicasPath, expectInteger())
	for i, path := range c.MaxSurgePaths {
		v.verifyPath(key.Child("maxSurgePaths").Index(i), base, path,
			expectType("an integer or a percentage", crdschema.Integer, crdschema.Number, crdschema.String, crdschema.IntOrString))
	}
	v.verifyPath(key.Child("podTemplatePath"), base, c.PodTemplatePath, expectObject("a pod template", "spec"))
	v.verifyPath(key.Child("templateRefPath"), nil, c.TemplateRefPath, expectObject("an object reference", "name"))
	v.verifyPath(key.Child("affinityPath"), base, c.AffinityPath, expectObject("an affinity", "podAntiAffinity"))
	v.verifyPath(key.Child("topologySpreadConstraintsPath"), base, c.TopologySpreadConstraintsPath, expectList(expectObject("a constraint", "topologyKey")))
	v.verifyPath(key.Child("nodeSelectorPath"), base, c.NodeSelectorPath, labels)
	v.verifyPath(key.Child("podLabelsPath"), base, c.PodLabelsPath, labels)
	v.verifyPath(key.Child("claimTemplatesPath"), base, c.ClaimTemplatesPath, expectList(expectObject("a claim", "spec")))
	for i, path := range c.StorageClassPaths {
		v.verifyPath(key.Child("storageClassPaths").Index(i), base, path, expectType("a string", crdschema.String))
	}
	anyType := expectedSchema{matches: func(*crdschema.Schema) bool { return true }}
	for i, path := range c.SpreadOverridePaths {
		v.verifyPath(key.Child("spreadOverridePaths").Index(i), base, path, anyType)
	}
	if c.ControlPlane != nil {
		v.verifyPath(key.Child("controlPlane", "externalEtcdPath"), base, c.ControlPlane.ExternalEtcdPath, anyType)
	}
}

// verifyPath verifies the value of key, which is a path relative to base or is empty, and returns it from the root.
func (v *kindVerifier) verifyPath(key *field.Path, base fieldpath.Pattern, value string, expected expectedSchema) (path fieldpath.Pattern, isValid bool) {
	if value == "" {
		return base, true
	}
	relative, err := fieldpath.ParsePattern(value)
	if err != nil {
		v.addError(key, value, err.Error())
		return nil, false
	}
	path = slices.Concat(base, relative)
	var mismatch *crdschema.Schema
	for _, version := range v.crd.Versions {
		s := version.Schema.Find(path...)
		if s != nil && expected.matches(s) {
			return path, true
		}
		mismatch = cmp.Or(mismatch, s)
	}
	if mismatch != nil {
		v.addError(key, value, "must locate "+expected.description+", but in the CRD's schema "+text.Quote(path.String())+
			" is something else, of type "+text.Quote(string(cmp.Or(mismatch.Type, crdschema.Object))))
	} else {
		v.addError(key, value, "must be in the CRD's schema, which has no "+text.Quote(v.findMissingPrefix(path).String()))
	}
	return nil, false
}

// findMissingPrefix returns the shortest prefix of path that no version has.
func (v *kindVerifier) findMissingPrefix(path fieldpath.Pattern) fieldpath.Pattern {
	for i := range path {
		if !slices.ContainsFunc(v.crd.Versions, func(version crdschema.Version) bool { return version.Schema.Find(path[:i+1]...) != nil }) {
			return path[:i+1]
		}
	}
	return path
}

// verifyScalePath reports a declaration by which /scale would be validated as another count than it sets, or not at all.
func (v *kindVerifier) verifyScalePath(kind *CustomKind) {
	key, declared := field.NewPath("scaleReplicasPath"), joinDeclaredPaths("", cmp.Or(kind.ScaleReplicasPath, kind.ReplicasPath))
	expected := ""
	for _, version := range v.crd.Versions {
		if path := joinDeclaredPaths("", version.SpecReplicasPath); path != "" && path == declared {
			return
		} else if expected == "" {
			expected = path
		}
	}
	isScaled := func(c Component) bool {
		return c.ReplicasPath != "" && joinDeclaredPaths(c.Path, c.ReplicasPath) == expected
	}
	switch {
	case expected == "" && kind.ScaleReplicasPath != "":
		v.addError(key, kind.ScaleReplicasPath, "must be omitted, because the CRD has no scale subresource")
	case expected != "" && (declared != "" || slices.ContainsFunc(kind.Components, isScaled)):
		v.addError(key, declared, "must be "+text.Quote(expected)+", the CRD's specReplicasPath")
	}
}

// joinDeclaredPaths joins two paths, each of which may have a leading dot.
func joinDeclaredPaths(base, path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(base, ".")+"."+strings.TrimPrefix(path, "."), ".")
}
