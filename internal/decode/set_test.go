package decode_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubevet/kubevet/internal/decode"
)

func setString(root any, path string) error {
	return decode.SetString(reflect.ValueOf(root), strings.Split(path, "."), "new")
}

func TestSetStringChangesNothingElse(t *testing.T) {
	const document = `{"name":"a","items":[{"name":"b"},{"name":"c","labels":{"k":"v","l":"w"}}]}`
	for path, expected := range map[string]string{
		"name":             strings.Replace(document, `"a"`, `"new"`, 1),
		"items.1.name":     strings.Replace(document, `"c"`, `"new"`, 1),
		"items.1.labels.k": strings.Replace(document, `"v"`, `"new"`, 1),
		"items.1.labels.m": strings.Replace(document, `"w"`, `"w","m":"new"`, 1),
		"inner.name":       strings.Replace(document, `"a"`, `"a","inner":{"name":"new"}`, 1),
	} {
		var typed, expectedTyped object
		if readJSON([]byte(document), &typed) != nil || readJSON([]byte(expected), &expectedTyped) != nil {
			t.Fatalf("%s: invalid test case", path)
		}
		untyped := parseUntyped(t, document)
		typedErr, untypedErr := setString(&typed, path), setString(untyped, path)
		if diff := cmp.Diff(expectedTyped, typed) + cmp.Diff(parseUntyped(t, expected), untyped); diff != "" || typedErr != nil || untypedErr != nil {
			t.Errorf("%s: %v, %v (-expected +actual):\n%s", path, typedErr, untypedErr, diff)
		}
	}
}

func TestSetStringRejectsAnUnresolvablePath(t *testing.T) {
	for _, path := range []string{"unknown", "on", "name.a", "items.1.name", "items.-1.name", "items.x.name", "labels.k", "inner.inner.name"} {
		if setString(&object{Items: []child{{}}}, path) == nil {
			t.Errorf("%s was set", path)
		}
	}
	for _, path := range []string{"a.b.c", "text.a", "list.0.a"} {
		if setString(parseUntyped(t, `{"text":"a","list":[]}`), path) == nil {
			t.Errorf("%s was set", path)
		}
	}
	if setString(object{}, "name") == nil {
		t.Error("a copy was set")
	}
}
