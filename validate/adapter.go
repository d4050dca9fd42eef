package validate

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/kubevet/kubevet/internal/match"
	"github.com/kubevet/kubevet/internal/object"
)

// Adapter is a controller-runtime admission.Validator[T], where W is admission.Warnings:
//
//	validate.NewAdapter[*Database, admission.Warnings](v).WithRequest(admission.RequestFromContext)
//
// It does not see /scale, and cannot patch or set audit annotations: serve [Validator.AdmitHandler] and
// [Validator.MutateHandler] for those.
type Adapter[T runtime.Object, W ~[]string] struct {
	v *Validator
	// getRequest is nil, or returns nil, if the request is unknown.
	getRequest func(context.Context) *admissionv1.AdmissionRequest
}

// NewAdapter returns the Adapter of a validator.
func NewAdapter[T runtime.Object, W ~[]string](v *Validator) Adapter[T, W] {
	return Adapter[T, W]{v: v}
}

// WithRequest returns an Adapter that takes the requester from fromContext, which is controller-runtime's
// admission.RequestFromContext. Without it, or if it fails, there is no requester, so excludedUsers, excludedGroups and
// the controllers' exemptions exclude nobody. The request also tells a count of 0 from an omitted one, which an integer
// field with omitempty cannot.
func (a Adapter[T, W]) WithRequest[R any, P interface {
	*R
	DeepCopy() *admissionv1.AdmissionRequest
}](fromContext func(context.Context) (R, error)) Adapter[T, W] {
	if fromContext != nil {
		a.getRequest = func(ctx context.Context) *admissionv1.AdmissionRequest {
			if req, err := fromContext(ctx); err == nil {
				return P(&req).DeepCopy()
			}
			return nil
		}
	}
	return a
}

// ValidateCreate validates a new object. The error is an [apierrors.StatusError]: 403 for a denial, and 500 if the
// object could not be validated.
func (a Adapter[T, W]) ValidateCreate(ctx context.Context, obj T) (W, error) {
	return a.validate(ctx, admissionv1.Create, obj, nil)
}

// ValidateUpdate is ValidateCreate for an object that replaces old, which comes first as in controller-runtime.
func (a Adapter[T, W]) ValidateUpdate(ctx context.Context, old, obj T) (W, error) {
	return a.validate(ctx, admissionv1.Update, obj, old)
}

// ValidateDelete allows every deletion.
func (Adapter[T, W]) ValidateDelete(context.Context, T) (W, error) { return nil, nil }

func (a Adapter[T, W]) validate(ctx context.Context, operation admissionv1.Operation, obj, old runtime.Object) (W, error) {
	if a.v.listKinds() == nil {
		return nil, apierrors.NewInternalError(errNotCompiled)
	}
	var req admissionv1.AdmissionRequest
	if a.getRequest != nil {
		req = *cmp.Or(a.getRequest(ensureContext(ctx)), &req)
	}
	req.Operation = operation
	admit := func(v *Validator) Decision { return v.evaluateObject(ctx, &req, obj, old) }
	decision := admit(a.v)
	a.v.applyAlternate(&decision, admit)
	a.v.observe(ctx, &decision)
	if !decision.Response.Allowed {
		return decision.Response.Warnings, &apierrors.StatusError{ErrStatus: *decision.Response.Result}
	}
	return decision.Response.Warnings, nil
}

// evaluateObject validates obj and old in place of the objects of req.
func (v *Validator) evaluateObject(ctx context.Context, req *admissionv1.AdmissionRequest, obj, old runtime.Object) Decision {
	e := v.newEvaluation(ctx)
	defer e.release()
	// Unlike Check, admission must not trust an owner reference.
	e.inAdmission = true
	e.request = match.Request{Username: req.UserInfo.Username, Groups: req.UserInfo.Groups}
	decision := Decision{Operation: req.Operation, Username: req.UserInfo.Username, DryRun: req.DryRun != nil && *req.DryRun}
	if e.loadObject(obj, old) && e.rereadOmittedCounts(req) && !v.isReplicaSetController(e.kind, decision.Username) {
		e.evaluateRules()
		e.noteTruncation()
	}
	decision.Result, decision.Err, decision.hasFailedLookup = e.getResult(), e.err, e.lookups.HasFailed()
	if e.kind != nil {
		decision.Resource = e.kind.GroupResource().WithVersion(e.version)
	}
	if decision.Response = newAdmissionResponse("", decision.Result, e.err, nil); e.kind == nil && e.err != nil {
		decision.Response.Result = newErrorStatus(e.err.Error(), true)
	}
	return decision
}

// rereadOmittedCounts reads the request's JSON in place of a Go value that omits a count, since omitempty also omits 0.
// It reports whether there is still something to validate.
func (e *evaluation) rereadOmittedCounts(req *admissionv1.AdmissionRequest) bool {
	omitsCount := func(c *object.Component) bool { return c.Paths.Replicas != nil && c.Replicas == nil }
	if !e.kind.Declared || !slices.ContainsFunc(e.object.Components, omitsCount) || !decodesTo(req.Object.Raw, e.source.Object) {
		return true
	}
	if e.source = object.NewSource(req.Object); decodesTo(req.OldObject.Raw, e.oldSource.Object) {
		e.oldSource = object.NewSource(req.OldObject)
	}
	isRead := e.readObject()
	e.setIdentity()
	return isRead
}

// decodesTo reports whether obj is what data decodes to. A caller may pass another object than the request's.
func decodesTo(data []byte, obj runtime.Object) bool {
	if len(data) == 0 || reflect.ValueOf(obj).Kind() != reflect.Pointer {
		return false
	}
	decoded := newZeroObject(reflect.TypeOf(obj))
	if kjson.UnmarshalCaseSensitivePreserveInts(data, decoded) != nil {
		return false
	}
	decoded.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	return reflect.DeepEqual(decoded, obj)
}
