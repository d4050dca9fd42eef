package fieldpath_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

func TestParsePattern(t *testing.T) {
	for path, expected := range map[string]fieldpath.Pattern{
		"":                             nil,
		".spec.replicas":               {"spec", "replicas"},
		"spec.node-sets[*].count":      {"spec", "node-sets", "[*]", "count"},
		"spec.roles.*[*].class_1":      {"spec", "roles", "*", "[*]", "class_1"},
		strings.Repeat("a.", 15) + "a": slices.Repeat([]string{"a"}, 16),
	} {
		if actual, err := fieldpath.ParsePattern(path); err != nil || !slices.Equal(actual, expected) {
			t.Errorf("ParsePattern(%q) = %q, %v; expected %q", path, actual, err, expected)
		}
	}
}

func TestParsePatternRejectsInvalidSyntax(t *testing.T) {
	for _, path := range []string{
		".", "a.", "a..b", "..a", "[*]", "a.[*]", "a[0]", "a[]", "a[*][*]", "a[*]b", "a*", "a/b", "a b", "a\n", "$.a", "-a",
		strings.Repeat("a.", 16) + "a",
	} {
		if actual, err := fieldpath.ParsePattern(path); err == nil {
			t.Errorf("ParsePattern(%q) = %q; expected an error", path, actual)
		}
	}
}

func FuzzParsePattern(f *testing.F) {
	for _, path := range []string{"", ".spec.replicas", "spec.nodeSets[*].count", "spec.roles.*[*]", "a..b"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		pattern, err := fieldpath.ParsePattern(path)
		if err == nil && (pattern.String() != strings.TrimPrefix(path, ".") || slices.Contains(pattern, "")) {
			t.Errorf("ParsePattern(%q) = %q, which formats as %q", path, []string(pattern), pattern.String())
		}
	})
}
