package openapi_test

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/kubevet/kubevet/crdshadow/openapi"
)

// newSwagger returns a minimal v2 document that defines one kind at version v1.
func newSwagger(name, group, kind string) *spec.Swagger {
	var definition spec.Schema
	definition.AddExtension("x-kubernetes-group-version-kind",
		[]map[string]string{{"group": group, "version": "v1", "kind": kind}})
	return &spec.Swagger{Definitions: spec.Definitions{name: definition}}
}

// newV3Documents returns a minimal v3 document with one path.
func newV3Documents(groupVersion, resource string) openapi.Documents {
	paths := map[string]*spec3.Path{"/" + groupVersion + "/" + resource: {}}
	return openapi.Documents{groupVersion: {Paths: &spec3.Paths{Paths: paths}}}
}

func ExampleMergeV2() {
	builtin := newSwagger("io.k8s.api.networking.v1.NetworkPolicy", "networking.k8s.io", "NetworkPolicy")
	shadowing := newSwagger("io.k8s.networking.v1.NetworkPolicy", "networking.k8s.io", "NetworkPolicy")
	ordinary := newSwagger("com.example.v1.Widget", "example.com", "Widget")

	merged, err := openapi.MergeV2(builtin, shadowing, ordinary)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(slices.Sorted(maps.Keys(merged.Definitions)))
	// Output: [com.example.v1.Widget io.k8s.api.networking.v1.NetworkPolicy]
}

func ExampleMergeV2Report() {
	builtin := newSwagger("io.k8s.api.apps.v1.Deployment", "apps", "Deployment")
	sameKind := newSwagger("apps.v1.Deployment", "apps", "Deployment")
	sameName := newSwagger("io.k8s.api.apps.v1.Deployment", "apps.api.k8s.io", "Deployment")

	_, conflicts, err := openapi.MergeV2Report(builtin, sameKind, sameName)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, conflict := range conflicts {
		fmt.Println(conflict)
	}
	// Output:
	// crds[0]: definitions["apps.v1.Deployment"] dropped
	// crds[1]: definitions["io.k8s.api.apps.v1.Deployment"] renamed to "io.k8s.api.apps.v1.Deployment_v2"
}

func ExampleMergeV3() {
	merged, err := openapi.MergeV3(
		newV3Documents("apis/networking.k8s.io/v1", "networkpolicies"),
		newV3Documents("apis/networking.k8s.io/v1", "firewalls"),
		newV3Documents("apis/example.com/v1", "widgets"),
		newV3Documents("apis/example.com/v1", "gadgets"),
	)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		fmt.Println(slices.Sorted(maps.Keys(merged[key].Paths.Paths)))
	}
	// Output:
	// [/apis/example.com/v1/gadgets /apis/example.com/v1/widgets]
	// [/apis/networking.k8s.io/v1/networkpolicies]
}

func ExampleMergeV3Report() {
	_, conflicts, err := openapi.MergeV3Report(
		newV3Documents("apis/networking.k8s.io/v1", "networkpolicies"),
		newV3Documents("apis/networking.k8s.io/v1", "firewalls"),
	)
	fmt.Println(conflicts, err)
	// Output: [crds[0]["apis/networking.k8s.io/v1"] dropped] <nil>
}

func ExampleConflict_String() {
	builtin := newSwagger("io.k8s.api.apps.v1.Deployment", "apps", "Deployment")
	crd := newSwagger("apps.v1.Fleet", "apps", "Fleet")
	crd.Definitions["com.example.v1.Widget"] = *spec.RefSchema("#/definitions/apps.v1.Fleet")

	_, conflicts, err := openapi.MergeV2Report(builtin, crd)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(conflicts[0].String())
	// Output: crds[0]: definitions["apps.v1.Fleet"] no longer defines apps/v1 Fleet
}
