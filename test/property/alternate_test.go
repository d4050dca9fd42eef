package property

import (
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"pgregory.net/rapid"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/validate"
)

// applyMutations returns a copy of req with the patch of each of mutators, in order.
func applyMutations(t *rapid.T, req *admissionv1.AdmissionRequest, mutators ...*validate.Validator) *admissionv1.AdmissionRequest {
	req = req.DeepCopy()
	for _, v := range mutators {
		req.Object.Raw = applyPatch(req.Object.Raw, v.Mutate(t.Context(), req).Patch)
	}
	return req
}

// drawMutatingPolicy returns a policy that mostly rewrites and clamps, since a denial would end the case.
func drawMutatingPolicy(t *rapid.T, k *kind) validate.Policy {
	policy := validate.Policy{CustomKinds: customKinds, Rules: []validate.Rule{{
		Storage: drawStorage(t, true, true), Replicas: &validate.Replicas{Ranges: scale.Ranges{{Max: 2 + int32(drawUniform(t, "max", 8))}}},
	}}}
	if drawOneIn(t, 2, "has a second storage rule") {
		policy.Rules = append(policy.Rules, validate.Rule{Storage: drawStorage(t, true, rapid.Bool().Draw(t, "has fallback"))})
	}
	if drawOneIn(t, 4, "denies existing violations") {
		policy.Rules = append(policy.Rules, validate.Rule{ExistingViolations: validate.ActionDeny, AntiAffinity: &affinity.Rule{}})
	}
	if drawOneIn(t, 4, "has any rule") {
		policy.Rules = append(policy.Rules, drawRule(t, k, true))
	}
	return policy
}

// Replicas are at most one step apart, and the API server may call the mutating webhooks several times.
func TestPolicyChangeAdmitsAWriteThatBothPoliciesAccept(t *testing.T) {
	checkProperty(t, "both accept it, and one patches it", func(t *rapid.T) bool {
		d := drawObject(t, drawKind(t, hasClaims))
		cluster, req := drawAvailableCluster(t, d), newRequest(t, d, nil)
		if drawOneIn(t, 3, "any request") {
			if req = drawRequest(t, d); req.SubResource == "scale" {
				req.UserInfo.Username = controllerPrefix + "horizontal-pod-autoscaler"
			}
		}
		oldPolicy, newPolicy := drawMutatingPolicy(t, d.kind), drawMutatingPolicy(t, d.kind)
		before, after := compilePolicy(t, oldPolicy, cluster), compilePolicy(t, newPolicy, cluster)
		if req.SubResource == "" && drawOneIn(t, 3, "applied again") {
			req.Operation, req.OldObject = admissionv1.Update, applyMutations(t, newRequest(t, d, nil), before).Object
		}
		steps := []*validate.Validator{
			before, compilePolicy(t, oldPolicy, cluster, validate.WithAlternate(after)), compilePolicy(t, newPolicy, cluster, validate.WithAlternate(before)), after,
		}
		isAllowed := func(v *validate.Validator, req *admissionv1.AdmissionRequest) bool {
			return v.Admit(t.Context(), req).Allowed
		}
		isValid := isAllowed(before, applyMutations(t, req, before)) && isAllowed(after, applyMutations(t, req, after))

		for step := range len(steps) - 1 {
			a, b := steps[step], steps[step+1]
			for _, mutators := range [][]*validate.Validator{{a}, {b}, {a, b}, {b, a}, {a, b, a}, {b, a, b}} {
				patched := applyMutations(t, req, mutators...)
				for _, v := range []*validate.Validator{a, b} {
					switch response := v.Admit(t.Context(), patched); {
					case isValid && !response.Allowed:
						t.Fatalf("step %d denies %s: %s", step+1, patched.Object.Raw, response.Result.Message)
					case response.Allowed && !isAllowed(before, patched) && !isAllowed(after, patched):
						t.Fatalf("step %d admits %s, which both policies deny", step+1, patched.Object.Raw)
					}
				}
			}
		}
		return isValid && (before.Mutate(t.Context(), req).Patch != nil || after.Mutate(t.Context(), req).Patch != nil)
	})
}
