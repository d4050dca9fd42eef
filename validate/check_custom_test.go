package validate_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/validate"
)

var (
	deploymentResource = validate.Kind{Group: "apps", Kind: "Deployment", Resource: "deployments"}
	databaseResource   = validate.Kind{Group: "example.com", Kind: "Database", Resource: "databases"}
	roleResource       = validate.Kind{Group: rbacv1.GroupName, Kind: "Role", Resource: "roles"}
	namespaceResource  = validate.Kind{Kind: "Namespace", Resource: "namespaces"}
)

type registryConfig struct {
	Prefix string `json:"prefix"`
}

const registryRule = "checks: {registry: {prefix: example.com/}}"

var withRegistryCheck = validate.WithCheck("registry", deploymentResource,
	func(_ context.Context, d *appsv1.Deployment, config registryConfig) (errs field.ErrorList, _ error) {
		for i, c := range d.Spec.Template.Spec.Containers {
			path := func() *field.Path {
				return field.NewPath("spec", "template", "spec", "containers").Index(i).Child("image")
			}
			switch {
			case c.Image == "panic":
				panic("check panic")
			case c.Image == "error":
				return field.ErrorList{field.Required(path(), "")}, errUnreachable
			case c.Image == "internal":
				errs = append(errs, field.InternalError(path(), errUnreachable))
			case c.Image == "":
				errs = append(errs, nil, field.Required(path(), "").WithOrigin("imageMissing"))
			case !strings.HasPrefix(c.Image, config.Prefix):
				errs = append(errs, field.Invalid(path(), c.Image, "must start with "+config.Prefix))
			}
		}
		return errs, nil
	})

func newDeploymentWithImages(images ...string) *unstructured.Unstructured {
	var containers []string
	for _, image := range images {
		containers = append(containers, fmt.Sprintf("{image: %q}", image))
	}
	return parseObject(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop},
		spec: {template: {spec: {containers: [` + strings.Join(containers, ", ") + `]}}}}`)
}

// withFailingCheck registers the check "fail", which rejects every object and reports its apiVersion and kind.
func withFailingCheck[T runtime.Object](kind validate.Kind) validate.Option {
	return validate.WithCheck("fail", kind, func(_ context.Context, obj T, _ struct{}) (field.ErrorList, error) {
		return field.ErrorList{field.Invalid(field.NewPath("kind"), obj.GetObjectKind().GroupVersionKind().String(), "")}, nil
	})
}

const failRule = "checks: {fail: {}}"

func TestCustomCheckInAdmission(t *testing.T) {
	images := newDeploymentWithImages
	for name, tc := range map[string]struct {
		keys     string
		obj, old *unstructured.Unstructured
		expected string
	}{
		"passes":                        {"", images("example.com/a"), nil, "allowed"},
		"name is the default reason":    {"", images("a", ""), nil, "403 registry imageMissing"},
		"warnOnly":                      {"warnOnly: [imageMissing], ", images("a", ""), nil, "403 registry [imageMissing]"},
		"warn":                          {"action: warn, ", images("a"), nil, "allowed [registry]"},
		"audit":                         {"action: audit, ", images("a"), nil, "allowed"},
		"not matched":                   {"match: {names: [db]}, ", images("a"), nil, "allowed"},
		"old violation, moved":          {"", images("example.com/b", "a"), images("a"), "allowed [registry]"},
		"changed value":                 {"", images("b"), images("a"), "403 registry"},
		"repeated value":                {"", images("a", "a"), images("a"), "403 registry [registry]"},
		"existingViolations":            {"existingViolations: deny, ", images("example.com/b", "a"), images("a"), "403 registry"},
		"existingViolations, same spec": {"existingViolations: deny, ", images("a"), images("a"), "allowed [registry]"},
		"panic":                         {"", images("panic"), nil, "500"},
		"error":                         {"", images("error"), nil, "500"},
		"internal error":                {"", images("internal"), nil, "500"},
		"panic for the old object":      {"", images("a"), images("panic"), "500"},
		"old panic is fixed":            {"", images("example.com/a"), images("panic"), "allowed"},
		"panic under warn":              {"action: warn, ", images("panic"), nil, "allowed [notChecked]"},
		"error under warn":              {"action: warn, ", images("error"), nil, "allowed [notChecked]"},
		"panic outside the selector":    {"match: {objectSelector: {matchLabels: {a: b}}}, ", images("panic"), images("a"), "allowed"},
	} {
		t.Run(name, func(t *testing.T) {
			v := mustNewValidator(formatPolicy(tc.keys+registryRule), withRegistryCheck)
			if got := summarizeAdmission(t, v, newRequest(tc.obj, tc.old)); got != tc.expected {
				t.Errorf("got %q, expected %q", got, tc.expected)
			}
			for _, objects := range [][2]runtime.Object{{tc.obj, tc.old}, {toTyped(tc.obj), toTyped(tc.old)}} {
				result, err := v.CheckUpdate(t.Context(), objects[0], objects[1])
				if (err != nil) != (tc.expected == "500") || (result.Err() != nil) != strings.HasPrefix(tc.expected, "403") {
					t.Errorf("CheckUpdate of a %T gave %q, %v", objects[0], formatFindings(result), err)
				}
			}
		})
	}
}

func TestCustomCheckNeverBlocksDeletion(t *testing.T) {
	v := mustNewValidator(formatPolicy(registryRule+", name: registry", "checks: {owned: {}}"), withRegistryCheck,
		validate.WithCheck("owned", deploymentResource, func(_ context.Context, d *appsv1.Deployment, _ struct{}) (errs field.ErrorList, _ error) {
			if len(d.OwnerReferences) == 0 {
				errs = append(errs, field.Required(field.NewPath("metadata", "ownerReferences"), ""))
			}
			return errs, nil
		}))
	const owner, collector = "ownerReferences: [{kind: Database, name: orders}]", "system:serviceaccount:kube-system:generic-garbage-collector"
	orphan := newDeploymentWithImages()
	deleting := withMetadata(newDeploymentWithImages("error"), owner+", deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [example.com/a]")
	for name, tc := range map[string]struct {
		username string
		obj, old *unstructured.Unstructured
		expected string
	}{
		"finalizer removed":       {"developer", withMetadata(deleting, "finalizers: []"), deleting, "allowed [notChecked]"},
		"label added":             {"developer", withMetadata(deleting, "labels: {a: b}"), deleting, "500"},
		"spec changed":            {"developer", withSpecChange(deleting), deleting, "500"},
		"orphaned by collector":   {collector, orphan, withMetadata(orphan, owner), "allowed [owned]"},
		"orphaned by a developer": {"developer", orphan, withMetadata(orphan, owner), "403 owned"},
	} {
		req := newRequest(tc.obj, tc.old)
		if req.UserInfo.Username = tc.username; summarizeAdmission(t, v, req) != tc.expected {
			t.Errorf("%s: got %q, expected %q", name, summarizeAdmission(t, v, req), tc.expected)
		}
	}
}

func TestObjectSelectorSkipsRulesOnceTheOldObjectIsRead(t *testing.T) {
	callCount := 0
	v := mustNewValidator(formatPolicy(oneToFour, "match: {objectSelector: {matchLabels: {a: b}}}, checks: {count: {}}"),
		validate.WithCheck("count", deploymentResource, func(context.Context, *appsv1.Deployment, struct{}) (field.ErrorList, error) {
			callCount++
			return nil, nil
		}))
	large := newWorkload("Deployment", 9)
	for labels, expected := range map[string]int{"labels: {a: b}": 1, "labels: {}": 0} {
		callCount = 0
		if v.Admit(t.Context(), newRequest(large, withMetadata(large, labels))); callCount != expected {
			t.Errorf("old %s: the check was called %d times, expected %d", labels, callCount, expected)
		}
	}
}

func TestCustomCheckHasEachRulesConfig(t *testing.T) {
	v := mustNewValidator(formatPolicy("name: a, checks: {registry: {prefix: a/}}", "name: b, checks: {registry: {prefix: b/}}"), withRegistryCheck)
	if findings := must(v.Check(t.Context(), newDeploymentWithImages("a/web"))).Findings; len(findings) != 1 || findings[0].Rule != "b" {
		t.Errorf("got %v", findings)
	}
}

func TestCustomCheckErrorWithoutDetailIsReadable(t *testing.T) {
	v, obj := mustNewValidator(formatPolicy(registryRule), withRegistryCheck), newDeploymentWithImages("")
	if got := v.Admit(t.Context(), newRequest(obj, obj)).Warnings; len(got) != 1 || !strings.Contains(got[0], "existing violation: must be set") {
		t.Errorf("got %q", got)
	}
}

func TestCustomCheckWithGenericTypeGetsTypeMeta(t *testing.T) {
	for _, options := range [][]validate.Option{
		{withFailingCheck[*unstructured.Unstructured](deploymentResource), withFailingCheck[*unstructured.Unstructured](namespaceResource)},
		{withFailingCheck[*metav1.PartialObjectMetadata](deploymentResource), withFailingCheck[*metav1.PartialObjectMetadata](namespaceResource)},
	} {
		v := mustNewValidator(formatPolicy(failRule), append(options, withFailingCheck[*unstructured.Unstructured](roleResource))...)
		for expected, obj := range map[string]runtime.Object{
			"apps/v1, Kind=Deployment": &appsv1.Deployment{}, "/v1, Kind=Namespace": &corev1.Namespace{},
			"rbac.authorization.k8s.io/v1, Kind=Role": &rbacv1.Role{},
			"apps/v1beta2, Kind=Deployment":           &metav1.PartialObjectMetadata{APIVersion: "apps/v1beta2", Kind: "Deployment"},
		} {
			if result, err := v.Check(t.Context(), obj); err != nil || len(result.Errors()) != 1 || result.Errors()[0].BadValue != expected {
				t.Errorf("%s: got %v, %v", expected, result.Errors(), err)
			}
		}
	}
}

func TestCustomCheckOfItsOwnKind(t *testing.T) {
	v := mustNewValidator(formatPolicy("match: {kinds: [Database.example.com]}, "+failRule), withFailingCheck[*Database](databaseResource))
	if kinds := v.Kinds(); !slices.Equal(kinds, []validate.Kind{databaseResource}) {
		t.Errorf("Kinds gave %v", kinds)
	}
	if result := must(v.Check(t.Context(), newTypedDatabase(""))); formatFindings(result) != "deny fail" {
		t.Errorf("Check without a TypeMeta or a scheme gave %q", formatFindings(result))
	}
	valid, mistyped := newDatabase("size: 1"), newDatabase("size: many")
	for name, tc := range map[string]struct {
		req      *admissionv1.AdmissionRequest
		expected string
	}{
		"create":                 {newRequest(valid, nil), "403 fail"},
		"scale":                  {newScaleRequest(valid, 1, 2), "allowed"},
		"undecodable create":     {newRequest(mistyped, nil), "400"},
		"undecodable change":     {newRequest(mistyped, valid), "400"},
		"undecodable, unchanged": {newRequest(mistyped, withMetadata(mistyped, "finalizers: [example.com/a]")), "allowed [notChecked]"},
		"undecodable old object": {newRequest(valid, mistyped), "403 fail"},
	} {
		if got := summarizeAdmission(t, v, tc.req); got != tc.expected {
			t.Errorf("%s: got %q, expected %q", name, got, tc.expected)
		}
	}
}

func TestCustomCheckSelectsANamespaceByItsOwnLabels(t *testing.T) {
	v := mustNewValidator(formatPolicy("match: {namespaceSelector: {matchLabels: {tenant: a}}}, "+failRule), withFailingCheck[*corev1.Namespace](namespaceResource), withFailingCluster)
	for labels, expected := range map[string]string{"tenant: a": "403 fail", "": "allowed"} {
		req := newRequest(newShopNamespace(labels), nil)
		if req.Namespace = req.Name; summarizeAdmission(t, v, req) != expected {
			t.Errorf("labels {%s}: got %q, expected %q", labels, summarizeAdmission(t, v, req), expected)
		}
		if result := must(v.Check(t.Context(), toTyped(newShopNamespace(labels)))); result.Compliant() != (labels == "") {
			t.Errorf("labels {%s}: Check gave %q", labels, formatFindings(result))
		}
	}
}

func TestCustomCheckExcludesANamespaceByItsOwnName(t *testing.T) {
	v := mustNewValidator(formatPolicy("match: {excludedNamespaces: ['kube-*']}, "+failRule), withFailingCheck[*corev1.Namespace](namespaceResource))
	for name, expected := range map[string]string{"kube-system": "", "shop": "deny fail"} {
		if got := formatFindings(must(v.Check(t.Context(), &corev1.Namespace{Name: name}))); got != expected {
			t.Errorf("%s: got %q, expected %q", name, got, expected)
		}
	}
}

func TestCustomCheckReadsOneVersion(t *testing.T) {
	autoscalers := validate.Kind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler", Resource: "horizontalpodautoscalers"}
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(databaseResource.WithVersion("v1alpha1").GroupVersion(), &Database{})
	v := mustNewValidator(formatPolicy(failRule), validate.WithScheme(scheme), withFailingCheck[*autoscalingv2.HorizontalPodAutoscaler](autoscalers),
		withFailingCheck[*Database](databaseResource), withFailingCheck[*unstructured.Unstructured](deploymentResource),
		withFailingCheck[*rbacv1.Role](roleResource))
	var got []string
	for _, rule := range v.ValidatingWebhookConfiguration(validate.Endpoint{Name: "kubevet.example.com"}).Webhooks[0].Rules {
		for _, resource := range rule.Resources {
			got = append(got, resource+" "+strings.Join(rule.APIVersions, ","))
		}
	}
	if slices.Sort(got); !slices.Equal(got, []string{"databases v1alpha1", "deployments *", "horizontalpodautoscalers v2", "roles v1"}) {
		t.Errorf("registered %q", got)
	}
	for _, obj := range []runtime.Object{&autoscalingv1.HorizontalPodAutoscaler{}, newDatabase("")} {
		if _, err := v.Check(t.Context(), obj); err == nil || !strings.Contains(err.Error(), `not "v1"`) {
			t.Errorf("a %T of another version gave %v", obj, err)
		}
	}
}

func TestNewRejectsInvalidCustomChecks(t *testing.T) {
	generic := withFailingCheck[*unstructured.Unstructured]
	for _, tc := range []struct {
		expected, rule string
		options        []validate.Option
	}{
		{"is not a registered check", registryRule, nil},
		{`unknown field "Prefix"`, "checks: {registry: {Prefix: a}}", []validate.Option{withRegistryCheck}},
		{"cannot unmarshal number", "checks: {registry: {prefix: 1}}", []validate.Option{withRegistryCheck}},
		{"already registered", registryRule, []validate.Option{withRegistryCheck, withRegistryCheck}},
		{"not a kind that the rules know", "match: {kinds: [Service]}, " + registryRule, []validate.Option{withRegistryCheck}},
		{"needs a name, a function", failRule, []validate.Option{validate.WithCheck[*appsv1.Deployment, struct{}]("fail", deploymentResource, nil)}},
		{"needs a name, a function", failRule, []validate.Option{generic(validate.Kind{})}},
		{"pointer to a struct", failRule, []validate.Option{withFailingCheck[runtime.Object](deploymentResource)}},
		{"is a StatefulSet.apps", failRule, []validate.Option{withFailingCheck[*appsv1.StatefulSet](deploymentResource)}},
		{"is a Deployment.apps", failRule, []validate.Option{withFailingCheck[*appsv1.Deployment](validate.Kind{Kind: "Deployment", Resource: "deployments"})}},
		{"with no version", failRule, []validate.Option{generic(validate.Kind{Group: "apps/v1", Kind: "Deployment", Resource: "deployments"})}},
		{"lowercase plural", failRule, []validate.Option{generic(validate.Kind{Kind: "Service", Resource: "*"})}},
		{"has the resource deployments", failRule, []validate.Option{generic(validate.Kind{Group: "apps", Kind: "Deployment", Resource: "deploys"})}},
		{"has the resource deployments", failRule, []validate.Option{generic(validate.Kind{Group: "apps", Kind: "Deploy", Resource: "deployments"})}},
	} {
		_, err := validate.New(must(validate.ParsePolicy([]byte(formatPolicy(tc.rule)))), tc.options...)
		if _, isPolicyError := errors.AsType[*validate.PolicyError](err); !isPolicyError || !strings.Contains(err.Error(), tc.expected) {
			t.Errorf("expected a PolicyError with %q, got %v", tc.expected, err)
		}
	}
}
