package policyfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/internal/policyfile"
)

type Inlined struct {
	Path string `json:"path,omitempty"`
}

type settings struct {
	Name     string `json:"name"`
	Inlined  `json:",inline"`
	Min      int32                           `json:"min,omitempty" minimum:"1"`
	Max      *int32                          `json:"max,omitempty"`
	Quiet    bool                            `json:"quiet,omitempty"`
	Words    []string                        `json:"words,omitempty"`
	Rules    []settings                      `json:"rules,omitempty"`
	Flag     *struct{}                       `json:"flag,omitzero"`
	Limits   map[string]int32                `json:"limits,omitempty"`
	Presets  map[string]Inlined              `json:"presets,omitempty"`
	Selector *metav1.LabelSelector           `json:"selector,omitempty"`
	Checks   map[string]runtime.RawExtension `json:"checks,omitempty"`
}

func TestDecode(t *testing.T) {
	for document, expected := range map[string]settings{
		"name: a\nmin: 1\nmax: 0\nquiet: yes\nflag: {}\npath: b": {Name: "a", Min: 1, Max: new(int32(0)), Quiet: true, Flag: &struct{}{}, Path: "b"},

		"name: 1.30\nwords: [no, 010, 1e3, 0x1F, 2001-01-01, .inf, 'null', '~']": {
			Name: "1.30", Words: []string{"no", "010", "1e3", "0x1F", "2001-01-01", ".inf", "null", "~"},
		},
		"name: a\nlimits: {a: 4.0, b: 1e3, c: 010, d: -0.0, 1.10: 1_0, 1.1: 1}": {
			Name: "a", Limits: map[string]int32{"a": 4, "b": 1000, "c": 8, "d": 0, "1.10": 10, "1.1": 1},
		},
		`{"name": "a\/\ud83d\ude00\ud83d", "words": []}`: {Name: "a/\U0001F600\ufffd", Words: []string{}},

		"---\n# nothing\n---\nname: a\n---\n": {Name: "a"},
		"\ufeffname: a\r\nmin: 2\r\n":         {Name: "a", Min: 2},
		"<<: {name: a}":                       {Name: "a"},

		"name: a\nrules: [&r {name: b, min: 2}, {<<: *r, name: c}, *r]": {
			Name: "a", Rules: []settings{{Name: "b", Min: 2}, {Name: "c", Min: 2}, {Name: "b", Min: 2}},
		},
		"name: a\npresets: {keda: {}, other: {path: b}}": {Name: "a", Presets: map[string]Inlined{"keda": {}, "other": {Path: "b"}}},

		"name: a\nselector: {matchLabels: {on: true, v: 1.10}, matchExpressions: [{key: y, operator: In, values: [1.0]}]}": {
			Name: "a", Selector: &metav1.LabelSelector{
				MatchLabels:      map[string]string{"on": "true", "v": "1.10"},
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "y", Operator: "In", Values: []string{"1.0"}}},
			},
		},
		"name: &n a\nchecks: {a: {z: [1, 0.5, '2', ~, *n, []], <<: {y: true}}, b: {}, c: 9007199254740993}": {
			Name: "a", Checks: map[string]runtime.RawExtension{
				"a": {Raw: []byte(`{"y":true,"z":[1,0.5,"2",null,"a",[]]}`)}, "b": {Raw: []byte(`{}`)}, "c": {Raw: []byte(`9007199254740993`)},
			},
		},
	} {
		var actual settings
		errs := policyfile.Decode([]byte(document), &actual)
		if diff := cmp.Diff(expected, actual); diff != "" || errs != nil {
			t.Errorf("%q: %v (-expected +actual):\n%s", document, errs, diff)
		}
	}
}

func TestDecodeRejects(t *testing.T) {
	aliasBomb := "k0: &k0 [a, a, a, a, a, a, a, a, a]\n"
	for i := range 12 {
		aliasBomb += fmt.Sprintf("k%d: &k%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*k%d,", i), 9))
	}
	longAnchor, aliases := "name: &a "+strings.Repeat("a", 1024), strings.Repeat("*a,", 9000)
	for _, tc := range []struct{ document, path, detail string }{
		{"name: a\nrules: [{name: b}, {name: c, names: c}]", "rules[1].names", "unknown key; the keys here are: checks, flag, limits, max, min, name, path,"},
		{"name: a\nName: a", "Name", "unknown key"},
		{"name: a\nInlined: {}", "Inlined", "unknown key"},
		{"name: a\nflag: {x: 1}", "flag.x", "the keys here are: none"},
		{"name: a\npresets: {keda: {x: 1}}", "presets[keda].x", "unknown key"},
		{"name: a\n\"x\\n\": 1", `x\n`, "unknown key"},
		{"name: a\nrules: [{name: b, name: c, name: d}]", "rules[0].name", "repeated key"},
		{"---\n---\nname: a\nname: a", "name", "repeated key"},
		{`{"name": "a", "n\u0061me": "a"}`, "name", "repeated key"},
		{"name: a\nchecks: {a: [{b: 1, b: 2}]}", "checks.a[0].b", "repeated key"},
		{"name: a\nrules: [{min: 1}]", "rules[0].name", "missing key"},
		{"name: a\nselector: {matchExpressions: [{key: a}]}", "selector.matchExpressions[0].operator", "missing key"},
		{"name: a\nflag:", "flag", "has no value; write {}"},
		{"name: a\nwords: [b, NULL]", "words[1]", "has no value"},
		{"name: a\npresets: {keda: }", "presets[keda]", "has no value; write {}"},
		{"name: a\nchecks: {a: }", "checks[a]", "has no value; write {}"},
		{"name: a\nmin: 0", "min", "must be at least 1"},
		{"name: a\nmin: 4294967297", "min", "must be a whole number that fits in 32 bits"},
		{"name: a\nmax: .nan", "max", "must be a whole number"},
		{"name: a\nlimits: {a: 1.5}", "limits[a]", "must be a whole number"},
		{"name: a\nmin: '2'", "min", "must be a number, not a string"},
		{"name: a\nquiet: 1", "quiet", "must be true or false, not a number"},
		{"name: a\nwords: b", "words", "must be a list, not a string"},
		{"name: {a: b}", "name", "must be a string, not an object"},
		{"name: a\nchecks: {a: [.nan]}", "checks[a]", "NaN"},
		{longAnchor + "\nchecks: {a: [" + aliases + aliases + "]}", "checks[a]", "aliases expand"},
		{longAnchor + "\nchecks: {a: [" + aliases + "], b: [" + aliases + "]}", "checks[b]", "aliases expand"},
		{"[{}, {}]", "", "must be an object, not a list"},
		{"---\n[a]\n---\n~", "", "must be an object, not a list"},
		{"a\n---\nname: a", "", "more than one document"},
		{"# nothing", "", "empty"},
		{"name: a\n---\nname: b", "", "more than one document"},
		{"name: a\n  b: c", "", "line 2"},
		{"name: a\nrules: [{name: {{ .Values.name }}}]", "", "render it first"},
		{"name: " + strings.Repeat("a", 1025), "", "longer than the limit"},
		{"? " + strings.Repeat("a", 1025) + "\n: a", "", "longer than the limit"},
		{"name: a\nrules: &r [{rules: *r}]", "", "contains itself"},
		{aliasBomb, "", "excessive aliasing"},
	} {
		errs := policyfile.Decode([]byte(tc.document), &settings{})
		if len(errs) != 1 || errs[0].Field != tc.path || !strings.Contains(errs[0].Detail, tc.detail) {
			t.Errorf("%.60q: got %v, expected %q at %q", tc.document, errs, tc.detail, tc.path)
		}
	}
}
