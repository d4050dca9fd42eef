package validate_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubevet/kubevet/validate"
)

func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}

func mustNewValidator(policy string, options ...validate.Option) *validate.Validator {
	return must(validate.New(must(validate.ParsePolicy([]byte(policy))), options...))
}

// parseObject parses YAML. Empty text gives nil.
func parseObject(text string) *unstructured.Unstructured {
	if text == "" {
		return nil
	}
	obj := &unstructured.Unstructured{}
	utilruntime.Must(yaml.Unmarshal([]byte(text), &obj.Object))
	return obj
}

func parseRawObject(data []byte) *unstructured.Unstructured { return parseObject(string(data)) }

func withManifests(manifests ...string) validate.Option {
	var objects []runtime.Object
	for _, manifest := range manifests {
		objects = append(objects, parseObject(manifest))
	}
	return validate.WithCluster(must(validate.Snapshot(objects...)))
}

var errUnreachable = errors.New("connection refused")

var withFailingCluster = validate.WithCluster(validate.ClusterFunc(
	func(context.Context, schema.GroupVersionKind, string, string) (runtime.Object, error) {
		return nil, errUnreachable
	}))

var builtinScheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme, autoscalingv1.AddToScheme, autoscalingv2.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}()

// toTyped returns the object as a client would, with an empty TypeMeta, or nil if builtinScheme lacks its Go type.
func toTyped(obj *unstructured.Unstructured) runtime.Object {
	if obj == nil || !builtinScheme.Recognizes(obj.GroupVersionKind()) {
		return nil
	}
	typed := must(builtinScheme.New(obj.GroupVersionKind()))
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed))
	typed.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return typed
}

// newRequest returns the request that creates obj, or that updates old to it.
func newRequest(obj, old *unstructured.Unstructured) *admissionv1.AdmissionRequest {
	resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	req := &admissionv1.AdmissionRequest{
		UID: "1", Kind: metav1.GroupVersionKind(obj.GroupVersionKind()), Resource: metav1.GroupVersionResource(resource),
		Namespace: obj.GetNamespace(), Name: obj.GetName(), Operation: admissionv1.Create,
	}
	req.UserInfo.Username, req.UserInfo.Groups = "developer", []string{"developers"}
	req.Object.Raw = must(json.Marshal(obj.Object))
	if old != nil {
		req.Operation, req.OldObject.Raw = admissionv1.Update, must(json.Marshal(old.Object))
	}
	return req
}

// newScaleRequest returns the request of kubectl scale.
func newScaleRequest(parent *unstructured.Unstructured, from, to int32) *admissionv1.AdmissionRequest {
	newScale := func(n int32) *unstructured.Unstructured {
		return parseObject(fmt.Sprintf(`{apiVersion: autoscaling/v1, kind: Scale, metadata: {name: %q, namespace: %q}, spec: {replicas: %d}}`,
			parent.GetName(), parent.GetNamespace(), n))
	}
	req := newRequest(newScale(to), newScale(from))
	req.Resource, req.SubResource = newRequest(parent, nil).Resource, "scale"
	return req
}

type webhook func(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse

func encodeReview(req *admissionv1.AdmissionRequest) []byte {
	return must(json.Marshal(admissionv1.AdmissionReview{
		APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview", Request: req,
	}))
}

func postReview(ctx context.Context, handler http.Handler, body []byte) *httptest.ResponseRecorder {
	req := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", bytes.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, req)
	return recorder
}

func decodeReview(t testing.TB, recorder *httptest.ResponseRecorder) admissionv1.AdmissionReview {
	t.Helper()
	var review admissionv1.AdmissionReview
	if recorder.Code != http.StatusOK {
		if contentType := recorder.Header().Get("Content-Type"); !strings.HasPrefix(contentType, "text/plain") {
			t.Fatalf("HTTP %d has the Content-Type %s", recorder.Code, contentType)
		}
		review.Response = &admissionv1.AdmissionResponse{Result: &metav1.Status{
			Code: int32(recorder.Code), Message: strings.TrimSuffix(recorder.Body.String(), "\n"),
		}}
		return review
	}
	if err := json.Unmarshal(recorder.Body.Bytes(), &review); err != nil || review.Response == nil {
		t.Fatalf("the response body is not an AdmissionReview: %v: %.200s", err, recorder.Body)
	}
	return review
}

func newHTTPWebhook(t testing.TB, handler http.Handler) webhook {
	return func(ctx context.Context, req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		recorder := postReview(ctx, handler, encodeReview(req))
		response := decodeReview(t, recorder).Response
		if recorder.Code == http.StatusInternalServerError {
			response.UID = req.UID
		}
		return response
	}
}

// mutateAndPatch calls mutate, and applies its patch to a copy of req as the API server does.
func mutateAndPatch(t testing.TB, mutate webhook, req *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, *admissionv1.AdmissionRequest) {
	t.Helper()
	response, patched := mutate(t.Context(), req), req.DeepCopy()
	if !response.Allowed || response.UID != req.UID || (response.PatchType != nil) != (response.Patch != nil) {
		t.Fatalf("Mutate returned %+v", response)
	}
	if response.Patch != nil {
		patched.Object.Raw = must(must(jsonpatch.DecodePatch(response.Patch)).Apply(req.Object.Raw))
	}
	return response, patched
}

// diffValues maps the JSON pointer of each value that differs to its new value.
func diffValues(before, after []byte) map[string]any {
	var changed map[string]any
	var walk func(pointer string, a, b any)
	walk = func(pointer string, a, b any) {
		mapA, isMap := a.(map[string]any)
		mapB, _ := b.(map[string]any)
		listA, isList := a.([]any)
		listB, _ := b.([]any)
		switch {
		case isMap && mapB != nil:
			for _, members := range []map[string]any{mapA, mapB} {
				for key := range members {
					walk(pointer+"/"+strings.ReplaceAll(key, "/", "~1"), mapA[key], mapB[key])
				}
			}
		case isList && len(listA) == len(listB):
			for i := range listA {
				walk(fmt.Sprintf("%s/%d", pointer, i), listA[i], listB[i])
			}
		case !reflect.DeepEqual(a, b):
			if changed == nil {
				changed = map[string]any{}
			}
			changed[pointer] = b
		}
	}
	if before != nil {
		walk("", parseRawObject(before).Object, parseRawObject(after).Object)
	}
	return changed
}

// listErrorKeys lists errors as "reason field".
func listErrorKeys(errs field.ErrorList) (list []string) {
	for _, err := range errs {
		list = append(list, err.Origin+" "+err.Field)
	}
	return list
}

// listCauseKeys lists a response's status causes as "reason field".
func listCauseKeys(response *admissionv1.AdmissionResponse) (list []string) {
	if response.Result != nil && response.Result.Details != nil {
		for _, cause := range response.Result.Details.Causes {
			list = append(list, string(cause.Type)+" "+cause.Field)
		}
	}
	return list
}

// listWarningReasons returns the reason code at the start of each warning.
func listWarningReasons(warnings []string) (list []string) {
	for _, warning := range warnings {
		code, _, _ := strings.Cut(strings.TrimPrefix(warning, "["), "]")
		list = append(list, code)
	}
	return list
}

// summarizeResponse formats a response as "allowed" or its status code, then its errors' reasons, then its
// warnings' reasons in brackets.
func summarizeResponse(response *admissionv1.AdmissionResponse) string {
	tokens := []string{"allowed"}
	if !response.Allowed {
		tokens[0] = fmt.Sprint(response.Result.Code)
	}
	for _, cause := range listCauseKeys(response) {
		tokens = append(tokens, strings.Fields(cause)[0])
	}
	for _, code := range listWarningReasons(response.Warnings) {
		tokens = append(tokens, "["+code+"]")
	}
	return strings.Join(tokens, " ")
}
