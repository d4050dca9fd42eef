package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDocumentBytes = 32 << 20

var (
	errDocumentSize = fmt.Errorf("the document is above the limit of %d MiB", maxDocumentBytes>>20)
	errSeparator    = errors.New("invalid document separator: kubectl accepts only a comment after ---, and lines that end in LF or CRLF")
)

// section is the text between two "---" lines. As in kubectl, each section is parsed separately. Unlike
// apimachinery's YAMLReader, the split keeps line numbers and continues after an error.
type section struct {
	// line is the first line of text in the file, or 0 if the file could not be read.
	line int
	text []byte
	err  error
}

// document is a YAML document or a JSON value, converted to JSON.
type document struct {
	// line is the first line of the content, or the line of err.
	line int
	json []byte
	err  error
	// sourcePath is the field path of the content in source.
	source     *source
	sourcePath string
	// items replaces the empty items of json if the list was converted item by item.
	items []document
}

func (f file) iterateSections(yield func(section) bool) {
	text, err := f.data, f.err
	// The transform copies its input, so skip it unless the first byte can start a byte order mark.
	if err == nil && len(text) > 0 && text[0] >= utf8.RuneSelf {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		yield(section{err: err})
		return
	}
	current, lineNumber, start, end := section{line: 1}, 0, 0, 0
	for line := range bytes.Lines(text) {
		lineNumber++
		if rest, isSeparator := bytes.CutPrefix(line, []byte("---")); isSeparator {
			current.text = text[start:end]
			// Comments before the first separator are not a document.
			if (start > 0 || len(current.trimLeadingComments().text) > 0) && !yield(current) {
				return
			}
			current, start = section{line: lineNumber + 1}, end+len(line)
			if !isBlankOrComment(rest) {
				current = section{line: lineNumber, err: errSeparator}
			}
		}
		end += len(line)
	}
	current.text = text[start:]
	yield(current)
}

// isBlankOrComment is false if line contains one of YAML's other line breaks, which end a comment.
func isBlankOrComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#' && !bytes.ContainsAny(line, "\r\u0085\u2028\u2029")
}

// trimLeadingComments returns the section from its first line that is neither blank nor a comment.
func (s section) trimLeadingComments() section {
	for line := range bytes.Lines(s.text) {
		if !isBlankOrComment(line) {
			break
		}
		s.line, s.text = s.line+1, s.text[len(line):]
	}
	return s
}

// findHelmTemplate returns the path in the "# Source:" comment that Helm writes above each document, or "".
func (s section) findHelmTemplate() string {
	for line := range bytes.Lines(s.text[:len(s.text)-len(s.trimLeadingComments().text)]) {
		if path, found := bytes.CutPrefix(line, []byte("# Source: ")); found {
			return string(bytes.TrimSpace(path))
		}
	}
	return ""
}

func (s section) parse() []document {
	switch {
	case s.err != nil:
		return []document{{line: s.line, err: s.err}}
	case startsAsJSON.Match(s.text):
		return s.parseJSONOrYAML()
	case len(s.text) >= minSplitBytes:
		// An error in a part is final only if the section is too large to convert as a whole.
		if d := s.parseYAMLList(); d.err == nil || len(s.text) > maxDocumentBytes && !errors.Is(d.err, errNotSplit) {
			return []document{d}
		}
	}
	return []document{s.parseYAML()}
}

// parseJSONOrYAML reads a stream of JSON values, such as jq prints. Like kubectl, it retries as YAML after an error
// in the first or second value.
func (s section) parseJSONOrYAML() []document {
	values := s.parseJSON()
	if !slices.ContainsFunc(values, document.hasError) {
		return values
	}
	if d := s.parseYAML(); d.err == nil {
		return []document{d}
	}
	if first := values[0]; first.err == nil && values[1].err != nil {
		end := getOffset(s.text, first.json) + len(first.json)
		if d := (section{line: s.line + countLines(s.text[:end]), text: s.text[end:]}).parseYAML(); d.err == nil {
			return []document{first, d}
		}
	}
	return values
}

// getOffset returns the index in parent at which its subslice child starts.
func getOffset(parent, child []byte) int { return cap(parent) - cap(child) }

func (d document) hasError() bool { return d.err != nil }

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }
