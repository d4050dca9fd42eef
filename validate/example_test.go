package validate_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/crdshadow"
	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/validate"
)

// newValidator is ParsePolicy and New, for the examples that are about something else.
func newValidator(policy string, options ...validate.Option) *validate.Validator {
	parsed, err := validate.ParsePolicy([]byte(policy))
	if err != nil {
		log.Fatal(err)
	}
	v, err := validate.New(parsed, options...)
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func newExampleDeployment(replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{Namespace: "shop", Name: "web", Spec: appsv1.DeploymentSpec{Replicas: &replicas}}
}

func newExampleClaim(class string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{Name: "data", Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: &class}}
}

func ExampleParsePolicy() {
	_, err := validate.ParsePolicy([]byte(`
rules:
- antiAffinity: {topologyKey: topology.kubernetes.io/zone}
`))
	fmt.Println(err)
	// Output: invalid policy: rules[0].antiAffinity.topologyKey: unknown key; the keys here are: domainCounts, minReplicas, required, topologyKeys
}

func ExampleNew() {
	v, err := validate.New(validate.Policy{Rules: []validate.Rule{{
		Name:     "small",
		Match:    validate.Match{Namespaces: []string{"shop"}},
		Replicas: &validate.Replicas{Ranges: scale.Ranges{{Min: 1, Max: 4}}},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := v.Check(context.Background(), newExampleDeployment(5))
	fmt.Println(result.Err(), err)
	// Output: Deployment.apps "web" in namespace "shop" is forbidden: [replicasOutOfRange] rule "small": spec.replicas: Invalid value: 5: must be 1 to 4; use 4 <nil>
}

func ExampleValidator_Check() {
	v := newValidator("rules: [{name: ha, antiAffinity: {}}]")
	result, err := v.Check(context.Background(), newExampleDeployment(3))
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Findings {
		fmt.Println(f.Severity, f.Rule, f.Error.Origin, f.Error.Field)
	}
	// Output: deny ha spreadMissing spec.template.spec.affinity.podAntiAffinity
}

func ExampleValidator_CheckUpdate() {
	v := newValidator("rules: [{name: small, replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}}]")
	result, err := v.CheckUpdate(context.Background(), newExampleDeployment(6), newExampleDeployment(8))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Err(), result.Compliant())
	fmt.Println(result.Warnings()[0])
	// Output:
	// <nil> false
	// [replicasOutOfRange] spec.replicas: 6: better than the old value, but must be 1 to 4; use 4 (rule "small")
}

func ExampleValidator_CheckScale() {
	cluster, err := validate.Snapshot(newExampleDeployment(1))
	if err != nil {
		log.Fatal(err)
	}
	v := newValidator("rules: [{antiAffinity: {}}]", validate.WithCluster(cluster))

	old := &autoscalingv1.Scale{Namespace: "shop", Name: "web", Spec: autoscalingv1.ScaleSpec{Replicas: 1}}
	scaledUp := old.DeepCopy()
	scaledUp.Spec.Replicas = 3
	result, err := v.CheckScale(context.Background(), appsv1.SchemeGroupVersion.WithResource("deployments"), scaledUp, old)
	fmt.Println(result.Errors()[0].Origin, err)
	// Output: spreadMissing <nil>
}

func ExampleValidator_Rewrite() {
	v := newValidator("rules: [{storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}}]")
	rewritten, result, err := v.Rewrite(context.Background(), newExampleClaim("fast"), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*rewritten.(*corev1.PersistentVolumeClaim).Spec.StorageClassName, result.Warnings())
	// Output: cheap [[storageClassRewritten] spec.storageClassName: "fast": not permitted, so it was replaced by "cheap" (rule "rules[0]")]
}

func ExampleValidator_Admit() {
	v := newValidator("rules: [{controlPlane: {}}]")
	response := v.Admit(context.Background(), &admissionv1.AdmissionRequest{
		Operation:   admissionv1.Update,
		Resource:    metav1.GroupVersionResource{Group: "controlplane.cluster.x-k8s.io", Version: "v1beta2", Resource: "kubeadmcontrolplanes"},
		SubResource: "scale",
		Object:      runtime.RawExtension{Raw: []byte(`{"kind": "Scale", "spec": {}}`)},
		OldObject:   runtime.RawExtension{Raw: []byte(`{"kind": "Scale", "spec": {"replicas": 3}}`)},
	})
	fmt.Println(response.Allowed, response.Result.Code, response.Result.Details.Causes[0].Type)
	// Output: false 403 replicasNotPositive
}

func ExampleValidator_Mutate() {
	v := newValidator("rules: [{storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}}]")
	response := v.Mutate(context.Background(), &admissionv1.AdmissionRequest{
		Operation: admissionv1.Create,
		Resource:  metav1.GroupVersionResource{Version: "v1", Resource: "persistentvolumeclaims"},
		Object:    runtime.RawExtension{Object: newExampleClaim("fast")},
	})
	fmt.Println(response.Allowed, string(response.Patch))
	// Output: true [{"op":"add","path":"/spec/storageClassName","value":"cheap"}]
}

func ExampleValidator_AdmitHandler() {
	v := newValidator("rules: [{storage: {deniedStorageClasses: [fast]}}]")
	mux := http.NewServeMux()
	mux.Handle("/validate", v.AdmitHandler())

	request := httptest.NewRequest(http.MethodPost, "/validate", strings.NewReader(`{
		"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "42", "operation": "CREATE",
		"resource": {"resource": "persistentvolumeclaims"}, "object": {"spec": {"storageClassName": "cheap"}}}}`))
	request.Header.Set("Content-Type", "application/json")
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, request)
	fmt.Println(response.Body)
	// Output: {"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","response":{"uid":"42","allowed":true}}
}

func ExampleValidator_MutateHandler() {
	v := newValidator("rules: [{storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}}]")
	mux := http.NewServeMux()
	mux.Handle("/mutate", v.MutateHandler())

	request := httptest.NewRequest(http.MethodPost, "/mutate", strings.NewReader(`{
		"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "42", "operation": "CREATE",
		"resource": {"resource": "persistentvolumeclaims"}, "object": {"spec": {"storageClassName": "fast"}}}}`))
	request.Header.Set("Content-Type", "application/json")
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, request)
	fmt.Println(response.Code, strings.Contains(response.Body.String(), `"patchType":"JSONPatch"`))
	// Output: 200 true
}

func ExampleValidator_ValidatingWebhookConfiguration() {
	v := newValidator("rules: [{match: {kinds: [Deployment.apps]}, replicas: {ranges: [{max_replicas: 4}]}}]")
	endpoint := validate.Endpoint{Name: "kubevet.example.com", ExemptNamespaces: []string{"kubevet"}}
	endpoint.ClientConfig.URL = new("https://kubevet.example.com/validate")
	for _, rule := range v.ValidatingWebhookConfiguration(endpoint).Webhooks[0].Rules {
		fmt.Println(rule.Operations, rule.APIGroups, rule.Resources)
	}
	// Output:
	// [CREATE UPDATE] [apps] [deployments deployments/scale]
	// [CREATE UPDATE] [autoscaling] [horizontalpodautoscalers]
}

func ExampleValidator_MutatingWebhookConfiguration() {
	v := newValidator("rules: [{match: {kinds: [StatefulSet.apps]}, storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}}]")
	endpoint := validate.Endpoint{Name: "kubevet.example.com"}
	endpoint.ClientConfig.URL = new("https://kubevet.example.com/mutate")
	webhook := v.MutatingWebhookConfiguration(endpoint).Webhooks[0]
	fmt.Println(webhook.Rules[0].Resources, *webhook.ReinvocationPolicy)
	// Output: [statefulsets] IfNeeded
}

func ExampleValidator_Kinds() {
	fmt.Println(newValidator("rules: [{controlPlane: {}, crdShadow: {}}]").Kinds())
	// Output: [CustomResourceDefinition.apiextensions.k8s.io KubeadmControlPlane.controlplane.cluster.x-k8s.io Cluster.cluster.x-k8s.io]
}

func ExampleValidator_Lookups() {
	for _, kind := range newValidator("rules: [{match: {kinds: [Deployment.apps]}, antiAffinity: {}}]").Lookups() {
		fmt.Println(kind.Resource)
	}
	// Output:
	// deployments
	// namespaces
	// horizontalpodautoscalers
}

func ExampleSnapshot() {
	cluster, err := validate.Snapshot(&storagev1.StorageClass{Name: "encrypted"})
	if err != nil {
		log.Fatal(err)
	}
	v := newValidator("rules: [{storage: {mustExist: true}}]", validate.WithCluster(cluster))
	for _, class := range []string{"encrypted", "encrypted-2"} {
		result, err := v.Check(context.Background(), newExampleClaim(class))
		fmt.Println(class, result.Compliant(), err)
	}
	// Output:
	// encrypted true <nil>
	// encrypted-2 false <nil>
}

func ExampleWithCluster() {
	cluster := validate.ClusterFunc(func(context.Context, schema.GroupVersionKind, string, string) (runtime.Object, error) {
		return nil, context.DeadlineExceeded
	})
	v := newValidator("rules: [{storage: {mustExist: true}}]", validate.WithCluster(cluster))
	_, err := v.Check(context.Background(), newExampleClaim("fast"))
	fmt.Println(err)
	// Output: lookup failed: StorageClass.storage.k8s.io "fast": context deadline exceeded
}

func ExampleWithScheme() {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(schema.GroupVersion{Group: "example.com", Version: "v1"}, &Database{})
	v := newValidator(`
rules: [{replicas: {ranges: [{max_replicas: 4}]}}]
customKinds: [{group: example.com, kind: Database, resource: databases, replicasPath: spec.size}]
`, validate.WithScheme(scheme))

	db := &Database{}
	db.Spec.Size = new(int32(5))
	result, err := v.Check(context.Background(), db)
	fmt.Println(result.Kind, result.Errors()[0].Field, err)
	// Output: Database.example.com spec.size <nil>
}

func ExampleWithCatalog() {
	// An operator would take its cluster's own, from crdshadow.FromDiscovery.
	catalog, err := crdshadow.Builtins("1.30")
	if err != nil {
		log.Fatal(err)
	}
	v := newValidator("rules: [{crdShadow: {}}]", validate.WithCatalog(catalog))
	result, err := v.Check(context.Background(), parseObject(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		spec: {group: networking.k8s.io, names: {kind: Fence, plural: fences}, versions: [{name: v1, served: true}]}}`))
	fmt.Println(result.Errors()[0].Origin, err)
	// Output: groupVersionShadowsBuiltin <nil>
}

func ExampleNewResult() {
	db := &Database{Name: "orders"}
	result := validate.NewResult(schema.GroupKind{Group: "example.com", Kind: "Database"}, db)
	result.Add(scale.Ranges{{Min: 3, Max: 7}}.Validate(2, nil, field.NewPath("spec", "size")))
	fmt.Println(result.Err())
	// Output: Database.example.com "orders" is forbidden: [replicasOutOfRange] spec.size: Invalid value: 2: must be 3 to 7; use 3
}

func ExampleReasons() {
	fmt.Println(validate.Reasons()[:2])
	// Output: [autoscalerOutOfRange definitionShadowsBuiltin]
}

func ExampleWithCheck() {
	v := newValidator("rules: [{checks: {ownerLabel: {key: owner}}}]", validate.WithCheck("ownerLabel",
		validate.Kind{Group: "apps", Kind: "Deployment", Resource: "deployments"},
		func(_ context.Context, d *appsv1.Deployment, config map[string]string) (errs field.ErrorList, _ error) {
			if d.Labels[config["key"]] == "" {
				errs = append(errs, field.Required(field.NewPath("metadata", "labels").Key(config["key"]), "must name a team"))
			}
			return errs, nil
		}))
	result, err := v.Check(context.Background(), newExampleDeployment(1))
	fmt.Println(result.Findings, err)
	// Output: [[ownerLabel] rule "rules[0]": metadata.labels[owner]: Required value: must name a team] <nil>
}

func ExampleWithObserver() {
	v := newValidator("rules: [{name: trial, action: audit, antiAffinity: {}}]", validate.WithObserver(func(_ context.Context, d validate.Decision) {
		for _, f := range d.Result.Findings {
			fmt.Println(d.Operation, d.Resource.Resource, d.Result.Name, f.Rule, f.Error.Origin)
		}
	}))
	// With controller-runtime, the second type argument is admission.Warnings.
	fmt.Println(validate.NewAdapter[*appsv1.Deployment, []string](v).ValidateCreate(context.Background(), newExampleDeployment(3)))
	// Output:
	// CREATE deployments web trial spreadMissing
	// [] <nil>
}

func ExampleValidator_Diagnostics() {
	for _, diagnostic := range newValidator("rules: [{match: {kinds: [Pod]}, replicas: {ranges: [{max_replicas: 4}]}}]").Diagnostics() {
		fmt.Println(diagnostic.Field, diagnostic.Detail)
	}
	// Output: rules[0].replicas has no effect, because it covers none of the rule's kinds
}
