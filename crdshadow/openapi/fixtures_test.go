package openapi_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/kubevet/kubevet/crdshadow/openapi"
)

const (
	kindsExtension = "x-kubernetes-group-version-kind"
	metaGroup      = "meta.apis.pkg.apimachinery.k8s.io"
	objectMeta     = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
	deleteOptions  = "io.k8s.apimachinery.pkg.apis.meta.v1.DeleteOptions"
	fieldsV1       = "io.k8s.apimachinery.pkg.apis.meta.v1.FieldsV1"
	pod            = "io.k8s.api.core.v1.Pod"
	networkPolicy  = "io.k8s.api.networking.v1.NetworkPolicy"
	widget         = "com.example.v1.Widget"
)

// An outline describes a document in a line per entry, as input and as expected output. A key that starts with "/" is
// a path, one that starts with "?" a shared parameter, and any other a definition. A value's words are kinds
// (group/version/Kind), references (property>name, or >name outside definitions), and a description.
type outline map[string]string

func joinOutlines(outlines ...outline) outline {
	joined := outline{}
	for _, o := range outlines {
		maps.Copy(joined, o)
	}
	return joined
}

func newMetaOutline() outline {
	return outline{
		objectMeta:    "builtin fields>" + fieldsV1,
		fieldsV1:      "builtin",
		deleteOptions: "builtin /v1/DeleteOptions networking.k8s.io/v1/DeleteOptions extensions/v1beta1/DeleteOptions",
	}
}

func newCoreOutline() outline {
	return joinOutlines(newMetaOutline(), outline{"/api/v1/pods": ">" + pod, pod: "builtin /v1/Pod metadata>" + objectMeta})
}

func newNetworkingOutline() outline {
	return joinOutlines(newMetaOutline(), outline{
		"/apis/networking.k8s.io/v1/networkpolicies": ">" + networkPolicy,

		networkPolicy:          "builtin networking.k8s.io/v1/NetworkPolicy metadata>" + objectMeta,
		networkPolicy + "List": "builtin networking.k8s.io/v1/NetworkPolicyList items>" + networkPolicy,
	})
}

// newResourceOutline returns what a CRD adds to a document: a path, a kind and its list.
func newResourceOutline(group, version, kind string) outline {
	labels := strings.Split(group, ".")
	slices.Reverse(labels)
	name := strings.Join(append(labels, version, kind), ".")
	gv := group + "/" + version + "/"
	return outline{
		"/apis/" + gv + strings.ToLower(kind) + "s": fmt.Sprintf(">%s >%sList >%s", name, name, deleteOptions),

		name:          "custom " + gv + kind + " metadata>" + objectMeta,
		name + "List": "custom " + gv + kind + "List items>" + name,
	}
}

// newCRDOutline returns a CRD's whole document. As on a real server, its own kind overwrites a shared
// definition of the same name.
func newCRDOutline(group, version, kind string) outline {
	return joinOutlines(newMetaOutline(), newResourceOutline(group, version, kind))
}

type object = map[string]any

// buildSections expands an outline to JSON values, in the layout of v2 or v3.
func (o outline) buildSections(v3 bool) (paths, definitions, parameters object) {
	newRef := func(name string) object {
		section, v3Section := "definitions", "components/schemas"
		if parameter, ok := strings.CutPrefix(name, "?"); ok {
			name, section, v3Section = parameter, "parameters", "components/parameters"
		}
		if v3 {
			section = v3Section
		}
		return object{"$ref": "#/" + section + "/" + name}
	}
	paths, definitions, parameters = object{}, object{}, object{}
	for name, line := range o {
		var description string
		var kinds, uses []any
		properties, responses := object{}, object{}
		for token := range strings.FieldsSeq(line) {
			property, target, isRef := strings.Cut(token, ">")
			switch gvk := strings.Split(token, "/"); {
			case isRef && strings.HasPrefix(target, "?"):
				uses = append(uses, newRef(target))
			case isRef && property == "items":
				properties[property] = object{"type": "array", "items": newRef(target)}
			case isRef:
				properties[property] = newRef(target)
				response := object{"schema": newRef(target)}
				if v3 {
					response = object{"content": object{"application/json": response}}
				}
				responses[fmt.Sprint(200+len(responses))] = response
			case len(gvk) == 3:
				kinds = append(kinds, object{"group": gvk[0], "version": gvk[1], "kind": gvk[2]})
			default:
				description = token
			}
		}
		switch name[0] {
		case '/':
			paths[name] = object{"parameters": uses, "get": object{"description": description, "responses": responses}}
		case '?':
			parameters[name[1:]] = object{"name": "p", "description": description, "schema": properties[""]}
		default:
			definition := object{"description": description, "properties": properties}
			if kinds != nil {
				definition[kindsExtension] = kinds
			}
			definitions[name] = definition
		}
	}
	return paths, definitions, parameters
}

func (o outline) toV2(t testing.TB) *spec.Swagger {
	paths, definitions, parameters := o.buildSections(false)
	return convertViaJSON[*spec.Swagger](t, object{
		"swagger": "2.0", "paths": paths, "definitions": definitions, "parameters": parameters,
	})
}

func (o outline) toV3(t testing.TB) *spec3.OpenAPI {
	paths, definitions, parameters := o.buildSections(true)
	return convertViaJSON[*spec3.OpenAPI](t, object{
		"openapi": "3.0.0", "paths": paths, "components": object{"schemas": definitions, "parameters": parameters},
	})
}

func encodeJSON(t testing.TB, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parseJSON[T any](t testing.TB, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func convertViaJSON[T any](t testing.TB, value any) T {
	t.Helper()
	return parseJSON[T](t, encodeJSON(t, value))
}

func checkSameJSON(t *testing.T, expected, got any) {
	t.Helper()
	if diff := cmp.Diff(convertViaJSON[any](t, expected), convertViaJSON[any](t, got)); diff != "" {
		t.Errorf("documents differ (-expected +got):\n%s", diff)
	}
}

// checkConflicts compares conflicts, each given as its CRD, outcome, and document or name.
func checkConflicts(t *testing.T, expected []string, conflicts []openapi.Conflict) {
	t.Helper()
	var got []string
	for _, c := range conflicts {
		subject := c.Name
		if subject == "" {
			subject = c.Document
		}
		got = append(got, fmt.Sprint(c.CRD, " ", c.Outcome, " ", subject))
	}
	if diff := cmp.Diff(expected, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("conflicts differ (-expected +got):\n%s", diff)
	}
}

// checkConsistent asserts what holds after every merge: each reference resolves, and no kind has two definitions.
func checkConsistent(t *testing.T, document any, definitions map[string]spec.Schema) {
	t.Helper()
	text := encodeJSON(t, document)
	root := parseJSON[object](t, text)
	for _, match := range regexp.MustCompile(`"\$ref":"#/([^"]+)"`).FindAllStringSubmatch(text, -1) {
		node := root
		for token := range strings.SplitSeq(match[1], "/") {
			node, _ = node[token].(object)
		}
		if node == nil {
			t.Errorf("%s does not resolve", match[0])
		}
	}
	definitionByKind := map[string]string{}
	for name, definition := range definitions {
		for _, kind := range convertViaJSON[[]object](t, definition.Extensions[kindsExtension]) {
			if other, found := definitionByKind[fmt.Sprint(kind)]; found {
				t.Errorf("%v is defined by both %s and %s", kind, name, other)
			}
			definitionByKind[fmt.Sprint(kind)] = name
		}
	}
}

func checkError(t *testing.T, err error, substrings ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(substrings, func(substring string) bool { return !strings.Contains(err.Error(), substring) }) {
		t.Errorf("got error %v, expected one that mentions %q", err, substrings)
	}
}
