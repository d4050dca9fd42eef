package validate

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
	"github.com/kubevet/kubevet/scale"
)

// Replicas limits workloads, their /scale and their autoscalers to ranges; see [scale.Ranges].
type Replicas struct {
	Ranges scale.Ranges `json:"ranges"`
}

var replicasReasons = []string{scale.ReasonOutOfRange, scale.ReasonSurgeOutOfRange, scale.ReasonAutoscalerOutOfRange}

var replicasCheckType = &checkType{
	key:     "replicas",
	reasons: replicasReasons,
	advice:  []string{scale.ReasonClamped},
	compile: func(c *compiler, from *Rule, path *field.Path) check {
		if from.Replicas == nil {
			return nil
		}
		c.errs = append(c.errs, from.Replicas.Ranges.ValidateSettings(path.Child("ranges"))...)
		ranges := slices.SortedFunc(slices.Values(from.Replicas.Ranges), func(a, b scale.Range) int { return cmp.Compare(a.Min, b.Min) })
		return &replicasCheck{ranges: ranges, clamps: c.rule.denies(scale.ReasonOutOfRange)}
	},
	mutate: clampScale,
}

type replicasCheck struct {
	ranges scale.Ranges
	clamps bool
}

func (c *replicasCheck) getRequirements(k *kind.Kind) (needs requirements) {
	if covers, isScaled := k.Has((*kind.Component).IsWorkload); covers {
		needs = requirements{fields: object.Replicas | object.MaxSurge, scale: isScaled, autoscalers: isScaled}
	}
	if c.clamps {
		needs.scaleMutators = autoscalerControllers
	}
	return needs
}

func (c *replicasCheck) validateObject(e *evaluation) {
	e.validateComponents((*kind.Component).IsWorkload, func(_ *object.Object, component, old *object.Component) (errs, warnings field.ErrorList, _ error) {
		var oldComponent object.Component
		if old != nil {
			oldComponent.Replicas, oldComponent.MaxSurge = cmp.Or(old.Replicas, old.Paths.DefaultReplicas), old.MaxSurge
		}
		if replicas, hasReplicas := component.GetReplicas(); hasReplicas && !c.ranges.Allows(replicas) && !isControllerScalingToZero(e, replicas, old != nil) {
			errs, warnings = c.ranges.Validate(replicas, oldComponent.Replicas, component.Paths.Replicas.Field)
			if component.Replicas == nil {
				appendDetail(" (an omitted count is "+text.Int(replicas)+")", errs, warnings)
			}
		}
		surgeErrs, surgeWarnings := c.ranges.ValidateSurge(component.MaxSurge, oldComponent.MaxSurge, component.Paths.MaxSurge.GetField())
		return append(errs, surgeErrs...), append(warnings, surgeWarnings...), nil
	})
}

// isControllerScalingToZero reports whether a custom kind's controller scales an existing workload to 0, as Argo Rollouts does
// the Deployment that a Rollout replaces. A controller's Go type may also turn an omitted count into 0.
func isControllerScalingToZero(e *evaluation, replicas int32, isUpdate bool) bool {
	return replicas == 0 && isUpdate && e.isCustomController()
}

func (c *replicasCheck) validateResize(e *evaluation) {
	var errs, warnings field.ErrorList
	if a := e.object.Autoscaler; a != nil {
		if errs, warnings = c.ranges.ValidateAutoscaler(a, nil); len(errs) > 0 && e.requireOldObject() != nil {
			errs, warnings = c.ranges.ValidateAutoscaler(a, e.old.Autoscaler)
		}
	} else if replicas := e.getScaleReplicas(); !c.ranges.Allows(replicas) && !isControllerScalingToZero(e, replicas, !e.oldSource.IsAbsent()) {
		errs, warnings = c.ranges.Validate(replicas, e.getOldScaleReplicas(e.requireOldObject()), fieldpath.Replicas)
	}
	e.addFindings(e.denyExisting(errs, warnings))
}

// clampScale replaces the HorizontalPodAutoscaler controller's count by the nearest one that every rule allows. A denial
// would leave the workload at its current count.
func clampScale(e *evaluation) mutation {
	if !e.isScale || !isAutoscalerController(e.request.Username) {
		return mutation{}
	}
	requested, current := e.getScaleReplicas(), e.getOldScaleReplicas(e.readOldObject())
	clamped, clampingRule := requested, (*rule)(nil)
	for isChanged := current != nil; isChanged; {
		isChanged = false
		for _, b := range e.kind.scaleRules {
			c, hasCheck := findCheck[*replicasCheck](b.checks)
			if !hasCheck || !c.clamps || c.ranges.Clamp(clamped, *current) == clamped || !e.mayMatch(b.rule) {
				continue
			}
			if selectors := e.matchSelectors(b.rule); !selectors.matches || selectors.note != "" {
				continue
			}
			clamped, clampingRule, isChanged = c.ranges.Clamp(clamped, *current), b.rule, true
		}
	}
	if clamped == requested || clamped == *current {
		return mutation{}
	}
	advice := violation.Invalid(scale.ReasonClamped, fieldpath.String(fieldpath.Replicas), requested,
		"not allowed, so it was replaced by "+text.Int(clamped)+"; keep the autoscaler's bounds within the allowed counts"+clampingRule.formatMessage())
	return mutation{
		patch:    []byte(`[{"op":"add","path":"/spec/replicas","value":` + text.Int(clamped) + `}]`),
		findings: []Finding{{Error: advice, Rule: clampingRule.name, Severity: SeverityAdvice}},
	}
}

func (*replicasCheck) listReasons() []string { return replicasReasons }
