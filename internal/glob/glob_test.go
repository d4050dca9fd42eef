package glob_test

import (
	"regexp"
	"testing"

	"github.com/kubevet/kubevet/internal/glob"
)

func TestMatch(t *testing.T) {
	for _, tc := range []struct {
		pattern, name string
		expected      bool
	}{
		{"", "", true},
		{"", "a", false},
		{"*", "", true},
		{"team", "team-a", false},
		{"team-*", "team-", true},
		{"team-*", "my-team-a", false},
		{"*-a", "team-a-b", false},
		{"a*a", "a", false},
		{"*ab*b", "ab", false},
		{"system:*:ci", "system:serviceaccount:shop:ci", true},
		{"a*b", "a/\nb", true},
		{"a.b", "axb", false},
		{"a?", "ab", false},
		{`[a]\*`, `[a]\b`, true},
		{"a|b", "a", false},
		{"A", "a", false},
		{"é*", "éa", true},
	} {
		patterns := []string{"other", tc.pattern}
		if glob.Match(tc.pattern, tc.name) != tc.expected || glob.MatchAny(patterns, tc.name) != tc.expected ||
			regexp.MustCompile(glob.ToRegexp(patterns)).MatchString(tc.name) != tc.expected {
			t.Errorf("pattern %q, name %q: expected %t from Match, MatchAny and ToRegexp", tc.pattern, tc.name, tc.expected)
		}
	}
}

// listStrings returns every string over alphabet of up to maxLength bytes.
func listStrings(alphabet string, maxLength int) []string {
	all := []string{""}
	for i := 0; len(all[i]) < maxLength; i++ {
		for _, c := range alphabet {
			all = append(all, all[i]+string(c))
		}
	}
	return all
}

func TestMatchAnyAgreesWithItsRegexp(t *testing.T) {
	names := listStrings("ab", 6)
	for _, pattern := range listStrings("ab*", 5) {
		expression := regexp.MustCompile(glob.ToRegexp([]string{pattern}))
		for _, name := range names {
			if actual := glob.MatchAny([]string{pattern}, name); actual != expression.MatchString(name) {
				t.Errorf("pattern %q, name %q: MatchAny is %t, unlike %s", pattern, name, actual, expression)
			}
		}
	}
}
