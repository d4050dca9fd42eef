package validate_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/kubevet/kubevet/validate"
)

const fuzzCustomKinds = `
customKinds:
- {group: argoproj.io, kind: Rollout, resource: rollouts, replicasPath: spec.replicas, podTemplatePath: spec.template, controllers: [argo]}
- {group: apps.kruise.io, kind: StatefulSet, resource: statefulsets, replicasPath: spec.size, claimTemplatesPath: spec.volumeClaimTemplates}`

// fuzzPolicies starts with the two policies whose rules match every object.
var fuzzPolicies = []string{
	allChecksPolicy + fuzzCustomKinds,
	`rules:
- replicas: {ranges: [{max_replicas: 0}, {min_replicas: 2, max_replicas: 5}]}
  warnOnly: [surgeOutOfRange]
- antiAffinity: {minReplicas: 3, required: true, topologyKeys: [kubernetes.io/hostname, topology.kubernetes.io/zone]}
- storage: {allowedStorageClasses: [cheap, slow], fallbackStorageClass: cheap, mustExist: true}
- {action: warn, controlPlane: {}, crdShadow: {kubernetesVersion: "1.30"}}` + fuzzCustomKinds,
	`rules:
- name: teams
  match: {namespaces: ["s*"], excludedNamespaces: [system], excludedUsers: [admin], excludedGroups: [admins]}
  storage: {deniedStorageClasses: [fast, ""], fallbackStorageClass: cheap}
- match: {kinds: [Deployment.apps, StatefulSet.apps.kruise.io]}
  replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}
  antiAffinity: {}` + fuzzCustomKinds,
}

// newFuzzValidators returns a validator for each policy with the objects of all cases as its Cluster, and then one for
// each policy with a failing Cluster.
func newFuzzValidators(cases []testCase) (validators []*validate.Validator) {
	objects := []runtime.Object{parseObject(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: cheap}}`)}
	for _, c := range cases {
		for _, obj := range c.Cluster {
			objects = append(objects, obj)
		}
	}
	for _, cluster := range []validate.Option{validate.WithCluster(must(validate.Snapshot(objects...))), withFailingCluster} {
		for _, policy := range fuzzPolicies {
			validators = append(validators, mustNewValidator(policy, cluster))
		}
	}
	return validators
}

// edgeCaseObjects are inputs that the cases lack, and that the fuzzer is slow to generate.
var edgeCaseObjects = []string{
	`{"apiVersion":"apps.kruise.io/v1","kind":"StatefulSet","spec":{"size":2.0,"volumeClaimTemplates":[{"spec":null},{"metadata":null}]}}`,
	`{"apiVersion":"apps.kruise.io/v1","kind":"StatefulSet","spec":{"volumeClaimTemplates":[null]}}`,
	`{"apiVersion":"apps.kruise.io/v1","kind":"StatefulSet","spec":{"size":"2","volumeClaimTemplates":{}}}`,
	`{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"annotations":{"volume.beta.kubernetes.io/storage-class":null}},` +
		`"spec":{"storageClassName":"fast","selector":null}}`,
	`{"apiVersion":"v1","kind":"ReplicationController","spec":{"replicas":3,"template":{"spec":{"containers":[null],"initContainers":[]}}}}`,
	`{"apiVersion":"apps/v1","kind":"Deployment","spec":{"replicas":3,"strategy":{"rollingUpdate":{"maxSurge":null}},"template":{` +
		`"metadata":{"labels":{"a":null}},"spec":{"topologySpreadConstraints":[null,{"labelSelector":{"matchLabels":{"a":""}}}]}}}}`,
}

// listSeedRequests returns the request of each case. A manifest becomes a create.
func listSeedRequests(cases []testCase) (requests []*admissionv1.AdmissionRequest) {
	for _, c := range cases {
		if c.Request == nil {
			c.Request = newRequest(c.Object, nil)
		}
		requests = append(requests, c.Request)
	}
	for _, edgeCase := range edgeCaseObjects {
		requests = append(requests, newRequest(parseObject(edgeCase), nil), newRequest(parseObject(edgeCase), parseObject(edgeCase)))
	}
	return requests
}

// decodeStrict reads JSON as the API server does, and returns the paths of duplicate keys.
func decodeStrict(data []byte, into any) (ok bool, duplicatePaths []string) {
	strictErrs, err := kjson.UnmarshalStrict(data, into, kjson.DisallowDuplicateFields)
	for _, strictErr := range strictErrs {
		if fieldErr, isFieldErr := errors.AsType[kjson.FieldError](strictErr); isFieldErr {
			duplicatePaths = append(duplicatePaths, fieldErr.FieldPath())
		}
	}
	return err == nil, duplicatePaths
}

func FuzzParsePolicy(f *testing.F) {
	seeds := slices.Concat(fuzzPolicies, []string{
		"\ufeffrules:\r\n- &a {crdShadow: {kubernetesVersion: 1.30}}\r\n- <<: *a\r\n  name: 'b'\r\n---\n# end\n",
		"\xff\xfer\x00u\x00l\x00e\x00s\x00:\x00 \x00[\x00]\x00",
		`{"rules":[{"name":"a\u00e9\n","match":{"excludedUsers":["\u0031"]},"controlPlane":{}}]}`,
	})
	for _, c := range loadCases(f) {
		seeds = append(seeds, string(c.Policy))
	}
	for _, seed := range slices.Compact(slices.Sorted(slices.Values(seeds))) {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		policy, err := validate.ParsePolicy(data)

		var decoded validate.Policy
		strictErrs, decodeErr := kjson.UnmarshalStrict(data, &decoded)
		if err != nil {
			if !reflect.ValueOf(policy).IsZero() || !strings.HasPrefix(err.Error(), "invalid policy: ") || len(err.Error()) >= maxResponseBytes {
				t.Fatalf("rejected with %+v and %.300q", policy, err)
			}
			return
		}
		if len(strictErrs) > 0 {
			t.Fatalf("accepted despite %v", strictErrs)
		}
		if diff := cmp.Diff(decoded, policy, cmpopts.EquateEmpty()); decodeErr == nil && diff != "" {
			t.Fatalf("JSON was misread (-a JSON decoder +ParsePolicy):\n%s", diff)
		}
		if _, err := validate.New(policy, withFailingCluster); err != nil {
			t.Fatalf("New rejects what ParsePolicy accepts: %v", err)
		}
		encoded := must(json.Marshal(policy))
		second, err := validate.ParsePolicy(encoded)
		if diff := cmp.Diff(policy, second, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("%q changes in a round trip: %v\n%s", encoded, err, diff)
		}
	})
}

// decodeUnstructured returns nil unless data is a JSON object.
func decodeUnstructured(data []byte) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if ok, _ := decodeStrict(data, &obj.Object); !ok || obj.Object == nil {
		return nil
	}
	return obj
}

// decodeTyped converts obj to its Go type in builtinScheme, and reports whether that succeeded. A nil obj gives nil.
func decodeTyped(obj *unstructured.Unstructured) (typed runtime.Object, isDecoded bool) {
	if obj == nil {
		return nil, true
	}
	typed, err := builtinScheme.New(obj.GroupVersionKind())
	if err != nil {
		return nil, false
	}
	isDecoded, _ = decodeStrict(must(json.Marshal(obj.Object)), typed)
	return typed, isDecoded
}

// hugeExponentPattern matches a number that a resource.Quantity would take minutes to parse.
var hugeExponentPattern = regexp.MustCompile(`[eE][-+]?\d{4}`)

// The same object gets the same findings as raw JSON, unstructured and typed, or is unreadable in the first two.
func FuzzReaders(f *testing.F) {
	cases := loadCases(f)
	for i, req := range listSeedRequests(cases) {
		if req.SubResource == "" {
			f.Add(i%2 == 0, req.Object.Raw, req.OldObject.Raw)
		}
	}
	validators := newFuzzValidators(cases)
	f.Fuzz(func(t *testing.T, usesFirstPolicy bool, objJSON, oldJSON []byte) {
		v, obj, old := validators[1], decodeUnstructured(objJSON), decodeUnstructured(oldJSON)
		if usesFirstPolicy {
			v = validators[0]
		}
		if obj == nil || obj.GroupVersionKind().Version == "" ||
			!slices.ContainsFunc(v.Kinds(), func(k validate.Kind) bool { return k.GroupKind == obj.GroupVersionKind().GroupKind() }) {
			return
		}
		// Check differs from admission on purpose for a claim without a UID, and a ReplicaSet with an owner.
		if obj.GetUID() == "" {
			obj.SetUID("1")
		}
		unstructured.RemoveNestedField(obj.Object, "metadata", "ownerReferences")
		if old != nil {
			old.SetGroupVersionKind(obj.GroupVersionKind())
		}

		result, err := v.CheckUpdate(t.Context(), obj, old)
		response := v.Admit(t.Context(), newRequest(obj, old))
		if isRejected := response.Result != nil && response.Result.Code != http.StatusForbidden; isRejected != (err != nil) {
			t.Fatalf("unstructured: %v; raw: %v", err, response)
		} else if isRejected {
			return
		}
		errs := listErrorKeys(result.Errors())
		if diff := cmp.Diff([][]string{errs[:min(len(errs), 100)], listWarningReasons(result.Warnings())},
			[][]string{listCauseKeys(response), listWarningReasons(response.Warnings)}); diff != "" {
			t.Fatalf("(-unstructured +raw):\n%s", diff)
		}

		if hugeExponentPattern.Match(must(json.Marshal([]any{obj, old}))) {
			return
		}
		typed, isDecoded := decodeTyped(obj)
		if typedOld, isOldDecoded := decodeTyped(old); isDecoded && isOldDecoded {
			typedResult, err := v.CheckUpdate(t.Context(), typed, typedOld)
			if diff := cmp.Diff(result, typedResult); err != nil || diff != "" {
				t.Fatalf("%v (-unstructured +typed):\n%s", err, diff)
			}
		}
	})
}

// fuzzHandler calls target with mutations of the cases' reviews, and one of the validators.
func fuzzHandler(f *testing.F, target func(t *testing.T, v *validate.Validator, body []byte)) {
	cases := loadCases(f)
	validators := newFuzzValidators(cases)
	for i, req := range listSeedRequests(cases) {
		body := encodeReview(req)
		f.Add(uint8(0), body)
		// A map sorts its keys, which puts the object ahead of the resource.
		sorted := must(json.Marshal(decodeUnstructured(body).Object))
		f.Add(uint8(i), bytes.Replace(sorted, []byte("admission.k8s.io/v1"), []byte("admission.k8s.io/v1beta1"), i%2))
	}
	f.Add(uint8(0), []byte(formatCreateReview(`"object":{"spec":{"storageClassName":"fast"}}`, claimMembers)))
	f.Add(uint8(0), []byte(formatCreateReview(deploymentMembers, `"object":{"spec":{"replicas":9}}`, replicaSetMembers, `"oldObject":null`)))
	f.Fuzz(func(t *testing.T, validatorIndex uint8, body []byte) {
		target(t, validators[int(validatorIndex)%len(validators)], body)
	})
}

// serveAndCompare asserts that handler's response to body is well formed and, if body is a valid AdmissionReview,
// equal to method's response. It returns the decoded request, or nil if there is none, and the response.
func serveAndCompare(t *testing.T, handler http.Handler, method webhook, body []byte) (*admissionv1.AdmissionRequest, *admissionv1.AdmissionResponse) {
	t.Helper()
	recorder := postReview(t.Context(), handler, body)
	responseReview := decodeReview(t, recorder)
	got, failed := responseReview.Response, recorder.Code != http.StatusOK
	if recorder.Body.Len() >= maxResponseBytes || !utf8.Valid(recorder.Body.Bytes()) || !failed && responseReview.Kind != "AdmissionReview" || responseReview.Request != nil {
		t.Fatalf("a malformed response of %d bytes: %.500s", recorder.Body.Len(), recorder.Body)
	}
	assertWellFormed(t, got, recorder.Code)

	var review admissionv1.AdmissionReview
	ok, duplicatePaths := decodeStrict(body, &review)
	switch {
	case !ok && json.Valid(body):
		// The mistyped field may be one that no rule reads.
		return nil, got
	case ok && slices.ContainsFunc(duplicatePaths, isMergedKey):
		return nil, got
	case !ok || review.Request == nil || review.Kind != "AdmissionReview" ||
		review.APIVersion != "admission.k8s.io/v1" && review.APIVersion != "admission.k8s.io/v1beta1":
		if got.Allowed || got.Result.Code != http.StatusBadRequest {
			t.Fatalf("a body that is not an AdmissionReview got %v", got)
		}
		return nil, got
	case recorder.Code == http.StatusBadRequest && (review.Request.UID == "" || len(review.Request.UID) > 1024):
		// No API server sends these, so they may be rejected before decoding.
		return nil, got
	}
	expected := method(t.Context(), review.Request)
	if failed && expected.Result != nil {
		expected = &admissionv1.AdmissionResponse{Result: &metav1.Status{Code: expected.Result.Code, Message: expected.Result.Message}}
	}
	if diff := cmp.Diff(expected, got); diff != "" || !failed && responseReview.APIVersion != review.APIVersion {
		t.Fatalf("response of %s (-method +handler):\n%s", responseReview.APIVersion, diff)
	}
	return review.Request, got
}

// isMergedKey reports whether a handler merges duplicates of the key at path differently from the API server's
// decoder. No API server sends such duplicates.
func isMergedKey(path string) bool {
	return path == "request" || path == "request.object" || path == "request.oldObject"
}

func assertWellFormed(t *testing.T, response *admissionv1.AdmissionResponse, status int) {
	t.Helper()
	code := http.StatusOK
	if response.Result != nil {
		code = int(response.Result.Code)
	}
	if response.Allowed != (code == http.StatusOK) || !response.Allowed && response.Result.Message == "" ||
		(code == http.StatusForbidden) != (len(listCauseKeys(response)) > 0) || len(listCauseKeys(response)) > 100 ||
		status != code && (status != http.StatusOK || code == http.StatusInternalServerError) ||
		(response.PatchType != nil) != (response.Patch != nil) {
		t.Fatalf("HTTP %d with %v", status, response)
	}
	if runeCount := utf8.RuneCountInString(strings.Join(response.Warnings, "")); runeCount > 4000 {
		t.Fatalf("the warnings have %d runes", runeCount)
	}
	for i, reason := range listWarningReasons(response.Warnings) {
		if w := response.Warnings[i]; !strings.HasPrefix(w, "["+reason+"] ") || !slices.Contains(validate.Reasons(), reason) ||
			strings.ContainsFunc(w, unicode.IsControl) {
			t.Fatalf("a malformed warning: %q", w)
		}
	}
	for _, cause := range listCauseKeys(response) {
		if reason, path, _ := strings.Cut(cause, " "); !slices.Contains(validate.Reasons(), reason) || path == "" ||
			!strings.Contains(response.Result.Message, "["+reason+"]") {
			t.Fatalf("cause %q in %q", cause, response.Result.Message)
		}
	}
}

func FuzzAdmitHandler(f *testing.F) {
	fuzzHandler(f, func(t *testing.T, v *validate.Validator, body []byte) {
		req, response := serveAndCompare(t, v.AdmitHandler(), v.Admit, body)
		if response.Patch != nil {
			t.Fatalf("patched: %s", response.Patch)
		}
		// Any readable object is allowed as an update of itself.
		if req != nil && (response.Allowed || response.Result.Code != http.StatusBadRequest) && req.Operation == admissionv1.Create {
			req.Operation, req.OldObject = admissionv1.Update, req.Object
			if unchanged := v.Admit(t.Context(), req); !unchanged.Allowed {
				t.Fatalf("an unchanged update is rejected: %v", unchanged)
			}
		}
	})
}

func FuzzMutateHandler(f *testing.F) {
	fuzzHandler(f, func(t *testing.T, v *validate.Validator, body []byte) {
		req, response := serveAndCompare(t, v.MutateHandler(), v.Mutate, body)
		if len(listCauseKeys(response)) > 0 {
			t.Fatalf("denied on policy: %v", response)
		}
		if req == nil || response.Patch == nil {
			return
		}
		// The API server patches its own encoding of the object, which repeats no key.
		var content map[string]any
		if ok, duplicatePaths := decodeStrict(req.Object.Raw, &content); !ok || duplicatePaths != nil {
			return
		}
		patch := must(jsonpatch.DecodePatch(response.Patch))
		patched, err := patch.Apply(must(json.Marshal(content)))
		if err != nil {
			t.Fatalf("%s does not apply: %v", response.Patch, err)
		}
		for _, operation := range patch {
			if path := must(operation.Path()); !patchablePathPattern.MatchString(path) {
				t.Fatalf("patched %s", path)
			}
		}
		req.Object.Raw = patched
		if second := v.Mutate(t.Context(), req); !second.Allowed || second.Patch != nil {
			t.Fatalf("after %s, Mutate returns %v", response.Patch, second)
		}
	})
}

var patchablePathPattern = regexp.MustCompile(`^/spec/replicas$|/spec(/storageClassName)?$|/annotations/volume\.beta\.kubernetes\.io~1storage-class$`)
