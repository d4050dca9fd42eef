package validate

import (
	"context"
	"net/http"
	"slices"

	"github.com/kubevet/kubevet/internal/review"
)

// WithAlternate also admits the writes that alternate admits, for the duration of a policy change. The API server mutates
// and validates a write in separate calls, which may reach replicas with different policies. While lookups succeed, no
// write that both policies accept fails if every replica completes each of these steps before any starts the next:
//
//  1. the old policy, with the new one as its alternate;
//  2. the new policy, with the old one as its alternate;
//  3. the new policy alone.
//
// During steps 1 and 2, register the webhooks and grant the lookups of both validators.
//
// If only alternate admits a request, the denials become warnings that say so. If alternate fails, or a failed lookup
// keeps one of its deny rules from being evaluated, the request stays denied. Patches come from the Validator's own policy,
// and are omitted if that would deny the patched object while alternate admits the unpatched one.
//
// The option affects only Admit, Mutate, their handlers and an [Adapter]. The observers and the alternate of alternate are
// not called. A nil alternate means none.
func WithAlternate(alternate *Validator) Option {
	return func(v *Validator) { v.alternate = alternate }
}

func (d *Decision) isDenied() bool {
	return !d.Response.Allowed && d.Response.Result.Code == http.StatusForbidden
}

// isCertainlyAllowed reports whether d, a decision of v, allows its request whatever its failed lookups would have returned.
// Under a deny rule, some failures give only advice, and step 3 may have revoked the permission for the lookup.
func (v *Validator) isCertainlyAllowed(d Decision) bool {
	isOfDenyRule := func(f Finding) bool {
		return slices.ContainsFunc(v.rules, func(r *rule) bool { return r.name == f.Rule && r.enforces() })
	}
	return d.Response.Allowed && (!d.hasFailedLookup || !slices.ContainsFunc(d.Result.Findings, isOfDenyRule))
}

// applyAlternate turns the denials of d into warnings if admit, called with the alternate, allows the same request.
func (v *Validator) applyAlternate(d *Decision, admit func(*Validator) Decision) {
	if v.alternate == nil || !d.isDenied() || !v.alternate.isCertainlyAllowed(admit(v.alternate)) {
		return
	}
	for i := range d.Result.Findings {
		if f := &d.Result.Findings[i]; f.Severity == SeverityDeny {
			f.Severity = SeverityWarn
			f.Error.Detail += " (admitted only because the alternate policy allows it)"
		}
	}
	d.Response = newAdmissionResponse(d.Response.UID, d.Result, d.Err, nil)
}

// omitHarmfulPatch removes from d a patch that does not make the object valid, if the alternate admits the object as it is.
// The object may be another replica's rewrite, which the patch could leave valid under neither policy.
func (v *Validator) omitHarmfulPatch(ctx context.Context, req *review.Request, d *Decision) {
	if v.alternate == nil || d.Response.Patch == nil || !v.alternate.isCertainlyAllowed(v.alternate.evaluateRequest(ctx, req, false)) {
		return
	}
	patched := *req
	var err, oldErr error
	patched.Object, err = req.Object.ApplyPatch(d.Response.Patch)
	// Some rules compare the two objects' text, so both need the same order of members.
	patched.OldObject, oldErr = req.OldObject.ApplyPatch(nil)
	if patched.Decoded, patched.Reader = nil, nil; err != nil || oldErr != nil {
		return
	}
	if own := v.evaluateRequest(ctx, &patched, false); own.isDenied() {
		d.Result.Findings = nil
		d.Response = newAdmissionResponse(req.UID, d.Result, nil, nil)
	}
}
