package live

import (
	"bytes"
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// listPageSize limits how many untrimmed objects of a kind are in memory, where the API server cannot stream a list.
const listPageSize = 100

// cachedObject stores a trimmed object as JSON, which is several times smaller than its maps.
type cachedObject struct {
	// PartialObjectMetadata has only the namespace, name and resourceVersion, which the informer reads.
	metav1.PartialObjectMetadata
	encoded []byte
	// decoded is set for the kinds that are listed, since each List reads all objects in a namespace.
	decoded *unstructured.Unstructured
}

func (o *cachedObject) decode() (runtime.Object, error) {
	if o.decoded != nil {
		return o.decoded, nil
	}
	obj := new(unstructured.Unstructured)
	return obj, json.Unmarshal(o.encoded, &obj.Object)
}

// TrimBookkeeping is a [TrimFunc] that removes the status, the managed fields and the last applied configuration.
func TrimBookkeeping(obj *unstructured.Unstructured) *unstructured.Unstructured {
	delete(obj.Object, "status")
	obj.SetManagedFields(nil)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return obj
}

func (k *kindCache) newCachedObject(obj *unstructured.Unstructured) (_ *cachedObject, err error) {
	cached := new(cachedObject)
	cached.Namespace, cached.Name, cached.ResourceVersion = obj.GetNamespace(), obj.GetName(), obj.GetResourceVersion()
	trimmed := k.trim(obj)
	trimmed.SetUID(obj.GetUID())
	// Without these, an update of only trimmed fields has the same encoding.
	trimmed.SetResourceVersion("")
	trimmed.SetGeneration(0)
	if k.List {
		cached.decoded = trimmed
	}
	cached.encoded, err = json.Marshal(trimmed.Object)
	return cached, err
}

func newIndexers() cache.Indexers {
	return cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
}

// runInformer watches the preferred version of kind until ctx is done or the watch fails permanently. It returns nil if
// the kind is not served, or is no longer served.
func (c *Cache) runInformer(ctx context.Context, kind *kindCache) error {
	resource, err := c.client.discoverResource(ctx, kind.WithVersion(""))
	if resource == nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel(nil)

	listWatch := kind.newListWatch(c.client.objects.Resource(resource.GroupVersionResource))
	informer := cache.NewSharedIndexInformer(listWatch, new(unstructured.Unstructured), 0, newIndexers())
	if err := errors.Join(
		informer.SetTransform(func(item any) (any, error) {
			if obj, isUntrimmed := item.(*unstructured.Unstructured); isUntrimmed {
				return kind.newCachedObject(obj)
			}
			return item, nil
		}),
		informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
			// Readers get the error, instead of waiting for a sync or reading objects that are becoming stale.
			if !informer.HasSynced() || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
				cancel(err)
				return
			}
			cache.DefaultWatchErrorHandler(ctx, reflector, err)
		}),
	); err != nil {
		return err
	}
	running.Go(func() { informer.RunWithContext(ctx) })

	if cache.WaitFor(ctx, "", informer.HasSyncedChecker()) {
		c.setState(kind, &kindState{objects: informer.GetIndexer(), synced: true})
		// The informer replays its objects to a handler that is added after the sync.
		if err := c.addEventHandler(informer, kind); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return client.IgnoreNotFound(context.Cause(ctx))
}

func (c *Cache) addEventHandler(informer cache.SharedIndexInformer, kind *kindCache) error {
	if c.handler == nil {
		return nil
	}
	notify := func(item any) {
		if name, err := cache.DeletionHandlingObjectToName(item); err == nil {
			c.handler.OnObjectChange(Key{kind.GroupKind, name})
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: notify, DeleteFunc: notify,
		UpdateFunc: func(oldItem, newItem any) {
			if !bytes.Equal(oldItem.(*cachedObject).encoded, newItem.(*cachedObject).encoded) {
				notify(newItem)
			}
		},
	})
	return err
}

// newListWatch trims each page of a list. The informer's own transform runs only after the last page.
func (k *kindCache) newListWatch(resource dynamic.ResourceInterface) *cache.ListWatch {
	return &cache.ListWatch{
		WatchFuncWithContext: resource.Watch,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// With a resourceVersion, the API server may ignore the limit.
			page, err := resource.List(ctx, metav1.ListOptions{Limit: listPageSize, Continue: options.Continue})
			if err != nil {
				return nil, err
			}
			list := &metav1.List{ResourceVersion: page.GetResourceVersion(), Continue: page.GetContinue()}
			for _, obj := range page.Items {
				cached, err := k.newCachedObject(&obj)
				if err != nil {
					return nil, err
				}
				list.Items = append(list.Items, runtime.RawExtension{Object: cached})
			}
			return list, nil
		},
	}
}
