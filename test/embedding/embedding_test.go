package embedding

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubevet/kubevet/test/controlplane"
	"github.com/kubevet/kubevet/validate"
)

const policyFile = `
rules:
- name: tenant-a
  match: {namespaceSelector: {matchLabels: {tenant: a}}, excludedNames: ["a/legacy*"]}
  replicas: {ranges: [{max_replicas: 4}]}
  storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap-a}
  checks: {singleKey: {}}
- name: tenant-b
  match: {namespaceSelector: {matchLabels: {tenant: b}}}
  replicas: {ranges: [{max_replicas: 8}]}
  storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap-b}
- name: trial
  action: audit
  match: {namespaceSelector: {matchLabels: {tenant: a}}}
  storage: {allowedStorageClasses: [encrypted]}
- name: strict
  match: {objectSelector: {matchLabels: {strict: "true"}}}
  replicas: {ranges: [{max_replicas: 2}]}
  storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap-b}
  checks: {alwaysWarn: {}}
  warnOnly: [alwaysWarn]
`

func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}

func newValidator(c client.Client) *validate.Validator {
	return must(validate.New(must(validate.ParsePolicy([]byte(policyFile))),
		validate.WithCluster(validate.ClusterFunc(func(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
			obj := &unstructured.Unstructured{}
			obj.SetGroupVersionKind(gvk)
			return obj, c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
		})),
		validate.WithCheck("singleKey", validate.Kind{Kind: "ConfigMap", Resource: "configmaps"},
			func(_ context.Context, configMap *corev1.ConfigMap, _ struct{}) (errs field.ErrorList, _ error) {
				if len(configMap.Data) > 1 {
					errs = append(errs, field.TooMany(field.NewPath("data"), len(configMap.Data), 1))
				}
				return errs, nil
			}),
		validate.WithCheck("alwaysWarn", validate.Kind{Kind: "PersistentVolumeClaim", Resource: "persistentvolumeclaims"},
			func(context.Context, *metav1.PartialObjectMetadata, struct{}) (field.ErrorList, error) {
				return field.ErrorList{field.Forbidden(field.NewPath("spec"), "")}, nil
			})))
}

// startCluster returns a client of a control plane that enforces policyFile, and the path of its audit log.
func startCluster(t *testing.T) (c client.Client, auditLog string) {
	auditLog, auditPolicy := filepath.Join(t.TempDir(), "audit.log"), filepath.Join(t.TempDir(), "audit.yaml")
	utilruntime.Must(os.WriteFile(auditPolicy, []byte(
		"apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, verbs: [create], resources: [{resources: [persistentvolumeclaims]}]}]"), 0o600))
	controlPlane := must(controlplane.Start(controlplane.Options{
		Controllers: true, OnlyControllers: []string{"horizontal-pod-autoscaler-controller"},
		APIServerFlags: []string{"--audit-log-path=" + auditLog, "--audit-policy-file=" + auditPolicy},
	}))
	t.Cleanup(func() { utilruntime.Must(controlPlane.Stop()) })
	c = must(client.New(controlPlane.Config, client.Options{}))

	v, mux := newValidator(c), http.NewServeMux()
	mux.Handle("/mutate", v.MutateHandler())
	mux.Handle("/validate", v.AdmitHandler())
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	newEndpoint := func(path string) validate.Endpoint {
		return validate.Endpoint{Name: "kubevet.example.com", ClientConfig: registrationv1.WebhookClientConfig{
			URL: new(server.URL + path), CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		}}
	}
	for _, obj := range []client.Object{
		&corev1.Namespace{Name: "a", Labels: map[string]string{"tenant": "a"}}, &corev1.Namespace{Name: "b", Labels: map[string]string{"tenant": "b"}},
		v.MutatingWebhookConfiguration(newEndpoint("/mutate")), v.ValidatingWebhookConfiguration(newEndpoint("/validate")),
	} {
		utilruntime.Must(c.Create(t.Context(), obj))
	}
	waitUntil(t, "both webhooks are active", func() bool {
		claim := newClaim("a", "fast")
		return c.Create(t.Context(), claim, client.DryRunAll) == nil && *claim.Spec.StorageClassName != "fast" &&
			c.Create(t.Context(), newDeployment("a", "web", 9), client.DryRunAll) != nil
	})
	return c, auditLog
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	if err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return condition(), nil }); err != nil {
		t.Fatalf("waiting until %s: %v", description, err)
	}
}

func newDeployment(namespace, name string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{Namespace: namespace, Name: name, Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{Labels: labels, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}},
	}}
}

// newAutoscaler scales target to replicas, which the HPA controller does without metrics.
func newAutoscaler(target *appsv1.Deployment, replicas int32) *autoscalingv1.HorizontalPodAutoscaler {
	return &autoscalingv1.HorizontalPodAutoscaler{Namespace: target.Namespace, Name: target.Name, Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
		MinReplicas: &replicas, MaxReplicas: replicas,
		ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: target.Name},
	}}
}

func newClaim(namespace, class string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{Namespace: namespace, Name: "data"}
	utilruntime.Must(json.Unmarshal([]byte(`{"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}`), &claim.Spec))
	claim.Spec.StorageClassName = &class
	return claim
}

// expectReason expects a denial with reason or, if that is empty, no error.
func expectReason(t *testing.T, reason string, err error) {
	t.Helper()
	if (err == nil) != (reason == "") || err != nil && !strings.Contains(err.Error(), "["+reason+"]") {
		t.Errorf("expected the reason %q, got %v", reason, err)
	}
}

func TestEmbeddedValidator(t *testing.T) {
	c, auditLog := startCluster(t)
	ctx := t.Context()

	t.Run("tenants have their own ranges and fallbacks", func(t *testing.T) {
		expectReason(t, "replicasOutOfRange", c.Create(ctx, newDeployment("a", "large", 6)))
		expectReason(t, "", c.Create(ctx, newDeployment("b", "large", 6)))
		expectReason(t, "replicasOutOfRange", c.Create(ctx, newDeployment("b", "larger", 9)))
		for _, tenant := range []string{"a", "b"} {
			claim := newClaim(tenant, "fast")
			if expectReason(t, "", c.Create(ctx, claim)); *claim.Spec.StorageClassName != "cheap-"+tenant {
				t.Errorf("tenant %s got the class %s", tenant, *claim.Spec.StorageClassName)
			}
		}
	})

	t.Run("scale and autoscalers match their target", func(t *testing.T) {
		strict := newDeployment("default", "strict", 1)
		strict.Labels = map[string]string{"strict": "true"}
		for d, reasons := range map[*appsv1.Deployment][2]string{
			newDeployment("a", "legacy", 1): {}, newDeployment("default", "unlabelled", 1): {},
			newDeployment("a", "neighbour", 1): {"replicasOutOfRange", "autoscalerOutOfRange"}, strict: {"replicasOutOfRange", "autoscalerOutOfRange"},
		} {
			expectReason(t, "", c.Create(ctx, d))
			expectReason(t, reasons[0], c.SubResource("scale").Update(ctx, d, client.WithSubResourceBody(&autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 9}})))
			expectReason(t, reasons[1], c.Create(ctx, newAutoscaler(d, 9)))
		}
	})

	t.Run("only an excluded workload is autoscaled past the range", func(t *testing.T) {
		// The neighbour's autoscaler is stored before its namespace joins the tenant.
		namespace := &corev1.Namespace{Name: "joined"}
		excluded, neighbour := newDeployment("a", "legacy-worker", 1), newDeployment(namespace.Name, "legacy-worker", 0)
		for _, obj := range []client.Object{namespace, excluded, newAutoscaler(excluded, 9), neighbour, newAutoscaler(neighbour, 9)} {
			expectReason(t, "", c.Create(ctx, obj))
		}
		namespace.Labels = map[string]string{"tenant": "a"}
		expectReason(t, "", c.Update(ctx, namespace))
		waitUntil(t, "the API server sees the namespace's label", func() bool {
			return c.Create(ctx, newDeployment(namespace.Name, "probe", 9), client.DryRunAll) != nil
		})
		// An autoscaler does not scale a workload that has 0 replicas.
		expectReason(t, "", c.Patch(ctx, neighbour, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"replicas": 1}}`))))
		for d, expected := range map[*appsv1.Deployment]int32{excluded: 9, neighbour: 4} {
			waitUntil(t, "the autoscaler scales the workload in "+d.Namespace, func() bool {
				return c.Get(ctx, client.ObjectKeyFromObject(d), d) == nil && *d.Spec.Replicas > 1
			})
			if *d.Spec.Replicas != expected {
				t.Errorf("the workload in %s has %d replicas, expected %d", d.Namespace, *d.Spec.Replicas, expected)
			}
		}
	})

	t.Run("a caller's check denies", func(t *testing.T) {
		twoKeys := map[string]string{"a": "", "b": ""}
		expectReason(t, "singleKey", c.Create(ctx, &corev1.ConfigMap{Namespace: "a", Name: "settings", Data: twoKeys}))
		configMap := &corev1.ConfigMap{Namespace: "a", Name: "settings"}
		expectReason(t, "", c.Create(ctx, configMap))
		configMap.Data = twoKeys
		expectReason(t, "singleKey", c.Update(ctx, configMap))
	})

	t.Run("the audit log has both webhooks' annotations", func(t *testing.T) {
		// One request is rewritten and then has a finding, in two webhooks of the same name.
		claim := newClaim("default", "fast")
		claim.Labels = map[string]string{"strict": "true"}
		expectReason(t, "", c.Create(ctx, claim))
		for _, parts := range [][]string{
			{`"kubevet.example.com/rewrites":"[\"[storageClassRewritten]`, `"kubevet.example.com/reasons":"[\"alwaysWarn\"]"`},
			{`kubevet.example.com/rules":"[\"trial\"]"`},
		} {
			waitUntil(t, "an audit event has "+strings.Join(parts, " and "), func() bool {
				for event := range strings.Lines(string(must(os.ReadFile(auditLog)))) {
					if strings.Contains(event, parts[0]) && strings.Contains(event, parts[len(parts)-1]) {
						return true
					}
				}
				return false
			})
		}
	})
}
