package bench

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/kubevet/kubevet/crdshadow/openapi"
)

// The built-in API has about as many groups and kinds as a real server's. The first CRD repeats one of its kinds.
const (
	builtinGroups, kindsPerGroup = 20, 4
	merged                       = "all but the shadowing CRD"
)

func formatBuiltinGroup(i int) string { return fmt.Sprintf("builtin%d.k8s.io", i) }

func formatCRDGroup(i int) string {
	if i == 0 {
		return formatBuiltinGroup(0)
	}
	return fmt.Sprintf("team%d.example.com", i)
}

func newMergeV2Variant(name string, crdCount int) variant {
	builtin := apiDocument{}
	for i := range builtinGroups {
		builtin.add(formatBuiltinGroup(i), "io.k8s.api", kindsPerGroup)
	}
	documents := make([]*spec.Swagger, crdCount)
	for i := range documents {
		documents[i] = new(apiDocument).add(formatCRDGroup(i), "custom", 1).toV2()
	}
	server := builtin.toV2()
	run := func() (*spec.Swagger, error) { return openapi.MergeV2(server, documents...) }
	return newVariant(name, run, func(result *spec.Swagger) (string, error) {
		// A kind has a definition for itself and one for its list.
		return describeMerge((len(result.Definitions)-len(server.Definitions))/2, crdCount), nil
	})
}

func newMergeV3Variant(name string, crdCount int) variant {
	builtin := openapi.Documents{}
	for i := range builtinGroups {
		builtin["apis/"+formatBuiltinGroup(i)+"/v1"] = new(apiDocument).add(formatBuiltinGroup(i), "io.k8s.api", kindsPerGroup).toV3()
	}
	documents := make([]openapi.Documents, crdCount)
	for i := range documents {
		documents[i] = openapi.Documents{"apis/" + formatCRDGroup(i) + "/v1": new(apiDocument).add(formatCRDGroup(i), "custom", 1).toV3()}
	}
	run := func() (openapi.Documents, error) { return openapi.MergeV3(builtin, documents...) }
	return newVariant(name, run, func(result openapi.Documents) (string, error) {
		return describeMerge(len(result)-len(builtin), crdCount), nil
	})
}

func describeMerge(kept, crdCount int) string {
	if kept == crdCount-1 {
		return merged
	}
	return fmt.Sprintf("%d of %d CRDs", kept, crdCount)
}

// apiDocument holds the JSON members of a document's paths and definitions. Angle brackets mark a response's schema,
// which v3 wraps in a media type.
type apiDocument struct{ paths, definitions []string }

const (
	operationJSON = `{"description": "Acts on a $KIND.", "operationId": "$VERB$NAME", "responses": {"200": $RESPONSE},
		"x-kubernetes-action": "$VERB", "x-kubernetes-group-version-kind": {"group": "$GROUP", "version": "v1", "kind": "$KIND"}}`
	definitionsJSON = `"$NAME": {"type": "object", "x-kubernetes-group-version-kind": [{"group": "$GROUP", "version": "v1", "kind": "$KIND"}],
		"properties": {"metadata": {"$ref": "#/definitions/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}, "spec": $SECTION, "status": $SECTION}},
		"$NAMEList": {"type": "object", "x-kubernetes-group-version-kind": [{"group": "$GROUP", "version": "v1", "kind": "$KINDList"}],
		"properties": {"items": {"type": "array", "items": {"$ref": "#/definitions/$NAME"}}}}`
)

// add describes some kinds of a group, in definitions whose names start with prefix.
func (d *apiDocument) add(group, prefix string, kinds int) *apiDocument {
	schema := string(encodeJSON(newSchemaSection()))
	for i := range kinds {
		kind := "Kind" + strconv.Itoa(i)
		name := prefix + "." + group + ".v1." + kind
		fill := strings.NewReplacer("$GROUP", group, "$KIND", kind, "$NAME", name, "$SECTION", schema).Replace
		path := func(suffix, returns string, verbs ...string) string {
			operations := make([]string, len(verbs))
			for j, verb := range verbs {
				operation := strings.NewReplacer("$VERB", verb, "$RESPONSE", `{"description": "OK", <"schema": {"$ref": "#/definitions/`+returns+`"}>}`)
				operations[j] = strconv.Quote(verb) + ":" + operation.Replace(operationJSON)
			}
			return fill(`"/apis/$GROUP/v1/namespaces/{namespace}/` + strings.ToLower(kind) + "s" + suffix + `": {` + strings.Join(operations, ",") + "}")
		}
		d.paths = append(d.paths, path("", name+"List", "get", "post", "delete"),
			path("/{name}", name, "get", "put", "patch", "delete"), path("/{name}/status", name, "get", "put", "patch"))
		d.definitions = append(d.definitions, fill(definitionsJSON))
	}
	return d
}

func (d *apiDocument) renderMembers() (paths, definitions string) {
	objectMeta := `"io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta": ` + string(encodeJSON(newSchemaSection()))
	return "{" + strings.Join(d.paths, ",") + "}", "{" + objectMeta + "," + strings.Join(d.definitions, ",") + "}"
}

func (d *apiDocument) toV2() *spec.Swagger {
	paths, definitions := d.renderMembers()
	text := fmt.Sprintf(`{"swagger": "2.0", "paths": %s, "definitions": %s}`, paths, definitions)
	return decodeJSON[spec.Swagger]([]byte(strings.NewReplacer("<", "", ">", "").Replace(text)))
}

func (d *apiDocument) toV3() *spec3.OpenAPI {
	paths, definitions := d.renderMembers()
	text := fmt.Sprintf(`{"openapi": "3.0.0", "paths": %s, "components": {"schemas": %s}}`, paths, definitions)
	v3Replacer := strings.NewReplacer("<", `"content": {"application/json": {`, ">", "}}", "#/definitions/", "#/components/schemas/")
	return decodeJSON[spec3.OpenAPI]([]byte(v3Replacer.Replace(text)))
}
