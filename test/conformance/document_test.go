package conformance

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/go-openapi/jsonpointer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// document is an OpenAPI v2 or v3 document as a client receives it, read without the types that the merge uses.
type document struct {
	tree        any
	paths       map[string]any
	definitions map[string]any
	// definedBy lists the definitions that claim each kind.
	definedBy map[metav1.GroupVersionKind][]string
}

func decodeJSON[T any](t *testing.T, data []byte) T {
	t.Helper()
	var value T
	requireNoError(t, json.Unmarshal(data, &value))
	return value
}

func encodeJSON(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	requireNoError(t, err)
	return data
}

func readDocument(t *testing.T, data []byte) document {
	t.Helper()
	sections := decodeJSON[struct {
		Paths, Definitions map[string]any
		Components         struct{ Schemas map[string]any }
	}](t, data)
	d := document{decodeJSON[any](t, data), sections.Paths, sections.Definitions, map[metav1.GroupVersionKind][]string{}}
	if d.definitions == nil {
		d.definitions = sections.Components.Schemas
	}
	for name, definition := range d.definitions {
		claimed := decodeJSON[struct {
			Kinds []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
		}](t, encodeJSON(t, definition))
		for _, kind := range claimed.Kinds {
			d.definedBy[kind] = append(d.definedBy[kind], name)
			slices.Sort(d.definedBy[kind])
		}
	}
	return d
}

// isFromCRD reports whether the kind has one definition, and that a CRD's.
func (d document) isFromCRD(t *testing.T, kind metav1.GroupVersionKind) bool {
	t.Helper()
	names := d.definedBy[kind]
	return len(names) == 1 && strings.Contains(string(encodeJSON(t, d.definitions[names[0]])), crdMarker)
}

// assertConsistent checks that each kind has one definition, and that every reference resolves.
func (d document) assertConsistent(t *testing.T) {
	t.Helper()
	for kind, names := range d.definedBy {
		if len(names) != 1 {
			t.Errorf("%s has the definitions %v, expected one", kind, names)
		}
	}
	refs := appendRefs(nil, d.tree)
	if len(refs) == 0 {
		t.Error("the document has no references")
	}
	slices.Sort(refs)
	for _, ref := range slices.Compact(refs) {
		pointer, err := jsonpointer.New(strings.TrimPrefix(ref, "#"))
		requireNoError(t, err)
		if _, _, err := pointer.Get(d.tree); err != nil {
			t.Errorf("%s does not resolve: %v", ref, err)
		}
	}
}

func appendRefs(refs []string, node any) []string {
	switch node := node.(type) {
	case map[string]any:
		if ref, ok := node["$ref"].(string); ok {
			refs = append(refs, ref)
		}
		for _, child := range node {
			refs = appendRefs(refs, child)
		}
	case []any:
		for _, child := range node {
			refs = appendRefs(refs, child)
		}
	}
	return refs
}
