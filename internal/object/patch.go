package object

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"

	kjson "sigs.k8s.io/json"
)

// ApplyPatch returns the object after a JSON patch whose operations each set one value, as kubevet's do. The result has
// its members sorted, even if patch is nil. The library links no general implementation.
func (s Source) ApplyPatch(patch []byte) (Source, error) {
	if s.IsAbsent() && patch == nil {
		return s, nil
	}
	var content any
	var operations []struct {
		Path  jsontext.Pointer `json:"path"`
		Value any              `json:"value"`
	}
	data, err := s.ToJSON()
	if err = errors.Join(err, kjson.UnmarshalCaseSensitivePreserveInts(data, &content)); err == nil && patch != nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(patch, &operations)
	}
	if err != nil {
		return Source{}, err
	}
	for _, operation := range operations {
		var isSet bool
		if content, isSet = setValue(content, slices.Collect(operation.Path.Tokens()), operation.Value); !isSet {
			return Source{}, fmt.Errorf("the parent of %s does not exist", operation.Path)
		}
	}
	data, err = json.Marshal(content, json.Deterministic(true))
	return Source{JSON: data}, err
}

// setValue returns parent with value at the JSON pointer tokens. It modifies parent.
func setValue(parent any, tokens []string, value any) (updated any, isSet bool) {
	if len(tokens) == 0 {
		return value, true
	}
	switch parent := parent.(type) {
	case map[string]any:
		parent[tokens[0]], isSet = setValue(parent[tokens[0]], tokens[1:], value)
	case []any:
		if i, err := strconv.Atoi(tokens[0]); err == nil && i >= 0 && i < len(parent) {
			parent[i], isSet = setValue(parent[i], tokens[1:], value)
		}
	}
	return parent, isSet
}
