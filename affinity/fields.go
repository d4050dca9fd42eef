package affinity

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kubevet/kubevet/internal/violation"
)

const (
	maxWeight = 100
	// maxLinearScanConstraints is how many constraints are compared pairwise. More are indexed, to avoid quadratic time.
	maxLinearScanConstraints = 8
)

// invalidField is a field of a term that API validation rejects. Its value is number if isNumber, and text otherwise.
type invalidField struct {
	name, detail string
	text         string
	number       int32
	isNumber     bool
}

// visitInvalidFields applies the API server's validation to the fields other than selectors and label keys.
// isKeyValid skips the validation of topologyKey.
func (t *term) visitInvalidFields(isKeyValid bool, visit func(invalidField)) {
	if t.preferred != nil && (t.preferred.Weight < 1 || t.preferred.Weight > maxWeight) {
		visit(invalidField{name: "weight", number: t.preferred.Weight, isNumber: true, detail: "must be from 1 to 100"})
	}
	switch {
	case isKeyValid, t.preferred != nil && t.isEmpty():
	case t.topologyKey == "":
		visit(invalidField{name: "topologyKey", detail: "must not be empty"})
	// The API server accepts any other key in a constraint.
	case t.constraint == nil && !isLabelKey(t.topologyKey):
		visit(invalidField{name: "topologyKey", text: t.topologyKey, detail: invalidLabelKey})
	}
	for _, name := range t.namespaces {
		if !isNamespaceName(name) {
			visit(invalidField{name: "namespaces", text: name, detail: invalidNamespaceName})
		}
	}
	if t.constraint != nil {
		visitInvalidConstraintFields(t.constraint, visit)
	}
}

func visitInvalidConstraintFields(c *corev1.TopologySpreadConstraint, visit func(invalidField)) {
	if c.MaxSkew < 1 {
		visit(invalidField{name: "maxSkew", number: c.MaxSkew, isNumber: true, detail: "must be at least 1"})
	}
	if c.WhenUnsatisfiable != corev1.DoNotSchedule && c.WhenUnsatisfiable != corev1.ScheduleAnyway {
		visit(invalidField{name: "whenUnsatisfiable", text: string(c.WhenUnsatisfiable), detail: "must be DoNotSchedule or ScheduleAnyway"})
	}
	switch {
	case c.MinDomains == nil:
	case *c.MinDomains < 1:
		visit(invalidField{name: "minDomains", number: *c.MinDomains, isNumber: true, detail: "must be at least 1"})
	case c.WhenUnsatisfiable != corev1.DoNotSchedule:
		visit(invalidField{name: "minDomains", number: *c.MinDomains, isNumber: true, detail: "must be unset unless whenUnsatisfiable is DoNotSchedule"})
	}
	visitPolicy := func(name string, policy *corev1.NodeInclusionPolicy) {
		if policy != nil && *policy != corev1.NodeInclusionPolicyHonor && *policy != corev1.NodeInclusionPolicyIgnore {
			visit(invalidField{name: name, text: string(*policy), detail: "must be Honor or Ignore"})
		}
	}
	visitPolicy("nodeAffinityPolicy", c.NodeAffinityPolicy)
	visitPolicy("nodeTaintsPolicy", c.NodeTaintsPolicy)
}

// getUniqueKey returns the pair of fields that the API server allows in only one constraint of a pod.
func getUniqueKey(c *corev1.TopologySpreadConstraint) [2]string {
	return [2]string{c.TopologyKey, string(c.WhenUnsatisfiable)}
}

// visitDuplicateConstraints visits the index of each constraint that repeats the unique key of an earlier one.
func visitDuplicateConstraints(constraints []corev1.TopologySpreadConstraint, visit func(index int)) {
	if len(constraints) <= maxLinearScanConstraints {
		for i := range constraints {
			for j := range i {
				if getUniqueKey(&constraints[i]) == getUniqueKey(&constraints[j]) {
					visit(i)
					break
				}
			}
		}
		return
	}
	var index violation.Index
	defer index.Release()
	for i := range constraints {
		index.Add(violation.Hash(getUniqueKey(&constraints[i])))
	}
	for i := range constraints {
		if !index.Mark(violation.Hash(getUniqueKey(&constraints[i]))) {
			visit(i)
		}
	}
}
