package affinity_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/affinity"
)

const (
	hostKey, zoneKey = corev1.LabelHostname, corev1.LabelTopologyZone

	byNodeSelector  = "singleTopologyDomain spec.template.spec.nodeSelector"
	byNodeAffinity  = "singleTopologyDomain spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution"
	podAffinityPath = "spec.template.spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0]"
	byPodAffinity   = "singleTopologyDomain " + podAffinityPath
)

var zoneTerm = withRequiredTerm(ownLabels, onZone)

func withNodeSelector(key, value string) edit {
	return func(p *affinity.Pods) { p.Template.Spec.NodeSelector = map[string]string{key: value} }
}

func withNodeAffinity(terms ...string) edit {
	return func(p *affinity.Pods) {
		ensureAntiAffinity(p)
		p.Template.Spec.Affinity.NodeAffinity = new(parseYAML[corev1.NodeAffinity](
			"requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + strings.Join(terms, ", ") + "]}"))
	}
}

func withPodAffinity(members ...string) edit {
	return func(p *affinity.Pods) {
		ensureAntiAffinity(p)
		p.Template.Spec.Affinity.PodAffinity = &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{parseYAML[corev1.PodAffinityTerm](members...)},
		}
	}
}

func withWorkloadSelector(members string) edit {
	return func(p *affinity.Pods) { p.Selector = new(parseYAML[metav1.LabelSelector](members)) }
}

func TestNodeSelectorConfinesPods(t *testing.T) {
	oneHost, oneZone := withNodeSelector(hostKey, "n1"), withNodeSelector(zoneKey, "a")
	table{
		"one finding for all terms":  {pods: newPods(oneHost, validTerm, withMaxSkew("1")), expected: byNodeSelector},
		"a host port":                {pods: newPods(hostPort, oneHost), expected: byNodeSelector},
		"no term":                    {pods: newPods(oneHost), expected: spreadMissing},
		"a term on another key":      {pods: newPods(oneHost, zoneTerm), expected: wrongKey},
		"beside other violations":    {pods: newPods(oneHost, withRequiredTerm(otherLabels, onHost)), expected: mismatch + "; " + byNodeSelector},
		"one replica":                {pods: newPods(oneHost, validTerm, withReplicas(1))},
		"another label":              {pods: newPods(withNodeSelector("disk", "ssd"), validTerm)},
		"one zone":                   {rule: overZones, pods: newPods(oneZone, zoneTerm), expected: byNodeSelector},
		"a zone has many nodes":      {pods: newPods(oneZone, validTerm)},
		"the other key still counts": {rule: overEither, pods: newPods(oneZone, zoneTerm, validTerm)},
		"a node confines every key":  {rule: overEither, pods: newPods(oneHost, zoneTerm, validTerm), expected: byNodeSelector},
		"newly confined":             {old: newPods(validTerm), pods: newPods(oneHost, validTerm), expected: byNodeSelector},
		"another node":               {old: newPods(oneHost, validTerm), pods: newPods(withNodeSelector(hostKey, "n2"), validTerm), expected: byNodeSelector},
	}.run(t)
}

func TestNodeAffinityConfinesPods(t *testing.T) {
	const nodeName = "{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}"
	formatZoneTerm := func(values string) string { return formatExpression(zoneKey, "In", values) }
	intersect := func(values, operator, otherValues string) string {
		return "{matchExpressions: [{key: " + zoneKey + ", operator: In, values: [" + values + "]}, {key: " + zoneKey +
			", operator: " + operator + ", values: [" + otherValues + "]}]}"
	}
	rows := table{}
	for name, tc := range map[string]struct {
		terms    []string
		expected string
	}{
		"one value":                   {[]string{formatZoneTerm("a")}, byNodeAffinity},
		"one value, repeated":         {[]string{formatZoneTerm(strings.Repeat("a, ", 40))}, byNodeAffinity},
		"two values":                  {[]string{formatZoneTerm("a, b")}, ""},
		"many values":                 {[]string{formatZoneTerm(formatNumbers(1, 40))}, ""},
		"the same in each term":       {[]string{formatZoneTerm("a"), formatZoneTerm("a")}, byNodeAffinity},
		"another in each term":        {[]string{formatZoneTerm("a"), formatZoneTerm("b")}, ""},
		"one term without the key":    {[]string{formatZoneTerm("a"), formatExpression("disk", "Exists", "")}, ""},
		"an empty term matches none":  {[]string{formatZoneTerm("a"), "{}"}, byNodeAffinity},
		"a contradictory term":        {[]string{formatZoneTerm("a"), intersect("b", "DoesNotExist", "")}, byNodeAffinity},
		"two lists with one in both":  {[]string{intersect("a, b", "In", "b, c")}, byNodeAffinity},
		"two lists with two in both":  {[]string{intersect("a, b, c", "In", "b, c")}, ""},
		"all but one value excluded":  {[]string{intersect("a, b", "NotIn", "b")}, byNodeAffinity},
		"NotIn alone":                 {[]string{formatExpression(zoneKey, "NotIn", "a")}, ""},
		"one hostname":                {[]string{formatExpression(hostKey, "In", "n1")}, byNodeAffinity},
		"one node name":               {[]string{nodeName}, byNodeAffinity},
		"a node name or another zone": {[]string{nodeName, formatZoneTerm("b")}, ""},
		"no terms":                    {nil, ""},
	} {
		rows[name] = row{rule: overZones, pods: newPods(zoneTerm, withNodeAffinity(tc.terms...)), expected: tc.expected}
	}
	rows.run(t)
}

func TestPodAffinityConfinesPods(t *testing.T) {
	const bothLabels = "labelSelector: {matchLabels: {app: web, tier: front}}"
	base := combineEdits(validTerm, withWorkloadSelector("matchLabels: {app: web}"))
	table{
		"its own pods":             {pods: newPods(base, withPodAffinity(ownLabels, onHost)), expected: byPodAffinity},
		"a stricter selector":      {pods: newPods(base, withPodAffinity(bothLabels, onHost)), expected: byPodAffinity},
		"as an expression":         {pods: newPods(base, withPodAffinity("labelSelector: "+formatExpression("app", "In", "web"), onHost)), expected: byPodAffinity},
		"through matchLabelKeys":   {pods: newPods(base, withPodAffinity("labelSelector: {}, matchLabelKeys: [app]", onHost)), expected: byPodAffinity},
		"a wider selector":         {pods: newPods(base, withPodAffinity("labelSelector: "+formatExpression("app", "In", "web, db"), onHost))},
		"other pods":               {pods: newPods(base, withPodAffinity(otherLabels, onHost))},
		"each pod itself":          {pods: newPods(base, statefulSet, withPodAffinity(ownLabels, onHost, "matchLabelKeys: ["+indexLabel+"]"))},
		"on the zone":              {pods: newPods(base, withPodAffinity(ownLabels, onZone))},
		"a node confines the zone": {rule: overZones, pods: newPods(base, zoneTerm, withPodAffinity(ownLabels, onHost)), expected: byPodAffinity + "; " + wrongKey},
		"another namespace":        {pods: newPods(base, withPodAffinity(ownLabels, onHost, "namespaces: [other]"))},
		"a selected namespace":     {pods: newPods(base, withNamespaceLabels("team: a"), withPodAffinity(ownLabels, onHost, byTeam)), expected: byPodAffinity},
		"an unknown namespace": {
			pods: newPods(base, withPodAffinity(ownLabels, onHost, byTeam)), expected: "namespaceUnknown " + podAffinityPath + ".namespaceSelector",
		},
		"no selector, all labels":  {pods: newPods(validTerm, withPodAffinity(bothLabels, onHost)), expected: byPodAffinity},
		"no selector, some labels": {pods: newPods(validTerm, withPodAffinity(ownLabels, onHost))},
	}.run(t)
	if !newPods(base, withPodAffinity(ownLabels, onHost, byTeam)).NeedsNamespaceLabels() {
		t.Error("NeedsNamespaceLabels ignores pod affinity")
	}
}
