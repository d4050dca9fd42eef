package validate_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/kubevet/kubevet/validate"
)

func TestDiagnostics(t *testing.T) {
	const uncountedKind = "\ncustomKinds: [{group: example.com, kind: Task, resource: tasks, podTemplatePath: spec.template}]"
	withMatch := func(match string) string { return formatPolicy("match: {" + match + "}, " + oneToFour) }
	withSelector := func(requirements string) string {
		return withMatch("objectSelector: {matchExpressions: [" + requirements + "]}")
	}
	// Each policy maps to the paths of its diagnostics, without the prefix "rules[0].".
	for policy, expected := range map[string]string{
		// A released policy compiles, even if it has diagnostics.
		string(must(os.ReadFile("testdata/policies/v1.yaml"))): "controlPlane crdShadow",

		"rules: []":               "rules",
		withMatch("kinds: [Pod]"): "replicas",
		withMatch("kinds: [Deployment.apps, Pod]"):                                                "match.kinds[1]",
		withMatch("kinds: [HorizontalPodAutoscaler.autoscaling]"):                                 "",
		withMatch("kinds: [Deployment.apps, StatefulSet.apps], excludedKinds: [Deployment.apps]"): "match.kinds[0]",
		formatPolicy("match: {kinds: [Pod]}, " + registryRule):                                    "checks[registry]",
		formatPolicy("match: {kinds: [Pod, Deployment.apps]}, " + oneToFour + ", " + denyFast):    "",

		withMatch("namespaces: [a, b], excludedNamespaces: [b]"):              "match.namespaces[1]",
		withMatch("namespaces: ['team-*'], excludedNamespaces: ['t*']"):       "match.namespaces[0]",
		withMatch("namespaces: ['team-*'], excludedNamespaces: [team-a]"):     "",
		withMatch("excludedNamespaces: ['*']"):                                "match.excludedNamespaces",
		withMatch("names: [shop/web], excludedNames: [web]"):                  "match.names[0]",
		withMatch("names: [web], excludedNames: [shop/web]"):                  "",
		withMatch("names: [shop/web], excludedNamespaces: [shop]"):            "match.names[0]",
		withMatch("names: [shop/web], namespaces: [other]"):                   "match.names[0]",
		withMatch("excludedNames: ['*']"):                                     "match.excludedNames",
		formatPolicy("match: {namespaces: [a]}, crdShadow: {}"):               "match.namespaces",
		formatPolicy("match: {namespaces: [a]}, crdShadow: {}, " + oneToFour): "",

		withSelector("{key: a, operator: Exists}, {key: a, operator: DoesNotExist}"):                   "match.objectSelector",
		withSelector("{key: a, operator: In, values: [b]}, {key: a, operator: NotIn, values: [b]}"):    "match.objectSelector",
		withSelector("{key: a, operator: In, values: [b, c]}, {key: a, operator: NotIn, values: [b]}"): "",
		withSelector("{key: a, operator: Exists}, {key: a, operator: NotIn, values: [b]}"):             "",
		withSelector("{key: a, operator: DoesNotExist}, {key: a, operator: NotIn, values: [b]}"):       "",

		formatPolicy("antiAffinity: {}") + uncountedKind:                                                                  "antiAffinity",
		formatPolicy("match: {excludedKinds: [Task.example.com]}, antiAffinity: {}") + uncountedKind:                      "",
		formatPolicy(oneToFour+", antiAffinity: {}, "+denyFast) + "\npresets: {argo-rollouts: {}, keda: {}, strimzi: {}}": "",

		formatPolicy("warnOnly: [replicasOutOfRange, spreadMissing], " + oneToFour):   "warnOnly[1]",
		formatPolicy("warnOnly: [spreadNotRequired], antiAffinity: {}"):               "warnOnly[0]",
		formatPolicy("warnOnly: [spreadNotRequired], antiAffinity: {required: true}"): "",
		formatPolicy("warnOnly: [storageClassNotAllowed], " + denyFast):               "warnOnly[0]",
		formatPolicy("warnOnly: [own, replicasOutOfRange], " + registryRule):          "",
		formatPolicy("action: warn, warnOnly: [replicasOutOfRange], " + oneToFour):    "warnOnly",
		formatPolicy("action: audit, existingViolations: deny, " + oneToFour):         "existingViolations",
		formatPolicy("action: warn, " + fastToCheap):                                  "storage.fallbackStorageClass",
	} {
		var paths []string
		for _, diagnostic := range mustNewValidator(policy, withRegistryCheck, withSnapshot()).Diagnostics() {
			paths = append(paths, strings.TrimPrefix(diagnostic.Field, "rules[0]."))
		}
		if got := strings.Join(paths, " "); got != expected {
			t.Errorf("%s\ngot %q, expected %q", policy, got, expected)
		}
	}
}

func TestMatchingRulesListsOnlyRulesWithACheckForTheRequest(t *testing.T) {
	v := mustNewValidator(formatPolicy("name: size, "+oneToFour, "name: classes, "+denyFast, "name: registry, "+registryRule), withRegistryCheck)
	deletion := newRequest(newWorkload("Deployment", 1), nil)
	deletion.Operation = admissionv1.Delete
	for _, tc := range []struct {
		req      *admissionv1.AdmissionRequest
		expected []string
	}{
		{newRequest(newWorkload("Deployment", 1), nil), []string{"size", "classes", "registry"}},
		{newScaleRequest(newWorkload("Deployment", 1), 1, 2), []string{"size"}},
		{newRequest(newAutoscaler("Deployment", 1, 2), nil), []string{"size"}},
		{newRequest(newAutoscaler("Unknown", 1, 2), nil), nil},
		{newRequest(newDatabase(""), nil), nil},
		{deletion, nil},
	} {
		if got, err := v.MatchingRules(t.Context(), tc.req); err != nil || !slices.Equal(got, tc.expected) {
			t.Errorf("%s %s/%s: got %q, %v, expected %q", tc.req.Operation, tc.req.Resource.Resource, tc.req.SubResource, got, err, tc.expected)
		}
	}
	var zero *validate.Validator
	_, nilRequestErr := v.MatchingRules(t.Context(), nil)
	_, nilValidatorErr := zero.MatchingRules(t.Context(), deletion)
	_, identifyErr := zero.Identify(newDatabase(""))
	if nilRequestErr == nil || nilValidatorErr == nil || identifyErr == nil || len(zero.Diagnostics()) == 0 {
		t.Errorf("nil arguments gave %v, %v, %v and %v", nilRequestErr, nilValidatorErr, identifyErr, zero.Diagnostics())
	}
}
