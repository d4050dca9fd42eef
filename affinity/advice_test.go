package affinity_test

import (
	"strings"
	"testing"

	"github.com/kubevet/kubevet/affinity"
)

func TestAdviceOnSpreadConstraints(t *testing.T) {
	const (
		oldRevision  = "warn spreadCountsOldRevision constraints[0].matchLabelKeys"
		notExclusive = "warn selectorNotExclusive constraints[0].labelSelector"
		byRevision   = "matchLabelKeys: [" + hashLabel + "]"
		hasTier      = "matchExpressions: [{key: tier, operator: NotIn, values: [a, b]}]"
	)
	withDoNotSchedule := func(members ...string) edit { return withConstraint(append(members, doNotSchedule, "maxSkew: 1")...) }
	twoLabels, either := withWorkloadSelector("matchLabels: {app: web, tier: front}"), overEither
	either.Required = true
	rows := table{
		"both":                     {pods: newPods(twoLabels, withMaxSkew("1")), expected: notExclusive + "; " + oldRevision},
		"neither":                  {pods: newPods(withWorkloadSelector("matchLabels: {app: web}"), withDoNotSchedule(ownLabels, onHost, byRevision))},
		"Recreate":                 {pods: newPods(withStrategy("type: Recreate"), withMaxSkew("1"))},
		"a StatefulSet":            {pods: newPods(twoLabels, statefulSet, withMaxSkew("1")), expected: notExclusive},
		"through matchLabelKeys":   {pods: newPods(twoLabels, statefulSet, withDoNotSchedule(ownLabels, onHost, "matchLabelKeys: [tier]"))},
		"an expression is missing": {pods: newPods(withWorkloadSelector(hasTier), statefulSet, withMaxSkew("1")), expected: notExclusive},
		"the same expression":      {pods: newPods(withWorkloadSelector(hasTier), statefulSet, withDoNotSchedule(onHost, "labelSelector: "+formatExpression("tier", "NotIn", "b, a")))},
		"a default selector":       {pods: newPods(withKind("ReplicationController"), withMaxSkew("1")), expected: notExclusive},
		"a selector that is a map": {pods: newPods(withKind("ReplicationController"), withMaxSkew("1"), func(p *affinity.Pods) { p.SelectorLabels = map[string]string{"app": "web"} })},
		"beside a required term":   {pods: newPods(twoLabels, withMaxSkew("1"), validTerm)},
		"beside a host port":       {pods: newPods(twoLabels, hostPort, withMaxSkew("1"))},
		"beside an invalid term":   {pods: newPods(withRequiredTerm(otherLabels, onHost), withMaxSkew("1")), expected: oldRevision},
		"one replica":              {pods: newPods(twoLabels, withMaxSkew("1"), withReplicas(1))},
		"a workload that fails":    {pods: newPods(twoLabels, withMaxSkew("3")), expected: maxSkewTooLarge},
	}
	for name, tc := range rows {
		tc.rule = onlyRequired
		rows[name] = tc
	}
	rows["without required"] = row{pods: newPods(twoLabels, withMaxSkew("1"))}
	rows["one of two is sufficient"] = row{rule: either, pods: newPods(withMaxSkew("1"), withDoNotSchedule(ownLabels, onZone, byRevision))}
	rows.run(t)

	if got := formatFindings(onlyRequired.ValidateResize(newPods(withMaxSkew("1")), 5, 5)); got != "" {
		t.Errorf("ValidateResize returns the advice %s", got)
	}
}

func TestAdviceOnAVeryLongSelector(t *testing.T) {
	const byHost = onHost + ", maxSkew: 1, " + doNotSchedule
	long := "matchExpressions: [" + strings.Repeat("{key: app, operator: Exists}, ", 65) + "]"
	base := combineEdits(statefulSet, withWorkloadSelector(long))
	table{
		"repeated in full": {rule: onlyRequired, pods: newPods(base, withConstraint(byHost, "labelSelector: {"+long+"}"))},
		"shorter": {
			rule: onlyRequired, pods: newPods(base, withConstraint(byHost, "labelSelector: "+formatExpression("tier", "Exists", ""))),
			expected: "warn selectorNotExclusive constraints[0].labelSelector",
		},
	}.run(t)
}
