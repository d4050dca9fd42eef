package validate_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/kubevet/kubevet/validate"
)

func TestInvalidDeclarationHasOneErrorWithItsKey(t *testing.T) {
	const autoscaler = "autoscaler: {targetRefPath: spec.ref, maxReplicasPath: spec.limit, "
	for keys, expected := range map[string]string{
		"replicasOptional: false":                             ": gives the rules nothing to read",
		"components: [{path: spec.main}]":                     ".components[0]: gives the rules nothing to read",
		"path: spec, replicasPath: count":                     ": path and keyPath belong to an entry of components",
		`replicasPath: "spec.pools[0].count"`:                 `.replicasPath: "spec.pools[0].count" must be up to 16 field names`,
		"replicasPath: spec.roles.*.count":                    `.replicasPath: "spec.roles.*.count" must locate one value`,
		`storageClassPaths: ["*.class"]`:                      `.storageClassPaths[0]: "*.class" must start with a field name`,
		`storageClassPaths: [""]`:                             ".storageClassPaths: must not hold an empty path",
		"replicasPath: a, scaleReplicasPath: a.*":             `.scaleReplicasPath: "a.*" must locate one value`,
		"podTemplatePath: a, controlPlane: {}":                ".replicasPath: is needed by",
		"replicasPath: a, defaultReplicas: -1":                ".defaultReplicas: must not be negative",
		"replicasPath: a, templateRefPath: b":                 ".templateRefPath: needs podTemplatePath",
		"replicasPath: a, controllerKind: Job":                ".controllerKind: must be Deployment or StatefulSet",
		`replicasPath: a, generatedLabels: {a b: c}`:          `.generatedLabels: "a b" must be a label key`,
		`affinityPath: a, generatedLabels: {a: "{x}"}`:        `.generatedLabels[a]: "{x}" must be * or a label value`,
		"replicasPath: a, podTemplatePath: a.b":               ": its paths overlap: a would need the two types number and object",
		`storageClassPaths: ["a[*].class", a.class]`:          ": its paths overlap: a would need the two types list and object",
		`autoscaler: {targetRefPath: "", maxReplicasPath: a}`: ".autoscaler: needs targetRefPath and maxReplicasPath",
		autoscaler + "defaultMaxReplicas: 0}":                 ".autoscaler.defaultMinReplicas: 1 must be from 0 to defaultMaxReplicas",

		`affinityPath: a, generatedLabels: {a: "{key}"}`:              `.generatedLabels[a]: "{key}" may hold {key} only if`,
		"replicasPath: a, defaultReplicas: 2, replicasOptional: true": ".defaultReplicas: contradicts replicasOptional",
		"components: [{path: a, keyPath: name, replicasPath: count}]": ".components[0].keyPath: needs a path with a wildcard",
	} {
		_, err := validate.ParsePolicy([]byte(formatPolicy(allChecks) + formatQueueKind(keys)))
		if err == nil || !strings.Contains(err.Error(), "customKinds[0]"+expected) || strings.Count(err.Error(), "customKinds[0]") != 1 {
			t.Errorf("%s: error %v, expected only customKinds[0]%s", keys, err, expected)
		}
	}
}

func TestScaleActsOnTheComponentAtScaleReplicasPath(t *testing.T) {
	const main = "replicasPath: spec.limit, components: [{path: spec.main, replicasPath: count, podTemplatePath: template}], "
	parent := newQueue("main: {count: 1}")
	autoscaler := newAutoscaler("Queue", 1, 9)
	autoscaler.Object["spec"].(map[string]any)["scaleTargetRef"] = map[string]any{"apiVersion": "example.com/v1", "kind": "Queue", "name": "logs"}
	for keys, expected := range map[string][2]string{
		main: {"403 replicasOutOfRange", "403 autoscalerOutOfRange"},
		main + "scaleReplicasPath: .spec.main.count":           {"403 replicasOutOfRange spreadMissing", "403 autoscalerOutOfRange spreadMissing"},
		main + "scaleReplicasPath: spec.shards":                {"allowed", "allowed"},
		"components: [{path: spec.main, replicasPath: count}]": {"allowed", "allowed"},
	} {
		v := mustNewValidator(formatPolicy(allChecks)+formatQueueKind(keys), withSnapshot(parent))
		assertEqual(t, keys, expected, [2]string{summarizeResponse(v.Admit(t.Context(), newScaleRequest(parent, 1, 9))), summarizeResponse(v.Admit(t.Context(), newRequest(autoscaler, nil)))})
	}
}

func TestCustomControllerExemptions(t *testing.T) {
	const kinds = "replicasPath: spec.count, replicasOptional: true, storageClassPaths: [spec.class], controllers: [operator]"
	setOwner := func(obj *unstructured.Unstructured, apiVersion string) *unstructured.Unstructured {
		obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: apiVersion, Kind: "Queue", Name: "logs"}})
		return obj
	}
	large := setOwner(newWorkload("StatefulSet", 9, ownTerm), "example.com/v2")
	for name, tc := range map[string]struct {
		username, match string
		obj, old        *unstructured.Unstructured
		expected        string
	}{
		"owned replicas":            {"operator", "", large, nil, "allowed [replicasOutOfRange]"},
		"owned class":               {"operator", "", setOwner(newStatefulSet("fast"), "example.com/v1"), nil, "allowed [storageClassDenied]"},
		"another user":              {"developer", "", large, nil, "403 replicasOutOfRange"},
		"owner in another group":    {"operator", "", setOwner(newWorkload("StatefulSet", 9, ownTerm), "example.org/v1"), nil, "403 replicasOutOfRange"},
		"check without paths":       {"operator", "", setOwner(newWorkload("StatefulSet", 2), "example.com/v1"), nil, "403 spreadMissing"},
		"rule without the kind":     {"operator", "kinds: [StatefulSet.apps]", large, nil, "403 replicasOutOfRange"},
		"scale to 0 with no owner":  {"operator", "", newWorkload("Deployment", 0, ownTerm), newWorkload("Deployment", 2, ownTerm), "allowed"},
		"omitted replicas become 0": {"operator", "", newQueue("count: 0"), newQueue("count: null"), "allowed"},
		"create at 0":               {"operator", "", newWorkload("Deployment", 0, ownTerm), nil, "403 replicasOutOfRange"},
	} {
		v, req := mustNewValidator(formatPolicy(allChecks+", match: {"+tc.match+"}")+formatQueueKind(kinds)), newRequest(tc.obj, tc.old)
		req.UserInfo.Username = tc.username
		_, patched := mutateAndPatch(t, v.Mutate, req)
		assertEqual(t, name, tc.expected, summarizeResponse(v.Admit(t.Context(), patched)))
	}
	v := mustNewValidator(formatPolicy(oneToFour) + formatQueueKind(`replicasPath: spec.count, controllers: [""]`))
	assertEqual(t, "empty username", "deny replicasOutOfRange", formatFindings(must(v.Check(t.Context(), large))))
}

func TestDeclaredKubeadmControlPlaneKeepsItsBuiltinSettings(t *testing.T) {
	v := mustNewValidator(formatPolicy(allChecks) + "\ncustomKinds: [{group: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, resource: kubeadmcontrolplanes, controlPlane: {}}]")
	external := newControlPlane("replicas: 6, kubeadmConfigSpec: {clusterConfiguration: {etcd: {external: {endpoints: [etcd-0]}}}}")
	assertEqual(t, "findings", []string{denyReplicas + "spec.replicas"}, mutateAndValidate(t, v, external, nil))
}

func TestAdmissionLimitsTheViolationsThatItCompares(t *testing.T) {
	newLargeQueue := func(count int) *unstructured.Unstructured {
		pools := make([]any, 1000)
		for i := range pools {
			pools[i] = map[string]any{"name": strconv.Itoa(i), "count": int64(count)}
		}
		obj := newQueue("count: 1")
		obj.Object["spec"] = map[string]any{"pools": pools}
		return obj
	}
	for _, tc := range []struct {
		ruleCount, count int
		isAllowed        bool
	}{{50, 8, true}, {51, 8, false}, {51, 9, true}} {
		v := mustNewValidator(formatPolicy(slices.Repeat([]string{oneToFour}, tc.ruleCount)...) + formatQueueKind(keyedPools))
		response := v.Admit(t.Context(), newRequest(newLargeQueue(tc.count), newLargeQueue(9)))
		if response.Allowed != tc.isAllowed || !tc.isAllowed && !strings.Contains(response.Result.Message, "more than 50000 violations") {
			t.Errorf("%+v: the result is %v", tc, response.Result)
		}
	}
}

func TestClampAdviceHasTheRuleMessage(t *testing.T) {
	req := newScaleRequest(newWorkload("Deployment", 1), 1, 9)
	req.UserInfo.Username = "system:kube-controller-manager"
	warnings := mustNewValidator(formatPolicy(oneToFour+", message: see the runbook")).Mutate(t.Context(), req).Warnings
	if len(warnings) != 1 || !strings.Contains(warnings[0], "see the runbook") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestTrimKeepsTheResultOfEveryCase(t *testing.T) {
	for _, c := range loadCases(t) {
		obj := c.Object
		if c.Request != nil && c.Request.SubResource == "" {
			obj = parseRawObject(c.Request.Object.Raw)
		}
		if v := c.newValidator(); obj != nil {
			assertEqual(t, c.Name, must(v.Check(t.Context(), obj)), must(v.Check(t.Context(), v.Trim(obj))))
		}
	}
}

// FuzzComponents compares admission, which reads JSON, with Check, which reads an unstructured object.
func FuzzComponents(f *testing.F) {
	for _, tc := range slices.Concat(listReplicasCases(), listSpreadCases(), listStorageCases(), listUpdateCases()) {
		f.Add(tc.keys, must(json.Marshal(newQueue(tc.spec).Object["spec"])))
	}
	f.Fuzz(func(t *testing.T, keys string, specJSON []byte) {
		var spec map[string]any
		policy, err := validate.ParsePolicy([]byte(formatPolicy(allChecks) + formatQueueKind(keys)))
		if err != nil || utiljson.Unmarshal(specJSON, &spec) != nil {
			return
		}
		v, obj := must(validate.New(policy)), newQueue("count: 1")
		obj.Object["spec"] = spec
		req := newRequest(obj, nil)
		utilruntime.Must(obj.UnmarshalJSON(req.Object.Raw))
		result, err := v.Check(t.Context(), obj)
		response := v.Admit(t.Context(), req)
		if isAllowed := err == nil && result.Err() == nil; response.Allowed != isAllowed {
			t.Fatalf("Admit gave %+v, and Check gave %v and the error %v", response.Result, result.Findings, err)
		}
		// A response limits the number of findings and the length of their fields.
		if err == nil && len(result.Findings) <= 5 && len(specJSON) < 200 && !strings.ContainsFunc(string(specJSON), func(r rune) bool { return r > '~' || r == '\\' }) {
			mutateAndValidate(t, v, obj, nil)
		}
	})
}
