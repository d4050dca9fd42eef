package validate

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

// Reason codes of the antiAffinity check that need more than a pod template. Package affinity exports the rest.
const (
	// ReasonRolloutPaused is a paused Deployment that scales up to a count at which its pods must spread.
	ReasonRolloutPaused = "rolloutPaused"
	// ReasonScaleUpWillBeDenied is the advice that a workload which does not spread cannot return to its old count.
	ReasonScaleUpWillBeDenied = "scaleUpWillBeDenied"
)

// spreadReasons are the reasons that a higher replica count alone can cause, under any settings.
var spreadReasons = []string{
	affinity.ReasonSpreadMissing, affinity.ReasonSelectorMissing, affinity.ReasonSelectorMismatch, affinity.ReasonNamespaceNotSelected,
	affinity.ReasonNamespaceUnknown, affinity.ReasonLabelKeysExcludeSiblings, affinity.ReasonTopologyKeyMismatch,
	affinity.ReasonMaxSkewTooLarge, affinity.ReasonSchedulerBypassed, affinity.ReasonSingleTopologyDomain,
}

var antiAffinityCheckType = &checkType{
	key: "antiAffinity",
	reasons: append([]string{
		affinity.ReasonSelectorInvalid, affinity.ReasonTermInvalid, affinity.ReasonSpreadNotRequired,
		affinity.ReasonTooFewDomains, affinity.ReasonRolloutBlocked, ReasonRolloutPaused,
	}, spreadReasons...),
	advice: []string{affinity.ReasonSpreadCountsOldRevision, affinity.ReasonSelectorNotExclusive, ReasonScaleUpWillBeDenied, ReasonParentUnknown},
	compile: func(c *compiler, from *Rule, path *field.Path) check {
		if from.AntiAffinity == nil {
			return nil
		}
		rule := *from.AntiAffinity
		c.errs = append(c.errs, rule.ValidateSettings(path)...)
		rule.TopologyKeys, rule.DomainCounts = slices.Clone(rule.TopologyKeys), maps.Clone(rule.DomainCounts)
		check := &antiAffinityCheck{rule: rule, resizeReasons: slices.Clip(spreadReasons)}
		if rule.Required {
			check.resizeReasons = append(check.resizeReasons, affinity.ReasonSpreadNotRequired)
		}
		if len(rule.DomainCounts) > 0 {
			check.resizeReasons = append(check.resizeReasons, affinity.ReasonTooFewDomains, affinity.ReasonRolloutBlocked)
		}
		return check
	},
}

type antiAffinityCheck struct {
	rule affinity.Rule
	// resizeReasons are those that a higher replica count alone can cause.
	resizeReasons []string
}

// templateRefKinds are the kinds whose pod template a custom object may refer to.
var templateRefKinds = []*kind.Kind{kind.Deployment, kind.ReplicaSet, kind.StatefulSet, kind.PodTemplate}

func (*antiAffinityCheck) getRequirements(k *kind.Kind) requirements {
	covers, isScaled := k.Has((*kind.Component).HasReplicatedPods)
	if hasPods, _ := k.Has((*kind.Component).HasPods); hasPods && !covers {
		return requirements{diagnostic: "has no effect on " + k.String() + ", whose pods have no replicasPath"}
	}
	if !covers {
		return requirements{}
	}
	needs := requirements{fields: object.Replicas | object.Pods, scale: isScaled, autoscalers: isScaled, lookups: []lookupRequirement{{kind: kind.Namespace}}}
	if isScaled {
		needs.lookups = []lookupRequirement{{kind: k}, {kind: kind.Namespace}, {kind: kind.HorizontalPodAutoscaler, list: true}}
	}
	if hasRef, _ := k.Has(func(c *kind.Component) bool { return c.TemplateRef != nil }); hasRef {
		for _, referenced := range templateRefKinds {
			needs.lookups = append(needs.lookups, lookupRequirement{kind: referenced, fields: object.Pods})
		}
	}
	return needs
}

func (c *antiAffinityCheck) getRule(e *evaluation) affinity.Rule {
	rule := c.rule
	rule.MaxFindings = e.getMaxFindings()
	return rule
}

// dependsOnTemplate reports whether a replica count can be a violation.
func (c *antiAffinityCheck) dependsOnTemplate(replicas int32) bool {
	return c.rule.Covers(replicas) || len(c.rule.DomainCounts) > 0 && replicas > 0
}

func (c *antiAffinityCheck) validateObject(e *evaluation) {
	start := len(e.findings)
	e.validateComponents((*kind.Component).HasReplicatedPods, func(o *object.Object, component, old *object.Component) (errs, warnings field.ErrorList, err error) {
		replicas, hasReplicas := component.GetReplicas()
		if !hasReplicas {
			return nil, nil, nil
		}
		return c.validatePods(e, o, component, old, replicas, false)
	})
	isDenied := hasDenial(e.findings[start:])
	for _, component := range e.object.Components {
		if replicas, hasReplicas := component.GetReplicas(); hasReplicas && component.Paths.HasReplicatedPods() {
			if component.Paths.Scaled && !isDenied && e.lookups.CanList() && (!c.rule.Covers(replicas) || len(c.rule.DomainCounts) > 0) {
				c.validateAtAutoscalerBounds(e, component, start)
			}
			if (component.Paused || !c.rule.Covers(replicas)) && e.readOldObject() != nil {
				if old, _ := e.findOldComponent(component); old != nil {
					from, _ := old.GetReplicas()
					c.validateThresholdCrossing(e, e.object, component, from, replicas)
				}
			}
		}
	}
}

// fillPods sets pods to those of a component of o. If they come from another workload's template, suffix names it. If
// that cannot be read, there is advice instead, and no template.
func fillPods(e *evaluation, pods *affinity.Pods, o *object.Object, c *object.Component) (suffix string, advice field.ErrorList) {
	o.FillPods(pods, c)
	pods.Namespace = e.object.Namespace
	ref := c.TemplateRef
	if c.Template != nil || ref == nil || ref.Name == "" {
		return "", nil
	}
	unknown := text.Quote(ref.Kind) + " " + text.Quote(ref.Name) + ", which is not a Deployment, ReplicaSet, StatefulSet or PodTemplate"
	// The API version is optional.
	if i := slices.IndexFunc(templateRefKinds, func(k *kind.Kind) bool {
		return k.Kind == ref.Kind && (ref.APIVersion == "" || k.Group == ref.GetKind().Group)
	}); i >= 0 {
		workload, err := e.lookups.Get(e.v.byGroupKind[templateRefKinds[i].GroupKind].getReader(object.Pods), "", pods.Namespace, ref.Name)
		if workload != nil {
			pods.Template, pods.Path = workload.Components[0].Template, workload.Components[0].Paths.Template.Field
			return " (in " + ref.Kind + " " + text.Quote(ref.Name) + ")", nil
		}
		unknown = e.lookups.DescribeAbsent(ref.Kind, ref.Name, err)
	}
	*pods = affinity.Pods{}
	return "", field.ErrorList{violation.Invalid(ReasonParentUnknown, fieldpath.String(c.Paths.TemplateRef.Field), text.Short(ref.Name), "the pod template is in "+unknown)}
}

// validatePods validates a component's pods at a replica count. With resizesOld, the old pods get that count too.
func (c *antiAffinityCheck) validatePods(e *evaluation, o *object.Object, component, old *object.Component, replicas int32, resizesOld bool) (errs, warnings field.ErrorList, err error) {
	var pods, oldBuffer affinity.Pods
	suffix, advice := fillPods(e, &pods, o, component)
	if advice != nil && c.dependsOnTemplate(replicas) {
		return nil, advice, nil
	}
	pods.Replicas = replicas
	var oldPods *affinity.Pods
	if old != nil {
		oldPods = &oldBuffer
		if _, _ = fillPods(e, oldPods, e.old, old); resizesOld {
			oldPods.Replicas = replicas
		}
	}
	rule := c.getRule(e)
	errs, warnings = rule.Validate(&pods, oldPods)
	if len(errs) > 0 || old != nil {
		errs, warnings, err = resolveNamespace(e, &pods, oldPods, errs, warnings, func() (errs, warnings field.ErrorList) { return rule.Validate(&pods, oldPods) })
		// An old term that is removed may have been valid, and then what is left is a new violation.
		if len(errs) == 0 && oldPods != nil && oldPods.NeedsNamespaceLabels() {
			if removed, _ := rule.Validate(oldPods, &pods); slices.ContainsFunc(removed, isNamespaceUnknown) {
				if _, err = e.getNamespaceLabels(); err != nil {
					warnings = nil
				}
			}
		}
		appendDetail(suffix, errs, warnings)
	}
	return errs, warnings, err
}

// resolveNamespace calls validate again with the Namespace's labels, if pods or old need them. A failed lookup is an
// error only if it could have changed a denial.
func resolveNamespace(e *evaluation, pods, old *affinity.Pods, errs, warnings field.ErrorList, validate func() (errs, warnings field.ErrorList)) (_, _ field.ErrorList, err error) {
	if !pods.NeedsNamespaceLabels() && !old.NeedsNamespaceLabels() {
		return errs, warnings, nil
	}
	if pods.NamespaceLabels, err = e.getNamespaceLabels(); pods.NamespaceLabels != nil {
		if old != nil {
			old.NamespaceLabels = pods.NamespaceLabels
		}
		errs, warnings = validate()
	}
	if err != nil && len(errs) > 0 && slices.ContainsFunc(slices.Concat(errs, warnings), isNamespaceUnknown) {
		return slices.DeleteFunc(errs, isSuppressedByValidTerm), nil, err
	}
	return errs, warnings, nil
}

func isNamespaceUnknown(err *field.Error) bool { return err.Origin == affinity.ReasonNamespaceUnknown }

func isSuppressedByValidTerm(err *field.Error) bool {
	return err.Origin != affinity.ReasonSchedulerBypassed && err.Origin != affinity.ReasonSelectorInvalid && err.Origin != affinity.ReasonTermInvalid
}

func (c *antiAffinityCheck) listReasons() []string {
	return append([]string{affinity.ReasonSelectorInvalid, affinity.ReasonTermInvalid, ReasonRolloutPaused, ReasonParentUnknown}, c.resizeReasons...)
}
