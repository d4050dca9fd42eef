package main

import (
	"bytes"
	"errors"
	"slices"
)

// minSplitBytes is the size from which a YAML list is converted item by item. The conversion takes about 20 times the
// size of its input in memory, which is too much for the output of `kubectl get -A -o yaml`.
const minSplitBytes = 32 << 10

var errNotSplit = errors.New("the document is not a block sequence under a top-level items key")

// parseYAMLList converts each item of a list separately. Wherever that could differ from converting the whole section,
// as with an alias to another item or a quoted string across the split, one of the parts fails to convert.
func (s section) parseYAMLList() document {
	header, items := s.splitYAMLList()
	if len(items) == 0 {
		return document{err: errNotSplit}
	}
	list := header.parseYAML()
	if list.err != nil {
		return list
	}
	if string(indexMembers(list.json)["items"]) != "[]" {
		return document{err: errNotSplit}
	}
	list.items = make([]document, len(items))
	forEachParallel(iterateIndexes(len(items)), func(i int) { list.items[i] = items[i].parseYAMLItem() })
	if i := slices.IndexFunc(list.items, document.hasError); i >= 0 {
		return list.items[i]
	}
	return list
}

// parseYAMLItem converts a section that holds one "- " entry, in its original context below the items key.
func (s section) parseYAMLItem() document {
	d := section{line: s.line - 1, text: slices.Concat([]byte("items:\n"), s.text)}.parseYAML()
	if d.err != nil {
		return d
	}
	members := indexMembers(d.json)
	elements := slices.Collect(iterateJSONChildren(members["items"]))
	if len(members) != 1 || len(elements) != 1 {
		return document{err: errNotSplit}
	}
	return document{line: s.line, json: elements[0].value, source: newYAMLSource(s), sourcePath: "[0]"}
}

// splitYAMLList cuts the entries of the top-level items key out of s. header keeps the line numbers of s.
func (s section) splitYAMLList() (header section, items []section) {
	lineNumber, offset, keyOffset, itemOffset, itemIndent := s.line, 0, -1, 0, 0
scan:
	for line := range bytes.Lines(s.text) {
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		switch isEntry := len(content) > 1 && content[0] == '-' && content[1] <= ' '; {
		case keyOffset < 0:
			if rest, found := bytes.CutPrefix(line, []byte("items:")); found && isBlankOrComment(rest) && len(rest) > 0 && rest[0] <= ' ' {
				keyOffset = offset
			}
		case isEntry && (items == nil || indent == itemIndent):
			items, itemOffset, itemIndent = append(items, section{line: lineNumber}), offset, indent
		case !isBlankOrComment(content) && (items == nil || indent <= itemIndent):
			break scan
		}
		lineNumber, offset = lineNumber+1, offset+len(line)
		if items != nil {
			items[len(items)-1].text = s.text[itemOffset:offset]
		}
	}
	if items == nil {
		return s, nil
	}
	padding := bytes.Repeat([]byte("\n"), countLines(s.text[keyOffset:offset]))
	return section{line: s.line, text: slices.Concat(s.text[:keyOffset], []byte("items: []"), padding, s.text[offset:])}, items
}
