package benchlinter

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	documentsPerApp = 4
	// Every fifth app has a term that does not select its own pods.
	invalidAppInterval = 5
)

//go:embed testdata/app.yaml
var appTemplate string

// renderApp returns a Deployment, then its Service, ServiceAccount and ConfigMap.
func renderApp(name string, isInvalid bool) string {
	selected := name
	if isInvalid {
		selected = "another"
	}
	return strings.NewReplacer("$NAME", name, "$SELECTED", selected).Replace(appTemplate)
}

// manifests describes a generated directory.
type manifests struct{ appCount, appsPerFile int }

func (m manifests) String() string {
	return fmt.Sprintf("documents=%d/files=%d", m.appCount*documentsPerApp, m.appCount/m.appsPerFile)
}

func formatAppName(index int) string { return fmt.Sprint("app-", index) }

// listInvalidObjects returns the sorted names of the objects that a linter must report.
func (m manifests) listInvalidObjects() (names []string) {
	for i := 0; i < m.appCount; i += invalidAppInterval {
		names = append(names, "shop/"+formatAppName(i))
	}
	slices.Sort(names)
	return names
}

func (m manifests) writeFiles(tb testing.TB) (directory string) {
	tb.Helper()
	directory = tb.TempDir()
	for first := 0; first < m.appCount; first += m.appsPerFile {
		var text strings.Builder
		for i := first; i < first+m.appsPerFile; i++ {
			text.WriteString(renderApp(formatAppName(i), i%invalidAppInterval == 0))
		}
		if err := os.WriteFile(filepath.Join(directory, formatAppName(first)+".yaml"), []byte(text.String()), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return directory
}
