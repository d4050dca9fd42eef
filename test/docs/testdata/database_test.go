package database

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/kubevet/kubevet/validate"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
)

func TestWebhookDenies(t *testing.T) {
	policy, err := validate.ParsePolicy([]byte(`
customKinds: [{group: example.com, kind: Database, resource: databases, replicasPath: spec.size}]
rules: [{replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}}]`))
	if err != nil {
		t.Fatal(err)
	}
	apiServer, scheme := httptest.NewServer(http.NotFoundHandler()), runtime.NewScheme()
	defer apiServer.Close()
	scheme.AddKnownTypes(schema.GroupVersion{Group: "example.com", Version: "v1"}, &Database{})
	mgr, err := ctrl.NewManager(&rest.Config{Host: apiServer.URL}, ctrl.Options{Scheme: scheme})
	if err != nil {
		t.Fatal(err)
	}
	if err := SetupWebhook(mgr, policy); err != nil {
		t.Fatal(err)
	}
	for size, expected := range map[string]string{"3": `"allowed":true`, "9": `"reason":"replicasOutOfRange"`} {
		response, req := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/validate-example-com-v1-database", strings.NewReader(
			`{"request": {"operation": "CREATE", "object": {"apiVersion": "example.com/v1", "kind": "Database", "spec": {"size": `+size+`}}}}`))
		req.Header.Set("Content-Type", "application/json")
		if mgr.GetWebhookServer().WebhookMux().ServeHTTP(response, req); !strings.Contains(response.Body.String(), expected) {
			t.Errorf("size %s: expected %s in %s", size, expected, response.Body)
		}
	}
}
