package main

import (
	"hash/maphash"
	"slices"
	"strings"
)

// pairWithBaseline gives each old object in baseline to at most one of manifests. Overlays repeat object names, so the
// pairs whose file paths share the longest suffix come first. Among those, equal content wins, and then the input order.
// Both clusters must be loaded.
func pairWithBaseline(manifests, baseline []*manifest) {
	if len(baseline) == 0 {
		return
	}
	candidates, oldCandidates := listCandidates(manifests, baseline)
	rankCount := 0
	for _, c := range oldCandidates {
		rankCount = max(rankCount, len(c.suffixes))
	}
	for rank := rankCount - 1; rank >= 0; rank-- {
		for _, comparesContent := range []bool{true, false} {
			pairByKey(candidates, oldCandidates, func(c *candidate) (key pairKey, hasKey bool) {
				if c.isPaired || rank >= len(c.suffixes) {
					return key, false
				}
				if key.id, key.suffix = c.id, c.suffixes[rank]; comparesContent {
					key.contentHash = c.contentHash
				}
				return key, true
			})
		}
	}
}

// candidate is a manifest of the inputs or the baseline, with what pairs it.
type candidate struct {
	*manifest
	suffixes    []string
	contentHash uint64
	isPaired    bool
}

type pairKey struct {
	id          objectID
	suffix      string
	contentHash uint64
}

func listCandidates(manifests, baseline []*manifest) (candidates, oldCandidates []*candidate) {
	seed, suffixesByFile := maphash.MakeSeed(), map[string][]string{}
	convert := func(manifests []*manifest) (candidates []*candidate) {
		for _, m := range manifests {
			if m.json == nil {
				continue
			}
			if suffixesByFile[m.file] == nil {
				suffixesByFile[m.file] = listPathSuffixes(m.cluster.scopesByFile[m.file])
			}
			candidates = append(candidates, &candidate{manifest: m, suffixes: suffixesByFile[m.file], contentHash: maphash.Bytes(seed, m.json)})
		}
		// Of an object and its copy in a subdirectory that is added or deleted, the copy stays unpaired.
		slices.SortStableFunc(candidates, func(a, b *candidate) int { return len(a.suffixes) - len(b.suffixes) })
		return candidates
	}
	return convert(manifests), convert(baseline)
}

// pairByKey pairs the candidates that have equal keys, in order.
func pairByKey(candidates, oldCandidates []*candidate, getKey func(*candidate) (pairKey, bool)) {
	queues := map[pairKey][]*candidate{}
	for _, old := range oldCandidates {
		if key, hasKey := getKey(old); hasKey {
			queues[key] = append(queues[key], old)
		}
	}
	for _, c := range candidates {
		if key, hasKey := getKey(c); hasKey && len(queues[key]) > 0 {
			old := queues[key][0]
			c.old, c.isPaired, old.isPaired, queues[key] = old.manifest, true, true, queues[key][1:]
		}
	}
}

// listPathSuffixes returns, for the scopes of /a/b/f.yaml, "", "/f.yaml", "/b/", "/b/f.yaml", "/a/b/" and "/a/b/f.yaml".
// The index is the rank, so a renamed file in the same directory ranks above a file of the same name in another directory.
func listPathSuffixes(scopes []string) []string {
	path, directory := scopes[0], scopes[1]
	suffixes := []string{"", strings.TrimPrefix(path, directory)}
	for i := 2; i < len(scopes)-1; i++ {
		suffixes = append(suffixes, strings.TrimPrefix(directory, scopes[i])+"/", strings.TrimPrefix(path, scopes[i]))
	}
	return suffixes
}
