package object_test

import (
	"testing"

	"github.com/kubevet/kubevet/internal/object"
)

func TestApplyPatch(t *testing.T) {
	source := object.Source{JSON: []byte(`{"b": [{"c": 9007199254740993}, "x"], "a/b": null}`)}
	for patch, expected := range map[string]string{
		`[]`: `{"a/b":null,"b":[{"c":9007199254740993},"x"]}`,
		`[{"op":"add","path":"/b/0/c","value":4},{"op":"replace","path":"/b/1","value":"y"}]`: `{"a/b":null,"b":[{"c":4},"y"]}`,
		`[{"op":"add","path":"/a~1b","value":{}},{"op":"add","path":"/a~1b/d","value":"z"}]`:  `{"a/b":{"d":"z"},"b":[{"c":9007199254740993},"x"]}`,
		`[{"op":"add","path":"/absent/c","value":1}]`:                                         "",
		`[{"op":"add","path":"/b/2","value":1}]`:                                              "",
	} {
		if patched, err := source.ApplyPatch([]byte(patch)); string(patched.JSON) != expected || (err != nil) != (expected == "") {
			t.Errorf("%s: got %s and %v, expected %s", patch, patched.JSON, err, expected)
		}
	}
}
