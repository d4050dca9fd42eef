package install

import (
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/validate"
)

func newInstallation(t *testing.T, match string) *Installation {
	t.Helper()
	in, err := (&Installation{Namespace: "own"}).WithFiles(Files{Policy: "rules: [{antiAffinity: {}, match: {" + match + "}}]"})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestRegistrationIsStaleIfTheNamespaceSelectorChanges(t *testing.T) {
	const tenantA, tenantB = "namespaceSelector: {matchLabels: {tenant: a}}", "namespaceSelector: {matchLabels: {tenant: b}}"
	for _, tc := range []struct {
		registered, enforced string
		isStale              bool
	}{{tenantA, tenantA, false}, {"", "", false}, {tenantA, tenantB, true}, {tenantA, "", true}, {"", tenantB, true}} {
		configurations, err := newInstallation(t, tc.registered).BuildRegistration(RegistrationOptions{Certificate: "tls", ExemptNamespaces: []string{"other"}})
		if err != nil {
			t.Fatal(err)
		}
		// A managed control plane appends a requirement of its own.
		selector := configurations[1].(*registrationv1.ValidatingWebhookConfiguration).Webhooks[0].NamespaceSelector
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: "managed", Operator: metav1.LabelSelectorOpDoesNotExist})
		cluster, err := validate.Snapshot(configurations...)
		if err != nil {
			t.Fatal(err)
		}
		stale, err := newInstallation(t, tc.enforced).FindStaleConfigurations(t.Context(), cluster)
		if err != nil || (len(stale) > 0) != tc.isStale {
			t.Errorf("%+v: got %q and %v", tc, stale, err)
		}
	}
}
