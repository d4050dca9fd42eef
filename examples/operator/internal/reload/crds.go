package reload

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/examples/operator/internal/live"
	"github.com/kubevet/kubevet/validate"
)

// The fields of a cached CRD. Each lists the mismatches of the declarations under that key of the policy.
const customKindsField, presetsField = "customKinds", "presets"

var crdKind = validate.Kind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Resource: "customresourcedefinitions", List: true}

// crdWatcher verifies a policy's declared kinds against each CRD that is added or changed. It caches the results in
// place of the CRDs, whose schemas can take megabytes each.
type crdWatcher struct {
	cache *live.Cache
	// kinds are the first customKindCount from customKinds, then those of the presets.
	kinds           []validate.CustomKind
	customKindCount int
}

// newCRDWatcher returns a watcher whose cache the caller runs. It makes no request if policy declares no kind.
func newCRDWatcher(client *live.Client, policy validate.Policy) *crdWatcher {
	w := &crdWatcher{cache: live.NewCache(client, nil), kinds: policy.DeclaredKinds(), customKindCount: len(policy.CustomKinds)}
	if len(w.kinds) > 0 {
		w.cache.AddKind(crdKind, w.verifyCRD)
	}
	return w
}

func getGroupKind(kind validate.CustomKind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Group, Kind: kind.Kind}
}

// verifyCRD is a [live.TrimFunc]. A declaration matches by kind or by resource, since either may be misspelt.
func (w *crdWatcher) verifyCRD(crd *unstructured.Unstructured) *unstructured.Unstructured {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kindName, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	mismatches := map[string][]string{}
	for i, kind := range w.kinds {
		if kind.Group != group || kind.Kind != kindName && kind.Resource+"."+group != crd.GetName() {
			continue
		}
		field, declaration := customKindsField, fmt.Sprintf("customKinds[%d]", i)
		if i >= w.customKindCount {
			field, declaration = presetsField, "the preset for "+kind.Kind
		}
		for _, err := range validate.VerifyCustomKind(kind, crd) {
			mismatches[field] = append(mismatches[field], fmt.Sprintf("%s differs from the CRD %s: %v", declaration, crd.GetName(), err))
		}
	}
	result := &unstructured.Unstructured{Object: map[string]any{}}
	for field, messages := range mismatches {
		_ = unstructured.SetNestedStringSlice(result.Object, messages, field) // A top-level field cannot fail.
	}
	return result
}

// listMismatches returns the messages in field, of all CRDs.
func (w *crdWatcher) listMismatches(ctx context.Context, field string) (mismatches []string, err error) {
	if len(w.kinds) == 0 {
		return nil, nil
	}
	results, err := w.cache.List(ctx, crdKind.WithVersion(""), "")
	for _, result := range results {
		messages, _, _ := unstructured.NestedStringSlice(result.(*unstructured.Unstructured).Object, field)
		mismatches = append(mismatches, messages...)
	}
	return mismatches, err
}
