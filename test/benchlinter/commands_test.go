package benchlinter

import (
	"bytes"
	"errors"
	"flag"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

var manifestsDirectory = flag.String("manifests", "", "time the commands on this `directory`, not on generated manifests")

// linter is a command that prints its findings as text, and exits with 1 if there are any.
type linter struct {
	name, pkg string
	args      []string
	// findingPattern matches a finding, and captures the object's namespace, if any, and its name.
	findingPattern *regexp.Regexp
}

var linters = []linter{{
	"kubevet", "github.com/kubevet/kubevet/examples/lint", []string{"-policy", "testdata/policy.yaml"},
	regexp.MustCompile(`: \w+ (?:(\S+)/)?(\S+): error: `),
}, {
	"kube-linter", "golang.stackrox.io/kube-linter/cmd/kube-linter", []string{"lint", "--do-not-auto-add-defaults", "--include", peerCheck},
	regexp.MustCompile(`\(object: (?:<no namespace>|(\S+))/(\S+) `),
}}

func BenchmarkCommands(b *testing.B) {
	binDirectory := buildLinters(b)
	benchmarkLinters := func(b *testing.B, directory string, expected []string, reportMismatch func(*testing.B, string, ...any)) {
		for _, l := range linters {
			b.Run("impl="+l.name, func(b *testing.B) {
				var output []byte
				for b.Loop() {
					output = l.run(b, binDirectory, directory)
				}
				if actual := l.parseObjectNames(output); !slices.Equal(actual, expected) {
					reportMismatch(b, "reported %v, expected %v", actual, expected)
				}
			})
		}
	}
	if directory := *manifestsDirectory; directory != "" {
		// The two rules are not the same, so they may rightly disagree on arbitrary manifests.
		benchmarkLinters(b, directory, linters[0].parseObjectNames(linters[0].run(b, binDirectory, directory)), (*testing.B).Logf)
		return
	}
	// The sizes grow tenfold, as many files and as the one stream of a rendered chart.
	for _, m := range []manifests{{1, 1}, {10, 1}, {100, 1}, {1000, 1}, {100, 100}, {1000, 1000}} {
		b.Run(m.String(), func(b *testing.B) { benchmarkLinters(b, m.writeFiles(b), m.listInvalidObjects(), (*testing.B).Errorf) })
	}
}

func TestCommands(t *testing.T) {
	binDirectory := buildLinters(t)
	for _, m := range []manifests{{10, 1}, {10, 10}} {
		directory, expected := m.writeFiles(t), m.listInvalidObjects()
		for _, l := range linters {
			if actual := l.parseObjectNames(l.run(t, binDirectory, directory)); !slices.Equal(actual, expected) {
				t.Errorf("%s: %s reported %v, expected %v", m, l.name, actual, expected)
			}
		}
	}
}

func buildLinters(tb testing.TB) (binDirectory string) {
	tb.Helper()
	binDirectory = tb.TempDir()
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", binDirectory+string(filepath.Separator), linters[0].pkg, linters[1].pkg)
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("building the linters: %v\n%s", err, output)
	}
	return binDirectory
}

// run returns the standard output of the linter in binDirectory for the manifests in directory.
func (l linter) run(tb testing.TB, binDirectory, directory string) []byte {
	tb.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(filepath.Join(binDirectory, filepath.Base(l.pkg)), slices.Concat(l.args, []string{directory})...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if exit, isExit := errors.AsType[*exec.ExitError](err); err != nil && (!isExit || exit.ExitCode() != 1 || len(output) == 0) {
		tb.Fatalf("%s: %v: %s", l.name, err, &stderr)
	}
	return output
}

// parseObjectNames returns the sorted names of the objects that output reports.
func (l linter) parseObjectNames(output []byte) (names []string) {
	for _, match := range l.findingPattern.FindAllSubmatch(output, -1) {
		names = append(names, string(match[1])+"/"+string(match[2]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
