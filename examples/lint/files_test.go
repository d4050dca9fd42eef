package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestFilesDirectoriesAndStandardInput(t *testing.T) {
	chdirWithFiles(t, map[string]string{
		"deploy/b.yml": newUnspreadYAML("b"), "deploy/a.YAML": newUnspreadYAML("a"), "deploy/.sub/c.json": newUnspreadJSON("c"),
		"deploy/README.md": "# not: [a manifest", "deploy/empty.yaml": "", "rendered.txt": newUnspreadYAML("d"),
	})
	lintStream(strings.NewReader(newUnspreadYAML("e")), "-output", "json", "rendered.txt", "-", "deploy").assertOutput(t, exitErrors, []string{
		"rendered.txt#1 d spreadMissing", "-#1 e spreadMissing",
		"deploy/.sub/c.json#1 c spreadMissing", "deploy/a.YAML#1 a spreadMissing", "deploy/b.yml#1 b spreadMissing",
	})
}

func TestDirectoryWithOtherYAML(t *testing.T) {
	chdirWithFiles(t, map[string]string{"policy.yaml": "rules: [{antiAffinity: {}}]", "values.yaml": "image: web\n", "web.yaml": newUnspreadYAML("web")})
	lintFiles("-output", "json", "-policy", "policy.yaml", ".").assertOutput(t, exitUsageOrReadError, []string{"web.yaml#1 web spreadMissing"},
		`values.yaml:1: document 1: not a Kubernetes object: it needs an apiVersion and a kind, and has the keys "image"`)
}

func TestEachFileIsReadOnce(t *testing.T) {
	chdirWithFiles(t, map[string]string{"deploy/a.yaml": newUnspreadYAML("a")})
	if err := errors.Join(os.Symlink("..", "deploy/loop"), os.Symlink("a.yaml", "deploy/b.yaml")); err != nil {
		t.Skipf("cannot make links here: %v", err)
	}
	absolute, err := filepath.Abs("deploy/a.yaml")
	if err != nil {
		t.Fatal(err)
	}
	lintFiles("-output", "json", "deploy", absolute).assertOutput(t, exitErrors, []string{"deploy/a.yaml#1 a spreadMissing"})
}

func TestUnreadableInputDoesNotSkipOthers(t *testing.T) {
	chdirWithFiles(t, map[string]string{"a.yaml": newUnspreadYAML("a")})
	actual := lintStream(iotest.ErrReader(errors.New("broken pipe")), "-output", "json", "absent.yaml", "-", "a.yaml")
	actual.assertOutput(t, exitUsageOrReadError, []string{"a.yaml#1 a spreadMissing"}, "absent.yaml: ", "-: broken pipe")
	if strings.Count(actual.stderr, "absent.yaml") != 1 {
		t.Errorf("the file is named more than once: %s", actual.stderr)
	}
}

func TestNoObjectIsNoInput(t *testing.T) {
	chdirWithFiles(t, map[string]string{"empty.yaml": "", "comments.yaml": "# a\n---\n# b\n", "list.yaml": wrapInList(), "docs/a.md": "a"})
	for _, input := range []string{"empty.yaml", "comments.yaml", "list.yaml", "docs", "-"} {
		lintFiles(input).assertOutput(t, exitUsageOrReadError, nil, "no input")
	}
}
