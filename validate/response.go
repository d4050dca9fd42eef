package validate

import (
	"errors"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubevet/kubevet/internal/lookup"
	"github.com/kubevet/kubevet/internal/text"
)

// newAdmissionResponse prefers a certain denial to a failed lookup, which failurePolicy: Ignore would admit.
func newAdmissionResponse(uid types.UID, result Result, err error, patch []byte) *admissionv1.AdmissionResponse {
	denial := result.buildDenial()
	if err != nil && (denial == nil || !isServerError(err)) {
		return newErrorResponse(uid, err)
	}
	response := &admissionv1.AdmissionResponse{UID: uid, Allowed: denial == nil, Result: denial}
	if len(result.Findings) > 0 {
		response.Warnings, response.AuditAnnotations = formatWarnings(result.Findings, false), formatAuditAnnotations(result.Findings, patch != nil)
	}
	if patch != nil {
		response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
	}
	return response
}

func isServerError(err error) bool {
	return errors.Is(err, lookup.ErrFailed) || errors.Is(err, errInternal)
}

// newErrorResponse returns the response to a request that could not be validated.
func newErrorResponse(uid types.UID, err error) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{UID: uid, Result: newErrorStatus(err.Error(), isServerError(err))}
}

func newErrorStatus(message string, isServerError bool) *metav1.Status {
	status := &metav1.Status{Status: metav1.StatusFailure, Code: http.StatusBadRequest, Reason: metav1.StatusReasonBadRequest, Message: text.Line(message, maxLineBytes)}
	if isServerError {
		status.Code, status.Reason = http.StatusInternalServerError, metav1.StatusReasonInternalError
	}
	return status
}
