package validate_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubevet/kubevet/validate"
)

const oneToEight = "replicas: {ranges: [{min_replicas: 1, max_replicas: 8}]}"

func withAlternateRules(bodies ...string) validate.Option {
	return validate.WithAlternate(mustNewValidator(formatPolicy(bodies...)))
}

func TestAlternateAdmitsWhatEitherPolicyAdmits(t *testing.T) {
	for name, tc := range map[string]struct {
		own       string
		alternate validate.Option
		replicas  int
		expected  string
	}{
		"both allow":               {oneToFour, withAlternateRules(oneToEight), 3, "allowed"},
		"only the policy allows":   {oneToEight, withAlternateRules(oneToFour), 6, "allowed"},
		"only the alternate":       {oneToFour, withAlternateRules(oneToEight), 6, "allowed [replicasOutOfRange]"},
		"it covers another kind":   {oneToFour, withAlternateRules("crdShadow: {}"), 6, "allowed [replicasOutOfRange]"},
		"both deny":                {oneToFour, withAlternateRules(oneToEight), 9, "403 replicasOutOfRange"},
		"for different reasons":    {oneToFour, withAlternateRules("antiAffinity: {}"), 6, "403 replicasOutOfRange"},
		"nil":                      {oneToFour, validate.WithAlternate(nil), 6, "403 replicasOutOfRange"},
		"its alternate is ignored": {oneToFour, validate.WithAlternate(mustNewValidator(formatPolicy(oneToFour), withAlternateRules(oneToEight))), 6, "403 replicasOutOfRange"},
	} {
		v, web := mustNewValidator(formatPolicy(tc.own), tc.alternate), newWorkload("Deployment", tc.replicas)
		for _, admit := range []webhook{v.Admit, newHTTPWebhook(t, v.AdmitHandler())} {
			if got := summarizeResponse(admit(t.Context(), newRequest(web, nil))); got != tc.expected {
				t.Errorf("%s: got %q, expected %q", name, got, tc.expected)
			}
		}
		warnings, err := validate.NewAdapter[*unstructured.Unstructured, []string](v).ValidateCreate(t.Context(), web)
		if (err == nil) != strings.HasPrefix(tc.expected, "allowed") || len(warnings) != strings.Count(tc.expected, "[") {
			t.Errorf("%s: the adapter returned %q and %v, expected %q", name, warnings, err, tc.expected)
		}
	}
}

func TestAlternateGivesOneDecisionThatExplainsItself(t *testing.T) {
	var got []string
	observer := validate.WithObserver(func(_ context.Context, d validate.Decision) {
		got = append(got, summarizeResponse(d.Response)+": "+formatFindings(d.Result))
	})
	v := mustNewValidator(formatPolicy(oneToFour), observer, validate.WithAlternate(mustNewValidator(formatPolicy(oneToEight), observer)))
	web := newWorkload("Deployment", 1)

	response := v.Admit(t.Context(), newScaleRequest(web, 1, 6))
	if expected := []string{"allowed [replicasOutOfRange]: warn replicasOutOfRange"}; !slices.Equal(got, expected) {
		t.Fatalf("got the decisions %q, expected %q", got, expected)
	}
	if !strings.Contains(response.Warnings[0], "the alternate policy allows it") || response.UID != "1" {
		t.Errorf("got %+v", response)
	}
	if got := formatFindings(must(v.Check(t.Context(), newWorkload("Deployment", 6)))); got != "deny replicasOutOfRange" {
		t.Errorf("Check: got %q", got)
	}
}

func TestFailureOfADenyRuleOfEitherPolicyIsNotAdmitted(t *testing.T) {
	const antiAffinity = "antiAffinity: {}"
	scaleUp := newScaleRequest(newWorkload("Deployment", 1), 1, 6)
	for expected, v := range map[string]*validate.Validator{
		"403 replicasOutOfRange":       mustNewValidator(formatPolicy(oneToFour), validate.WithAlternate(mustNewValidator(formatPolicy(antiAffinity), withFailingCluster))),
		"allowed [replicasOutOfRange]": mustNewValidator(formatPolicy(oneToFour), validate.WithAlternate(mustNewValidator(formatPolicy("action: warn, "+antiAffinity), withFailingCluster))),
		"500":                          mustNewValidator(formatPolicy(oneToFour, antiAffinity), withFailingCluster, withAlternateRules(oneToEight)),
	} {
		if got := summarizeResponse(v.Admit(t.Context(), scaleUp)); got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
	policy := must(validate.ParsePolicy([]byte(formatPolicy(oneToFour))))
	if _, err := validate.New(policy, validate.WithAlternate(new(validate.Validator))); err == nil || !strings.Contains(err.Error(), "WithAlternate") {
		t.Errorf("a zero alternate gave %v", err)
	}
}

// Alone, the alternate admits this Rollout with advice, since it cannot read the template.
func TestAlternateWithAFailedLookupAdmitsNothing(t *testing.T) {
	const presets = "\npresets: {argo-rollouts: {}}"
	rollout := parseObject(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web, namespace: shop},
		spec: {replicas: 50, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	for expected, cluster := range map[string]validate.Option{"403 replicasOutOfRange": withFailingCluster, "allowed [replicasOutOfRange]": withSnapshot()} {
		alternate := mustNewValidator(formatPolicy("antiAffinity: {}")+presets, cluster)
		if got := summarizeResponse(alternate.Admit(t.Context(), newRequest(rollout, nil))); got != "allowed [parentUnknown]" {
			t.Fatalf("the alternate alone: got %q", got)
		}
		v := mustNewValidator(formatPolicy(oneToFour)+presets, validate.WithAlternate(alternate))
		_, err := validate.NewAdapter[*unstructured.Unstructured, []string](v).ValidateCreate(t.Context(), rollout)
		if got := summarizeResponse(v.Admit(t.Context(), newRequest(rollout, nil))); got != expected || (err == nil) != strings.HasPrefix(expected, "allowed") {
			t.Errorf("got %q, and %v from the adapter, expected %q", got, err, expected)
		}
	}
}

// Each policy rewrites one class to a fallback that the other denies and does not rewrite.
func TestPartialRewriteKeepsAnObjectThatTheAlternateAdmits(t *testing.T) {
	first := []string{"storage: {deniedStorageClasses: [a], fallbackStorageClass: first}", "storage: {deniedStorageClasses: [second]}"}
	second := []string{"storage: {deniedStorageClasses: [b], fallbackStorageClass: second}", "storage: {deniedStorageClasses: [first]}"}
	replicas := []*validate.Validator{
		mustNewValidator(formatPolicy(first...), withAlternateRules(second...)), mustNewValidator(formatPolicy(second...), withAlternateRules(first...)),
	}
	for i, v := range replicas {
		once, patched := mutateAndPatch(t, newHTTPWebhook(t, v.MutateHandler()), newRequest(newStatefulSet("a", "b"), nil))
		twice, patched := mutateAndPatch(t, newHTTPWebhook(t, replicas[1-i].MutateHandler()), patched)
		if once.Patch == nil || twice.Patch != nil || len(twice.Warnings) > 0 {
			t.Errorf("got the patch %s, then %s with %q", once.Patch, twice.Patch, twice.Warnings)
		}
		for _, v := range replicas {
			if response := v.Admit(t.Context(), patched); !response.Allowed {
				t.Error(response.Result.Message)
			}
		}
	}
}

// Beyond 100 claims, a denial only counts the rest.
func TestCompleteRewriteIsSentEvenIfTheAlternateAdmitsTheObject(t *testing.T) {
	alone, v := mustNewValidator(formatPolicy(fastToCheap)), mustNewValidator(formatPolicy(fastToCheap), withAlternateRules(oneToFour))
	for _, claimCount := range []int{1, 150} {
		_, patched := mutateAndPatch(t, v.Mutate, newRequest(newStatefulSet(slices.Repeat([]string{"fast"}, claimCount)...), nil))
		if got := summarizeResponse(alone.Admit(t.Context(), patched)); got != "allowed" {
			t.Errorf("%d claims: got %.50q", claimCount, got)
		}
	}
}

// The rewrite makes the update change nothing, so the existing violation of another field is not denied.
func TestRewriteThatFixesADenialOfAnotherFieldIsSent(t *testing.T) {
	policy := formatPolicy("existingViolations: deny, antiAffinity: {}, " + fastToCheap)
	alone, v := mustNewValidator(policy), mustNewValidator(policy, withAlternateRules(oneToFour))
	// The members are not sorted, and the padding is above the size at which they are compared in any order.
	formatDeployment := func(class string) []byte {
		return []byte(`{"apiVersion":"apps/v1","kind":"Deployment","spec":{"template":{"spec":{"volumes":[{"name":"` + strings.Repeat("a", 64<<10) +
			`","ephemeral":{"volumeClaimTemplate":{"spec":{"storageClassName":"` + class + `"}}}}]}},"replicas":3}}`)
	}
	web := newWorkload("Deployment", 3)
	req := newRequest(web, web)
	req.Object.Raw, req.OldObject.Raw = formatDeployment("fast"), formatDeployment("cheap")
	expected := alone.Mutate(t.Context(), req).Patch
	if got := newHTTPWebhook(t, v.MutateHandler())(t.Context(), req).Patch; expected == nil || string(got) != string(expected) {
		t.Errorf("got the patch %s, expected %s", got, expected)
	}
}
