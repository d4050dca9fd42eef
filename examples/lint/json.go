package main

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"iter"
	"regexp"
)

const jsonWhitespace = " \t\r\n"

var startsAsJSON = regexp.MustCompile(`^\s*\{\s*"`)

// newJSONDecoder accepts the same text as kubectl's decoder. It does not copy text.
func newJSONDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// parseJSON splits a stream of values. After a syntax error it resumes at the next line that starts with a brace.
func (s section) parseJSON() (documents []document) {
	current, rest := position{s.line, 1}, s.text
	skip := func(byteCount int) { current, rest = current.advance(rest[:byteCount]), rest[byteCount:] }
	for {
		if skip(len(rest) - len(bytes.TrimLeft(rest, jsonWhitespace))); len(rest) == 0 {
			return documents
		}
		value, err := newJSONDecoder(rest).ReadValue()
		if err == nil {
			documents = append(documents, newJSONDocument(current, rest[:len(value)]))
			skip(len(value))
			continue
		}
		errorOffset := 0
		if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			errorOffset, err = min(int(syntaxErr.ByteOffset), len(rest)-1), syntaxErr.Err
		}
		documents = append(documents, document{line: current.line + countLines(rest[:errorOffset]), err: fmt.Errorf("invalid JSON: %w", err)})
		skip(findNextValue(rest, max(errorOffset-1, 0)))
	}
}

func newJSONDocument(start position, value []byte) document {
	return document{line: start.line, json: value, source: &source{start: start, text: value, isJSON: true}}
}

func findNextValue(text []byte, offset int) int {
	if i := bytes.Index(text[offset:], []byte("\n{")); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}

// jsonChild is a member of an object, or an element of an array.
type jsonChild struct {
	name  string
	value jsontext.Value
}

// iterateJSONChildren iterates over a valid JSON object or array without decoding or copying the values.
func iterateJSONChildren(parent jsontext.Value) iter.Seq[jsonChild] {
	return func(yield func(jsonChild) bool) {
		decoder := newJSONDecoder(parent)
		opening, _ := decoder.ReadToken()
		isObject := opening.Kind() == '{'
		for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
			var name jsontext.Value
			if isObject {
				name, _ = decoder.ReadValue()
			}
			child := jsonChild{name: unquoteJSON(name)}
			value, err := decoder.ReadValue()
			end := int(decoder.InputOffset())
			if child.value = parent[end-len(value) : end]; err != nil || !yield(child) {
				return
			}
		}
	}
}

// indexMembers returns the members of object by name, or nil for any other value. The last duplicate name wins.
func indexMembers(object jsontext.Value) map[string]jsontext.Value {
	if object.Kind() != '{' {
		return nil
	}
	members := map[string]jsontext.Value{}
	for child := range iterateJSONChildren(object) {
		members[child.name] = child.value
	}
	return members
}

// unquoteJSON returns "" if value is not a string.
func unquoteJSON(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	// The only possible error is invalid UTF-8, which is replaced with U+FFFD.
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}
