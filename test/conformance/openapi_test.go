package conformance

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/kubevet/kubevet/crdshadow/openapi"
	"github.com/kubevet/kubevet/test/controlplane"
)

const (
	builtinPolicy = "io.k8s.api.networking.v1.NetworkPolicy"
	shadowPolicy  = "io.k8s.networking.v1.NetworkPolicy"

	networkingKey = "apis/networking.k8s.io/v1"
	widgetKey     = "apis/example.com/v1"
	widgetPath    = "/" + widgetKey + "/namespaces/{namespace}/widgets"

	// extraVersion is a second version of the shadowing CRD, which no built-in has.
	extraVersion = "v9alpha9"
)

var (
	networkPolicy = metav1.GroupVersionKind{Group: "networking.k8s.io", Version: "v1", Kind: "NetworkPolicy"}
	widget        = metav1.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
)

func TestOpenAPI(t *testing.T) {
	c := startCluster(t, controlplane.Options{})
	builtinV2 := c.fetchDocument(t, "/openapi/v2", builtinPolicy, "CustomResourceDefinition", "APIService")
	builtinV3 := map[string][]byte{}
	for _, key := range []string{"api/v1", "apis/apps/v1", networkingKey} {
		builtinV3[key] = c.fetchDocument(t, "/openapi/v3/"+key)
	}
	shadow := newCRD(networkPolicy.Group, networkPolicy.Kind, "networkpolicies", networkPolicy.Version, extraVersion)
	// The server publishes the duplicate only if the CRD has a path that the built-in lacks, as /status is.
	for i := range shadow.Spec.Versions {
		shadow.Spec.Versions[i].Subresources = &apiextensionsv1.CustomResourceSubresources{
			Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
		}
	}
	c.installCRDs(t, shadow, newCRD(widget.Group, widget.Kind, "widgets", widget.Version))

	t.Run("v2", func(t *testing.T) { testMergeV2(t, c, builtinV2) })
	t.Run("v3", func(t *testing.T) { testMergeV3(t, c, builtinV3) })
}

func testMergeV2(t *testing.T, c cluster, withoutCRDs []byte) {
	withCRDs := c.fetchDocument(t, "/openapi/v2", shadowPolicy, widgetPath)
	if got, expected := readDocument(t, withCRDs).definedBy[networkPolicy], []string{builtinPolicy, shadowPolicy}; !slices.Equal(got, expected) {
		t.Fatalf("the server defines NetworkPolicy as %v, expected the duplicate %v", got, expected)
	}

	result, err := openapi.MergeV2(decodeJSON[*spec.Swagger](t, withoutCRDs), decodeJSON[*spec.Swagger](t, withCRDs))
	requireNoError(t, err)
	merged := readDocument(t, encodeJSON(t, result))
	merged.assertConsistent(t)
	merged.assertUnchanged(t, readDocument(t, withoutCRDs))
	merged.assertBuiltinPolicy(t)
	merged.assertWidget(t)
}

func testMergeV3(t *testing.T, c cluster, withoutCRDs map[string][]byte) {
	// At the shared key, the server serves either the built-in document or the CRD's. That of extraVersion is always
	// the CRD's, and differs from the one that we need only in the version's name.
	shadow := c.fetchDocument(t, "/openapi/v3/apis/networking.k8s.io/"+extraVersion, crdMarker)
	shadow = bytes.ReplaceAll(shadow, []byte(extraVersion), []byte(networkPolicy.Version))
	if !readDocument(t, shadow).isFromCRD(t, networkPolicy) {
		t.Fatal("the CRD's document does not define NetworkPolicy")
	}
	builtin := openapi.Documents{}
	for key, data := range withoutCRDs {
		builtin[key] = decodeJSON[*spec3.OpenAPI](t, data)
	}

	result, err := openapi.MergeV3(builtin,
		openapi.Documents{networkingKey: decodeJSON[*spec3.OpenAPI](t, shadow)},
		openapi.Documents{widgetKey: decodeJSON[*spec3.OpenAPI](t, c.fetchDocument(t, "/openapi/v3/"+widgetKey, crdMarker))})
	requireNoError(t, err)
	merged := map[string]document{}
	for key, each := range result {
		merged[key] = readDocument(t, encodeJSON(t, each))
		merged[key].assertConsistent(t)
	}
	for key, data := range withoutCRDs {
		merged[key].assertUnchanged(t, readDocument(t, data))
	}
	merged[networkingKey].assertBuiltinPolicy(t)
	merged[widgetKey].assertWidget(t)
}

// fetchDocument waits until the document exists and mentions every substring, because the server publishes in the background.
func (c cluster) fetchDocument(t *testing.T, path string, substrings ...string) (data []byte) {
	t.Helper()
	requireNoError(t, waitUntil(t.Context(), fmt.Sprintf("%s to mention %q", path, substrings), func(ctx context.Context) (done bool, err error) {
		data, err = c.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
		if apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
			return false, nil
		}
		return !slices.ContainsFunc(substrings, func(substring string) bool { return !bytes.Contains(data, []byte(substring)) }), err
	}))
	return data
}

func (d document) assertUnchanged(t *testing.T, withoutCRDs document) {
	t.Helper()
	assertAllEqual := func(got, expected map[string]any) {
		for name := range expected {
			if !reflect.DeepEqual(got[name], expected[name]) {
				t.Errorf("the built-in %s is changed or missing", name)
			}
		}
	}
	assertAllEqual(d.definitions, withoutCRDs.definitions)
	assertAllEqual(d.paths, withoutCRDs.paths)
}

func (d document) assertBuiltinPolicy(t *testing.T) {
	t.Helper()
	if got := d.definedBy[networkPolicy]; !slices.Equal(got, []string{builtinPolicy}) {
		t.Errorf("NetworkPolicy is defined by %v, expected only %s", got, builtinPolicy)
	}
}

func (d document) assertWidget(t *testing.T) {
	t.Helper()
	if !d.isFromCRD(t, widget) || d.paths[widgetPath] == nil {
		t.Errorf("the ordinary CRD lost its definition or its path; its kind is defined by %v", d.definedBy[widget])
	}
}
