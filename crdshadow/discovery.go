package crdshadow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// The API server registers its own group versions with this label; those of CRDs have the value "true".
	autoManagedLabel = "kube-aggregator.kubernetes.io/automanaged"
	managedOnStart   = "onstart"
	// aggregatorGroup has no APIService of its own.
	aggregatorGroup = "apiregistration.k8s.io"
)

// FromDiscovery returns the catalog of a live cluster, which may be newer than this package's table. It takes the
// server's version, all the resources that discovery lists, and the metadata of all APIServices.
//
// Discovery does not mark CRDs, so only the APIServices tell what is built in. Their resources are added to the
// table of that release, or of the newest known one, because discovery cannot see a group that is disabled.
func FromDiscovery(serverVersion string, resources []*metav1.APIResourceList, apiServices []metav1.PartialObjectMetadata) (*Catalog, error) {
	minor, err := parseMinor(serverVersion)
	if err != nil {
		return nil, err
	}
	// By version, not by group: a CRD can add a version to a built-in group, and must not collide with itself.
	builtIn := map[schema.GroupVersion]bool{}
	for i := range apiServices {
		if service := &apiServices[i]; service.Labels[autoManagedLabel] == managedOnStart {
			version, group, _ := strings.Cut(service.Name, ".")
			builtIn[schema.GroupVersion{Group: group, Version: version}] = true
		}
	}
	builtIn[schema.GroupVersion{Group: aggregatorGroup, Version: "v1"}] = len(builtIn) > 0

	var discovered []builtin
	for _, list := range resources {
		if list == nil {
			continue
		}
		gv, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, fmt.Errorf("reading discovery: %w", err)
		}
		for _, r := range list.APIResources {
			if isSubresource := strings.Contains(r.Name, "/"); builtIn[gv] && !isSubresource {
				discovered = append(discovered, builtin{
					group: gv.Group, version: gv.Version, kind: r.Kind, plural: r.Name, singular: r.SingularName,
					shortNames: slices.Clone(r.ShortNames), servedByDefault: true,
				})
			}
		}
	}
	if len(discovered) == 0 {
		return nil, errors.New("discovery shows no built-in resource: pass every resource list, and every APIService with its labels")
	}
	return newCatalog(min(minor, newestMinor), discovered), nil
}
