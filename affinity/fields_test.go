package affinity_test

import (
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubevet/kubevet/affinity"
)

func withWeightedTerm(members ...string) edit {
	return func(p *affinity.Pods) {
		terms := &ensureAntiAffinity(p).PreferredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, parseYAML[corev1.WeightedPodAffinityTerm](members...))
	}
}

func combineEdits(edits ...edit) edit {
	return func(p *affinity.Pods) {
		for _, apply := range edits {
			apply(p)
		}
	}
}

// Each invalid field is reported beside a valid term, and for one replica.
func TestInvalidFields(t *testing.T) {
	const nested = "podAffinityTerm: {" + ownLabels + ", " + onHost + "}"
	withDoNotSchedule := func(members string) edit {
		return withConstraint(ownLabels, onHost, doNotSchedule, "maxSkew: 1", members)
	}
	var distinctKeys []edit
	for i := range 20 {
		distinctKeys = append(distinctKeys, withConstraint(scheduleAnyway, "topologyKey: key"+strconv.Itoa(i)))
	}
	rows := table{}
	for name, tc := range map[string]struct {
		term edit
		path string
	}{
		"maxSkew 0":                         {withMaxSkew("0"), "constraints[0].maxSkew"},
		"a negative maxSkew":                {withMaxSkew("-1"), "constraints[0].maxSkew"},
		"minDomains 0":                      {withDoNotSchedule("minDomains: 0"), "constraints[0].minDomains"},
		"minDomains 1":                      {withDoNotSchedule("minDomains: 1"), ""},
		"minDomains with ScheduleAnyway":    {withConstraint(onHost, scheduleAnyway, "minDomains: 3"), "constraints[0].minDomains"},
		"no whenUnsatisfiable":              {withConstraint(onHost, "maxSkew: 1"), "constraints[0].whenUnsatisfiable"},
		"nodeAffinityPolicy":                {withDoNotSchedule("nodeAffinityPolicy: honor"), "constraints[0].nodeAffinityPolicy"},
		"nodeTaintsPolicy":                  {withDoNotSchedule("nodeTaintsPolicy: ''"), "constraints[0].nodeTaintsPolicy"},
		"valid policies":                    {withDoNotSchedule("nodeAffinityPolicy: Ignore, nodeTaintsPolicy: Honor"), ""},
		"a repeated key and action":         {combineEdits(withMaxSkew("1"), withMaxSkew("2")), "constraints[1].topologyKey"},
		"a repeated key, two actions":       {combineEdits(withMaxSkew("1"), withConstraint(onHost, scheduleAnyway)), ""},
		"many distinct keys":                {combineEdits(distinctKeys...), ""},
		"a repeat among many":               {combineEdits(withMaxSkew("1"), combineEdits(distinctKeys...), withMaxSkew("2")), "constraints[21].topologyKey"},
		"a constraint without a key":        {withConstraint(scheduleAnyway), "constraints[0].topologyKey"},
		"a constraint accepts any key":      {withConstraint(scheduleAnyway, "topologyKey: not a key"), ""},
		"a term needs a label key":          {withRequiredTerm("topologyKey: not a key"), "required[0].topologyKey"},
		"no weight":                         {withWeightedTerm(nested), "preferred[0].weight"},
		"weight 100":                        {withWeightedTerm("weight: 100", nested), ""},
		"weight 101":                        {withWeightedTerm("weight: 101", nested), "preferred[0].weight"},
		"no podAffinityTerm":                {withWeightedTerm("weight: 1"), "preferred[0].podAffinityTerm"},
		"a namespace with a dot":            {withOwnTerm("namespaces: [shop, a.b]"), "required[0].namespaces"},
		"a namespace in upper case":         {withOwnTerm("namespaces: [Shop]"), "required[0].namespaces"},
		"an empty namespace":                {withOwnTerm("namespaces: ['']"), "required[0].namespaces"},
		"a namespace of 64 characters":      {withOwnTerm("namespaces: [" + strings.Repeat("a", 64) + "]"), "required[0].namespaces"},
		"a namespace of the longest length": {withOwnTerm("namespaces: [" + strings.Repeat("a", 63) + "]"), ""},
	} {
		expected := ""
		if tc.path != "" {
			expected = "termInvalid " + tc.path
		}
		rows[name+", beside a valid term"] = row{pods: newPods(tc.term, validTerm), expected: expected}
		rows[name+", for one replica"] = row{pods: newPods(tc.term, withReplicas(1)), expected: expected}
	}
	rows.run(t)

	table{
		"an invalid term does not spread": {
			pods: newPods(withMaxSkew("0"), withRequiredTerm(otherLabels, onHost)), expected: mismatch + "; termInvalid constraints[0].maxSkew",
		},
		"no podAffinityTerm has no other finding": {
			rule: onlyRequired, pods: newPods(withWeightedTerm("weight: 1")), expected: "termInvalid preferred[0].podAffinityTerm",
		},
		"another invalid value": {old: newPods(withMaxSkew("0")), pods: newPods(withMaxSkew("-1")), expected: "termInvalid constraints[0].maxSkew"},
		"one of two names fixed": {
			old: newPods(withOwnTerm("namespaces: [shop, A, B]")), pods: newPods(withOwnTerm("namespaces: [shop, B]")),
			expected: "warn termInvalid required[0].namespaces",
		},
	}.run(t)
}
