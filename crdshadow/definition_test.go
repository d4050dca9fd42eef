package crdshadow_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubevet/kubevet/crdshadow"
)

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Widget, listKind: Widgets, plural: widgets, singular: widget, shortNames: [wd], categories: [toys]}
  versions:
  - {name: v1alpha1, served: false}
  - {name: v1, served: true, schema: [anything, 1]}
  - {name: v2}
`

// CustomResourceDefinition has the shape of the real type, whose module this one must not import. As from a client, it has no TypeMeta.
type CustomResourceDefinition struct {
	metav1.TypeMeta `json:"-"`
	Spec            struct {
		Group    string         `json:"group"`
		Names    map[string]any `json:"names"`
		Versions []struct {
			Name   string `json:"name"`
			Served bool   `json:"served"`
		} `json:"versions"`
	} `json:"spec"`
}

func (*CustomResourceDefinition) DeepCopyObject() runtime.Object { panic("the rules copy no object") }

func parseYAML[T runtime.Object](t *testing.T, document string, into T) T {
	t.Helper()
	if err := yaml.Unmarshal([]byte(document), into); err != nil {
		t.Fatal(err)
	}
	return into
}

func TestDefinitionOf(t *testing.T) {
	expected := &crd{
		Group: "example.com", Kind: "Widget", ListKind: "Widgets", Plural: "widgets", Singular: "widget",
		ShortNames: []string{"wd"}, Categories: []string{"toys"}, Served: []string{"", "v1", ""},
	}
	untyped := parseYAML(t, widgets, &unstructured.Unstructured{})
	for _, obj := range []runtime.Object{untyped, parseYAML(t, widgets, &CustomResourceDefinition{})} {
		got, err := crdshadow.DefinitionOf(obj)
		if diff := cmp.Diff(expected, got); err != nil || diff != "" {
			t.Errorf("%T: %v (-expected +got):\n%s", obj, err, diff)
		}
	}
	if diff := cmp.Diff(parseYAML(t, widgets, &unstructured.Unstructured{}), untyped); diff != "" {
		t.Errorf("the object changed:\n%s", diff)
	}
}

func TestDefinitionOfRejectsUnreadableObjects(t *testing.T) {
	parseReplaced := func(old, replacement string) runtime.Object {
		return parseYAML(t, strings.Replace(widgets, old, replacement, 1), &unstructured.Unstructured{})
	}
	for cause, obj := range map[string]runtime.Object{
		"nil":                     nil,
		"Pod":                     &corev1.Pod{},
		"APIService":              parseReplaced("CustomResourceDefinition", "APIService"),
		"spec.versions[1].served": parseReplaced("served: true", `served: "true"`),
		"metadata only":           &metav1.PartialObjectMetadata{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
		"it is a *v1.Status":      &metav1.Status{},
	} {
		if got, err := crdshadow.DefinitionOf(obj); got != nil || err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %+v and %v, expected an error that names %s", got, err, cause)
		}
	}
}
