package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
)

func TestTextOutput(t *testing.T) {
	t.Chdir("testdata")
	actual := lintFiles("-policy", "policy.yaml", "shop")
	expected := []string{
		`shop/base/claim.json:5:11: PersistentVolumeClaim data: error: [storageClassDenied] rule "platform": spec.storageClassName: Invalid value: "fast": must `,
		`shop/rendered.yaml:18:3: Deployment shop/web: warning: [replicasOutOfRange] rule "platform": spec.replicas: Invalid value: 5: must `,
		`shop/rendered.yaml:22:5: Deployment shop/web: error: [spreadMissing] rule "platform": spec.template.spec.affinity.podAntiAffinity: Required value: `,
		"2 errors and 1 warning in 3 objects",
	}
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(actual.stdout, `\`, "/"), "\n"), "\n")
	if len(lines) != len(expected) || actual.stderr != "" || actual.code != exitErrors {
		t.Fatalf("got %+v", actual)
	}
	for i, line := range lines {
		if !strings.HasPrefix(line, expected[i]) {
			t.Errorf("line %d is\n%s\nexpected it to start with\n%s", i+1, line, expected[i])
		}
	}
}

func TestJSONOutput(t *testing.T) {
	t.Chdir("testdata/shop")
	first, _, _ := strings.Cut(lintFiles("-policy", "../policy.yaml", "-output", "json", "rendered.yaml").stdout, "\n")
	var actual map[string]any
	if err := json.Unmarshal([]byte(first), &actual); err != nil {
		t.Fatal(err)
	}
	if message, _ := actual["message"].(string); !strings.HasPrefix(message, "Invalid value: 5: must be 1 to 4") {
		t.Errorf("message = %q", message)
	}
	delete(actual, "message")
	expected := map[string]any{
		"file": "rendered.yaml", "document": 3.0, "line": 18.0, "column": 3.0, "source": "shop/templates/web.yaml",
		"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "web",
		"severity": "warning", "rule": "platform", "reason": "replicasOutOfRange", "field": "spec.replicas",
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestExitCodeAndCount(t *testing.T) {
	for name, tc := range map[string]struct {
		input, count string
		code         int
	}{
		"clean":              {newSingleReplicaYAML("a"), "0 errors and 0 warnings in 1 object", 0},
		"only a warning":     {newAutoscalerYAML("absent"), "0 errors and 1 warning in 1 object", 0},
		"an error":           {joinDocuments(podYAML, newUnspreadYAML("a")), "1 error and 0 warnings in 2 objects", 1},
		"unreadable":         {joinDocuments(podYAML, "[\n"), "0 errors and 0 warnings in 1 object; 1 could not be read", 2},
		"unreadable wins":    {joinDocuments("[\n", newUnspreadYAML("a")), "1 error and 0 warnings in 1 object; 1 could not be read", 2},
		"uncovered is clean": {"apiVersion: example.com/v1\nkind: Deployment\nspec: {replicas: x}\n", "0 errors and 0 warnings in 1 object", 0},
	} {
		t.Run(name, func(t *testing.T) {
			actual := lintStream(strings.NewReader(tc.input), "-")
			if actual.code != tc.code || !strings.HasSuffix("\n"+actual.stdout, "\n"+tc.count+"\n") || (actual.stderr != "") != (tc.code == 2) {
				t.Errorf("got %+v, expected code %d and the count %q", actual, tc.code, tc.count)
			}
		})
	}
}

func TestUsage(t *testing.T) {
	for expected, args := range map[string][]string{
		"no input":                        {},
		"not defined: -polcy":             {"a.yaml", "-polcy", "p.yaml"},
		`github or sarif, not "xml"`:      {"-output", "xml", "-"},
		`error or warning, not "advice"`:  {"-output", "sarif", "-fail-on", "advice", "-"},
		"-policy may be given only once":  {"-policy", "a.yaml", "-", "-policy", "b.yaml"},
		"must be a glob":                  {"-exclude", "a/[", "-"},
		"-baseline: name a file":          {"-baseline", "", "-"},
		"both an input and the -baseline": {"-baseline", "-", "-"},
		`"My Shop" is not a valid`:        {"-namespace", "My Shop", "-"},
		"name a file":                     {"-policy", "", "-"},
		"needs an argument":               {"-", "-policy"},
	} {
		actual := lintFiles(args...)
		if actual.code != exitUsageOrReadError || actual.stdout != "" || !strings.HasPrefix(actual.stderr, "usage: ") || !strings.Contains(actual.stderr, expected) {
			t.Errorf("%q: got %+v, expected the usage and %q", args, actual, expected)
		}
	}
	if actual := lintFiles("-h"); actual.code != exitClean || !strings.Contains(actual.stderr, "-namespace") {
		t.Errorf("-h: got %+v", actual)
	}
}

func TestFlagsAnywhere(t *testing.T) {
	chdirWithFiles(t, map[string]string{"a.yaml": newUnspreadYAML("a"), "b.yaml": newUnspreadYAML("b"), "-output": newUnspreadYAML("c")})
	lintFiles("a.yaml", "--output=json", "b.yaml", "--", "-output").
		assertOutput(t, exitErrors, []string{"a.yaml#1 a spreadMissing", "b.yaml#1 b spreadMissing", "-output#1 c spreadMissing"})
}

func TestDefaultPolicy(t *testing.T) {
	lintText(joinDocuments(
		strings.Replace(newUnspreadYAML("web"), "3", "300", 1),
		"apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: KubeadmControlPlane\nmetadata: {name: cp}\nspec: {replicas: 2}\n",
		"apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: fences}\n"+
			"spec: {group: networking.k8s.io, names: {kind: Fence, plural: fences}, versions: [{name: v1, served: true}]}\n",
	)).assertOutput(t, exitErrors, []string{"-#1 web spreadMissing", "-#2 cp replicasEvenWithStackedEtcd", "-#3 fences groupVersionShadowsBuiltin"})
}

func TestInvalidPolicy(t *testing.T) {
	chdirWithFiles(t, map[string]string{"typo.yaml": "rules:\n- name: a\n  antiAffinity: {topologyKey: [zone]}\n", "empty.yaml": ""})
	lintText(newUnspreadYAML("a"), "-policy", "typo.yaml").
		assertOutput(t, exitUsageOrReadError, nil, "typo.yaml: invalid policy: rules[0].antiAffinity.topologyKey: unknown key")
	lintText(newUnspreadYAML("a"), "-policy", "empty.yaml").assertOutput(t, exitUsageOrReadError, nil, "empty.yaml: invalid policy: ")
	lintText(newUnspreadYAML("a"), "-policy", "absent.yaml").assertOutput(t, exitUsageOrReadError, nil, "absent.yaml: ")
}

func TestTermThatListsDefault(t *testing.T) {
	deployment := newSpreadYAML("namespaces: [default]")
	actual := lintText(deployment)
	actual.assertOutput(t, exitErrors, []string{"-#1 web namespaceUnknown"})
	if expected := `the workload names no namespace, and the term works only in \"default\"`; !strings.Contains(actual.stdout, expected) {
		t.Errorf("got %s, expected it to contain: %s", actual.stdout, expected)
	}
	lintText(deployment, "-namespace", "default").assertOutput(t, exitClean, nil)
	lintText(deployment, "-namespace", "shop").assertOutput(t, exitErrors, []string{"-#1 web namespaceNotSelected"})

	own := strings.Replace(deployment, "{name: web}", "{name: web, namespace: shop}", 1)
	lintText(own, "-namespace", "default").assertOutput(t, exitErrors, []string{"-#1 web namespaceNotSelected"})
}

func TestNamespaceFlagDoesNotLeakThroughAnAlias(t *testing.T) {
	// The selector is the object's metadata, so a namespace written into that would no longer match the pods.
	deployment := strings.NewReplacer("{name: web}", "&meta {name: web}", "&labels {app: web}", "{name: web}", "*labels", "*meta").
		Replace(newSpreadYAML("namespaces: [shop]"))
	lintText(deployment, "-namespace", "shop").assertOutput(t, exitClean, nil)
}

func TestAllInputsAreTheCluster(t *testing.T) {
	const claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {storageClassName: cheap}\n"
	chdirWithFiles(t, map[string]string{
		"policy.yaml":    "rules: [{storage: {mustExist: true}}]",
		"claim.yaml":     claim,
		"class.yaml":     "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: cheap}\n",
		"hpa.yaml":       newAutoscalerYAML("web"),
		"target.yaml":    wrapInList(podYAML, newSingleReplicaYAML("other"), newSingleReplicaYAML("web")),
		"elsewhere.yaml": strings.Replace(newSingleReplicaYAML("web"), "metadata:", "metadata:\n  namespace: lab", 1),
		"selects.yaml":   newSpreadYAML("namespaceSelector: {matchLabels: {tier: gold}}"),
		"namespace.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {tier: gold}}\n",
	})
	for args, expected := range map[string]struct {
		code     int
		findings []string
	}{
		"-policy policy.yaml claim.yaml":            {exitErrors, []string{"claim.yaml#1 data storageClassNotFound"}},
		"-policy policy.yaml claim.yaml class.yaml": {exitClean, nil},
		"hpa.yaml elsewhere.yaml":                   {exitClean, []string{"hpa.yaml#1 hpa parentUnknown"}},
		"hpa.yaml target.yaml elsewhere.yaml":       {exitErrors, []string{"hpa.yaml#1 hpa spreadMissing", "target.yaml#1 web spreadMissing"}},
		"target.yaml hpa.yaml":                      {exitErrors, []string{"target.yaml#1 web spreadMissing", "hpa.yaml#1 hpa spreadMissing"}},
		"selects.yaml":                              {exitErrors, []string{"selects.yaml#1 web namespaceUnknown"}},
		"selects.yaml namespace.yaml":               {exitClean, nil},
	} {
		t.Run(args, func(t *testing.T) {
			lintFiles(strings.Fields("-output json -namespace shop "+args)...).assertOutput(t, expected.code, expected.findings)
		})
	}
}

func TestNamesCannotForgeOutput(t *testing.T) {
	actual := lintStream(strings.NewReader(newUnspreadYAML(`"a\e[2J\n0 errors/../b"`+"\n  namespace: shop")), "-")
	if expected := `-:8:3: Deployment shop/a\x1b[2J\n0 errors/../b: error: `; !strings.HasPrefix(actual.stdout, expected) {
		t.Errorf("got %q, expected it to start with %q", actual.stdout, expected)
	}
	if stderr := lintFiles(filepath.Join(t.TempDir(), "a\x1b\n.yaml")).stderr; strings.ContainsFunc(strings.TrimSpace(stderr), unicode.IsControl) {
		t.Errorf("a file's name reached the terminal as it is: %q", stderr)
	}
}

func TestFailedWriteExitsWithTwo(t *testing.T) {
	reader, closed := io.Pipe()
	reader.CloseWithError(errors.New("disk full"))
	var stderr bytes.Buffer
	if code := run([]string{"-"}, strings.NewReader(podYAML), closed, &stderr); code != exitUsageOrReadError || stderr.String() != "lint: disk full\n" {
		t.Errorf("got code %d and %q", code, &stderr)
	}
}
