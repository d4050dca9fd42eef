package main

import (
	"strings"
	"testing"
)

func TestBaseline(t *testing.T) {
	const policy = "rules: [{antiAffinity: {}}, {action: warn, replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}}]"
	web := newUnspreadYAML("web")
	withReplicas := func(replicas string) string {
		return strings.Replace(newSpreadYAML(""), "replicas: 3", "replicas: "+replicas, 1)
	}
	single := newSingleReplicaYAML("web")
	generated := func(prefix string) string {
		return strings.Replace(newUnspreadYAML(prefix), "name:", "generateName:", 1)
	}
	for name, tc := range map[string]struct {
		files                   map[string]string
		code, failOnWarningCode int
		output                  string
	}{
		"existing violation":    {map[string]string{"old/a.yaml": web, "new/a.yaml": web}, 0, 0, "existing violation: "},
		"moved object":          {map[string]string{"old/a.json": newUnspreadJSON("web"), "new/x/b.yaml": web}, 0, 0, "0 errors and 1 warning"},
		"new violation":         {map[string]string{"old/a.yaml": newSpreadYAML(""), "new/a.yaml": web}, 1, 1, "1 error"},
		"other name":            {map[string]string{"old/a.yaml": newUnspreadYAML("api"), "new/a.yaml": web}, 1, 1, "1 error"},
		"other namespace":       {map[string]string{"old/a.yaml": newUnspreadYAML("web\n  namespace: lab"), "new/a.yaml": web}, 1, 1, "1 error"},
		"same generateName":     {map[string]string{"old/a.yaml": generated("a-"), "new/a.yaml": generated("a-")}, 0, 0, "0 errors"},
		"other generateName":    {map[string]string{"old/a.yaml": generated("a-"), "new/a.yaml": generated("b-")}, 1, 1, "1 error"},
		"empty baseline":        {map[string]string{"old/a.yaml": "", "new/a.yaml": web}, 1, 1, "1 error"},
		"existing warning":      {map[string]string{"old/a.yaml": withReplicas("5"), "new/a.yaml": withReplicas("5")}, 0, 0, "1 warning"},
		"new warning":           {map[string]string{"old/a.yaml": withReplicas("5"), "new/a.yaml": withReplicas("6")}, 0, 1, "1 warning"},
		"fixed syntax":          {map[string]string{"old/a.yaml": "[", "new/a.yaml": podYAML}, 0, 0, "old/a.yaml:1: document 1: ignored in the baseline"},
		"fixed type":            {map[string]string{"old/a.yaml": withReplicas("x"), "new/a.yaml": web}, 1, 1, "1 error"},
		"missing baseline":      {map[string]string{"new/a.yaml": podYAML}, 2, 2, "lint: -baseline old: "},
		"copy in a new overlay": {map[string]string{"old/a/web.yaml": web, "new/a/web.yaml": web, "new/b/web.yaml": web}, 1, 1, "new/b/web.yaml:7:3: Deployment web: error"},
		"renamed file in an overlay": {
			map[string]string{"old/a/x.yaml": web, "old/b/web.yaml": newSpreadYAML(""), "new/a/web.yaml": web, "new/b/web.yaml": newSpreadYAML("")},
			0, 0, "0 errors and 1 warning",
		},
		"copy in a subdirectory": {map[string]string{"old/web.yaml": web, "new/web.yaml": web, "new/prod/web.yaml": web}, 1, 1, "new/prod/web.yaml:7:3: Deployment web: error"},
		"copy in the same file":  {map[string]string{"old/a.yaml": web, "new/a.yaml": joinDocuments(web, web)}, 1, 1, "1 error and 1 warning"},
		"unchanged base and overlay": {
			map[string]string{"old/web.yaml": web, "old/prod/web.yaml": web, "new/web.yaml": web, "new/prod/web.yaml": web}, 0, 0, "0 errors and 2 warnings",
		},
		"name repeated in a file":             {map[string]string{"old/a.yaml": joinDocuments(web, single), "new/a.yaml": joinDocuments(web, single)}, 0, 0, "0 errors"},
		"first of two objects removed":        {map[string]string{"old/a.yaml": joinDocuments(single, web), "new/a.yaml": web}, 0, 0, "0 errors"},
		"deleted overlay":                     {map[string]string{"old/web.yaml": web, "old/prod/web.yaml": single, "new/web.yaml": web + "  paused: false\n"}, 0, 0, "0 errors"},
		"regression beside a deleted overlay": {map[string]string{"old/web.yaml": single, "old/prod/web.yaml": web, "new/web.yaml": web + "  paused: false\n"}, 1, 1, "1 error"},
		"renamed overlay": {
			map[string]string{"old/dev/web.yaml": web, "old/prod/web.yaml": single, "new/test/web.yaml": web, "new/prod/web.yaml": single}, 0, 0, "0 errors",
		},
		"regression in a renamed overlay": {
			map[string]string{"old/a/web.yaml": single, "old/b/web.yaml": web, "new/c/web.yaml": web, "new/d/web.yaml": web}, 1, 1, "1 error",
		},
		"regression in one overlay": {
			map[string]string{"old/a/web.yaml": newSpreadYAML(""), "old/b/web.yaml": web, "new/a/web.yaml": web, "new/b/web.yaml": web},
			1, 1, "new/a/web.yaml:7:3: Deployment web: error",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tc.files["policy.yaml"] = policy
			chdirWithFiles(t, tc.files)
			for failOn, code := range map[string]int{"error": tc.code, "warning": tc.failOnWarningCode} {
				// "." contains the baseline, which is not an input.
				actual := lintFiles("-policy", "policy.yaml", "-baseline", "old", "-fail-on", failOn, ".")
				output := strings.ReplaceAll(actual.stdout+actual.stderr, `\`, "/")
				if actual.code != code || !strings.Contains(output, tc.output) || strings.Contains(output, "stored") {
					t.Errorf("-fail-on %s: got %+v, expected code %d and %q", failOn, actual, code, tc.output)
				}
			}
		})
	}
}

func TestBaselineWithAChangeToAnotherObject(t *testing.T) {
	const (
		policy = `
rules:
- {antiAffinity: {domainCounts: {kubernetes.io/hostname: 3}}, match: {namespaceSelector: {matchLabels: {env: prod}}}}
- storage: {deniedStorageClasses: [fast, gold]}`
		twoClaims = `{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {volumes: [
  {name: a, ephemeral: {volumeClaimTemplate: {spec: {}}}}, {name: b, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: gold}}}}]}}
`
		claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {}}\n"
	)
	newNamespace := func(env string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {env: " + env + "}}}\n"
	}
	newDefaultClass := func(name string) string {
		return "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: " + name + `, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}` + "\n"
	}
	newAutoscaler := func(maxReplicas string) string {
		return strings.Replace(newAutoscalerYAML("web"), "maxReplicas: 3", "maxReplicas: "+maxReplicas, 1)
	}
	web, single, singleSpread := newUnspreadYAML("web"), newSingleReplicaYAML("web"), strings.Replace(newSpreadYAML(""), "replicas: 3", "replicas: 1", 1)
	for name, tc := range map[string]struct{ unchanged, old, changed, summary string }{
		"Namespace is selected":       {web, newNamespace("dev"), newNamespace("prod"), "1 error and 0 warnings"},
		"Namespace was selected":      {web, newNamespace("prod"), newNamespace("prod"), "0 errors and 1 warning"},
		"Namespace is deselected":     {web, newNamespace("prod"), newNamespace("dev"), "0 errors and 0 warnings"},
		"default class is denied":     {claim, newDefaultClass("slow"), newDefaultClass("fast"), "1 error and 0 warnings"},
		"default class was denied":    {claim, newDefaultClass("fast"), newDefaultClass("fast"), "0 errors and 0 warnings"},
		"second claim is denied":      {twoClaims, newDefaultClass("slow"), newDefaultClass("fast"), "1 error and "},
		"Namespace is repaired":       {web, newNamespace("prod, a: true"), newNamespace("prod"), "0 errors and 1 warning"},
		"selected and scaled down":    {"", joinDocuments(newNamespace("dev"), strings.Replace(newSpreadYAML(""), "replicas: 3", "replicas: 5", 1)), joinDocuments(newNamespace("prod"), newSpreadYAML("")), "1 error and 0 warnings"},
		"autoscaler is added":         {single, "", newAutoscaler("3"), "2 errors and 0 warnings"},
		"autoscaler's bound is lower": {singleSpread, newAutoscaler("6"), newAutoscaler("5"), "0 errors"},
		"its target is scaled down":   {newAutoscaler("3"), web, single, "0 errors"},
	} {
		chdirWithFiles(t, map[string]string{"policy.yaml": policy, "old.yaml": joinDocuments(tc.unchanged, tc.old), "new.yaml": joinDocuments(tc.unchanged, tc.changed)})
		if actual := lintFiles("-policy", "policy.yaml", "-namespace", "shop", "-baseline", "old.yaml", "new.yaml"); !strings.Contains(actual.stdout, tc.summary) || actual.stderr != "" {
			t.Errorf("%s: got %+v, expected %q", name, actual, tc.summary)
		}
	}
}

func TestWarningThatANamespaceLabelCausesIsNew(t *testing.T) {
	newInput := func(labels string) string {
		return joinDocuments(newUnspreadYAML("web"), "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {"+labels+"}}}")
	}
	const policy = "rules: [{action: warn, antiAffinity: {}, match: {namespaceSelector: {matchLabels: {env: prod}}}}]"
	for oldLabels, expected := range map[string]int{"env: prod": exitClean, "env: dev": exitErrors} {
		chdirWithFiles(t, map[string]string{"policy.yaml": policy, "old.yaml": newInput(oldLabels)})
		lintText(newInput("env: prod"), "-policy", "policy.yaml", "-namespace", "shop", "-baseline", "old.yaml", "-fail-on", "warning").
			assertOutput(t, expected, []string{"-#1 web spreadMissing"})
	}
}

func TestSecondCopyOfAnExistingWarningIsNew(t *testing.T) {
	newStatefulSet := func(claims string) string {
		return "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {volumeClaimTemplates: [" + claims + "]}}"
	}
	const first, second = "{metadata: {name: a}, spec: {storageClassName: fast}}", ", {metadata: {name: b}, spec: {storageClassName: fast}}"
	chdirWithFiles(t, map[string]string{"policy.yaml": "rules: [{action: warn, storage: {deniedStorageClasses: [fast]}}]", "old.yaml": newStatefulSet(first)})
	for claims, expected := range map[string]int{first: exitClean, first + second: exitErrors} {
		if actual := lintText(newStatefulSet(claims), "-policy", "policy.yaml", "-baseline", "old.yaml", "-fail-on", "warning"); actual.code != expected {
			t.Errorf("%s: got %+v, expected code %d", claims, actual, expected)
		}
	}
}

func TestBaselineFile(t *testing.T) {
	chdirWithFiles(t, map[string]string{"old.yaml": newUnspreadYAML("a\n  namespace: shop")})
	lintText(newUnspreadYAML("a"), "-baseline", "old.yaml", "-namespace", "shop").assertOutput(t, exitClean, []string{"-#1 a spreadMissing"})
	lintFiles("-output", "json", "-baseline", "old.yaml", "old.yaml").assertOutput(t, exitClean, []string{"old.yaml#1 a spreadMissing"})
}

func TestFailOnWarning(t *testing.T) {
	lintText(newAutoscalerYAML("absent"), "-fail-on", "warning").assertOutput(t, exitErrors, []string{"-#1 hpa parentUnknown"})
	lintText(podYAML, "-fail-on", "warning").assertOutput(t, exitClean, nil)
}
