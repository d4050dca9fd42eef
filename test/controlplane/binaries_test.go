package controlplane

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// setUpEmptyHome gives the test an empty cache and no KUBEBUILDER_ASSETS, and returns its home directory.
func setUpEmptyHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, "cache"))
	t.Setenv(assetsVariable, "")
	return home
}

// installFakeMicromamba installs an empty etcd, unless $HOME/interrupt exists. It returns a count of its runs.
func installFakeMicromamba(t *testing.T, home string) (countRuns func() int) {
	t.Helper()
	const script = `#!/bin/sh
echo run >>"$HOME/runs"
mkdir "$4" "$4/bin" || exit 1
if [ -e "$HOME/interrupt" ]; then echo "connection lost"; exit 1; fi
touch "$4/bin/etcd" && chmod +x "$4/bin/etcd"
`
	if err := os.WriteFile(filepath.Join(home, "micromamba"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", home+string(os.PathListSeparator)+os.Getenv("PATH"))
	return func() int {
		log, _ := os.ReadFile(filepath.Join(home, "runs"))
		return strings.Count(string(log), "run")
	}
}

func expectError(t *testing.T, err error, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if err == nil || !strings.Contains(err.Error(), substring) {
			t.Errorf("error is %v, expected one that mentions %q", err, substring)
		}
	}
}

func TestStartWithoutBinariesNamesTheInstallCommand(t *testing.T) {
	t.Setenv("PATH", setUpEmptyHome(t))
	_, err := Start(Options{})
	expectError(t, err, "KUBEBUILDER_ASSETS",
		"micromamba create -y -p PREFIX -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd")
}

func TestIncompleteAssetsAreNotReplaced(t *testing.T) {
	home := setUpEmptyHome(t)
	countRuns := installFakeMicromamba(t, home)
	t.Setenv(assetsVariable, home)
	_, err := Start(Options{})
	expectError(t, err, home+" has no usable etcd")
	if countRuns() != 0 {
		t.Error("micromamba ran although KUBEBUILDER_ASSETS is set")
	}
}

func TestConcurrentCallersInstallOnce(t *testing.T) {
	countRuns := installFakeMicromamba(t, setUpEmptyHome(t))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if _, err := findBinaries([]string{etcd}); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if countRuns() != 1 {
		t.Errorf("micromamba ran %d times, expected once", countRuns())
	}
}

func TestInterruptedInstallStartsAgain(t *testing.T) {
	home := setUpEmptyHome(t)
	installFakeMicromamba(t, home)
	interrupt := filepath.Join(home, "interrupt")
	if err := os.WriteFile(interrupt, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := findBinaries([]string{etcd})
	expectError(t, err, "connection lost")

	if err := os.Remove(interrupt); err != nil {
		t.Fatal(err)
	}
	if _, err := findBinaries([]string{etcd}); err != nil {
		t.Errorf("second attempt: %v", err)
	}
}
