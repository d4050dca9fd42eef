package property

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"

	"github.com/kubevet/kubevet/validate"
)

// newRequest returns the request of an ordinary user that creates d, or that updates old to it.
func newRequest(t *rapid.T, d, old *testObject) *admissionv1.AdmissionRequest {
	req := &admissionv1.AdmissionRequest{
		UID: "1", Kind: metav1.GroupVersionKind(d.kind.GroupVersionKind), Resource: metav1.GroupVersionResource(d.kind.getGVR()),
		Namespace: d.toTyped().(metav1.Object).GetNamespace(), Name: d.meta.Name, Operation: admissionv1.Create,
		UserInfo: authenticationv1.UserInfo{Username: "developer"},
	}
	if req.Object.Raw, req.OldObject.Raw = d.toJSON(), old.toJSON(); old != nil {
		req.Operation = admissionv1.Update
	}
	t.Logf("object: %s\nold object: %s", req.Object.Raw, req.OldObject.Raw)
	return req
}

const controllerPrefix = "system:serviceaccount:kube-system:"

var usernames = []string{
	"developer", "admin", "rollout-controller", "search-controller", "autoscaler-controller", "system:kube-controller-manager",
	controllerPrefix + "horizontal-pod-autoscaler", controllerPrefix + "deployment-controller", controllerPrefix + "job-controller",
	controllerPrefix + "statefulset-controller", "",
}

func drawUser(t *rapid.T) authenticationv1.UserInfo {
	return authenticationv1.UserInfo{
		Username: usernames[drawUniform(t, "user", len(usernames))], Groups: drawOptional(t, 4, "groups", []string{"staff", "admins"}, []string{"staff"}),
	}
}

// drawRequest returns any user's create or update of d, of its /scale or of a claim's /status.
func drawRequest(t *rapid.T, d *testObject) (req *admissionv1.AdmissionRequest) {
	if d.kind.hasScale && drawOneIn(t, 3, "by /scale") {
		req = newScaleRequest(t, d, drawReplicas(t))
	} else if req = newRequest(t, d, drawOldObject(t, d)); d.kind.Kind == "PersistentVolumeClaim" && req.Operation == admissionv1.Update {
		req.SubResource = drawOptional(t, 3, "subresource", "status")
	}
	req.UserInfo = drawUser(t)
	t.Logf("%s of %s/%s by %v", req.Operation, req.Resource.Resource, req.SubResource, req.UserInfo)
	return req
}

func (d *testObject) buildScale(replicas int32) *autoscalingv1.Scale {
	return &autoscalingv1.Scale{
		APIVersion: "autoscaling/v1", Kind: "Scale",
		Name: d.meta.Name, Namespace: d.meta.Namespace,
		Spec: autoscalingv1.ScaleSpec{Replicas: replicas},
	}
}

// newScaleRequest returns the request that writes the /scale subresource of the existing object d.
func newScaleRequest(t *rapid.T, d *testObject, to int32) *admissionv1.AdmissionRequest {
	req, s := newRequest(t, d, d), d.buildScale(to)
	req.Kind, req.SubResource = metav1.GroupVersionKind(s.GroupVersionKind()), "scale"
	req.Object.Raw, req.OldObject.Raw = must(json.Marshal(s)), must(json.Marshal(d.buildScale(d.getReplicas())))
	return req
}

// drawReview returns a review whose keys are in the API server's order, or in any.
func drawReview(t *rapid.T, req *admissionv1.AdmissionRequest) []byte {
	body := must(json.Marshal(admissionv1.AdmissionReview{
		APIVersion: "admission.k8s.io/" + drawOneOf(t, "review version", "v1", "v1beta1"), Kind: "AdmissionReview",
		Request: req,
	}))
	if !drawOneIn(t, 4, "keys in order") {
		body = shuffleKeys(t, body, 4)
	}
	t.Logf("review: %s", body)
	return body
}

func shuffleKeys(t *rapid.T, data []byte, depth int) []byte {
	if depth == 0 || data[0] != '{' {
		return data
	}
	var members map[string]json.RawMessage
	utilruntime.Must(json.Unmarshal(data, &members))
	var parts []string
	for _, key := range drawPermutation(t, slices.Sorted(maps.Keys(members))) {
		parts = append(parts, strconv.Quote(key)+": "+string(shuffleKeys(t, members[key], depth-1)))
	}
	return []byte("{" + strings.Join(parts, ", ") + "}")
}

func postReview(handler http.Handler, body []byte) *admissionv1.AdmissionResponse {
	req, recorder := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body)), httptest.NewRecorder()
	req.Header.Set("Content-Type", "application/json")
	handler.ServeHTTP(recorder, req)
	if recorder.Code == http.StatusInternalServerError {
		return newFailedResponse(strings.TrimSuffix(recorder.Body.String(), "\n"))
	}
	var review admissionv1.AdmissionReview
	utilruntime.Must(json.Unmarshal(recorder.Body.Bytes(), &review))
	return review.Response
}

// newFailedResponse is what a handler reports for a failed lookup.
func newFailedResponse(cause string) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Result: &metav1.Status{Code: http.StatusInternalServerError, Message: cause}}
}

func toHTTPForm(response *admissionv1.AdmissionResponse) *admissionv1.AdmissionResponse {
	if !response.Allowed && response.Result.Code == http.StatusInternalServerError {
		return newFailedResponse(response.Result.Message)
	}
	return response
}

// responseSummary is a response without its messages and paths. Its lists hold reason codes, sorted.
type responseSummary struct {
	Code             int32
	Errors, Warnings []string
}

func (v responseSummary) isDenied() bool { return v.Code == http.StatusForbidden }

func summarizeResponse(response *admissionv1.AdmissionResponse) responseSummary {
	v := responseSummary{Code: http.StatusOK}
	if !response.Allowed {
		v.Code = response.Result.Code
	}
	if v.isDenied() {
		for _, cause := range response.Result.Details.Causes {
			v.Errors = append(v.Errors, string(cause.Type))
		}
	}
	for _, warning := range response.Warnings {
		code, _, _ := strings.Cut(warning[1:], "]")
		v.Warnings = append(v.Warnings, code)
	}
	slices.Sort(v.Errors)
	slices.Sort(v.Warnings)
	return v
}

// summarizeResult returns the summary that admission should give for a Result. The only error here is a failed lookup.
func summarizeResult(result validate.Result, err error) responseSummary {
	result.Findings = slices.DeleteFunc(slices.Clone(result.Findings), func(f validate.Finding) bool { return f.AuditOnly })
	response := &admissionv1.AdmissionResponse{Allowed: true, Warnings: result.Warnings()}
	if denial, denied := result.Err().(interface{ Status() metav1.Status }); denied {
		status := denial.Status()
		response.Allowed, response.Result = false, &status
	} else if err != nil {
		return responseSummary{Code: http.StatusInternalServerError}
	}
	return summarizeResponse(response)
}
