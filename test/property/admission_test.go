package property

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
)

func requireEqual[T any](t *rapid.T, what string, a, b T) {
	t.Helper()
	if diff := cmp.Diff(a, b); diff != "" {
		t.Fatalf("%s:\n%s", what, diff)
	}
}

func TestUnchangedUpdateIsNeverDenied(t *testing.T) {
	checkProperty(t, "the create is denied", func(t *rapid.T) bool {
		old := drawObject(t, drawKind(t, isAnyKind))
		v := drawValidator(t, old.kind, drawCluster(t, old))
		// No rule reads finalizers.
		d := *old
		d.meta.Finalizers = drawOptional(t, 2, "finalizer", []string{"example.com/cleanup"})

		requests := []*admissionv1.AdmissionRequest{newRequest(t, &d, old)}
		if d.kind.hasScale {
			requests = append(requests, newScaleRequest(t, old, old.getReplicas()))
		}
		for _, req := range requests {
			req.UserInfo = drawUser(t)
			if response := v.Admit(t.Context(), req); !response.Allowed {
				t.Fatalf("Admit of %s: %v", req.Kind.Kind, response)
			}
			if response := v.Mutate(t.Context(), req); !response.Allowed || response.Patch != nil {
				t.Fatalf("Mutate of %s: %v", req.Kind.Kind, response)
			}
		}
		if result, err := v.CheckUpdate(t.Context(), d.toTyped(), old.toTyped()); err != nil || result.Err() != nil {
			t.Fatalf("CheckUpdate: %v, %v", result.Err(), err)
		}
		return summarizeResponse(v.Admit(t.Context(), newRequest(t, &d, nil))).isDenied()
	})
}

// A failed lookup may leave the request undecided, but must not turn a denial into a pass.
func TestFailedLookupNeverAdmitsADeniedRequest(t *testing.T) {
	checkProperty(t, "denied", func(t *rapid.T) bool {
		d := drawObject(t, drawKind(t, isAnyKind))
		policy, cluster, req := drawPolicy(t, d.kind, true), drawAvailableCluster(t, d), newRequest(t, d, drawOldObject(t, d))
		if d.kind.hasScale && drawOneIn(t, 3, "by /scale") {
			req = newScaleRequest(t, d, drawReplicas(t))
		}
		working := compilePolicy(t, policy, cluster).Admit(t.Context(), req)
		failing := compilePolicy(t, policy, drawFailingCluster(t, cluster)).Admit(t.Context(), req)
		// A failed List is only advice.
		isListFailed := strings.Contains(strings.Join(failing.Warnings, ""), "lookup failed: listing")
		if failing.Allowed && !working.Allowed && !isListFailed {
			t.Fatalf("allowed with %q, and otherwise: %s", failing.Warnings, working.Result.Message)
		}
		return !working.Allowed
	})
}

func TestObjectAndScaleAgreeOnReplicas(t *testing.T) {
	checkProperty(t, "denied", func(t *rapid.T) bool {
		old := drawObject(t, drawKind(t, isScalable))
		// Only the object has the other fields, whose existing violations could deny it.
		v := compilePolicy(t, drawRatchetingPolicy(t, old.kind, true), drawSnapshot(t, old.toUnstructured()))
		d, to := *old, drawReplicas(t)
		d.replicas = &to

		updated := summarizeResponse(v.Admit(t.Context(), newRequest(t, &d, old)))
		scaled := summarizeResponse(v.Admit(t.Context(), newScaleRequest(t, old, to)))
		requireEqual(t, "-Admit +CheckScale", scaled, summarizeResult(v.CheckScale(t.Context(), d.kind.getGVR(), d.buildScale(to), d.buildScale(old.getReplicas()))))
		// Only the object has claims and a surge to warn of.
		updated.Warnings, scaled.Warnings = nil, nil
		requireEqual(t, "-object +scale", updated, scaled)
		return scaled.isDenied()
	})
}

func TestTypedUnstructuredAndRawAgree(t *testing.T) {
	checkProperty(t, "denied", func(t *rapid.T) bool {
		d := drawObject(t, drawKind(t, isAnyKind))
		old, v := drawOldObject(t, d), drawValidator(t, d.kind, drawCluster(t, d))
		req := newRequest(t, d, old)

		typed, typedErr := v.CheckUpdate(t.Context(), d.toTyped(), old.toTyped())
		untyped, untypedErr := v.CheckUpdate(t.Context(), d.toUnstructured(), old.toUnstructured())
		requireEqual(t, "-typed +unstructured", typed, untyped)
		requireEqual(t, "failed, -typed +unstructured", typedErr != nil, untypedErr != nil)

		raw := v.Admit(t.Context(), req)
		// Check leaves an owned ReplicaSet to its owner, and admission does not.
		if !d.isOwned() {
			requireEqual(t, "-CheckUpdate +Admit", summarizeResult(typed, typedErr), summarizeResponse(raw))
		}
		req.Object, req.OldObject = runtime.RawExtension{Object: d.toTyped()}, runtime.RawExtension{Object: old.toUnstructured()}
		requireEqual(t, "Admit of -raw +decoded objects", raw, v.Admit(t.Context(), req))
		return summarizeResponse(raw).isDenied()
	})
}

func TestHandlersAgreeInAnyKeyOrder(t *testing.T) {
	checkProperty(t, "denied", func(t *rapid.T) (denied bool) {
		d := drawObject(t, drawKind(t, isAnyKind))
		v := drawValidator(t, d.kind, drawCluster(t, d))
		// The handlers reuse their buffers, so what one request leaves must not reach the next.
		requests := []*admissionv1.AdmissionRequest{newRequest(t, d, drawOldObject(t, d)), newRequest(t, d, nil)}
		if d.kind.hasScale {
			requests = append(requests, newScaleRequest(t, d, drawReplicas(t)))
		}
		for _, req := range requests {
			req.UserInfo = drawUser(t)
			body, admitted := drawReview(t, req), v.Admit(t.Context(), req)
			requireEqual(t, "-Admit +AdmitHandler", toHTTPForm(admitted), postReview(v.AdmitHandler(), body))
			requireEqual(t, "-Mutate +MutateHandler", toHTTPForm(v.Mutate(t.Context(), req)), postReview(v.MutateHandler(), body))
			if summarizeResponse(admitted).Code == http.StatusBadRequest {
				t.Fatalf("a well-formed request is rejected: %v", admitted)
			}
			denied = summarizeResponse(admitted).isDenied()
		}
		return denied
	})
}

func TestOrderOfTermsAndClaimsDoesNotMatter(t *testing.T) {
	checkProperty(t, "denied", func(t *rapid.T) bool {
		d := drawObject(t, drawKind(t, isAnyKind))
		// Lookups of classes stop at the first that fails, so order does matter where only some of them fail.
		working := drawAvailableCluster(t, d)
		cluster := drawOneOf(t, "cluster", working, newFailingCluster(working, nil), newFailingCluster(working, []string{"shop", "web"}), nil)
		old, v := drawOldObject(t, d), compilePolicy(t, drawRatchetingPolicy(t, d.kind, cluster != nil), cluster)
		req, reordered := newRequest(t, d, old), newRequest(t, d.drawReordered(t), old.drawReordered(t))

		expected := summarizeResponse(v.Admit(t.Context(), req))
		requireEqual(t, "Admit, -before +after", expected, summarizeResponse(v.Admit(t.Context(), reordered)))
		requireEqual(t, "Mutate, -before +after", summarizeResponse(v.Mutate(t.Context(), req)), summarizeResponse(v.Mutate(t.Context(), reordered)))
		if response := v.Admit(t.Context(), newRequest(t, d.drawReordered(t), d)); !response.Allowed {
			t.Fatalf("an update that only reorders: %v", response)
		}
		return expected.isDenied()
	})
}
