package validate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/internal/kind"
)

// Snapshot returns a Cluster, which is also a [ClusterLister], that holds these objects in memory, for tests and manifests. It keeps them, not copies,
// so do not change them while it is in use. It ignores versions, and of two objects with one name it keeps the later.
//
// An object must be of k8s.io/api, a CustomResourceDefinition or a control plane kind of Cluster API,
// or have its TypeMeta set.
func Snapshot(objects ...runtime.Object) (Cluster, error) {
	s := &snapshot{indexes: make(map[snapshotKey]int, len(objects)), lists: map[snapshotKey][]runtime.Object{}}
	for i, obj := range objects {
		gvk, err := kind.Identify(obj, nil)
		if err != nil {
			return nil, fmt.Errorf("snapshot object %d: %w", i, err)
		}
		meta, hasMeta := obj.(metav1.Object)
		if !hasMeta {
			return nil, fmt.Errorf("snapshot object %d: a %T has no metadata", i, obj)
		}
		key, listKey := newSnapshotKey(gvk.GroupKind(), meta.GetNamespace(), meta.GetName()), newSnapshotKey(gvk.GroupKind(), meta.GetNamespace(), "")
		if index, isDuplicate := s.indexes[key]; isDuplicate {
			s.lists[listKey][index] = obj
		} else {
			s.indexes[key], s.lists[listKey] = len(s.lists[listKey]), append(s.lists[listKey], obj)
		}
	}
	return s, nil
}

type snapshot struct {
	// lists holds the objects by kind and namespace, and indexes each object's index in its list.
	lists   map[snapshotKey][]runtime.Object
	indexes map[snapshotKey]int
}

type snapshotKey struct {
	schema.GroupKind
	namespace, name string
}

func newSnapshotKey(gk schema.GroupKind, namespace, name string) snapshotKey {
	// Manifests often give cluster-scoped objects a namespace, which the API server drops.
	if gk == kind.Namespace.GroupKind || gk == kind.StorageClass.GroupKind {
		namespace = ""
	}
	return snapshotKey{gk, namespace, name}
}

func (s *snapshot) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
	list, err := s.List(ctx, gvk, namespace)
	if err != nil {
		return nil, err
	}
	if index, found := s.indexes[newSnapshotKey(gvk.GroupKind(), namespace, name)]; found {
		return list[index], nil
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Group: gvk.Group, Resource: strings.ToLower(gvk.Kind)}, name)
}

func (s *snapshot) List(ctx context.Context, gvk schema.GroupVersionKind, namespace string) ([]runtime.Object, error) {
	if ctx != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return slices.Clip(s.lists[newSnapshotKey(gvk.GroupKind(), namespace, "")]), nil
}
