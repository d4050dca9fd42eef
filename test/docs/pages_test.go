package docs

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/validate"
)

const root = "../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readFile(path string) string { return string(must(os.ReadFile(path))) }

func listPages() []string {
	return append(must(filepath.Glob(root+"/*.md")), must(filepath.Glob(root+"/docs/*.md"))...)
}

type block struct{ page, text string }

// findBlocks returns the manual's fenced blocks of one language.
func findBlocks(t *testing.T, language string) (found []block) {
	t.Helper()
	fence := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```$")
	for _, page := range listPages() {
		for _, match := range fence.FindAllStringSubmatch(readFile(page), -1) {
			found = append(found, block{filepath.Base(page), match[1]})
		}
	}
	if len(found) == 0 {
		t.Fatalf("the manual has no %s block", language)
	}
	return found
}

// findPolicies returns the YAML blocks that are not Kubernetes manifests.
func findPolicies(t *testing.T) (found []block) {
	t.Helper()
	for _, b := range findBlocks(t, "yaml") {
		if !strings.Contains(b.text, "apiVersion:") {
			found = append(found, b)
		}
	}
	return found
}

func TestSnippetsCompileAndTheirTestsPass(t *testing.T) {
	module := t.TempDir()
	writeFile := func(name, text string) {
		path := filepath.Join(module, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	writeFile("go.mod", strings.Replace(readFile("../go.mod"), "=> ..", fmt.Sprintf("=> %q", must(filepath.Abs(root))), 1))
	writeFile("go.sum", readFile("../go.sum"))
	// A driver is a test of the snippet whose package it is named after.
	drivers := must(filepath.Glob("testdata/*_test.go"))
	for i, b := range findBlocks(t, "go") {
		name := "snippet.go"
		if strings.Contains(b.text, "*testing.T") {
			name = "snippet_test.go"
		}
		directory := fmt.Sprintf("%s%d/", strings.TrimSuffix(b.page, ".md"), i)
		writeFile(directory+name, b.text)
		if driver := "testdata/" + getPackageName(b) + "_test.go"; slices.Contains(drivers, driver) {
			writeFile(directory+"driver_test.go", readFile(driver))
			drivers = slices.DeleteFunc(drivers, func(other string) bool { return other == driver })
		}
	}
	if len(drivers) > 0 {
		t.Errorf("no snippet has the package of %v", drivers)
	}
	// A snippet may import a package whose indirect dependencies go.mod does not list.
	run := exec.CommandContext(t.Context(), "go", "test", "-mod=mod", "-vet=all", "./...")
	run.Dir = module
	if output, err := run.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}

func getPackageName(b block) string {
	return strings.Join(findCaptures(`(?m)^package (\w+)$`, b.text), "")
}

// TestEmbeddingSnippetsAreShort counts the lines that an author writes: those after the imports, and before any
// stand-in for generated code.
func TestEmbeddingSnippetsAreShort(t *testing.T) {
	limits := map[string]int{"database": 10, "checks": 15, "policy": 25}
	for _, b := range findBlocks(t, "go") {
		if limit, isLimited := limits[getPackageName(b)]; isLimited && b.page == "embedding.md" {
			_, body, _ := strings.Cut(b.text, "\n)\n")
			body, _, _ = strings.Cut(body, "// Database stands for")
			if lineCount := strings.Count(strings.TrimSpace(body), "\n") + 1; lineCount > limit {
				t.Errorf("package %s has %d lines, above the limit of %d", getPackageName(b), lineCount, limit)
			}
			delete(limits, getPackageName(b))
		}
	}
	if len(limits) > 0 {
		t.Errorf("embedding.md has no snippet for %v", limits)
	}
}

func TestPoliciesCompileWithoutDiagnostics(t *testing.T) {
	requiredLabels := validate.WithCheck("requiredLabels", validate.Kind{Group: "apps", Kind: "Deployment", Resource: "deployments"},
		func(context.Context, *appsv1.Deployment, map[string][]string) (field.ErrorList, error) {
			return nil, nil
		})
	for _, b := range append(findPolicies(t), block{"the operator's policy", readFile(root + "/examples/operator/policy.yaml")}) {
		policy, err := validate.ParsePolicy([]byte(b.text))
		var v *validate.Validator
		if err == nil {
			v, err = validate.New(policy, validate.WithCluster(must(validate.Snapshot())), requiredLabels)
		}
		if err != nil {
			t.Errorf("%s: %v", b.page, err)
		} else if diagnostics := v.Diagnostics(); len(diagnostics) > 0 {
			t.Errorf("%s: %v", b.page, diagnostics)
		}
	}
}

func TestLinksResolve(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	dropped, codeBlock := regexp.MustCompile(`[^a-z0-9 -]`), regexp.MustCompile("(?ms)^```.*?^```$")
	for _, page := range listPages() {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(readFile(page), ""), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			found := err == nil && match[2] == ""
			if err == nil && !found {
				for _, title := range heading.FindAllStringSubmatch(readFile(target), -1) {
					found = found || match[2] == strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
				}
			}
			if !found {
				t.Errorf("%s: broken link %s", page, match[0])
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	for _, page := range must(filepath.Glob(root + "/docs/*.md")) {
		if !strings.Contains(readFile(root+"/README.md"), "(docs/"+filepath.Base(page)+")") {
			t.Errorf("the README has no link to %s", page)
		}
	}
}
