package main

import (
	"maps"
	"slices"
	"testing"
)

func TestNextRelease(t *testing.T) {
	const source = `const GroupName = "tools.k8s.io"

// +genclient
// +genclient:nonNamespaced

// Policy is new.
type Policy struct {
}

// +genclient
// +genclient:noVerbs

type Body struct {
}

// +genclient
type Gone struct {
}

// +genclient
type NeverServed struct {
}

// +genclient
type Early struct {
}

func (in *Gone) APILifecycleRemoved() (major, minor int) {
	return 1, 35
}

func (in *Early) APILifecycleIntroduced() (major, minor int) {
	return 1, 36
}
`
	currentModule := module{}
	if err := currentModule.addPackage("v1beta1", source); err != nil {
		t.Fatal(err)
	}
	newGVK := func(version, kind string) gvk { return gvk{"tools.k8s.io", version, kind} }
	previous := release{34, map[gvk]resource{
		newGVK("v1beta1", "Gone"):    {gvk: newGVK("v1beta1", "Gone")},
		newGVK("v1alpha1", "Policy"): {newGVK("v1alpha1", "Policy"), "policies", "policy", "pol", false},
	}}
	previousModule := module{newGVK("v1alpha1", "Policy"): {}, newGVK("v1beta1", "Gone"): {}, newGVK("v1beta1", "NeverServed"): {}}

	got := slices.Collect(maps.Values(deriveNextRelease(previous, previousModule, currentModule).resources))
	expected := []resource{{newGVK("v1beta1", "Policy"), "policies", "policy", "pol", false}}
	if !slices.Equal(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}
