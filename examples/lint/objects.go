package main

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubevet/kubevet/internal/text"
)

// maxListDepth bounds the nesting of lists, because each level scans its items again.
const maxListDepth = 10

var errKustomization = errors.New("a kustomization is not a manifest; run `kustomize build` on its directory and check the output")

// rawObject is a document or a list item that is not decoded yet.
type rawObject struct {
	origin
	json jsontext.Value
	// splitItems replaces the items of json if it is not nil.
	splitItems []document
	// defaultType applies to an item without apiVersion and kind, as in the API server's DeploymentList.
	defaultType schema.GroupVersionKind
	listDepth   int
}

func newRawObject(base origin, d document) rawObject {
	base.line, base.source, base.sourcePath = d.line, d.source, d.sourcePath
	return rawObject{origin: base, json: d.json, splitItems: d.items}
}

func (r reader) readDocument(base origin, d document) []*manifest {
	raw := newRawObject(base, d)
	switch {
	case d.err != nil:
		return raw.fail(d.err)
	case raw.json.Kind() == 'n':
		return nil
	}
	return r.readObject(raw)
}

func (raw rawObject) fail(err error) []*manifest { return []*manifest{{origin: raw.origin, err: err}} }

// readObject returns the manifest of raw, or those of its items.
func (r reader) readObject(raw rawObject) []*manifest {
	members := indexMembers(raw.json)
	gvk, err := parseType(members, raw.defaultType)
	switch {
	case err != nil && isHelmPreamble(members):
		return nil
	case gvk.Group == "kustomize.config.k8s.io", err != nil && isKustomizationFile(raw.file):
		return raw.fail(errKustomization)
	case err != nil:
		return raw.fail(fmt.Errorf("not a Kubernetes object: %w", err))
	}
	// kubectl treats a document with an items key as a list, whatever its kind. An item is a list only if its items
	// are an array.
	switch items := members["items"]; {
	case items.Kind() == '[':
		return r.readItems(raw, gvk, items)
	case items.Kind() == 'n' && raw.listDepth == 0:
		return nil
	case items != nil && raw.listDepth == 0, gvk.Kind == "List":
		return raw.fail(errors.New("items: must be a list"))
	case len(raw.json) > maxDocumentBytes && raw.source.isJSON:
		return raw.fail(errDocumentSize)
	}
	m := &manifest{origin: raw.origin, id: objectID{kind: gvk.GroupKind()}, version: gvk.Version}
	if r.retainedKinds[m.id.kind] {
		metadata := indexMembers(members["metadata"])
		// No valid name contains "*", so only the baseline matches an object by its generateName.
		name := cmp.Or(unquoteJSON(metadata["name"]), unquoteJSON(metadata["generateName"])+"*")
		m.id, m.json = newObjectID(m.id.kind, cmp.Or(unquoteJSON(metadata["namespace"]), r.defaultNamespace), name), raw.json
	}
	return []*manifest{m}
}

func (r reader) readItems(list rawObject, listType schema.GroupVersionKind, items jsontext.Value) (manifests []*manifest) {
	if list.listDepth == maxListDepth {
		return list.fail(fmt.Errorf("lists are nested deeper than the limit of %d levels", maxListDepth))
	}
	defaultType := listType.GroupVersion().WithKind(strings.TrimSuffix(listType.Kind, "List"))
	for index, d := range list.splitList(items) {
		item := newRawObject(list.origin, d)
		item.item, item.defaultType, item.listDepth = fmt.Sprintf("%sitems[%d]: ", list.item, index), defaultType, list.listDepth+1
		manifests = append(manifests, r.readObject(item)...)
	}
	return manifests
}

// splitList returns a document for each element of items. A JSON item gets its own source, so that locating a finding
// does not parse the whole list.
func (raw rawObject) splitList(items jsontext.Value) (documents []document) {
	if raw.splitItems != nil {
		return raw.splitItems
	}
	current, currentOffset := raw.source.start, 0
	for child := range iterateJSONChildren(items) {
		if raw.source.isJSON {
			offset := getOffset(raw.json, child.value)
			current, currentOffset = current.advance(raw.json[currentOffset:offset]), offset
			documents = append(documents, newJSONDocument(current, child.value))
		} else {
			path := fmt.Sprintf("%s.items[%d]", raw.sourcePath, len(documents))
			documents = append(documents, document{line: raw.line, json: child.value, source: raw.source, sourcePath: path})
		}
	}
	return documents
}

func parseType(members map[string]jsontext.Value, defaultType schema.GroupVersionKind) (schema.GroupVersionKind, error) {
	apiVersion, kind := unquoteJSON(members["apiVersion"]), unquoteJSON(members["kind"])
	gv, err := schema.ParseGroupVersion(apiVersion)
	switch {
	case members == nil:
		err = errors.New("it must be a map with an apiVersion and a kind")
	case apiVersion == "" && kind == "" && defaultType.Kind != "":
		return defaultType, nil
	case len(members) == 0:
		err = errors.New("it needs an apiVersion and a kind, and is empty")
	case members["apiVersion"] == nil || members["kind"] == nil:
		err = errors.New("it needs an apiVersion and a kind, and has the keys " + text.List(slices.Sorted(maps.Keys(members))))
	case err != nil || gv.Version == "" || gv.Group != "" && len(validation.IsDNS1123Subdomain(gv.Group)) > 0:
		err = fmt.Errorf(`apiVersion must be like "v1" or "apps/v1", not %s`, text.Quote(apiVersion))
	case len(validation.IsDNS1035Label(strings.ToLower(kind))) > 0:
		err = fmt.Errorf(`kind must be a name like "Deployment", not %s`, text.Quote(kind))
	}
	return gv.WithKind(kind), err
}

// isHelmPreamble recognizes the two lines that `helm template` prints before the manifests of an OCI chart.
func isHelmPreamble(members map[string]jsontext.Value) bool {
	return len(members) == 2 && members["Pulled"] != nil && members["Digest"] != nil
}

// isKustomizationFile recognizes a kustomization by its file name, because its apiVersion and kind are optional.
func isKustomizationFile(path string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, filepath.Base(path))
}
