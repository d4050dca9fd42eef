package storage_test

import (
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/storage"
)

func applyPatch(obj any, changes storage.Changes) []byte {
	return must(must(jsonpatch.DecodePatch(must(changes.JSONPatch()))).Apply([]byte(toJSON(obj))))
}

func TestPatchAndApplyAgree(t *testing.T) {
	set := parseYAML[appsv1.StatefulSet](statefulSet)
	expected := []byte(toJSON(parseYAML[appsv1.StatefulSet](strings.NewReplacer("fast", "cheap", "gold", "cheap").Replace(statefulSet))))
	changes := denyFast.Rewrite(storage.ClaimsOf(set), nil)
	if got := applyPatch(set, changes); !jsonpatch.Equal(got, expected) {
		t.Errorf("the patch gives %s, expected %s", got, expected)
	}
	untyped := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(set))}
	for _, obj := range []runtime.Object{untyped, set} {
		if err := changes.Apply(obj); err != nil || !jsonpatch.Equal([]byte(toJSON(obj)), expected) {
			t.Errorf("Apply to a %T gives %s and %v, expected %s", obj, toJSON(obj), err, expected)
		}
	}
	claims := storage.ClaimsOf(set)
	if again, found := formatChanges(denyFast.Rewrite(claims, nil)), formatResult(denyFast.Validate(claims, nil)); again+found != "" {
		t.Errorf("the result is rewritten again by %q, or has %q", again, found)
	}
}

func TestRewriteAddsWhatIsMissing(t *testing.T) {
	const expected = `{"future":1,"spec":{"storageClassName":"cheap"}}`
	changes := requireClass.Rewrite([]storage.Claim{{}}, nil)
	noSpec := &unstructured.Unstructured{Object: map[string]any{"future": int64(1)}}
	if got := applyPatch(noSpec.Object, changes); !jsonpatch.Equal(got, []byte(expected)) {
		t.Errorf("the patch gives %s", got)
	}
	if err := changes.Apply(noSpec); err != nil || toJSON(noSpec.Object) != expected {
		t.Errorf("Apply gives %v and %v", noSpec.Object, err)
	}
	var typed corev1.PersistentVolumeClaim
	if err := changes.Apply(&typed); err != nil || toJSON(typed.Spec.StorageClassName) != `"cheap"` {
		t.Errorf("Apply gives %v and %v", typed.Spec, err)
	}
}

func TestEachChangeWarns(t *testing.T) {
	warnings := denyFast.Rewrite(newClaims(withAnnotation("gold"), withClass("fast")), nil).Warnings()
	if got, expected := formatResult(warnings, nil), "storageClassRewritten "+atAnnotation+"; storageClassRewritten "+atField; got != expected {
		t.Fatalf("got %q, expected %q", got, expected)
	}
	if got := warnings[0].Error(); !strings.Contains(got, `"gold"`) || !strings.Contains(got, `"cheap"`) {
		t.Errorf("%q must name both classes", got)
	}
	if got := requireClass.Rewrite(newClaims(), nil).Warnings()[0].Detail; !strings.Contains(got, `set to "cheap"`) {
		t.Errorf("an unset class gives %q", got)
	}
}

func TestNoChangesGiveNoPatch(t *testing.T) {
	var none storage.Changes
	if patch, err := none.JSONPatch(); patch != nil || err != nil || none.Warnings() != nil {
		t.Errorf("got %s, %v and %v", patch, err, none.Warnings())
	}
}

func TestApplyRejectsAnotherObject(t *testing.T) {
	changes := denyFast.Rewrite(storage.ClaimsOf(parseYAML[appsv1.StatefulSet](statefulSet)), nil)
	for name, tc := range map[string]struct {
		obj   runtime.Object
		cause string
	}{
		"nil":           {nil, "nil"},
		"a nil pointer": {(*appsv1.StatefulSet)(nil), "nil"},
		"another kind":  {&corev1.Pod{}, "spec.volumeClaimTemplates[0]"},
		"fewer claims":  {&appsv1.StatefulSet{}, "spec.volumeClaimTemplates[1]"},
		"no content":    {&unstructured.Unstructured{}, "spec.volumeClaimTemplates[0]"},
	} {
		if err := changes.Apply(tc.obj); err == nil || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("%s: got %v, expected an error that names %s", name, err, tc.cause)
		}
	}
}
