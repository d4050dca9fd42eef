package main

import (
	"slices"
	"strings"
	"testing"
	"unicode"
)

// FuzzDocuments checks that any document has a position, does not affect the next document, and is escaped in the output.
func FuzzDocuments(f *testing.F) {
	for _, seed := range []string{
		"", joinDocuments(podYAML, "# a\n", "[\n"), newUnspreadJSON("a") + "\n{\"a\"\n{}", wrapInList(newAutoscalerYAML("a"), newSingleReplicaYAML("a")), newSpreadYAML("namespaces: [a]"),
		buildAliasBomb(3, "{a: b}", "{<<: [%s]}"), "\ufeffa:\r\n\tb: {{ c }}\r\n", "a: !!float 1\n...\n%YAML 1.1\n--- >\n b\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		input := text + "\n---\n" + newUnspreadYAML("last")
		manifests := reader{}.readManifests(slices.Values([]file{{name: "f", data: []byte(input)}}))
		previous := 1
		for _, m := range manifests {
			if m.line < 1 || m.document < previous || (m.id.kind.Kind == "") == (m.err == nil) {
				t.Fatalf("after document %d: %+v", previous, m)
			}
			previous = m.document
		}
		if isUTF16 := strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"); !isUTF16 {
			if last := manifests[len(manifests)-1]; last.id.kind.Kind != "Deployment" || last.line != strings.Count(text, "\n")+3 {
				t.Fatalf("the last document is missing or has the wrong line: %+v", last)
			}
		}
		actual := lintStream(strings.NewReader(input), "-namespace", "shop", "-")
		if actual.code == exitClean && strings.Contains(actual.stdout, "Deployment shop/last") ||
			strings.ContainsFunc(actual.stdout+actual.stderr, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Fatalf("got %+v", actual)
		}
	})
}
