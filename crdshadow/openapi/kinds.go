package openapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const kindsExtension = "x-kubernetes-group-version-kind"

// readKinds reads the kinds extension in any Go shape: a list or a single entry, of maps or of structs.
func readKinds(extension any) ([]schema.GroupVersionKind, error) {
	values, isList := extension.([]any)
	if !isList && extension != nil {
		values = []any{extension}
	}
	kinds := make([]schema.GroupVersionKind, 0, len(values))
	for _, item := range values {
		if kind, ok := readParsedKind(item); ok {
			kinds = append(kinds, kind)
			continue
		}
		decoded, err := decodeKinds(item)
		if err != nil {
			return nil, fmt.Errorf("must list objects with a group, version and kind: %w", err)
		}
		kinds = append(kinds, decoded...)
	}
	for _, kind := range kinds {
		if kind.Version == "" || kind.Kind == "" {
			return nil, fmt.Errorf("must give a version and a kind in every entry, found %q", kind)
		}
	}
	return kinds, nil
}

// readParsedKind reads the maps that JSON and YAML parsers make, without the cost of encoding them.
func readParsedKind(item any) (schema.GroupVersionKind, bool) {
	var group, version, kind any
	switch fields := item.(type) {
	case map[string]any:
		group, version, kind = fields["group"], fields["version"], fields["kind"]
	case map[any]any:
		group, version, kind = fields["group"], fields["version"], fields["kind"]
	}
	g, hasGroup := group.(string)
	v, hasVersion := version.(string)
	k, hasKind := kind.(string)
	return schema.GroupVersionKind{Group: g, Version: v, Kind: k}, (hasGroup || group == nil) && hasVersion && hasKind
}

// decodeKinds reads a value as a client would once it has been served as JSON.
func decodeKinds(value any) ([]schema.GroupVersionKind, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte("{")) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var kinds []schema.GroupVersionKind
	err = json.Unmarshal(data, &kinds)
	return kinds, err
}

// withKinds returns a definition that stands for the given kinds only. Other entries are returned as they are.
func (p entry) withKinds(kinds []schema.GroupVersionKind) entry {
	definition, ok := p.asDefinition()
	if !ok || slices.Equal(p.kinds, kinds) {
		return p
	}
	changed := *definition
	changed.Extensions = maps.Clone(definition.Extensions)
	delete(changed.Extensions, kindsExtension)
	if len(kinds) > 0 {
		values := make([]any, len(kinds))
		for i, kind := range kinds {
			values[i] = map[string]any{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}
		}
		changed.Extensions[kindsExtension] = values
	}
	if len(changed.Extensions) == 0 {
		changed.Extensions = nil
	}
	return entry{key: p.key, value: &changed, kinds: kinds}
}

// getSingleGroup returns the one group of a definition's kinds. Shared ones such as DeleteOptions have many.
func (p entry) getSingleGroup() (string, bool) {
	if len(p.kinds) == 0 {
		return "", false
	}
	group := p.kinds[0].Group
	return group, !slices.ContainsFunc(p.kinds, func(kind schema.GroupVersionKind) bool { return kind.Group != group })
}

// formatDefinitionName is the name that the API server gives to a custom kind: com.example.v1.Widget.
func formatDefinitionName(kind schema.GroupVersionKind) string {
	labels := strings.Split(kind.Group, ".")
	slices.Reverse(labels)
	return strings.Join(append(labels, kind.Version, kind.Kind), ".")
}
