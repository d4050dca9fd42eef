package object

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
)

// Source is an object that has not been read yet, as a Go value or as JSON text. The zero Source is no object.
type Source struct {
	Object runtime.Object
	JSON   []byte
}

var errAbsent = errors.New("the object is missing or null")

// NewSource prefers JSON text, since a request that was built in Go may carry an object instead.
func NewSource(raw runtime.RawExtension) Source {
	if s := (Source{JSON: raw.Raw}); !s.IsAbsent() || kind.IsNil(raw.Object) {
		return s
	}
	return Source{Object: raw.Object}
}

// IsAbsent reports whether there is no object.
func (s Source) IsAbsent() bool {
	return s.Object == nil && (len(s.JSON) == 0 || string(s.JSON) == "null")
}

// ToJSON returns the object as JSON text.
func (s Source) ToJSON() ([]byte, error) {
	switch {
	case s.IsAbsent():
		return nil, errAbsent
	case s.Object != nil:
		return json.Marshal(s.Object)
	}
	return s.JSON, nil
}

func readSource[S any](tree *decode.Tree[S], state *S, decoder *decode.Decoder, s Source) error {
	switch {
	case s.IsAbsent():
		return errAbsent
	case s.Object != nil:
		return kind.ReadObject(tree, state, decoder, s.Object)
	}
	return decoder.ReadJSON(s.JSON, func(v decode.Value) error { return tree.Read(state, v) })
}

// AreEqualAt reports whether two objects hold the same JSON at each path or, where an ancestor is not an object, at that
// ancestor. A path ends at its first wildcard. The result is false if either object is absent.
func AreEqualAt(a, b Source, paths ...fieldpath.Pattern) bool {
	textA, errA := a.ToJSON()
	textB, errB := b.ToJSON()
	return errA == nil && errB == nil && areEqualBelow(textA, textB, paths)
}

func areEqualBelow(a, b []byte, paths []fieldpath.Pattern) bool {
	if bytes.Equal(a, b) {
		return true
	}
	pathsByName := map[string][]fieldpath.Pattern{}
	for _, path := range paths {
		if len(path) == 0 || fieldpath.IsWildcard(path[0]) {
			return areEquivalent(a, b)
		}
		pathsByName[path[0]] = append(pathsByName[path[0]], path[1:])
	}
	for name, rest := range pathsByName {
		memberA, isObjectA := findMember(a, name)
		memberB, isObjectB := findMember(b, name)
		if !isObjectA || !isObjectB {
			return areEquivalent(a, b)
		}
		if !areEqualBelow(memberA, memberB, rest) {
			return false
		}
	}
	return true
}

// areEquivalent ignores white space and the order of members. The API server writes equal values alike, so this serves
// only requests that are built by hand, and is not worth its memory for a large value.
func areEquivalent(a, b jsontext.Value) bool {
	const maxCanonicalBytes = 64 << 10
	if len(a)+len(b) > maxCanonicalBytes {
		return false
	}
	a, b = a.Clone(), b.Clone()
	return a.Canonicalize() == nil && b.Canonicalize() == nil && bytes.Equal(a, b)
}

// findMember returns the text of a member of a JSON object, or nil. An absent object has no members.
func findMember(data []byte, name string) (member []byte, isObject bool) {
	if data == nil {
		return nil, true
	}
	var tree decode.Tree[[]byte]
	tree.OnValue(&fieldpath.Path{Pattern: fieldpath.Pattern{name}}, func(member *[]byte, v decode.Value) (err error) {
		*member, err = v.ReadText(decode.Value.Skip)
		return err
	})
	err := readSource(&tree, &member, new(decode.Decoder), Source{JSON: data})
	return member, err == nil
}

var managedClassTree = func() (tree *decode.Tree[bool]) {
	tree = new(decode.Tree[bool])
	path := &fieldpath.Path{Pattern: fieldpath.Pattern{"metadata", "managedFields", fieldpath.EachItem, "fieldsV1", "f:spec", "f:storageClassName"}}
	tree.OnEnter(path, func(isManaged *bool, _ decode.Value) error {
		*isManaged = true
		return nil
	})
	return tree
}()

// HasManagedClass reports whether the managedFields of a PersistentVolumeClaim list spec.storageClassName.
func (s Source) HasManagedClass() (isManaged bool) {
	return readSource(managedClassTree, &isManaged, new(decode.Decoder), s) == nil && isManaged
}

// IsDeleting reports whether the object has a deletionTimestamp.
func (s Source) IsDeleting() bool {
	return !AreEqualAt(s, Source{JSON: []byte("{}")}, fieldpath.Pattern{"metadata", "deletionTimestamp"})
}
