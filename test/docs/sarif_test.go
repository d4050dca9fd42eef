package docs

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// compileSARIFSchema reads the OASIS schema from the one raw string in go-sarif's source. That package only validates
// its own encoding of a report.
func compileSARIFSchema() *jsonschema.Schema {
	dir := must(exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output())
	text := strings.Split(readFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go")), "`")[1]
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	utilruntime.Must(compiler.AddResource("sarif.json", must(jsonschema.UnmarshalJSON(strings.NewReader(text)))))
	return must(compiler.Compile("sarif.json"))
}

func TestLintOutputIsValidSARIF(t *testing.T) {
	schema, dir := compileSARIFSchema(), t.TempDir()
	lint := filepath.Join(dir, "lint.exe")
	if output, err := exec.Command("go", "build", "-C", root, "-o", lint, "./examples/lint").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	const unspread = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}\n---\n"
	for name, tc := range map[string]struct {
		content                        string
		resultCount, notificationCount int
	}{
		"passing.yaml": {"{apiVersion: v1, kind: Pod}", 0, 0},
		"a b#.yaml":    {unspread + unspread + "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}}}", 3, 0},
		"invalid.yaml": {unspread + "[", 1, 1},
		"empty.yaml":   {"", 0, 1},
	} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(tc.content), 0o600); err != nil {
			t.Fatal(err)
		}
		// The exit code is not 0 for a finding or a notification.
		output, _ := exec.Command(lint, "-output", "sarif", path).Output()
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(output)))); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if run := must(sarif.FromBytes(output)).Runs[0]; len(run.Results) != tc.resultCount || len(run.Invocations[0].ToolExecutionNotifications) != tc.notificationCount {
			t.Errorf("%s: got %s", name, output)
		}
	}
}
