package validate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/kubevet/kubevet/validate"
)

func formatRules(rules []registrationv1.RuleWithOperations) string {
	var groups []string
	for _, r := range rules {
		groups = append(groups, r.APIGroups[0]+": "+strings.Join(r.Resources, " "))
	}
	return strings.Join(groups, "; ")
}

func formatResources(kinds []validate.Kind) string {
	var resources []string
	for _, k := range kinds {
		resources = append(resources, k.Resource)
	}
	return strings.Join(resources, " ")
}

func TestPolicyDeterminesRegistrationKindsAndLookups(t *testing.T) {
	type derived struct{ Validating, Mutating, Kinds, Lookups string }
	for policy, expected := range map[string]derived{
		"rules: []": {},
		formatPolicy(oneToFour) + databaseKind: {
			Validating: "apps: deployments deployments/scale statefulsets statefulsets/scale replicasets replicasets/scale; " +
				": replicationcontrollers replicationcontrollers/scale; autoscaling: horizontalpodautoscalers; example.com: databases databases/scale",
			Mutating: "apps: deployments/scale statefulsets/scale replicasets/scale; : replicationcontrollers/scale; example.com: databases/scale",
			Kinds:    "deployments statefulsets replicasets replicationcontrollers horizontalpodautoscalers databases", Lookups: "databases",
		},
		formatPolicy("match: {kinds: [Deployment.apps]}, antiAffinity: {}"): {
			Validating: "apps: deployments deployments/scale; autoscaling: horizontalpodautoscalers",
			Kinds:      "deployments horizontalpodautoscalers", Lookups: "deployments namespaces horizontalpodautoscalers",
		},
		formatPolicy("controlPlane: {}, crdShadow: {}"): {
			Validating: "apiextensions.k8s.io: customresourcedefinitions; controlplane.cluster.x-k8s.io: kubeadmcontrolplanes kubeadmcontrolplanes/scale; cluster.x-k8s.io: clusters",
			Kinds:      "customresourcedefinitions kubeadmcontrolplanes clusters", Lookups: "kubeadmcontrolplanes clusterclasses kubeadmcontrolplanetemplates",
		},
		formatPolicy("storage: {mustExist: true}", "match: {kinds: [PersistentVolumeClaim]}, "+fastToCheap): {
			Validating: "apps: deployments statefulsets replicasets daemonsets; " +
				": replicationcontrollers pods podtemplates persistentvolumeclaims persistentvolumeclaims/status; batch: jobs cronjobs",
			Mutating: ": persistentvolumeclaims",
			Kinds:    "deployments statefulsets replicasets replicationcontrollers daemonsets jobs cronjobs pods podtemplates persistentvolumeclaims",
			Lookups:  "storageclasses",
		},
	} {
		v := mustNewValidator(policy, withManifests())
		got := derived{Kinds: formatResources(v.Kinds()), Lookups: formatResources(v.Lookups())}
		for i, w := range v.ValidatingWebhookConfiguration(validate.Endpoint{}).Webhooks {
			if i > 0 && got.Validating != formatRules(w.Rules) {
				t.Errorf("%s: the webhook %s has other resources", policy, w.Name)
			}
			got.Validating = formatRules(w.Rules)
		}
		for _, w := range v.MutatingWebhookConfiguration(validate.Endpoint{}).Webhooks {
			got.Mutating += formatRules(w.Rules)
		}
		if diff := cmp.Diff(expected, got); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", policy, diff)
		}
	}
}

func TestRegistrationSetsSafeWebhookOptions(t *testing.T) {
	v := mustNewValidator(formatPolicy(
		"match: {excludedNamespaces: [both, first, 'any-*'], excludedUsers: [root, ci]}, "+fastToCheap,
		"match: {excludedNamespaces: [both, 'any-*'], excludedUsers: [root], excludedGroups: [admins]}, action: warn, "+oneToFour))
	endpoint := validate.Endpoint{Name: "kubevet.example.com", ExemptNamespaces: []string{"own"}}
	w, m := v.ValidatingWebhookConfiguration(endpoint).Webhooks[0], v.MutatingWebhookConfiguration(endpoint).Webhooks[0]

	if *w.FailurePolicy != registrationv1.Fail || *w.MatchPolicy != registrationv1.Equivalent || *w.SideEffects != registrationv1.SideEffectClassNone || w.ObjectSelector != nil {
		t.Errorf("got the validating webhook %+v", w)
	}
	if *m.ReinvocationPolicy != registrationv1.IfNeededReinvocationPolicy || *m.MatchPolicy != registrationv1.Equivalent || m.ObjectSelector != nil {
		t.Errorf("got the mutating webhook %+v", m)
	}
	if diff := cmp.Diff([]string{"own"}, w.NamespaceSelector.MatchExpressions[0].Values); diff != "" {
		t.Errorf("namespaces that are never sent (-expected +actual):\n%s", diff)
	}
	warning := v.ValidatingWebhookConfiguration(endpoint).Webhooks[1]
	if *warning.FailurePolicy != registrationv1.Ignore || warning.Name != "warn.kubevet.example.com" ||
		!strings.Contains(formatRules(warning.Rules), "horizontalpodautoscalers") || strings.Contains(formatRules(w.Rules), "horizontalpodautoscalers") {
		t.Errorf("only the webhook that fails open should get the warn rule's resources:\n%+v\n%+v", w, warning)
	}
}

func TestRegistrationOfALargePolicyFitsTheAPIServer(t *testing.T) {
	const presets = "\npresets: {argo-rollouts: {}, openkruise: {}, prometheus-operator: {}, cloudnative-pg: {}, strimzi: {}, eck: {}, rabbitmq: {}}"
	for _, match := range []string{"namespaces: [team-%d]", "namespaceSelector: {matchLabels: {team-%d: a}}"} {
		for _, ruleCount := range []int{15, 250, 1000} {
			var rules []string
			for i := range ruleCount {
				rules = append(rules, fmt.Sprintf("match: {"+match+"}, antiAffinity: {}, %s, %s", i, oneToFour, denyFast))
			}
			config := mustNewValidator(formatPolicy(rules...) + presets).ValidatingWebhookConfiguration(validate.Endpoint{})
			if size := len(must(json.Marshal(config))); size > validation.TotalAnnotationSizeLimitB {
				t.Errorf("%d rules with %s: kubectl apply cannot store %d bytes", ruleCount, match, size)
			}
			expression := config.Webhooks[0].MatchConditions[0].Expression
			if isSelective := strings.Contains(expression, "team-"); len(expression) > 100_000 || !isSelective && ruleCount <= 250 && !strings.Contains(match, "Selector") {
				t.Errorf("%d rules with %s: the condition has %d characters; it names the namespaces: %t", ruleCount, match, len(expression), isSelective)
			}
		}
	}
}

func TestRegistrationFailsOpenWhenNothingDenies(t *testing.T) {
	w := mustNewValidator(formatPolicy("action: warn, " + oneToFour)).ValidatingWebhookConfiguration(validate.Endpoint{}).Webhooks[0]
	if *w.FailurePolicy != registrationv1.Ignore {
		t.Errorf("got %s", *w.FailurePolicy)
	}
}

func TestRegistrationOfManyTenantsSharesAWebhook(t *testing.T) {
	for tenantCount, expected := range map[int]int{3: 3, 100: 1} {
		var rules []string
		for i := range tenantCount {
			rules = append(rules, fmt.Sprintf("match: {namespaceSelector: {matchLabels: {tenant: t%d}}}, %s", i, oneToFour))
		}
		webhooks, valueCount := mustNewValidator(formatPolicy(rules...)).MutatingWebhookConfiguration(validate.Endpoint{}).Webhooks, 0
		for _, w := range webhooks {
			valueCount += len(w.NamespaceSelector.MatchExpressions[0].Values)
		}
		if len(webhooks) != expected || valueCount != tenantCount {
			t.Errorf("%d tenants: got %d webhooks that select %d tenants, expected %d webhooks", tenantCount, len(webhooks), valueCount, expected)
		}
	}
}
