package packaging

import (
	"debug/buildinfo"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// readme is the README's first screen.
type readme struct{ install, program, output string }

func readReadme(t *testing.T, files string) readme {
	t.Helper()
	text := strings.ReplaceAll(string(readFile(t, files, "README.md")), "\r\n", "\n")
	var r readme
	r.install, _ = cutCodeBlock(t, text, "sh")
	r.program, text = cutCodeBlock(t, text, "go")
	r.output, _ = cutCodeBlock(t, text, "text")
	return r
}

func cutCodeBlock(t *testing.T, markdown, language string) (code, rest string) {
	t.Helper()
	_, rest, _ = strings.Cut(markdown, "```"+language+"\n")
	code, rest, closed := strings.Cut(rest, "```")
	if !closed {
		t.Fatalf("the README lacks a %s block", language)
	}
	return code, rest
}

func TestRelease(t *testing.T) {
	for name, publish := range map[string]func(*testing.T, string) shell{"git": publishWithGit, "zip": publishAsZip} {
		t.Run(name, func(t *testing.T) {
			files := copyTrackedFiles(t)
			user := publish(t, files)
			t.Run("README", func(t *testing.T) { runReadmeCommands(t, user, readReadme(t, files)) })
			t.Run("lint", func(t *testing.T) { installLint(t, user) })
		})
	}
}

// runReadmeCommands runs the README's own commands and no others, so that a missing step fails here first.
func runReadmeCommands(t *testing.T, user shell, r readme) {
	writeFile(t, []byte(r.program), user.dir, "main.go")
	for line := range strings.Lines(r.install) {
		command, _, _ := strings.Cut(line, "#")
		words := strings.Fields(command)
		if len(words) == 0 || words[0] != "go" {
			t.Fatalf("the README's first sh block must hold only go commands, one a line, not %q", line)
		}
		user.run(t, "go", words[1:]...)
	}
	if got := user.run(t, "go", "run", "."); got != r.output {
		t.Errorf("the README's program prints\n%s\nbut the README says\n%s", got, r.output)
	}
	if got := user.run(t, "go", "list", "-m", modulePath); got != modulePath+" "+version+"\n" {
		t.Errorf("the program was built with %s, not with the release", got)
	}
}

func installLint(t *testing.T, user shell) {
	bin := t.TempDir()
	user = shell{dir: t.TempDir(), env: append(slices.Clone(user.env), "GOBIN="+bin)}
	user.run(t, "go", "install", modulePath+"/examples/lint@latest")
	lint := filepath.Join(bin, "lint"+strings.TrimSpace(user.run(t, "go", "env", "GOEXE")))
	if info, err := buildinfo.ReadFile(lint); err != nil || info.Main.Version != version {
		t.Fatalf("the installed command is not the release: %v, %v", info, err)
	}

	cmd := user.newCommand(t, lint, "-")
	cmd.Stdin = strings.NewReader("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 3, template: {}}\n")
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "Deployment web: error: [spreadMissing]") {
		t.Errorf("lint ended with %v and printed:\n%s", err, out)
	}
}
