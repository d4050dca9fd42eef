package review

import (
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// listResponses returns each shape of response, with text in every string that can vary.
func listResponses(text string) map[string]*admissionv1.AdmissionResponse {
	uid := types.UID(text)
	return map[string]*admissionv1.AdmissionResponse{
		"allowed": {UID: uid, Allowed: true},
		"warned":  {UID: uid, Allowed: true, Warnings: []string{text, "", text}, AuditAnnotations: map[string]string{"rules": text, "reasons": "[]", text: "a"}},
		"patched": {UID: uid, Allowed: true, Patch: []byte(text), PatchType: new(admissionv1.PatchTypeJSONPatch)},
		"error":   {UID: uid, Result: &metav1.Status{Status: metav1.StatusFailure, Code: 400, Reason: metav1.StatusReasonBadRequest, Message: text}},
		"denied": {UID: uid, Warnings: []string{text}, Result: &metav1.Status{
			Status: metav1.StatusFailure, Code: 403, Reason: metav1.StatusReasonForbidden, Message: text,
			Details: &metav1.StatusDetails{Group: text, Kind: text, Name: text, Causes: []metav1.StatusCause{
				{Type: metav1.CauseType(text), Field: text, Message: text}, {}, {Message: text},
			}},
		}},
		"empty status": {Result: &metav1.Status{Details: &metav1.StatusDetails{}}},
	}
}

// The two texts are compared after decoding, because they differ in the order of members, escapes and empty values.
func FuzzAppendReview(f *testing.F) {
	for _, text := range []string{"", "plain", `"quoted\" {[`, "{", "<a href='b'>&", "\x00\t\r\n\x1b\x7f", "é\u2028😀", "a\xffb\xed\xa0\x80\xe2\x82"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for name, response := range listResponses(text) {
			reference, err := json.Marshal(admissionv1.AdmissionReview{APIVersion: reviewV1, Kind: reviewKind, Response: response})
			if err != nil {
				t.Fatal(err)
			}
			var reviews [2]admissionv1.AdmissionReview
			for i, data := range [][]byte{reference, appendReview(nil, reviewV1, response)} {
				// Unlike v1, v2 matches names case-sensitively, and rejects repeated names and invalid UTF-8.
				if err := jsonv2.Unmarshal(data, &reviews[i], jsonv2.RejectUnknownMembers(true)); err != nil {
					t.Fatalf("%s: decoding %s: %v", name, data, err)
				}
			}
			if diff := cmp.Diff(reviews[0], reviews[1], cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s (-encoding/json +appendReview):\n%s", name, diff)
			}
		}
	})
}
