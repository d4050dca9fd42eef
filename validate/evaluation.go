package validate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/lookup"
	"github.com/kubevet/kubevet/internal/match"
	"github.com/kubevet/kubevet/internal/object"
)

// evaluation is the state of validating one object, typed, unstructured or JSON. Evaluations are pooled, so that a
// passing one allocates nothing.
type evaluation struct {
	evaluationState
	lookups              lookup.Cache
	newBuffer, oldBuffer object.Object
	// rewritingRules are those whose fallbacks planRewrite could use.
	rewritingRules []*binding
}

type evaluationState struct {
	v           *Validator
	ctx         context.Context
	request     match.Request
	inAdmission bool

	// kind is the object's or, if isScale, its parent's. reader reads the object and the old one.
	kind    *kindRules
	isScale bool
	version string
	reader  *object.Reader

	source, oldSource object.Source
	object            *object.Object
	// old is read from oldSource only when a finding needs it.
	old       *object.Object
	oldErr    error
	isOldRead bool
	// target is the workload that a Scale or an autoscaler resizes.
	target workloadRef
	// skipsWarnRules is true if a field that only such rules read is unreadable.
	skipsWarnRules bool

	report
	memo evaluationMemo
}

type workloadRef struct {
	kind          *kindRules
	version, name string
}

var (
	scaleReader      = object.NewReader(kind.Scale, object.Replicas)
	namedScaleReader = object.NewReader(kind.Scale, object.Replicas|object.NoMetadata)
	namespaceReader  = object.NewReader(kind.Namespace, object.Labels)
)

// newEvaluation returns an evaluation, which the caller must release. v must come from New.
func (v *Validator) newEvaluation(ctx context.Context) *evaluation {
	e, isReused := v.evaluations.Get().(*evaluation)
	if !isReused {
		e = new(evaluation)
	}
	e.v, e.ctx, e.object = v, ensureContext(ctx), &e.newBuffer
	e.lookups.Reset(e.ctx, &v.client)
	return e
}

// ensureContext replaces a nil ctx, on which callers' functions would panic.
func ensureContext(ctx context.Context) context.Context {
	if ctx == nil {
		return context.Background()
	}
	return ctx
}

func (e *evaluation) release() {
	pool := &e.v.evaluations
	if e.evaluationState = (evaluationState{}); !e.newBuffer.IsLarge() && !e.oldBuffer.IsLarge() {
		pool.Put(e)
	}
}

// getBindings returns the rules for the object or its Scale.
func (e *evaluation) getBindings() []binding {
	if e.isScale {
		return e.kind.scaleRules
	}
	return e.kind.objectRules
}

// setIdentity completes the evaluation's state once the object is read.
func (e *evaluation) setIdentity() {
	if !e.kind.ClusterScoped {
		e.request.Namespace = e.object.Namespace
	}
	// The API server gives a Namespace its own name as the request's namespace.
	if e.kind.GroupKind == kind.Namespace.GroupKind {
		e.object.Namespace, e.request.Namespace = e.object.Name, e.object.Name
	}
	if e.isScale {
		e.target = workloadRef{e.kind, e.version, e.object.Name}
	}
}

// evaluateRules runs every rule that matches.
func (e *evaluation) evaluateRules() {
	if e.isScale {
		e.evaluateBindings(e.kind.scaleRules, check.validateResize)
		return
	}
	e.evaluateBindings(e.kind.objectRules, check.validateObject)
	if e.selectAutoscalerTarget() {
		e.evaluateBindings(e.target.kind.autoscalerRules, check.validateResize)
	}
}

// selectAutoscalerTarget sets e.target, and reports whether the object is an autoscaler of a known kind.
func (e *evaluation) selectAutoscalerTarget() bool {
	a := e.object.Autoscaler
	if a == nil {
		return false
	}
	i := slices.IndexFunc(e.v.kinds, func(k *kindRules) bool { return a.Targets(k.GroupKind) })
	if i >= 0 {
		e.target = workloadRef{e.v.kinds[i], a.Target.Version, a.TargetName}
	}
	return i >= 0
}

func (e *evaluation) evaluateBindings(bindings []binding, validate func(check, *evaluation)) {
	for i := range bindings {
		b := &bindings[i]
		if len(b.checks) == 0 || !e.mayMatch(b.rule) || e.skipsWarnRules && !b.enforces() || e.isReportFull(b.enforces()) {
			continue
		}
		e.beginRule(b.rule)
		for _, c := range b.checks {
			e.check, e.exemption = c, exemptionUnknown
			validate(c, e)
		}
		if len(e.findings) > e.ruleStart || e.ruleErr != nil {
			e.finishRule()
		}
	}
}

// readOldObject returns the old object, or nil for a create or if it is unreadable.
func (e *evaluation) readOldObject() *object.Object {
	if e.isOldRead || e.oldSource.IsAbsent() {
		return e.old
	}
	e.isOldRead = true
	if err := e.reader.Read(&e.oldBuffer, e.oldSource, e.version); err == nil {
		e.old, e.oldBuffer.Namespace = &e.oldBuffer, e.object.Namespace
	} else if !e.reader.Kind.Declared {
		// A CRD's schema may permit what the policy's paths do not expect, and such an object must remain fixable.
		e.oldErr = fmt.Errorf("cannot read the old %s: %w", e.reader.Kind.Kind, err)
	}
	return e.old
}

// requireOldObject is readOldObject for a rule whose result depends on the old object.
func (e *evaluation) requireOldObject() *object.Object {
	old := e.readOldObject()
	e.failRule(e.oldErr)
	return old
}

// getTarget returns the workload that is resized, or nil if it is absent or the lookup fails.
func (e *evaluation) getTarget() (*object.Object, error) {
	return e.lookups.Get(e.target.kind.getReader(0), e.target.version, e.object.Namespace, e.target.name)
}

// getScaleReplicas returns the count that a Scale requests.
func (e *evaluation) getScaleReplicas() int32 {
	replicas, _ := e.object.Components[0].GetReplicas()
	return replicas
}

// getOldScaleReplicas returns the count of the old Scale, which old must be, or nil if there is none.
func (e *evaluation) getOldScaleReplicas(old *object.Object) *int32 {
	if old == nil {
		return nil
	}
	replicas := cmp.Or(old.Components[0].Replicas, old.Components[0].Paths.DefaultReplicas)
	// The API server also gives 0 for a custom object that omits its count, so scaling that to 0 would pass as no change.
	// A failed lookup must not deny what may be no change at all.
	if *replicas == 0 && e.kind.IsCustomResource() {
		if parent, _ := e.getTarget(); parent != nil {
			for _, c := range parent.Components {
				if c.Paths.Scaled && c.Replicas == nil {
					return c.Paths.DefaultReplicas
				}
			}
		}
	}
	return replicas
}

// getNamespaceLabels returns nil if they are not known.
func (e *evaluation) getNamespaceLabels() (map[string]string, error) {
	namespace, err := e.lookups.Get(namespaceReader, "", "", e.object.Namespace)
	if namespace == nil {
		return nil, err
	}
	return getKnownLabels(namespace), nil
}

func (e *evaluation) getResult() Result {
	if e.kind == nil {
		return Result{}
	}
	return Result{Kind: e.kind.GroupKind, Namespace: e.request.Namespace, Name: cmp.Or(e.object.Name, e.object.GenerateName), Findings: e.findings}
}
