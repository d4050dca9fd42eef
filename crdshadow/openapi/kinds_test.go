package openapi_test

import (
	"encoding/json"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/kubevet/kubevet/crdshadow/openapi"
)

func newSwaggerWithKinds(name string, kinds any) *spec.Swagger {
	var definition spec.Schema
	definition.AddExtension(kindsExtension, kinds)
	return &spec.Swagger{Definitions: spec.Definitions{name: definition}}
}

func TestKindsInAnyGoShape(t *testing.T) {
	parsed := object{"group": "", "version": "v1", "kind": "Pod"}
	texts := map[string]string{"group": "", "version": "v1", "kind": "Pod"}
	for name, kinds := range map[string]any{
		"parsed from JSON":     []any{parsed},
		"parsed from YAML":     []any{map[any]any{"group": "", "version": "v1", "kind": "Pod"}},
		"core group omitted":   []any{object{"version": "v1", "kind": "Pod"}},
		"slice of maps":        []object{parsed},
		"slice of string maps": []map[string]string{texts},
		"string maps in any":   []any{texts},
		"tagged structs":       []metav1.GroupVersionKind{{Version: "v1", Kind: "Pod"}},
		"untagged structs":     []schema.GroupVersionKind{{Version: "v1", Kind: "Pod"}},
		"single map":           parsed,
		"single pointer":       &metav1.GroupVersionKind{Version: "v1", Kind: "Pod"},
		"raw JSON":             json.RawMessage(` [{"version": "v1", "kind": "Pod"}]`),
	} {
		t.Run(name, func(t *testing.T) {
			for _, pair := range [][2]any{{kinds, []any{parsed}}, {[]any{parsed}, kinds}} {
				_, conflicts, err := openapi.MergeV2Report(newSwaggerWithKinds(pod, pair[0]), newSwaggerWithKinds("Shadow", pair[1]), newSwaggerWithKinds(pod, pair[1]))
				if err != nil {
					t.Fatal(err)
				}
				checkConflicts(t, []string{"0 dropped Shadow"}, conflicts)
			}
		})
	}
}

func TestUnreadableKinds(t *testing.T) {
	for name, kinds := range map[string]any{
		"string":        "v1/Pod",
		"empty entry":   []any{object{}},
		"no kind":       []any{object{"group": "apps", "version": "v1"}},
		"numeric group": []any{object{"group": 1, "version": "v1", "kind": "Pod"}},
		"not encodable": make(chan int),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := openapi.MergeV2(newSwaggerWithKinds("Broken", kinds))
			checkError(t, err, "builtin", "Broken", kindsExtension)
			_, err = openapi.MergeV2(&spec.Swagger{}, newSwaggerWithKinds("Broken", kinds))
			checkError(t, err, "crds[0]", "Broken", kindsExtension)
		})
	}
}

func TestCopyThatDiffersInGoTypesAloneIsNoConflict(t *testing.T) {
	parsed, built := newSwaggerWithKinds(objectMeta, []any{}), newSwaggerWithKinds(objectMeta, []any{})
	parsed.Definitions[objectMeta].Extensions.Add("x-kubernetes-list-map-keys", []any{"uid"})
	built.Definitions[objectMeta].Extensions.Add("x-kubernetes-list-map-keys", []string{"uid"})
	_, conflicts, err := openapi.MergeV2Report(parsed, built)
	if err != nil {
		t.Fatal(err)
	}
	checkConflicts(t, nil, conflicts)
}
