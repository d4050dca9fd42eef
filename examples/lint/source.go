package main

import (
	"bytes"
	"unicode/utf8"

	yamlv3 "go.yaml.in/yaml/v3"
)

// position is a 1-based line and column in a file. Columns count Unicode code points.
type position struct{ line, column int }

// advance returns the position after text, which starts at p.
func (p position) advance(text []byte) position {
	if i := bytes.LastIndexByte(text, '\n'); i >= 0 {
		p, text = position{p.line + countLines(text), 1}, text[i+1:]
	}
	return position{p.line, p.column + utf8.RuneCount(text)}
}

// source is the text that one or more manifests come from. It is parsed for positions only if one has a finding.
type source struct {
	start  position
	text   []byte
	isJSON bool
}

func newYAMLSource(s section) *source { return &source{start: position{s.line, 1}, text: s.text} }

// parseNodes returns the syntax tree with the positions in the file, or an empty node if the text does not parse.
func (s *source) parseNodes() *yamlv3.Node {
	if s.isJSON {
		return s.parseJSONNodes()
	}
	var root yamlv3.Node
	if err := yamlv3.Unmarshal(s.text, &root); err != nil || len(root.Content) == 0 {
		return &yamlv3.Node{Line: s.start.line, Column: s.start.column}
	}
	convertPositions(&root, s.listLineStarts())
	return root.Content[0]
}

// listLineStarts returns the position in the file of each line that the YAML parser counts. Unlike an editor, it also
// starts one after U+0085, U+2028 and U+2029.
func (s *source) listLineStarts() []position {
	starts, current := []position{s.start}, s.start
	for i, r := range string(s.text) {
		switch current.column++; {
		case r == '\n', r == '\r' && !bytes.HasPrefix(s.text[i:], []byte("\r\n")):
			current = position{current.line + 1, 1}
			starts = append(starts, current)
		case r == '\u0085', r == '\u2028', r == '\u2029':
			starts = append(starts, current)
		}
	}
	return starts
}

func convertPositions(n *yamlv3.Node, lineStarts []position) {
	// An empty value at the end of the text is on the line after the last.
	start := lineStarts[min(n.Line, len(lineStarts))-1]
	n.Line, n.Column = start.line, start.column+n.Column-1
	for _, child := range n.Content {
		convertPositions(child, lineStarts)
	}
}

// parseJSONNodes builds the same tree for JSON. The YAML parser rejects some valid JSON, such as surrogate pairs.
func (s *source) parseJSONNodes() *yamlv3.Node {
	parents := []*yamlv3.Node{{}}
	current, currentOffset := s.start, 0
	for decoder := newJSONDecoder(s.text); ; {
		tokenOffset := len(s.text) - len(bytes.TrimLeft(s.text[decoder.InputOffset():], jsonWhitespace+",:"))
		token, err := decoder.ReadToken()
		if err != nil {
			return parents[0].Content[0]
		}
		if token.Kind() == '}' || token.Kind() == ']' {
			parents = parents[:len(parents)-1]
			continue
		}
		current, currentOffset = current.advance(s.text[currentOffset:tokenOffset]), tokenOffset
		node, parent := &yamlv3.Node{Line: current.line, Column: current.column}, parents[len(parents)-1]
		parent.Content = append(parent.Content, node)
		switch token.Kind() {
		case '{':
			node.Kind, parents = yamlv3.MappingNode, append(parents, node)
		case '[':
			node.Kind, parents = yamlv3.SequenceNode, append(parents, node)
		default:
			node.Kind, node.Value = yamlv3.ScalarNode, token.String()
		}
	}
}
