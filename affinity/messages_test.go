package affinity_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/kubevet/kubevet/affinity"
)

func TestMessagesGiveActualExpectedAndRemediation(t *testing.T) {
	for name, tc := range map[string]struct {
		rule       affinity.Rule
		old, pods  *affinity.Pods
		substrings []string
	}{
		"no term":                  {pods: newPods(), substrings: []string{"count of 3", "add", `"kubernetes.io/hostname"`}},
		"no selector":              {pods: newPods(withRequiredTerm(onHost)), substrings: []string{"no selector", "own labels"}},
		"an empty selector":        {pods: newPods(withConstraint("labelSelector: {}", onHost, scheduleAnyway)), substrings: []string{"{}", "empty", "own labels"}},
		"a wrong value":            {pods: newPods(withRequiredTerm(otherLabels, onHost)), substrings: []string{"app=db", `app="web"`, "own labels"}},
		"an absent label":          {pods: newPods(withTermSelecting("role", "Exists", "")), substrings: []string{`"role"`, "no role label"}},
		"a forbidden label":        {pods: newPods(withTermSelecting("tier", "DoesNotExist", "")), substrings: []string{"!tier", `tier="front"`}},
		"a hash":                   {pods: newPods(withTermSelecting(hashLabel, "In", "abc")), substrings: []string{hashLabel + "=abc", "controller computes"}},
		"a per-pod label":          {pods: newPods(statefulSet, withTermSelecting(nameLabel, "NotIn", "web-1")), substrings: []string{"notin (web-1)", "a different " + nameLabel}},
		"two wrong labels":         {pods: newPods(withRequiredTerm("labelSelector: {matchLabels: {tier: back, app: db}}", onHost)), substrings: []string{"app=db,tier=back", `app="web" and tier="front"`}},
		"a bad value":              {pods: newPods(withRequiredTerm(invalidLabels, onHost)), substrings: []string{"not valid", "reject the pods", "63 letters"}},
		"a bad operator":           {pods: newPods(withTermSelecting("app", "Equals", "web")), substrings: []string{"Equals", "In, NotIn"}},
		"Exists with values":       {pods: newPods(withTermSelecting("app", "Exists", "web")), substrings: []string{"app Exists (web)", "no values"}},
		"DoesNotExist with values": {pods: newPods(withTermSelecting("app", "DoesNotExist", "web")), substrings: []string{"app DoesNotExist (web)"}},
		"In with no values":        {pods: newPods(withTermSelecting("app", "In", "")), substrings: []string{"app in ()", "needs a value"}},
		"no name to quote":         {pods: newPods(withoutNamespace, withOwnTerm(formatNameSelector("DoesNotExist", ""))), substrings: []string{"workload's namespace, which"}},
		"a repeated key":           {pods: newPods(withOwnTerm("matchLabelKeys: [app]")), substrings: []string{`"app"`, "reject the pods", "once"}},
		"both lists":               {pods: newPods(withOwnTerm("matchLabelKeys: [k], mismatchLabelKeys: [k]")), substrings: []string{`"k"`, "one list"}},
		"other namespaces":         {pods: newPods(withOwnTerm("namespaces: [b, a]")), substrings: []string{"a,b", `"shop"`, "add it"}},
		"namespace labels":         {pods: newPods(withNamespaceLabels("team: b"), withOwnTerm(byTeam)), substrings: []string{"team=a", `team="b"`, `"shop"`}},
		"unknown labels":           {pods: newPods(withOwnTerm(byTeam)), substrings: []string{"team=a", `"shop"`, "supply the Namespace"}},
		"no namespace":             {pods: newPods(withoutNamespace, withOwnTerm("namespaces: [default]")), substrings: []string{"no namespace", `only in "default"`, "metadata.namespace"}},
		"none to match":            {pods: newPods(withoutNamespace, withOwnTerm(byTeam)), substrings: []string{"no namespace", "metadata.namespace"}},
		"a per-pod key":            {pods: newPods(statefulSet, withOwnTerm("matchLabelKeys: [tier, "+indexLabel+"]")), substrings: []string{`"` + indexLabel + `"`, "remove"}},
		"a shared key":             {pods: newPods(withOwnTerm("mismatchLabelKeys: [absent, tier]")), substrings: []string{`"tier"`, "remove"}},
		"a topology key":           {rule: overZones, pods: newPods(validTerm), substrings: []string{`"kubernetes.io/hostname"`, `must be "topology.kubernetes.io/zone"`}},
		"several keys":             {rule: overEither, pods: newPods(withRequiredTerm(ownLabels, "topologyKey: rack")), substrings: []string{`"rack"`, "/zone", "/hostname"}},
		"a skew":                   {pods: newPods(withMaxSkew("5")), substrings: []string{": 5:", "count, 3", "use 1"}},
		"a skew for one replica":   {rule: affinity.Rule{MinReplicas: 1}, pods: newPods(withMaxSkew("1"), withReplicas(1)), substrings: []string{"use an anti-affinity term"}},
		"a lower count":            {old: newPods(withMaxSkew("2")), pods: newPods(withMaxSkew("2"), withReplicas(2)), substrings: []string{"lower replica count", "count, 2"}},
		"an old violation, fewer":  {old: newPods(), pods: newPods(withReplicas(2)), substrings: []string{"existing violation"}},
		"a node":                   {pods: newPods(withPodSpec("nodeName: n1"), validTerm), substrings: []string{`"n1"`, "remove"}},
		"a preference":             {rule: onlyRequired, pods: newPods(withPreferredTerm(ownLabels, onHost)), substrings: []string{"term 0", "requiredDuringScheduling"}},
		"ScheduleAnyway":           {rule: onlyRequired, pods: newPods(withConstraint(ownLabels, onHost, scheduleAnyway)), substrings: []string{"ScheduleAnyway", "use DoNotSchedule"}},
	} {
		found := slices.Concat(tc.rule.Validate(tc.pods, tc.old))
		for _, substring := range tc.substrings {
			if len(found) != 1 || !strings.Contains(found[0].ErrorBody(), substring) {
				t.Errorf("%s: got %v, expected one finding with %q", name, found, substring)
			}
		}
	}
}

func TestOnlyFailedRequirementsAreExplained(t *testing.T) {
	for selector, expected := range map[string]string{
		"matchLabels: {app: web, tier: back}":                                             `they have tier="front";`,
		"matchLabels: {app: db}, matchExpressions: [{key: app, operator: DoesNotExist}]":  `they have app="web";`,
		"matchLabels: {app: db, tier: front}, matchExpressions: [{key: x, operator: In}]": `reject the pods: "x" needs a value`,
		"matchLabels: {a: v, b: v, c: v, d: v, e: v, f: v}":                               "no d label and no e label;",
	} {
		errs, _ := affinity.Rule{}.Validate(newPods(withRequiredTerm(onHost, "labelSelector: {"+selector+"}")), nil)
		if len(errs) != 1 || !strings.Contains(errs[0].Detail, expected) {
			t.Errorf("%s: got %v, expected %s", selector, errs, expected)
		}
	}
}

func TestMessagesStayShortAndPrintable(t *testing.T) {
	longText := `"line\nbreak` + strings.Repeat("x", 10_000) + `"`
	p := newPods(withLabel("app", "a\x1b[2J"+longText), withPodSpec("nodeName: "+longText),
		withRequiredTerm(ownLabels, "topologyKey: "+longText, "namespaces: ["+longText+"]", "matchLabelKeys: ["+longText+"]"),
		withRequiredTerm(onHost, "labelSelector: {matchExpressions: [{key: "+longText+", operator: "+longText+"}]}"),
		withRequiredTerm(onHost, "labelSelector: {matchExpressions: [{key: app, operator: In, values: ["+longText+"]}]}"))
	errs, _ := affinity.Rule{}.Validate(p, nil)
	if len(errs) != 9 {
		t.Errorf("got %s", formatFindings(errs, nil))
	}
	for _, err := range errs {
		if got := err.Error(); len(got) > 1500 || strings.ContainsFunc(got, unicode.IsControl) {
			t.Errorf("%d bytes: %.200q", len(got), got)
		}
	}
}

// Another rule may require the term on the zone.
func TestRemediationLeavesTermsOnOtherKeysUnchanged(t *testing.T) {
	errs, _ := onlyRequired.Validate(newPods(statefulSet,
		withRequiredTerm(otherLabels, onZone, "namespaces: [other]", formatNameSelector("In", "other"), "matchLabelKeys: ["+indexLabel+"]", "mismatchLabelKeys: [tier]"),
		withPreferredTerm(onZone), withConstraint(ownLabels, onZone, doNotSchedule, "maxSkew: 3"), withConstraint("labelSelector: {}", onZone, scheduleAnyway)), nil)
	if len(errs) != 14 {
		t.Errorf("got %s", formatFindings(errs, nil))
	}
	for _, err := range errs {
		if _, remediation, _ := strings.Cut(err.Detail, "; "); !strings.HasPrefix(remediation, "add a separate ") {
			t.Errorf("%s advises: %s", err.Field, remediation)
		}
	}
}
