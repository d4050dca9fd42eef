package live

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/kubevet/kubevet/crdshadow"
)

// startAPIServer has a built-in group that no table knows, a CRD's group, and an aggregated API that is down.
func startAPIServer(t *testing.T) *rest.Config {
	t.Helper()
	group := func(name string) string {
		return `{"name": "` + name + `", "versions": [{"groupVersion": "` + name + `/v1", "version": "v1"}]}`
	}
	const widgets = `/v1", "resources": [{"name": "widgets/scale", "kind": "Widget"}, {"name": "widgets", "kind": "Widget", "namespaced": true},
		{"name": "hangs", "kind": "Hang"}, {"name": "secrets", "kind": "Secret"}]}`
	page := func(next string, items ...string) string {
		return `{"apiVersion": "example.com/v1", "kind": "WidgetList", "metadata": {"resourceVersion": "1", "continue": "` + next + `"},
			"items": [` + strings.Join(items, ",") + `]}`
	}
	widget := func(namespace, name string) string {
		return `{"metadata": {"namespace": "` + namespace + `", "name": "` + name + `"}, "spec": 1, "status": 2}`
	}
	service := func(name, managed string) string {
		return `{"metadata": {"name": "v1.` + name + `", "labels": {"kube-aggregator.kubernetes.io/automanaged": "` + managed + `"}}}`
	}
	bodies := map[string]string{
		"/version":                            `{"gitVersion": "v1.99.0"}`,
		"/api":                                `{"versions": []}`,
		"/apis":                               `{"groups": [` + group("future.k8s.io") + "," + group("example.com") + "," + group("down.example.com") + `]}`,
		"/apis/example.com":                   group("example.com"),
		"/apis/example.com/v1/widgets":        page("-page-2", widget("shop", "first")),
		"/apis/example.com/v1/widgets-page-2": page("", widget("shop", "second"), widget("other", "third")),
		"/apis/future.k8s.io/v1":              `{"groupVersion": "future.k8s.io` + widgets,
		"/apis/example.com/v1":                `{"groupVersion": "example.com` + widgets,
		"/apis/example.com/v1/namespaces/shop/widgets/a": `{"apiVersion": "example.com/v1", "kind": "Widget"}`,
		"/apis/apiregistration.k8s.io/v1/apiservices": `{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList", "items": [` +
			service("future.k8s.io", "onstart") + "," + service("example.com", "true") + `]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		switch body, found := bodies[r.URL.Path+query.Get("continue")]; {
		case query.Has("sendInitialEvents"):
			w.WriteHeader(http.StatusUnprocessableEntity)
		case query.Has("watch"), strings.HasSuffix(r.URL.Path, "/hangs"), strings.HasPrefix(r.URL.Path, "/apis/hangs.example.com"):
			<-r.Context().Done()
		case found:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, body)
		case strings.HasSuffix(r.URL.Path, "/secrets"):
			w.WriteHeader(http.StatusForbidden)
		case strings.HasPrefix(r.URL.Path, "/apis/down.example.com/"):
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL, QPS: -1}
}

func newClient(t *testing.T, timeout time.Duration) *Client {
	t.Helper()
	client, err := NewClient(startAPIServer(t), timeout)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestGet(t *testing.T) {
	for name, tc := range map[string]struct{ group, version, kind, name, expected string }{
		"at its version":                   {"example.com", "v1", "Widget", "a", "found"},
		"with no version":                  {"example.com", "", "Widget", "a", "found"},
		"at a version that is not served":  {"example.com", "v7", "Widget", "a", "found"},
		"at an invalid version":            {"example.com", "..", "Widget", "a", "found"},
		"an absent object":                 {"example.com", "v1", "Widget", "b", "absent"},
		"an absent kind":                   {"example.com", "v1", "Gadget", "a", "absent"},
		"an absent group":                  {"other.example.com", "v1", "Widget", "a", "absent"},
		"an absent group with no version":  {"other.example.com", "", "Widget", "a", "absent"},
		"a group that is down is an error": {"down.example.com", "v1", "Widget", "a", "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := newClient(t, time.Minute).Get(t.Context(), schema.GroupVersionKind{Group: tc.group, Version: tc.version, Kind: tc.kind}, "shop", tc.name)
			got := "found"
			if apierrors.IsNotFound(err) {
				got = "absent"
			} else if err != nil {
				got = "failed"
			}
			if got != tc.expected {
				t.Errorf("got %s (%v), expected %s", got, err, tc.expected)
			}
		})
	}
}

func TestGetTimesOutInDiscoveryAndInTheRead(t *testing.T) {
	for _, group := range []string{"hangs.example.com", "example.com"} {
		gvk := schema.GroupVersionKind{Group: group, Version: "v1", Kind: "Widget"}
		if _, err := newClient(t, 200*time.Millisecond).Get(t.Context(), gvk, "shop", "hangs"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v, expected a timeout", group, err)
		}
	}
}

func TestGetRediscoversAKindWhoseVersionWasRemoved(t *testing.T) {
	client, gvk := newClient(t, time.Minute), schema.GroupVersionKind{Group: "example.com", Kind: "Widget"}
	client.resources.Store(gvk, &servedResource{schema.GroupVersionResource{Group: gvk.Group, Version: "v1beta1", Resource: "widgets"}, true})
	if _, err := client.Get(t.Context(), gvk, "shop", "a"); err != nil {
		t.Error(err)
	}
}

func TestCatalogKnowsANewerClusterThoughAnAggregatedAPIIsDown(t *testing.T) {
	catalog, err := LoadCatalog(t.Context(), startAPIServer(t))
	if err != nil {
		t.Fatal(err)
	}
	for group, builtIn := range map[string]bool{"future.k8s.io": true, "networking.k8s.io": true, "example.com": false} {
		errs, _ := catalog.Validate(&crdshadow.Definition{Group: group, Kind: "Widget", Plural: "widgets", Served: []string{"v1"}}, nil)
		if (len(errs) > 0) != builtIn {
			t.Errorf("a CRD in %s: got %v, expected a collision: %v", group, errs, builtIn)
		}
	}
}
