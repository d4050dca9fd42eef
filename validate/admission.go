package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/kubevet/kubevet/internal/match"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/review"
	"github.com/kubevet/kubevet/internal/text"
)

// MaxReviewBytes is the size of the largest body that the handlers read, 7 MiB: enough for two objects at the API
// server's own limit of 3 MiB, and the review's other fields.
const MaxReviewBytes = review.MaxBodyBytes

// Admit responds to a request to a validating webhook. It never patches.
//
// A violation is denied with code 403, and an object that cannot be read with 400. A lookup that fails gives 500,
// unless the request is denied anyway. Deletes and connects are allowed, as are subresources other than scale and a
// PersistentVolumeClaim's status, and the ReplicaSet writes of Deployment and custom controllers.
func (v *Validator) Admit(ctx context.Context, req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	if req == nil {
		return newErrorResponse("", review.ErrNoRequest)
	}
	return v.respond(ctx, review.NewRequest(req), false)
}

// Mutate responds to a request to a mutating webhook. Its patch replaces forbidden storage classes by their fallbacks, or
// the HorizontalPodAutoscaler controller's replica count by the nearest allowed one, with a warning for each change.
// It never denies on policy: that is for [Validator.Admit], which runs after it.
func (v *Validator) Mutate(ctx context.Context, req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	if req == nil {
		return newErrorResponse("", review.ErrNoRequest)
	}
	return v.respond(ctx, review.NewRequest(req), true)
}

// AdmitHandler serves [Validator.Admit] over HTTP, for AdmissionReviews of v1 and v1beta1.
//
// A decision comes with HTTP 200, as does the denial of an object that cannot be read. A lookup that fails gives
// HTTP 500, so that the webhook's failurePolicy decides. A body that is not a review gives 400, one above
// [MaxReviewBytes] 413, and another media type than JSON 415. Every status but 200 has its cause as text.
func (v *Validator) AdmitHandler() http.Handler { return v.newHandler(false) }

// MutateHandler serves [Validator.Mutate] over HTTP, in the same way as [Validator.AdmitHandler].
func (v *Validator) MutateHandler() http.Handler { return v.newHandler(true) }

func (v *Validator) newHandler(isMutating bool) http.Handler {
	return &review.Handler{
		SelectReader: func(req *review.Request) *object.Reader {
			if k, isScale := v.findRequestKind(req); k != nil {
				return selectReader(k, isScale, req)
			}
			return nil
		},
		Respond: func(ctx context.Context, req *review.Request) *admissionv1.AdmissionResponse {
			return v.respond(ctx, req, isMutating)
		},
	}
}

// mutation is a change to a request's object.
type mutation struct {
	patch []byte
	// findings are the advice that explains the patch.
	findings []Finding
}

func (v *Validator) respond(ctx context.Context, req *review.Request, isMutating bool) *admissionv1.AdmissionResponse {
	if v.listKinds() == nil {
		return newErrorResponse(req.UID, errNotCompiled)
	}
	decision := v.evaluateRequest(ctx, req, isMutating)
	if isMutating {
		v.omitHarmfulPatch(ctx, req, &decision)
	} else {
		v.applyAlternate(&decision, func(alternate *Validator) Decision { return alternate.evaluateRequest(ctx, req, false) })
	}
	v.observe(ctx, &decision)
	return decision.Response
}

func (v *Validator) evaluateRequest(ctx context.Context, req *review.Request, isMutating bool) Decision {
	e := v.newEvaluation(ctx)
	defer e.release()
	var m mutation
	switch isLoaded := e.loadRequest(req); {
	case !isMutating && isLoaded:
		e.evaluateRules()
		e.noteTruncation()
	case isMutating:
		// Each resource has at most one check that mutates it. The API server would drop most of a patch to /status.
		for _, t := range checkTypes {
			if isLoaded && t.mutate != nil && m.patch == nil && req.SubResource != "status" {
				m = t.mutate(e)
			}
		}
		e.findings = m.findings
	}
	result := e.getResult()
	return Decision{
		Mutating: isMutating, Operation: req.Operation, Resource: req.Resource, SubResource: req.SubResource, Username: req.Username, DryRun: req.DryRun,
		Result: result, Err: e.err, Response: newAdmissionResponse(req.UID, result, e.err, m.patch), hasFailedLookup: e.lookups.HasFailed(),
	}
}

// findRequestKind returns the kind whose object or Scale a request writes, or nil if no rule validates such requests.
func (v *Validator) findRequestKind(req *review.Request) (k *kindRules, isScale bool) {
	if v.listKinds() == nil || req.Operation != admissionv1.Create && req.Operation != admissionv1.Update {
		return nil, false
	}
	if k = v.byResource[req.Resource.GroupResource()]; k == nil {
		k = v.byGroupKind[req.Kind.GroupKind()]
	}
	switch {
	case k == nil:
	case req.SubResource == "scale" && len(k.scaleRules) > 0:
		return k, true
	case v.isReplicaSetController(k, req.Username):
	case len(k.objectRules) > 0 && (req.SubResource == "" || req.SubResource == "status" && k.hasStatus):
		return k, false
	}
	return nil, false
}

// selectReader returns the reader of a request's object. Reading a Scale's metadata would take a tenth of the time.
func selectReader(k *kindRules, isScale bool, req *review.Request) *object.Reader {
	switch {
	case !isScale:
		return k.getReader(0)
	case req.Name != "" && req.Namespace != "":
		return namedScaleReader
	}
	return scaleReader
}

// loadRequest reads a request's object, and reports whether there is something to validate.
func (e *evaluation) loadRequest(req *review.Request) bool {
	switch req.Operation {
	case admissionv1.Delete, admissionv1.Connect:
		return false
	case admissionv1.Update:
		e.oldSource = req.OldObject
	case admissionv1.Create:
	default:
		e.fail(fmt.Errorf("request.operation must be CREATE, UPDATE, DELETE or CONNECT, not %s", text.Quote(string(req.Operation))))
		return false
	}
	k, isScale := e.v.findRequestKind(req)
	if k == nil {
		if req.Resource.Resource == "" && e.v.byGroupKind[req.Kind.GroupKind()] == nil {
			e.fail(errors.New("request.resource is missing"))
		}
		return false
	}
	e.kind, e.version, e.isScale, e.reader = k, req.GetVersion(), isScale, selectReader(k, isScale, req)
	e.inAdmission, e.source, e.request = true, req.Object, match.Request{Username: req.Username, Groups: req.Groups}
	if !k.ClusterScoped {
		e.request.Namespace = req.Namespace
	}
	isMatched := slices.ContainsFunc(e.getBindings(), func(b binding) bool { return b.MatchesRequest(&e.request) })
	isRead := isMatched && req.Reader == e.reader && req.Decoded.Version == e.version
	if isRead {
		e.object = req.Decoded
	} else if isRead = isMatched && e.readObject(); !isRead {
		e.object.Name, e.object.GenerateName, e.object.Namespace = "", "", ""
	}
	e.object.Namespace, e.object.Name = cmp.Or(req.Namespace, e.object.Namespace), cmp.Or(req.Name, e.object.Name)
	e.setIdentity()
	return isRead
}
