package storage

import (
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

// Change replaces one storage class.
type Change struct {
	// Field is the path of the annotation or field to set.
	Field string
	// From is the requested class, or "" if it was unset. To is the fallback.
	From, To string

	// pointer locates Field. It is empty in a Change that a caller built.
	pointer jsontext.Pointer
	// addsSpec is true of a claim with no spec, which a patch has to add whole.
	addsSpec bool
	// replaces is true of a class that may be a list item, before which the operation add would insert.
	replaces bool
}

func (c *Change) getPointer() jsontext.Pointer {
	if c.pointer == "" {
		return fieldpath.ParsePointer(c.Field)
	}
	return c.pointer
}

// Changes is a rewrite, to be sent as a patch or applied to an object.
type Changes []Change

// Warnings tells the user of each change, with the reason [ReasonRewritten].
func (changes Changes) Warnings() field.ErrorList {
	var warnings field.ErrorList
	for _, c := range changes {
		detail := "not permitted, so it was replaced by "
		if c.From == "" {
			detail = "a class is needed, so it was set to "
		}
		warnings = append(warnings, violation.Invalid(ReasonRewritten, c.Field, text.Short(c.From), detail+text.Quote(c.To)))
	}
	return warnings
}

// JSONPatch returns the changes as a JSON patch (RFC 6902) that touches nothing else, or nil if there are none.
func (changes Changes) JSONPatch() ([]byte, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	type operation struct {
		Op    string           `json:"op"`
		Path  jsontext.Pointer `json:"path"`
		Value any              `json:"value"`
	}
	// "add" also replaces a member that is there.
	patch := make([]operation, 0, len(changes))
	for _, c := range changes {
		pointer := c.getPointer()
		if c.addsSpec {
			patch = append(patch, operation{"add", pointer.Parent(), struct{}{}})
		}
		if c.replaces {
			patch = append(patch, operation{"replace", pointer, c.To})
		} else {
			patch = append(patch, operation{"add", pointer, c.To})
		}
	}
	return json.Marshal(patch)
}

// Apply makes the changes in obj, typed or unstructured, which must be the object that the claims came from or a
// copy of it. It is the one function of this package that modifies its argument.
func (changes Changes) Apply(obj runtime.Object) error {
	if kind.IsNil(obj) {
		return kind.ErrNil
	}
	root := reflect.ValueOf(obj)
	if u, isUntyped := obj.(runtime.Unstructured); isUntyped {
		root = reflect.ValueOf(u.UnstructuredContent())
	}
	var errs []error
	for _, c := range changes {
		if err := decode.SetString(root, slices.Collect(c.getPointer().Tokens()), c.To); err != nil {
			errs = append(errs, fmt.Errorf("cannot set %s: %w", c.Field, err))
		}
	}
	return errors.Join(errs...)
}
