package bench

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/validate"
)

const (
	fail = "fail"
	warn = "warn"
)

// newCheckVariant times Check, or CheckUpdate if there is an old object.
func newCheckVariant(name string, v *validate.Validator, obj, old runtime.Object) variant {
	run := func() (validate.Result, error) { return v.Check(context.Background(), obj) }
	if old != nil {
		run = func() (validate.Result, error) { return v.CheckUpdate(context.Background(), obj, old) }
	}
	return newVariant(name, run, describeCheckResult)
}

func describeCheckResult(result validate.Result) (string, error) {
	switch {
	case len(result.Errors()) > 0:
		return fail, nil
	case len(result.Findings) > 0:
		return warn, nil
	}
	return pass, nil
}

func newRewriteVariant(name string, v *validate.Validator, statefulSet runtime.Object) variant {
	run := func() (runtime.Object, error) {
		changed, _, err := v.Rewrite(context.Background(), statefulSet, nil)
		return changed, err
	}
	return newVariant(name, run, func(changed runtime.Object) (string, error) { return describeRewrite(encodeJSON(changed)), nil })
}

// newAdmissionVariant times Admit or Mutate.
func newAdmissionVariant(
	name string, respond func(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse, req *admissionv1.AdmissionRequest,
) variant {
	run := func() (*admissionv1.AdmissionResponse, error) { return respond(context.Background(), req), nil }
	return newVariant(name, run, func(response *admissionv1.AdmissionResponse) (string, error) {
		return describeResponse(response, func() []byte { return req.Object.Raw })
	})
}

func newParsePolicyVariant(name string, rules int) variant {
	text := renderPolicy(rules)
	return newVariant(name, func() (validate.Policy, error) { return validate.ParsePolicy(text) }, func(p validate.Policy) (string, error) {
		v, err := validate.New(p)
		if err != nil {
			return "", err
		}
		return describeValidator(v)
	})
}

func newConstructorVariant(name string, rules int) variant {
	policy := newPolicy(rules)
	return newVariant(name, func() (*validate.Validator, error) { return validate.New(policy) }, describeValidator)
}

// describeValidator shows that a validator works, by giving it too many replicas.
func describeValidator(v *validate.Validator) (string, error) {
	result, err := v.Check(context.Background(), withReplicas(newDeployment(), 5))
	if err != nil {
		return "", err
	}
	return describeCheckResult(result)
}
