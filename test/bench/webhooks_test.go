package bench

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func newDeploymentWebhook() http.Handler {
	return disableLogging(admission.WithValidator(newWebhookScheme(), validatorFunc[*appsv1.Deployment](func(d *appsv1.Deployment) error {
		return checkReplicas(ptr.Deref(d.Spec.Replicas, 1))
	})))
}

func newCRDWebhook() http.Handler {
	groups, _ := listBuiltinNames()
	return disableLogging(admission.WithValidator(newWebhookScheme(), validatorFunc[*crd](func(c *crd) error {
		if groups[c.Spec.Group] != nil {
			return fmt.Errorf("spec.group must not be the built-in group %s", c.Spec.Group)
		}
		return nil
	})))
}

func newScaleWebhook() http.Handler {
	decoder := admission.NewDecoder(newWebhookScheme())
	return disableLogging(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, req admission.Request) admission.Response {
		var s autoscalingv1.Scale
		if err := decoder.Decode(req, &s); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if err := checkReplicas(s.Spec.Replicas); err != nil {
			return admission.Denied(err.Error())
		}
		return admission.Allowed("")
	})})
}

func newStatefulSetWebhook() http.Handler {
	return disableLogging(admission.WithDefaulter(newWebhookScheme(), classDefaulter{listDeniedClasses()}))
}

func checkReplicas(n int32) error {
	if n < 1 || n > 4 {
		return fmt.Errorf("spec.replicas is %d, and must be 1 to 4", n)
	}
	return nil
}

type classDefaulter struct{ denied []string }

func (d classDefaulter) Default(_ context.Context, s *appsv1.StatefulSet) error {
	for _, claim := range s.Spec.VolumeClaimTemplates {
		if class := claim.Spec.StorageClassName; class != nil && slices.Contains(d.denied, *class) {
			*class = allowedClass
		}
	}
	return nil
}

type validatorFunc[T runtime.Object] func(T) error

func (f validatorFunc[T]) ValidateCreate(_ context.Context, obj T) (admission.Warnings, error) {
	return nil, f(obj)
}

func (f validatorFunc[T]) ValidateUpdate(_ context.Context, _, obj T) (admission.Warnings, error) {
	return nil, f(obj)
}

func (validatorFunc[T]) ValidateDelete(context.Context, T) (admission.Warnings, error) {
	return nil, nil
}

// disableLogging stops a webhook from building a logger for each request.
func disableLogging(webhook *admission.Webhook) http.Handler {
	log.SetLogger(logr.Discard())
	webhook.LogConstructor = func(logr.Logger, *admission.Request) logr.Logger { return logr.Discard() }
	return webhook
}

func newWebhookScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(appsv1.AddToScheme, autoscalingv1.AddToScheme, apiextensionsv1.AddToScheme)
	return must(scheme, builder.AddToScheme(scheme))
}
