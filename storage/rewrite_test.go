package storage_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/storage"
)

const fastToCheap = atField + " fast>cheap"

type rewrites map[string]struct {
	rules       storage.Rules
	old, claims []storage.Claim
	expected    string
}

// run takes denyFast where a row has no rules.
func (rows rewrites) run(t *testing.T) {
	t.Helper()
	for name, tc := range rows {
		t.Run(name, func(t *testing.T) {
			if tc.rules == nil {
				tc.rules = storage.Rules{denyFast}
			}
			before := toJSON([]any{tc.claims, tc.old})
			if got := formatChanges(tc.rules.Rewrite(tc.claims, tc.old)); got != tc.expected {
				t.Errorf("got %q, expected %q", got, tc.expected)
			}
			if got := formatChanges(tc.rules[0].Rewrite(tc.claims, tc.old)); len(tc.rules) == 1 && got != tc.expected {
				t.Errorf("the rule alone: got %q, expected %q", got, tc.expected)
			}
			if tc.expected != "" && !tc.rules.MayRewrite(tc.claims) {
				t.Error("MayRewrite is false")
			}
			if after := toJSON([]any{tc.claims, tc.old}); after != before {
				t.Errorf("the input %s became %s", before, after)
			}
		})
	}
}

func TestWhatIsRewritten(t *testing.T) {
	const annotation = atAnnotation + " fast>cheap"
	rewrites{
		"the field":                   {claims: newClaims(withClass("fast")), expected: fastToCheap},
		"the annotation":              {claims: newClaims(withAnnotation("fast")), expected: annotation},
		"not a harmless field":        {claims: newClaims(withAnnotation("fast"), withClass("standard")), expected: annotation},
		"both":                        {claims: newClaims(withAnnotation("fast"), withClass("gold")), expected: annotation + "; " + atField + " gold>cheap"},
		"not a field with no effect":  {claims: newClaims(withAnnotation("standard"), withClass("fast"))},
		"not a permitted class":       {claims: newClaims(withClass("standard"))},
		"not without a fallback":      {rules: storage.Rules{{Denied: []string{"fast"}}}, claims: newClaims(withClass("fast"))},
		"a class that is not allowed": {rules: storage.Rules{allowCheap}, claims: newClaims(withClass("fast")), expected: fastToCheap},
		"not an unset field as well":  {rules: storage.Rules{allowCheap}, claims: newClaims(withAnnotation("fast")), expected: annotation},
		"unset where one is required": {rules: storage.Rules{requireClass}, claims: newClaims(), expected: atField + " >cheap"},
		"unset once defaulted":        {rules: storage.Rules{allowCheap}, claims: newClaims(setPersisted), expected: atField + " >cheap"},
		"not unset in a template":     {rules: storage.Rules{allowCheap}, claims: newClaims()},
		"each violating claim": {
			claims:   slices.Concat(newClaims(withListItem(0, "a"), withClass("fast")), newClaims(withListItem(1, "b")), newClaims(withListItem(2, "c"), withClass("fast"))),
			expected: "claims[0]." + fastToCheap + "; claims[2]." + fastToCheap,
		},
	}.run(t)
}

func TestFallbackAmongSeveralRules(t *testing.T) {
	rule := func(denied, fallback string) storage.Rule {
		return storage.Rule{Denied: []string{denied}, Fallback: fallback}
	}
	fast := newClaims(withClass("fast"))
	rewrites{
		"the first violated rule's":     {rules: storage.Rules{rule("gold", "a"), rule("fast", "cheap"), rule("fast", "b")}, claims: fast, expected: fastToCheap},
		"past a rule that has none":     {rules: storage.Rules{rule("fast", ""), denyFast}, claims: fast, expected: fastToCheap},
		"past one that a rule denies":   {rules: storage.Rules{rule("fast", "a"), denyFast, rule("a", "")}, claims: fast, expected: fastToCheap},
		"past one that is not allowed":  {rules: storage.Rules{rule("fast", "a"), allowCheap}, claims: fast, expected: fastToCheap},
		"past one that does not exist":  {rules: storage.Rules{rule("fast", "a"), denyFast, {Exists: newExistsFunc("cheap")}}, claims: fast, expected: fastToCheap},
		"none that all accept":          {rules: storage.Rules{denyFast, rule("cheap", "a")}, claims: fast},
		"not one that its rule forbids": {rules: storage.Rules{rule("fast", "fast")}, claims: fast},
		"a field that another rule denies": {
			rules: storage.Rules{denyFast, rule("a", "")}, claims: newClaims(withAnnotation("fast"), withClass("a")),
			expected: atAnnotation + " fast>cheap; " + atField + " a>cheap",
		},
	}.run(t)
}

func TestWhatIsNeverRewritten(t *testing.T) {
	fast, derived := withClass("fast"), func(c *storage.Claim) { c.Derived = true }
	cluster := storage.Rule{Exists: newExistsFunc("cheap", "encrypted")}
	rewrites{
		"an unchanged class":             {old: newClaims(fast), claims: newClaims(fast)},
		"one that moved to the field":    {old: newClaims(withAnnotation("fast")), claims: newClaims(fast)},
		"one that is still unset":        {rules: storage.Rules{requireClass}, old: newClaims(), claims: newClaims()},
		"empty to unset, once defaulted": {rules: storage.Rules{allowCheap}, old: newClaims(withClass("")), claims: newClaims(func(c *storage.Claim) { c.Defaulted = true })},
		"but in a template, a change":    {rules: storage.Rules{requireClass}, old: newClaims(withClass("")), claims: newClaims(), expected: atField + " >cheap"},
		"a derived claim":                {claims: newClaims(fast, derived)},
		"even to its old class":          {old: newClaims(withClass("cheap")), claims: newClaims(fast, derived)},
		"a class that only is not found": {rules: storage.Rules{{Exists: cluster.Exists, Fallback: "cheap"}}, claims: newClaims(withClass("encrypted-"))},
		"a mistyped class":               {rules: storage.Rules{allowCheap, cluster}, claims: newClaims(withClass("encrypted-"))},
		"but a class that exists":        {rules: storage.Rules{allowCheap, cluster}, claims: newClaims(withClass("encrypted")), expected: atField + " encrypted>cheap"},
		"but a denied one is no typo":    {rules: storage.Rules{denyFast, cluster}, claims: newClaims(fast), expected: fastToCheap},
		"a derived claim beside another": {
			claims: slices.Concat(newClaims(withListItem(0, "a"), fast, derived), newClaims(withListItem(1, "b"), fast)), expected: "claims[1]." + fastToCheap,
		},
	}.run(t)
}

func TestWhenARewriteIsSafe(t *testing.T) {
	fast, cheap, strict := withClass("fast"), withClass("cheap"), storage.Rules{allowCheap}
	rewrites{
		"on create":                        {claims: newClaims(setPersisted, fast), expected: fastToCheap},
		"a mutable template":               {old: newClaims(withClass("standard")), claims: newClaims(fast), expected: fastToCheap},
		"another violating class":          {old: newClaims(withClass("gold")), claims: newClaims(fast), expected: fastToCheap},
		"a new mutable claim":              {old: []storage.Claim{}, claims: newClaims(fast), expected: fastToCheap},
		"unset to a class":                 {old: newClaims(setPersisted), claims: newClaims(setPersisted, fast), expected: fastToCheap},
		"not an immutable one":             {old: newClaims(setImmutable, withClass("standard")), claims: newClaims(setImmutable, fast)},
		"not a new immutable one":          {old: []storage.Claim{}, claims: newClaims(setImmutable, fast)},
		"not empty to a class":             {old: newClaims(setPersisted, fast, withAnnotation("")), claims: newClaims(setPersisted, fast)},
		"the original manifest again":      {old: newClaims(setImmutable, cheap), claims: newClaims(setImmutable, fast), expected: fastToCheap},
		"again, though it is now bound":    {old: newClaims(setPersisted, cheap, setVolumeName), claims: newClaims(setPersisted, fast, setVolumeName), expected: fastToCheap},
		"again, though its class is empty": {rules: strict, old: newClaims(cheap), claims: newClaims(withClass("")), expected: atField + " >cheap"},
		"not for another claim's class":    {old: newClaims(withListItem(0, "a"), cheap), claims: newClaims(withListItem(0, "b"), setImmutable, fast)},
		"not an explicit empty class":      {rules: strict, claims: newClaims(withClass(""))},
		"not an explicit empty annotation": {rules: strict, claims: newClaims(withAnnotation(""), fast)},
		"not with a volumeName":            {claims: newClaims(fast, setVolumeName)},
		"not bound, from unset":            {old: newClaims(setPersisted, setVolumeName), claims: newClaims(setPersisted, fast, setVolumeName)},
		"not with a selector":              {claims: newClaims(fast, func(c *storage.Claim) { c.Spec.Selector = &metav1.LabelSelector{} })},
		"not with a dataSource":            {claims: newClaims(fast, func(c *storage.Claim) { c.Spec.DataSource = &corev1.TypedLocalObjectReference{} })},
		"not with a dataSourceRef":         {claims: newClaims(fast, func(c *storage.Claim) { c.Spec.DataSourceRef = &corev1.TypedObjectReference{} })},
	}.run(t)
}

func TestAFallbackIsLookedUpOnce(t *testing.T) {
	rule, lookupCount := denyFast, 0
	rule.Exists = func(string) bool { lookupCount++; return true }
	if changes := rule.Rewrite(slices.Repeat(newClaims(withClass("fast")), 50), nil); len(changes) != 50 || lookupCount != 1 {
		t.Errorf("%d changes took %d lookups", len(changes), lookupCount)
	}
}

func TestMayRewriteIsFalseWithoutAViolationOrFallback(t *testing.T) {
	if (storage.Rules{denyFast}).MayRewrite(newClaims(withClass("cheap"))) || (storage.Rules{{Denied: denyFast.Denied}}).MayRewrite(newClaims(withClass("fast"))) {
		t.Error("MayRewrite is true of a permitted class, or with no fallback")
	}
}

func TestEachOldClaimPairsWithOneNewClaim(t *testing.T) {
	rule, old := storage.Rule{Denied: []string{"fast"}, Fallback: "cheap"}, newClaims(withClass("fast"), withListItem(0, ""))
	claims := slices.Concat(old, newClaims(withClass("fast"), withListItem(1, "")))
	errs, warnings := rule.Validate(claims, old)
	if changes := rule.Rewrite(claims, old); len(errs) != 1 || len(warnings) != 1 || len(changes) != 1 || changes[0].Field != errs[0].Field {
		t.Errorf("got the errors %v, the warnings %v and the changes %v", errs, warnings, changes)
	}
}

func TestFallbackIsTheFirstThatEveryRuleAccepts(t *testing.T) {
	withFallback := func(fallback string) storage.Rule { return storage.Rule{Denied: []string{"fast"}, Fallback: fallback} }
	rules := storage.Rules{
		withFallback("denied"), withFallback("gold-1"), withFallback("listed-once"), withFallback("outside-pattern"), withFallback("missing"), withFallback("accepted"),
		{Denied: []string{"denied", "gold-*"}},
		{Allowed: []string{"denied", "gold-1", "listed-once", "listed-once", "outside-pattern", "missing", "accepted"}},
		{Allowed: []string{"denied", "gold-1", "outside-pattern", "missing", "accepted"}},
		{Allowed: []string{"*ed", "*1", "*e", "*g"}},
		{Exists: func(class string) bool { return class != "missing" }},
	}
	if changes := rules.Rewrite(newClaims(withClass("fast")), nil); len(changes) != 1 || changes[0].To != "accepted" {
		t.Errorf("got %v", changes)
	}
}
