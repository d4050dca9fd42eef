package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
)

func TestDocuments(t *testing.T) {
	for name, tc := range map[string]struct {
		input    string
		expected []string
	}{
		"many":                             {joinDocuments(newUnspreadYAML("a"), podYAML, newUnspreadYAML("b")), []string{"1 a", "3 b"}},
		"empty and comments only":          {joinDocuments("", "", "# off\n", "null\n", newUnspreadYAML("a"), ""), []string{"4 a"}},
		"a comment before all":             {joinDocuments("# licence\n", newUnspreadYAML("a")), []string{"1 a"}},
		"markers":                          {"--- # first\n" + newUnspreadYAML("a") + "...\n---#second\n" + newUnspreadJSON("b"), []string{"1 a", "2 b"}},
		"Helm preamble":                    {joinDocuments("Pulled: web:1\nDigest: sha256:0\n", newUnspreadYAML("a")), []string{"2 a"}},
		"binary key and value":             {strings.Replace(newUnspreadYAML("!!binary YQ=="), "replicas", "!!binary cmVwbGljYXM=", 1), []string{"1 a"}},
		"items on another kind":            {strings.Replace(wrapInList(newUnspreadYAML("a")), "List", "ConfigMap", 1), []string{"1 a"}},
		"items replace their parent":       {newUnspreadYAML("a") + "items: [{metadata: {name: b}, spec: {replicas: 2, template: {}}}]\n", []string{"1 b"}},
		"null items":                       {joinDocuments(newUnspreadYAML("a")+"items:\n", wrapInList(newUnspreadYAML("b")+"items:\n")), []string{"2 b"}},
		"scalar items in an item":          {wrapInList(newUnspreadYAML("a") + "items: 7\n"), []string{"1 a"}},
		"a marker in a string":             {newUnspreadYAML("a") + "note: |\n  ---\n  kind: Pod\n", []string{"1 a"}},
		"JSON":                             {"\n" + newUnspreadJSON("a"), []string{"1 a"}},
		"byte order mark of a second file": {joinDocuments(podYAML, "\ufeff"+newUnspreadYAML("a")), []string{"2 a"}},
		"JSON escapes":                     {newUnspreadJSON(`a\/\ud83d\ude00`), []string{"1 a/😀"}},
		"JSON stream":                      {newUnspreadJSON("a") + "\n" + newUnspreadJSON("b") + newUnspreadJSON("c"), []string{"1 a", "2 b", "3 c"}},
		"JSON with a comment":              {newUnspreadJSON("a") + " # YAML\n", []string{"1 a"}},
		"YAML directly after JSON":         {newUnspreadJSON("a") + "\n" + newUnspreadYAML("b"), []string{"1 a", "2 b"}},
		"JSON beside YAML":                 {joinDocuments(newUnspreadJSON("a")+"\n", newUnspreadYAML("b")), []string{"1 a", "2 b"}},
		"flow YAML":                        {strings.ReplaceAll(newUnspreadJSON("a"), `"`, ""), []string{"1 a"}},
		"list":                             {joinDocuments(wrapInList(), wrapInList(newUnspreadYAML("a"), podYAML, newUnspreadYAML("b"))), []string{"2 a", "2 b"}},
		"list in a list":                   {wrapInList(wrapInList(newUnspreadYAML("a"))), []string{"1 a"}},
		"list from the API": {
			`{"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [{"metadata": {"name": "a"}, "spec": {"replicas": 2, "template": {}}}]}`,
			[]string{"1 a"},
		},
		"custom kind named like a list": {joinDocuments("apiVersion: example.com/v1\nkind: AllowList\nspec: {}\n", newUnspreadYAML("a")), []string{"2 a"}},
		"merged items":                  {wrapInList("&a "+newUnspreadJSON("a"), "<<: *a\nmetadata: {name: b}"), []string{"1 a", "1 b"}},
	} {
		t.Run(name, func(t *testing.T) {
			var expected []string
			for _, finding := range tc.expected {
				expected = append(expected, "-#"+finding+" spreadMissing")
			}
			lintText(tc.input).assertOutput(t, exitErrors, expected)
		})
	}
}

func encodeText(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestEncodings(t *testing.T) {
	for name, e := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "UTF-8 with a mark": unicode.UTF8BOM,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			for _, newline := range []string{"\n", "\r\n"} {
				for _, text := range []string{"---\n" + joinDocuments(newUnspreadYAML("café"), newUnspreadYAML("b")), newUnspreadJSON("café") + "\n" + newUnspreadJSON("b")} {
					lintText(encodeText(t, e, strings.ReplaceAll(text, "\n", newline))).
						assertOutput(t, exitErrors, []string{"-#1 café spreadMissing", "-#2 b spreadMissing"})
				}
			}
		})
	}
}

func TestOtherEncodingsAreRejected(t *testing.T) {
	for where, e := range map[string]encoding.Encoding{"-:1: ": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "-:4: ": charmap.Windows1252} {
		actual := lintText(encodeText(t, e, newUnspreadYAML("café")))
		actual.assertOutput(t, exitUsageOrReadError, nil, where+"document 1: invalid YAML")
		if !strings.Contains(actual.stderr, "UTF-16 with a byte order mark") {
			t.Errorf("the message has no remediation: %s", actual.stderr)
		}
	}
}

func TestUnreadableDocument(t *testing.T) {
	// Each broken document starts on line 9, between two that are still checked.
	for name, tc := range map[string]struct{ text, line, message string }{
		"tab":                 {podYAML + "metadata:\n\tname: a\n", "12", "indent with spaces, not tabs"},
		"tab after a value":   {podYAML + "metadata:\n  name: a\n\tuid: b\n", "13", "indent with spaces, not tabs"},
		"bad indentation":     {podYAML + "metadata:\n  name: a\n  labels:\n    a: b\n   c: d\n", "15", "invalid YAML: did not find expected key"},
		"missing colon":       {podYAML + "metadata\nspec: {}\n", "11", "could not find expected ':'"},
		"open quote":          {podYAML + "a: \"b\nc: d\n", "11", "unexpected end of stream"},
		"template value":      {podYAML + "metadata:\n  name: {{ .Release.Name }}\n", "12", "render it first"},
		"template action":     {podYAML + "{{- if .Values.on }}\nspec: {}\n", "11", "render it first"},
		"Markdown":            {"```yaml\n" + podYAML, "9", "Markdown fence"},
		"no-break space":      {"apiVersion:\u00a0v1\nkind: Pod\n", "10", "no-break space"},
		"control character":   {podYAML + "a: \x1b[0m\n", "11", "control characters"},
		"no separator":        {podYAML + podYAML, "11", "put --- between objects"},
		"unknown anchor":      {podYAML + "a: *b\n", "9", "unknown anchor"},
		"alias to itself":     {podYAML + "a: &a [*a]\n", "11", "inside its own anchor"},
		"merged scalar":       {podYAML + "<<: 1\n", "9", "map merge requires map"},
		"mistagged":           {podYAML + "a: !!int b\n", "9", "cannot decode !!str as a !!int"},
		"prose":               {"Release web has been upgraded\n", "9", "must be a map"},
		"empty map":           {"{}\n", "9", "is empty"},
		"text after the end":  {podYAML + "...\n" + podYAML, "9", "kubectl ignores the text"},
		"two flow mappings":   {"{apiVersion: v1, kind: Pod}\n{a: b}\n", "9", "kubectl ignores the text"},
		"Scale":               {"apiVersion: autoscaling/v1\nkind: Scale\n", "9", "Scale"},
		"null key":            {podYAML + "~: a\n", "9", "unsupported map key of type: null"},
		"scalar items":        {podYAML + "items: 7\n", "9", "items: must be a list"},
		"bad apiVersion":      {"apiVersion: Apps/v1\nkind: Deployment\n", "9", `not "Apps/v1"`},
		"bad kind":            {"apiVersion: apps/v1\nkind: 'Deployment '\n", "9", `not "Deployment "`},
		"mistyped field":      {strings.Replace(newUnspreadYAML("x"), "3", `"3"`, 1), "9", "spec.replicas: must be a number"},
		"count overflows":     {strings.Replace(newUnspreadYAML("x"), "3", "4294967297", 1), "9", "spec.replicas: "},
		"mistyped namespace":  {newUnspreadYAML("x\n  namespace: 7"), "9", "metadata.namespace: must be a string"},
		"list without items":  {"apiVersion: v1\nkind: List\nitem: []\n", "9", "items: must be a list"},
		"mistyped items":      {"apiVersion: apps/v1\nkind: DeploymentList\nitems: {a: b}\n", "9", "items: must be a list"},
		"bad item":            {wrapInList(podYAML, "7"), "14", "items[1]: not a Kubernetes object"},
		"item with bad field": {wrapInList(podYAML, strings.Replace(newUnspreadYAML("x"), "3", "many", 1)), "14", "items[1]: cannot read the Deployment"},
	} {
		t.Run(name, func(t *testing.T) {
			actual := lintText(joinDocuments(newUnspreadYAML("a"), tc.text, newUnspreadYAML("b")), "-namespace", "shop")
			actual.assertOutput(t, exitUsageOrReadError, []string{"-#1 a spreadMissing", "-#3 b spreadMissing"}, "-:"+tc.line+": document 2: ")
			if !strings.Contains(actual.stderr, tc.message) {
				t.Errorf("got %s, expected it to contain: %s", actual.stderr, tc.message)
			}
		})
	}
}

func TestUnreadableJSON(t *testing.T) {
	for broken, line := range map[string]string{
		"{\n \"a\": 1\n \"b\": 2\n}": "4", `{"a": "cut`: "2", `{"a": 1`: "3", "Done.": "2",
	} {
		lintText(newUnspreadJSON("a")+"\n"+broken+"\n"+newUnspreadJSON("b")).
			assertOutput(t, exitUsageOrReadError, []string{"-#1 a spreadMissing", "-#3 b spreadMissing"}, "-:"+line+": document 2: invalid JSON: ")
	}
	lintText("{\n\"a\": [\n1,\n").assertOutput(t, exitUsageOrReadError, nil, "-:3: document 1: invalid JSON: unexpected EOF")
}

func TestContentAfterSeparatorIsRejected(t *testing.T) {
	lintText(newUnspreadYAML("a")+"--- "+newUnspreadJSON("b")+"\n---\n"+newUnspreadYAML("c")).
		assertOutput(t, exitUsageOrReadError, []string{"-#1 a spreadMissing", "-#3 c spreadMissing"}, "-:8: document 2: invalid document separator")
}

func TestOtherLineBreaksEndAComment(t *testing.T) {
	for _, lineBreak := range []string{"\r", "\u0085", "\u2028", "\u2029"} {
		text := strings.ReplaceAll("# comment\n"+newUnspreadYAML("a"), "\n", lineBreak)
		lintText(joinDocuments(text+"\n", podYAML)).assertOutput(t, exitErrors, []string{"-#1 a spreadMissing"})
		lintText("---"+lineBreak+text).assertOutput(t, exitUsageOrReadError, nil, "-:1: document 1: invalid document separator")
	}
}

func TestSyntaxErrorShowsNoSecret(t *testing.T) {
	for _, entry := range []string{"password: hunter2: x", "password: !!int hunter2", "null: hunter2", "a: &a [hunter2]\n  *a : b"} {
		actual := lintText("apiVersion: v1\nkind: Secret\nstringData:\n  " + entry + "\n")
		actual.assertOutput(t, exitUsageOrReadError, nil, "-:")
		if strings.Contains(actual.stderr, "hunter2") {
			t.Errorf("got %s", actual.stderr)
		}
	}
}

func TestMisspelledKindIsNoted(t *testing.T) {
	for from, to := range map[string]string{"Deployment": "deployment", "apps/v1": "extensions/v1beta1", "apps/": ""} {
		actual := lintText(strings.Replace(newUnspreadYAML("a"), from, to, 1))
		actual.assertOutput(t, exitClean, nil, "-:1: document 1: not checked")
		if !strings.Contains(actual.stderr, "did you mean Deployment.apps?") {
			t.Errorf("got %s", actual.stderr)
		}
	}
}

func TestYAMLConversionMatchesKubectl(t *testing.T) {
	for _, text := range []string{
		"a: [yes, No, on, OFF, y, 'yes', !!str no, true, ~, null, '', 2024-01-02, 1.2.3]",
		"!!binary YQ==: !!binary ZmFzdA==\nyes: 1\n0x10: 2\n1.50: 3.0",
		"a: [010, 0o17, 0x1f, 1_000, 1e3, -1.5, '3', 3]",
		"a: {b: 1, b: 2}\nc: |\n  yes\nd: >-\n  e\n  f\n",
		"a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc: {z: 3, <<: [*a, *b], w: 3}",
		"&k a: &v b\nc: {*k : *v, d: *k, '<<': 1}",
	} {
		var expected json.RawMessage
		if err := kyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096).Decode(&expected); err != nil {
			t.Fatal(err)
		}
		d := section{line: 1, text: []byte(text)}.parse()[0]
		if diff := cmp.Diff(string(expected), string(d.json)); diff != "" || d.err != nil {
			t.Errorf("%s: error %v\n(-kubectl +lint):\n%s", text, d.err, diff)
		}
	}
}
