package property

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/kubevet/kubevet/validate"
)

// drawSnapshot returns a cluster with these objects, and some of the namespaces and classes that objects name.
func drawSnapshot(t *rapid.T, objects ...runtime.Object) validate.Cluster {
	for _, name := range []string{"shop", "team-a", "team-b"} {
		if !drawOneIn(t, 4, "lacks "+name) {
			labels := drawOneOf(t, "namespace labels", map[string]string{"env": "prod"}, map[string]string{"env": "test"}, nil)
			objects = append(objects, &corev1.Namespace{Name: name, Labels: labels})
		}
	}
	for _, name := range classes {
		if name != "" && !drawOneIn(t, 4, "lacks "+name) {
			objects = append(objects, &storagev1.StorageClass{
				Name: name, Annotations: drawOptional(t, 4, "default", map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}),
			})
		}
	}
	return must(validate.Snapshot(objects...))
}

// drawAvailableCluster returns a cluster that holds d or, for an autoscaler, its target.
func drawAvailableCluster(t *rapid.T, d *testObject) validate.Cluster {
	parent := d
	if d.kind.isAutoscaler() {
		parent = drawObject(t, drawKind(t, func(k *kind) bool { return k.GroupVersionKind == parseGVK(d.target.APIVersion, d.target.Kind) }))
		parent.meta.Name, parent.meta.Namespace = d.target.Name, d.meta.Namespace
	}
	objects := []runtime.Object{drawOneOf(t, "parent's form", (*testObject).toTyped, (*testObject).toUnstructured)(parent)}
	if d.kind.hasScale && drawOneIn(t, 3, "autoscaled") {
		autoscaler := drawObject(t, drawKind(t, (*kind).isAutoscaler))
		autoscaler.meta.Namespace, autoscaler.target = d.meta.Namespace, d.kind.newReference(d.meta.Name)
		objects = append(objects, autoscaler.toUnstructured())
	}
	return drawSnapshot(t, objects...)
}

// drawFailingCluster returns the cluster with every lookup failing, or those of some names.
func drawFailingCluster(t *rapid.T, cluster validate.Cluster) validate.Cluster {
	return newFailingCluster(cluster, drawOptional(t, 2, "failing names", []string{"shop", "team-a", "team-b", "slow"}, []string{"web", "cheap"}))
}

// failingCluster fails the lookups of failingNames or, if that is nil, every lookup and list.
type failingCluster struct {
	validate.Cluster
	failingNames []string
}

var errUnreachable = errors.New("connection refused")

func newFailingCluster(cluster validate.Cluster, failingNames []string) validate.Cluster {
	return failingCluster{cluster, failingNames}
}

func (c failingCluster) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
	if c.failingNames == nil || slices.Contains(c.failingNames, name) {
		return nil, errUnreachable
	}
	return c.Cluster.Get(ctx, gvk, namespace, name)
}

func (c failingCluster) List(ctx context.Context, gvk schema.GroupVersionKind, namespace string) ([]runtime.Object, error) {
	if c.failingNames == nil {
		return nil, errUnreachable
	}
	return c.Cluster.(validate.ClusterLister).List(ctx, gvk, namespace)
}

type listingCluster interface {
	validate.Cluster
	validate.ClusterLister
}

// clusterWithNamespace returns namespace for every lookup of a Namespace.
type clusterWithNamespace struct {
	listingCluster
	namespace *corev1.Namespace
}

func (c clusterWithNamespace) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
	if gvk.Kind == "Namespace" {
		return c.namespace, nil
	}
	return c.listingCluster.Get(ctx, gvk, namespace, name)
}

// drawCluster returns a cluster that works, fails or is empty, or none at all.
func drawCluster(t *rapid.T, d *testObject) validate.Cluster {
	switch drawUniform(t, "state of the cluster", 7) {
	case 0, 1, 2:
		return drawAvailableCluster(t, d)
	case 3, 4:
		return drawFailingCluster(t, drawAvailableCluster(t, d))
	case 5:
		return must(validate.Snapshot())
	}
	return nil
}
