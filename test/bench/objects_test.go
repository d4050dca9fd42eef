package bench

import (
	"embed"
	"encoding/json"
	"strconv"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/yaml"
)

const (
	deploymentUpdate  = "deployment-update.json"
	scaleUpdate       = "scale-update.json"
	statefulSetCreate = "statefulset-create.json"

	allowedClass, deniedClass = "cheap", "fast"
)

//go:embed testdata
var testdata embed.FS

func listDeniedClasses() []string { return []string{deniedClass, "legacy"} }

func readTestdata(name string) []byte { return must(testdata.ReadFile("testdata/" + name)) }

func encodeJSON(value any) []byte { return must(json.Marshal(value)) }

func decodeJSON[T any](data []byte) *T {
	value := new(T)
	return must(value, json.Unmarshal(data, value))
}

func toUnstructured(obj runtime.Object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(obj))}
}

func readRecordedRequest(name string) *admissionv1.AdmissionRequest {
	return decodeJSON[admissionv1.AdmissionReview](readTestdata(name)).Request
}

// newRequest returns the request that writes obj. A nil old makes it a create.
func newRequest(obj, old runtime.Object) *admissionv1.AdmissionRequest {
	req := readRecordedRequest(statefulSetCreate)
	if old != nil {
		req = readRecordedRequest(deploymentUpdate)
		req.OldObject.Raw = encodeJSON(old)
	}
	gvk, object := obj.GetObjectKind().GroupVersionKind(), must(meta.Accessor(obj))
	resource, _ := meta.UnsafeGuessKindToResource(gvk)
	req.Kind, req.Resource = metav1.GroupVersionKind(gvk), metav1.GroupVersionResource(resource)
	req.RequestKind, req.RequestResource = &req.Kind, &req.Resource
	req.Namespace, req.Name, req.Object.Raw = object.GetNamespace(), object.GetName(), encodeJSON(obj)
	return req
}

func encodeReview(req *admissionv1.AdmissionRequest) []byte {
	return encodeJSON(admissionv1.AdmissionReview{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview", Request: req})
}

// newDeployment has three replicas, two containers and one preferred anti-affinity term that is valid.
func newDeployment() *appsv1.Deployment {
	return decodeJSON[appsv1.Deployment](readRecordedRequest(deploymentUpdate).Object.Raw)
}

func withReplicas(d *appsv1.Deployment, n int32) *appsv1.Deployment {
	d.Spec.Replicas = &n
	return d
}

func getFirstTerm(d *appsv1.Deployment) *corev1.PodAffinityTerm {
	return &d.Spec.Template.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution[0].PodAffinityTerm
}

// newStatefulSet has three replicas that spread, and claim templates of one class.
func newStatefulSet(claims int, class string) *appsv1.StatefulSet {
	s := decodeJSON[appsv1.StatefulSet](readRecordedRequest(statefulSetCreate).Object.Raw)
	template := s.Spec.VolumeClaimTemplates[0]
	template.Spec.StorageClassName = &class
	s.Spec.VolumeClaimTemplates = generateItems(claims, func(i string) corev1.PersistentVolumeClaim {
		claim := *template.DeepCopy()
		claim.Name += i
		return claim
	})
	return s
}

// generateItems makes n items, and passes each its index.
func generateItems[T any](n int, item func(i string) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(strconv.Itoa(i))
	}
	return items
}

func newControlPlane() *controlplanev1.KubeadmControlPlane {
	kcp := new(controlplanev1.KubeadmControlPlane)
	return must(kcp, yaml.UnmarshalStrict(readTestdata("controlplane.yaml"), kcp))
}
