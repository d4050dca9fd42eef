package main

import (
	"slices"
	"strings"
)

// unservedGroups are in k8s.io/api as wire formats, or for history.
var unservedGroups = []string{"admission.k8s.io", "apidiscovery.k8s.io", "extensions", "imagepolicy.k8s.io"}

// deriveNextRelease derives the release after previous from k8s.io/api at the previous release and at the new one.
func deriveNextRelease(previous release, previousModule, currentModule module) release {
	next := release{previous.minor + 1, map[gvk]resource{}}
	for key, r := range previous.resources {
		// The module says nothing of CRDs, APIServices and Bindings, so they stay.
		if _, wasInModule := previousModule[key]; !wasInModule {
			next.resources[key] = r
		}
	}
	for key, kindLifecycle := range currentModule {
		if slices.Contains(unservedGroups, key.group) || kindLifecycle.introduced > next.minor || kindLifecycle.removed != 0 && kindLifecycle.removed <= next.minor {
			continue
		}
		_, wasInModule := previousModule[key]
		if r, wasServed := previous.resources[key]; wasServed {
			next.resources[key] = r
		} else if !wasInModule || kindLifecycle.introduced == next.minor {
			next.resources[key] = newResource(key, previous)
		}
	}
	return next
}

// newResource names a new version after an older one. The module holds no short names, so a new kind has none.
func newResource(key gvk, previous release) resource {
	singular := strings.ToLower(key.kind)
	r := resource{plural: pluralize(singular), singular: singular}
	for other, older := range previous.resources {
		if other.group == key.group && other.kind == key.kind && (older.shortNames != "" || r.shortNames == "") {
			r = older
		}
	}
	r.gvk, r.servedByDefault = key, !strings.Contains(key.version, "alpha") && !strings.Contains(key.version, "beta")
	return r
}

func pluralize(singular string) string {
	if stem, endsInY := strings.CutSuffix(singular, "y"); endsInY {
		return stem + "ies"
	}
	if strings.HasSuffix(singular, "s") {
		return singular + "es"
	}
	return singular + "s"
}
