package decode_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
)

type (
	pool struct {
		Size  int32  `json:"size"`
		Class string `json:"class,omitempty"`
	}
	cluster struct {
		Spec struct {
			Main     pool                 `json:"main,omitzero"`
			Optional *pool                `json:"optional,omitempty"`
			Pools    []pool               `json:"pools,omitempty"`
			Roles    map[string]*pool     `json:"roles,omitempty"`
			Raw      runtime.RawExtension `json:"raw,omitzero"`
		} `json:"spec"`
	}
)

// newSizeTree records the size at each path, with the subscripts that lead to it.
func newSizeTree(paths ...string) *decode.Tree[[]string] {
	tree := new(decode.Tree[[]string])
	for _, path := range paths {
		tree.OnValue(fieldpath.MustParse(path), func(sizes *[]string, v decode.Value) error {
			var size int32
			err := v.ReadInt32(&size)
			*sizes = append(*sizes, fieldpath.Expand(fieldpath.String(fieldpath.MustParse(path).Field), v.Subscripts())+"="+strconv.Itoa(int(size)))
			return err
		})
	}
	return tree
}

func TestTreeReadsEveryRepresentationEqually(t *testing.T) {
	tree := newSizeTree("spec.main.size", "spec.optional.size", "spec.pools[*].size", "spec.pools[*].size", "spec.roles.*.size", "spec.roles.a.size", "spec.raw.items[*]")
	for document, expected := range map[string]string{
		`{"spec":{}}`: "",
		`{"spec":{"main":{"size":0,"class":"a"},"optional":{"size":0}}}`: "spec.main.size=0 spec.optional.size=0",
		`{"spec":{"pools":[{"size":1},{"size":2}]}}`:                     "spec.pools[0].size=1 spec.pools[0].size=1 spec.pools[1].size=2 spec.pools[1].size=2",
		`{"spec":{"roles":{"a":{"size":3},"b":null,"c/d":{"size":4}}}}`:  "spec.roles.a.size=3 spec.roles[a].size=3 spec.roles[c/d].size=4",
		`{"spec":{"raw":{"items":[5,6]}}}`:                               "spec.raw.items[0]=5 spec.raw.items[1]=6",
	} {
		var typed cluster
		if err := json.Unmarshal([]byte(document), &typed); err != nil {
			t.Fatal(err)
		}
		var d decode.Decoder
		for form, read := range map[string]func(*[]string) error{
			"JSON": func(sizes *[]string) error {
				return d.ReadJSON([]byte(document), func(v decode.Value) error { return tree.Read(sizes, v) })
			},
			"unstructured": func(sizes *[]string) error { return tree.Read(sizes, d.NewValue(parseUntyped(t, document))) },
			"pruned": func(sizes *[]string) error {
				return tree.Read(sizes, d.NewValue(tree.Prune(parseUntyped(t, document))))
			},
			"typed": func(sizes *[]string) error { return tree.Read(sizes, d.NewValue(&typed)) },
		} {
			var sizes []string
			if err := read(&sizes); err != nil || strings.Join(slices.Sorted(slices.Values(sizes)), " ") != expected {
				t.Errorf("%s as %s: got %q and %v, expected %q", document, form, sizes, err, expected)
			}
		}
	}
}

func TestPruneKeepsIndexesAndMistypedValues(t *testing.T) {
	pruned := newSizeTree("spec.pools[*].size", "spec.main.size").Prune(parseUntyped(t, `{"status":1,"spec":{"main":"text","pools":[{"class":"a"},{"size":2,"class":"b"}]}}`))
	if diff := cmp.Diff(parseUntyped(t, `{"spec":{"main":"text","pools":[{},{"size":2}]}}`), pruned); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestShortcutReplacesOnlyItsOwnBindings(t *testing.T) {
	var typed cluster
	typed.Spec.Main = pool{Size: 7, Class: "a"}
	for hasOtherBinding, expected := range map[bool]string{false: "shortcut", true: "size class"} {
		tree := new(decode.Tree[[]string])
		bind := func(name string) {
			tree.OnValue(fieldpath.MustParse("spec.main."+name), func(calls *[]string, _ decode.Value) error {
				*calls = append(*calls, name)
				return nil
			})
		}
		decode.AddShortcut(tree, fieldpath.MustParse("spec.main"), func() { bind("size") }, func(calls *[]string, p *pool, _ decode.Value) {
			if p == &typed.Spec.Main {
				*calls = append(*calls, "shortcut")
			}
		})
		if hasOtherBinding {
			bind("class")
		}
		var calls []string
		if err := tree.Read(&calls, new(decode.Decoder).NewValue(&typed)); err != nil || strings.Join(calls, " ") != expected {
			t.Errorf("got %q and %v, expected %q", calls, err, expected)
		}
	}
}
