package affinity_test

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubevet/kubevet/affinity"
)

// generator draws from few keys and values, so that selectors often match.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) drawKey() string {
	return g.pick("app", "app", "example.com/tier", hashLabel, revisionLabel, nameLabel, indexLabel, corev1.LabelMetadataName)
}

func (g generator) drawValue() string {
	return g.pick("", "shop", "shop", "0", "1", "2", "01", "web-0", "web-1", "web-2")
}

func (g generator) pickRarely(bad, usual string) string {
	if g.IntN(25) == 0 {
		return bad
	}
	return usual
}

func (g generator) drawLabels(maxCount int) map[string]string {
	set := map[string]string{}
	for range g.IntN(maxCount + 1) {
		set[g.drawKey()] = g.drawValue()
	}
	return set
}

func (g generator) drawSelector() *metav1.LabelSelector {
	s := &metav1.LabelSelector{}
	for range g.IntN(5) / 2 * g.IntN(2) {
		s = metav1.AddLabelToSelector(s, g.pickRarely("-", g.drawKey()), g.pickRarely("a b", g.drawValue()))
	}
	for range g.IntN(3) {
		operator := g.pickRarely("Gt", g.pick("In", "In", "NotIn", "Exists", "DoesNotExist"))
		r := metav1.LabelSelectorRequirement{Key: g.pickRarely("", g.drawKey()), Operator: metav1.LabelSelectorOperator(operator)}
		if strings.HasSuffix(operator, "In") != (g.IntN(25) == 0) {
			for range 1 + g.IntN(8) {
				r.Values = append(r.Values, g.pickRarely(g.pick("_", "a", "b", "c"), g.drawValue()))
			}
		}
		s.MatchExpressions = append(s.MatchExpressions, r)
	}
	return s
}

// listReplicaLabels returns the labels that a real controller would give to each pod.
func listReplicaLabels(p *affinity.Pods) (all []labels.Set) {
	for i := range p.Replicas {
		set, ordinal := maps.Clone(p.Template.Labels), strconv.Itoa(int(p.FirstOrdinal+i))
		switch p.ControllerKind {
		case "Deployment":
			set[hashLabel] = "5d59d67564"
		case "StatefulSet":
			set[revisionLabel], set[nameLabel], set[indexLabel] = "web-5d59d67564", p.Name+"-"+ordinal, ordinal
		}
		all = append(all, set)
	}
	return all
}

// getExpectedReason returns the reason that a selector should get, or "" if it matches all the sets.
func getExpectedReason(t *testing.T, selector *metav1.LabelSelector, mismatchReason string, sets ...labels.Set) string {
	t.Helper()
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if rejected := metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, nil); (err != nil) != (len(rejected) > 0) {
		t.Fatalf("%v: compiling gives %v, and validating %v", selector, err, rejected)
	}
	if err != nil {
		return "selectorInvalid"
	}
	for _, set := range sets {
		if !compiled.Matches(set) {
			return mismatchReason
		}
	}
	return ""
}

func joinReasons(term corev1.PodAffinityTerm, p *affinity.Pods) (all string) {
	term.TopologyKey = corev1.LabelHostname
	for _, err := range (affinity.Rule{}).MatchTerm(&term, p, nil) {
		all += err.Origin
	}
	return all
}

func TestSelectorsAgreeWithApimachinery(t *testing.T) {
	const rounds = 10_000
	g, seen := generator{rand.New(rand.NewPCG(1, 2))}, map[string]int{}
	for range rounds {
		p := newPods(withKind(g.pick("Deployment", "StatefulSet", "StatefulSet", "")), withReplicas(1+g.Int32N(3)), withFirstOrdinal(g.Int32N(2)))
		p.Template.Labels, p.NamespaceLabels = g.drawLabels(5), g.drawLabels(5)
		p.NamespaceLabels[corev1.LabelMetadataName] = p.Namespace
		selector := g.drawSelector()

		expected := getExpectedReason(t, selector, "selectorMismatch", listReplicaLabels(p)...)
		if got := joinReasons(corev1.PodAffinityTerm{LabelSelector: selector}, p); got != expected {
			t.Fatalf("%v on pods %v: got %q, expected %q", selector, listReplicaLabels(p), got, expected)
		}
		seen["pods "+expected]++

		term := corev1.PodAffinityTerm{LabelSelector: &metav1.LabelSelector{}, NamespaceSelector: selector}
		expected = getExpectedReason(t, selector, "namespaceNotSelected", p.NamespaceLabels)
		if got := joinReasons(term, p); got != expected {
			t.Fatalf("%v on namespace %v: got %q, expected %q", selector, p.NamespaceLabels, got, expected)
		}
		seen["namespace "+expected]++

		// Unknown namespace labels may give namespaceUnknown, but never the opposite result.
		p.NamespaceLabels, p.Namespace = nil, g.pick(p.Namespace, "")
		if got := joinReasons(term, p); got != expected && got != "namespaceUnknown" {
			t.Fatalf("%v on namespace %q with unknown labels: got %q, expected %q", selector, p.Namespace, got, expected)
		}
	}
	for outcome, n := range seen {
		if len(seen) != 6 || n < rounds/20 {
			t.Errorf("outcome %q is too rare to prove anything: %v", outcome, seen)
		}
	}
}

func TestLabelSyntaxAgreesWithApimachinery(t *testing.T) {
	var inputs []string
	for b := range 256 {
		c := string([]byte{byte(b)})
		inputs = append(inputs, c, c+"a", "a"+c, "a"+c+"a", c+"a/a", "a"+c+"/a", "a"+c+"a/a", "a."+c+"a/a", "a"+c+".a/a", "a/"+c+"a", "a/a"+c+"a")
	}
	for _, length := range []int{0, 63, 64, 253, 254} {
		long := strings.Repeat("a", length)
		inputs = append(inputs, long, long+"/a", "a/"+long, long+"/"+strings.Repeat("b", 63))
	}
	g := generator{rand.New(rand.NewPCG(3, 4))}
	for range 10_000 {
		input := ""
		for range g.IntN(9) {
			input += g.pick("a", "a", "b", "0", "9", "Z", ".", ".", "-", "_", "/", "é")
		}
		inputs = append(inputs, input)
	}

	p := newPods()
	isAccepted := func(key, value string) bool {
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
		return joinReasons(corev1.PodAffinityTerm{LabelSelector: selector}, p) != "selectorInvalid"
	}
	for _, input := range inputs {
		if syntaxErrs := validation.IsQualifiedName(input); isAccepted(input, "a") != (len(syntaxErrs) == 0) {
			t.Errorf("key %q: we differ from apimachinery, which finds %q", input, syntaxErrs)
		}
		if syntaxErrs := validation.IsValidLabelValue(input); isAccepted("a", input) != (len(syntaxErrs) == 0) {
			t.Errorf("value %q: we differ from apimachinery, which finds %q", input, syntaxErrs)
		}
	}
}

// A fast path for labels that the pods have must not accept what the API server rejects.
func TestInvalidLabelsAreRejectedEvenWhenThePodsHaveThem(t *testing.T) {
	table{
		"a value": {pods: newPods(withLabel("app", "not valid"), withRequiredTerm(invalidLabels, onHost)), expected: invalidSelector},
		"a key":   {pods: newPods(withLabel("a b", "c"), withRequiredTerm("labelSelector: {matchLabels: {a b: c}}", onHost)), expected: invalidSelector},
	}.run(t)
}
