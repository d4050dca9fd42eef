package validate

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

func (c *antiAffinityCheck) validateResize(e *evaluation) {
	if e.isScale {
		c.validateScale(e)
	} else if c.dependsOnTemplate(e.object.Autoscaler.MaxReplicas) {
		c.validateAutoscaler(e)
	}
}

func isScaledPods(c *object.Component) bool { return c.Paths.Scaled && c.Paths.HasReplicatedPods() }

// passesAt reports whether the Scale's parent is known to pass at a count, so that the old count does not matter.
func (c *antiAffinityCheck) passesAt(e *evaluation, replicas int32) bool {
	parent, _ := e.getTarget()
	return parent != nil && !slices.ContainsFunc(parent.Components, func(component *object.Component) bool {
		if !isScaledPods(component) {
			return false
		}
		var pods affinity.Pods
		_, advice := fillPods(e, &pods, parent, component)
		errs, warnings := c.getRule(e).ValidateResize(&pods, replicas, replicas)
		return component.Paused || len(advice)+len(errs)+len(warnings) > 0
	})
}

func (c *antiAffinityCheck) validateScale(e *evaluation) {
	to := e.getScaleReplicas()
	if c.rule.Covers(to) && c.passesAt(e, to) {
		return
	}
	from := ptr.Deref(e.getOldScaleReplicas(e.requireOldObject()), 0)
	if !c.dependsOnTemplate(to) && !c.rule.Covers(from) {
		return
	}
	// A denial would keep fewer replicas running, and the workload was validated at its autoscalers' bounds.
	if isAutoscalerController(e.request.Username) && e.lookups.CanList() {
		if _, err := e.lookups.ListAutoscalers(e.v.autoscalerReaders, e.kind.GroupKind, e.object.Namespace, e.object.Name); err == nil {
			e.exemption = exempt
		}
	}
	parent := e.getScaleParent(to > from && c.dependsOnTemplate(to), c.resizeReasons)
	if parent == nil {
		if _, err := e.getTarget(); to < from && c.dependsOnTemplate(to) && e.deniesExisting() {
			e.failRule(err)
		}
		return
	}
	for _, component := range parent.Components {
		if isScaledPods(component) {
			if c.dependsOnTemplate(to) {
				c.validateReplicaRange(e, parent, component, from, to, to)
			}
			c.validateThresholdCrossing(e, parent, component, from, to)
		}
	}
}

func (c *antiAffinityCheck) validateAutoscaler(e *evaluation) {
	a, old := e.object.Autoscaler, e.requireOldObject()
	if old != nil && !a.SameTarget(old.Autoscaler) {
		old = nil
	}
	target, err := e.getTarget()
	switch raisesMaximum := old == nil || a.MaxReplicas > old.Autoscaler.MaxReplicas; {
	case target != nil:
		for _, component := range target.Components {
			if !isScaledPods(component) {
				continue
			}
			replicas, _ := component.GetReplicas()
			from := replicas
			if old != nil {
				from = old.Autoscaler.MaxReplicas
			}
			c.validateReplicaRange(e, target, component, from, ptr.Deref(a.MinReplicas, 1), a.MaxReplicas)
			// The autoscaler's controller is exempt, so the write of the autoscaler is denied instead.
			if component.Paused && !c.rule.Covers(max(from, replicas)) && c.rule.Covers(a.MaxReplicas) {
				addRolloutPaused(e, e.kind.Autoscaler.MaxReplicas.Field, a.MaxReplicas)
			}
		}
	case err != nil && (raisesMaximum || e.deniesExisting()):
		e.failRule(err)
	case raisesMaximum:
		// Helm may create the autoscaler first.
		e.addFinding(violation.Invalid(ReasonParentUnknown, fieldpath.String(e.kind.Autoscaler.TargetRef.Field), text.Short(a.TargetName),
			"the spread depends on "+e.lookups.DescribeAbsent(e.target.kind.Kind.Kind, a.TargetName, nil)+"; it is validated when that is created or scaled"), SeverityAdvice)
	}
}

// findResizeViolations validates a component's pods on the way from one replica count to any from low to high.
func (c *antiAffinityCheck) findResizeViolations(e *evaluation, o *object.Object, component *object.Component, from, low, high int32) (errs, warnings field.ErrorList, err error) {
	var pods affinity.Pods
	suffix, advice := fillPods(e, &pods, o, component)
	if advice != nil {
		return nil, advice, nil
	}
	pods.Replicas = from
	validate := func() (errs, warnings field.ErrorList) { return c.getRule(e).ValidateResize(&pods, low, high) }
	if errs, warnings = validate(); len(errs)+len(warnings) > 0 {
		errs, warnings, err = resolveNamespace(e, &pods, nil, errs, warnings, validate)
		appendDetail(cmp.Or(suffix, " (in "+o.Kind.Kind+" "+text.Quote(o.Name)+")"), errs, warnings)
	}
	return errs, warnings, err
}

func (c *antiAffinityCheck) validateReplicaRange(e *evaluation, o *object.Object, component *object.Component, from, low, high int32) {
	errs, warnings, err := c.findResizeViolations(e, o, component, from, low, high)
	e.failRule(err)
	e.addComponentFindings(component, errs, warnings)
}

// validateThresholdCrossing validates a change of replica count that crosses the rule's minReplicas.
func (c *antiAffinityCheck) validateThresholdCrossing(e *evaluation, o *object.Object, component *object.Component, from, to int32) {
	path := component.Paths.Replicas.Field
	if e.isScale {
		path = fieldpath.Replicas
	}
	switch before, after := c.rule.Covers(from), c.rule.Covers(to); {
	case !before && after && component.Paused:
		addRolloutPaused(e, path, to)
	case before && !after && !e.isExempt():
		errs, _, _ := c.findResizeViolations(e, o, component, to, from, from)
		if i := slices.IndexFunc(errs, func(err *field.Error) bool { return e.rule.denies(err.Origin) }); i >= 0 {
			e.addComponentFindings(component, nil, field.ErrorList{violation.Invalid(ReasonScaleUpWillBeDenied, fieldpath.String(path), to,
				"scaling back to "+text.Int(from)+" will be denied with "+errs[i].Origin+" at "+errs[i].Field+"; fix that first")})
		}
	}
}

func addRolloutPaused(e *evaluation, path *field.Path, replicas int32) {
	e.addFindings(field.ErrorList{violation.Invalid(ReasonRolloutPaused, fieldpath.String(path), replicas,
		"a paused Deployment scales the pods of its previous template, which cannot be validated; resume the rollout first")}, nil)
}

// validateAtAutoscalerBounds validates a workload at the counts that its autoscalers may set, because their
// controller's writes only warn. It stops at the first denial, and repeats no warning of the findings from index start.
func (c *antiAffinityCheck) validateAtAutoscalerBounds(e *evaluation, component *object.Component, start int) {
	autoscalers, err := e.lookups.ListAutoscalers(e.v.autoscalerReaders, e.kind.GroupKind, e.object.Namespace, e.object.Name)
	if err != nil {
		e.addNotChecked(err)
	}
	for _, a := range autoscalers {
		// Beside the maximum, a maxSkew may be too large for the first count that the rule covers.
		for _, replicas := range []int32{a.MaxReplicas, min(a.MaxReplicas, max(a.MinReplicas, cmp.Or(c.rule.MinReplicas, affinity.DefaultMinReplicas)))} {
			errs, warnings, err := c.validatePods(e, e.object, component, nil, replicas, true)
			if len(errs) == 0 && err == nil {
				continue
			}
			if e.requireOldObject() != nil {
				old, _ := e.findOldComponent(component)
				errs, warnings, err = c.validatePods(e, e.object, component, old, replicas, true)
			}
			appendDetail(" (at "+text.Int(replicas)+" replicas, which "+a.Kind+" "+text.Quote(a.Name)+" may set)", errs, warnings)
			e.failRule(err)
			e.addComponentFindings(component, errs, warnings)
			if removeRepeatedWarnings(e, start); hasDenial(e.findings[start:]) {
				return
			}
		}
	}
}

func hasDenial(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == SeverityDeny })
}

// removeRepeatedWarnings keeps, of the findings from index start, the first warning with each reason and field.
func removeRepeatedWarnings(e *evaluation, start int) {
	seen := map[[2]string]bool{}
	kept := slices.DeleteFunc(e.findings[start:], func(f Finding) bool {
		key := [2]string{f.Error.Origin, f.Error.Field}
		isRepeated := seen[key]
		seen[key] = true
		return isRepeated && f.Severity != SeverityDeny
	})
	e.findings = e.findings[:start+len(kept)]
}
