package validate_test

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestMessageIsAddedToTheRulesOwnFindings(t *testing.T) {
	const message = "see https://example.com/runbook"
	v := mustNewValidator(formatPolicy("message: '"+message+"', "+oneToFour+", "+fastToCheap, "antiAffinity: {}"))
	large := newWorkload("Deployment", 9)
	for _, f := range must(v.Check(t.Context(), large)).Findings {
		if strings.HasSuffix(f.String(), message) != (f.Rule == "rules[0]") {
			t.Errorf("got %s", f)
		}
	}
	autoscaled := newScaleRequest(large, 3, 9)
	autoscaled.UserInfo.Username = "system:kube-controller-manager"
	for name, got := range map[string]string{
		"clamp":   strings.Join(v.Mutate(t.Context(), autoscaled).Warnings, " "),
		"denial":  v.Admit(t.Context(), newScaleRequest(large, 3, 9)).Result.Message,
		"warning": strings.Join(v.Admit(t.Context(), newRequest(large, large)).Warnings, " "),
		"rewrite": strings.Join(v.Mutate(t.Context(), newRequest(newStatefulSet("fast"), nil)).Warnings, " "),
	} {
		if strings.Count(got, message) != 1 {
			t.Errorf("%s: expected the message once in %q", name, got)
		}
	}
}

func TestAuditActionIsInvisibleToTheRequester(t *testing.T) {
	v := mustNewValidator(formatPolicy("name: trial, action: audit, antiAffinity: {}, "+oneToFour+", "+fastToCheap), withFailingCluster)
	autoscaled := newScaleRequest(newWorkload("Deployment", 1), 1, 9)
	autoscaled.UserInfo.Username = "system:kube-controller-manager"
	for _, req := range []*admissionv1.AdmissionRequest{newRequest(newWorkload("Deployment", 9), nil), newRequest(newStatefulSet("fast"), nil), autoscaled} {
		if response := v.Mutate(t.Context(), req); summarizeResponse(response) != "allowed" || response.Patch != nil {
			t.Errorf("%s: Mutate gave %+v", req.Resource.Resource, response)
		}
		if response := v.Admit(t.Context(), req); summarizeResponse(response) != "allowed" || response.AuditAnnotations["rules"] != `["trial"]` {
			t.Errorf("%s: Admit gave %+v", req.Resource.Resource, response)
		}
	}
	unreadable := newRequest(parseObject("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: many}}"), nil)
	if got := summarizeAdmission(t, v, unreadable); got != "allowed" {
		t.Errorf("an unreadable object gave %q", got)
	}
	result := must(v.Check(t.Context(), newStatefulSet("fast")))
	if result.Compliant() || result.Err() != nil || !result.Findings[0].AuditOnly || len(result.Warnings()) != 1 {
		t.Errorf("Check gave %+v", result)
	}
}

// withSpecChange returns a copy of obj that differs in a field of spec that no check reads.
func withSpecChange(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	obj.Object["spec"].(map[string]any)["minReadySeconds"] = int64(5)
	return obj
}

func TestExistingViolationsDeny(t *testing.T) {
	editSpec := func(obj *unstructured.Unstructured) *admissionv1.AdmissionRequest {
		return newRequest(withSpecChange(obj), obj)
	}
	editMetadata := func(obj *unstructured.Unstructured) *admissionv1.AdmissionRequest {
		return newRequest(withMetadata(obj, "labels: {a: b}, annotations: {a: b}, finalizers: []"), obj)
	}
	large := newWorkload("Deployment", 9)
	ephemeral := "{spec: {volumes: [{name: a, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}]}}"
	withEphemeral := func(typeMeta string) *unstructured.Unstructured {
		return parseObject("{" + typeMeta + ", metadata: {name: web, namespace: shop}, spec: {template: " + ephemeral + "}}")
	}
	definition := parseObject(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: fences.networking.k8s.io},
		spec: {group: networking.k8s.io, names: {kind: Fence, plural: fences}, versions: [{name: v1, served: true}]}}`)
	claim := parseObject("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: {storageClassName: fast}}")
	autoscaled := newScaleRequest(large, 9, 8)
	autoscaled.UserInfo.Username = "system:kube-controller-manager"
	for name, tc := range map[string]struct {
		check, reason string
		req           *admissionv1.AdmissionRequest
		isDenied      bool
	}{
		"replicas":                            {oneToFour, "replicasOutOfRange", editSpec(large), true},
		"autoscaler":                          {oneToFour, "autoscalerOutOfRange", editSpec(newAutoscaler("Deployment", 1, 9)), true},
		"antiAffinity":                        {"antiAffinity: {}", "spreadMissing", editSpec(large), true},
		"controlPlane":                        {"controlPlane: {}", "replicasEvenWithStackedEtcd", editSpec(newControlPlane("replicas: 4")), true},
		"storage":                             {denyFast, "storageClassDenied", editSpec(withEphemeral("apiVersion: apps/v1, kind: Deployment")), true},
		"crdShadow, whose group is immutable": {"crdShadow: {}", "groupVersionShadowsBuiltin", editMetadata(definition), false},
		"custom kind":                         {oneToFour, "replicasOutOfRange", editSpec(newDatabase("size: 9")), true},
		"metadata":                            {oneToFour, "replicasOutOfRange", editMetadata(large), false},
		"custom kind's metadata":              {oneToFour, "replicasOutOfRange", editMetadata(newDatabase("size: 9")), false},
		"selected custom kind's metadata":     {"match: {objectSelector: {matchLabels: {a: b}}}, " + oneToFour, "replicasOutOfRange", editMetadata(newDatabase("size: 9")), false},
		"deletion":                            {oneToFour, "replicasOutOfRange", editSpec(withMetadata(large, "deletionTimestamp: '2026-01-01T00:00:00Z'")), false},
		"decrease":                            {oneToFour, "replicasOutOfRange", newRequest(newWorkload("Deployment", 7), large), false},
		"decrease by scale":                   {oneToFour, "replicasOutOfRange", newScaleRequest(large, 9, 7), false},
		"decrease by autoscaler":              {oneToFour, "autoscalerOutOfRange", newRequest(newAutoscaler("Deployment", 1, 7), newAutoscaler("Deployment", 1, 9)), false},
		"unchanged scale":                     {oneToFour, "replicasOutOfRange", newScaleRequest(large, 9, 9), false},
		"autoscaler controller":               {oneToFour, "replicasOutOfRange", autoscaled, false},
		"immutable claim":                     {denyFast, "storageClassDenied", editSpec(claim), false},
		"immutable claim template":            {denyFast, "storageClassDenied", editSpec(newStatefulSet("fast")), false},
		"immutable job template":              {denyFast, "storageClassDenied", editSpec(withEphemeral("apiVersion: batch/v1, kind: Job")), false},
		"warnOnly":                            {"warnOnly: [replicasOutOfRange], " + oneToFour, "replicasOutOfRange", editSpec(large), false},
	} {
		t.Run(name, func(t *testing.T) {
			for _, setting := range []string{"warn", "deny"} {
				expected := "allowed [" + tc.reason + "]"
				if tc.isDenied && setting == "deny" {
					expected = "403 " + tc.reason
				}
				if got := summarizeAdmission(t, mustNewValidator(formatPolicy("existingViolations: "+setting+", "+tc.check)+databaseKind), tc.req); got != expected {
					t.Errorf("with %s: got %q, expected %q", setting, got, expected)
				}
			}
		})
	}
}

func TestExistingViolationsKeepsControllersExempt(t *testing.T) {
	v := mustNewValidator(formatPolicy("existingViolations: deny, "+oneToFour) + databaseKind)
	owned := withMetadata(newWorkload("StatefulSet", 9), "ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: orders}]")
	req := newRequest(withSpecChange(owned), owned)
	for username, expected := range map[string]string{"database-controller": "allowed [replicasOutOfRange]", "developer": "403 replicasOutOfRange"} {
		if req.UserInfo.Username = username; summarizeAdmission(t, v, req) != expected {
			t.Errorf("%s: got %q, expected %q", username, summarizeAdmission(t, v, req), expected)
		}
	}
}
