package validate_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestHandlerStatuses(t *testing.T) {
	handler := mustNewValidator(formatPolicy(oneToFour+", antiAffinity: {}"), withFailingCluster).AdmitHandler()
	review := encodeReview(newRequest(newWorkload("Deployment", 9, ownTerm), nil))
	replaceInReview := func(from, to string) []byte { return bytes.Replace(review, []byte(from), []byte(to), 1) }
	const json, denied = "application/json", "403 replicasOutOfRange"
	for name, tc := range map[string]struct {
		method, contentType string
		body                []byte
		status              int
		expected            string
	}{
		"denial":             {"POST", json, review, http.StatusOK, denied},
		"charset":            {"POST", "Application/JSON; charset=utf-8", review, http.StatusOK, denied},
		"unreadable object":  {"POST", json, replaceInReview(`"replicas":9`, `"replicas":"9"`), http.StatusOK, "400"},
		"GET":                {"GET", json, review, http.StatusMethodNotAllowed, "405"},
		"YAML":               {"POST", "application/yaml", review, http.StatusUnsupportedMediaType, "415"},
		"no media type":      {"POST", "", review, http.StatusUnsupportedMediaType, "415"},
		"another kind":       {"POST", json, replaceInReview("AdmissionReview", "TokenReview"), http.StatusBadRequest, "400"},
		"another apiVersion": {"POST", json, replaceInReview("admission.k8s.io/v1", "admission.k8s.io/v2"), http.StatusBadRequest, "400"},
		"no request":         {"POST", json, encodeReview(nil), http.StatusBadRequest, "400"},
	} {
		req := httptest.NewRequestWithContext(t.Context(), tc.method, "/", bytes.NewReader(tc.body))
		req.Header.Set("Content-Type", tc.contentType)
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, req)
		if got := summarizeResponse(decodeReview(t, recorder).Response); recorder.Code != tc.status || got != tc.expected {
			t.Errorf("%s: got HTTP %d and %q, expected %d and %q", name, recorder.Code, got, tc.status, tc.expected)
		}
	}
}

func TestHandlerGivesTheCauseOfAFailedLookupAsText(t *testing.T) {
	handler := mustNewValidator(formatPolicy("antiAffinity: {}"), withFailingCluster).AdmitHandler()
	got := postReview(t.Context(), handler, encodeReview(newScaleRequest(newWorkload("Deployment", 1), 1, 3)))
	if got.Code != http.StatusInternalServerError || !strings.HasPrefix(got.Header().Get("Content-Type"), "text/plain") ||
		!strings.HasPrefix(got.Body.String(), `lookup failed: Deployment.apps "web"`) {
		t.Errorf("got HTTP %d, %v and %s", got.Code, got.Header(), got.Body)
	}
}

func TestHandlersEchoAPIVersionAndUID(t *testing.T) {
	v := mustNewValidator(formatPolicy(fastToCheap))
	req := newRequest(newStatefulSet("fast"), nil)
	req.UID = "a\"<\\\n"
	for _, version := range []string{"admission.k8s.io/v1", "admission.k8s.io/v1beta1"} {
		body := bytes.Replace(encodeReview(req), []byte("admission.k8s.io/v1"), []byte(version), 1)
		for _, handler := range []http.Handler{v.AdmitHandler(), v.MutateHandler()} {
			if got := decodeReview(t, postReview(t.Context(), handler, body)); got.APIVersion != version || got.Kind != "AdmissionReview" || got.Response.UID != req.UID || got.Request != nil {
				t.Errorf("a review of %s got the response %+v", version, got)
			}
		}
	}
}

// A handler must not select the object's reader by the kind's name alone, which the built-in and the custom kind share.
func TestCustomKindMayShareABuiltinsNameAndFieldNames(t *testing.T) {
	policy := formatPolicy(oneToFour) + "\ncustomKinds: [{group: example.com, kind: Deployment, resource: deployments, replicasPath: spec.replicas.desired}]"
	formatCustom := func(replicas string) string {
		return "{apiVersion: example.com/v1, kind: Deployment, spec: {strategy: canary, replicas: " + replicas + "}}"
	}
	runAdmissionCases(t, map[string]admissionCase{
		"built-in":       {policy, nil, newRequest(newWorkload("Deployment", 9), nil), "403 replicasOutOfRange"},
		"custom passes":  {policy, nil, newRequest(parseObject(formatCustom("{desired: 3}")), nil), "allowed"},
		"custom fails":   {policy, nil, newRequest(parseObject(formatCustom("{desired: 9}")), nil), "403 replicasOutOfRange"},
		"custom unknown": {formatPolicy(oneToFour), nil, newRequest(parseObject(formatCustom("many")), nil), "allowed"},
	})
}

func TestHandlerKeepsNoStateBetweenRequests(t *testing.T) {
	admit := newHTTPWebhook(t, mustNewValidator(formatPolicy("match: {excludedGroups: [admins]}, "+oneToFour)).AdmitHandler())
	nine := newWorkload("Deployment", 9)
	exempt, anonymous := newRequest(nine, nil), newRequest(nine, nil)
	exempt.UserInfo.Groups, anonymous.UserInfo.Groups = []string{"admins"}, nil
	withoutOld := newRequest(nine, nine)
	withoutOld.OldObject.Raw = nil
	got := []string{
		summarizeResponse(admit(t.Context(), exempt)), summarizeResponse(admit(t.Context(), anonymous)),
		summarizeResponse(admit(t.Context(), newRequest(nine, nine))), summarizeResponse(admit(t.Context(), withoutOld)),
	}
	if expected := "allowed, 403 replicasOutOfRange, allowed [replicasOutOfRange], 403 replicasOutOfRange"; strings.Join(got, ", ") != expected {
		t.Errorf("got %q, expected %s", got, expected)
	}
}
