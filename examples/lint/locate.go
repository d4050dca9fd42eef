package main

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
)

// locateFindings sets the position of each finding, and the line of each list item that has a diagnostic.
func locateFindings(manifests []*manifest) {
	manifestsBySource := map[*source][]*manifest{}
	for _, m := range manifests {
		if len(m.findings) > 0 || m.item != "" && (m.err != nil || len(m.notes)+len(m.policyErrors) > 0) {
			manifestsBySource[m.source] = append(manifestsBySource[m.source], m)
		}
	}
	forEachParallel(maps.Keys(manifestsBySource), func(s *source) {
		root, finder := s.parseNodes(), nodeFinder{}
		for _, m := range manifestsBySource[s] {
			object := finder.find(entry{root, root}, m.sourcePath)
			m.line = object.key.Line
			for i, f := range m.findings {
				key := finder.find(object, f.Error.Field).key
				m.findings[i].position = position{key.Line, key.Column}
			}
		}
	})
}

// entry is a member of a mapping. For an element of a sequence, key is the element too.
type entry struct{ key, value *yamlv3.Node }

// nodeFinder resolves field paths. It caches the members of each mapping, so that many findings take linear time.
type nodeFinder map[*yamlv3.Node]map[string]entry

// find returns the entry at path below parent, or its nearest ancestor that exists.
func (f nodeFinder) find(parent entry, path string) entry {
	for path != "" {
		var segment string
		segment, path = cutPathSegment(path)
		node := cmp.Or(parent.value.Alias, parent.value)
		child, exists := f.indexMapping(node)[segment]
		if index, err := strconv.Atoi(segment); node.Kind == yamlv3.SequenceNode && err == nil && index >= 0 && index < len(node.Content) {
			child, exists = entry{node.Content[index], node.Content[index]}, true
		}
		if !exists {
			break
		}
		parent = child
	}
	return parent
}

// leadingSubscript ends at a bracket that ends a segment, because a map key may hold brackets too.
var leadingSubscript = regexp.MustCompile(`(?s)^\[(.*?)\](?:[.\[]|$)`)

// cutPathSegment removes the first field name or subscript from a path such as "spec.roles[a.b/c].replicas".
func cutPathSegment(path string) (segment, rest string) {
	path = strings.TrimPrefix(path, ".")
	if match := leadingSubscript.FindStringSubmatch(path); match != nil {
		return match[1], path[len(match[1])+len("[]"):]
	}
	if strings.HasPrefix(path, "[") {
		return path, ""
	}
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end], path[end:]
	}
	return path, ""
}

// indexMapping returns the members of node with the precedence that kubectl gives them: a later key or "<<" overrides
// an earlier one, and the first mapping of one "<<" wins.
func (f nodeFinder) indexMapping(node *yamlv3.Node) map[string]entry {
	if f[node] == nil && node.Kind == yamlv3.MappingNode {
		f[node] = map[string]entry{}
		addMembers(f[node], node)
	}
	return f[node]
}

func addMembers(members map[string]entry, node *yamlv3.Node) {
	switch node.Kind {
	case yamlv3.AliasNode:
		addMembers(members, node.Alias)
	case yamlv3.SequenceNode:
		for _, merged := range slices.Backward(node.Content) {
			addMembers(members, merged)
		}
	case yamlv3.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if key, value := pair[0], pair[1]; key.Tag == "!!merge" {
				addMembers(members, value)
			} else {
				members[cmp.Or(key.Alias, key).Value] = entry{key, value}
			}
		}
	}
}
