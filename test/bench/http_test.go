package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
)

const (
	allowed    = "allowed"
	denied     = "denied with 403"
	unreadable = "denied with 400"
	rewritten  = "rewritten to " + allowedClass
)

// recorder is a ResponseWriter that allocates nothing once it has been used.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }

// newHandlerVariant times a handler from request bytes to response bytes, with no network.
func newHandlerVariant(name string, handler http.Handler, body []byte) variant {
	reader, w := bytes.NewReader(body), &recorder{header: http.Header{}}
	req := httptest.NewRequest(http.MethodPost, "/", reader)
	req.Header.Set("Content-Type", "application/json")
	req.Body = io.NopCloser(reader)
	run := func() (*recorder, error) {
		reader.Reset(body)
		w.Reset()
		clear(w.header)
		w.status = http.StatusOK
		handler.ServeHTTP(w, req)
		return w, nil
	}
	c := newVariant(name, run, func(w *recorder) (string, error) {
		if w.status != http.StatusOK {
			return describeHTTPStatus(w.status), nil
		}
		var review admissionv1.AdmissionReview
		if err := json.Unmarshal(w.Bytes(), &review); err != nil {
			return "", err
		}
		return describeResponse(review.Response, func() []byte { return decodeJSON[admissionv1.AdmissionReview](body).Request.Object.Raw })
	})
	c.reportMetrics = func(b *testing.B) { b.ReportMetric(float64(w.Len()), "response-B") }
	return c
}

func describeHTTPStatus(status int) string { return fmt.Sprint("HTTP ", status) }

// describeResponse describes a patch by the patched StatefulSet, since equal patches may be written differently.
func describeResponse(response *admissionv1.AdmissionResponse, object func() []byte) (string, error) {
	switch {
	case response == nil || !response.Allowed && response.Result == nil:
		return "", errors.New("the response is neither allowed nor has a status")
	case !response.Allowed:
		return fmt.Sprint("denied with ", response.Result.Code), nil
	case response.Patch == nil:
		return allowed, nil
	}
	patch, err := jsonpatch.DecodePatch(response.Patch)
	if err != nil {
		return "", err
	}
	patched, err := patch.Apply(object())
	if err != nil {
		return "", err
	}
	return describeRewrite(patched), nil
}

func describeRewrite(statefulSet []byte) string {
	// The full type would take gigabytes for the hostile bodies.
	type claim struct{ Spec map[string]any }
	type claims struct {
		Spec struct{ VolumeClaimTemplates []claim }
	}
	var classes []string
	for _, c := range decodeJSON[claims](statefulSet).Spec.VolumeClaimTemplates {
		if class, isSet := c.Spec["storageClassName"].(string); isSet {
			classes = append(classes, class)
		}
	}
	return "rewritten to " + strings.Join(slices.Compact(classes), ", ")
}
