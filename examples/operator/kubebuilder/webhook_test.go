package kubebuilder

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
)

func TestSetupWebhooks(t *testing.T) {
	apiServer := httptest.NewServer(http.NotFoundHandler())
	defer apiServer.Close()
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(GroupVersion, &Database{})
	mgr, err := ctrl.NewManager(&rest.Config{Host: apiServer.URL}, ctrl.Options{Scheme: scheme})
	if err == nil {
		err = SetupWebhooks(mgr)
	}
	if err != nil {
		t.Fatal(err)
	}

	const database = `"operation": "CREATE", "object": {"apiVersion": "db.example.com/v1", "kind": "Database",
		"spec": {"members": 1, "disks": [{"spec": {"storageClassName": "fast"}}]}}`
	const scale = `"operation": "UPDATE", "subResource": "scale", "object": {"spec": {}}, "oldObject": {"spec": {"replicas": 1}}`
	for _, tc := range []struct{ path, group, request, expected string }{
		{ValidatePath, "developers", database, `"reason":"storageClassDenied"`},
		{ValidatePath, "db-admins", database, `"allowed":true`},
		{MutatePath, "developers", database, `"patchType":"JSONPatch"`},
		{ValidateScalePath, "developers", scale, `"reason":"replicasOutOfRange"`},
	} {
		req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, tc.path, strings.NewReader(fmt.Sprintf(`{
			"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "userInfo": {"groups": [%q]},
			"resource": {"group": "db.example.com", "version": "v1", "resource": "databases"}, %s}}`, tc.group, tc.request)))
		req.Header.Set("Content-Type", "application/json")
		response := httptest.NewRecorder()
		if mgr.GetWebhookServer().WebhookMux().ServeHTTP(response, req); !strings.Contains(response.Body.String(), tc.expected) {
			t.Errorf("%s by %s: expected %s in %s", tc.path, tc.group, tc.expected, response.Body)
		}
	}
}
