package main

import (
	"path/filepath"
	"testing"
)

func TestExcludePatterns(t *testing.T) {
	for _, tc := range []struct {
		glob, path string
		expected   bool
	}{
		{"values.yaml", "charts/web/values.yaml", true},
		{"values.yaml", "my-values.yaml", false},
		{"values*.yaml", "./values-prod.yaml", true},
		{"templates/", "chart/templates/a/b.yaml", true},
		{"web/*.yaml", "charts/web/a.yaml", true},
		{"web/*.yaml", "web/a/b.yaml", false},
		{"web/**/*.yaml", "web/a/b/c.yaml", true},
		{"web/**/*.yaml", "web/c.yaml", true},
		{"./web", "web/a.yaml", true},
		{"./web", "charts/web/a.yaml", false},
		{"test", "/home/test/repo/a.yaml", false},
		{".*", ".github", true},
		{".*", ".", false},
	} {
		var patterns excludePatterns
		if err := patterns.add(tc.glob); err != nil {
			t.Fatal(err)
		}
		if actual := patterns.match(tc.path); actual != tc.expected {
			t.Errorf("%q on %q: got %t", tc.glob, tc.path, actual)
		}
	}
}

func TestExcludeFlag(t *testing.T) {
	chdirWithFiles(t, map[string]string{"a.yaml": newUnspreadYAML("a"), "chart/values.yaml": "a: b", "chart/templates/b.yaml": "{{ b }}"})
	lintFiles("-output", "json", "-exclude", "values.yaml", "-exclude", "templates", ".", "chart/templates/b.yaml").
		assertOutput(t, exitErrors, []string{"a.yaml#1 a spreadMissing"})
	lintFiles("-exclude", "*.yaml", ".").assertOutput(t, exitUsageOrReadError, nil, "no input")
}

func TestExcludeMatchesAPathHoweverItIsWritten(t *testing.T) {
	chdirWithFiles(t, map[string]string{"deploy/pod.yaml": podYAML, "deploy/chart/values.yaml": "a: b"})
	absolute, err := filepath.Abs("deploy")
	if err != nil {
		t.Fatal(err)
	}
	for _, input := range []string{"deploy", absolute, filepath.Join("..", filepath.Base(filepath.Dir(absolute)), "deploy")} {
		for _, glob := range []string{"./deploy/chart", filepath.Join(absolute, "chart")} {
			lintFiles("-output", "json", "-exclude", glob, input).assertOutput(t, exitClean, nil)
		}
	}
}

func TestBaselineSkipsTheCounterpartsOfSkippedInputs(t *testing.T) {
	const policy = "rules: [{antiAffinity: {}}]"
	web := newUnspreadYAML("web")
	chdirWithFiles(t, map[string]string{
		"base/deploy/policy.yaml": policy, "base/deploy/examples/web.yaml": web, "base/deploy/examples/values.yaml": "a: b",
		"deploy/policy.yaml": policy, "deploy/web.yaml": web, "pod.yaml": podYAML, "base/pod.yaml": podYAML,
	})
	for _, paths := range [][]string{{"base/deploy", "deploy"}, {"base", "."}, {"base", "deploy"}, {"base", "deploy", "pod.yaml"}} {
		lintFiles(append([]string{"-output", "json", "-policy", "deploy/policy.yaml", "-exclude", "./deploy/examples", "-baseline"}, paths...)...).
			assertOutput(t, exitErrors, []string{"deploy/web.yaml#1 web spreadMissing"})
	}
}

func TestExcludeDoesNotGuessTheCounterpartOfABaseline(t *testing.T) {
	chdirWithFiles(t, map[string]string{"old/test/a.yaml": newUnspreadYAML("a"), "new/test/a.yaml": newUnspreadYAML("a"), "pod.yaml": podYAML})
	lintFiles("-output", "json", "-exclude", "./test", "-baseline", "old", "new", "pod.yaml").assertOutput(t, exitClean, []string{"new/test/a.yaml#1 a spreadMissing"})
}

func TestExcludeMatchesTheWorkingDirectoryByName(t *testing.T) {
	chdirWithFiles(t, map[string]string{"ci/values.yaml": "a: b", "pod.yaml": podYAML})
	t.Chdir("ci")
	lintFiles("-output", "json", "-exclude", "ci", "..").assertOutput(t, exitClean, nil)
}

func TestExcludeAppliesInsideBaseline(t *testing.T) {
	chdirWithFiles(t, map[string]string{"a.yaml": newUnspreadYAML("a"), "old/a.yaml": newUnspreadYAML("a"), "old/values.yaml": "a: b"})
	lintFiles("-output", "json", "-baseline", "old", "-exclude", "old", "-exclude", "values.yaml", ".").
		assertOutput(t, exitClean, []string{"a.yaml#1 a spreadMissing"})
}
