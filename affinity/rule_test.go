package affinity_test

import (
	"math"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/affinity"
)

const (
	spreadMissing     = "spreadMissing podAntiAffinity"
	wrongKey          = "topologyKeyMismatch required[0].topologyKey"
	maxSkewTooLarge   = "maxSkewTooLarge constraints[0].maxSkew"
	schedulerBypassed = "schedulerBypassed spec.template.spec.nodeName"
)

var (
	overZones    = affinity.Rule{TopologyKeys: []string{corev1.LabelTopologyZone}}
	overEither   = affinity.Rule{TopologyKeys: []string{corev1.LabelTopologyZone, corev1.LabelHostname}}
	onlyRequired = affinity.Rule{Required: true}
)

func withMaxSkew(n string) edit {
	return withConstraint(ownLabels, onHost, doNotSchedule, "maxSkew: "+n)
}

func TestOneValidTermPasses(t *testing.T) {
	invalidTerm := withRequiredTerm(otherLabels, onHost)
	table{
		"nothing":                         {pods: newPods(), expected: spreadMissing},
		"an empty affinity":               {pods: newPods(withPodSpec("affinity: {}")), expected: spreadMissing},
		"affinity attracts":               {pods: newPods(withPodSpec("affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{" + ownLabels + ", " + onHost + "}]}}")), expected: spreadMissing},
		"a required term":                 {pods: newPods(validTerm)},
		"a preferred term":                {pods: newPods(withPreferredTerm(ownLabels, onHost))},
		"a constraint":                    {pods: newPods(withMaxSkew("1"))},
		"before an invalid term":          {pods: newPods(validTerm, invalidTerm)},
		"after invalid terms":             {pods: newPods(invalidTerm, withPreferredTerm(otherLabels, onHost), withMaxSkew("1"))},
		"a term does not affect the next": {pods: newPods(withOwnTerm("namespaces: [other]", "mismatchLabelKeys: [tier]"), withMaxSkew("1"))},
		"one replica":                     {pods: newPods(withReplicas(1))},
		"one replica, invalid":            {pods: newPods(withReplicas(1), invalidTerm)},
		"two replicas":                    {pods: newPods(withReplicas(2)), expected: spreadMissing},
		"below minReplicas":               {rule: affinity.Rule{MinReplicas: 4}, pods: newPods()},
		"at minReplicas":                  {rule: affinity.Rule{MinReplicas: 3}, pods: newPods(), expected: spreadMissing},
		"a minReplicas of 1":              {rule: affinity.Rule{MinReplicas: 1}, pods: newPods(withReplicas(1)), expected: spreadMissing},
		"no template":                     {pods: &affinity.Pods{Replicas: 3}},
		"every violation of every term": {
			pods: newPods(invalidTerm, withRequiredTerm(otherLabels, onZone, "namespaces: [other]", "mismatchLabelKeys: [tier]"),
				withPreferredTerm(ownLabels, onZone), withPreferredTerm(onHost), withMaxSkew("3"), withConstraint(otherLabels, onHost, scheduleAnyway)),
			expected: "labelKeysExcludeSiblings required[1].mismatchLabelKeys; " + maxSkewTooLarge + "; namespaceNotSelected required[1].namespaces; " +
				"selectorMismatch required[0].labelSelector; selectorMismatch required[1].labelSelector; " +
				"selectorMismatch constraints[1].labelSelector; selectorMissing preferred[1].podAffinityTerm.labelSelector; " +
				"topologyKeyMismatch preferred[0].podAffinityTerm.topologyKey; topologyKeyMismatch required[1].topologyKey",
		},
	}.run(t)
}

func TestTopologyKeys(t *testing.T) {
	table{
		"a zone is not a host":   {pods: newPods(withRequiredTerm(ownLabels, onZone)), expected: wrongKey},
		"a host is not a zone":   {rule: overZones, pods: newPods(validTerm), expected: wrongKey},
		"the allowed key":        {rule: overZones, pods: newPods(withRequiredTerm(ownLabels, onZone))},
		"the second allowed key": {rule: overEither, pods: newPods(validTerm)},
		"no key":                 {pods: newPods(withRequiredTerm(ownLabels)), expected: "termInvalid required[0].topologyKey; " + wrongKey},
		"another case":           {pods: newPods(withRequiredTerm(ownLabels, "topologyKey: kubernetes.io/Hostname")), expected: wrongKey},
		"a longer key":           {rule: overEither, pods: newPods(withRequiredTerm(ownLabels, onHost+"s")), expected: wrongKey},
		"in a constraint":        {rule: overZones, pods: newPods(withMaxSkew("1")), expected: "topologyKeyMismatch constraints[0].topologyKey"},
	}.run(t)
}

func TestMaxSkew(t *testing.T) {
	table{
		"below the count":         {pods: newPods(withMaxSkew("2"))},
		"at the count":            {pods: newPods(withMaxSkew("3")), expected: maxSkewTooLarge},
		"above the count":         {pods: newPods(withMaxSkew("4")), expected: maxSkewTooLarge},
		"ScheduleAnyway":          {pods: newPods(withConstraint(ownLabels, onHost, "whenUnsatisfiable: ScheduleAnyway", "maxSkew: 9"))},
		"only a lower count":      {old: newPods(withMaxSkew("2")), pods: newPods(withMaxSkew("2"), withReplicas(2)), expected: "warn " + maxSkewTooLarge},
		"a raised skew":           {old: newPods(withMaxSkew("2")), pods: newPods(withMaxSkew("3")), expected: maxSkewTooLarge},
		"a lower count, and more": {old: newPods(withMaxSkew("1")), pods: newPods(withMaxSkew("2"), withReplicas(2)), expected: maxSkewTooLarge},
		"a lower count, and the valid term is removed": {
			old: newPods(validTerm, withMaxSkew("2")), pods: newPods(withMaxSkew("2"), withReplicas(2)), expected: maxSkewTooLarge,
		},
	}.run(t)
}

func TestHostPortsAndNodeName(t *testing.T) {
	const sidecar, port, boundPort = "restartPolicy: Always, ", "ports: [{containerPort: 80}]", "ports: [{containerPort: 80, hostPort: 80}]"
	table{
		"a host port":                     {pods: newPods(hostPort)},
		"it is a requirement":             {rule: onlyRequired, pods: newPods(hostPort)},
		"beside an invalid term":          {pods: newPods(hostPort, withRequiredTerm(otherLabels, onHost))},
		"a container port":                {pods: newPods(withPodSpec("containers: [{" + port + "}]")), expected: spreadMissing},
		"on a sidecar":                    {pods: newPods(withPodSpec("initContainers: [{name: a}, {" + sidecar + boundPort + "}]"))},
		"on an init container":            {pods: newPods(withPodSpec("initContainers: [{" + boundPort + "}]")), expected: spreadMissing},
		"on one that never restarts":      {pods: newPods(withPodSpec("initContainers: [{restartPolicy: Never, " + boundPort + "}]")), expected: spreadMissing},
		"a sidecar's container port":      {pods: newPods(withPodSpec("initContainers: [{" + sidecar + port + "}]")), expected: spreadMissing},
		"hostNetwork":                     {pods: newPods(withPodSpec("hostNetwork: true", "containers: [{"+port+"}]"))},
		"hostNetwork, a sidecar":          {pods: newPods(withPodSpec("hostNetwork: true", "initContainers: [{"+sidecar+port+"}]"))},
		"hostNetwork, init container":     {pods: newPods(withPodSpec("hostNetwork: true", "initContainers: [{"+port+"}]")), expected: spreadMissing},
		"hostNetwork, no port":            {pods: newPods(withPodSpec("hostNetwork: true", "containers: [{name: a}, {ports: [{name: b}]}]")), expected: spreadMissing},
		"hosts are not allowed":           {rule: overZones, pods: newPods(hostPort), expected: spreadMissing},
		"hosts are allowed too":           {rule: overEither, pods: newPods(hostPort)},
		"nodeName overrides a valid term": {pods: newPods(withPodSpec("nodeName: n1"), validTerm), expected: schedulerBypassed},
		"nodeName overrides a host port":  {pods: newPods(withPodSpec("nodeName: n1", "containers: [{"+boundPort+"}]")), expected: schedulerBypassed},
		"nodeName and no term":            {pods: newPods(withPodSpec("nodeName: n1")), expected: schedulerBypassed + "; " + spreadMissing},
		"nodeName for one replica":        {pods: newPods(withPodSpec("nodeName: n1"), withReplicas(1))},
	}.run(t)
}

func TestRequired(t *testing.T) {
	table{
		"a required term":  {rule: onlyRequired, pods: newPods(validTerm)},
		"DoNotSchedule":    {rule: onlyRequired, pods: newPods(statefulSet, withMaxSkew("1"))},
		"a preferred term": {rule: onlyRequired, pods: newPods(withPreferredTerm(ownLabels, onHost)), expected: "spreadNotRequired preferred"},
		"ScheduleAnyway": {
			rule: onlyRequired, pods: newPods(withConstraint(ownLabels, onHost, scheduleAnyway)), expected: "spreadNotRequired constraints[0].whenUnsatisfiable",
		},
		"a preference beside a requirement": {rule: onlyRequired, pods: newPods(statefulSet, withPreferredTerm(ownLabels, onHost), withMaxSkew("1"))},
	}.run(t)
}

func TestOldViolationsPairByValue(t *testing.T) {
	wrongLabels, inZone := withRequiredTerm(otherLabels, onHost), withRequiredTerm(ownLabels, onZone)
	withExpressions := func(first, second string) edit {
		return withRequiredTerm(onHost, "labelSelector: {matchExpressions: [{key: "+first+"}, {key: "+second+"}]}")
	}
	table{
		"more unspread replicas":   {old: newPods(), pods: newPods(withReplicas(9)), expected: "warn " + spreadMissing},
		"fewer unspread replicas":  {old: newPods(), pods: newPods(withReplicas(2)), expected: "warn " + spreadMissing},
		"crossing minReplicas":     {old: newPods(withReplicas(1)), pods: newPods(), expected: spreadMissing},
		"crossing with a bad term": {old: newPods(withReplicas(1), wrongLabels), pods: newPods(wrongLabels), expected: mismatch},
		"the valid term removed":   {old: newPods(validTerm, wrongLabels), pods: newPods(wrongLabels), expected: mismatch},
		"the only term removed":    {old: newPods(validTerm), pods: newPods(), expected: spreadMissing},
		"fixed":                    {old: newPods(wrongLabels), pods: newPods(validTerm)},
		"other pod labels":         {old: newPods(wrongLabels), pods: newPods(wrongLabels, withLabel("app", "api")), expected: "warn " + mismatch},
		"another wrong selector":   {old: newPods(wrongLabels), pods: newPods(withTermSelecting("app", "In", "cache")), expected: mismatch},
		"another wrong key":        {old: newPods(inZone), pods: newPods(withRequiredTerm(ownLabels, "topologyKey: rack")), expected: wrongKey},
		"another node":             {old: newPods(withPodSpec("nodeName: n1"), validTerm), pods: newPods(withPodSpec("nodeName: n2"), validTerm), expected: schedulerBypassed},
		"another wrong skew":       {old: newPods(withMaxSkew("5")), pods: newPods(withMaxSkew("6")), expected: maxSkewTooLarge},
		"terms reordered": {
			old: newPods(inZone, wrongLabels), pods: newPods(wrongLabels, inZone),
			expected: "warn " + mismatch + "; warn topologyKeyMismatch required[1].topologyKey",
		},
		"a new violation beside an old one": {
			old: newPods(wrongLabels), pods: newPods(withRequiredTerm(otherLabels, onZone)), expected: wrongKey + "; warn " + mismatch,
		},
		"expressions and values reordered": {
			old:  newPods(withExpressions("a, operator: Exists", "b, operator: In, values: [c, d]")),
			pods: newPods(withExpressions("b, operator: In, values: [d, c]", "a, operator: Exists")), expected: "warn " + mismatch,
		},
		"another operator": {old: newPods(statefulSet, withTermSelecting(indexLabel, "In", "'0', '1'")), pods: newPods(statefulSet, withTermSelecting(indexLabel, "NotIn", "'0', '1'")), expected: mismatch},
		"namespaces reordered": {
			old: newPods(withOwnTerm("namespaces: [a, b]")), pods: newPods(withOwnTerm("namespaces: [b, a]")), expected: "warn namespaceNotSelected required[0].namespaces",
		},
		"other namespaces": {
			old: newPods(withOwnTerm("namespaces: [a, b]")), pods: newPods(withOwnTerm("namespaces: [a, c]")), expected: "namespaceNotSelected required[0].namespaces",
		},
		"a harmless key added": {
			old: newPods(withOwnTerm("mismatchLabelKeys: [tier]")), pods: newPods(withOwnTerm("mismatchLabelKeys: [absent, tier]")),
			expected: "warn labelKeysExcludeSiblings required[0].mismatchLabelKeys",
		},
	}.run(t)
}

func TestValidateResize(t *testing.T) {
	for name, tc := range map[string]struct {
		pods      *affinity.Pods
		low, high int32
		expected  string
	}{
		"spread":                            {newPods(withReplicas(1), validTerm), 1, math.MaxInt32, ""},
		"crossing minReplicas":              {newPods(withReplicas(1)), 3, 3, spreadMissing},
		"staying below":                     {newPods(withReplicas(0)), 1, 1, ""},
		"going below":                       {newPods(), 1, 1, ""},
		"already unspread":                  {newPods(), 5, 5, "warn " + spreadMissing},
		"down to the skew":                  {newPods(withMaxSkew("2")), 2, 2, "warn " + maxSkewTooLarge},
		"up to the skew":                    {newPods(withReplicas(1), withMaxSkew("2")), 2, 2, maxSkewTooLarge},
		"past the skew":                     {newPods(withReplicas(1), withMaxSkew("2")), 3, 3, ""},
		"past the selected indexes":         {newPods(statefulSet, withTermSelecting(indexLabel, "In", formatNumbers(0, 2))), 1, 4, mismatch},
		"it would be blocked at its lowest": {newPods(withReplicas(1), withMaxSkew("2")), 1, 9, maxSkewTooLarge},
		"it starts above the skew":          {newPods(withReplicas(1), withMaxSkew("2")), 3, 9, ""},
		"it may come down to the skew":      {newPods(withMaxSkew("2")), 1, 9, "warn " + maxSkewTooLarge},
		"one violation at both ends":        {newPods(withReplicas(1)), 1, 9, spreadMissing},
		"one old violation at both ends":    {newPods(), 1, 9, "warn " + spreadMissing},
		"a violation at each end": {
			newPods(statefulSet, withReplicas(1), withConstraint(onHost, doNotSchedule, "maxSkew: 2", "labelSelector: "+formatExpression(indexLabel, "NotIn", "'5'"))),
			1, 9, maxSkewTooLarge + "; selectorMismatch constraints[0].labelSelector",
		},
	} {
		if got := formatFindings(affinity.Rule{}.ValidateResize(tc.pods, tc.low, tc.high)); got != tc.expected {
			t.Errorf("%s:\ngot      %s\nexpected %s", name, got, tc.expected)
		}
	}
}

func TestMatchTerm(t *testing.T) {
	path := field.NewPath("terms").Index(4)
	for name, tc := range map[string]struct {
		members  string
		pods     *affinity.Pods
		expected string
	}{
		"a valid term":          {ownLabels + ", " + onHost, newPods(), ""},
		"whatever the others":   {otherLabels + ", " + onZone, newPods(validTerm), "selectorMismatch terms[4].labelSelector; topologyKeyMismatch terms[4].topologyKey"},
		"whatever the count":    {ownLabels + ", " + onZone, newPods(withReplicas(1)), "topologyKeyMismatch terms[4].topologyKey"},
		"pods with no template": {ownLabels + ", " + onHost, &affinity.Pods{}, "selectorMismatch terms[4].labelSelector"},
	} {
		term := parseYAML[corev1.PodAffinityTerm](tc.members)
		before := marshalInputs(term, tc.pods)
		if got := formatFindings(onlyRequired.MatchTerm(&term, tc.pods, path), nil); got != tc.expected || marshalInputs(term, tc.pods) != before {
			t.Errorf("%s: got %q, expected %q and the input unchanged", name, got, tc.expected)
		}
	}
}

func TestFindingsAreAtThePodsOwnPath(t *testing.T) {
	setPoolPath := func(p *affinity.Pods) { p.Path = field.NewPath("spec", "pools").Index(1) }
	table{
		"no term": {
			pods:     newPods(setPoolPath, withPodSpec("nodeName: n1")),
			expected: "schedulerBypassed spec.pools[1].spec.nodeName; spreadMissing spec.pools[1].spec.affinity.podAntiAffinity",
		},
		"a constraint": {pods: newPods(setPoolPath, withMaxSkew("3")), expected: "maxSkewTooLarge spec.pools[1].spec.topologySpreadConstraints[0].maxSkew"},
		"a term": {
			pods:     newPods(setPoolPath, withRequiredTerm(ownLabels, onZone)),
			expected: "topologyKeyMismatch spec.pools[1].spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].topologyKey",
		},
	}.run(t)
}
