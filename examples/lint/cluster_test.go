package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestLookupPrefersNearestManifest(t *testing.T) {
	unspread, spread := newSingleReplicaYAML("web"), newSpreadYAML("")
	for name, tc := range map[string]struct{ hpaFile, near, far string }{
		"same file":                     {"a/x.yaml", "a/x.yaml", "a/y.yaml"},
		"same directory":                {"a/hpa.yaml", "a/web.yaml", "b/web.yaml"},
		"directory before subdirectory": {"a/hpa.yaml", "a/web.yaml", "a/z/web.yaml"},
		"parent before sibling":         {"a/b/hpa.yaml", "a/web.yaml", "a/z/web.yaml"},
		"nearest common ancestor":       {"a/b/hpa.yaml", "a/c/d/web.yaml", "web.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, isNearSpread := range []bool{true, false} {
				files := map[string]string{tc.near: unspread, tc.far: spread}
				if isNearSpread {
					files = map[string]string{tc.near: spread, tc.far: unspread}
				}
				files[tc.hpaFile] = joinDocuments(newAutoscalerYAML("web"), files[tc.hpaFile])
				chdirWithFiles(t, files)
				if actual := lintFiles("."); strings.Contains(actual.stdout, "HorizontalPodAutoscaler hpa: error") == isNearSpread {
					t.Errorf("isNearSpread = %t: %+v", isNearSpread, actual)
				}
			}
		})
	}
}

// listForEachManifest calls List once for each manifest of subjectKind. It maps the subject's file to the listed names.
func listForEachManifest(t *testing.T, files map[string]string, subjectKind string, kind schema.GroupKind) map[string][]string {
	t.Helper()
	var inputs []file
	for _, name := range slices.Sorted(maps.Keys(files)) {
		inputs = append(inputs, file{name: name, data: []byte(files[name])})
	}
	retainedKinds := map[schema.GroupKind]bool{kind: true, {Group: "apps", Kind: "Deployment"}: true}
	manifests := reader{retainedKinds: retainedKinds}.readManifests(slices.Values(inputs))
	loadCluster(manifests)
	namesByFile := map[string][]string{}
	for _, m := range manifests {
		if m.id.kind.Kind != subjectKind {
			continue
		}
		objects, err := subjectCluster{}.List(withSubject(t.Context(), m), kind.WithVersion("v1"), m.id.namespace)
		if err != nil {
			t.Fatal(err)
		}
		for _, obj := range objects {
			namesByFile[m.file] = append(namesByFile[m.file], obj.(*unstructured.Unstructured).GetName())
		}
	}
	return namesByFile
}

func TestListReturnsAutoscalersOfSubject(t *testing.T) {
	hpa := func(metadata, target string) string {
		return strings.Replace(newAutoscalerYAML(target), "{name: hpa}", metadata, 1)
	}
	actual := listForEachManifest(t, map[string]string{
		"a/web.yaml": newSingleReplicaYAML("web"), "a/hpa.yaml": hpa("{name: in-a}", "web"),
		"b/web.yaml": newSingleReplicaYAML("web"),
		"c/web.yaml": joinDocuments(newSingleReplicaYAML("web"), hpa("{name: in-c}", "web"), hpa("{name: other}", "api")),
		"c/d/e.yaml": joinDocuments(hpa("{name: below-c}", "web"), hpa("{name: in-lab, namespace: lab}", "web")),
		"lab.yaml":   newSingleReplicaYAML("web\n  namespace: lab"),
	}, "Deployment", schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"})
	expected := map[string][]string{"a/web.yaml": {"in-a"}, "c/web.yaml": {"below-c", "in-c"}, "lab.yaml": {"in-lab"}}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func newStorageClassYAML(name string, isDefault bool) string {
	text := "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata:\n  name: " + name + "\n"
	if isDefault {
		text += "  annotations: {storageclass.kubernetes.io/is-default-class: 'true'}\n"
	}
	return text
}

func TestListReturnsNearestDefaultClasses(t *testing.T) {
	actual := listForEachManifest(t, map[string]string{
		"classes.yaml": joinDocuments(newStorageClassYAML("shared", true), newStorageClassYAML("slow", false)),
		"a/web.yaml":   newSingleReplicaYAML("web"), "a/class.yaml": strings.Replace(newStorageClassYAML("fast", true), "class.k", "class.beta.k", 1),
		"b/web.yaml": newSingleReplicaYAML("web"), "b/class.yaml": newStorageClassYAML("local", false),
		"c/web.yaml": newSingleReplicaYAML("web"), "c/class.yaml": newStorageClassYAML("shared", false),
	}, "Deployment", storageClassKind)
	if diff := cmp.Diff(map[string][]string{"a/web.yaml": {"fast"}, "b/web.yaml": {"shared"}}, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestManifestIsNotDescribedAsStored(t *testing.T) {
	actual := lintText(joinDocuments(newAutoscalerYAML("web"), newUnspreadYAML("web")))
	actual.assertOutput(t, exitErrors, []string{"-#1 hpa spreadMissing", "-#2 web spreadMissing"})
	if strings.Contains(actual.stdout, "stored") || !strings.Contains(actual.stdout, "also without this autoscaler") {
		t.Errorf("got %s", actual.stdout)
	}
}
