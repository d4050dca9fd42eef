package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubevet/kubevet/scale"
)

// parent holds the control plane fleet/main, with this spec. With none, every read fails.
type parent struct {
	client.Reader
	spec string
}

func (p parent) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if p.spec == "" || key.String() != "fleet/main" {
		return errors.New("the API server is unavailable")
	}
	return obj.(*unstructured.Unstructured).UnmarshalJSON(fmt.Appendf(nil, `{"kind": %q, "spec": %s}`, Kind.Kind, p.spec))
}

func TestScaleHandler(t *testing.T) {
	const external = `{"etcd": {"endpoints": ["https://etcd.example.com"]}}`
	for name, tc := range map[string]struct {
		from, to, spec, reason string
		code                   int32
	}{
		"zero needs no parent":              {from: "3", to: "0", code: http.StatusForbidden, reason: scale.ReasonNotPositive},
		"zero from an omitted count":        {from: "0", to: "0", code: http.StatusForbidden, reason: scale.ReasonNotPositive},
		"one from zero with no surge":       {from: "0", to: "1", spec: `{"replaceInPlace": true}`, code: http.StatusForbidden, reason: scale.ReasonTooFewForScaleIn},
		"five needs no parent":              {from: "3", to: "5", code: http.StatusOK},
		"no change needs no parent":         {from: "2", to: "2", code: http.StatusOK},
		"two with stacked etcd":             {from: "3", to: "2", spec: "{}", code: http.StatusForbidden, reason: scale.ReasonEvenWithStackedEtcd},
		"two with external etcd":            {from: "3", to: "2", spec: external, code: http.StatusOK},
		"one with no surge":                 {from: "3", to: "1", spec: `{"replaceInPlace": true}`, code: http.StatusForbidden, reason: scale.ReasonTooFewForScaleIn},
		"a failed lookup does not pass":     {from: "3", to: "2", code: http.StatusInternalServerError},
		"a mistyped parent does not pass":   {from: "3", to: "1", spec: `{"replaceInPlace": "yes"}`, code: http.StatusInternalServerError},
		"an unreadable Scale does not pass": {from: "3", to: `"many"`, code: http.StatusBadRequest},
	} {
		t.Run(name, func(t *testing.T) {
			encodeScale := func(replicas string) runtime.RawExtension {
				return runtime.RawExtension{Raw: fmt.Appendf(nil, `{"metadata": {"name": "main"}, "spec": {"replicas": %s}}`, replicas)}
			}
			got := ScaleHandler{Reader: parent{spec: tc.spec}}.Handle(t.Context(), admission.Request{
				Namespace: "fleet", Name: "main", Object: encodeScale(tc.to), OldObject: encodeScale(tc.from),
			})
			var reason string
			if got.Result.Details != nil {
				reason = string(got.Result.Details.Causes[0].Type)
			}
			if got.Allowed != (tc.code == http.StatusOK) || got.Result.Code != tc.code || reason != tc.reason {
				t.Errorf("got allowed %v and %v, expected code %d and reason %q", got.Allowed, got.Result, tc.code, tc.reason)
			}
		})
	}
}
