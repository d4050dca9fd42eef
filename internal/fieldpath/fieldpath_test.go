package fieldpath_test

import (
	"encoding/json/jsontext"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

func TestStringAgreesWithThePath(t *testing.T) {
	for _, p := range []*field.Path{
		fieldpath.Replicas, fieldpath.MaxSurge, fieldpath.Template, fieldpath.Volumes, fieldpath.ClaimTemplates, fieldpath.Volumes.Index(2).Key("a.b"),
	} {
		if got := fieldpath.String(p); got != p.String() {
			t.Errorf("got %q, expected %q", got, p)
		}
	}
}

func TestTheRootIsEmpty(t *testing.T) {
	if got := fieldpath.Join(fieldpath.Join(fieldpath.String(nil), "spec"), "a.b"); got != "spec.a.b" {
		t.Errorf("got %q", got)
	}
}

func TestParsePointer(t *testing.T) {
	for path, expected := range map[string]jsontext.Pointer{
		"": "", "spec": "/spec", "spec.claims[12].spec": "/spec/claims/12/spec", "[0][1].a": "/0/1/a",
		"annotations[a.io/b]": "/annotations/a.io~1b", "annotations[~1/].other": "/annotations/~01~1/other",
	} {
		if pointer := fieldpath.ParsePointer(path); pointer != expected {
			t.Errorf("%q: got %q, expected %q", path, pointer, expected)
		}
	}
}
