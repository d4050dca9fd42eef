package docs

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/kubevet/kubevet/validate"
)

func compilePolicySchema() *jsonschema.Schema {
	return must(jsonschema.NewCompiler().Compile(root + "/docs/policy.schema.json"))
}

func TestSchemaMatchesTheGoTypes(t *testing.T) {
	compareSchema(t, "policy", compilePolicySchema(), reflect.TypeFor[validate.Policy]())
}

func compareSchema(t *testing.T, path string, schema *jsonschema.Schema, goType reflect.Type) {
	for schema.Ref != nil {
		schema = schema.Ref
	}
	if goType == reflect.TypeFor[runtime.RawExtension]() {
		return // Any JSON value.
	}
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	jsonTypes := map[reflect.Kind]string{
		reflect.Struct: "object", reflect.Map: "object", reflect.Slice: "array", reflect.String: "string", reflect.Int32: "integer", reflect.Bool: "boolean",
	}
	if expected := jsonTypes[goType.Kind()]; schema.Types == nil || !slices.Equal(schema.Types.ToStrings(), []string{expected}) {
		t.Errorf("%s: the schema's type is %v, expected %s", path, schema.Types, expected)
	} else if goType.Kind() == reflect.Slice {
		compareSchema(t, path+"[]", schema.Items.(*jsonschema.Schema), goType.Elem())
	} else if values, isSchema := schema.AdditionalProperties.(*jsonschema.Schema); goType.Kind() == reflect.Map && isSchema {
		compareSchema(t, path+".*", values, goType.Elem())
	} else if goType.Kind() == reflect.Struct {
		compareFields(t, path, schema, goType)
	}
}

func compareFields(t *testing.T, path string, schema *jsonschema.Schema, goType reflect.Type) {
	var keys, required []string
	for _, field := range reflect.VisibleFields(goType) {
		key, _, isOptional := strings.Cut(field.Tag.Get("json"), ",omit")
		if key == "-" || field.Anonymous {
			continue
		}
		if keys = append(keys, key); !isOptional {
			required = append(required, key)
		}
		if property := schema.Properties[key]; property != nil {
			compareSchema(t, path+"."+key, property, field.Type)
		}
	}
	slices.Sort(keys)
	if got := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(got, keys) || !slices.Equal(schema.Required, required) {
		t.Errorf("%s: the schema has the keys %v and requires %v, expected %v and %v", path, got, schema.Required, keys, required)
	}
	if schema.AdditionalProperties != false {
		t.Errorf("%s: the schema accepts unknown keys", path)
	}
}

func TestSchemaListsEveryReason(t *testing.T) {
	var listed []string
	for _, code := range must(jsonschema.NewCompiler().Compile(root + "/docs/policy.schema.json#/definitions/reason")).Enum.Values {
		listed = append(listed, fmt.Sprint(code))
	}
	if diff := cmp.Diff(validate.Reasons(), listed); diff != "" {
		t.Errorf("(-Go +schema):\n%s", diff)
	}
}

func TestSchemaAndParserAgree(t *testing.T) {
	valid := map[string]bool{
		readFile(root + "/validate/testdata/policies/v1.yaml"): true,

		"rules: [{controlPlane: {}, action: audit, match: {names: [a/b], objectSelector: {matchLabels: {a: b}}}}]": true,
		"rules: [{checks: {own: {}}, warnOnly: [ownReason]}]\npresets: {keda: {}}":                                 true,

		"rules: [{controlPlane: {}, warnOnly: [ownReason]}]":                          false,
		"rules: []\npresets: {unknown: {}}":                                           false,
		"rules: [{name: idle}]":                                                       false,
		"rules: [{controlPlane: {strict: true}}]":                                     false,
		"rules: [{controlPlane: {}, action: report}]":                                 false,
		"rules: [{controlPlane: {}, match: {namespaces: [Prod]}}]":                    false,
		"rules: [{replicas: {ranges: []}}]":                                           false,
		"rules: [{antiAffinity: {minReplicas: 0}}]":                                   false,
		"rules: [{storage: {}}]":                                                      false,
		"rules: [{storage: {deniedStorageClasses: [a], allowedStorageClasses: [b]}}]": false,
	}
	for _, b := range findPolicies(t) {
		valid[b.text] = true
	}
	schema := compilePolicySchema()
	for policy, expected := range valid {
		_, parseErr := validate.ParsePolicy([]byte(policy))
		schemaErr := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(yaml.YAMLToJSON([]byte(policy)))))))
		if (parseErr == nil) != expected || (schemaErr == nil) != expected {
			t.Errorf("%s\nexpected valid = %t; the parser says %v, and the schema %v", policy, expected, parseErr, schemaErr)
		}
	}
}
