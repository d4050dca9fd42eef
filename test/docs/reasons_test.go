package docs

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubevet/kubevet/validate"
)

func findCaptures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestReferenceListsExactlyTheExportedCodes(t *testing.T) {
	exported, documented := map[string][]string{}, map[string][]string{}
	var all []string
	for _, file := range must(filepath.Glob(root + "/*/*.go")) {
		if codes := findCaptures(`(?m)^(?:\t|const )Reason\w+ += "(\w+)"`, readFile(file)); len(codes) > 0 {
			pkg := filepath.Base(filepath.Dir(file))
			exported[pkg], all = slices.Sorted(slices.Values(append(exported[pkg], codes...))), append(all, codes...)
		}
	}
	for _, section := range strings.Split(readFile(root+"/docs/reasons.md"), "\n## ")[1:] {
		pkg, _, _ := strings.Cut(section, "\n")
		documented[pkg] = slices.Sorted(slices.Values(findCaptures("(?m)^\\| `(\\w+)` \\| .+ \\| .+ \\|$", section)))
	}
	if diff := cmp.Diff(exported, documented); diff != "" {
		t.Errorf("(-exported +documented):\n%s", diff)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(all)), validate.Reasons()); diff != "" {
		t.Errorf("(-exported +validate.Reasons):\n%s", diff)
	}
}
