package validate_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/kubevet/kubevet/validate"
)

// These have the form of controller-runtime's admission.Warnings and admission.Request.
type (
	adapterWarnings []string
	adapterRequest  struct{ admissionv1.AdmissionRequest }
)

func getAdapterCode(err error) int32 {
	if status, isStatus := err.(*apierrors.StatusError); isStatus { //nolint:errorlint // controller-runtime needs no unwrapping.
		return status.ErrStatus.Code
	}
	return 0
}

func TestAdapter(t *testing.T) {
	var decisions []validate.Decision
	v := mustNewValidator(formatPolicy(oneToFour, "action: audit, antiAffinity: {}"),
		validate.WithObserver(func(_ context.Context, d validate.Decision) { decisions = append(decisions, d) }))
	adapter := validate.NewAdapter[*appsv1.Deployment, adapterWarnings](v)
	small, large := &appsv1.Deployment{Name: "web"}, &appsv1.Deployment{Name: "web", Spec: appsv1.DeploymentSpec{Replicas: new(int32(9))}}

	if warnings, err := adapter.ValidateCreate(t.Context(), small); err != nil || warnings != nil {
		t.Errorf("a valid create gave %q, %v", warnings, err)
	}
	if _, err := adapter.ValidateUpdate(t.Context(), small, large); getAdapterCode(err) != http.StatusForbidden {
		t.Errorf("a new violation gave %v", err)
	}
	if warnings, err := adapter.ValidateUpdate(t.Context(), large, large); err != nil || !slices.Equal(listWarningReasons(warnings), []string{"replicasOutOfRange"}) {
		t.Errorf("an old violation gave %q, %v", warnings, err)
	}
	if warnings, err := adapter.ValidateDelete(t.Context(), large); err != nil || warnings != nil {
		t.Errorf("a delete gave %q, %v", warnings, err)
	}
	if len(decisions) != 3 || decisions[2].Operation != admissionv1.Update || decisions[2].Resource.Resource != "deployments" || len(decisions[2].Result.Findings) != 2 {
		t.Errorf("observed %+v", decisions)
	}
}

func TestAdapterMisuseGives500(t *testing.T) {
	v := mustNewValidator(formatPolicy(oneToFour) + databaseKind)
	for name, tc := range map[string]struct {
		v   *validate.Validator
		obj *Database
	}{"nil validator": {nil, &Database{}}, "nil object": {v, nil}, "no TypeMeta or scheme": {v, &Database{}}} {
		if _, err := validate.NewAdapter[*Database, []string](tc.v).ValidateCreate(t.Context(), tc.obj); getAdapterCode(err) != http.StatusInternalServerError {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAdapterWithRequest(t *testing.T) {
	v := mustNewValidator(formatPolicy("match: {excludedUsers: [admin], excludedGroups: [admins]}, " + oneToFour))
	// An owner reference exempts nothing in admission.
	obj := toTyped(withMetadata(newWorkload("ReplicaSet", 9), "ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]"))
	for _, tc := range []struct {
		username, group string
		err             error
		isAllowed       bool
	}{
		{"admin", "users", nil, true}, {"developer", "admins", nil, true}, {"system:kube-controller-manager", "users", nil, true},
		{"developer", "users", nil, false}, {"admin", "admins", errUnreachable, false},
	} {
		adapter := validate.NewAdapter[*appsv1.ReplicaSet, adapterWarnings](v).WithRequest(func(context.Context) (req adapterRequest, _ error) {
			req.UserInfo.Username, req.UserInfo.Groups = tc.username, []string{tc.group}
			return req, tc.err
		})
		if _, err := adapter.ValidateCreate(t.Context(), obj.(*appsv1.ReplicaSet)); (err == nil) != tc.isAllowed {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

// zeroOmittingDatabase has the count field that kubebuilder users often write.
type zeroOmittingDatabase struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size int32 `json:"size,omitempty"`
	} `json:"spec"`
}

func (d *zeroOmittingDatabase) DeepCopyObject() runtime.Object { return new(*d) }

func TestAdapterTellsZeroFromOmitted(t *testing.T) {
	v := mustNewValidator(formatPolicy(oneToFour) + databaseKind)
	newDatabase := func(spec string) (raw runtime.RawExtension, obj *zeroOmittingDatabase) {
		if spec != "" {
			raw.Raw = []byte(`{"apiVersion":"example.com/v1","kind":"Database","metadata":{"name":"db","creationTimestamp":"2026-01-02T03:04:05Z"},"spec":` + spec + "}")
			utilruntime.Must(json.Unmarshal(raw.Raw, &obj))
		}
		return raw, obj
	}
	for _, tc := range []struct {
		name, spec, oldSpec  string
		isModified, isDenied bool
		warningCount         int
	}{
		{name: "omitted", spec: `{}`},
		{name: "zero", spec: `{"size":0}`, isDenied: true},
		{name: "to zero", spec: `{"size":0}`, oldSpec: `{"size":2}`, isDenied: true},
		{name: "unchanged zero", spec: `{"size":0}`, oldSpec: `{"size":0}`, warningCount: 1},
		{name: "another object than the request's", spec: `{"size":0}`, isModified: true},
	} {
		var req adapterRequest
		var obj, old *zeroOmittingDatabase
		req.Object, obj = newDatabase(tc.spec)
		if req.OldObject, old = newDatabase(tc.oldSpec); tc.isModified {
			obj.Name = "other"
		}
		adapter := validate.NewAdapter[*zeroOmittingDatabase, adapterWarnings](v).WithRequest(func(context.Context) (adapterRequest, error) { return req, nil })
		warnings, err := adapter.ValidateUpdate(t.Context(), old, obj)
		if (err != nil) != tc.isDenied || err != nil && getAdapterCode(err) != http.StatusForbidden || len(warnings) != tc.warningCount {
			t.Errorf("%s: got the warnings %q and the error %v", tc.name, warnings, err)
		}
	}
}
