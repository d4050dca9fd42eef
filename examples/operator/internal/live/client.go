// Package live serves a Validator's lookups from a cluster: directly with a [Client], or from informers with a [Cache].
package live

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Client is a validate.Cluster that caches no objects. A cache would deny the /scale of a workload that was just
// created or fixed, and allow that of one that just became invalid.
type Client struct {
	objects   dynamic.Interface
	discovery rest.Interface
	timeout   time.Duration
	// resources maps a schema.GroupVersionKind to its *servedResource.
	resources sync.Map
}

// NewClient returns a Client whose lookups, including their discovery requests, each end within timeout.
func NewClient(cfg *rest.Config, timeout time.Duration) (*Client, error) {
	discoveryClient, err := discovery.NewDiscoveryClientForConfig(cfg)
	if err != nil {
		return nil, err
	}
	objects, err := dynamic.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	return &Client{objects: objects, discovery: discoveryClient.RESTClient(), timeout: timeout}, nil
}

// Get reads an object from the API server. If no version serves its kind, the error is NotFound.
func (c *Client) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if resource, isCached := c.resources.Load(gvk); isCached {
		if obj, err := c.getObject(ctx, resource.(*servedResource), namespace, name); !isResourceNotFound(err) {
			return obj, err
		}
		c.resources.Delete(gvk)
	}
	resource, err := c.discoverResource(ctx, gvk)
	if err != nil {
		return nil, err
	}
	if resource == nil {
		return nil, newNotFound(gvk.GroupKind(), name)
	}
	// Users choose gvk.Version, so caching versions that are not served would let the map grow without bound.
	if gvk.Version == "" || gvk.Version == resource.Version {
		c.resources.Store(gvk, resource)
	}
	return c.getObject(ctx, resource, namespace, name)
}

func (c *Client) getObject(ctx context.Context, resource *servedResource, namespace, name string) (runtime.Object, error) {
	if !resource.namespaced {
		namespace = ""
	}
	return c.objects.Resource(resource.GroupVersionResource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
}

// isResourceNotFound reports whether err is a 404 for the resource, as after the removal of a CRD version, and not for
// one object.
func isResourceNotFound(err error) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsNotFound(err) {
		return false
	}
	details := status.ErrStatus.Details
	return details == nil || details.Name == "" || apierrors.IsUnexpectedServerError(err)
}

func newNotFound(kind schema.GroupKind, name string) error {
	return apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, name)
}
