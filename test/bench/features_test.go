package bench

import (
	"context"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/validate"
)

func BenchmarkFeatures(b *testing.B) { benchmarkRows(b, listFeatureRows()) }
func TestFeatures(t *testing.T)      { testRows(t, listFeatureRows()) }

func listFeatureRows() (rows []row) {
	// Each scenario runs through each interface.
	add := func(name, unit string, s scenario, counts ...int) {
		for _, result := range []struct{ check, admit string }{{pass, allowed}, {fail, denied}} {
			addInterface := func(via, expected string, newVariantOf func(string, *validate.Validator, runtime.Object) variant) {
				rows = append(rows, newCountedRow(name+", "+result.check+", "+via, expected, unit, func(size string, n int) variant {
					v, obj := s(n, result.check == fail)
					return newVariantOf(size, v, obj)
				}, counts...))
			}
			addInterface("typed", result.check, func(size string, v *validate.Validator, obj runtime.Object) variant {
				return newCheckVariant(size, v, obj, nil)
			})
			addInterface("unstructured", result.check, func(size string, v *validate.Validator, obj runtime.Object) variant {
				return newCheckVariant(size, v, toUnstructured(obj), nil)
			})
			addInterface("Admit", result.admit, func(size string, v *validate.Validator, obj runtime.Object) variant {
				return newAdmissionVariant(size, v.Admit, newRequest(obj, nil))
			})
			addInterface("handler", result.admit, func(size string, v *validate.Validator, obj runtime.Object) variant {
				return newHandlerVariant(size, v.AdmitHandler(), encodeReview(newRequest(obj, nil)))
			})
		}
	}
	add("preset", "components", newComponentsScenario, 1, 100, 1000)
	add("namespaceSelector", "tenants", newSelectorScenario(false), 1, 50, 500)
	add("objectSelector", "tenants", newSelectorScenario(true), 1, 50, 500)
	add("caller's check", "rules", newCustomCheckScenario, 1, 10)
	return append(rows,
		newCountedRow("Rewrite with rejected fallbacks", rewritten, "rules", newRejectedFallbacksVariant, 50, 500, 5000),
		newCountedRow("InferCustomKind", pass, "components", newInferVariant, 1, 10, 100),
		newCountedRow("New with every preset", fail, "rules", func(size string, n int) variant {
			policy := withEveryPreset(newPolicy(n))
			return newVariant(size, func() (*validate.Validator, error) { return validate.New(policy) }, describeValidator)
		}, 1, 50, 500))
}

func withEveryPreset(policy validate.Policy) validate.Policy {
	policy.Presets = map[string]validate.Preset{
		"argo-rollouts": {}, "keda": {}, "openkruise": {}, "prometheus-operator": {}, "cloudnative-pg": {},
		"strimzi": {}, "eck": {}, "rabbitmq": {}, "cluster-api": {}, "cluster-api-providers": {},
	}
	return policy
}

func newComponentsScenario(n int, failing bool) (*validate.Validator, runtime.Object) {
	class := allowedClass
	if failing {
		class = deniedClass
	}
	return must(validate.New(withEveryPreset(newPolicy(1)))), newElasticsearch(n, class)
}

// newSelectorScenario has one rule for each tenant. The object belongs to the last, and each other rule would deny it.
func newSelectorScenario(selectsObjects bool) scenario {
	return func(n int, failing bool) (*validate.Validator, runtime.Object) {
		rules := generateItems(n, func(i string) validate.Rule {
			r, selector := newReplicasRule(2), &metav1.LabelSelector{MatchLabels: map[string]string{"tenant": i}}
			if r.Match.NamespaceSelector = selector; selectsObjects {
				r.Match = validate.Match{ObjectSelector: selector}
			}
			return r
		})
		if !failing {
			rules[n-1].Replicas = newReplicasRule(4).Replicas
		}
		d := newDeployment()
		d.Labels = map[string]string{"tenant": strconv.Itoa(n - 1)}
		cluster := must(validate.Snapshot(&corev1.Namespace{Name: d.Namespace, Labels: d.Labels}))
		return must(validate.New(validate.Policy{Rules: rules}, validate.WithCluster(cluster))), d
	}
}

func newCustomCheckScenario(n int, failing bool) (*validate.Validator, runtime.Object) {
	limitContainers := func(_ context.Context, d *appsv1.Deployment, limit int) (field.ErrorList, error) {
		if count := len(d.Spec.Template.Spec.Containers); count > limit {
			return field.ErrorList{field.TooMany(field.NewPath("spec", "template", "spec", "containers"), count, limit)}, nil
		}
		return nil, nil
	}
	limit := "2"
	if failing {
		limit = "1"
	}
	rules := generateItems(n, func(string) validate.Rule {
		return validate.Rule{Checks: map[string]runtime.RawExtension{"containers": {Raw: []byte(limit)}}}
	})
	kind := validate.Kind{Group: "apps", Kind: "Deployment", Resource: "deployments"}
	return must(validate.New(validate.Policy{Rules: rules}, validate.WithCheck("containers", kind, limitContainers))), newDeployment()
}

// newRejectedFallbacksVariant has rules whose fallbacks all differ. The last rule denies all but its own.
func newRejectedFallbacksVariant(size string, n int) variant {
	rules := generateItems(n, func(i string) validate.Rule {
		return validate.Rule{Storage: &validate.Storage{DeniedStorageClasses: []string{deniedClass}, FallbackStorageClass: "class-" + i}}
	})
	rules[n-1].Storage = &validate.Storage{AllowedStorageClasses: []string{allowedClass}, FallbackStorageClass: allowedClass}
	return newRewriteVariant(size, must(validate.New(validate.Policy{Rules: rules})), newStatefulSet(2, deniedClass))
}

func newInferVariant(size string, n int) variant {
	type schema = apiextensionsv1.JSONSchemaProps
	newObject := func(properties map[string]schema) schema { return schema{Type: "object", Properties: properties} }
	spec := newObject(map[string]schema{})
	for i := range n {
		spec.Properties["role"+strconv.Itoa(i)] = newObject(map[string]schema{
			"replicas": {Type: "integer"}, "image": {Type: "string"}, "resources": newObject(map[string]schema{"limits": {Type: "object"}}),
			"storage": newObject(map[string]schema{"storageClassName": {Type: "string"}, "size": {Type: "string"}}),
		})
	}
	c := newSmallCRD()
	c.Spec.Versions[0].Storage = true
	c.Spec.Versions[0].Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: new(newObject(map[string]schema{"spec": spec}))}
	return newVariant(size, func() (validate.CustomKind, error) { return validate.InferCustomKind(c) }, func(kind validate.CustomKind) (string, error) {
		if len(kind.Components) != n {
			return strconv.Itoa(len(kind.Components)) + " components", nil
		}
		return describeErrors(validate.VerifyCustomKind(kind, c))
	})
}
