package packaging

import (
	"debug/buildinfo"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
)

// isUnderRoots reports whether a package is one of the roots or lies under one.
func isUnderRoots(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(pkg+"/", root+"/") })
}

// runGoList returns the words that a template prints for the checkout's packages.
func runGoList(t *testing.T, template string, patterns ...string) []string {
	t.Helper()
	words := strings.Fields(inCheckout.run(t, "go", append([]string{"list", "-f", template}, patterns...)...))
	if len(words) == 0 {
		t.Fatalf("go list printed nothing for %v", patterns)
	}
	return words
}

// linkProgram builds a program of testdata with more imports, and returns the modules in it and its size.
func linkProgram(t *testing.T, user shell, program string, imports []string) (modules []string, megabytes float64) {
	t.Helper()
	source := "package main\n"
	for _, pkg := range imports {
		source += fmt.Sprintf("import _ %q\n", pkg)
	}
	writeFile(t, []byte(source), user.dir, program, "imports.go")
	writeFile(t, readFile(t, "testdata", program, "main.go"), user.dir, program, "main.go")
	binary := filepath.Join(t.TempDir(), program)
	user.run(t, "go", "build", "-mod=mod", "-o", binary, "./"+program)
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	for _, dep := range info.Deps {
		modules = append(modules, dep.Path)
	}
	return modules, float64(len(readFile(t, binary))) / 1e6
}

func TestLibraryLinksNoModuleOfItsOwn(t *testing.T) {
	library := slices.DeleteFunc(runGoList(t, `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./..."), func(pkg string) bool {
		return strings.Contains(pkg+"/", "/internal/") || isUnderRoots(pkg, modulePath+"/crdshadow/openapi", modulePath+"/validate/validatetest")
	})
	kubernetes := slices.DeleteFunc(runGoList(t, `{{join .Deps " "}}`, library...), func(pkg string) bool {
		return !isUnderRoots(pkg, "k8s.io/api", "k8s.io/apimachinery") || strings.Contains(pkg+"/", "/internal/")
	})
	user := publishAsZip(t, copyTrackedFiles(t))
	user.run(t, "go", "get", modulePath+"@"+version)

	linked, size := linkProgram(t, user, "library", library)
	allowed, baselineSize := linkProgram(t, user, "baseline", kubernetes)
	t.Logf("with kubevet: %.1f MB and %d modules; without: %.1f MB and %d modules", size, len(linked), baselineSize, len(allowed))
	extra := slices.DeleteFunc(linked, func(module string) bool { return slices.Contains(allowed, module) })
	if !slices.Equal(extra, []string{modulePath}) {
		t.Errorf("beyond the modules that k8s.io/api and apimachinery link, expected only kubevet, got %v", extra)
	}
}

func TestRootRequiresNoModuleOfItsOwn(t *testing.T) {
	root, err := modfile.Parse("go.mod", readFile(t, checkout, "go.mod"), nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(root.Replace)+len(root.Exclude) > 0 {
		t.Error("go install rejects a module that replaces or excludes another")
	}
	var roots []string
	for _, r := range root.Require {
		if slices.Contains([]string{"k8s.io/api", "k8s.io/apimachinery", "k8s.io/kube-openapi", "github.com/google/go-cmp"}, r.Mod.Path) {
			roots = append(roots, r.Mod.String())
		}
	}
	isRequired := findReachableModules(inCheckout.run(t, "go", "mod", "graph"), roots)
	for _, r := range root.Require {
		if !isRequired[r.Mod.Path] {
			t.Errorf("go.mod requires %s, which none of %v requires", r.Mod.Path, roots)
		}
	}
}

// findReachableModules returns the path of each module that those in queue require in graph, directly or not.
func findReachableModules(graph string, queue []string) map[string]bool {
	requires := map[string][]string{}
	for line := range strings.Lines(graph) {
		from, to, _ := strings.Cut(strings.TrimSpace(line), " ")
		requires[from] = append(requires[from], to)
	}
	paths := map[string]bool{}
	for len(queue) > 0 {
		next := queue[0]
		path, _, _ := strings.Cut(next, "@")
		paths[path] = true
		queue = slices.Concat(queue[1:], requires[next])
		delete(requires, next)
	}
	return paths
}

func TestRulePackagesAreIndependent(t *testing.T) {
	for _, family := range []string{"scale", "affinity", "storage", "crdshadow"} {
		for _, dep := range runGoList(t, `{{join .Deps " "}}`, "./"+family+"/...") {
			if isUnderRoots(dep, modulePath) && !isUnderRoots(dep, modulePath+"/"+family, modulePath+"/internal") {
				t.Errorf("%s depends on %s", family, dep)
			}
		}
	}
}
