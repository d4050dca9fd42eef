package validate

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Cluster lets the rules look up other objects. It must be safe for concurrent use.
type Cluster interface {
	// Get returns an object, typed or unstructured, which the caller will not change. If there is none it returns
	// an error for which [apierrors.IsNotFound] is true, or a RESTMapper's error for an unknown kind. namespace is
	// empty for a cluster-scoped object. Any version is accepted: that of gvk is only what the request or autoscaler named.
	//
	// A /scale request can follow a create at once, so a cache must not return NotFound without querying the API server.
	Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error)
}

// ClusterLister is an optional extension of [Cluster]. With it, an unset storage class is validated as the default
// class, and a workload is validated at the replica counts of its autoscalers. [Validator.Lookups] names the kinds.
type ClusterLister interface {
	// List returns the objects of a kind in a namespace, typed or unstructured, which the caller will not modify.
	// namespace is empty for a cluster-scoped kind. List is called on the path of requests that pass, so serve it from
	// a cache.
	List(ctx context.Context, gvk schema.GroupVersionKind, namespace string) ([]runtime.Object, error)
}

// ClusterFunc makes a function a [Cluster].
type ClusterFunc func(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error)

// Get calls f.
func (f ClusterFunc) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
	if f == nil {
		return nil, errors.New("the ClusterFunc is nil")
	}
	return f(ctx, gvk, namespace, name)
}
