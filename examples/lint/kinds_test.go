package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const storeCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: stores.example.com}
spec:
  group: example.com
  names: {kind: Store, plural: stores}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
      replicas: {type: integer, default: 3},
      "on": {type: array, items: {type: object, properties: {storageClassName: {type: string}}}}}}}}}
`

const inferredStore = `customKinds:
- group: example.com
  kind: Store
  resource: stores
  replicasPath: spec.replicas
  defaultReplicas: 3
  storageClassPaths:
  - spec.on[*].storageClassName
`

const replicasRule = "rules: [{replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}}]\n"

func TestInferKindsPrintsEntriesThatAPolicyAccepts(t *testing.T) {
	noteCRD := strings.NewReplacer("Store", "Note", "stores", "notes", "replicas", "pages", "storageClassName", "title").Replace(storeCRD)
	olderCRD := strings.Replace(storeCRD, "default: 3", "default: 2", 1)
	result := lintStream(strings.NewReader(joinDocuments(noteCRD, newUnspreadYAML("web"), wrapInList(olderCRD, storeCRD))), "-infer-kinds", "-")
	if diff := cmp.Diff(inferredStore, result.stdout); diff != "" {
		t.Errorf("standard output (-expected +actual):\n%s", diff)
	}
	runResult{code: result.code, stderr: result.stderr}.assertOutput(t, exitClean, nil, `-:1: document 1: skipped: inferring kind "Note"`)

	chdirWithFiles(t, map[string]string{"policy.yaml": replicasRule + result.stdout})
	store := "{apiVersion: example.com/v1, kind: Store, metadata: {name: large}, spec: {replicas: 99}}\n"
	lintText(joinDocuments(storeCRD, store), "-policy", "policy.yaml").assertOutput(t, exitErrors, []string{"-#2 large replicasOutOfRange"})
}

func TestInferKindsRejectsInvalidInput(t *testing.T) {
	for _, tc := range []struct{ input, flag, expectedError string }{
		{newUnspreadYAML("web"), "-exclude=none", "found no CustomResourceDefinition"},
		{strings.Replace(storeCRD, "group: example.com", "group: 5", 1), "-exclude=none", "spec.group: must be a string"},
		{storeCRD + "---\n[", "-exclude=none", "document 2: invalid YAML"},
		{storeCRD, "-output=json", "omit -policy, -baseline and -output"},
		{storeCRD, "-policy=policy.yaml", "omit -policy, -baseline and -output"},
	} {
		result := lintStream(strings.NewReader(tc.input), "-infer-kinds", tc.flag, "-")
		if result.code != exitUsageOrReadError || !strings.Contains(result.stderr, tc.expectedError) {
			t.Errorf("exit code %d with %q, expected 2 with %q", result.code, result.stderr, tc.expectedError)
		}
	}
}

func TestDeclaredKindsAreVerifiedAgainstCRDs(t *testing.T) {
	const prefix, mismatch = "-:1: document 1: ", "the policy differs from this CRD: customKinds[0]."
	for _, tc := range []struct {
		from, to           string
		expectedCode       int
		expectedDiagnostic string
	}{
		{"resource: stores", "resource: store", exitUsageOrReadError, mismatch + `resource: Invalid value: "store": must be "stores"`},
		{"kind: Store", "kind: Stor", exitUsageOrReadError, mismatch + "kind"},
		{"spec.replicas", "spec.replica", exitUsageOrReadError, mismatch + "replicasPath"},
		{"example.com", "exampel.com", exitClean, `the policy's customKinds[0] has this kind in the group "exampel.com"; did you mean "example.com"?`},
	} {
		chdirWithFiles(t, map[string]string{"policy.yaml": replicasRule + strings.Replace(inferredStore, tc.from, tc.to, 1)})
		lintText(storeCRD, "-policy", "policy.yaml").assertOutput(t, tc.expectedCode, nil, prefix+tc.expectedDiagnostic)
		lintText(newSingleReplicaYAML("web"), "-policy", "policy.yaml").assertOutput(t, exitClean, nil)
	}

	chdirWithFiles(t, map[string]string{"policy.yaml": replicasRule + inferredStore + "presets: {cluster-api: {}}"})
	olderCRD := strings.NewReplacer("example.com", "cluster.x-k8s.io", "Store", "MachinePool", "stores", "machinepools", "replicas", "size").Replace(storeCRD)
	lintText(olderCRD, "-policy", "policy.yaml").assertOutput(t, exitClean, nil, prefix+"the preset for MachinePool differs from this CRD: replicasPath")
	lintText(strings.Replace(storeCRD, "storage: true", "storage: 1", 1), "-policy", "policy.yaml").assertOutput(t, exitClean, nil, prefix+"cannot verify the declaration of Store")
}

func TestPolicyDiagnosticsAreNotes(t *testing.T) {
	chdirWithFiles(t, map[string]string{"policy.yaml": "rules: [{antiAffinity: {}, match: {namespaces: [shop], excludedNamespaces: [sh*]}}]"})
	lintText(newSingleReplicaYAML("web"), "-policy", "policy.yaml", "-fail-on", "warning").
		assertOutput(t, exitClean, nil, "policy.yaml: rules[0].match.namespaces[0]: matches nothing")
}

func TestFindingIsLocatedBelowAMapKeyWithABracket(t *testing.T) {
	chdirWithFiles(t, map[string]string{"policy.yaml": replicasRule +
		"customKinds: [{group: example.com, kind: Store, resource: stores, components: [{path: spec.*, replicasPath: count}]}]"})
	result := lintStream(strings.NewReader("apiVersion: example.com/v1\nkind: Store\nspec:\n  a: {}\n  a]b: {count: 9}\n"), "-policy", "policy.yaml", "-")
	if !strings.HasPrefix(result.stdout, "-:5:9: ") {
		t.Errorf("standard output is %q, expected a finding at 5:9", result.stdout)
	}
}
