package live

import (
	"context"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// servedResource is a resource that the API server's discovery lists.
type servedResource struct {
	schema.GroupVersionResource
	namespaced bool
}

// FindResource returns the name of the resource that serves kind, or "" if none does.
func (c *Client) FindResource(ctx context.Context, kind schema.GroupKind) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	resource, err := c.discoverResource(ctx, kind.WithVersion(""))
	if resource == nil {
		return "", err
	}
	return resource.Resource, nil
}

// discoverResource returns the resource that serves gvk, or nil if no version serves the kind. It falls back on the
// preferred version, because an autoscaler's target may name any version or none.
//
// A RESTMapper cannot replace it: that takes no context, serializes its callers, and retains removed versions.
func (c *Client) discoverResource(ctx context.Context, gvk schema.GroupVersionKind) (*servedResource, error) {
	if gvk.Group == "" {
		return c.discoverInVersion(ctx, "/api", gvk.GroupKind().WithVersion("v1"))
	}
	groupPath := path.Join("/apis", gvk.Group)
	if len(validation.IsDNS1123Label(gvk.Version)) == 0 {
		if resource, err := c.discoverInVersion(ctx, groupPath, gvk); resource != nil || err != nil {
			return resource, err
		}
	}
	var group metav1.APIGroup
	if err := c.discovery.Get().AbsPath(groupPath).Do(ctx).Into(&group); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	// The API server lists versions in order of preference.
	for _, version := range group.Versions {
		if resource, err := c.discoverInVersion(ctx, groupPath, gvk.GroupKind().WithVersion(version.Version)); resource != nil || err != nil {
			return resource, err
		}
	}
	return nil, nil
}

func (c *Client) discoverInVersion(ctx context.Context, groupPath string, gvk schema.GroupVersionKind) (*servedResource, error) {
	var list metav1.APIResourceList
	if err := c.discovery.Get().AbsPath(groupPath, gvk.Version).Do(ctx).Into(&list); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	for _, resource := range list.APIResources {
		if isSubresource := strings.Contains(resource.Name, "/"); resource.Kind == gvk.Kind && !isSubresource {
			return &servedResource{gvk.GroupVersion().WithResource(resource.Name), resource.Namespaced}, nil
		}
	}
	return nil, nil
}
