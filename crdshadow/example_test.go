package crdshadow_test

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubevet/kubevet/crdshadow"
)

func ExampleBuiltins() {
	catalog, err := crdshadow.Builtins("1.34")
	if err != nil {
		fmt.Println(err)
		return
	}
	errs, _ := catalog.Validate(&crdshadow.Definition{
		Group: "networking.k8s.io", Kind: "NetworkPolicy", Plural: "networkpolicies", Served: []string{"v1"},
	}, nil)
	for _, err := range errs {
		fmt.Println(err.Origin, err.Field)
	}
	// Output:
	// groupVersionShadowsBuiltin spec.versions[0].name
	// kindShadowsBuiltin spec.names.kind
	// kindShadowsBuiltin spec.names.listKind
	// resourceShadowsBuiltin spec.names.plural
}

func ExampleCatalog_Validate() {
	catalog, _ := crdshadow.Builtins("1.34")

	errs, warnings := catalog.Validate(&crdshadow.Definition{
		Group: "example.com", Kind: "Job", Plural: "examplejobs", Categories: []string{"pods"}, Served: []string{"v1"},
	}, nil)
	fmt.Println("error:", errs[0])
	fmt.Println("warning:", warnings[0])
	// Output:
	// error: spec.names.categories[0]: Invalid value: "pods": must not be a name of the built-in pods, or kubectl acts on this CRD's objects instead; rename it
	// warning: spec.names.kind: Invalid value: "Job": also names the built-in jobs.batch; give kubectl the group too
}

func ExampleCatalog_AtRelease() {
	definition := &crdshadow.Definition{Group: "lifecycle.k8s.io", Kind: "Drain", Plural: "drains", Served: []string{"v1"}}
	today, _ := crdshadow.Builtins("1.34")
	upgraded, _ := today.AtRelease("1.37")

	_, warnings := today.Validate(definition, nil)
	errs, _ := upgraded.Validate(definition, nil)
	fmt.Println(warnings[0].Origin, errs[0].Origin)
	// Output: shadowsOtherRelease groupVersionShadowsBuiltin
}

func ExampleFromDiscovery() {
	// A discovery client and a list of APIServices give these.
	resources := []*metav1.APIResourceList{
		{GroupVersion: "future.k8s.io/v1", APIResources: []metav1.APIResource{{Name: "gadgets", Kind: "Gadget"}}},
	}
	services := []metav1.PartialObjectMetadata{{
		Name: "v1.future.k8s.io", Labels: map[string]string{"kube-aggregator.kubernetes.io/automanaged": "onstart"},
	}}

	catalog, err := crdshadow.FromDiscovery("v1.50.0", resources, services)
	if err != nil {
		fmt.Println(err)
		return
	}
	errs, _ := catalog.Validate(&crdshadow.Definition{Group: "future.k8s.io", Kind: "Widget", Plural: "widgets", Served: []string{"v1"}}, nil)
	fmt.Println(errs[0].Origin)
	// Output: groupVersionShadowsBuiltin
}

func ExampleDefinitionOf() {
	definition, err := crdshadow.DefinitionOf(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"spec": map[string]any{
			"group":    "example.com",
			"names":    map[string]any{"kind": "Widget", "plural": "widgets"},
			"versions": []any{map[string]any{"name": "v1", "served": true}},
		},
	}})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(definition.Group, definition.Kind, definition.Served)
	// Output: example.com Widget [v1]
}
