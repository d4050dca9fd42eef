package validate_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubevet/kubevet/validate"
)

// expandSchemaShorthand builds a schema: a string is a type or one of the names below, a list is an array of its first
// item, {"*": x} is a map, a map with a "type" is a schema already, and any other map lists an object's properties.
func expandSchemaShorthand(t testing.TB, value any) map[string]any {
	switch value := value.(type) {
	case string:
		switch value {
		case "opaque":
			return map[string]any{"x-kubernetes-preserve-unknown-fields": true}
		case "intOrString":
			return map[string]any{"x-kubernetes-int-or-string": true}
		case "Affinity":
			return parseSchemaShorthand(t, `{podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: string}]}}`)
		case "Constraints":
			return parseSchemaShorthand(t, `[{topologyKey: string, labelSelector: object}]`)
		case "Claim":
			return parseSchemaShorthand(t, `{spec: {accessModes: [string], storageClassName: string}}`)
		case "Template":
			return parseSchemaShorthand(t, `{metadata: object, spec: {containers: [object], affinity: Affinity, volumes: [{ephemeral: {volumeClaimTemplate: Claim}}]}}`)
		}
		return map[string]any{"type": value}
	case []any:
		return map[string]any{"type": "array", "items": expandSchemaShorthand(t, value[0])}
	case map[string]any:
		if value["type"] != nil {
			return value
		}
		if value["*"] != nil {
			return map[string]any{"type": "object", "additionalProperties": expandSchemaShorthand(t, value["*"])}
		}
		properties := map[string]any{}
		for name, property := range value {
			properties[name] = expandSchemaShorthand(t, property)
		}
		return map[string]any{"type": "object", "properties": properties}
	}
	t.Fatalf("invalid schema shorthand %v", value)
	return nil
}

func parseSchemaShorthand(t testing.TB, shorthand string) map[string]any {
	var value any
	if err := yaml.Unmarshal([]byte(shorthand), &value); err != nil {
		t.Fatal(err)
	}
	return expandSchemaShorthand(t, value)
}

// newStoreVersion returns a served version whose spec has specSchema. An empty scalePath means no scale subresource.
func newStoreVersion(specSchema map[string]any, scalePath string) map[string]any {
	version := map[string]any{"served": true, "schema": map[string]any{
		"openAPIV3Schema": map[string]any{"type": "object", "properties": map[string]any{"spec": specSchema}},
	}}
	if scalePath != "" {
		version["subresources"] = map[string]any{"scale": map[string]any{"specReplicasPath": scalePath}}
	}
	return version
}

// newStoreCRD returns the CRD of the kind Store. Its last version is the storage version.
func newStoreCRD(versions ...any) *unstructured.Unstructured {
	versions[len(versions)-1].(map[string]any)["storage"] = true
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"spec": map[string]any{"group": "example.com", "names": map[string]any{"kind": "Store", "plural": "stores"}, "versions": versions},
	}}
}

func parseStoreKind(t testing.TB, declaration string) validate.CustomKind {
	kind := validate.CustomKind{Group: "example.com", Kind: "Store", Resource: "stores"}
	if err := yaml.UnmarshalStrict([]byte(declaration), &kind); err != nil {
		t.Fatal(err)
	}
	return kind
}

// typedStoreCRD has the JSON form of a typed CRD from a client, which leaves TypeMeta empty.
type typedStoreCRD struct {
	metav1.TypeMeta `json:",inline"`
	Spec            any `json:"spec"`
}

func (c *typedStoreCRD) DeepCopyObject() runtime.Object { return new(*c) }

type inferenceCase struct{ name, spec, scalePath, expected string }

func listInferenceCases() []inferenceCase {
	const count, anyLabels = `replicasPath: spec.replicas, replicasOptional: true`, `generatedLabels: {"*": "*"}`
	return []inferenceCase{
		{"workload with a selector", `{replicas: integer, selector: {matchLabels: object}, template: Template, volumeClaimTemplates: [Claim], strategy: {maxSurge: intOrString, antiAffinity: object}}`, ".spec.replicas",
			`{` + count + `, podTemplatePath: spec.template, claimTemplatesPath: spec.volumeClaimTemplates, maxSurgePaths: [spec.strategy.maxSurge]}`},
		{"surge of a DaemonSet", `{replicas: integer, daemonSetStrategy: {maxSurge: intOrString}}`, "", `{` + count + `}`},
		{"StorageClass of a bucket", `{bucketName: string, storageClassName: string}`, "", `{storageClassPaths: [spec.storageClassName]}`},
		{"default count", `{replicas: {type: integer, default: 3}}`, "", `{replicasPath: spec.replicas, defaultReplicas: 3}`},
		{"list component", `{pools: [{name: string, count: integer, podTemplate: opaque, disks: [{class: string}]}]}`, "",
			`{components: [{path: "spec.pools[*]", keyPath: name, replicasPath: count, replicasOptional: true, podTemplatePath: podTemplate, ` + anyLabels + `, storageClassPaths: ["disks[*].class"]}]}`},
		{"list map key", `{pools: {type: array, x-kubernetes-list-map-keys: [id], items: {type: object, properties: {id: {type: integer}, name: {type: string}, replicas: {type: integer}}}}}`, "",
			`{components: [{path: "spec.pools[*]", keyPath: id, replicasPath: replicas, replicasOptional: true}]}`},
		{"map component", `{roles: {"*": {replicas: integer}}, backups: {"*": {storageClassName: string}}}`, "",
			`{storageClassPaths: ["spec.backups.*.storageClassName"], components: [{path: "spec.roles.*", replicasPath: replicas, replicasOptional: true}]}`},
		{"bare affinity", `{replicas: integer, affinity: Affinity, topologySpreadConstraints: Constraints, nodeSelector: {"*": string}, podLabels: {"*": string}, backup: {affinity: Affinity}}`, "",
			`{` + count + `, affinityPath: spec.affinity, topologySpreadConstraintsPath: spec.topologySpreadConstraints, nodeSelectorPath: spec.nodeSelector, podLabelsPath: spec.podLabels, ` + anyLabels + `}`},
		{"affinity of other pods", `{replicas: integer, backup: {affinity: Affinity}}`, "", `{` + count + `}`},
		{"affinity of the operator's own type", `{replicas: integer, affinity: {enablePodAntiAffinity: boolean}}`, "", `{` + count + `}`},
		{"extended constraint", `{replicas: integer, affinity: Affinity, topologySpreadConstraints: [{labelSelector: object, extraSelectors: string}]}`, "", `{` + count + `}`},
		{"second setting that spreads", `{replicas: integer, affinity: Affinity, availability: {antiAffinity: boolean}}`, "", `{` + count + `}`},
		{"inherited affinity", `{global: {affinity: Affinity}, query: {replicas: integer, affinity: Affinity}}`, "",
			`{components: [{path: spec.query, replicasPath: replicas, replicasOptional: true}]}`},
		{"override", `{replicas: integer, affinity: Affinity, override: {replicas: integer, template: Template}}`, "",
			`{` + count + `, components: [{path: spec.override, replicasPath: replicas, replicasOptional: true, storageClassPaths: ["template.spec.volumes[*].ephemeral.volumeClaimTemplate.spec.storageClassName"]}]}`},
		{"template without a count", `{template: Template}`, "", `{podTemplatePath: spec.template}`},
		{"counts of roles", `{image: string, leaderReplicas: integer, workerReplicas: integer, minReplicas: integer}`, "",
			`{replicasPath: spec.leaderReplicas, replicasOptional: true, components: [{replicasPath: spec.workerReplicas, replicasOptional: true}]}`},
		{"scale sets shards", `{replicas: integer, shards: integer, image: string}`, ".spec.shards", `{` + count + `, scaleReplicasPath: spec.shards}`},
		{"scale sets a field with any name", `{gateway: {width: integer}}`, ".spec.gateway.width",
			`{scaleReplicasPath: spec.gateway.width, components: [{path: spec.gateway, replicasPath: width, replicasOptional: true}]}`},
		{"scale sets a preserved field", `opaque`, ".spec.web.size",
			`{scaleReplicasPath: spec.web.size, components: [{path: spec.web, replicasPath: size, replicasOptional: true}]}`},
		{"scale path with an index", `{replicas: integer}`, ".spec.pools[0].size", `{components: [{path: spec, replicasPath: replicas, replicasOptional: true}]}`},
		{"opaque claims", `{volumeClaimTemplates: opaque, wal: {volumeClaimTemplate: opaque}}`, "",
			`{claimTemplatesPath: spec.volumeClaimTemplates, storageClassPaths: [spec.wal.volumeClaimTemplate.spec.storageClassName]}`},

		{"count that is no integer", `{image: string, a: {replicas: string}, b: {replicas: {"*": integer}}, c: {replicas: intOrString}}`, "", ""},
		{"replication factor", `{replicas: integer, partitions: integer}`, "", ""},
		{"size in bytes", `{cache: {size: integer}, volume: {size: integer, resources: opaque}}`, "", ""},
		{"size of one replica", `{groupTemplate: {size: integer, image: string}}`, "", ""},
		{"temporary count", `{strategy: {steps: [{replicas: integer}]}, fallback: {replicas: integer}}`, "", ""},
		{"status", `{template: {status: {replicas: integer, storageClass: string}}}`, "", ""},
		{"object store class", `{s3: {storageClass: string}, target: {bucket: string, storageClass: string}, a: {storageClass: {type: string, enum: [STANDARD]}}, b: {storageClass: {type: string, description: The S3 tier.}}}`, "", ""},
		{"ingress class", `{ingress: {class: string}}`, "", ""},
		{"path that cannot be declared", `{a.b: {replicas: integer}, c: [[{storageClass: string}]]}`, "", ""},
	}
}

func TestInferCustomKind(t *testing.T) {
	for _, c := range listInferenceCases() {
		t.Run(c.name, func(t *testing.T) {
			crd := newStoreCRD(newStoreVersion(parseSchemaShorthand(t, `{old: {replicas: integer}}`), ""), newStoreVersion(parseSchemaShorthand(t, c.spec), c.scalePath))
			original := crd.DeepCopy()
			for _, input := range []runtime.Object{crd, &typedStoreCRD{Spec: crd.Object["spec"]}} {
				kind, err := validate.InferCustomKind(input)
				if c.expected == "" {
					if !errors.Is(err, validate.ErrNothingToInfer) {
						t.Errorf("%T: got %+v, %v; expected ErrNothingToInfer", input, kind, err)
					}
					continue
				}
				if diff := cmp.Diff(parseStoreKind(t, c.expected), kind); err != nil || diff != "" {
					t.Errorf("%T: error %v, diff (-expected +actual):\n%s", input, err, diff)
				}
				if errs := validate.VerifyCustomKind(kind, input); len(errs) > 0 {
					t.Errorf("%T: VerifyCustomKind: %v", input, errs)
				}
			}
			if diff := cmp.Diff(original, crd); diff != "" {
				t.Errorf("the CRD was modified:\n%s", diff)
			}
		})
	}
}

func TestInferCustomKindReadsV1beta1(t *testing.T) {
	crd := &typedStoreCRD{Spec: json.RawMessage(`{"group": "example.com", "names": {"kind": "Store", "plural": "stores"}, "version": "v1",
		"subresources": {"scale": {"specReplicasPath": ".spec.size"}}}`)}
	kind, err := validate.InferCustomKind(crd)
	if diff := cmp.Diff(parseStoreKind(t, `{replicasPath: spec.size, replicasOptional: true}`), kind); err != nil || diff != "" {
		t.Errorf("error %v, diff (-expected +actual):\n%s", err, diff)
	}
}

func TestInferCustomKindRejectsInvalidCRD(t *testing.T) {
	withSpec := func(schema map[string]any) *unstructured.Unstructured {
		return newStoreCRD(newStoreVersion(schema, ""))
	}
	withField := func(value any, path ...string) runtime.Object {
		crd := withSpec(parseSchemaShorthand(t, `{replicas: integer}`))
		if err := unstructured.SetNestedField(crd.Object, value, path...); err != nil {
			t.Fatal(err)
		}
		return crd
	}
	cyclic := map[string]any{"type": "array"}
	cyclic["items"] = cyclic
	exponential := map[string]any{"type": "string"}
	for range 40 {
		exponential = map[string]any{"properties": map[string]any{"a": exponential, "b": exponential}}
	}
	classes := map[string]any{}
	for i := range 1001 {
		classes[fmt.Sprintf("c%dStorageClass", i)] = "string"
	}
	for _, c := range []struct {
		crd      runtime.Object
		expected string
	}{
		{nil, "the object is nil"},
		{(*unstructured.Unstructured)(nil), "the object is nil"},
		{&unstructured.Unstructured{}, "spec.group: is required"},
		{&appsv1.Deployment{}, "spec.group: is required"},
		{withField("Pod", "kind"), `must be CustomResourceDefinition, not "Pod"`},
		{withField("x", "spec", "names"), "spec.names: must be an object, not string"},
		{withField("Stores", "spec", "names", "plural"), "must be DNS labels"},
		{withField([]any{}, "spec", "versions"), "exactly one storage version, not 0"},
		{withField(make([]any, 101), "spec", "versions"), "at most 100 items"},
		{withSpec(map[string]any{"properties": map[string]any{"a\nb": true}}), `properties.a\nb: must be an object, not bool`},
		{withSpec(cyclic), "at most 100 levels"},
		{withSpec(exponential), "at most 250000 nodes"},
		{withSpec(expandSchemaShorthand(t, classes)), "more than 1000 paths"},
	} {
		if _, err := validate.InferCustomKind(c.crd); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("got %v; expected an error with %q", err, c.expected)
		}
	}
}

func FuzzInferCustomKind(f *testing.F) {
	for _, c := range listInferenceCases() {
		schema, err := json.Marshal(parseSchemaShorthand(f, c.spec))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(schema, c.scalePath)
	}
	f.Fuzz(func(t *testing.T, encoded []byte, scalePath string) {
		var schema map[string]any
		if json.Unmarshal(encoded, &schema) != nil {
			return
		}
		crd := newStoreCRD(newStoreVersion(schema, scalePath))
		kind, err := validate.InferCustomKind(crd)
		if err != nil {
			return
		}
		if errs := validate.VerifyCustomKind(kind, crd); len(errs) > 0 {
			t.Errorf("VerifyCustomKind(%+v): %v", kind, errs)
		}
		if second, _ := validate.InferCustomKind(crd); !cmp.Equal(kind, second) {
			t.Errorf("the result is not deterministic:\n%s", cmp.Diff(kind, second))
		}
	})
}
