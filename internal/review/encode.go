package review

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// appendReview encodes the fields that a validator sets in a response. Reflection would take a third of the time of a
// small denial.
func appendReview(b []byte, apiVersion string, r *admissionv1.AdmissionResponse) []byte {
	b = appendMember(append(b, `{"kind":"`+reviewKind+`"`...), "apiVersion", apiVersion)
	b = appendString(append(b, `,"response":{"uid":`...), string(r.UID))
	b = strconv.AppendBool(append(b, `,"allowed":`...), r.Allowed)
	if r.Result != nil {
		b = appendStatus(append(b, `,"status":`...), r.Result)
	}
	if r.PatchType != nil {
		b = append(base64.StdEncoding.AppendEncode(append(b, `,"patch":"`...), r.Patch), '"')
		b = appendMember(b, "patchType", string(*r.PatchType))
	}
	if len(r.AuditAnnotations) > 0 {
		b = append(b, `,"auditAnnotations":{`...)
		keys := slices.AppendSeq(make([]string, 0, 2), maps.Keys(r.AuditAnnotations))
		slices.Sort(keys)
		for _, key := range keys {
			b = appendString(append(appendString(appendComma(b), key), ':'), r.AuditAnnotations[key])
		}
		b = append(b, '}')
	}
	if len(r.Warnings) > 0 {
		b = append(b, `,"warnings":[`...)
		for _, warning := range r.Warnings {
			b = appendString(appendComma(b), warning)
		}
		b = append(b, ']')
	}
	return append(b, "}}\n"...)
}

func appendStatus(b []byte, s *metav1.Status) []byte {
	b = strconv.AppendInt(append(b, `{"code":`...), int64(s.Code), 10)
	b = appendMember(appendMember(appendMember(b, "status", s.Status), "reason", string(s.Reason)), "message", s.Message)
	if d := s.Details; d != nil {
		b = append(b, `,"details":{"causes":[`...)
		for _, cause := range d.Causes {
			b = append(appendComma(b), '{')
			b = append(appendMember(appendMember(appendMember(b, "reason", string(cause.Type)), "field", cause.Field), "message", cause.Message), '}')
		}
		b = append(appendMember(appendMember(appendMember(append(b, ']'), "group", d.Group), "kind", d.Kind), "name", d.Name), '}')
	}
	return append(b, '}')
}

// appendMember omits an empty value. name must need no escaping.
func appendMember(b []byte, name, value string) []byte {
	if value == "" {
		return b
	}
	return appendString(append(append(append(appendComma(b), '"'), name...), `":`...), value)
}

// appendComma adds nothing before the first member of an object or list.
func appendComma(b []byte) []byte {
	if last := b[len(b)-1]; last == '{' || last == '[' {
		return b
	}
	return append(b, ',')
}

func appendString(b []byte, s string) []byte {
	// The only error is invalid UTF-8, which is replaced.
	b, _ = jsontext.AppendQuote(b, s)
	return b
}
