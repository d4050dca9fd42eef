package lookup

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
)

type listResult[T any] struct {
	value    T
	err      error
	isLoaded bool
}

// CanList reports whether the cluster has a List method.
func (c *Cache) CanList() bool { return c.client.List != nil }

// list returns nothing if the cluster cannot list, or does not serve the kind.
func (c *Cache) list(k *kind.Kind, namespace string) ([]runtime.Object, error) {
	if !c.CanList() {
		return nil, nil
	}
	objects, err := c.client.List(c.ctx, k.WithVersion(k.Version), namespace)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("%w: listing %s: %w", ErrFailed, k.GroupResource(), err)
	}
	return objects, nil
}

// GetDefaultClass returns the name of the default StorageClass, or "". As the API server does, it chooses the newest,
// then the first by name.
func (c *Cache) GetDefaultClass() (string, error) {
	result := &c.defaultClass
	if !result.isLoaded {
		classes, err := c.list(kind.StorageClass, "")
		result.err, result.isLoaded = err, true
		var newest time.Time
		for _, obj := range classes {
			class, hasMeta := obj.(metav1.Object)
			if !hasMeta || kind.IsNil(obj) || !IsDefaultClass(class.GetAnnotations()) {
				continue
			}
			if created := class.GetCreationTimestamp().Time; result.value == "" || created.After(newest) || created.Equal(newest) && class.GetName() < result.value {
				result.value, newest = class.GetName(), created
			}
		}
	}
	return result.value, result.err
}

// IsDefaultClass reports whether a StorageClass with these annotations is a default one.
func IsDefaultClass(annotations map[string]string) bool {
	return annotations["storageclass.kubernetes.io/is-default-class"] == "true" || annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
}

// Autoscaler is one autoscaler of a workload.
type Autoscaler struct {
	Kind, Name               string
	MinReplicas, MaxReplicas int32
}

// ListAutoscalers returns the autoscalers, of the readers' kinds, that target a workload. All the calls of one
// evaluation must name the same workload. With an error, the result has those that could be read.
func (c *Cache) ListAutoscalers(readers []*object.Reader, target schema.GroupKind, namespace, name string) ([]Autoscaler, error) {
	result := &c.autoscalers
	if result.isLoaded {
		return result.value, result.err
	}
	result.isLoaded = true
	for _, reader := range readers {
		objects, err := c.list(reader.Kind, namespace)
		result.err = cmp.Or(result.err, err)
		for _, obj := range objects {
			o := &c.scratch
			if err := reader.Read(o, object.NewSource(runtime.RawExtension{Object: obj}), ""); err != nil {
				result.err = cmp.Or(result.err, newError(reader.Kind, o.Name, err))
			} else if a := o.Autoscaler; a.TargetName == name && a.Targets(target) {
				result.value = append(result.value, Autoscaler{reader.Kind.Kind, o.Name, ptr.Deref(a.MinReplicas, 1), a.MaxReplicas})
			}
		}
	}
	return result.value, result.err
}
