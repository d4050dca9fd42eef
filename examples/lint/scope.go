package main

import "path/filepath"

// listScopes returns the scopes of a file from nearest to farthest: its absolute path, each ancestor directory, and
// "" for all inputs. Standard input counts as a file in the working directory.
func listScopes(file string) []string {
	path, err := filepath.Abs(file)
	if err != nil {
		path = file
	}
	scopes := []string{path}
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		scopes = append(scopes, parent)
	}
	return append(scopes, "")
}

// scopeIndex finds the nearest manifests for a key, in time that does not depend on the number of manifests.
type scopeIndex[K comparable] map[scopedKey[K]]scopeEntry

type scopedKey[K comparable] struct {
	key   K
	scope string
}

// scopeEntry holds the manifests that are the fewest directory levels below a scope, in input order.
type scopeEntry struct {
	depth     int
	manifests []*manifest
}

func (index scopeIndex[K]) add(key K, scopes []string, m *manifest) {
	for depth, scope := range scopes {
		switch entry, exists := index[scopedKey[K]{key, scope}]; {
		case !exists || depth < entry.depth:
			index[scopedKey[K]{key, scope}] = scopeEntry{depth, []*manifest{m}}
		case depth == entry.depth:
			index[scopedKey[K]{key, scope}] = scopeEntry{depth, append(entry.manifests, m)}
		}
	}
}

// findNearest returns the manifests for key in the first of scopes that has any.
func (index scopeIndex[K]) findNearest(key K, scopes []string) []*manifest {
	for _, scope := range scopes {
		if entry, exists := index[scopedKey[K]{key, scope}]; exists {
			return entry.manifests
		}
	}
	return nil
}
