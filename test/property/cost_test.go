package property

import (
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/validate"
)

// Every rule excludes the requester by its last group, so each compares all the groups. A condition above the cost
// limit raises an error, for which dispatchRequest fails the test.
func TestConditionsStayWithinTheCostLimit(t *testing.T) {
	var policy validate.Policy
	for i := range 150 {
		policy.Rules = append(policy.Rules, validate.Rule{
			Match: validate.Match{ExcludedGroups: []string{fmt.Sprintf("tenant-%d:*", i), "oidc:*-admins"}}, Storage: &validate.Storage{RequireClass: true},
		})
	}
	d := newDispatcher(t, must(validate.New(policy)), nil)
	for _, groupCount := range []int{5, 30, 300} {
		req := &admissionv1.AdmissionRequest{
			Operation: admissionv1.Create, Namespace: "shop", Resource: metav1.GroupVersionResource{Version: "v1", Resource: "persistentvolumeclaims"},
		}
		req.Object.Raw = []byte("{}")
		for i := range groupCount {
			req.UserInfo.Groups = append(req.UserInfo.Groups, fmt.Sprintf("oidc:%0100d", i))
		}
		req.UserInfo.Groups = append(req.UserInfo.Groups, "oidc:cluster-admins")
		if sent := d.dispatchRequest(t, req, nil); groupCount == 5 && sent.failsClosed() {
			t.Error("the write of an excluded user with few groups fails closed")
		}
	}
}
