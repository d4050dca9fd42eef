// Package crdschema reads the names and schemas of a CustomResourceDefinition, and recognizes replica counts, storage
// classes and pod settings in a schema.
package crdschema

import (
	"slices"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

// Type is the type of a value in a schema.
type Type string

// The OpenAPI types that paths can have, and the two that Kubernetes' extensions add.
const (
	Object      Type = "object"
	Array       Type = "array"
	String      Type = "string"
	Integer     Type = "integer"
	Number      Type = "number"
	IntOrString Type = "int-or-string"
	// Untyped is the type of a preserved value that the schema does not describe.
	Untyped Type = ""
)

// Schema is one node of a structural schema.
type Schema struct {
	Type       Type
	Properties map[string]*Schema
	// Items describes the items of an array, and Values the values of a map.
	Items, Values *Schema
	// PreservesUnknown is true if fields that Properties lacks are stored, not pruned.
	PreservesUnknown bool

	Description string
	// DefaultCount is the default value, if that is an integer from 0 that fits in an int32.
	DefaultCount *int32
	// Enum holds the allowed strings, and ListMapKeys the value of x-kubernetes-list-map-keys.
	Enum, ListMapKeys []string
}

// Find returns the schema of the values at path, or nil if the API server stores none there. s may be nil.
func (s *Schema) Find(path ...string) *Schema {
	for _, segment := range path {
		if s == nil {
			return nil
		}
		s = s.findChild(segment)
	}
	return s
}

func (s *Schema) findChild(segment string) *Schema {
	var child *Schema
	containerType := Object
	switch {
	case segment == fieldpath.EachItem:
		child, containerType = s.Items, Array
	case segment != fieldpath.EachValue && s.Properties[segment] != nil:
		child = s.Properties[segment]
	default:
		child = s.Values
	}
	if child == nil && s.PreservesUnknown && s.HasType(containerType) {
		return &Schema{PreservesUnknown: true}
	}
	return child
}

// HasType reports whether s is not nil, and is untyped or has one of types.
func (s *Schema) HasType(types ...Type) bool {
	return s != nil && (s.Type == Untyped || slices.Contains(types, s.Type))
}

// IsOpaque reports whether s preserves an object or array without describing its content.
func (s *Schema) IsOpaque() bool {
	return s.HasType(Object, Array) && s.PreservesUnknown && len(s.Properties) == 0 && s.Items == nil && s.Values == nil
}

// HasProperty reports whether s is not nil and lists the property name.
func (s *Schema) HasProperty(name string) bool {
	return s != nil && s.Properties[name] != nil
}

// IsStringMap reports whether s can hold labels.
func (s *Schema) IsStringMap() bool {
	return s.HasType(Object) && len(s.Properties) == 0 && (s.Values == nil || s.Values.HasType(String))
}

// IsObjectList reports whether s can hold a list of objects.
func (s *Schema) IsObjectList() bool {
	return s.HasType(Array) && (s.Items == nil || s.Items.HasType(Object))
}

// addObjectMeta describes the fields that the API server keeps in an object or embedded resource whatever its schema says.
func (s *Schema) addObjectMeta() {
	if s.Properties == nil {
		s.Properties = map[string]*Schema{}
	}
	text := &Schema{Type: String}
	textMap := &Schema{Type: Object, Values: text}
	s.Properties["apiVersion"], s.Properties["kind"] = text, text
	s.Properties["metadata"] = &Schema{Type: Object, Properties: map[string]*Schema{
		"name": text, "generateName": text, "namespace": text, "labels": textMap, "annotations": textMap,
	}}
}
