package main

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGitHubOutput(t *testing.T) {
	chdirWithFiles(t, map[string]string{
		"a,b%.yaml": "# Source: chart/a.yaml\n" + newUnspreadYAML(`"x\n::notice::%0A"`), "values.yaml": "'##[error]': 1\n",
	})
	actual := lintStream(strings.NewReader(newAutoscalerYAML("absent")), "-output", "github", "./a,b%.yaml", "values.yaml", "-")
	expected := []string{
		`::error title=kubevet spreadMissing,file=a%2Cb%25.yaml,line=8,col=3::./a,b%25.yaml:8:3: Deployment x\n::notice::%250A: [spreadMissing] `,
		`::error title=kubevet,file=values.yaml,line=1::values.yaml:1: document 1: not a Kubernetes object`,
		`::warning title=kubevet parentUnknown::-:4:`,
		"1 error and 1 warning in 2 objects; 1 could not be read",
	}
	lines := strings.Split(strings.TrimSuffix(actual.stdout, "\n"), "\n")
	if len(lines) != len(expected) || actual.stderr != "" || !strings.HasSuffix(lines[0], " (source: chart/a.yaml)") {
		t.Fatalf("got %+v", actual)
	}
	for i, line := range lines {
		if !strings.HasPrefix(line, expected[i]) {
			t.Errorf("line %d is\n%s\nexpected the prefix\n%s", i+1, line, expected[i])
		}
	}
}

func TestSARIFOutput(t *testing.T) {
	chdirWithFiles(t, map[string]string{"a b#.yaml": newUnspreadYAML(`"[x](y){0}"`), "pod.yaml": podYAML, "broken.yaml": "\n[\n"})
	const rule = `{"id": "spreadMissing", "helpUri": "` + projectURL + `/blob/main/docs/reasons.md"}`
	for input, tc := range map[string]struct{ rules, invocation, results string }{
		"pod.yaml": {"", `"executionSuccessful": true`, ""},
		"a b#.yaml": {rule, `"executionSuccessful": true`, `{"ruleId": "spreadMissing", "level": "error",
			"message": {"text": "Deployment \\[x\\](y){{0}}: \\[spreadMissing\\] rule"},
			"locations": [{"physicalLocation": {"artifactLocation": {"uri": "a%20b%23.yaml"}, "region": {"startLine": 7, "startColumn": 3}}}]}`},
		"broken.yaml": {"", `"executionSuccessful": false, "toolExecutionNotifications": [{"level": "error",
			"message": {"text": "broken.yaml:2: document 1: invalid YAML"},
			"locations": [{"physicalLocation": {"artifactLocation": {"uri": "broken.yaml"}, "region": {"startLine": 2}}}]}]`, ""},
		"-": {"", `"executionSuccessful": false, "toolExecutionNotifications": [{"level": "error", "message": {"text": "no input"}}]`, ""},
	} {
		expected := `{"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "version": "2.1.0",
			"runs": [{"tool": {"driver": {"name": "kubevet", "informationUri": "` + projectURL + `", "rules": [` + tc.rules + `]}},
			"invocations": [{` + tc.invocation + `}], "columnKind": "unicodeCodePoints", "results": [` + tc.results + `]}]}`
		// The expected message texts are prefixes.
		textPrefix := cmp.FilterPath(func(p cmp.Path) bool { return p.Index(-2).String() == `["text"]` },
			cmp.Comparer(func(a, b string) bool { return min(a, b) != "" && strings.HasPrefix(max(a, b), min(a, b)) }))
		if diff := cmp.Diff(decodeJSON(t, expected), decodeJSON(t, lintFiles("-output", "sarif", input).stdout), textPrefix); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", input, diff)
		}
	}
}

func TestGitHubPropertyEscapesAColon(t *testing.T) {
	var output strings.Builder
	r := newReport(options{output: "github"}, &output, &output)
	r.formatter.writeDiagnostic(diagnostic{origin{file: "a::b"}, severityError, "cause"})
	if r.finish(nil); !strings.HasPrefix(output.String(), "::error title=kubevet,file=a%3A%3Ab::") {
		t.Errorf("got %q", output.String())
	}
}

func TestSARIFHasEachRuleOnceAndWarningsAndFileURIs(t *testing.T) {
	chdirWithFiles(t, map[string]string{"a.yaml": joinDocuments(newUnspreadYAML("a"), newUnspreadYAML("b"), newAutoscalerYAML("absent"))})
	absolute, err := filepath.Abs("a.yaml")
	var log sarifLog
	if err := errors.Join(err, json.Unmarshal([]byte(lintFiles("-output", "sarif", absolute).stdout), &log)); err != nil {
		t.Fatal(err)
	}
	var actual []string
	for _, rule := range log.Runs[0].Tool.Driver.Rules {
		actual = append(actual, rule.ID)
	}
	for _, result := range log.Runs[0].Results {
		actual = append(actual, result.Level+" "+result.Locations[0].PhysicalLocation.ArtifactLocation.URI[:len("file:///")])
	}
	if diff := cmp.Diff([]string{"spreadMissing", "parentUnknown", "error file:///", "error file:///", "warning file:///"}, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func decodeJSON(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
