package property

import (
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"pgregory.net/rapid"

	"github.com/kubevet/kubevet/validate"
)

// drawRewriter adds a plain storage rule to a policy, because rewrites are otherwise rare.
func drawRewriter(t *rapid.T, k *kind, cluster validate.Cluster) *validate.Validator {
	policy := drawPolicy(t, k, cluster != nil)
	policy.Rules = drawPermutation(t, append(policy.Rules, validate.Rule{Storage: drawStorage(t, cluster != nil, true)}))
	return compilePolicy(t, policy, cluster)
}

// applyPatch returns object as it is if patch is nil.
func applyPatch(object, patch []byte) []byte {
	if patch == nil {
		return object
	}
	return must(must(jsonpatch.DecodePatch(patch)).Apply(object))
}

// getClaimPath returns the path of the claim whose class is at path.
func getClaimPath(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, "spec.storageClassName"), "metadata.annotations["+corev1.BetaStorageClassAnnotation+"]")
}

func listErrorKeys(errs field.ErrorList) (list []string) {
	for _, err := range errs {
		list = append(list, err.Origin+" "+err.Field)
	}
	return list
}

func TestRewriteIsIdempotentAndFixesRewrittenClaims(t *testing.T) {
	checkProperty(t, "rewritten", func(t *rapid.T) bool {
		d := drawObject(t, drawKind(t, hasClaims))
		form := drawOneOf(t, "form", (*testObject).toTyped, (*testObject).toUnstructured)
		obj, old, v := form(d), form(drawOldObject(t, d)), drawRewriter(t, d.kind, drawSnapshot(t))
		original := d.toJSON()

		once, advice, err := v.Rewrite(t.Context(), obj, old)
		if err != nil {
			t.Fatal(err)
		}
		requireEqual(t, "the input, -before +after", parseObject(original), d.kind.toUnstructured(obj))
		twice, moreAdvice, err := v.Rewrite(t.Context(), once, old)
		if err != nil || len(moreAdvice.Findings) > 0 {
			t.Fatalf("the second rewrite: %v, %v", moreAdvice.Findings, err)
		}
		requireEqual(t, "rewritten -once +twice", d.kind.toUnstructured(once), d.kind.toUnstructured(twice))

		// Exactly the errors of the rewritten claims are gone.
		remaining := slices.DeleteFunc(must(v.CheckUpdate(t.Context(), obj, old)).Errors(), func(err *field.Error) bool {
			return slices.ContainsFunc(advice.Findings, func(f validate.Finding) bool { return getClaimPath(f.Error.Field) == getClaimPath(err.Field) })
		})
		requireEqual(t, "errors, -expected +actual", listErrorKeys(remaining), listErrorKeys(must(v.CheckUpdate(t.Context(), once, old)).Errors()))
		return len(advice.Findings) > 0
	})
}

// A new object passes once it is rewritten, unless some claim is not rewritable.
func TestRewrittenObjectPasses(t *testing.T) {
	checkProperty(t, "denied before the rewrite", func(t *rapid.T) bool {
		d, rule := drawObject(t, drawKind(t, hasClaims)), drawStorage(t, false, true)
		makeRewritable := func(c *corev1.PersistentVolumeClaim) {
			c.Spec = corev1.PersistentVolumeClaimSpec{StorageClassName: c.Spec.StorageClassName}
			if c.Spec.StorageClassName != nil && *c.Spec.StorageClassName == "" {
				c.Spec.StorageClassName = nil
			}
			if c.Annotations[corev1.BetaStorageClassAnnotation] == "" {
				c.Annotations = nil
			}
		}
		makeRewritable(&d.claim)
		for _, claims := range [][]corev1.PersistentVolumeClaim{d.claims, d.ephemeral} {
			for i := range claims {
				makeRewritable(&claims[i])
			}
		}
		v := compilePolicy(t, validate.Policy{Rules: []validate.Rule{{Storage: rule}}, CustomKinds: customKinds}, nil)

		rewritten, _, err := v.Rewrite(t.Context(), d.toTyped(), nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := must(v.Check(t.Context(), rewritten)).Err(); err != nil {
			t.Fatal(err)
		}
		return must(v.Check(t.Context(), d.toTyped())).Err() != nil
	})
}

func TestPatchAndRewriteGiveTheSameObject(t *testing.T) {
	checkProperty(t, "patched", func(t *rapid.T) bool {
		d := drawObject(t, drawKind(t, hasClaims))
		old, v := drawOldObject(t, d), drawRewriter(t, d.kind, drawCluster(t, d))
		req := newRequest(t, d, old)
		response := v.Mutate(t.Context(), req)
		patched := applyPatch(req.Object.Raw, response.Patch)
		for _, form := range []func(*testObject) runtime.Object{(*testObject).toTyped, (*testObject).toUnstructured} {
			rewritten, advice, err := v.Rewrite(t.Context(), form(d), form(old))
			requireEqual(t, "succeeded, -Mutate +Rewrite", response.Allowed, err == nil)
			if err == nil {
				requireEqual(t, "-patched +rewritten", parseObject(patched), d.kind.toUnstructured(rewritten))
				requireEqual(t, "warnings, -Mutate +Rewrite", response.Warnings, advice.Warnings())
			}
		}
		return response.Patch != nil
	})
}

func TestMutateIsIdempotent(t *testing.T) {
	checkProperty(t, "patched", func(t *rapid.T) bool {
		d := drawObject(t, drawKind(t, hasClaims))
		v, req := drawRewriter(t, d.kind, drawAvailableCluster(t, d)), drawRequest(t, d)
		if req.SubResource == "scale" {
			req.UserInfo.Username = controllerPrefix + "horizontal-pod-autoscaler"
		}
		first := v.Mutate(t.Context(), req)
		req.Object.Raw = applyPatch(req.Object.Raw, first.Patch)
		if second := v.Mutate(t.Context(), req); second.Patch != nil || !second.Allowed {
			t.Fatalf("after the patch %s: %v", first.Patch, second)
		}
		return first.Patch != nil
	})
}
