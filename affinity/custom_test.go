package affinity_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/affinity"
)

func setAffinityPath(p *affinity.Pods) { p.AffinityPath = field.NewPath("spec", "affinity") }
func setConstraintsPath(p *affinity.Pods) {
	p.TopologySpreadConstraintsPath = field.NewPath("spec", "spread")
}
func setNodeSelectorPath(p *affinity.Pods)    { p.NodeSelectorPath = field.NewPath("spec", "nodes") }
func setDefaultAntiAffinity(p *affinity.Pods) { p.DefaultAntiAffinity = true }

func withGeneratedLabel(key, value string) edit {
	return func(p *affinity.Pods) { p.GeneratedLabels, p.Key = map[string]string{key: value}, "hot" }
}

func TestFieldPaths(t *testing.T) {
	const missingTerm = "spreadMissing spec.affinity.podAntiAffinity"
	all := combineEdits(setAffinityPath, setConstraintsPath, setNodeSelectorPath)
	table{
		"nothing":                {pods: newPods(all), expected: missingTerm},
		"no template":            {pods: newPods(all, func(p *affinity.Pods) { p.Template = nil }), expected: missingTerm},
		"constraints only":       {pods: newPods(setConstraintsPath), expected: "spreadMissing spec.spread"},
		"node selector only":     {pods: newPods(setNodeSelectorPath), expected: "spreadMissing spec.nodes"},
		"a constraint":           {pods: newPods(all, withMaxSkew("3")), expected: "maxSkewTooLarge spec.spread[0].maxSkew"},
		"a node selector":        {pods: newPods(all, validTerm, withNodeSelector(hostKey, "n1")), expected: "singleTopologyDomain spec.nodes"},
		"the rest is under Path": {pods: newPods(setAffinityPath, withMaxSkew("3")), expected: maxSkewTooLarge},
		"a preferred term": {
			rule: onlyRequired, pods: newPods(all, withPreferredTerm(ownLabels, onHost)),
			expected: "spreadNotRequired spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution",
		},
	}.run(t)
}

func TestGeneratedLabels(t *testing.T) {
	pool, unknownPool := withGeneratedLabel("pool", "{name}-es-{key}"), withGeneratedLabel("pool", "*")
	table{
		"expanded":                   {pods: newPods(pool, withTermSelecting("pool", "In", "web-es-hot"))},
		"another name":               {pods: newPods(pool, withTermSelecting("pool", "In", "db-es-hot")), expected: mismatch},
		"a prefix or an extension":   {pods: newPods(pool, withTermSelecting("pool", "In", "web-es, web-es-hot2")), expected: mismatch},
		"excluded":                   {pods: newPods(pool, withTermSelecting("pool", "NotIn", "web-es-hot")), expected: mismatch},
		"the template's labels stay": {pods: newPods(pool, validTerm)},
		"overwrites the template's":  {pods: newPods(withGeneratedLabel("app", "db"), validTerm), expected: mismatch},
		"the controller's wins":      {pods: newPods(withGeneratedLabel(hashLabel, "a"), withTermSelecting(hashLabel, "In", "a")), expected: mismatch},
		"a wildcard":                 {pods: newPods(unknownPool, withRequiredTerm("labelSelector: {matchLabels: {pool: any}}", onHost))},
		"a wildcard with NotIn":      {pods: newPods(unknownPool, withTermSelecting("pool", "NotIn", "any"))},
		"a wildcard exists":          {pods: newPods(unknownPool, withTermSelecting("pool", "DoesNotExist", "")), expected: mismatch},
		"a wildcard is shared": {
			pods: newPods(unknownPool, withOwnTerm("mismatchLabelKeys: [pool]")), expected: "labelKeysExcludeSiblings required[0].mismatchLabelKeys",
		},
	}.run(t)
}

func TestDefaultAntiAffinity(t *testing.T) {
	base := combineEdits(setAffinityPath, setDefaultAntiAffinity)
	const missingTerm = "spreadMissing spec.affinity.podAntiAffinity"
	table{
		"no affinity":                  {pods: newPods(base)},
		"beside an invalid constraint": {pods: newPods(base, withMaxSkew("3"))},
		"any affinity replaces it":     {pods: newPods(withPodSpec("affinity: {}"), base), expected: missingTerm},
		"it is on the hostname":        {rule: overZones, pods: newPods(base), expected: missingTerm},
		"it is preferred":              {rule: onlyRequired, pods: newPods(base), expected: "spreadNotRequired spec.affinity"},
		"beside a requirement":         {rule: onlyRequired, pods: newPods(base, statefulSet, withMaxSkew("1"))},
		"on one node":                  {pods: newPods(base, withNodeSelector(hostKey, "n1")), expected: byNodeSelector},
	}.run(t)
}
