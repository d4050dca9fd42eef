package kind

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/text"
)

// ErrNil is the error for a missing object.
var ErrNil = errors.New("the object is nil")

var errList = errors.New("the object is a list; check its items one by one")

// IsNil reports whether obj is nil or holds a nil pointer.
func IsNil[T any](obj T) bool {
	v := reflect.ValueOf(obj)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// unstructuredObject is an Unstructured or a type that embeds one, but no UnstructuredList. All three implement
// metav1.ListInterface.
type unstructuredObject interface {
	runtime.Unstructured
	metav1.Object
}

// Identify returns an object's kind by its Go type, then its TypeMeta, then the scheme, which may be nil. A nil object
// and a list are errors.
func Identify(obj runtime.Object, scheme *runtime.Scheme) (schema.GroupVersionKind, error) {
	if IsNil(obj) {
		return schema.GroupVersionKind{}, ErrNil
	}
	if content, isUnstructured := obj.(unstructuredObject); isUnstructured {
		u := unstructured.Unstructured{Object: content.UnstructuredContent()}
		_, hasItems := u.Object["items"]
		switch gvk := u.GroupVersionKind(); {
		case gvk.Kind == "" || gvk.Version == "":
			return gvk, fmt.Errorf("the object needs an apiVersion and a kind, and has %s and %s", text.Quote(u.GetAPIVersion()), text.Quote(u.GetKind()))
		case strings.HasSuffix(gvk.Kind, "List") && hasItems:
			return gvk, errList
		default:
			return gvk, nil
		}
	}
	if _, isList := obj.(metav1.ListInterface); isList {
		return schema.GroupVersionKind{}, errList
	}
	if gvk := identifyGoType(obj); gvk.Kind != "" {
		return gvk, nil
	}
	if gvk := obj.GetObjectKind().GroupVersionKind(); gvk.Kind != "" && gvk.Version != "" {
		return gvk, nil
	}
	if scheme == nil {
		return schema.GroupVersionKind{}, fmt.Errorf("cannot tell the kind of a %T: set its TypeMeta, or pass a scheme that has it to WithScheme", obj)
	}
	kinds, _, err := scheme.ObjectKinds(obj)
	if err != nil {
		return schema.GroupVersionKind{}, fmt.Errorf("cannot tell the kind of a %T: set its TypeMeta, or add it to the scheme: %w", obj, err)
	}
	return kinds[0], nil
}

var goTypes decode.TypeCache[schema.GroupVersionKind]

// identifyGoType recognizes types by their import paths, because importing them would bring in their whole modules.
func identifyGoType(obj runtime.Object) schema.GroupVersionKind {
	return *goTypes.LoadOrCompute(reflect.TypeOf(obj), func(t reflect.Type) (gvk schema.GroupVersionKind) {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		pkg := t.PkgPath()
		version := pkg[strings.LastIndexByte(pkg, '/')+1:]
		if group, isAPIType := strings.CutPrefix(strings.TrimSuffix(pkg, "/"+version), "k8s.io/api/"); isAPIType {
			switch group {
			case "core":
				group = ""
			case "apps", "autoscaling", "batch", "extensions", "policy":
			case "rbac":
				group = "rbac.authorization.k8s.io"
			case "flowcontrol":
				group = "flowcontrol.apiserver.k8s.io"
			case "apiserverinternal":
				group = "internal.apiserver.k8s.io"
			default:
				group += ".k8s.io"
			}
			return schema.GroupVersionKind{Group: group, Version: version, Kind: t.Name()}
		}
		for _, k := range []*Kind{Definition, KubeadmControlPlane, Cluster, ClusterClass, KubeadmControlPlaneTemplate} {
			module := "sigs.k8s.io/cluster-api/"
			if k == Definition {
				module = "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/"
			}
			if t.Name() == k.Kind && strings.HasPrefix(pkg, module) {
				return k.WithVersion(version)
			}
		}
		return gvk
	})
}

// ReadAs makes tree read an object that must be of the kind k, and returns its API version. An object that does not
// name its kind passes, with no version, if it is unstructured or its Go type has the kind's name.
func ReadAs[S any](k *Kind, tree *decode.Tree[S], state *S, obj runtime.Object) (version string, err error) {
	if IsNil(obj) {
		return "", ErrNil
	}
	gvk := identifyGoType(obj)
	if gvk.Kind == "" {
		gvk = obj.GetObjectKind().GroupVersionKind()
	}
	switch _, isUnstructured := obj.(runtime.Unstructured); {
	case gvk.Kind != "" && gvk.Version != "" && gvk.GroupKind() != k.GroupKind:
		return "", fmt.Errorf("the object is not a %s: its kind is %s", k.Kind, text.Quote(gvk.GroupKind().String()))
	case gvk.Kind != k.Kind && (gvk.Kind != "" || !isUnstructured && reflect.Indirect(reflect.ValueOf(obj)).Type().Name() != k.Kind):
		return "", fmt.Errorf("the object is not a %s: it is a %T", k.Kind, obj)
	}
	return gvk.Version, ReadObject(tree, state, nil, obj)
}

// ReadObject makes tree read a typed or unstructured object, which must not be nil. decoder is as in
// [decode.Decoder.NewValue].
func ReadObject[S any](tree *decode.Tree[S], state *S, decoder *decode.Decoder, obj runtime.Object) error {
	switch obj := obj.(type) {
	case runtime.Unstructured:
		return tree.Read(state, decoder.NewValue(obj.UnstructuredContent()))
	case *metav1.PartialObjectMetadata:
		if tree.Reads("spec") {
			return errors.New("the object has metadata only, and the rules read its spec")
		}
	}
	return tree.Read(state, decoder.NewValue(obj))
}
