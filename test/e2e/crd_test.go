package e2e

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/yaml"

	"github.com/kubevet/kubevet/crdshadow"
)

const crdShadowRule = `
- {name: builtins, crdShadow: {}}`

var shadowingCRD = formatCRD("networking.k8s.io", "NetworkPolicy", "networkpolicies", "v1")

func TestShadowingCRDIsDenied(t *testing.T) {
	s := newScenario(t)
	t.Cleanup(func() { s.deleteAndWait(shadowingCRD) })
	s.expectAllowed(newApply(shadowingCRD))
	s.expectField("crd/networkpolicies.networking.k8s.io", ".spec.names.kind", "NetworkPolicy")

	// The audit finds what came in while there was no webhook, though it has no namespace.
	r := s.enforcePolicy("rules:" + passingRule + crdShadowRule)
	s.waitForViolations(r, "", "CustomResourceDefinition.apiextensions.k8s.io builtins groupVersionShadowsBuiltin deny 1",
		"CustomResourceDefinition.apiextensions.k8s.io builtins kindShadowsBuiltin deny 1",
		"CustomResourceDefinition.apiextensions.k8s.io builtins resourceShadowsBuiltin deny 1")
	s.waitForEvent(metav1.NamespaceDefault, "networkpolicies.networking.k8s.io", "PolicyViolation", "[kindShadowsBuiltin]")
	s.deleteAndWait(shadowingCRD)
	s.waitForViolations(r, "")

	s.expectDeniedOnlyWithRule(newApply(shadowingCRD).withStderr("[groupVersionShadowsBuiltin]", "[kindShadowsBuiltin]", "[resourceShadowsBuiltin]"))
}

func TestLiveCatalogKnowsCRDsAndOutlivesAnAggregatedAPI(t *testing.T) {
	s := newScenario(t)
	s.installCRD(formatCRD("shop.example.com", "Order", "orders", "v1"))
	// Its Service does not exist, so the API server has nothing to call.
	broken := formatManifest("apiregistration.k8s.io/v1", "APIService", "v1.down.example.com",
		"group: down.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 1, service: {name: absent, namespace: "+s.namespace+"}")
	t.Cleanup(func() { s.deleteAndWait(broken) })
	s.expectAllowed(newApply(broken))
	server, err := discovery.NewDiscoveryClientForConfig(cluster.Config)
	s.requireNoError(err)
	s.waitUntil(func() error {
		if _, _, err := server.ServerGroupsAndResources(); !discovery.IsGroupDiscoveryFailedError(err) {
			return errors.Join(err, errors.New("discovery does not fail for one group"))
		}
		return nil
	})

	r := s.enforcePolicy("rules:" + crdShadowRule)
	if !strings.Contains(s.readLog(r), "down.example.com/v1") {
		t.Error("the operator did not say which group it left out")
	}
	s.deleteAndWait(broken)
	// Were the installed CRD's group taken for a built-in one, its neighbour would be denied.
	s.expectAllowed(newApply(formatCRD("shop.example.com", "Basket", "baskets", "v1"), "--dry-run=server"))
	s.expectDeniedOnlyWithRule(newApply(formatCRD("apps.api.k8s.io", "Thing", "things", "v1"), "--dry-run=server").withStderr("[definitionShadowsBuiltin]"))
}

func TestTypedCRDNeedsNoTypeMeta(t *testing.T) {
	typed := new(apiextensionsv1.CustomResourceDefinition)
	if err := yaml.UnmarshalStrict([]byte(shadowingCRD), typed); err != nil {
		t.Fatal(err)
	}
	typed.TypeMeta = metav1.TypeMeta{}
	typed.Spec.Names.ShortNames = []string{"np"}
	typed.Spec.Versions = append(typed.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{Name: "v2"})

	expected := &crdshadow.Definition{
		Group: "networking.k8s.io", Kind: "NetworkPolicy", Plural: "networkpolicies", ShortNames: []string{"np"}, Served: []string{"v1", ""},
	}
	if got, err := crdshadow.DefinitionOf(typed); err != nil || !reflect.DeepEqual(got, expected) {
		t.Errorf("DefinitionOf gave %+v and %v, expected %+v", got, err, expected)
	}
	result, err := newValidator(t, "rules:"+crdShadowRule).Check(t.Context(), typed)
	reasons := []string{crdshadow.ReasonGroupVersionShadowsBuiltin, crdshadow.ReasonKindShadowsBuiltin, crdshadow.ReasonResourceShadowsBuiltin}
	if err != nil || !slices.Equal(slices.Compact(listReasons(result.Errors())), reasons) {
		t.Errorf("Check gave %v and %v, expected %q", result.Findings, err, reasons)
	}
}
