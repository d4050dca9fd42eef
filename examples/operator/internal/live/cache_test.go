package live

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubevet/kubevet/validate"
)

// startCache caches one kind of the group example.com, until ctx is done.
func startCache(ctx context.Context, t *testing.T, kind string, isListed bool, timeout time.Duration) (*Cache, schema.GroupVersionKind) {
	t.Helper()
	gvk := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: kind}
	objects := NewCache(newClient(t, timeout), nil)
	objects.AddKind(validate.Kind{GroupKind: gvk.GroupKind(), List: isListed}, TrimBookkeeping)
	var running sync.WaitGroup
	running.Go(func() { objects.Run(ctx) })
	t.Cleanup(running.Wait)
	return objects, gvk
}

func TestCacheHasEveryPageTrimmed(t *testing.T) {
	for _, isListed := range []bool{true, false} {
		objects, gvk := startCache(t.Context(), t, "Widget", isListed, time.Minute)
		list, err := objects.List(t.Context(), gvk, "shop")
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, item := range list {
			obj := item.(*unstructured.Unstructured)
			names = append(names, obj.GetName())
			if obj.Object["status"] != nil || obj.Object["spec"] != int64(1) {
				t.Errorf("got %v, expected a spec and no status", obj)
			}
		}
		if slices.Sort(names); !slices.Equal(names, []string{"first", "second"}) {
			t.Errorf("got %q, expected the namespace's objects from both pages", names)
		}
		if _, err := objects.Get(t.Context(), gvk, "other", "third"); err != nil {
			t.Error(err)
		}
		if _, err := objects.Get(t.Context(), gvk, "shop", "third"); !apierrors.IsNotFound(err) {
			t.Errorf("got %v, expected NotFound", err)
		}
	}
}

func TestListOfAKindThatIsNotServedIsEmpty(t *testing.T) {
	objects, gvk := startCache(t.Context(), t, "Gadget", true, time.Minute)
	if list, err := objects.List(t.Context(), gvk, "shop"); len(list) > 0 || err != nil {
		t.Errorf("got %v and %v, expected an empty list", list, err)
	}
}

func TestListReturnsTheInformersError(t *testing.T) {
	objects, gvk := startCache(t.Context(), t, "Secret", true, time.Minute)
	if _, err := objects.List(t.Context(), gvk, "shop"); !apierrors.IsForbidden(err) {
		t.Errorf("got %v, expected Forbidden", err)
	}
}

func TestRepeatedInformerErrorIsLoggedOnce(t *testing.T) {
	var lineCount atomic.Int32
	ctx := log.IntoContext(t.Context(), funcr.New(func(_, line string) {
		if strings.Contains(line, "Cannot watch the kind") {
			lineCount.Add(1)
		}
	}, funcr.Options{}))
	objects, gvk := startCache(ctx, t, "Secret", true, time.Minute)
	objects.WaitForSync(ctx)

	// Each attempt replaces the state, after it has logged.
	state := &objects.kinds[gvk.GroupKind()].state
	first := state.Load()
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, false, func(context.Context) (bool, error) { return state.Load() != first, nil })
	if err != nil || lineCount.Load() != 1 {
		t.Errorf("got %d lines and %v, expected 1 line for two attempts", lineCount.Load(), err)
	}
}

func TestListTimesOutBeforeTheSync(t *testing.T) {
	objects, gvk := startCache(t.Context(), t, "Hang", true, 100*time.Millisecond)
	if _, err := objects.List(t.Context(), gvk, "shop"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, expected a timeout", err)
	}
}

func TestWaitForSyncOutlastsTheLookupTimeout(t *testing.T) {
	objects, _ := startCache(t.Context(), t, "Hang", true, time.Nanosecond)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if objects.WaitForSync(ctx); ctx.Err() == nil {
		t.Error("WaitForSync returned before the sync and before ctx was done")
	}
}
