package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// runResult is the exit code and output of one run.
type runResult struct {
	code           int
	stdout, stderr string
}

func lintStream(stdin io.Reader, args ...string) runResult {
	var stdout, stderr bytes.Buffer
	code := run(args, stdin, &stdout, &stderr)
	return runResult{code, stdout.String(), stderr.String()}
}

func lintFiles(args ...string) runResult { return lintStream(strings.NewReader(""), args...) }

// lintText checks text from standard input, with JSON output.
func lintText(text string, flags ...string) runResult {
	return lintStream(strings.NewReader(text), append(flags, "-output", "json", "-")...)
}

// assertOutput asserts the findings of a run with JSON output, each as "file#document name reason", the prefix of each
// line on standard error, and the exit code.
func (o runResult) assertOutput(t *testing.T, code int, findings []string, diagnostics ...string) {
	t.Helper()
	var actual []string
	for line := range strings.Lines(o.stdout) {
		var f jsonFinding
		if err := json.Unmarshal([]byte(line), &f); err != nil {
			t.Fatalf("the line %q is not a finding: %v", line, err)
		}
		actual = append(actual, fmt.Sprintf("%s#%d %s %s", filepath.ToSlash(f.File), f.Document, f.Name, f.Reason))
	}
	if diff := cmp.Diff(findings, actual); diff != "" {
		t.Errorf("findings (-expected +actual):\n%s", diff)
	}
	lines := strings.Split(o.stderr, "\n")
	matches := len(lines) == len(diagnostics)+1
	for i, expected := range diagnostics {
		matches = matches && strings.HasPrefix(lines[i], "lint: "+expected)
	}
	if !matches {
		t.Errorf("standard error is\n%.2000s\nexpected lines that start with\n%s", o.stderr, strings.Join(diagnostics, "\n"))
	}
	if o.code != code {
		t.Errorf("exit code = %d, expected %d", o.code, code)
	}
}

// chdirWithFiles makes a new directory with these files the working directory.
func chdirWithFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// newUnspreadYAML returns a Deployment of seven lines that the default policy denies with spreadMissing.
func newUnspreadYAML(name string) string {
	return "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: " + name + "\nspec:\n  replicas: 3\n  template: {}\n"
}

// newUnspreadJSON returns the Deployment of newUnspreadYAML as one line of JSON.
func newUnspreadJSON(name string) string {
	return `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "` + name + `"}, "spec": {"replicas": 3, "template": {}}}`
}

// newSpreadYAML returns a Deployment without a namespace, whose anti-affinity term also has the member namespaces.
func newSpreadYAML(namespaces string) string {
	return `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  template:
    metadata:
      labels: &labels {app: web}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector: {matchLabels: *labels}
            ` + namespaces + "\n"
}

// newSingleReplicaYAML returns a Deployment that passes until something scales it.
func newSingleReplicaYAML(name string) string {
	return strings.Replace(newUnspreadYAML(name), "replicas: 3", "replicas: 1", 1)
}

func newAutoscalerYAML(target string) string {
	return "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: hpa}\n" +
		"spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: " + target + "}}\n"
}

func joinDocuments(documents ...string) string { return strings.Join(documents, "---\n") }

// wrapInList puts YAML documents into a List.
func wrapInList(items ...string) string {
	var b strings.Builder
	b.WriteString("apiVersion: v1\nkind: List\nitems:\n")
	for _, item := range items {
		b.WriteString("- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") + "\n")
	}
	return b.String()
}

const podYAML = "apiVersion: v1\nkind: Pod\n"

func wrapInJSONList(items ...string) string {
	return `{"apiVersion": "v1", "items": [` + strings.Join(items, ", ") + `], "kind": "List"}`
}
