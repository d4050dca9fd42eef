package validate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubevet/kubevet/validate"
)

func TestObserverReceivesEachAdmissionDecision(t *testing.T) {
	var got []string
	observer := validate.WithObserver(func(_ context.Context, d validate.Decision) {
		got = append(got, fmt.Sprintf("mutating=%t %s %s/%s %s %s dryRun=%t failed=%t allowed=%t: %s", d.Mutating, d.Operation, d.Resource.Resource, d.SubResource,
			d.Result.Name, d.Username, d.DryRun, d.Err != nil, d.Response.Allowed, formatFindings(d.Result)))
	})
	v := mustNewValidator(formatPolicy(fastToCheap+", antiAffinity: {}", "action: audit, "+oneToFour), observer, validate.WithObserver(nil), withFailingCluster)
	dryRun := newRequest(newWorkload("Deployment", 9), nil)
	dryRun.DryRun = new(true)

	_, patched := mutateAndPatch(t, newHTTPWebhook(t, v.MutateHandler()), newRequest(newStatefulSet("fast"), nil))
	v.Admit(t.Context(), patched)
	newHTTPWebhook(t, v.AdmitHandler())(t.Context(), dryRun)
	v.Admit(t.Context(), newScaleRequest(newWorkload("Deployment", 1), 1, 3))
	must(v.Check(t.Context(), newWorkload("Deployment", 9)))

	if diff := cmp.Diff([]string{
		"mutating=true CREATE statefulsets/ db developer dryRun=false failed=false allowed=true: advice storageClassRewritten",
		"mutating=false CREATE statefulsets/ db developer dryRun=false failed=false allowed=true: ",
		"mutating=false CREATE deployments/ web developer dryRun=true failed=false allowed=false: deny spreadMissing, warn replicasOutOfRange",
		"mutating=false UPDATE deployments/scale web developer dryRun=false failed=true allowed=false: ",
	}, got); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

// parseAuditAnnotations fails the test for a key that the API server would drop, and for a value that is not a JSON list.
func parseAuditAnnotations(t *testing.T, annotations map[string]string) map[string][]string {
	t.Helper()
	lists := map[string][]string{}
	for key, value := range annotations {
		var list []string
		if errs, err := validation.IsQualifiedName("kubevet.example.com/"+key), json.Unmarshal([]byte(value), &list); errs != nil || err != nil {
			t.Errorf("%s: %s: %v, %v", key, value, errs, err)
		}
		lists[key] = list
	}
	return lists
}

func TestAuditAnnotations(t *testing.T) {
	v := mustNewValidator(formatPolicy(`name: "classes, \"all\"", `+fastToCheap, "name: size, "+oneToFour, "name: trial, action: audit, "+oneToFour))
	obj := newStatefulSet("fast")
	obj.Object["spec"].(map[string]any)["replicas"] = int64(9)

	mutated, patched := mutateAndPatch(t, newHTTPWebhook(t, v.MutateHandler()), newRequest(obj, nil))
	// The API server keeps the first value of a key, so the two responses must share none.
	if diff := cmp.Diff(map[string][]string{"rewrites": mutated.Warnings}, parseAuditAnnotations(t, mutated.AuditAnnotations)); diff != "" {
		t.Errorf("Mutate (-expected +actual):\n%s", diff)
	}
	admitted := newHTTPWebhook(t, v.AdmitHandler())(t.Context(), patched)
	if diff := cmp.Diff(map[string][]string{"rules": {"size", "trial"}, "reasons": {"replicasOutOfRange"}}, parseAuditAnnotations(t, admitted.AuditAnnotations)); diff != "" {
		t.Errorf("Admit (-expected +actual):\n%s", diff)
	}
	if got := v.Admit(t.Context(), newRequest(newStatefulSet("slow"), nil)).AuditAnnotations; got != nil {
		t.Errorf("a passing request got %v", got)
	}
}

func TestAuditAnnotationsAreLimited(t *testing.T) {
	for ruleCount, expectedLast := range map[int]string{20: "rules[19]", 30: "..."} {
		v := mustNewValidator(formatPolicy(slices.Repeat([]string{denyFast}, ruleCount)...))
		rules := parseAuditAnnotations(t, v.Admit(t.Context(), newRequest(newStatefulSet("fast", "fast"), nil)).AuditAnnotations)["rules"]
		if len(rules) != min(ruleCount, 21) || rules[len(rules)-1] != expectedLast {
			t.Errorf("%d rules gave %q", ruleCount, rules)
		}
	}
	v := mustNewValidator(formatPolicy("name: " + strings.Repeat("é", 500) + ", " + denyFast))
	if rules := parseAuditAnnotations(t, v.Admit(t.Context(), newRequest(newStatefulSet("fast"), nil)).AuditAnnotations)["rules"]; len(rules) != 1 || len(rules[0]) > 512 {
		t.Errorf("a long name gave %q", rules)
	}
}
