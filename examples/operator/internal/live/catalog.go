package live

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubevet/kubevet/crdshadow"
)

const catalogTimeout = 30 * time.Second

// LoadCatalog discovers the built-in APIs, so that a cluster newer than kubevet's table is protected too.
func LoadCatalog(ctx context.Context, cfg *rest.Config) (*crdshadow.Catalog, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.Timeout = catalogTimeout
	server, err := discovery.NewDiscoveryClientForConfig(cfg)
	if err != nil {
		return nil, err
	}
	version, err := server.ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's version: %w", err)
	}
	_, resources, err := server.ServerGroupsAndResources()
	if discovery.IsGroupDiscoveryFailedError(err) {
		// An aggregated API is often down, and is never built in. The table covers the known groups anyway.
		log.FromContext(ctx).Info("Building the catalog without some API groups", "cause", err.Error())
	} else if err != nil {
		return nil, fmt.Errorf("reading discovery: %w", err)
	}

	objects, err := metadata.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	apiServices := schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
	services, err := objects.Resource(apiServices).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing APIServices, which tell built-in groups from CRDs: %w", err)
	}
	return crdshadow.FromDiscovery(version.GitVersion, resources, services.Items)
}
