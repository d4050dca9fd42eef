package openapi_test

import (
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/kubevet/kubevet/crdshadow/openapi"
)

func newBuiltinV2() outline {
	return joinOutlines(newCoreOutline(), newNetworkingOutline(), outline{"?pretty": "builtin"})
}

func toV2Documents(t testing.TB, outlines ...outline) []*spec.Swagger {
	var documents []*spec.Swagger
	for _, o := range outlines {
		documents = append(documents, o.toV2(t))
	}
	return documents
}

func newRenamedObjectMeta() outline {
	return outline{
		"/apis/" + metaGroup + "/v1/objectmetas": ">" + objectMeta + "_v2 >" + objectMeta + "List >" + deleteOptions,

		objectMeta + "_v2":  "custom " + metaGroup + "/v1/ObjectMeta metadata>" + objectMeta,
		objectMeta + "List": "custom " + metaGroup + "/v1/ObjectMetaList items>" + objectMeta + "_v2",
	}
}

func TestMergeV2(t *testing.T) {
	const (
		shadow      = "io.k8s.networking.v1.NetworkPolicy"
		shadowPath  = "/apis/networking.k8s.io/v1/networkpolicys"
		widgetsPath = "/apis/example.com/v1/widgets"
		podsPath    = "/apis/core.api.k8s.io/v1/pods"
	)
	widgets, widgetCRD := newResourceOutline("example.com", "v1", "Widget"), newCRDOutline("example.com", "v1", "Widget")
	shadowCRD := newCRDOutline("networking.k8s.io", "v1", "NetworkPolicy")
	shadowDropped := []string{"0 dropped " + shadowPath, "0 dropped " + shadow, "0 dropped " + shadow + "List"}
	podCRD := newCRDOutline("core.api.k8s.io", "v1", "Pod")
	renamedPod := outline{
		podsPath:     ">" + pod + "_v2 >" + pod + "List >" + deleteOptions,
		pod + "_v2":  "custom core.api.k8s.io/v1/Pod metadata>" + objectMeta,
		pod + "List": "custom core.api.k8s.io/v1/PodList items>" + pod + "_v2",
	}

	for name, tc := range map[string]struct {
		crds      []outline
		added     outline
		conflicts []string
	}{
		"no CRDs":         {},
		"an ordinary CRD": {crds: []outline{widgetCRD}, added: widgets},
		"a CRD that leaves the shared definitions out": {crds: []outline{widgets}, added: widgets},
		"the same CRD twice":                           {crds: []outline{widgetCRD, widgetCRD}, added: widgets},
		"a built-in kind's name in another group": {
			crds: []outline{newCRDOutline("example.com", "v1", "NetworkPolicy")}, added: newResourceOutline("example.com", "v1", "NetworkPolicy"),
		},
		"a group under a built-in one": {
			crds: []outline{newCRDOutline("gateway.networking.k8s.io", "v1", "Gateway")}, added: newResourceOutline("gateway.networking.k8s.io", "v1", "Gateway"),
		},
		"a group that only DeleteOptions lists": {
			crds: []outline{newCRDOutline("extensions", "v1beta1", "Widget")}, added: newResourceOutline("extensions", "v1beta1", "Widget"),
		},
		"a built-in kind and its list": {crds: []outline{shadowCRD}, conflicts: shadowDropped},
		"a built-in list kind alone": {
			crds: []outline{{"List": "custom networking.k8s.io/v1/NetworkPolicyList"}}, conflicts: []string{"0 dropped List"},
		},
		"a new kind at a new version of a built-in group": {
			crds: []outline{newCRDOutline("networking.k8s.io", "v9", "Thing")},
			conflicts: []string{
				"0 dropped /apis/networking.k8s.io/v9/things",
				"0 dropped io.k8s.networking.v9.Thing", "0 dropped io.k8s.networking.v9.ThingList",
			},
		},
		"the core group": {
			crds:      []outline{{"/api/v1/pods": "custom", "/api/v2/things": ">Thing", "Thing": "custom /v2/Thing"}},
			conflicts: []string{"0 dropped /api/v1/pods", "0 dropped /api/v2/things", "0 dropped Thing"},
		},
		"a built-in name and kind": {
			crds: []outline{{pod: "custom /v1/Pod"}}, conflicts: []string{"0 dropped " + pod},
		},
		"a shadowing and an ordinary CRD in one document": {
			crds: []outline{joinOutlines(shadowCRD, widgetCRD)}, added: widgets, conflicts: shadowDropped,
		},
		"a server's whole document": {
			crds: []outline{joinOutlines(newBuiltinV2(), shadowCRD, widgetCRD)}, added: widgets, conflicts: shadowDropped,
		},
		"a reference to a dropped kind leads to the built-in one": {
			crds:      []outline{joinOutlines(shadowCRD, outline{widget: "example.com/v1/Widget policy>" + shadow})},
			added:     outline{widget: "example.com/v1/Widget policy>" + networkPolicy},
			conflicts: shadowDropped,
		},
		"a definition in use outlives its kind": {
			crds:      []outline{{widget: "example.com/v1/Widget thing>Thing", "Thing": "custom networking.k8s.io/v9/Thing"}},
			added:     outline{widget: "example.com/v1/Widget thing>Thing", "Thing": "custom"},
			conflicts: []string{"0 kindsDropped Thing"},
		},
		"one definition with a built-in and a custom kind": {
			crds:      []outline{{widget: "/v1/Pod example.com/v1/Widget"}},
			added:     outline{widget: "example.com/v1/Widget"},
			conflicts: []string{"0 kindsDropped " + widget},
		},
		"only what dropped entries alone used goes with them": {
			crds: []outline{{
				shadowPath: ">?body >Shared", "?body": ">Helper", "Helper": "self>Helper",
				widgetsPath: ">Shared", "Shared": "custom", "Unused": "custom",
			}},
			added:     outline{widgetsPath: ">Shared", "Shared": "custom", "Unused": "custom"},
			conflicts: []string{"0 dropped " + shadowPath, "0 dropped Helper", "0 dropped body"},
		},
		"a custom kind with the name of Pod": {
			crds: []outline{podCRD}, added: renamedPod, conflicts: []string{"0 renamed " + pod},
		},
		"a custom kind with the name and content of Pod": {
			crds:      []outline{{pod: "builtin core.api.k8s.io/v1/Pod metadata>" + objectMeta}},
			added:     outline{pod + "_v2": "builtin core.api.k8s.io/v1/Pod metadata>" + objectMeta},
			conflicts: []string{"0 renamed " + pod},
		},
		"two custom kinds with one name and content": {
			crds:      []outline{{"Thing": "custom a.example.com/v1/Thing"}, {"Thing": "custom b.example.com/v1/Thing"}},
			added:     outline{"Thing": "custom a.example.com/v1/Thing", "Thing_v2": "custom b.example.com/v1/Thing"},
			conflicts: []string{"1 renamed Thing"},
		},
		"a renamed kind given again": {
			crds:      []outline{podCRD, {podsPath + "/status": ">" + pod, pod: podCRD[pod]}},
			added:     joinOutlines(renamedPod, outline{podsPath + "/status": ">" + pod + "_v2"}),
			conflicts: []string{"0 renamed " + pod, "1 dropped " + pod},
		},
		"a new name avoids those in use": {
			crds:      []outline{{pod: "core.api.k8s.io/v1/Pod", pod + "_v2": "custom"}},
			added:     outline{pod + "_v3": "core.api.k8s.io/v1/Pod", pod + "_v2": "custom"},
			conflicts: []string{"0 renamed " + pod},
		},
		"a custom ObjectMeta in one document with an ordinary CRD": {
			crds:      []outline{joinOutlines(widgetCRD, newResourceOutline(metaGroup, "v1", "ObjectMeta"))},
			added:     joinOutlines(widgets, newRenamedObjectMeta()),
			conflicts: []string{"0 renamed " + objectMeta},
		},
		"an altered copy of ObjectMeta": {
			crds:      []outline{joinOutlines(widgetCRD, outline{objectMeta: "altered"})},
			added:     widgets,
			conflicts: []string{"0 dropped " + objectMeta},
		},
		"a copy of DeleteOptions with fewer kinds": {crds: []outline{{deleteOptions: "builtin /v1/DeleteOptions"}}},
		"a copy of DeleteOptions with another kind": {
			crds:      []outline{{deleteOptions: "builtin example.com/v1/DeleteOptions"}},
			conflicts: []string{"0 kindsDropped " + deleteOptions},
		},
		"an altered copy of DeleteOptions with one more kind": {
			crds:      []outline{{deleteOptions: "altered /v1/DeleteOptions example.com/v1/DeleteOptions"}},
			conflicts: []string{"0 dropped " + deleteOptions},
		},
		"the first CRD keeps a path and a kind": {
			crds:      []outline{widgetCRD, {widgetsPath: "second", widget: "second example.com/v1/Widget"}},
			added:     widgets,
			conflicts: []string{"1 dropped " + widgetsPath, "1 dropped " + widget},
		},
		"one kind twice in a document": {
			crds:      []outline{{"A": "example.com/v1/Widget", "B": "example.com/v1/Widget", widgetsPath: ">B"}},
			added:     outline{"A": "example.com/v1/Widget", widgetsPath: ">A"},
			conflicts: []string{"0 dropped B"},
		},
		"equal helpers that reference different definitions": {
			crds: []outline{
				{"Spec": "inner>Inner", "Inner": "first"},
				{"Spec": "inner>Inner", "Inner": "second", widgetsPath: ">Spec"},
			},
			added: outline{
				"Spec": "inner>Inner", "Inner": "first",
				"Spec_v2": "inner>Inner_v2", "Inner_v2": "second", widgetsPath: ">Spec_v2",
			},
			conflicts: []string{"1 renamed Inner", "1 renamed Spec"},
		},
		"a shared parameter, repeated": {
			crds: []outline{{widgetsPath: ">?pretty", "?pretty": "builtin"}}, added: outline{widgetsPath: ">?pretty"},
		},
		"a shared parameter with another meaning": {
			crds:      []outline{{widgetsPath: ">?pretty", "?pretty": "custom"}},
			added:     outline{widgetsPath: ">?pretty_v2", "?pretty_v2": "custom"},
			conflicts: []string{"0 renamed pretty"},
		},
		"a shared parameter follows a renamed kind": {
			crds:      []outline{joinOutlines(podCRD, outline{"?body": ">" + pod})},
			added:     joinOutlines(renamedPod, outline{"?body": ">" + pod + "_v2"}),
			conflicts: []string{"0 renamed " + pod},
		},
	} {
		t.Run(name, func(t *testing.T) {
			builtin, crds := newBuiltinV2().toV2(t), toV2Documents(t, tc.crds...)
			merged, conflicts, err := openapi.MergeV2Report(builtin, crds...)
			if err != nil {
				t.Fatal(err)
			}
			checkSameJSON(t, joinOutlines(tc.added, newBuiltinV2()).toV2(t), merged)
			checkConflicts(t, tc.conflicts, conflicts)
			checkConsistent(t, merged, merged.Definitions)
			checkSameJSON(t, newBuiltinV2().toV2(t), builtin)
			checkSameJSON(t, toV2Documents(t, tc.crds...), crds)
		})
	}
}

func TestMergeV2InAnyOrderAndConcurrently(t *testing.T) {
	builtin := newBuiltinV2().toV2(t)
	crds := toV2Documents(t,
		newCRDOutline(metaGroup, "v1", "ObjectMeta"),
		newCRDOutline("networking.k8s.io", "v1", "NetworkPolicy"),
		joinOutlines(newCRDOutline("example.com", "v1", "Widget"), outline{deleteOptions: "builtin example.com/v1/DeleteOptions"}),
	)
	before := encodeJSON(t, append(crds, builtin))

	orders := [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}
	results := make([]*spec.Swagger, len(orders))
	var group sync.WaitGroup
	for i, order := range orders {
		group.Go(func() {
			var err error
			if results[i], err = openapi.MergeV2(builtin, crds[order[0]], crds[order[1]], crds[order[2]]); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()

	expected := joinOutlines(newBuiltinV2(), newRenamedObjectMeta(), newResourceOutline("example.com", "v1", "Widget")).toV2(t)
	for _, merged := range results {
		checkSameJSON(t, expected, merged)
	}
	if encodeJSON(t, append(crds, builtin)) != before {
		t.Error("the inputs changed")
	}
}

func TestMergeV2ReportsEveryField(t *testing.T) {
	_, got, err := openapi.MergeV2Report(newBuiltinV2().toV2(t), toV2Documents(t,
		outline{}, outline{pod: "core.api.k8s.io/v1/Pod /v2/Pod", "Shadow": "/v1/Pod"})...)
	if err != nil {
		t.Fatal(err)
	}
	podAt := func(version string) []schema.GroupVersionKind {
		return []schema.GroupVersionKind{{Version: version, Kind: "Pod"}}
	}
	expected := []openapi.Conflict{
		{CRD: 1, Section: "definitions", Name: "Shadow", Outcome: openapi.Dropped, Kinds: podAt("v1")},
		{CRD: 1, Section: "definitions", Name: pod, Outcome: openapi.Renamed, NewName: pod + "_v2"},
		{CRD: 1, Section: "definitions", Name: pod, Outcome: openapi.KindsDropped, Kinds: podAt("v2")},
	}
	if diff := cmp.Diff(expected, got); diff != "" {
		t.Errorf("conflicts differ (-expected +got):\n%s", diff)
	}
}

func TestMergeV2MinimalDocuments(t *testing.T) {
	const (
		deployment = `"Deployment": {"x-kubernetes-group-version-kind": [{"group": "apps", "version": "v1", "kind": "Deployment"}]}`
		thing      = `"Thing": {"x-kubernetes-group-version-kind": [{"group": "apps", "version": "v2", "kind": "Thing"}]}`
	)
	for name, tc := range map[string]struct{ builtin, crd, expected string }{
		"both empty":           {`{}`, `{}`, `{}`},
		"no built-in sections": {`{}`, `{"paths": {"/a": {}}, "definitions": {"A": {}}}`, `{"paths": {"/a": {}}, "definitions": {"A": {}}}`},
		"definitions alone make a group built in": {
			`{"definitions": {` + deployment + `}}`,
			`{"definitions": {"A": {}, ` + thing + `}}`,
			`{"definitions": {"A": {}, ` + deployment + `}}`,
		},
		"a discovery path alone makes a group built in": {
			`{"paths": {"/apis/apps/": {}}}`, `{"definitions": {` + thing + `}}`, `{"paths": {"/apis/apps/": {}}}`,
		},
		"the rest comes from the built-in document": {
			`{"host": "builtin", "paths": {"x-note": 1}}`, `{"host": "custom"}`, `{"host": "builtin", "paths": {"x-note": 1}}`,
		},
		"references to other files, and in data, are left alone": {
			`{}`,
			`{"definitions": {"A": {"$ref": "b.json#/definitions/B", "default": {"$ref": "#/definitions/C"}}}}`,
			`{"definitions": {"A": {"$ref": "b.json#/definitions/B", "default": {"$ref": "#/definitions/C"}}}}`,
		},
		"an escaped reference into a renamed entry": {
			`{"responses": {"a/b c": {"description": "builtin"}}}`,
			`{"responses": {"a/b c": {"schema": {}}}, "definitions": {"A": {"allOf": [{"$ref": "#/responses/a~1b%20c/schema"}]}}}`,
			`{"responses": {"a/b c": {"description": "builtin"}, "a/b c_v2": {"schema": {}}},
			  "definitions": {"A": {"allOf": [{"$ref": "#/responses/a~1b%20c_v2/schema"}]}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			crd := parseJSON[*spec.Swagger](t, tc.crd)
			merged, err := openapi.MergeV2(parseJSON[*spec.Swagger](t, tc.builtin), crd)
			if err != nil {
				t.Fatal(err)
			}
			checkSameJSON(t, parseJSON[*spec.Swagger](t, tc.expected), merged)
			checkSameJSON(t, parseJSON[*spec.Swagger](t, tc.crd), crd)
		})
	}
}

func TestMergeV2ResultHasItsOwnSections(t *testing.T) {
	builtin := newBuiltinV2().toV2(t)
	merged, err := openapi.MergeV2(builtin)
	if err != nil {
		t.Fatal(err)
	}
	clear(merged.Definitions[deleteOptions].Extensions)
	clear(merged.Definitions)
	clear(merged.Paths.Paths)
	clear(merged.Parameters)
	checkSameJSON(t, newBuiltinV2().toV2(t), builtin)
}

func TestMergeV2Errors(t *testing.T) {
	empty := &spec.Swagger{}
	for name, tc := range map[string]struct {
		builtin  *spec.Swagger
		crds     []*spec.Swagger
		expected []string
	}{
		"nil built-in document": {expected: []string{"builtin", "nil"}},
		"nil CRD document":      {empty, []*spec.Swagger{empty, nil}, []string{"crds[1]", "nil"}},
		"dangling reference":    {empty, toV2Documents(t, outline{widget: "a>Absent"}), []string{"crds[0]", widget, "Absent"}},
	} {
		t.Run(name, func(t *testing.T) {
			merged, err := openapi.MergeV2(tc.builtin, tc.crds...)
			if merged != nil {
				t.Error("got a document beside the error")
			}
			checkError(t, err, tc.expected...)
		})
	}
}
