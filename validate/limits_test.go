package validate_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	goruntime "runtime"
	"runtime/debug"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/validate"
)

const (
	maxAllocatedBytes = 100 << 20
	maxResponseBytes  = 128 << 10

	allChecksPolicy = `
rules:
- replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}
  controlPlane: {}
  antiAffinity: {}
  storage: {deniedStorageClasses: [fast], requireClass: true, fallbackStorageClass: cheap}
  crdShadow: {}`

	deploymentMembers = `"kind":{"group":"apps","version":"v1","kind":"Deployment"},` +
		`"resource":{"group":"apps","version":"v1","resource":"deployments"}`
	statefulSetMembers = `"kind":{"group":"apps","version":"v1","kind":"StatefulSet"},` +
		`"resource":{"group":"apps","version":"v1","resource":"statefulsets"}`
	scaleMembers = `"kind":{"group":"autoscaling","version":"v1","kind":"Scale"},` +
		`"resource":{"group":"apps","version":"v1","resource":"deployments"},"subResource":"scale"`
	autoscalerMembers = `"kind":{"group":"autoscaling","version":"v2","kind":"HorizontalPodAutoscaler"},` +
		`"resource":{"group":"autoscaling","version":"v2","resource":"horizontalpodautoscalers"}`
	replicaSetMembers = `"kind":{"group":"apps","version":"v1","kind":"ReplicaSet"},` +
		`"resource":{"group":"apps","version":"v1","resource":"replicasets"}`
	claimMembers = `"kind":{"group":"","version":"v1","kind":"PersistentVolumeClaim"},` +
		`"resource":{"group":"","version":"v1","resource":"persistentvolumeclaims"}`
	crdMembers = `"kind":{"group":"apiextensions.k8s.io","version":"v1","kind":"CustomResourceDefinition"},` +
		`"resource":{"group":"apiextensions.k8s.io","version":"v1","resource":"customresourcedefinitions"}`
)

// formatCreateReview returns a review of a create, whose request also has the given JSON members.
func formatCreateReview(members ...string) string {
	return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","namespace":"shop","name":"web",` +
		`"operation":"CREATE",` + strings.Join(members, ",") + `}}`
}

func formatUpdateReview(kind, obj, old string) string {
	return strings.Replace(formatCreateReview(kind, `"object":`+obj, `"oldObject":`+old), "CREATE", "UPDATE", 1)
}

// formatList joins n items, in which # stands for the index.
func formatList(item string, n int) string {
	before, after, hasIndex := strings.Cut(item, "#")
	var b strings.Builder
	for i := range n {
		b.WriteString("," + before)
		if hasIndex {
			b.WriteString(strconv.Itoa(i) + after)
		}
	}
	return b.String()[1:]
}

// assertAllocationLimit fails the test if work allocates too much. The counter is the process's, so no caller may be parallel.
func assertAllocationLimit(t *testing.T, work func()) {
	t.Helper()
	var before, after goruntime.MemStats
	goruntime.ReadMemStats(&before)
	start := time.Now()
	work()
	elapsed := time.Since(start)
	goruntime.ReadMemStats(&after)
	allocated := after.TotalAlloc - before.TotalAlloc
	t.Logf("%d MiB in %v", allocated>>20, elapsed.Round(time.Millisecond))
	if allocated >= maxAllocatedBytes {
		t.Errorf("allocated %d MiB, and the limit is %d", allocated>>20, maxAllocatedBytes>>20)
	}
}

func skipUnderRace(t *testing.T) {
	t.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector changes what is allocated, and would take minutes over these inputs")
	}
}

// postWithinLimits returns a handler's response, having checked its cost and size.
func postWithinLimits(t *testing.T, handler http.Handler, body string) *admissionv1.AdmissionResponse {
	t.Helper()
	var recorder *httptest.ResponseRecorder
	data := []byte(body)
	assertAllocationLimit(t, func() { recorder = postReview(t.Context(), handler, data) })
	if recorder.Body.Len() >= maxResponseBytes {
		t.Errorf("the response has %d bytes", recorder.Body.Len())
	}
	response := decodeReview(t, recorder).Response
	if recorder.Code != http.StatusOK && response.Allowed {
		t.Errorf("allowed with HTTP %d", recorder.Code)
	}
	return response
}

// classifyResponse returns the code of a rejection and its first reason, or else "patched" or "allowed".
func classifyResponse(response *admissionv1.AdmissionResponse) string {
	switch tokens := strings.Fields(summarizeResponse(response)); {
	case response.Patch != nil:
		return "patched"
	case response.Allowed:
		return "allowed"
	default:
		return strings.Join(tokens[:min(2, len(tokens))], " ")
	}
}

func TestLimitsOnBodies(t *testing.T) {
	const (
		one, nine  = `"object":{"spec":{"replicas":1}}`, `"object":{"spec":{"replicas":9}}`
		fast       = `"object":{"spec":{"storageClassName":"fast"}}`
		outOfRange = "403 replicasOutOfRange"
		denied     = "403 storageClassDenied"
	)
	formatCreate := func(kind, obj string) string { return formatCreateReview(kind, `"object":`+obj) }
	formatNested := func(open, closing string, depth int) string {
		return strings.Repeat(open, depth) + "1" + strings.Repeat(closing, depth)
	}
	padToSize := func(size int) string {
		body := formatCreateReview(claimMembers, fast)
		return body + strings.Repeat(" ", size-len(body))
	}
	claims := `{"spec":{"volumeClaimTemplates":[` + formatList(`{"metadata":{"name":"c#"},"spec":{"storageClassName":"fast"}}`, 10_000) + `]}}`
	terms := `{"spec":{"replicas":2,"template":{"spec":{"affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[` +
		formatList(`{"labelSelector":{"matchLabels":{"app":"other#"}},"namespaces":["elsewhere"],"topologyKey":"zone"}`, 10_000) + `]}}}}}}`
	// Each of these characters takes six bytes in a response.
	escaped := strings.Repeat(`<\u0000\u2028`, 400)
	escapedClaims := `{"metadata":{"name":"` + escaped + `"},"spec":{"volumeClaimTemplates":[` +
		formatList(`{"metadata":{"name":"c#"},"spec":{"storageClassName":"fast"}}`, 200) + `],"replicas":2,"template":{"spec":{"topologySpreadConstraints":[` +
		formatList(`{"topologyKey":"#`+escaped+`"}`, 200) + `]}}}}`

	v := mustNewValidator(allChecksPolicy)
	for name, tc := range map[string]struct{ body, admit, mutate string }{
		"empty":                {"", "400", "400"},
		"only space":           {" \n", "400", "400"},
		"null":                 {"null", "400", "400"},
		"a list":               {"[]", "400", "400"},
		"no request":           {`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"}`, "400", "400"},
		"two reviews":          {formatCreateReview(deploymentMembers, one) + formatCreateReview(deploymentMembers, nine), "400", "400"},
		"at the size limit":    {padToSize(validate.MaxReviewBytes), denied, "patched"},
		"above the size limit": {padToSize(validate.MaxReviewBytes + 1), "413", "413"},
		"a huge uid":           {formatCreateReview(deploymentMembers, one, `"uid":"`+strings.Repeat("<", 1<<20)+`"`), "400", "400"},
		"a huge operation":     {formatCreateReview(deploymentMembers, one, `"operation":"`+strings.Repeat("<", 1<<20)+`"`), "400", "400"},

		"only brackets":          {strings.Repeat("[", validate.MaxReviewBytes), "400", "400"},
		"nested lists":           {formatCreate(deploymentMembers, `{"x":`+formatNested("[", "]", 3<<20)+`}`), "400", "400"},
		"nested objects":         {formatCreate(deploymentMembers, formatNested(`{"x":`, "}", 1<<20)), "400", "400"},
		"nested old object":      {formatUpdateReview(deploymentMembers, "{}", formatNested(`{"x":`, "}", 1<<20)), "400", "400"},
		"nested below the limit": {formatCreate(deploymentMembers, `{"x":`+formatNested("[", "]", 9000)+`,"spec":{"replicas":9}}`), outOfRange, "allowed"},

		"no object":                {formatCreateReview(deploymentMembers), "400", "400"},
		"null object":              {formatCreate(deploymentMembers, "null"), "400", "400"},
		"null Scale":               {formatUpdateReview(scaleMembers, "null", "{}"), "400", "400"},
		"object is a string":       {formatCreate(deploymentMembers, `"{}"`), "400", "400"},
		"object is a list":         {formatCreate(deploymentMembers, `[{}]`), "400", "400"},
		"object is another kind":   {formatCreate(deploymentMembers, `{"kind":"ConfigMap"}`), "400", "400"},
		"spec is a list":           {formatCreate(deploymentMembers, `{"spec":[]}`), "400", "400"},
		"replicas is a string":     {formatCreate(deploymentMembers, `{"spec":{"replicas":"9"}}`), "400", "400"},
		"class is a list":          {formatCreate(claimMembers, `{"spec":{"storageClassName":["fast"]}}`), "400", "400"},
		"old object is mistyped":   {formatUpdateReview(deploymentMembers, `{"spec":{"replicas":9}}`, `{"spec":{"replicas":"9"}}`), "400", "allowed"},
		"old object is null":       {formatUpdateReview(deploymentMembers, `{"spec":{"replicas":9}}`, "null"), outOfRange, "allowed"},
		"unread field is mistyped": {formatCreate(deploymentMembers, `{"status":7,"spec":{"minReadySeconds":[],"replicas":9}}`), outOfRange, "allowed"},

		"replicas wraps to 1 in 32 bits": {formatCreate(deploymentMembers, `{"spec":{"replicas":4294967297}}`), "400", "400"},
		"replicas wraps to 1 in 64 bits": {formatCreate(deploymentMembers, `{"spec":{"replicas":18446744073709551617}}`), "400", "400"},
		"replicas is infinite":           {formatCreate(deploymentMembers, `{"spec":{"replicas":1e999}}`), "400", "400"},
		"replicas is a fraction":         {formatCreate(deploymentMembers, `{"spec":{"replicas":4.5}}`), "400", "400"},
		"replicas has a million digits":  {formatCreate(deploymentMembers, `{"spec":{"replicas":`+strings.Repeat("9", 1<<20)+`}}`), "400", "400"},
		"replicas is the highest":        {formatCreate(deploymentMembers, `{"spec":{"replicas":2147483647}}`), outOfRange, "allowed"},
		"Scale wraps":                    {formatUpdateReview(scaleMembers, `{"spec":{"replicas":4294967297}}`, "{}"), "400", "400"},
		"autoscaler wraps":               {formatCreate(autoscalerMembers, `{"spec":{"maxReplicas":4294967297}}`), "400", "400"},
		"surge wraps":                    {formatCreate(deploymentMembers, `{"spec":{"strategy":{"rollingUpdate":{"maxSurge":4294967297}}}}`), "400", "400"},
		"surge percentage wraps": {
			formatCreate(deploymentMembers, `{"spec":{"strategy":{"rollingUpdate":{"maxSurge":"18446744073709551617%"}}}}`), "403 surgeOutOfRange", "allowed",
		},

		"Replicas after replicas":   {formatCreate(deploymentMembers, `{"spec":{"replicas":9,"Replicas":1}}`), outOfRange, "allowed"},
		"Replicas alone":            {formatCreate(deploymentMembers, `{"spec":{"Replicas":9}}`), "allowed", "allowed"},
		"a long s in replicas":      {formatCreate(deploymentMembers, `{"spec":{"replicas":9,"replicaſ":1}}`), outOfRange, "allowed"},
		"an escape in replicas":     {formatCreate(deploymentMembers, `{"spec":{"\u0072eplicas":9}}`), outOfRange, "allowed"},
		"Spec after spec":           {formatCreate(claimMembers, `{"spec":{"storageClassName":"fast"},"Spec":{"storageClassName":"cheap"}}`), denied, "patched"},
		"Object after object":       {formatCreateReview(deploymentMembers, nine, `"Object":{"spec":{"replicas":1}}`), outOfRange, "allowed"},
		"Operation after operation": {formatCreateReview(claimMembers, fast, `"Operation":"DELETE"`), denied, "patched"},
		"subresource":               {formatCreateReview(deploymentMembers, nine, `"subresource":"status"`), outOfRange, "allowed"},

		// No API server repeats a key. If a client does, the later value counts.
		"replicas twice":               {formatCreate(deploymentMembers, `{"spec":{"replicas":1,"replicas":9}}`), outOfRange, "allowed"},
		"spec twice":                   {formatCreate(deploymentMembers, `{"spec":{"replicas":9},"spec":{}}`), outOfRange, "allowed"},
		"object twice":                 {formatCreateReview(deploymentMembers, one, nine), outOfRange, "allowed"},
		"object twice, first ahead":    {formatCreateReview(one, deploymentMembers, nine), outOfRange, "allowed"},
		"object after null":            {formatCreateReview(deploymentMembers, `"object":null`, nine), outOfRange, "allowed"},
		"object after null, kind last": {formatCreateReview(one, `"object":null`, nine, deploymentMembers), outOfRange, "allowed"},
		"old object twice": {
			formatUpdateReview(deploymentMembers, `{"spec":{"replicas":9}}`, `{"spec":{"replicas":9}},"oldObject":{}`), outOfRange, "allowed",
		},
		"kind twice":                 {formatCreateReview(claimMembers, deploymentMembers, nine), outOfRange, "allowed"},
		"kind twice, around":         {formatCreateReview(deploymentMembers, fast, claimMembers), denied, "patched"},
		"request twice":              {formatCreateReview(deploymentMembers, one+`},"request":{`+nine), outOfRange, "allowed"},
		"request twice, last empty":  {formatCreateReview(deploymentMembers, nine+`},"request":{`), outOfRange, "allowed"},
		"request twice, other kinds": {formatCreateReview(deploymentMembers, one+`},"request":{`+claimMembers, fast), denied, "patched"},

		"10,000 invalid claims":        {formatCreate(statefulSetMembers, claims), denied, "allowed"},
		"10,000 invalid claims, added": {formatUpdateReview(statefulSetMembers, claims, "{}"), denied, "allowed"},
		"10,000 invalid claims, kept":  {formatUpdateReview(statefulSetMembers, claims, claims), "allowed", "allowed"},
		"10,000 invalid terms":         {formatCreate(deploymentMembers, terms), "403 selectorMismatch", "allowed"},
		"10,000 invalid terms, kept":   {formatUpdateReview(deploymentMembers, terms, terms), "allowed", "allowed"},
		"long errors and warnings": {
			formatUpdateReview(statefulSetMembers, escapedClaims, strings.ReplaceAll(escapedClaims, `"topologyKey":"1`, `"topologyKey":"x`)),
			"403 topologyKeyMismatch", "allowed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := postWithinLimits(t, v.AdmitHandler(), tc.body); classifyResponse(got) != tc.admit {
				t.Errorf("AdmitHandler: %s, expected %s: %.300v", classifyResponse(got), tc.admit, got)
			}
			if got := postWithinLimits(t, v.MutateHandler(), tc.body); classifyResponse(got) != tc.mutate {
				t.Errorf("MutateHandler: %s, expected %s: %.300v", classifyResponse(got), tc.mutate, got)
			}
		})
	}
}

func TestLimitsOnATruncatedBody(t *testing.T) {
	v := mustNewValidator(allChecksPolicy)
	body := []byte(formatUpdateReview(deploymentMembers, `{"spec":{"replicas":1}}`, `{"spec":{"replicas":1}}`))
	for _, handler := range []http.Handler{v.AdmitHandler(), v.MutateHandler()} {
		// The whole body comes first, so that a reused buffer holds the bytes that a truncated body lacks.
		for length := len(body); length >= 0; length-- {
			expected := "400"
			if length == len(body) {
				expected = "allowed"
			}
			if got := summarizeResponse(decodeReview(t, postReview(t.Context(), handler, body[:length])).Response); got != expected {
				t.Errorf("%s: %s, expected %s", body[:length], got, expected)
			}
		}
	}
}

type infiniteReader struct{}

func (infiniteReader) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte(" "), min(len(p), 4096))), nil
}

func TestLimitsIgnoreContentLength(t *testing.T) {
	v := mustNewValidator(allChecksPolicy)
	for _, handler := range []http.Handler{v.AdmitHandler(), v.MutateHandler()} {
		for _, length := range []int64{-1, 10, 1 << 40} {
			req, recorder := httptest.NewRequest(http.MethodPost, "/", io.NopCloser(infiniteReader{})), httptest.NewRecorder()
			req.Header.Set("Content-Type", "application/json")
			req.ContentLength = length
			assertAllocationLimit(t, func() { handler.ServeHTTP(recorder, req) })
			if recorder.Code != http.StatusRequestEntityTooLarge {
				t.Errorf("an infinite body of length %d got HTTP %d", length, recorder.Code)
			}
		}
	}
}

// The largest patch that Mutate sends must fit too, with its warnings and the longest UID.
func TestLimitsOnAPatch(t *testing.T) {
	const cronJob = `"kind":{"group":"batch","version":"v1","kind":"CronJob"},"resource":{"group":"batch","version":"v1","resource":"cronjobs"}`
	v, uid := mustNewValidator(allChecksPolicy), `"uid":"`+strings.Repeat("<", 1024)+`"`
	for _, claim := range []string{`{}`, `{"spec":{}}`, `{"metadata":{"annotations":{"volume.beta.kubernetes.io/storage-class":"fast"}}}`} {
		maxCount := sort.Search(10_000, func(n int) bool {
			volumes := formatList(`{"ephemeral":{"volumeClaimTemplate":`+claim+`}}`, n+1)
			obj := `"object":{"spec":{"jobTemplate":{"spec":{"template":{"spec":{"volumes":[` + volumes + `]}}}}}}`
			return postWithinLimits(t, v.MutateHandler(), strings.Replace(formatCreateReview(cronJob, obj), `"uid":"1"`, uid, 1)).Patch == nil
		})
		if maxCount < 100 {
			t.Errorf("only %d claims like %s are patched", maxCount, claim)
		}
	}
}

func TestLimitsOnPolicies(t *testing.T) {
	skipUnderRace(t)
	const valid = "rules: [{controlPlane: {}}]\n"
	buildAliasBomb := func(first, level string) string {
		text := "rules:\n- &a0 " + first + "\n"
		for i := 1; i < 12; i++ {
			text += fmt.Sprintf("- &a%d "+level+"\n", i, formatList("*a"+strconv.Itoa(i-1), 9))
		}
		return text
	}
	paddedPolicy := valid + "#" + strings.Repeat("x", validate.MaxPolicyBytes-len(valid)-1)
	if _, err := validate.ParsePolicy([]byte(paddedPolicy)); err != nil {
		t.Errorf("at the size limit: %v", err)
	}
	for name, tc := range map[string]struct{ policy, expected string }{
		"above the size limit": {paddedPolicy + "x", "above the limit"},
		"list bomb":            {buildAliasBomb("[x]", "[%s]"), "alias"},
		"merge bomb":           {buildAliasBomb("{name: x}", "{<<: [%s]}"), "alias"},
		"bomb after padding":   {"x: [" + formatList("0", 100_000) + "]\n" + buildAliasBomb("[x]", "[%s]"), ""},
		"wide bomb":            {"rules: [&a {warnOnly: [" + formatList("x", 1000) + "]}," + formatList("*a", 100_000) + "]", "alias"},
		"long text repeated":   {"rules: [{warnOnly: [&a " + strings.Repeat("x", 500_000) + "," + formatList("*a", 100_000) + "]}]", "limit"},
		"alias to itself":      {"rules: &a [*a]", "itself"},
		"nested too deeply":    {"rules: " + strings.Repeat("[", 500_000) + strings.Repeat("]", 500_000), "depth"},
		"nested deeply":        {"rules: " + strings.Repeat("[", 9000) + "{a: 1, a: 2}" + strings.Repeat("]", 9000), ""},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			assertAllocationLimit(t, func() { _, err = validate.ParsePolicy([]byte(tc.policy)) })
			if err == nil || !strings.Contains(err.Error(), tc.expected) || len(err.Error()) >= maxResponseBytes {
				t.Errorf("got %.300v, expected a short error with %q", err, tc.expected)
			}
		})
	}
}

func TestCancellationEndsALookup(t *testing.T) {
	const policy = `rules: [{antiAffinity: {}, storage: {deniedStorageClasses: [fast], mustExist: true, fallbackStorageClass: cheap}}]`
	claims := parseObject(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web, namespace: shop}, spec: {volumeClaimTemplates: [` +
		`{spec: {storageClassName: a}}, {spec: {storageClassName: b}}]}}`)
	denied := parseObject(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast}}`)
	isCancelled := func(ctx context.Context, handler http.Handler, req *admissionv1.AdmissionRequest) bool {
		recorder := postReview(ctx, handler, encodeReview(req))
		return recorder.Code == http.StatusInternalServerError && strings.Contains(recorder.Body.String(), context.Canceled.Error())
	}
	for name, reportsCancellation := range map[string]func(context.Context, *validate.Validator) bool{
		"Check": func(ctx context.Context, v *validate.Validator) bool {
			_, err := v.Check(ctx, claims)
			return errors.Is(err, context.Canceled)
		},
		"classes": func(ctx context.Context, v *validate.Validator) bool {
			return isCancelled(ctx, v.AdmitHandler(), newRequest(claims, nil))
		},
		"parent": func(ctx context.Context, v *validate.Validator) bool {
			return isCancelled(ctx, v.AdmitHandler(), newScaleRequest(claims, 1, 3))
		},
		"fallback": func(ctx context.Context, v *validate.Validator) bool {
			return isCancelled(ctx, v.MutateHandler(), newRequest(denied, nil))
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			lookups := 0
			v := mustNewValidator(policy, validate.WithCluster(validate.ClusterFunc(
				func(ctx context.Context, _ schema.GroupVersionKind, _, _ string) (runtime.Object, error) {
					lookups++
					cancel()
					if ctx.Err() == nil {
						t.Error("the Cluster did not get the caller's context")
					}
					return nil, ctx.Err()
				})))
			if !reportsCancellation(ctx, v) || lookups != 1 {
				t.Errorf("cancelled during a lookup: not reported, or %d lookups", lookups)
			}
			if !reportsCancellation(ctx, v) || lookups != 1 {
				t.Errorf("cancelled beforehand: not reported, or %d lookups in all", lookups)
			}
		})
	}
}
