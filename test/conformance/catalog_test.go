package conformance

import (
	"context"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"

	"github.com/kubevet/kubevet/crdshadow"
	"github.com/kubevet/kubevet/test/controlplane"
)

func TestLiveCatalog(t *testing.T) {
	c := startCluster(t, controlplane.Options{})
	ordinary := newCRD("example.com", "Widget", "widgets", "v1")
	ordinary.Spec.Names.ShortNames = []string{"wd"}
	inBuiltinGroup := newCRD("networking.k8s.io", "Tunnel", "tunnels", "v9")
	c.installCRDs(t, ordinary, inBuiltinGroup)
	c.waitForDiscovery(t, ordinary)
	c.waitForDiscovery(t, inBuiltinGroup)

	release, lists := c.discover(t)
	services := c.listAPIServices(t)
	// 1.30 has no DeviceClass, so beside its table this server simulates a release that kubevet does not know.
	const olderRelease = "1.30"
	live, err := crdshadow.FromDiscovery(release, lists, services)
	requireNoError(t, err)
	olderWithDiscovery, err := crdshadow.FromDiscovery(olderRelease, lists, services)
	requireNoError(t, err)
	older, err := crdshadow.Builtins(olderRelease)
	requireNoError(t, err)

	const (
		group    = crdshadow.ReasonGroupVersionShadowsBuiltin
		kind     = crdshadow.ReasonKindShadowsBuiltin
		resource = crdshadow.ReasonResourceShadowsBuiltin
	)
	deviceClass := newCRD("resource.k8s.io", "DeviceClass", "deviceclasses", "v1")
	for name, tc := range map[string]struct {
		catalog  *crdshadow.Catalog
		crd      *apiextensionsv1.CustomResourceDefinition
		expected []string
	}{
		"an installed CRD does not collide with itself": {live, ordinary, nil},
		"nor does one in a built-in group":              {live, inBuiltinGroup, []string{group}},
		"a group that is disabled is built in":          {live, newCRD("internal.apiserver.k8s.io", "Tunnel", "tunnels", "v1"), []string{group}},
		"discovery adds a kind that the table lacks":    {olderWithDiscovery, deviceClass, []string{group, kind, resource}},
		"the table alone lacks that kind":               {older, deviceClass, []string{group}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := listReasons(t, tc.catalog, tc.crd); !slices.Equal(got, tc.expected) {
				t.Errorf("reasons are %v, expected %v", got, tc.expected)
			}
		})
	}
}

// listReasons returns the distinct codes of errors and warnings, sorted.
func listReasons(t *testing.T, catalog *crdshadow.Catalog, crd *apiextensionsv1.CustomResourceDefinition) (codes []string) {
	t.Helper()
	definition, err := crdshadow.DefinitionOf(crd)
	requireNoError(t, err)
	errs, warnings := catalog.Validate(definition, nil)
	for _, finding := range slices.Concat(errs, warnings) {
		codes = append(codes, finding.Origin)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// waitForDiscovery waits until the CRD is in both inputs of FromDiscovery, where it could be taken for a built-in.
func (c cluster) waitForDiscovery(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition) {
	t.Helper()
	resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Resource: crd.Spec.Names.Plural}
	requireNoError(t, waitUntil(t.Context(), crd.Name+" in discovery", func(context.Context) (bool, error) {
		_, lists, err := c.Discovery().ServerGroupsAndResources()
		if discovery.IsGroupDiscoveryFailedError(err) {
			return false, nil // A new group is stale at first.
		}
		_, listed := indexResources(t, lists)[resource]
		return listed && slices.ContainsFunc(c.listAPIServices(t), func(service metav1.PartialObjectMetadata) bool {
			return service.Name == resource.Version+"."+resource.Group
		}), err
	}))
}

func (c cluster) listAPIServices(t *testing.T) []metav1.PartialObjectMetadata {
	t.Helper()
	client, err := metadata.NewForConfig(c.Config)
	requireNoError(t, err)
	resource := schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
	list, err := client.Resource(resource).List(t.Context(), metav1.ListOptions{})
	requireNoError(t, err)
	return list.Items
}
