package openapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

const sectionPaths = "paths"

// key locates an entry in its document, as a $ref does.
type key struct{ section, name string }

func (k key) String() string { return fmt.Sprintf("%s[%q]", k.section, k.name) }

// An entry is one named element of a v2 or v3 document: a path, a definition, a shared parameter and so on. Reading both
// versions into entries lets one set of rules merge them.
type entry struct {
	key
	value any // the section's element type, except that a definition is always a *spec.Schema
	kinds []schema.GroupVersionKind
}

// listEntries lists a section in the order of its names, so that a merge is repeatable.
func listEntries[T any](section string, values map[string]T) []entry {
	entries := make([]entry, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, entry{key: key{section, name}, value: values[name]})
	}
	return entries
}

// listDefinitions is listEntries for schemas, whose kinds it also reads.
func listDefinitions(section string, schemas map[string]*spec.Schema) ([]entry, error) {
	entries := listEntries(section, schemas)
	for i, e := range entries {
		definition := schemas[e.name]
		if definition == nil {
			return nil, fmt.Errorf("%s is nil", e.key)
		}
		kinds, err := readKinds(definition.Extensions[kindsExtension])
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", e.key, kindsExtension, err)
		}
		entries[i].kinds = kinds
	}
	return entries, nil
}

// collectSection is the inverse of listEntries. It returns nil for an empty section.
func collectSection[T any](section string, entries []entry) map[string]T {
	var values map[string]T
	for _, e := range entries {
		if e.section != section {
			continue
		}
		if values == nil {
			values = map[string]T{}
		}
		values[e.name] = e.value.(T)
	}
	return values
}

func (e entry) asDefinition() (*spec.Schema, bool) {
	definition, ok := e.value.(*spec.Schema)
	return definition, ok
}

// parseGroupVersion reads a path's group and version. The version is empty in a group's discovery path.
func (e entry) parseGroupVersion() (schema.GroupVersion, bool) {
	if e.section != sectionPaths {
		return schema.GroupVersion{}, false
	}
	root, rest, _ := strings.Cut(strings.TrimPrefix(e.name, "/"), "/")
	first, rest, _ := strings.Cut(rest, "/")
	second, _, _ := strings.Cut(rest, "/")
	switch {
	case root == "api":
		return schema.GroupVersion{Version: first}, true
	case root == "apis" && first != "":
		return schema.GroupVersion{Group: first, Version: second}, true
	}
	return schema.GroupVersion{}, false
}

// hasEqualContent compares two entries of one section, whatever their kinds.
func hasEqualContent(a, b entry) bool {
	x, y := a.withKinds(nil).value, b.withKinds(nil).value
	if reflect.DeepEqual(x, y) {
		return true
	}
	// A parsed value and one built in Go can differ in their types alone.
	xJSON, xErr := json.Marshal(x)
	yJSON, yErr := json.Marshal(y)
	return xErr == nil && yErr == nil && bytes.Equal(xJSON, yJSON)
}
