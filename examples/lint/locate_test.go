package main

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestFindingPosition(t *testing.T) {
	// Each input has one finding, whose nearest existing field is spec.template.
	for name, tc := range map[string]struct {
		input    string
		expected position
		source   string
	}{
		"YAML":                 {newUnspreadYAML("a"), position{7, 3}, ""},
		"second document":      {joinDocuments(podYAML, "\n# comment\n"+newUnspreadYAML("a")), position{12, 3}, ""},
		"Helm with CRLF":       {strings.ReplaceAll("---\n# Source: c/t/a.yaml\n"+newUnspreadYAML("a"), "\n", "\r\n"), position{9, 3}, "c/t/a.yaml"},
		"other's source":       {joinDocuments("# Source: c/t/pod.yaml\n"+podYAML, newUnspreadYAML("a")+"# Source: b\n"), position{11, 3}, ""},
		"list in a list":       {"# Source: c/t/l.yaml\n" + wrapInList(podYAML, wrapInList(newUnspreadYAML("a"))), position{16, 7}, "c/t/l.yaml"},
		"large list":           {wrapInList(podYAML+"a: "+strings.Repeat("x", minSplitBytes), newUnspreadYAML("a")), position{13, 5}, ""},
		"Unicode line breaks":  {"a: \"x\u2028y\u0085z\u2029\"\n" + newUnspreadYAML("a"), position{8, 3}, ""},
		"one on the same line": {strings.Replace(newUnspreadYAML("a"), "\n  replicas: 3\n  template: {}", " {a: \"\u2028\", replicas: 3, template: {}}", 1), position{5, 29}, ""},
		"CR only":              {strings.ReplaceAll(newUnspreadYAML("a"), "\n", "\r"), position{7, 3}, ""},
		"empty last value":     {newUnspreadYAML("a") + "? a", position{7, 3}, ""},
		"JSON stream":          {"{\"apiVersion\": \"v1\",\n\"kind\": \"Pod\"} " + newUnspreadJSON("a"), position{2, 115}, ""},
		"JSON list":            {wrapInJSONList(`{"apiVersion": "v1", "kind": "Pod"}`, "\n\t"+newUnspreadJSON(`é\ud83d\ude00`)), position{2, 113}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var f jsonFinding
			if err := json.Unmarshal([]byte(lintText(tc.input).stdout), &f); err != nil {
				t.Fatal(err)
			}
			if actual := (position{f.Line, f.Column}); actual != tc.expected || f.Source != tc.source {
				t.Errorf("got %v in %q, expected %v in %q", actual, f.Source, tc.expected, tc.source)
			}
		})
	}
}

func TestDocumentWithoutAFindingIsNotParsedForPositions(t *testing.T) {
	// Parsing would set the line to 3.
	passing := &manifest{source: newYAMLSource(section{line: 3, text: []byte(podYAML)})}
	if locateFindings([]*manifest{passing}); passing.line != 0 {
		t.Errorf("got line %d", passing.line)
	}
}

func TestFindFieldPath(t *testing.T) {
	root := newYAMLSource(section{line: 1, text: []byte(`metadata:
  annotations:
    volume.beta.kubernetes.io/storage-class: fast
first: &first {count: 1, size: 1}
second: &second {count: 2}
spec:
  nodeSets:
  - count: 1
  - name: b
    count: 2
  - *first
  - count: 0
    <<: [*second, *first]
  roles:
    a.b/c: {replicas: 1}
    "0": {replicas: 1, replicas: 2}
`)}).parseNodes()
	for path, expected := range map[string]position{
		"":       {1, 1},
		"absent": {1, 1},
		"metadata.annotations[volume.beta.kubernetes.io/storage-class]": {3, 5},
		"spec.nodeSets[1].count":     {10, 5},
		"spec.nodeSets[1].absent.a":  {9, 5},
		"spec.nodeSets[4].count":     {7, 3},
		"spec.nodeSets[0].count[0]":  {8, 5},
		"spec.nodeSets[2].count":     {4, 16},
		"spec.nodeSets[3].count":     {5, 18},
		"spec.nodeSets[3].size":      {4, 26},
		"spec.roles[a.b/c].replicas": {15, 13},
		"spec.roles[0].replicas":     {16, 24},
	} {
		key := nodeFinder{}.find(entry{root, root}, path).key
		if actual := (position{key.Line, key.Column}); actual != expected {
			t.Errorf("%q: got %v, expected %v", path, actual, expected)
		}
	}
}
