package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var splittableLists = []string{
	"apiVersion: v1\nitems:\n- a: 1\n  b:\n  - c\n- d: |+\n    - e\n    # f\n\n# g\n-\n  h: 2\nkind: List\nmetadata: {}\n",
	"items: # comment\r\n\r\n  - a: &a [1]\r\n    b: *a\r\n  - 'c\r\n    - d'",
}

var unsplittableLists = []string{
	"items:\n- &a {b: 1}\n- *a\n", "items:\n- \"a\n- b\"\n", "items:\n- [a,\nb]\n", "a: \"\nitems:\n- b\nc\"\n",
	"items:\n- a\n<<: {items: [b]}\n", "items:\n- a\nitems: []\n", "items:\n- a\r- b\n", "items:\n  - a\ritems: [b]\n",
	"items: # c\r- a\n- b\n", "items:\n# c\r- a\n- b\n", "items:#c\n- a\n",
	"items:\n  a: b\n", "items:\n  - a\n - b\n", "items:\n- a\n...\nb: c\n",
}

func TestSplitAppliesOnlyToIndependentItems(t *testing.T) {
	for _, text := range slices.Concat(splittableLists, unsplittableLists) {
		if d := (section{line: 1, text: []byte(text)}).parseYAMLList(); (d.err == nil) != slices.Contains(splittableLists, text) {
			t.Errorf("%q: got error %v", text, d.err)
		}
	}
}

// FuzzSplitList checks that a list that converts item by item has the same items when it is converted as a whole.
func FuzzSplitList(f *testing.F) {
	for _, seed := range slices.Concat(splittableLists, unsplittableLists) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := section{line: 1, text: []byte(text)}
		split, whole := s.parseYAMLList(), s.parseYAML()
		if split.err != nil {
			return
		}
		var items []string
		for _, item := range split.items {
			items = append(items, string(item.json))
		}
		if diff := cmp.Diff(string(indexMembers(whole.json)["items"]), "["+strings.Join(items, ",")+"]"); diff != "" {
			t.Errorf("error %v (-whole +split):\n%s", whole.err, diff)
		}
	})
}

func TestLargeListWithAliasBetweenItems(t *testing.T) {
	lintText(wrapInList("&a "+newUnspreadJSON("a"), podYAML+"a: "+strings.Repeat("x", minSplitBytes), "<<: *a\nmetadata: {name: b}")).
		assertOutput(t, exitErrors, []string{"-#1 a spreadMissing", "-#1 b spreadMissing"})
}

func TestDocumentLimitAppliesToEachItem(t *testing.T) {
	const itemCount = 33
	padding := strings.Repeat(" ", maxDocumentBytes/(itemCount-1))
	jsonItems := slices.Repeat([]string{`{"apiVersion": "v1",` + padding + `"kind": "Pod"}`}, itemCount)
	lintText(wrapInJSONList(append(jsonItems, newUnspreadJSON("a"))...)).assertOutput(t, exitErrors, []string{"-#1 a spreadMissing"})
	lintText(wrapInJSONList(`{"apiVersion": "v1",`+strings.Repeat(padding, itemCount)+`"kind": "Pod"}`)).
		assertOutput(t, exitUsageOrReadError, nil, "-:1: document 1: items[0]: the document is above the limit")

	yamlList := wrapInList(append(slices.Repeat([]string{"#" + padding + "\n" + podYAML}, itemCount), newUnspreadYAML("a"))...)
	lintText(yamlList).assertOutput(t, exitErrors, []string{"-#1 a spreadMissing"})
	lintText(yamlList+"- a: b: c\n").assertOutput(t, exitUsageOrReadError, nil, "-:110: document 1: invalid YAML")
}
