package crdschema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/text"
)

// The limits of [Read]. A CRD that fits in the API server's 3 MiB request has fewer schema nodes.
const (
	maxDepth     = 100
	maxNodeCount = 250_000
	maxVersions  = 100
)

// CRD is the part of a CustomResourceDefinition that describes its objects.
type CRD struct {
	Group, Kind, Plural string
	// Versions are the storage version, and then the other served versions.
	Versions []Version
}

// Version is one version of a CRD.
type Version struct {
	Schema *Schema
	// SpecReplicasPath is empty if there is no scale subresource.
	SpecReplicasPath string
}

// Read reads a typed or unstructured CustomResourceDefinition, v1 or v1beta1. The result shares no mutable data with obj.
func Read(obj runtime.Object) (*CRD, error) {
	content, err := getContent(obj)
	if err != nil {
		return nil, fmt.Errorf("reading a CustomResourceDefinition: %w", err)
	}
	r := &reader{}
	crd := r.readCRD(node{content: content})
	if r.err != nil {
		return nil, fmt.Errorf("reading a CustomResourceDefinition: %w", r.err)
	}
	return crd, nil
}

func getContent(obj runtime.Object) (content map[string]any, err error) {
	if kind.IsNil(obj) {
		return nil, kind.ErrNil
	}
	if unstructured, ok := obj.(runtime.Unstructured); ok {
		return unstructured.UnstructuredContent(), nil
	}
	encoded, err := json.Marshal(obj)
	if err == nil {
		err = json.Unmarshal(encoded, &content)
	}
	return content, err
}

// node is a JSON object and its path. Its content is nil if the object is absent.
type node struct {
	content map[string]any
	path    *field.Path
}

// reader keeps the first error, after which it reads no further schemas.
type reader struct {
	err       error
	nodeCount int
}

func (r *reader) fail(path *field.Path, detail string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %s", text.Line(path.String(), 300), detail)
	}
}

// convert returns value as a T. Null is the zero T.
func convert[T any](r *reader, value any, path *field.Path, typeName string) T {
	typed, ok := value.(T)
	if !ok && value != nil {
		r.fail(path, fmt.Sprintf("must be %s, not %T", typeName, value))
	}
	return typed
}

func getField[T any](r *reader, n node, key, typeName string) (typed T) {
	if value := n.content[key]; value != nil {
		typed = convert[T](r, value, n.path.Child(key), typeName)
	}
	return typed
}

func (r *reader) getString(n node, key string) string { return getField[string](r, n, key, "a string") }
func (r *reader) getBool(n node, key string) bool     { return getField[bool](r, n, key, "a boolean") }
func (r *reader) getList(n node, key string) []any    { return getField[[]any](r, n, key, "a list") }

func (r *reader) getObject(n node, key string) node {
	return r.convertObject(n.content[key], n.path.Child(key))
}

func (r *reader) convertObject(value any, path *field.Path) node {
	return node{convert[map[string]any](r, value, path, "an object"), path}
}

func (r *reader) getRequiredString(n node, key string) string {
	value := r.getString(n, key)
	if value == "" {
		r.fail(n.path.Child(key), "is required")
	}
	return value
}

// getStrings returns the items of a list that are strings.
func (r *reader) getStrings(n node, key string) (values []string) {
	for _, item := range r.getList(n, key) {
		if value, ok := item.(string); ok {
			values = append(values, value)
		}
	}
	return values
}

func (r *reader) readCRD(root node) *CRD {
	// A typed object from a client has no kind.
	if name := r.getString(root, "kind"); name != "" && name != kind.Definition.Kind {
		r.fail(field.NewPath("kind"), "must be CustomResourceDefinition, not "+text.Quote(name))
	}
	spec := r.getObject(root, "spec")
	names := r.getObject(spec, "names")
	crd := &CRD{Group: r.getRequiredString(spec, "group"), Kind: r.getRequiredString(names, "kind"), Plural: r.getRequiredString(names, "plural")}

	versions, path := r.getList(spec, "versions"), spec.path.Child("versions")
	if len(versions) == 0 && r.getString(spec, "version") != "" {
		versions = []any{map[string]any{"storage": true}}
	}
	if len(versions) > maxVersions {
		r.fail(path, fmt.Sprintf("must have at most %d items", maxVersions))
		return nil
	}
	storageCount := 0
	for i, item := range versions {
		switch version := r.convertObject(item, path.Index(i)); {
		case r.getBool(version, "storage"):
			storageCount++
			crd.Versions = slices.Insert(crd.Versions, 0, r.readVersion(spec, version))
		case r.getBool(version, "served"):
			crd.Versions = append(crd.Versions, r.readVersion(spec, version))
		}
	}
	if storageCount != 1 {
		r.fail(path, fmt.Sprintf("must have exactly one storage version, not %d", storageCount))
	}
	return crd
}

func (r *reader) readVersion(spec, version node) Version {
	// In v1beta1, spec may hold the schema and subresources of all versions.
	validation, subresources := r.getObject(version, "schema"), r.getObject(version, "subresources")
	if validation.content == nil {
		validation = r.getObject(spec, "validation")
	}
	if subresources.content == nil {
		subresources = r.getObject(spec, "subresources")
	}
	schema := cmp.Or(r.readSchema(r.getObject(validation, "openAPIV3Schema"), 0), &Schema{PreservesUnknown: true})
	schema.addObjectMeta()
	return Version{Schema: schema, SpecReplicasPath: r.getString(r.getObject(subresources, "scale"), "specReplicasPath")}
}

// readSchema returns nil if n is absent or there is an error.
func (r *reader) readSchema(n node, depth int) *Schema {
	if n.content == nil || r.err != nil {
		return nil
	}
	if r.nodeCount++; r.nodeCount > maxNodeCount {
		r.err = fmt.Errorf("its schemas must have at most %d nodes", maxNodeCount)
		return nil
	}
	if depth > maxDepth {
		r.err = fmt.Errorf("its schemas must be nested at most %d levels deep", maxDepth)
		return nil
	}
	s := &Schema{
		Type:             Type(r.getString(n, "type")),
		PreservesUnknown: r.getBool(n, "x-kubernetes-preserve-unknown-fields"),
		Description:      r.getString(n, "description"),
		DefaultCount:     convertCount(n.content["default"]),
		Enum:             r.getStrings(n, "enum"),
		ListMapKeys:      r.getStrings(n, "x-kubernetes-list-map-keys"),
		Items:            r.readSchema(r.getObject(n, "items"), depth+1),
	}
	if isAllowed, isBool := n.content["additionalProperties"].(bool); !isBool {
		s.Values = r.readSchema(r.getObject(n, "additionalProperties"), depth+1)
	} else if isAllowed {
		s.Values = &Schema{}
	}
	if properties := r.getObject(n, "properties"); len(properties.content) > 0 {
		s.Properties = make(map[string]*Schema, len(properties.content))
		// Sorted, so that the first error is always the same one.
		for _, name := range slices.Sorted(maps.Keys(properties.content)) {
			if property := r.readSchema(r.getObject(properties, name), depth+1); property != nil {
				s.Properties[name] = property
			}
		}
	}
	if r.getBool(n, "x-kubernetes-int-or-string") {
		s.Type = IntOrString
	}
	if r.getBool(n, "x-kubernetes-embedded-resource") {
		s.addObjectMeta()
	}
	return s
}

func convertCount(value any) *int32 {
	number := -1.0
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		number = float64(v.Int())
	case v.CanFloat():
		number = v.Float()
	}
	if number < 0 || number > math.MaxInt32 || number != math.Trunc(number) {
		return nil
	}
	return new(int32(number))
}
