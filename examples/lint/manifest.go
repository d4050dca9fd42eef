package main

import (
	"sync"
	"weak"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubevet/kubevet/validate"
)

// origin identifies a document in the inputs. document and line are 1-based, and line is 0 for a whole file.
type origin struct {
	file           string
	document, line int
	// item is the path of an object in a list, such as "items[2]: ".
	item string
	// helmTemplate is the path in the document's "# Source:" comment.
	helmTemplate string
	// sourcePath is the field path of the object in source.
	source     *source
	sourcePath string
}

// objectID identifies an object in a cluster, in any API version.
type objectID struct {
	kind            schema.GroupKind
	namespace, name string
}

var (
	crdKind          = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	namespaceKind    = schema.GroupKind{Kind: "Namespace"}
	storageClassKind = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
)

func newObjectID(kind schema.GroupKind, namespace, name string) objectID {
	// The API server drops the namespace that many manifests give to a cluster-scoped object.
	if kind == namespaceKind || kind == storageClassKind {
		namespace = ""
	}
	return objectID{kind, namespace, name}
}

// manifest is one object and its result, or an error.
type manifest struct {
	origin
	id      objectID
	version string
	// json is nil, and id has only the kind, if the policy neither validates nor looks up the kind.
	json []byte

	// A decoded object takes ten times the memory of json, so the cache lasts only until the next garbage collection.
	cacheMutex sync.Mutex
	cache      weak.Pointer[unstructured.Unstructured]

	// cluster serves the lookups for this manifest.
	cluster *cluster
	// old is the same object in the baseline, or nil.
	old *manifest

	result   validate.Result
	findings []finding
	// notes are diagnostics that do not affect the exit code. policyErrors are the customKinds entries that a CRD
	// contradicts.
	notes, policyErrors []string
	err                 error
}

// finding is a finding of the library, with the position of its field.
type finding struct {
	validate.Finding
	position
	// isExisting is true for a warning that the baseline has too.
	isExisting bool
}

// decodeObject returns the object, with the type and namespace that kubectl would give it. It is safe for concurrent
// use, and the caller must not modify the result.
func (m *manifest) decodeObject() (*unstructured.Unstructured, error) {
	m.cacheMutex.Lock()
	defer m.cacheMutex.Unlock()
	if obj := m.cache.Value(); obj != nil {
		return obj, nil
	}
	obj := &unstructured.Unstructured{}
	if err := json.Unmarshal(m.json, &obj.Object); err != nil {
		return nil, err
	}
	obj.SetGroupVersionKind(m.id.kind.WithVersion(m.version))
	// Mistyped metadata stays as it is, for the validator to report.
	metadata, isMap := obj.Object["metadata"].(map[string]any)
	if m.id.namespace != "" && (isMap || obj.Object["metadata"] == nil) && (metadata["namespace"] == nil || metadata["namespace"] == "") {
		if !isMap {
			delete(obj.Object, "metadata")
		}
		obj.SetNamespace(m.id.namespace)
	}
	m.cache = weak.Make(obj)
	return obj, nil
}
