package affinity_test

import (
	"testing"

	"github.com/kubevet/kubevet/affinity"
)

const byTeam = "namespaceSelector: {matchLabels: {team: a}}"

func withOwnTerm(members ...string) edit {
	return withRequiredTerm(append(members, ownLabels, onHost)...)
}

func formatNameSelector(operator, values string) string {
	return "namespaceSelector: " + formatExpression("kubernetes.io/metadata.name", operator, values)
}

func TestNamespaces(t *testing.T) {
	const (
		notListed, notSelected       = "namespaceNotSelected required[0].namespaces", "namespaceNotSelected required[0].namespaceSelector"
		unknownName, unknownSelector = "namespaceUnknown required[0].namespaces", "namespaceUnknown required[0].namespaceSelector"
	)
	setTemplateNamespace := func(p *affinity.Pods) { p.Template.Namespace = "other" }
	table{
		"listed":                        {pods: newPods(withOwnTerm("namespaces: [other, shop]"))},
		"not listed":                    {pods: newPods(withOwnTerm("namespaces: [other]")), expected: notListed},
		"an empty list is the own":      {pods: newPods(withOwnTerm("namespaces: []"))},
		"the template's does not count": {pods: newPods(setTemplateNamespace, withOwnTerm("namespaces: [other]")), expected: notListed},
		"an empty selector is all":      {pods: newPods(withOwnTerm("namespaces: [other]", "namespaceSelector: {}"))},
		"selected by label":             {pods: newPods(withNamespaceLabels("team: a"), withOwnTerm(byTeam))},
		"not selected by label":         {pods: newPods(withNamespaceLabels("team: b"), withOwnTerm(byTeam)), expected: notSelected},
		"known to have no labels":       {pods: newPods(withNamespaceLabels(), withOwnTerm(byTeam)), expected: notSelected},
		"pod labels are not its labels": {pods: newPods(withLabel("team", "a"), withNamespaceLabels(), withOwnTerm(byTeam)), expected: notSelected},
		"listed but not selected":       {pods: newPods(withNamespaceLabels("team: b"), withOwnTerm("namespaces: [shop]", byTeam))},
		"selected but not listed":       {pods: newPods(withNamespaceLabels("team: a"), withOwnTerm("namespaces: [other]", byTeam))},
		"neither":                       {pods: newPods(withNamespaceLabels(), withOwnTerm("namespaces: [other]", byTeam)), expected: notSelected + "; " + notListed},
		"by name needs no labels":       {pods: newPods(withOwnTerm(formatNameSelector("In", "shop")))},
		"by another name":               {pods: newPods(withOwnTerm(formatNameSelector("In", "other"))), expected: notSelected},

		"unknown labels":               {pods: newPods(withOwnTerm(byTeam)), expected: unknownSelector},
		"unknown labels, negated":      {pods: newPods(withOwnTerm("namespaceSelector: " + formatExpression("team", "DoesNotExist", ""))), expected: unknownSelector},
		"unknown labels, but listed":   {pods: newPods(withOwnTerm("namespaces: [shop]", byTeam))},
		"unknown labels, not listed":   {pods: newPods(withOwnTerm("namespaces: [other]", byTeam)), expected: unknownSelector},
		"unknown labels, wrong name":   {pods: newPods(withOwnTerm("namespaceSelector: {matchLabels: {team: a, kubernetes.io/metadata.name: other}}")), expected: notSelected},
		"unknown labels, failing term": {pods: newPods(withRequiredTerm(otherLabels, onHost, byTeam)), expected: mismatch},
		"unknown labels, a valid term": {pods: newPods(withOwnTerm(byTeam), validTerm)},
		"no name, a plain term":        {pods: newPods(withoutNamespace, validTerm)},
		"no name, a list":              {pods: newPods(withoutNamespace, withOwnTerm("namespaces: [default]")), expected: unknownName},
		"no name, all namespaces":      {pods: newPods(withoutNamespace, withOwnTerm("namespaces: [default]", "namespaceSelector: {}"))},
		"no name, by name":             {pods: newPods(withoutNamespace, withOwnTerm(formatNameSelector("NotIn", "other"))), expected: unknownSelector},
		"no name, any name":            {pods: newPods(withoutNamespace, withOwnTerm(formatNameSelector("Exists", "")))},
		"no name, a nameless one":      {pods: newPods(withoutNamespace, withOwnTerm(formatNameSelector("DoesNotExist", ""))), expected: notSelected},
	}.run(t)
}

func TestNeedsNamespaceLabels(t *testing.T) {
	for name, tc := range map[string]struct {
		pods     *affinity.Pods
		expected bool
	}{
		"by label":             {newPods(withOwnTerm(byTeam)), true},
		"in a later term":      {newPods(withRequiredTerm(otherLabels), withPreferredTerm(ownLabels, onHost, byTeam)), true},
		"already given":        {newPods(withNamespaceLabels(), withOwnTerm(byTeam)), false},
		"listed anyway":        {newPods(withOwnTerm("namespaces: [shop]", byTeam)), false},
		"by name":              {newPods(withOwnTerm(formatNameSelector("In", "other"))), false},
		"no namespace to read": {newPods(withoutNamespace, withOwnTerm(byTeam)), false},
		"no selector":          {newPods(validTerm), false},
		"no template":          {&affinity.Pods{Namespace: "shop"}, false},
	} {
		if got := tc.pods.NeedsNamespaceLabels(); got != tc.expected {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
