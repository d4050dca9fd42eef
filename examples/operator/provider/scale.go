// Package provider shows how a control plane provider other than kubeadm guards its /scale subresource.
// Register the handler for UPDATE of acmecontrolplanes/scale, with
//
//	mgr.GetWebhookServer().Register("/validate-scale", &admission.Webhook{Handler: ScaleHandler{Reader: mgr.GetAPIReader()}})
package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/validate"
)

// Kind stands for your own control plane. It has external etcd when spec.etcd.endpoints is not empty, and rolls with
// no surge when spec.replaceInPlace is true.
var Kind = schema.GroupVersionKind{Group: "controlplane.example.com", Version: "v1", Kind: "AcmeControlPlane"}

// ScaleHandler keeps a control plane to sizes that are safe for etcd.
type ScaleHandler struct {
	// Reader must not be a cache, which may lack a control plane that was just created.
	Reader client.Reader
}

// Handle validates a write to /scale.
func (h ScaleHandler) Handle(ctx context.Context, req admission.Request) admission.Response {
	var s, old autoscalingv1.Scale
	if err := errors.Join(json.Unmarshal(req.Object.Raw, &s), json.Unmarshal(req.OldObject.Raw, &old)); err != nil {
		return admission.Errored(http.StatusBadRequest, fmt.Errorf("reading the Scale: %w", err))
	}
	// The old Scale also says 0 for a control plane that omits its count, so zero is never taken as unchanged.
	if s.Spec.Replicas == old.Spec.Replicas && s.Spec.Replicas != 0 {
		return admission.Allowed("")
	}
	var settings scale.ControlPlane
	if scale.NeedsParent(s.Spec.Replicas) {
		var err error
		if settings, err = h.getSettings(ctx, client.ObjectKey{Namespace: req.Namespace, Name: req.Name}); err != nil {
			return admission.Errored(http.StatusInternalServerError, fmt.Errorf("reading the %s: %w", Kind.Kind, err))
		}
	}

	result := validate.NewResult(Kind.GroupKind(), &s)
	result.Add(settings.ValidateScale(&s, nil))
	response := admission.Allowed("")
	if denial, isDenied := errors.AsType[*apierrors.StatusError](result.Err()); isDenied {
		response.Allowed, response.Result = false, &denial.ErrStatus
	}
	return response.WithWarnings(result.Warnings()...)
}

func (h ScaleHandler) getSettings(ctx context.Context, key client.ObjectKey) (scale.ControlPlane, error) {
	parent := new(unstructured.Unstructured)
	parent.SetGroupVersionKind(Kind)
	if err := h.Reader.Get(ctx, key, parent); err != nil {
		return scale.ControlPlane{}, err
	}
	endpoints, _, endpointsErr := unstructured.NestedStringSlice(parent.Object, "spec", "etcd", "endpoints")
	inPlace, _, inPlaceErr := unstructured.NestedBool(parent.Object, "spec", "replaceInPlace")
	return scale.ControlPlane{ExternalEtcd: len(endpoints) > 0, ZeroSurge: inPlace}, errors.Join(endpointsErr, inPlaceErr)
}
