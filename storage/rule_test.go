package storage_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/storage"
)

const (
	denied     = "storageClassDenied "
	notAllowed = "storageClassNotAllowed "
	required   = "storageClassRequired "
	notFound   = "storageClassNotFound "
)

type ruleCases map[string]struct {
	rule        storage.Rule
	old, claims []storage.Claim
	expected    string
}

// run also checks the invariants of any input: it is not changed, and an update that leaves it as it is
// passes.
func (rows ruleCases) run(t *testing.T) {
	t.Helper()
	for name, tc := range rows {
		t.Run(name, func(t *testing.T) {
			input := []any{tc.rule.Denied, tc.rule.Allowed, tc.claims, tc.old}
			before := toJSON(input)
			if got := formatResult(tc.rule.Validate(tc.claims, tc.old)); got != tc.expected {
				t.Errorf("got %q, expected %q", got, tc.expected)
			}
			onCreate, _ := tc.rule.Validate(tc.claims, nil)
			if got, expected := formatResult(tc.rule.Validate(tc.claims, tc.claims)), formatResult(nil, onCreate); got != expected {
				t.Errorf("unchanged: got %q, expected %q", got, expected)
			}
			if after := toJSON(input); after != before {
				t.Errorf("the input %s became %s", before, after)
			}
		})
	}
}

func TestEffectiveClass(t *testing.T) {
	mustExist := storage.Rule{Exists: newExistsFunc("cheap")}
	ruleCases{
		"the zero rule":                {claims: newClaims(withClass("fast"))},
		"no claims":                    {rule: requireClass},
		"denied":                       {rule: denyFast, claims: newClaims(withClass("fast")), expected: denied + atField},
		"not denied":                   {rule: denyFast, claims: newClaims(withClass("faster"))},
		"allowed":                      {rule: allowCheap, claims: newClaims(withClass("cheap"))},
		"not allowed":                  {rule: allowCheap, claims: newClaims(withClass("Cheap")), expected: notAllowed + atField},
		"a denied annotation wins":     {rule: denyFast, claims: newClaims(withAnnotation("fast"), withClass("cheap")), expected: denied + atAnnotation},
		"a good annotation wins":       {rule: denyFast, claims: newClaims(withAnnotation("cheap"), withClass("fast"))},
		"an empty annotation wins":     {rule: denyFast, claims: newClaims(withAnnotation(""), withClass("fast"))},
		"an empty annotation violates": {rule: allowCheap, claims: newClaims(withAnnotation(""), withClass("cheap")), expected: notAllowed + atAnnotation},
		"the empty class denied":       {rule: storage.Rule{Denied: []string{""}}, claims: newClaims(withClass("")), expected: denied + atField},
		"the empty class allowed":      {rule: storage.Rule{Allowed: []string{""}}, claims: newClaims(withClass(""))},
		"it exists":                    {rule: mustExist, claims: newClaims(withClass("cheap"))},
		"it does not exist":            {rule: mustExist, claims: newClaims(withClass("chaep")), expected: notFound + atField},
		"the annotation must exist":    {rule: mustExist, claims: newClaims(withAnnotation("chaep"), withClass("cheap")), expected: notFound + atAnnotation},
		"unset need not exist":         {rule: mustExist, claims: newClaims(setPersisted)},
		"empty need not exist":         {rule: mustExist, claims: newClaims(withClass(""))},
		"every violation of every claim": {
			rule:     storage.Rule{Denied: []string{"fast"}, Exists: newExistsFunc("cheap")},
			claims:   slices.Concat(newClaims(withListItem(0, "a"), withClass("fast")), newClaims(withListItem(1, "b"), withClass("cheap")), newClaims(withListItem(2, "c"), withClass("x"))),
			expected: denied + "claims[0]." + atField + "; " + notFound + "claims[0]." + atField + "; " + notFound + "claims[2]." + atField,
		},
	}.run(t)
}

func TestUnsetClass(t *testing.T) {
	denyEmpty := storage.Rule{Denied: []string{""}}
	ruleCases{
		"a template passes an allow list": {rule: allowCheap, claims: newClaims()},
		"a template passes a deny list":   {rule: denyEmpty, claims: newClaims()},
		"a template with no spec":         {rule: allowCheap, claims: []storage.Claim{{}}},
		"once defaulted, not allowed":     {rule: allowCheap, claims: newClaims(setPersisted), expected: notAllowed + atField},
		"once defaulted, denied":          {rule: denyEmpty, claims: newClaims(setPersisted), expected: denied + atField},
		"once defaulted, allowed":         {rule: storage.Rule{Allowed: []string{""}}, claims: newClaims(setPersisted)},
		"required in a template":          {rule: requireClass, claims: newClaims(), expected: required + atField},
		"required with no spec":           {rule: requireClass, claims: []storage.Claim{{}}, expected: required + atField},
		"required once defaulted":         {rule: requireClass, claims: newClaims(setPersisted), expected: required + atField},
		"required, and empty":             {rule: requireClass, claims: newClaims(withClass("")), expected: required + atField},
		"required, an empty annotation":   {rule: requireClass, claims: newClaims(withAnnotation(""), withClass("cheap")), expected: required + atAnnotation},
		"required, and given":             {rule: requireClass, claims: newClaims(withClass("any"))},
	}.run(t)
}

func TestUpdates(t *testing.T) {
	fast, first, second := withClass("fast"), "claims[0]."+atField, "claims[1]."+atField
	ruleCases{
		"a later default":             {rule: denyFast, old: newClaims(setPersisted), claims: newClaims(setPersisted, fast), expected: denied + atField},
		"an empty annotation removed": {rule: denyFast, old: newClaims(setPersisted, fast, withAnnotation("")), claims: newClaims(setPersisted, fast), expected: denied + atField},
		"an annotation added":         {rule: denyFast, old: newClaims(setPersisted), claims: newClaims(setPersisted, withAnnotation("fast")), expected: denied + atAnnotation},
		"another denied class":        {rule: denyFast, old: newClaims(withClass("gold")), claims: newClaims(fast), expected: denied + atField},
		"moved to the field":          {rule: denyFast, old: newClaims(withAnnotation("fast")), claims: newClaims(fast), expected: "warn " + denied + atField},
		"unset to empty":              {rule: allowCheap, old: newClaims(setPersisted), claims: newClaims(setPersisted, withClass("")), expected: "warn " + notAllowed + atField},
		"a template, unset to empty":  {rule: allowCheap, old: newClaims(), claims: newClaims(withClass("")), expected: notAllowed + atField},
		"fixed":                       {rule: denyFast, old: newClaims(fast), claims: newClaims(withClass("cheap"))},
		"a first claim":               {rule: denyFast, old: []storage.Claim{}, claims: newClaims(fast), expected: denied + atField},
		"claims pair by name": {
			rule: denyFast, old: newClaims(withListItem(0, "a"), fast), claims: slices.Concat(newClaims(withListItem(0, "b"), fast), newClaims(withListItem(1, "a"), fast)),
			expected: denied + first + "; warn " + denied + second,
		},
		"a volume is not the template of its name": {
			rule: denyFast, old: newClaims(withListItem(0, "a"), fast), claims: newClaims(withListItem(0, "a"), fast, setEphemeral),
			expected: denied + "claims[0].ephemeral.volumeClaimTemplate." + atField,
		},
	}.run(t)
}

func TestTheSuggestedClass(t *testing.T) {
	for suffix, rule := range map[string]storage.Rule{
		"set one":            {RequireClass: true},
		`such as "cheap"`:    {RequireClass: true, Allowed: []string{"standard", "cheap"}, Fallback: "cheap"},
		`such as "standard"`: {RequireClass: true, Allowed: []string{"standard", "cheap"}},
	} {
		if errs, _ := rule.Validate(newClaims(), nil); len(errs) != 1 || !strings.HasSuffix(errs[0].Detail, suffix) {
			t.Errorf("got %v, expected it to end in %s", errs, suffix)
		}
	}
}

func TestMessagesGiveActualExpectedAndFix(t *testing.T) {
	template := newClaims(withListItem(0, "a"), withClass("fast"))
	for name, tc := range map[string]struct {
		rule        storage.Rule
		old, claims []storage.Claim
		substrings  []string
	}{
		"denied":          {rule: denyFast, claims: newClaims(withClass("fast")), substrings: []string{`: "fast":`, `"gold", "fast"`, `"cheap"`}},
		"not allowed":     {rule: allowCheap, claims: newClaims(withAnnotation("x"), withClass("y")), substrings: []string{`: "x":`, `"standard", "cheap"`}},
		"unset":           {rule: allowCheap, claims: newClaims(setPersisted), substrings: []string{`unset class is ""`, `"standard", "cheap"`}},
		"required":        {rule: requireClass, claims: newClaims(), substrings: []string{"Required value", "must name", `"cheap"`}},
		"not found":       {rule: storage.Rule{Exists: newExistsFunc()}, claims: newClaims(withClass("x")), substrings: []string{`: "x":`, "create"}},
		"an old template": {rule: denyFast, old: template, claims: template, substrings: []string{"existing violation"}},
		"an old claim":    {rule: denyFast, old: newClaims(withClass("fast")), claims: newClaims(withClass("fast")), substrings: []string{"existing violation: must"}},
	} {
		found := slices.Concat(tc.rule.Validate(tc.claims, tc.old))
		if len(found) != 1 {
			t.Fatalf("%s: got %v", name, found)
		}
		if got := found[0].Error(); slices.ContainsFunc(tc.substrings, func(substring string) bool { return !strings.Contains(got, substring) }) {
			t.Errorf("%s: %q must have all of %q", name, got, tc.substrings)
		}
	}
}

func TestDefaultClassAppliesToAnUnsetClass(t *testing.T) {
	rule, withDefault := storage.Rule{Denied: []string{"fast"}}, func(c *storage.Claim) { c.DefaultClass = "fast" }
	if errs, _ := rule.Validate(newClaims(withDefault), nil); len(errs) != 1 || errs[0].BadValue != "fast" {
		t.Errorf("an unset class: got %v", errs)
	}
	if errs, _ := rule.Validate(newClaims(withDefault, withClass("cheap")), nil); len(errs) != 0 {
		t.Errorf("a set class: got %v", errs)
	}
	if errs, warnings := rule.Validate(newClaims(withDefault), newClaims(withDefault)); len(errs) != 0 || len(warnings) != 1 {
		t.Errorf("an unchanged claim: got %v and %v", errs, warnings)
	}
}

func TestMaxFindingsCountsWhatItOmits(t *testing.T) {
	claims := slices.Repeat(newClaims(withClass("fast")), 10)
	errs, _ := storage.Rule{Denied: []string{"fast"}, MaxFindings: 3}.Validate(claims, nil)
	if len(errs) != 4 || errs[3].Origin != storage.ReasonDenied || errs[3].BadValue != 7 {
		t.Errorf("got %v", errs)
	}
}

func TestDeniedFallbackIsNotAdvised(t *testing.T) {
	errs, _ := storage.Rule{Denied: []string{"fast"}, Fallback: "fast"}.Validate(newClaims(withClass("fast")), nil)
	if len(errs) != 1 || errs[0].Type != field.ErrorTypeInternal || !strings.Contains(errs[0].Detail, "forbidden by this rule's own list") {
		t.Errorf("got %v", errs)
	}
}
