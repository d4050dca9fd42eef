package main

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const stdinName = "-"

// file is the content of an input, or the error from reading it.
type file struct {
	name string
	data []byte
	err  error
}

// argument is a path from the command line. counterpart is the path that it stands for among the inputs.
type argument struct{ path, counterpart string }

func (a argument) isCopy() bool { return a.path != a.counterpart }

func readInputFiles(opts options, stdin io.Reader) iter.Seq[file] {
	var arguments []argument
	for _, path := range opts.inputs {
		arguments = append(arguments, argument{path, path})
	}
	return readFiles(arguments, opts, stdin)
}

// readBaselineFiles skips in each baseline what readInputFiles skips in its counterpart.
func readBaselineFiles(opts options, stdin io.Reader) iter.Seq[file] {
	var arguments []argument
	for i, path := range opts.baselines {
		arguments = append(arguments, argument{path, findCounterpart(opts, i)})
	}
	opts.excludes = opts.excludes.removeMatching(opts.baselines)
	return readFiles(arguments, opts, stdin)
}

// findCounterpart returns the path that the baseline at index is an old copy of, or that baseline if this is unknown.
func findCounterpart(opts options, index int) string {
	baseline := opts.baselines[index]
	hasEveryInput := !slices.ContainsFunc(opts.inputs, func(input string) bool {
		_, err := os.Stat(filepath.Join(baseline, input))
		return err != nil || !filepath.IsLocal(input)
	})
	switch {
	case hasEveryInput:
		return "."
	case len(opts.inputs) == len(opts.baselines):
		return opts.inputs[index]
	}
	return baseline
}

// readFiles reads arguments in order, one file at a time. It skips the policy file, excluded paths, and a baseline inside
// one of the directories.
func readFiles(arguments []argument, opts options, stdin io.Reader) iter.Seq[file] {
	return func(yield func(file) bool) {
		w := walker{yield: yield, excludes: opts.excludes, visited: map[string]bool{}, baselines: map[string]bool{}}
		var policyFile string
		if opts.policyFile != "" {
			policyFile = resolvePath(opts.policyFile)
			w.visited[policyFile] = true
		}
		for _, baseline := range opts.baselines {
			w.baselines[resolvePath(baseline)] = true
		}
		for _, w.argument = range arguments {
			if policyFile != "" && w.argument.isCopy() {
				w.skipPolicyCopy(policyFile)
			}
			if w.argument.path == stdinName {
				data, err := readAll(stdin, 0, maxFileBytes)
				w.emit(file{stdinName, data, err})
			} else {
				w.walkArgument(w.argument.path)
			}
		}
	}
}

type walker struct {
	yield     func(file) bool
	isStopped bool
	argument  argument
	excludes  excludePatterns
	// visited prevents symbolic link cycles and duplicate reports. It and baselines hold resolved paths.
	visited, baselines map[string]bool
}

// skipPolicyCopy skips the copy, below the current argument, of the file at the resolved path policyFile.
func (w *walker) skipPolicyCopy(policyFile string) {
	if relative, err := filepath.Rel(resolvePath(w.argument.counterpart), policyFile); err == nil && filepath.IsLocal(relative) {
		w.visited[resolvePath(filepath.Join(w.argument.path, relative))] = true
	}
}

// isExcluded reports whether a pattern matches path, which is below the current argument, or its counterpart.
func (w *walker) isExcluded(path string) bool {
	if isMatched := w.excludes.match(path); isMatched || !w.argument.isCopy() {
		return isMatched
	}
	relative, err := filepath.Rel(w.argument.path, path)
	return err == nil && w.excludes.match(filepath.Join(w.argument.counterpart, relative))
}

func (w *walker) emit(f file) { w.isStopped = w.isStopped || !w.yield(f) }

// walkArgument reads a file whatever its extension and type, or searches a directory.
func (w *walker) walkArgument(path string) {
	info, err := os.Stat(path)
	w.walk(path, resolvePath(path), err == nil && info.IsDir())
}

// walkEntry reads a directory entry if it is a directory or has a manifest's extension. Only a symbolic link needs
// system calls to find its type and resolved path.
func (w *walker) walkEntry(path, resolved string, mode fs.FileMode) {
	if mode == fs.ModeSymlink {
		// A dangling link counts as a regular file, so that reading it reports the error.
		resolved, mode = resolvePath(path), 0
		if info, err := os.Stat(path); err == nil {
			mode = info.Mode().Type()
		}
	}
	switch {
	case w.baselines[resolved] || !mode.IsDir() && !hasManifestExtension(path):
	case mode.IsDir() || mode.IsRegular():
		w.walk(path, resolved, mode.IsDir())
	case !w.isExcluded(path):
		// Opening a named pipe would block indefinitely.
		w.emit(file{name: path, err: errors.New("not a regular file")})
	}
}

func (w *walker) walk(path, resolved string, isDir bool) {
	if w.isStopped || w.visited[resolved] || w.isExcluded(path) {
		return
	}
	w.visited[resolved] = true
	if !isDir {
		data, err := readFile(path, maxFileBytes)
		w.emit(file{path, data, err})
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		w.emit(file{name: path, err: unwrapPathError(err)})
	}
	for _, entry := range entries {
		w.walkEntry(filepath.Join(path, entry.Name()), filepath.Join(resolved, entry.Name()), entry.Type())
	}
}

func hasManifestExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// resolvePath returns the absolute path without symbolic links, as far as it can be determined.
func resolvePath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path
}
