package main

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

// TestRegressionInputs runs each row of expected.tsv: an input, its exit code, and text that the output must contain.
func TestRegressionInputs(t *testing.T) {
	t.Chdir("testdata/inputs")
	table, err := os.ReadFile("expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(table)) {
		columns := strings.Split(strings.TrimSpace(row), "\t")
		t.Run(columns[0], func(t *testing.T) {
			actual := lintFiles("-policy", "policy.yaml", columns[0])
			if strconv.Itoa(actual.code) != columns[1] || !strings.Contains(actual.stdout+actual.stderr, columns[2]) {
				t.Errorf("got %+v, expected exit code %s and %q", actual, columns[1], columns[2])
			}
		})
	}
}

func TestKustomization(t *testing.T) {
	chdirWithFiles(t, map[string]string{
		"a/kustomization.yml":     "resources: [web.yaml]\n",
		"component.yaml":          "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n",
		"flux/kustomization.yaml": "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n",
	})
	const message = ":1: document 1: a kustomization is not a manifest; run `kustomize build`"
	lintFiles("-output", "json", ".").assertOutput(t, exitUsageOrReadError, nil, "a/kustomization.yml"+message, "component.yaml"+message)
}
