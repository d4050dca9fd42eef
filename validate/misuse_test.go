package validate_test

import (
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/crdshadow"
	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/validate"
)

func TestValidatorThatNewDidNotCreateIsAnError(t *testing.T) {
	web := newWorkload("Deployment", 9)
	for _, v := range []*validate.Validator{nil, {}} {
		_, checkErr := v.Check(t.Context(), web)
		_, scaleErr := v.CheckScale(t.Context(), appsv1.SchemeGroupVersion.WithResource("deployments"), &autoscalingv1.Scale{}, nil)
		_, _, rewriteErr := v.Rewrite(t.Context(), web, nil)
		if checkErr == nil || scaleErr == nil || rewriteErr == nil {
			t.Errorf("got the errors %v, %v and %v", checkErr, scaleErr, rewriteErr)
		}
		for _, hook := range []webhook{v.Admit, v.Mutate, newHTTPWebhook(t, v.AdmitHandler()), newHTTPWebhook(t, v.MutateHandler())} {
			if got := summarizeResponse(hook(t.Context(), newRequest(web, nil))); got != "500" {
				t.Errorf("got %q", got)
			}
		}
		var endpoint validate.Endpoint
		if len(v.Kinds())+len(v.Lookups())+len(v.ValidatingWebhookConfiguration(endpoint).Webhooks)+len(v.MutatingWebhookConfiguration(endpoint).Webhooks) > 0 {
			t.Error("it covers a kind")
		}
	}
}

func TestMisusedRuleIsAnInternalError(t *testing.T) {
	for name, addFindings := range map[string]func(*validate.Result){
		"nil ControlPlane": func(r *validate.Result) {
			r.Add((*scale.ControlPlane)(nil).ValidateScale(&autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 2}}, nil))
		},
		"zero Catalog": func(r *validate.Result) { r.Add(new(crdshadow.Catalog).Validate(&crdshadow.Definition{}, nil)) },
		"nil Error":    func(r *validate.Result) { r.Findings = []validate.Finding{{Severity: validate.SeverityDeny}} },
	} {
		result := validate.NewResult(schema.GroupKind{}, (*corev1.Pod)(nil))
		result.Add(field.ErrorList{nil}, field.ErrorList{nil})
		addFindings(result)
		if status := getStatus(t, *result); status.Code != http.StatusInternalServerError {
			t.Errorf("%s: got %+v", name, status)
		}
	}
}

func TestNilContextAndClusterFuncDoNotPanic(t *testing.T) {
	v := mustNewValidator(formatPolicy("storage: {mustExist: true}"), validate.WithCluster(validate.ClusterFunc(nil)))
	if _, err := v.Check(nil, newStatefulSet("a")); err == nil { //nolint:staticcheck // The nil context is the subject.
		t.Error("a nil ClusterFunc gave a result")
	}
}

type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Database `json:"items"`
}

func (l *DatabaseList) DeepCopyObject() runtime.Object { return l }

func TestListOfAnyTypeIsAnError(t *testing.T) {
	v := mustNewValidator(formatPolicy(oneToFour) + databaseKind)
	for _, list := range []runtime.Object{
		&corev1.ConfigMapList{}, &metav1.List{}, &metav1.PartialObjectMetadataList{}, &unstructured.UnstructuredList{},
		&DatabaseList{APIVersion: "example.com/v1", Kind: "DatabaseList"}, parseObject("{apiVersion: apps/v1, kind: DeploymentList, items: null}"),
	} {
		if _, err := v.Check(t.Context(), list); err == nil {
			t.Errorf("a %T passed", list)
		}
	}
	if _, err := v.Check(t.Context(), parseObject("{apiVersion: example.com/v1, kind: AccessList, metadata: {name: a}}")); err != nil {
		t.Errorf("an object whose kind ends in List: %v", err)
	}
}
