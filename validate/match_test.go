package validate_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/validate"
)

// withMetadata returns a copy of obj in which the members of metadata, a YAML object without its braces, are replaced.
func withMetadata(obj *unstructured.Unstructured, metadata string) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	for key, value := range parseObject("{" + metadata + "}").Object {
		obj.Object["metadata"].(map[string]any)[key] = value
	}
	return obj
}

func newShopNamespace(labels string) *unstructured.Unstructured {
	return parseObject("{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {" + labels + "}}}")
}

// summarizeAdmission returns the summary of Admit's response, which the handler's must equal.
func summarizeAdmission(t *testing.T, v *validate.Validator, req *admissionv1.AdmissionRequest) string {
	t.Helper()
	direct := summarizeResponse(v.Admit(t.Context(), req))
	if served := summarizeResponse(newHTTPWebhook(t, v.AdmitHandler())(t.Context(), req)); served != direct {
		t.Errorf("Admit gave %q and its handler %q", direct, served)
	}
	return direct
}

// TestMatchKeys applies each key to a Deployment, to its /scale and to its autoscaler, whose own name and labels differ.
func TestMatchKeys(t *testing.T) {
	deployment := withMetadata(newWorkload("Deployment", 9), "labels: {tier: web}")
	autoscaler := withMetadata(newAutoscaler("Deployment", 1, 9), "name: scaler, labels: {tier: scaler}")
	cluster := withSnapshot(deployment, newShopNamespace("tenant: a"))
	for match, isMatched := range map[string]bool{
		"namespaceSelector: {}":                                                            true,
		"namespaceSelector: {matchLabels: {tenant: a}}":                                    true,
		"namespaceSelector: {matchLabels: {tenant: b}}":                                    false,
		"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}":            true,
		"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: other}}":           false,
		"namespaceSelector: {matchExpressions: [{key: tenant, operator: DoesNotExist}]}":   false,
		"objectSelector: {matchLabels: {tier: web}}":                                       true,
		"objectSelector: {matchLabels: {tier: scaler}}":                                    false,
		"objectSelector: {matchLabels: {app: web}}":                                        false,
		"objectSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}": true,
		"names: [web]":                        true,
		"names: [we]":                         false,
		"names: [scaler]":                     false,
		"names: ['sh*/*b']":                   true,
		"names: [other/web]":                  false,
		"excludedNames: [shop/web]":           false,
		"excludedNames: [other/web, scaler]":  true,
		"names: ['*'], excludedNames: ['w*']": false,
		"excludedKinds: [Deployment.apps]":    false,
		"excludedKinds: [StatefulSet.apps]":   true,
		"excludedUsers: ['dev*']":             false,
		"excludedUsers: [dev, '*s']":          true,
		"excludedGroups: ['*pers']":           false,
		"excludedGroups: ['*per']":            true,
		"names: [web], objectSelector: {matchLabels: {tier: web}}, namespaceSelector: {matchLabels: {tenant: b}}": false,
	} {
		t.Run(match, func(t *testing.T) {
			v := mustNewValidator(formatPolicy("name: small, match: {"+match+"}, "+oneToFour), cluster)
			for _, req := range []*admissionv1.AdmissionRequest{newRequest(deployment, nil), newScaleRequest(deployment, 3, 9), newRequest(autoscaler, nil)} {
				got := summarizeAdmission(t, v, req)
				if isMatched && !strings.HasPrefix(got, "403 ") || !isMatched && got != "allowed" {
					t.Errorf("%s/%s: got %q, expected a match: %t", req.Resource.Resource, req.SubResource, got, isMatched)
				}
				if rules, err := v.MatchingRules(t.Context(), req); err != nil || slices.Equal(rules, []string{"small"}) != isMatched {
					t.Errorf("%s/%s: MatchingRules gave %q, %v", req.Resource.Resource, req.SubResource, rules, err)
				}
			}
			// Check has no requester to exclude.
			isMatched = isMatched || strings.Contains(match, "Users") || strings.Contains(match, "Groups")
			for _, obj := range []runtime.Object{deployment, toTyped(deployment), v.Trim(deployment), autoscaler, toTyped(autoscaler)} {
				if result := must(v.Check(t.Context(), obj)); result.Compliant() == isMatched {
					t.Errorf("Check of a %T gave %q", obj, formatFindings(result))
				}
			}
		})
	}
}

func TestMatchEdgeCases(t *testing.T) {
	const (
		tenant = "namespaceSelector: {matchLabels: {tenant: a}}"
		tier   = "objectSelector: {matchLabels: {tier: web}}"
		denied = "403 replicasOutOfRange"
	)
	large, small := newWorkload("Deployment", 9), newWorkload("Deployment", 3)
	generated := newRequest(withMetadata(large, "name: '', generateName: web-"), nil)
	for name, tc := range map[string]struct {
		match    string
		cluster  validate.Option
		req      *admissionv1.AdmissionRequest
		expected string
	}{
		"label removed in the same write": {tier, nil, newRequest(large, withMetadata(small, "labels: {tier: web}")), denied},
		"label added in the same write":   {tier, nil, newRequest(withMetadata(large, "labels: {tier: web}"), small), denied},
		"label on neither object":         {tier, nil, newRequest(large, small), "allowed"},
		"scale without a Cluster":         {tier, nil, newScaleRequest(small, 3, 9), denied},
		"autoscaler of an absent target":  {tier, withSnapshot(), newRequest(newAutoscaler("Deployment", 1, 9), nil), "403 autoscalerOutOfRange"},
		"target lookup fails":             {tier, withFailingCluster, newScaleRequest(small, 3, 9), "500"},
		"namespace without a Cluster":     {tenant, nil, newRequest(large, nil), denied},
		"absent namespace":                {tenant, withSnapshot(), newRequest(large, nil), denied},
		"namespace with no labels":        {tenant, withSnapshot(newShopNamespace("")), newRequest(large, nil), "allowed"},
		"namespace lookup fails":          {tenant, withFailingCluster, newRequest(large, nil), "500"},
		"lookup fails for a warning":      {tenant, withFailingCluster, newRequest(large, large), "allowed [replicasOutOfRange]"},
		"name label needs no lookup":      {"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: x, tenant: a}}", withFailingCluster, newRequest(large, nil), "allowed"},
		"absent target, failed namespace lookup": {tier + ", " + tenant, validate.WithCluster(validate.ClusterFunc(
			func(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
				if gvk.Kind == "Namespace" {
					return nil, errUnreachable
				}
				return must(validate.Snapshot()).Get(ctx, gvk, namespace, name)
			})), newScaleRequest(small, 3, 9), "500"},
		"generateName included":             {"names: ['web-*']", nil, generated, denied},
		"generateName not included":         {"names: ['db-*']", nil, generated, "allowed"},
		"generateName excluded":             {"excludedNames: ['shop/web-*']", nil, generated, "allowed"},
		"generateName is not an exact name": {"excludedNames: [web-]", nil, generated, denied},
		"autoscalers excluded by kind":      {"excludedKinds: [HorizontalPodAutoscaler.autoscaling]", nil, newRequest(newAutoscaler("Deployment", 1, 9), nil), "allowed"},
		"scale with autoscalers excluded":   {"excludedKinds: [HorizontalPodAutoscaler.autoscaling]", nil, newScaleRequest(small, 3, 9), denied},
		"autoscaler moved off an excluded target": {"excludedKinds: [StatefulSet.apps]", nil,
			newRequest(newAutoscaler("Deployment", 1, 9), newAutoscaler("StatefulSet", 1, 9)), "403 autoscalerOutOfRange"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := summarizeAdmission(t, mustNewValidator(formatPolicy("match: {"+tc.match+"}, "+oneToFour), tc.cluster), tc.req); got != tc.expected {
				t.Errorf("got %q, expected %q", got, tc.expected)
			}
		})
	}
}

func TestUnknownSelectorIsExplainedAndRewritesNothing(t *testing.T) {
	policy, obj := formatPolicy("match: {namespaceSelector: {matchLabels: {tenant: a}}}, "+fastToCheap), newStatefulSet("fast")
	if mustNewValidator(policy, withSnapshot(newShopNamespace("tenant: a"))).Mutate(t.Context(), newRequest(obj, nil)).Patch == nil {
		t.Error("a selected namespace got no patch")
	}
	for cause, cluster := range map[string]validate.Option{"no Cluster": nil, "not found": withSnapshot(), "connection refused": withFailingCluster} {
		v := mustNewValidator(policy, cluster)
		if response := v.Mutate(t.Context(), newRequest(obj, nil)); response.Patch != nil || !response.Allowed {
			t.Errorf("%s: Mutate gave %+v", cause, response)
		}
		if response := v.Admit(t.Context(), newRequest(obj, nil)); response.Allowed || !strings.Contains(response.Result.Message, cause) {
			t.Errorf("%s: Admit gave %+v", cause, response)
		}
	}
	result := must(mustNewValidator(policy).Check(t.Context(), withMetadata(obj, "namespace: ''")))
	if err := result.Err(); err == nil || !strings.Contains(err.Error(), "names none") || strings.Contains(err.Error(), "would rewrite") {
		t.Errorf("a manifest with no namespace gave %v", err)
	}
}

func TestPassingRequestMakesNoSelectorLookup(t *testing.T) {
	cluster := validate.ClusterFunc(func(_ context.Context, gvk schema.GroupVersionKind, _, name string) (runtime.Object, error) {
		t.Errorf("looked up %s %s", gvk.Kind, name)
		return nil, errUnreachable
	})
	v := mustNewValidator(formatPolicy("match: {namespaceSelector: {matchLabels: {tenant: a}}, objectSelector: {matchLabels: {tier: web}}}, "+oneToFour+", "+fastToCheap),
		validate.WithCluster(cluster))
	obj := withMetadata(newStatefulSet("slow"), "labels: {tier: web}")
	autoscaled := newScaleRequest(obj, 2, 3)
	autoscaled.UserInfo.Username = "system:kube-controller-manager"
	for _, req := range []*admissionv1.AdmissionRequest{newRequest(obj, nil), newRequest(obj, obj), autoscaled, newRequest(newAutoscaler("StatefulSet", 1, 4), nil)} {
		if _, patched := mutateAndPatch(t, v.Mutate, req); summarizeAdmission(t, v, patched) != "allowed" {
			t.Errorf("%s/%s did not pass", req.Resource.Resource, req.SubResource)
		}
	}
}

func TestSelectorLookups(t *testing.T) {
	for match, expected := range map[string][]string{
		"namespaceSelector: {matchLabels: {tenant: a}}":                         {"namespaces"},
		"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}": nil,
		"objectSelector: {matchLabels: {tier: web}}":                            {"deployments"},
	} {
		var got []string
		for _, k := range mustNewValidator(formatPolicy("match: {kinds: [Deployment.apps], " + match + "}, " + oneToFour)).Lookups() {
			got = append(got, k.Resource)
		}
		if !slices.Equal(got, expected) {
			t.Errorf("%s: got %q, expected %q", match, got, expected)
		}
	}
}

func TestStorageClassWildcards(t *testing.T) {
	for _, tc := range []struct{ list, class, expected string }{
		{"deniedStorageClasses: ['fast-*']", "fast-eu", "403 storageClassDenied"},
		{"deniedStorageClasses: ['fast-*']", "fast", "allowed"},
		{"allowedStorageClasses: ['*-encrypted']", "ssd-encrypted", "allowed"},
		{"allowedStorageClasses: ['*-encrypted']", "ssd", "403 storageClassNotAllowed"},
	} {
		if got := summarizeAdmission(t, mustNewValidator(formatPolicy("storage: {"+tc.list+"}")), newRequest(newStatefulSet(tc.class), nil)); got != tc.expected {
			t.Errorf("%s, class %s: got %q, expected %q", tc.list, tc.class, got, tc.expected)
		}
	}
}
