package main

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// excludePatterns holds the -exclude globs, each split at its slashes.
type excludePatterns [][]string

// add parses glob. Unless it starts with "./" or "/", it matches at any directory depth.
func (p *excludePatterns) add(glob string) error {
	glob = filepath.ToSlash(glob)
	segments := strings.Split(path.Clean(glob), "/")
	for _, segment := range segments {
		if _, err := path.Match(segment, ""); err != nil || glob == "" {
			return errors.New("must be a glob such as values.yaml or 'charts/**/*.yaml'")
		}
	}
	if !strings.HasPrefix(glob, "./") && !path.IsAbs(glob) {
		segments = slices.Insert(segments, 0, "**")
	}
	*p = append(*p, segments)
	return nil
}

// match reports whether a pattern matches name or one of its ancestors. A relative pattern sees only the ancestors below
// the working directory: others, such as /home/test, are not the project's.
func (p excludePatterns) match(name string) bool {
	if len(p) == 0 {
		return false
	}
	// Without a working directory these are "", and only name can match.
	absolute, _ := filepath.Abs(name)
	workingDirectory, _ := filepath.Abs(".")
	relative, _ := filepath.Rel(workingDirectory, absolute)
	return slices.ContainsFunc(p, func(pattern []string) bool {
		if isAbsolute := pattern[0] == ""; isAbsolute {
			return slices.Contains(matchPrefixes(pattern, splitPath(absolute)), true)
		}
		segments := splitPath(name)
		return matchPrefixes(pattern, segments)[len(segments)] || filepath.IsLocal(relative) && slices.Contains(matchPrefixes(pattern, splitPath(relative))[1:], true)
	})
}

func splitPath(name string) []string {
	return strings.Split(filepath.ToSlash(filepath.Clean(name)), "/")
}

// removeMatching returns the patterns that match none of paths, so that excluding the baseline from the inputs does
// not empty it.
func (p excludePatterns) removeMatching(paths []string) excludePatterns {
	return slices.DeleteFunc(slices.Clone(p), func(pattern []string) bool {
		return slices.ContainsFunc(paths, excludePatterns{pattern}.match)
	})
}

// matchPrefixes reports at index i whether pattern matches segments[:i]. "**" matches any number of segments.
func matchPrefixes(pattern, segments []string) []bool {
	matches := make([]bool, len(segments)+1)
	matches[0] = true
	for _, glob := range pattern {
		next := make([]bool, len(matches))
		next[0] = matches[0] && glob == "**"
		for i, segment := range segments {
			if glob == "**" {
				next[i+1] = next[i] || matches[i+1]
			} else if matches[i] && segment != "." {
				next[i+1], _ = path.Match(glob, segment) // add has rejected invalid patterns.
			}
		}
		matches = next
	}
	return matches
}
