package crdshadow_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubevet/kubevet/crdshadow"
)

func TestVersionAndGroupFormABuiltinGroup(t *testing.T) {
	newNetworkingCRD := func() *crd { return &crd{Group: "k8s.io", Served: []string{"networking"}} }
	table{
		"networking.k8s.io":   {current: newNetworkingCRD(), expected: version0},
		"a longer group":      {current: &crd{Group: "apiserver.k8s.io", Served: []string{"v1", "flowcontrol"}}, expected: "groupVersionShadowsBuiltin spec.versions[1].name"},
		"in a built-in group": {current: &crd{Group: "authorization.k8s.io", Served: []string{"rbac"}}, expected: version0},
		"under another group": {current: &crd{Served: []string{"networking"}}},
		"a later release":     {current: &crd{Group: "k8s.io", Served: []string{"lifecycle"}}, expected: "warn shadowsOtherRelease spec.versions[0].name"},
		"an existing one":     {old: newNetworkingCRD(), current: newNetworkingCRD(), expected: "warn " + version0},
	}.run(t)
}

func TestV1beta1Version(t *testing.T) {
	const group, expected = "networking.k8s.io", "groupVersionShadowsBuiltin spec.version"
	newSingleVersionCRD := func() *crd { return &crd{Group: group, Version: "v1", Served: []string{}} }
	table{
		"alone":                   {current: newSingleVersionCRD(), expected: expected},
		"forming a group":         {current: &crd{Group: "k8s.io", Version: "networking", Served: []string{}}, expected: expected},
		"beside spec.versions":    {current: &crd{Group: group, Version: "v1"}, expected: version0},
		"listed, and not served":  {current: &crd{Group: group, Version: "v1", Served: []string{""}}},
		"moved into the versions": {old: newSingleVersionCRD(), current: &crd{Group: group}, expected: "warn " + version0},
	}.run(t)

	d, err := crdshadow.DefinitionOf(parseYAML(t,
		"{apiVersion: apiextensions.k8s.io/v1beta1, kind: CustomResourceDefinition, spec: {group: "+group+", version: v1}}", &unstructured.Unstructured{}))
	if got := formatFindings(newCatalog(t, "").Validate(d, nil)); err != nil || got != expected {
		t.Errorf("got %q and %v, expected %q", got, err, expected)
	}
}
