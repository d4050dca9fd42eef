package validatetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubevet/kubevet/validate"
)

// Request is a write to the API server. Its namespace and name are those of its object, and its requester is
// "developer" in the group system:authenticated unless [Request.By] names another.
type Request struct {
	operation admissionv1.Operation
	obj, old  runtime.Object
	// If isScale is true, obj is the parent of a Scale that goes from oldReplicas to replicas.
	isScale               bool
	oldReplicas, replicas int32
	user                  authenticationv1.UserInfo
}

// Create returns the request that creates obj.
func Create(obj runtime.Object) Request { return Request{operation: admissionv1.Create, obj: obj} }

// Update returns the request that replaces old by obj.
func Update(old, obj runtime.Object) Request {
	return Request{operation: admissionv1.Update, obj: obj, old: old}
}

// Scale returns the request that writes the /scale subresource of parent. It also adds parent to the case's Cluster.
func Scale(parent runtime.Object, oldReplicas, replicas int32) Request {
	return Request{operation: admissionv1.Update, obj: parent, isScale: true, oldReplicas: oldReplicas, replicas: replicas}
}

// By returns the request with another requester.
func (r Request) By(username string, groups ...string) Request {
	r.user = authenticationv1.UserInfo{Username: username, Groups: groups}
	return r
}

// YAML returns one YAML or JSON manifest as an object for this package. An invalid manifest fails the case that uses it.
func YAML(manifest string) runtime.Object { return &runtime.Unknown{Raw: []byte(manifest)} }

func (r Request) build(v *validate.Validator) (*admissionv1.AdmissionRequest, error) {
	if r.operation == "" {
		return nil, errors.New("it is not set; use Create, Update or Scale")
	}
	obj, err := toUnstructured(v, r.obj)
	if err != nil {
		return nil, err
	}
	gvk := obj.GroupVersionKind()
	resource, _ := meta.UnsafeGuessKindToResource(gvk)
	for _, k := range v.Kinds() {
		if k.GroupKind == gvk.GroupKind() {
			resource.Resource = k.Resource
		}
	}
	req := &admissionv1.AdmissionRequest{
		UID: "validatetest", Kind: metav1.GroupVersionKind(gvk), Resource: metav1.GroupVersionResource(resource),
		Namespace: obj.GetNamespace(), Name: obj.GetName(), Operation: r.operation, UserInfo: r.user,
	}
	if req.UserInfo.Username == "" {
		req.UserInfo.Username, req.UserInfo.Groups = "developer", append([]string{"system:authenticated"}, r.user.Groups...)
	}
	var written, old runtime.Object = obj, nil
	if r.isScale {
		req.SubResource, req.Kind = "scale", metav1.GroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
		written, old = newScale(obj, r.replicas), newScale(obj, r.oldReplicas)
	} else if r.operation == admissionv1.Update {
		if old, err = toUnstructured(v, r.old); err != nil {
			return nil, fmt.Errorf("the old object: %w", err)
		}
	}
	if req.Object.Raw, err = json.Marshal(written); err == nil && old != nil {
		req.OldObject.Raw, err = json.Marshal(old)
	}
	return req, err
}

func newScale(parent metav1.Object, replicas int32) *autoscalingv1.Scale {
	return &autoscalingv1.Scale{
		APIVersion: autoscalingv1.SchemeGroupVersion.String(), Kind: "Scale", Namespace: parent.GetNamespace(), Name: parent.GetName(),
		Spec: autoscalingv1.ScaleSpec{Replicas: replicas},
	}
}

// toUnstructured returns a copy of obj as the API server would send it, with its apiVersion and kind.
func toUnstructured(v *validate.Validator, obj runtime.Object) (*unstructured.Unstructured, error) {
	if manifest, isManifest := obj.(*runtime.Unknown); isManifest && manifest != nil {
		var err error
		if obj, err = parseManifest(manifest.Raw); err != nil {
			return nil, fmt.Errorf("invalid manifest: %w", err)
		}
	}
	gvk, err := v.Identify(obj)
	if err != nil {
		return nil, err
	}
	converted := new(unstructured.Unstructured)
	data, err := json.Marshal(obj)
	if err == nil {
		err = utiljson.Unmarshal(data, &converted.Object)
	}
	if converted.GetKind() == "" || converted.GetAPIVersion() == "" {
		gvk.Version = cmp.Or(gvk.Version, "v1")
		converted.SetGroupVersionKind(gvk)
	}
	return converted, err
}

func parseManifest(data []byte) (*unstructured.Unstructured, error) {
	obj, decoder := new(unstructured.Unstructured), yaml.NewYAMLToJSONDecoder(bytes.NewReader(data))
	if err := decoder.Decode(obj); err != nil {
		return nil, err
	}
	if err := decoder.Decode(new(json.RawMessage)); !errors.Is(err, io.EOF) {
		return nil, errors.New("it must have exactly one document")
	}
	return obj, nil
}
