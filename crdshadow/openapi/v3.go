package openapi

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

const (
	componentSchemas       = "components/schemas"
	componentParameters    = "components/parameters"
	componentRequestBodies = "components/requestBodies"
	componentResponses     = "components/responses"
	componentHeaders       = "components/headers"
	componentExamples      = "components/examples"
	componentLinks         = "components/links"
)

// Documents holds OpenAPI v3 documents by the keys that /openapi/v3 lists, such as "api/v1" and
// "apis/networking.k8s.io/v1". A nil map is an empty set.
type Documents = map[string]*spec3.OpenAPI

// MergeV3 returns the built-in OpenAPI v3 documents together with those of the CRDs. In order:
//
//  1. Where builtin has a document for a group version, that very document is returned, and the CRDs' are dropped
//     whole. Another version of a built-in group has a document of its own, so unlike in [MergeV2] it is kept.
//  2. The CRD documents of any other group version are merged into one, by rules 3 and 4 of [MergeV2]. Its info,
//     servers and security come from the first of them.
//  3. That document is complete alone, and each built-in schema that it refers to, such as ObjectMeta, is the one from
//     builtin, not a CRD's copy. Where built-in documents disagree, the first in the order of keys is used.
//
// It fails in the same cases as [MergeV2], and on a nil schema.
func MergeV3(builtin Documents, crds ...Documents) (Documents, error) {
	merged, _, err := MergeV3Report(builtin, crds...)
	return merged, err
}

// MergeV3Report is [MergeV3], and also returns what was dropped or renamed, CRD by CRD in a stable order.
func MergeV3Report(builtin Documents, crds ...Documents) (Documents, []Conflict, error) {
	schemas, err := indexSchemas(builtin)
	if err != nil {
		return nil, nil, err
	}
	isReserved := func(gv schema.GroupVersion) bool { return builtin[formatDocumentKey(gv)] != nil }

	var conflicts []Conflict
	mergers := map[string]*merger{}
	sources := map[string][]*spec3.OpenAPI{}
	for i, crd := range crds {
		for _, name := range slices.Sorted(maps.Keys(crd)) {
			from := origin{i, name}
			if builtin[name] != nil && crd[name] != nil {
				conflicts = append(conflicts, from.newConflict(key{}, Dropped))
				continue
			}
			entries, err := readV3(crd[name])
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", from, err)
			}
			if mergers[name] == nil {
				mergers[name] = newMerger(schemas, isReserved)
			}
			conflicts = append(conflicts, mergers[name].add(from, entries)...)
			sources[name] = append(sources[name], crd[name])
		}
	}

	merged := make(Documents, len(builtin)+len(mergers))
	maps.Copy(merged, builtin)
	for _, name := range slices.Sorted(maps.Keys(mergers)) {
		entries, builtinRefs, err := mergers[name].finish()
		if err != nil {
			return nil, nil, err
		}
		merged[name] = writeV3(sources[name], append(entries, schemas.collectClosure(builtinRefs)...))
	}
	return merged, conflicts, nil
}

func formatDocumentKey(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return path.Join("api", gv.Version)
	}
	return path.Join("apis", gv.Group, gv.Version)
}

// indexSchemas leaves out the other components, whose names mean nothing outside their own document.
func indexSchemas(builtin Documents) (index, error) {
	schemas := newIndex()
	for _, name := range slices.Sorted(maps.Keys(builtin)) {
		entries, err := readV3(builtin[name])
		if err != nil {
			return index{}, fmt.Errorf("builtin[%q]: %w", name, err)
		}
		schemas.add(slices.DeleteFunc(entries, func(p entry) bool { return p.section != componentSchemas })...)
	}
	return schemas, nil
}

func readV3(doc *spec3.OpenAPI) ([]entry, error) {
	if doc == nil {
		return nil, errors.New("the document is nil")
	}
	var paths []entry
	if doc.Paths != nil {
		paths = listEntries(sectionPaths, doc.Paths.Paths)
	}
	components := doc.Components
	if components == nil {
		return paths, nil
	}
	definitions, err := listDefinitions(componentSchemas, components.Schemas)
	if err != nil {
		return nil, err
	}
	return slices.Concat(paths, definitions,
		listEntries(componentParameters, components.Parameters),
		listEntries(componentRequestBodies, components.RequestBodies),
		listEntries(componentResponses, components.Responses),
		listEntries(componentHeaders, components.Headers),
		listEntries(componentExamples, components.Examples),
		listEntries(componentLinks, components.Links),
	), nil
}

// writeV3 returns the first source with its paths and components replaced by entries.
func writeV3(sources []*spec3.OpenAPI, entries []entry) *spec3.OpenAPI {
	doc := *sources[0]
	paths := spec3.Paths{Paths: collectSection[*spec3.Path](sectionPaths, entries)}
	if doc.Paths != nil {
		paths.VendorExtensible = doc.Paths.VendorExtensible
	}
	if doc.Paths != nil || paths.Paths != nil {
		doc.Paths = &paths
	}
	doc.Components = &spec3.Components{
		Schemas:         collectSection[*spec.Schema](componentSchemas, entries),
		Parameters:      collectSection[*spec3.Parameter](componentParameters, entries),
		RequestBodies:   collectSection[*spec3.RequestBody](componentRequestBodies, entries),
		Responses:       collectSection[*spec3.Response](componentResponses, entries),
		Headers:         collectSection[*spec3.Header](componentHeaders, entries),
		Examples:        collectSection[*spec3.Example](componentExamples, entries),
		Links:           collectSection[*spec3.Link](componentLinks, entries),
		SecuritySchemes: mergeSecuritySchemes(sources),
	}
	return &doc
}

// mergeSecuritySchemes keeps the first scheme of each name. They cannot be renamed, as operations name them without a $ref.
func mergeSecuritySchemes(sources []*spec3.OpenAPI) spec3.SecuritySchemes {
	schemes := spec3.SecuritySchemes{}
	for _, doc := range slices.Backward(sources) {
		if doc.Components != nil {
			maps.Copy(schemes, doc.Components.SecuritySchemes)
		}
	}
	if len(schemes) == 0 {
		return nil
	}
	return schemes
}
