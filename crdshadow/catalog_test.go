package crdshadow_test

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/crdshadow"
)

func TestReleases(t *testing.T) {
	// This short name is served by default from 1.34.
	probe := fillDefaults(&crd{Plural: "vac"})
	for release, expected := range map[string]string{
		"1.30": ambiguous + "plural", "v1.33.12": ambiguous + "plural", "1.34": shadows + "plural", "v1.34.3-eks-1": shadows + "plural", "": shadows + "plural",
	} {
		if got := formatFindings(newCatalog(t, release).Validate(probe, nil)); got != expected {
			t.Errorf("%q: got %q, expected %q", release, got, expected)
		}
	}
	for _, release := range []string{"1.29", "1.3", "1.999", "2.34", "latest", "34"} {
		if c, err := crdshadow.Builtins(release); c != nil || err == nil || !strings.Contains(err.Error(), `"`+release+`": use "1.30" to`) {
			t.Errorf("%q: got %v, expected an error that names it and the known releases", release, err)
		}
	}
}

func TestDefaultReleaseIsTheNewest(t *testing.T) {
	if got := formatFindings(newCatalog(t, "").Validate(fillDefaults(&crd{Group: "lifecycle.k8s.io"}), nil)); got != version0 {
		t.Errorf("got %q", got)
	}
}

// Some of these groups gain kinds in later releases, and some lose them.
func TestGroupsThatEveryReleaseHas(t *testing.T) {
	groups := strings.Fields(`admissionregistration apiextensions apiregistration authentication authorization certificates coordination
discovery events flowcontrol.apiserver internal.apiserver networking node rbac.authorization resource scheduling storage storagemigration`)
	for minor := 30; minor <= 38; minor++ {
		c := newCatalog(t, "1."+strconv.Itoa(minor))
		for _, group := range groups {
			if got := formatFindings(c.Validate(fillDefaults(&crd{Group: group + ".k8s.io"}), nil)); got != version0 {
				t.Errorf("%s.k8s.io in 1.%d: got %q", group, minor, got)
			}
		}
	}
}

func newAPIService(name, automanaged string) (service metav1.PartialObjectMetadata) {
	service.Name = name
	if automanaged != "" {
		service.Labels = map[string]string{"kube-aggregator.kubernetes.io/automanaged": automanaged}
	}
	return service
}

func newResourceList(groupVersion, kind string, shortNames ...string) *metav1.APIResourceList {
	singular := strings.ToLower(kind)
	return &metav1.APIResourceList{GroupVersion: groupVersion, APIResources: []metav1.APIResource{
		{Name: singular + "s", SingularName: singular, Kind: kind, ShortNames: shortNames},
		{Name: singular + "s/scale", Kind: "Scale"},
	}}
}

func newDiscoveryData() ([]*metav1.APIResourceList, []metav1.PartialObjectMetadata) {
	resources := []*metav1.APIResourceList{
		newResourceList("v1", "Portal"), newResourceList("future.k8s.io/v1", "Gadget", "gd"), nil, newResourceList("apiregistration.k8s.io/v1", "Delegate"),
		newResourceList("example.com/v1", "Widget", "wd"), newResourceList("metrics.k8s.io/v1beta1", "Sample"), newResourceList("future.k8s.io/v9", "Intruder"),
	}
	return resources, []metav1.PartialObjectMetadata{
		newAPIService("v1.", "onstart"), newAPIService("v1.future.k8s.io", "onstart"),
		newAPIService("v1.example.com", "true"), newAPIService("v1beta1.metrics.k8s.io", ""), newAPIService("v9.future.k8s.io", "true"),
	}
}

func TestFromDiscovery(t *testing.T) {
	for _, serverVersion := range []string{"v1.34.3", "v1.999.0"} {
		resources, services := newDiscoveryData()
		c, err := crdshadow.FromDiscovery(serverVersion, resources, services)
		if err != nil {
			t.Fatal(err)
		}
		older, err := c.AtRelease("1.30")
		if err != nil {
			t.Fatal(err)
		}
		for name, tc := range map[string]struct {
			crd      crd
			expected string
		}{
			"a new group":                      {crd{Group: "future.k8s.io", Plural: "gadgets"}, version0 + "; resourceShadowsBuiltin spec.names.plural"},
			"its short name":                   {crd{Plural: "gd"}, shadows + "plural"},
			"a new core kind":                  {crd{Categories: []string{"portal"}}, shadows + "categories[0]"},
			"the aggregator has no service":    {crd{Kind: "Delegate"}, ambiguous + "kind"},
			"a group that is disabled":         {crd{Group: "internal.apiserver.k8s.io"}, version0},
			"an installed CRD":                 {crd{ShortNames: []string{"wd"}}, ""},
			"an aggregated API":                {crd{Group: "metrics.k8s.io", Kind: "Sample"}, ""},
			"a CRD's kind in a built-in group": {crd{Group: "future.k8s.io", Kind: "Intruder"}, version0},
			"a subresource's kind":             {crd{Kind: "Scale"}, ""},
		} {
			d := fillDefaults(&tc.crd)
			if got, atOlder := formatFindings(c.Validate(d, nil)), formatFindings(older.Validate(d, nil)); got != tc.expected || atOlder != tc.expected {
				t.Errorf("%s, %s: got %q, and %q at 1.30; expected %q", serverVersion, name, got, atOlder, tc.expected)
			}
		}
	}
}

func TestNamesFromDiscovery(t *testing.T) {
	resources, services := newDiscoveryData()
	resources[1].APIResources = []metav1.APIResource{
		{Name: "zones", Kind: "AZ9"},
		{Name: "people", SingularName: "person", Kind: "Human", ShortNames: []string{"jobs", "svc"}},
		{Name: "deploy", Kind: "Release"},
		{Name: "storageversions", Kind: "StorageVersion"},
	}
	c, err := crdshadow.FromDiscovery("v1.34.3", resources, services)
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct {
		crd             crd
		expected, owner string
	}{
		"a kind with no singular":         {crd{Kind: "AZ9"}, ambiguous + "kind", "zones.future.k8s.io"},
		"no singular is no name":          {crd{ShortNames: []string{""}}, "", ""},
		"a singular unlike its kind":      {crd{Categories: []string{"person"}}, shadows + "categories[0]", "people.future.k8s.io"},
		"a short name overrides a plural": {crd{Plural: "jobs"}, shadows + "plural", "people.future.k8s.io"},
		"in either order":                 {crd{Plural: "deploy"}, shadows + "plural", "deployments.apps"},
		"the first of two short names":    {crd{Plural: "svc"}, shadows + "plural", "services"},
		"the first of two plurals":        {crd{Plural: "events"}, ambiguous + "plural", "events;"},
		"a resource that is enabled":      {crd{Categories: []string{"storageversions"}}, shadows + "categories[0]", "storageversions.future.k8s.io"},
	} {
		errs, warnings := c.Validate(fillDefaults(&tc.crd), nil)
		if got := fmt.Sprint(slices.Concat(errs, warnings)); formatFindings(errs, warnings) != tc.expected || !strings.Contains(got, tc.owner) {
			t.Errorf("%s: got %s, expected %q naming %s", name, got, tc.expected, tc.owner)
		}
	}
}

func TestFromDiscoveryTakesTheServersRelease(t *testing.T) {
	resources, services := newDiscoveryData()
	c, err := crdshadow.FromDiscovery("v1.34.3", resources, services)
	if err != nil {
		t.Fatal(err)
	}
	if got := formatFindings(c.Validate(fillDefaults(&crd{Group: "lifecycle.k8s.io"}), nil)); got != "warn shadowsOtherRelease spec.group" {
		t.Errorf("got %q", got)
	}
}

func TestFromDiscoveryNeitherChangesNorKeepsItsInput(t *testing.T) {
	resources, services := newDiscoveryData()
	c, err := crdshadow.FromDiscovery("v1.34.3", resources, services)
	if expectedResources, expectedServices := newDiscoveryData(); err != nil || !reflect.DeepEqual(resources, expectedResources) || !reflect.DeepEqual(services, expectedServices) {
		t.Fatalf("the input changed, or it failed: %v", err)
	}
	resources[1].APIResources[0].ShortNames[0] = "reused"
	if c, err = c.AtRelease(""); err != nil {
		t.Fatal(err)
	}
	if got := formatFindings(c.Validate(fillDefaults(&crd{Plural: "gd"}), nil)); got != shadows+"plural" {
		t.Errorf("got %q", got)
	}
}

func TestFromDiscoveryRejectsInputWithoutBuiltins(t *testing.T) {
	resources, services := newDiscoveryData()
	for name, tc := range map[string]struct {
		version   string
		resources []*metav1.APIResourceList
		services  []metav1.PartialObjectMetadata
		cause     string
	}{
		"a bad version":       {"unknown", resources, services, `"unknown"`},
		"no resources":        {"1.34", nil, services, "every resource list"},
		"no services":         {"1.34", resources, nil, "every APIService"},
		"no labels":           {"1.34", resources, []metav1.PartialObjectMetadata{newAPIService("v1.", "")}, "labels"},
		"a bad group version": {"1.34", []*metav1.APIResourceList{newResourceList("a/b/c", "A")}, services, "a/b/c"},
	} {
		if c, err := crdshadow.FromDiscovery(tc.version, tc.resources, tc.services); c != nil || err == nil || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("%s: got %v, expected an error with %q", name, err, tc.cause)
		}
	}
}
