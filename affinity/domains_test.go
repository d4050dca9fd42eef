package affinity_test

import (
	"testing"

	"github.com/kubevet/kubevet/affinity"
)

const (
	tooFewDomains  = "tooFewDomains required[0].topologyKey"
	rolloutBlocked = "rolloutBlocked spec.strategy.rollingUpdate.maxUnavailable"
)

var (
	threeZones = affinity.Rule{TopologyKeys: []string{zoneKey}, DomainCounts: map[string]int32{zoneKey: 3}}
	threeNodes = affinity.Rule{DomainCounts: map[string]int32{hostKey: 3}}
)

func TestTooFewDomains(t *testing.T) {
	four, five := withReplicas(4), withReplicas(5)
	zoneCountOnly := affinity.Rule{MinReplicas: 9, DomainCounts: threeZones.DomainCounts}
	table{
		"at the count":              {rule: threeZones, pods: newPods(zoneTerm)},
		"above the count":           {rule: threeZones, pods: newPods(zoneTerm, four), expected: tooFewDomains},
		"beside a valid term":       {rule: threeZones, pods: newPods(zoneTerm, withPreferredTerm(ownLabels, onZone), four), expected: tooFewDomains},
		"whatever the rule covers":  {rule: zoneCountOnly, pods: newPods(zoneTerm, four), expected: tooFewDomains},
		"a key without a count":     {rule: zoneCountOnly, pods: newPods(validTerm, four)},
		"a preferred term":          {rule: threeZones, pods: newPods(withPreferredTerm(ownLabels, onZone), four)},
		"a constraint":              {rule: threeNodes, pods: newPods(withMaxSkew("1"), four)},
		"a term for other pods":     {rule: threeNodes, pods: newPods(withRequiredTerm(otherLabels, onHost), withMaxSkew("1"), four)},
		"a host port":               {rule: threeNodes, pods: newPods(hostPort, four), expected: "tooFewDomains spec.template.spec.containers"},
		"an unknown namespace":      {rule: threeNodes, pods: newPods(withOwnTerm(byTeam), withMaxSkew("1"), four), expected: "namespaceUnknown required[0].namespaceSelector"},
		"scaling down to the count": {rule: threeZones, old: newPods(zoneTerm, five), pods: newPods(zoneTerm, four), expected: "warn " + tooFewDomains},
		"scaling further up":        {rule: threeZones, old: newPods(zoneTerm, four), pods: newPods(zoneTerm, five), expected: tooFewDomains},
		"a new term, scaling down":  {rule: threeNodes, old: newPods(withMaxSkew("1"), five), pods: newPods(validTerm, four), expected: tooFewDomains},
	}.run(t)
}

func TestRolloutBlocked(t *testing.T) {
	withRollingUpdate := func(limits string) edit { return withStrategy("rollingUpdate: {" + limits + "}") }
	byRevision := withOwnTerm("matchLabelKeys: [" + hashLabel + "]")
	table{
		"the defaults":                {rule: threeNodes, pods: newPods(validTerm, withStrategy()), expected: rolloutBlocked},
		"one finding":                 {rule: threeNodes, pods: newPods(hostPort, validTerm, validTerm, withStrategy()), expected: rolloutBlocked},
		"a free domain":               {rule: threeNodes, pods: newPods(validTerm, withStrategy(), withReplicas(2))},
		"25% of 4 is 1":               {rule: affinity.Rule{DomainCounts: map[string]int32{hostKey: 4}}, pods: newPods(validTerm, withStrategy(), withReplicas(4))},
		"maxUnavailable 33%":          {rule: threeNodes, pods: newPods(validTerm, withRollingUpdate("maxUnavailable: 33%")), expected: rolloutBlocked},
		"maxUnavailable 34%":          {rule: threeNodes, pods: newPods(validTerm, withRollingUpdate("maxUnavailable: 34%"))},
		"maxUnavailable 1":            {rule: threeNodes, pods: newPods(validTerm, withRollingUpdate("maxUnavailable: 1"))},
		"maxSurge 0":                  {rule: threeNodes, pods: newPods(validTerm, withRollingUpdate("maxSurge: 0"))},
		"maxSurge 1% rounds up":       {rule: threeNodes, pods: newPods(validTerm, withRollingUpdate("maxSurge: 1%")), expected: rolloutBlocked},
		"a malformed limit":           {rule: threeNodes, pods: newPods(validTerm, withRollingUpdate("maxUnavailable: none"))},
		"Recreate":                    {rule: threeNodes, pods: newPods(validTerm, withStrategy("type: Recreate"))},
		"one revision only":           {rule: threeNodes, pods: newPods(byRevision, withStrategy())},
		"a host port has no revision": {rule: threeNodes, pods: newPods(hostPort, byRevision, withStrategy()), expected: rolloutBlocked},
		"scaling down to it": {
			rule: threeNodes, old: newPods(validTerm, withStrategy(), withReplicas(4)), pods: newPods(validTerm, withStrategy()), expected: "warn " + rolloutBlocked,
		},
		"a stricter strategy": {
			rule: threeNodes, old: newPods(validTerm, withRollingUpdate("maxUnavailable: 1")), pods: newPods(validTerm, withStrategy()), expected: rolloutBlocked,
		},
	}.run(t)
}

func TestResizeWithDomainCounts(t *testing.T) {
	for _, tc := range []struct {
		from, low, high int32
		expected        string
	}{
		{1, 2, 2, ""},
		{2, 3, 3, rolloutBlocked},
		{2, 4, 4, tooFewDomains},
		{3, 2, 2, ""},
		{5, 4, 4, "warn " + tooFewDomains},
		{5, 3, 3, "warn " + rolloutBlocked},
		{4, 5, 5, tooFewDomains},
		{1, 1, 2, ""},
		{1, 1, 3, rolloutBlocked},
		{3, 1, 3, "warn " + rolloutBlocked},
		{2, 1, 9, rolloutBlocked + "; " + tooFewDomains},
		{5, 4, 9, tooFewDomains},
		{5, 1, 5, "warn " + rolloutBlocked + "; warn " + tooFewDomains},
	} {
		if got := formatFindings(threeZones.ValidateResize(newPods(zoneTerm, withStrategy(), withReplicas(tc.from)), tc.low, tc.high)); got != tc.expected {
			t.Errorf("from %d to %d..%d: got %q, expected %q", tc.from, tc.low, tc.high, got, tc.expected)
		}
	}
}
