package conformance

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubevet/kubevet/test/controlplane"
)

const pollTimeout = 5 * time.Minute

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard()) // Without a logger, controller-runtime prints a stack trace.
	m.Run()
}

type cluster struct {
	*controlplane.ControlPlane
	*kubernetes.Clientset
}

func startCluster(t *testing.T, options controlplane.Options) cluster {
	t.Helper()
	controlPlane, err := controlplane.Start(options)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, controlPlane.Stop()) })
	controlPlane.Config.WarningHandlerWithContext = rest.NoWarnings{} // Generated workloads cause many.
	client, err := kubernetes.NewForConfig(controlPlane.Config)
	requireNoError(t, err)
	return cluster{controlPlane, client}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// waitUntil polls until done reports true or fails.
func waitUntil(ctx context.Context, description string, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, pollTimeout, true, done); err != nil {
		return fmt.Errorf("waiting for %s: %w", description, err)
	}
	return nil
}

func (c cluster) installCRDs(t *testing.T, crds ...*apiextensionsv1.CustomResourceDefinition) {
	t.Helper()
	requireNoError(t, envtest.CreateCRDs(c.Config, crds))
}

// crdMarker is a property that only the schemas of newCRD have.
const crdMarker = "definedByCRD"

// newCRD returns a CRD that serves every version, and stores the first.
func newCRD(group, kind, plural string, versions ...string) *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{
		Name:        plural + "." + group,
		Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, test"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Scope: apiextensionsv1.NamespaceScoped,
		},
	}
	for i, version := range versions {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version, Served: true, Storage: i == 0,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
				Type:       "object",
				Properties: map[string]apiextensionsv1.JSONSchemaProps{crdMarker: {Type: "string"}},
			}},
		})
	}
	return crd
}
