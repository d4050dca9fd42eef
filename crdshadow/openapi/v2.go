package openapi

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

const (
	sectionDefinitions = "definitions"
	sectionParameters  = "parameters"
	sectionResponses   = "responses"
)

// MergeV2 returns the built-in OpenAPI v2 document with the paths, definitions, shared parameters and shared responses
// of the CRD documents added. A document may describe any number of CRDs. In order:
//
//  1. Everything in builtin is kept exactly as it is. A CRD's copy of a built-in definition, such as ObjectMeta or
//     DeleteOptions, is replaced by the original, and adds no kinds to it.
//  2. A CRD's paths and kinds in a built-in group are dropped, at any version, with whatever only they used. A group
//     is built in when builtin has a path in it, or a definition whose kinds are all in it.
//  3. Each kind has one definition, and each path one entry: the built-in one, or else the first CRD's.
//  4. Anything else whose name is taken gets a suffix, as in io.k8s.api.core.v1.Pod_v2 for the kind Pod in the group
//     core.api.k8s.io. Its own references follow it; those of other CRDs keep to the built-in definition.
//
// It is an error if a document is nil, if x-kubernetes-group-version-kind cannot be read, or if an entry that is kept
// refers to something that no document defines. References to other files are left as they are.
func MergeV2(builtin *spec.Swagger, crds ...*spec.Swagger) (*spec.Swagger, error) {
	merged, _, err := MergeV2Report(builtin, crds...)
	return merged, err
}

// MergeV2Report is [MergeV2], and also returns what was dropped or renamed, CRD by CRD in a stable order.
func MergeV2Report(builtin *spec.Swagger, crds ...*spec.Swagger) (*spec.Swagger, []Conflict, error) {
	builtinEntries, err := readV2(builtin)
	if err != nil {
		return nil, nil, fmt.Errorf("builtin: %w", err)
	}
	builtinIndex := newIndex()
	builtinIndex.add(builtinEntries...)
	groups := findServedGroups(builtinEntries)
	m := newMerger(builtinIndex, func(gv schema.GroupVersion) bool { return groups[gv.Group] })

	var conflicts []Conflict
	for i, crd := range crds {
		from := origin{crd: i}
		entries, err := readV2(crd)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", from, err)
		}
		conflicts = append(conflicts, m.add(from, entries)...)
	}
	custom, _, err := m.finish()
	if err != nil {
		return nil, nil, err
	}
	return writeV2(*builtin, append(builtinEntries, custom...)), conflicts, nil
}

// findServedGroups ignores definitions that span groups: DeleteOptions also lists some that the server does not serve.
func findServedGroups(entries []entry) map[string]bool {
	groups := map[string]bool{}
	for _, p := range entries {
		if gv, ok := p.parseGroupVersion(); ok {
			groups[gv.Group] = true
		} else if group, ok := p.getSingleGroup(); ok {
			groups[group] = true
		}
	}
	return groups
}

func readV2(doc *spec.Swagger) ([]entry, error) {
	if doc == nil {
		return nil, errors.New("the document is nil")
	}
	schemas := make(map[string]*spec.Schema, len(doc.Definitions))
	for name, definition := range doc.Definitions {
		schemas[name] = &definition
	}
	definitions, err := listDefinitions(sectionDefinitions, schemas)
	if err != nil {
		return nil, err
	}
	var paths []entry
	if doc.Paths != nil {
		paths = listEntries(sectionPaths, doc.Paths.Paths)
	}
	return slices.Concat(paths, definitions,
		listEntries(sectionParameters, doc.Parameters), listEntries(sectionResponses, doc.Responses)), nil
}

// writeV2 returns doc with its sections replaced by entries.
func writeV2(doc spec.Swagger, entries []entry) *spec.Swagger {
	paths := spec.Paths{Paths: collectSection[spec.PathItem](sectionPaths, entries)}
	if doc.Paths != nil {
		paths.VendorExtensible = doc.Paths.VendorExtensible
	}
	if doc.Paths != nil || paths.Paths != nil {
		doc.Paths = &paths
	}
	doc.Definitions = nil
	if schemas := collectSection[*spec.Schema](sectionDefinitions, entries); schemas != nil {
		doc.Definitions = make(spec.Definitions, len(schemas))
		for name, shared := range schemas {
			// kube-openapi's aggregator, a likely next step, writes to the extensions of its destination.
			definition := *shared
			definition.Extensions = maps.Clone(shared.Extensions)
			doc.Definitions[name] = definition
		}
	}
	doc.Parameters = collectSection[spec.Parameter](sectionParameters, entries)
	doc.Responses = collectSection[spec.Response](sectionResponses, entries)
	return &doc
}
