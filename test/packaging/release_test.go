package packaging

import (
	"bytes"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const (
	checkout   = "../.."
	modulePath = "github.com/kubevet/kubevet"
	version    = "v0.99.0"
)

// shell runs commands in one directory and environment. A nil environment is the test's own.
type shell struct {
	dir string
	env []string
}

var inCheckout = shell{dir: checkout}

func (s shell) newCommand(t *testing.T, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run returns the standard output of a command that must succeed.
func (s shell) run(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := s.newCommand(t, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t *testing.T, data []byte, path ...string) {
	t.Helper()
	name := filepath.Join(path...)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func toFileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// newIsolatedEnv keeps git from the user's configuration and repository, and from the network.
func newIsolatedEnv() []string {
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "GIT_") })
	return append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file")
}

// copyTrackedFiles copies the checkout's tracked files, as they are now, to a new directory.
func copyTrackedFiles(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name := range strings.SplitSeq(strings.TrimSuffix(inCheckout.run(t, "git", "ls-files", "-z"), "\x00"), "\x00") {
		if info, err := os.Lstat(filepath.Join(checkout, name)); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		writeFile(t, readFile(t, checkout, name), dir, name)
	}
	return dir
}

// publishWithGit tags the files in a repository of their own, and returns a user for whom the module's URL leads there.
func publishWithGit(t *testing.T, files string) shell {
	t.Helper()
	repository := shell{dir: files, env: newIsolatedEnv()}
	repository.run(t, "git", "init", "--quiet")
	repository.run(t, "git", "add", "--force", ".")
	repository.run(t, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--quiet", "--message", "Release")
	repository.run(t, "git", "tag", version)
	return newUser(t, nil, "GONOPROXY="+modulePath, "GOVCS=*:git",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+toFileURL(files)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath)
}

// publishAsZip packs the files as a module zip, and returns a user whose proxy serves it.
func publishAsZip(t *testing.T, files string) shell {
	t.Helper()
	var archive bytes.Buffer
	if err := zip.CreateFromDir(&archive, module.Version{Path: modulePath, Version: version}, files); err != nil {
		t.Fatal(err)
	}
	proxy := t.TempDir()
	for name, data := range map[string][]byte{
		"list":            []byte(version + "\n"),
		version + ".info": []byte(`{"Version": "` + version + `"}`),
		version + ".mod":  readFile(t, files, "go.mod"),
		version + ".zip":  archive.Bytes(),
	} {
		writeFile(t, data, proxy, modulePath, "@v", name)
	}
	return newUser(t, []string{toFileURL(proxy)}, "GONOPROXY=none")
}

// newUser returns a shell in an empty module.
//
// It has a module cache of its own, so that the test release never reaches the real one. The real one serves as
// the proxy for dependencies, which were checked against go.sum on their way there. With -trimpath their new path
// does not matter to the build cache, so they are compiled only once.
func newUser(t *testing.T, proxies []string, settings ...string) shell {
	t.Helper()
	// This downloads what is missing, including what "go mod tidy" reads.
	inCheckout.run(t, "go", "list", "-deps", "-test", "all")
	downloads := filepath.Join(strings.TrimSpace(inCheckout.run(t, "go", "env", "GOMODCACHE")), "cache", "download")
	user := shell{dir: t.TempDir(), env: slices.Concat(newIsolatedEnv(), settings, []string{
		"GOMODCACHE=" + t.TempDir(), "GOPROXY=" + strings.Join(append(proxies, toFileURL(downloads)), ","), "GOSUMDB=off",
		"GOFLAGS=-trimpath -modcacherw -buildvcs=false", "GOWORK=off", "GOTOOLCHAIN=local",
	})}
	user.run(t, "go", "mod", "init", "example.com/user")
	return user
}
