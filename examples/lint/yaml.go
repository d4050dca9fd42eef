package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/kubevet/kubevet/internal/text"
)

const (
	// Aliases may expand a document to maxExpansionRatio times its size, and to at most maxExpandedBytes.
	maxExpansionRatio = 100
	maxExpandedBytes  = 256 << 20
	// nodeOverheadBytes is what each node adds to the expanded size besides its text.
	nodeOverheadBytes = 8
)

var (
	errExpansion = fmt.Errorf("the document's aliases and merges expand it beyond the limit of %d times its size or %d MiB",
		maxExpansionRatio, maxExpandedBytes>>20)
	errTrailingContent = errors.New("kubectl ignores the text after the end of this document; put --- between objects")
)

// parseYAML converts the section with the function that apimachinery's decoder, and so kubectl, uses.
func (s section) parseYAML() document {
	d := document{line: s.trimLeadingComments().line, source: newYAMLSource(s)}
	if len(s.text) > maxDocumentBytes {
		return document{line: d.line, err: errDocumentSize}
	}
	// Most documents need one parse: the strict conversion differs only in rejecting repeated keys.
	if !mayContainAlias(s.text) && !s.mayEndEarly() {
		if d.json, d.err = yaml.YAMLToJSONStrict(s.text); d.err == nil {
			return d
		}
	}
	if failure := s.validateYAML(); failure.err != nil {
		return failure
	}
	if d.json, d.err = yaml.YAMLToJSON(s.text); d.err != nil {
		d.err = newConversionError(d.err)
	}
	return d
}

func mayContainAlias(text []byte) bool {
	return bytes.IndexByte(text, '&') >= 0 && bytes.IndexByte(text, '*') >= 0
}

// mayEndEarly reports whether the document can end before the section does: after a flow mapping or an indented
// block, at a "..." marker, or at a separator that follows a bare carriage return.
func (s section) mayEndEarly() bool {
	content := s.trimLeadingComments().text
	return bytes.HasPrefix(content, []byte("{")) || bytes.HasPrefix(content, []byte(" ")) ||
		bytes.Contains(s.text, []byte("\n...")) || bytes.Contains(s.text, []byte("\r---"))
}

// validateYAML rejects a section whose conversion would exceed the alias limits or silently drop an object. It also
// locates the errors that the conversion reports without a line. The result has no err if the section is valid.
func (s section) validateYAML() document {
	var root yamlv3.Node
	decoder := yamlv3.NewDecoder(bytes.NewReader(s.text))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return document{}
	} else if err != nil {
		return s.newSyntaxError(err)
	}
	if err := decoder.Decode(new(yamlv3.Node)); !errors.Is(err, io.EOF) {
		return document{line: s.trimLeadingComments().line, err: errTrailingContent}
	}
	if key := findRepeatedKey(root.Content[0]); key != nil {
		return document{line: s.line + key.Line - 1, err: fmt.Errorf("the key %.60q is repeated; put --- between objects", key.Value)}
	}
	v := nodeValidator{
		remainingBytes: min(len(s.text), maxExpandedBytes/maxExpansionRatio) * maxExpansionRatio,
		anchorBytes:    map[*yamlv3.Node]int{},
	}
	err := v.validate(&root)
	return document{line: s.line + v.line - 1, err: err}
}

// findRepeatedKey checks only the top level, where a repeated key means a missing separator. Elsewhere the last key
// wins, as in kubectl.
func findRepeatedKey(top *yamlv3.Node) *yamlv3.Node {
	keys := map[string]bool{}
	for i := 0; top.Kind == yamlv3.MappingNode && i < len(top.Content); i += 2 {
		key := top.Content[i]
		if key.Kind == yamlv3.ScalarNode && keys[key.Value] {
			return key
		}
		keys[key.Value] = true
	}
	return nil
}

// nodeValidator computes the expanded size of a document without expanding it. The conversion's own limit counts
// nodes, so it does not bound the aliases of a long string.
type nodeValidator struct {
	remainingBytes int
	anchorBytes    map[*yamlv3.Node]int
	// line is the line of the last visited node.
	line int
}

func (v *nodeValidator) validate(n *yamlv3.Node) error {
	bytesBefore := v.remainingBytes
	aliasBytes, isComplete := v.anchorBytes[n.Alias]
	v.line, v.remainingBytes = n.Line, v.remainingBytes-nodeOverheadBytes-len(n.Value)-aliasBytes
	switch {
	case n.Alias != nil && !isComplete:
		return fmt.Errorf("the alias %.60q is inside its own anchor", n.Value)
	case v.remainingBytes < 0:
		return errExpansion
	}
	for i, child := range n.Content {
		if isKey := n.Kind == yamlv3.MappingNode && i%2 == 0; isKey && (child.Kind == yamlv3.MappingNode || child.Kind == yamlv3.SequenceNode) {
			v.line = child.Line
			return errors.New("a key is a map or a list; " + text.RenderFirst)
		}
		if err := v.validate(child); err != nil {
			return err
		}
	}
	if n.Anchor != "" {
		v.anchorBytes[n] = bytesBefore - v.remainingBytes
	}
	return nil
}
