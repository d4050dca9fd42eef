package openapi_test

import (
	"strings"
	"sync"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/kubevet/kubevet/crdshadow/openapi"
)

type outlines map[string]outline

func (o outlines) toV3(t testing.TB) openapi.Documents {
	documents := openapi.Documents{}
	for name, document := range o {
		documents[name] = document.toV3(t)
	}
	return documents
}

func toV3Documents(t testing.TB, crds ...outlines) []openapi.Documents {
	var documents []openapi.Documents
	for _, o := range crds {
		documents = append(documents, o.toV3(t))
	}
	return documents
}

func newBuiltinV3() outlines {
	return outlines{"api/v1": newCoreOutline(), "apis/networking.k8s.io/v1": newNetworkingOutline()}
}

func TestMergeV3(t *testing.T) {
	const exampleV1, metaV1 = "apis/example.com/v1", "apis/" + metaGroup + "/v1"
	widgets, gadgets := newCRDOutline("example.com", "v1", "Widget"), newCRDOutline("example.com", "v1", "Gadget")
	things := newCRDOutline("networking.k8s.io", "v9", "Thing")
	customMeta, sibling := newCRDOutline(metaGroup, "v1", "ObjectMeta"), newCRDOutline(metaGroup, "v1", "Sibling")

	for name, tc := range map[string]struct {
		crds      []outlines
		added     outlines
		conflicts []string
	}{
		"no CRDs":         {},
		"an ordinary CRD": {crds: []outlines{{exampleV1: widgets}}, added: outlines{exampleV1: widgets}},
		"two CRDs in one group version": {
			crds: []outlines{{exampleV1: widgets}, {exampleV1: gadgets}}, added: outlines{exampleV1: joinOutlines(widgets, gadgets)},
		},
		"a built-in group version wins whole": {
			crds:      []outlines{{"apis/networking.k8s.io/v1": newCRDOutline("networking.k8s.io", "v1", "Thing"), exampleV1: widgets}},
			added:     outlines{exampleV1: widgets},
			conflicts: []string{"0 dropped apis/networking.k8s.io/v1"},
		},
		"another version of a built-in group": {
			crds: []outlines{{"apis/networking.k8s.io/v9": things}}, added: outlines{"apis/networking.k8s.io/v9": things},
		},
		"a built-in kind under another key": {
			crds:      []outlines{{exampleV1: joinOutlines(widgets, outline{"/api/v1/pods": ">Shadow", "Shadow": "custom /v1/Pod"})}},
			added:     outlines{exampleV1: widgets},
			conflicts: []string{"0 dropped /api/v1/pods", "0 dropped Shadow"},
		},
		"missing shared schemas come from the built-in documents": {
			crds: []outlines{{exampleV1: newResourceOutline("example.com", "v1", "Widget")}}, added: outlines{exampleV1: widgets},
		},
		"an altered copy of ObjectMeta": {
			crds:      []outlines{{exampleV1: joinOutlines(widgets, outline{objectMeta: "altered"})}},
			added:     outlines{exampleV1: widgets},
			conflicts: []string{"0 dropped " + objectMeta},
		},
		"a custom ObjectMeta before its sibling": {
			crds:      []outlines{{metaV1: customMeta}, {metaV1: sibling}},
			added:     outlines{metaV1: joinOutlines(sibling, newRenamedObjectMeta())},
			conflicts: []string{"0 renamed " + objectMeta},
		},
		"a custom ObjectMeta after its sibling": {
			crds:      []outlines{{metaV1: sibling}, {metaV1: customMeta}},
			added:     outlines{metaV1: joinOutlines(sibling, newRenamedObjectMeta())},
			conflicts: []string{"1 renamed " + objectMeta},
		},
		"the first CRD keeps a kind": {
			crds:      []outlines{{exampleV1: widgets}, {exampleV1: {widget: "second example.com/v1/Widget"}}},
			added:     outlines{exampleV1: widgets},
			conflicts: []string{"1 dropped " + widget},
		},
	} {
		t.Run(name, func(t *testing.T) {
			builtin, crds := newBuiltinV3().toV3(t), toV3Documents(t, tc.crds...)
			// A second merge of the same inputs lets the race detector see any write to them.
			var concurrentMerge sync.WaitGroup
			concurrentMerge.Go(func() {
				if _, err := openapi.MergeV3(builtin, crds...); err != nil {
					t.Error(err)
				}
			})
			merged, conflicts, err := openapi.MergeV3Report(builtin, crds...)
			concurrentMerge.Wait()
			if err != nil {
				t.Fatal(err)
			}

			expected := tc.added.toV3(t)
			for key, document := range newBuiltinV3() {
				expected[key] = document.toV3(t)
			}
			checkSameJSON(t, expected, merged)
			checkConflicts(t, tc.conflicts, conflicts)
			for _, document := range merged {
				checkConsistent(t, document, convertViaJSON[spec.Definitions](t, document.Components.Schemas))
			}
			checkSameJSON(t, newBuiltinV3().toV3(t), builtin)
			checkSameJSON(t, toV3Documents(t, tc.crds...), crds)
		})
	}
}

func TestMergeV3RenamesEveryKindOfComponent(t *testing.T) {
	const template = `{"k": {"paths": {"/PATH": {"parameters": [{"$ref": "#/components/parameters/NAME"}], "put": {
		"requestBody": {"$ref": "#/components/requestBodies/NAME"},
		"responses": {"default": {"$ref": "#/components/responses/NAME"}}}}},
	"components": {
		"schemas": {"NAME": {"description": "PATH"}},
		"examples": {"NAME": {"summary": "PATH"}},
		"links": {"NAME": {"description": "PATH"}},
		"headers": {"NAME": {"schema": {"$ref": "#/components/schemas/NAME"}}},
		"parameters": {"NAME": {"examples": {"e": {"$ref": "#/components/examples/NAME"}}}},
		"requestBodies": {"NAME": {"content": {"*/*": {"schema": {"$ref": "#/components/schemas/NAME"}}}}},
		"responses": {"NAME": {
			"headers": {"h": {"$ref": "#/components/headers/NAME"}}, "links": {"l": {"$ref": "#/components/links/NAME"}}}},
		"securitySchemes": {"PATH": {"type": "http"}}}}}`
	document := func(path, name string) openapi.Documents {
		return parseJSON[openapi.Documents](t, strings.NewReplacer("PATH", path, "NAME", name).Replace(template))
	}

	merged, err := openapi.MergeV3(nil, document("first", "x"), document("second", "x"))
	if err != nil {
		t.Fatal(err)
	}
	expected, conflicts, err := openapi.MergeV3Report(nil, document("first", "x"), document("second", "x_v2"))
	if err != nil {
		t.Fatal(err)
	}
	checkConflicts(t, nil, conflicts)
	checkSameJSON(t, expected, merged)
	checkConsistent(t, merged["k"], nil)
	if got := merged["k"]; len(got.Paths.Paths) != 2 || len(got.Components.SecuritySchemes) != 2 {
		t.Errorf("expected both paths and both security schemes, got %s", encodeJSON(t, got))
	}
}

func TestMergeV3MinimalDocuments(t *testing.T) {
	merged, err := openapi.MergeV3(openapi.Documents{"version": {}}, nil,
		openapi.Documents{"k": {Version: "3.0.0"}},
		parseJSON[openapi.Documents](t, `{"k": {"components": {"schemas": {"A": {}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	expected := `{"version": {}, "k": {"openapi": "3.0.0", "components": {"schemas": {"A": {}}}}}`
	checkSameJSON(t, parseJSON[openapi.Documents](t, expected), merged)
}

func TestMergeV3Errors(t *testing.T) {
	for name, tc := range map[string]struct {
		builtin, crd string
		expected     []string
	}{
		"nil built-in document":    {`{"api/v1": null}`, `{}`, []string{`builtin["api/v1"]`, "nil"}},
		"nil CRD document":         {`{}`, `{"k": null}`, []string{`crds[0]["k"]`, "nil"}},
		"nil under a built-in key": {`{"k": {}}`, `{"k": null}`, []string{`crds[0]["k"]`, "nil"}},
		"nil schema":               {`{}`, `{"k": {"components": {"schemas": {"A": null}}}}`, []string{`"A"`, "nil"}},
		"reference to another key": {
			`{}`,
			`{"j": {"components": {"schemas": {"B": {}}}}, "k": {"components": {"schemas": {"A": {"$ref": "#/components/schemas/B"}}}}}`,
			[]string{`crds[0]["k"]`, `"A"`, `"B"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := openapi.MergeV3(parseJSON[openapi.Documents](t, tc.builtin), parseJSON[openapi.Documents](t, tc.crd))
			checkError(t, err, tc.expected...)
		})
	}
}

func TestMergeV3ComparesNullEntries(t *testing.T) {
	first := parseJSON[openapi.Documents](t, `{"k": {"components": {}, "paths": {
		"/a": {"parameters": [null], "get": {"responses": {"200": {"content": {"*/*": null}}}}}, "/b": {}}}}`)
	second := parseJSON[openapi.Documents](t, `{"k": {"paths": {"/a": {}}}}`)
	second["k"].Paths.Paths["/b"] = nil
	merged, conflicts, err := openapi.MergeV3Report(nil, first, second)
	if err != nil {
		t.Fatal(err)
	}
	checkSameJSON(t, first, merged)
	checkConflicts(t, []string{"1 dropped /a", "1 dropped /b"}, conflicts)
}
