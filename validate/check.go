package validate

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/text"
)

// Check validates an object, typed or unstructured, as it is. It rewrites nothing; where a fallback class would apply,
// the finding says so.
//
// The object is identified by its Go type, then its TypeMeta, then the scheme of [WithScheme]. A kind that no rule
// covers passes. A ReplicaSet with a controller owner passes, since that is validated instead. A list is an error, as is a
// Scale: see [Validator.CheckScale]. With an error, the Result holds only the findings that were certain anyway.
func (v *Validator) Check(ctx context.Context, obj runtime.Object) (Result, error) {
	return v.CheckUpdate(ctx, obj, nil)
}

// CheckUpdate is [Validator.Check] for an object that replaces old. A violation that old has too only warns.
// A nil old means a create.
func (v *Validator) CheckUpdate(ctx context.Context, obj, old runtime.Object) (Result, error) {
	if v.listKinds() == nil {
		return Result{}, errNotCompiled
	}
	e := v.newEvaluation(ctx)
	defer e.release()
	if e.loadObject(obj, old) {
		if e.evaluateRules(); len(e.findings) > 0 {
			e.noteRewrites()
		}
	}
	return e.getResult(), e.err
}

// CheckScale validates a write to the /scale subresource of the resource parent, such as apps/v1 deployments. The
// Scale's namespace and name are the parent's. A resource that the policy does not know passes.
func (v *Validator) CheckScale(ctx context.Context, parent schema.GroupVersionResource, s, old *autoscalingv1.Scale) (Result, error) {
	switch {
	case v.listKinds() == nil:
		return Result{}, errNotCompiled
	case s == nil:
		return Result{}, kind.ErrNil
	case parent.Resource == "" || parent.Resource != strings.ToLower(parent.Resource):
		return Result{}, fmt.Errorf("the Scale's parent must be a resource, such as deployments, not %s", text.Quote(parent.Resource))
	}
	k := v.byResource[parent.GroupResource()]
	if k == nil {
		return Result{}, nil
	}
	e := v.newEvaluation(ctx)
	defer e.release()
	e.kind, e.version, e.isScale, e.reader = k, parent.Version, true, scaleReader
	if e.source.Object = s; old != nil {
		e.oldSource.Object = old
	}
	e.object.ReadTyped(s)
	e.setIdentity()
	e.evaluateRules()
	return e.getResult(), e.err
}

// loadObject reads obj, and reports whether there is something to validate.
func (e *evaluation) loadObject(obj, old runtime.Object) bool {
	var gvk schema.GroupVersionKind
	isRead := !kind.IsNil(obj) && e.object.ReadTyped(obj)
	if isRead {
		gvk = e.object.Kind.WithVersion(e.object.Version)
	} else if gvk, e.err = e.v.identify(obj); e.err != nil {
		return false
	}
	k := e.v.byGroupKind[gvk.GroupKind()]
	if k == nil && gvk.GroupKind() == kind.Scale.GroupKind {
		e.fail(errors.New("a Scale does not name its parent; use CheckScale"))
	}
	if k == nil || len(k.objectRules) == 0 {
		return false
	}
	e.kind, e.version, e.reader = k, gvk.Version, k.getReader(0)
	if e.source.Object = obj; !kind.IsNil(old) {
		e.oldSource.Object = old
		if oldKind, err := e.v.identify(old); err != nil {
			e.fail(fmt.Errorf("the old object: %w", err))
		} else if oldKind.GroupKind() != k.GroupKind {
			e.fail(fmt.Errorf("the old object is a %T, and not a %s like the new one", old, k.Kind))
		}
	}
	isRead = isRead || e.readObject()
	e.setIdentity()
	// An audit would otherwise report every old revision of a Deployment.
	return isRead && e.err == nil && (e.inAdmission || !kind.IsControlledReplicaSet(k.Kind, e.object.Owners))
}

func (v *Validator) identify(obj runtime.Object) (schema.GroupVersionKind, error) {
	if len(v.byGoType) > 0 && !kind.IsNil(obj) {
		if gvk, isRegistered := v.byGoType[reflect.TypeOf(obj)]; isRegistered {
			return gvk, nil
		}
	}
	return kind.Identify(obj, v.scheme)
}

// readObject reads e.source, and reports whether some rule can validate it.
func (e *evaluation) readObject() bool {
	cause := e.reader.Read(e.object, e.source, e.version)
	if cause == nil {
		return true
	}
	err, fields, isEnforced := fmt.Errorf("cannot read the %s: %w", e.reader.Kind.Kind, cause), e.reader.Fields, true
	if e.inAdmission {
		fields, isEnforced = e.getEnforcedFields()
	}
	// A CRD's schema may permit what the policy's paths do not expect. Rejecting every update of such an object would
	// block the removal of its finalizers.
	if e.reader.Kind.Declared && !errors.Is(cause, object.ErrKind) &&
		object.AreEqualAt(e.source, e.oldSource, e.kind.getReader(object.Replicas|object.Pods|object.Claims).Paths...) {
		e.findings = append(e.findings, e.newRequestAdvice("unchanged, but cannot be read: "+cause.Error()))
		return false
	}
	if isEnforced && !e.isScale && fields != e.reader.Fields {
		e.reader = e.kind.getExactReader(fields)
		e.skipsWarnRules = e.reader.Read(e.object, e.source, e.version) == nil
	}
	if isEnforced && !e.skipsWarnRules {
		e.fail(err)
		return false
	}
	e.findings = append(e.findings, e.newRequestAdvice("not validated by the rules that only warn: "+err.Error()))
	return isEnforced
}

// getEnforcedFields returns the fields that the rules which may deny the request read, and whether there is such a rule.
func (e *evaluation) getEnforcedFields() (fields object.FieldSet, isEnforced bool) {
	for _, b := range e.getBindings() {
		if b.enforces() && b.MatchesRequest(&e.request) {
			fields, isEnforced = fields|b.fields|e.kind.fields&object.Owners, true
		}
	}
	return fields, isEnforced
}
