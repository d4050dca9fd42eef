package property

import (
	"context"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"pgregory.net/rapid"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/validate"
)

// drawPolicy returns a valid policy for an object of kind k. It has mustExist only if there is a Cluster.
func drawPolicy(t *rapid.T, k *kind, hasCluster bool) validate.Policy {
	policy := validate.Policy{CustomKinds: customKinds}
	if drawOneIn(t, 2, "control plane undeclared") {
		policy.CustomKinds = customKinds[:len(customKinds)-1]
	}
	for range 1 + drawUniform(t, "more rules", 3) {
		policy.Rules = append(policy.Rules, drawRule(t, k, hasCluster))
	}
	return policy
}

// drawRatchetingPolicy returns a policy under which every existing violation only warns.
func drawRatchetingPolicy(t *rapid.T, k *kind, hasCluster bool) validate.Policy {
	policy := drawPolicy(t, k, hasCluster)
	for i := range policy.Rules {
		policy.Rules[i].ExistingViolations = ""
	}
	return policy
}

func drawRule(t *rapid.T, k *kind, hasCluster bool) validate.Rule {
	r := validate.Rule{
		Action:             drawOptional(t, 4, "action", validate.ActionWarn, validate.ActionAudit, validate.ActionDeny),
		Match:              drawMatch(t, k, 10),
		ExistingViolations: drawOptional(t, 5, "existing violations", validate.ActionDeny),
		Message:            drawOptional(t, 5, "message", "see the runbook"),
		Checks:             drawOptional(t, 5, "checks", map[string]runtime.RawExtension{"tier": {Raw: []byte(`"back"`)}}),
	}
	if drawOneIn(t, 4, "some reasons warn") {
		for _, reason := range validate.Reasons() {
			if rapid.Bool().Draw(t, reason+" warns") {
				r.WarnOnly = append(r.WarnOnly, reason)
			}
		}
	}
	if drawOneIn(t, 2, "limits replicas") {
		r.Replicas = &validate.Replicas{}
		for range 1 + drawUniform(t, "more ranges", 2) {
			low := rapid.Int32Range(0, 5).Draw(t, "min")
			r.Replicas.Ranges = append(r.Replicas.Ranges, scale.Range{Min: low, Max: low + int32(drawUniform(t, "width", 5))})
		}
	}
	if drawOneIn(t, 2, "has antiAffinity") {
		r.AntiAffinity = &affinity.Rule{
			MinReplicas: rapid.Int32Range(0, 4).Draw(t, "spread from"), Required: drawOneIn(t, 3, "required"),
			TopologyKeys: drawSubset(t, "topology keys", 0, 2, topologyKeys...),
			DomainCounts: drawOptional(t, 5, "domain counts", map[string]int32{corev1.LabelHostname: 3}),
		}
	}
	if !drawOneIn(t, 3, "any class") {
		r.Storage = drawStorage(t, hasCluster, !drawOneIn(t, 4, "no fallback"))
	}
	r.CRDShadow = drawOptional(t, 2, "crdShadow", &validate.CRDShadow{}, &validate.CRDShadow{KubernetesVersion: "1.30"})
	if drawOneIn(t, 2, "has controlPlane") || r.Replicas == nil && r.AntiAffinity == nil && r.Storage == nil {
		r.ControlPlane = &validate.ControlPlane{}
	}
	return r
}

// drawMatch sets each key in one case of n.
func drawMatch(t *rapid.T, k *kind, n int) validate.Match {
	kindLists := [][]string{{"Deployment.apps", "Pod"}, {"Pod", "Job.batch", "CronJob.batch"}, {"Rollout.example.com", "HorizontalPodAutoscaler.autoscaling"}}
	return validate.Match{
		Namespaces:         drawOptional(t, n, "matched namespaces", []string{"team-*"}, []string{"shop", "*-b"}),
		ExcludedNamespaces: drawOptional(t, n, "excluded namespaces", []string{"team-b"}, []string{"s*"}),
		NamespaceSelector:  drawOptional(t, n, "namespace selector", append(listSelectors("env", "prod", "test"), newLabelSelector(corev1.LabelMetadataName, "shop"))...),
		Kinds:              drawOptional(t, n, "matched kinds", append([][]string{{k.GroupKind().String()}}, kindLists...)...),
		ExcludedKinds:      drawOptional(t, n, "excluded kinds", kindLists...),
		Names:              drawOptional(t, n, "names", []string{"web"}, []string{"shop/w*", "db"}, []string{"team-*/*"}),
		ExcludedNames:      drawOptional(t, n, "excluded names", []string{"db"}, []string{"team-a/web"}, []string{"w*"}),
		ObjectSelector:     drawOptional(t, n, "object selector", listSelectors("tier", "back", "front")...),
		ExcludedUsers:      drawOptional(t, n/2, "excluded users", []string{"admin"}, []string{"adm*", "system:serviceaccount:*"}),
		ExcludedGroups:     drawOptional(t, n/2, "excluded groups", []string{"admins"}, []string{"a*s"}),
	}
}

func listSelectors(key, first, second string) []*metav1.LabelSelector {
	return []*metav1.LabelSelector{
		newLabelSelector(key, first), newLabelSelector(key, second), newExpressionSelector(key, metav1.LabelSelectorOpNotIn, second, ""),
		newExpressionSelector(key, metav1.LabelSelectorOpExists), newExpressionSelector(key, metav1.LabelSelectorOpDoesNotExist),
	}
}

// withTierCheck registers a caller's check that forbids one value of the label tier.
func withTierCheck[T interface {
	runtime.Object
	metav1.Object
}](group, kindName, resource string) validate.Option {
	k := validate.Kind{GroupKind: schema.GroupKind{Group: group, Kind: kindName}, Resource: resource}
	return validate.WithCheck("tier", k, func(_ context.Context, obj T, forbidden string) (errs field.ErrorList, _ error) {
		if obj.GetLabels()["tier"] == forbidden {
			errs = append(errs, field.Invalid(field.NewPath("metadata", "labels").Key("tier"), forbidden, "is forbidden"))
		}
		return errs, nil
	})
}

func drawStorage(t *rapid.T, hasCluster, hasFallback bool) *validate.Storage {
	s := &validate.Storage{RequireClass: drawOneIn(t, 4, "class required"), MustExist: hasCluster && drawOneIn(t, 4, "must exist")}
	forbidden := drawSubset(t, "forbidden classes", 1, 3, classes...)
	permitted := slices.DeleteFunc(slices.Clone(classes), func(class string) bool { return slices.Contains(forbidden, class) })
	if drawOneIn(t, 3, "allow list") {
		s.AllowedStorageClasses = permitted
	} else {
		s.DeniedStorageClasses = forbidden
	}
	if hasFallback {
		s.FallbackStorageClass = drawOneOf(t, "fallback", slices.DeleteFunc(slices.Clone(permitted), func(class string) bool { return class == "" })...)
	}
	return s
}

func drawValidator(t *rapid.T, k *kind, cluster validate.Cluster) *validate.Validator {
	return compilePolicy(t, drawPolicy(t, k, cluster != nil), cluster)
}

func compilePolicy(t *rapid.T, policy validate.Policy, cluster validate.Cluster, options ...validate.Option) *validate.Validator {
	t.Logf("policy: %s", must(json.Marshal(policy)))
	return must(validate.New(policy, append(options, validate.WithCluster(cluster), withTierCheck[*corev1.ConfigMap]("", "ConfigMap", "configmaps"),
		withTierCheck[*appsv1.StatefulSet]("apps", "StatefulSet", "statefulsets"), withTierCheck[*corev1.Pod]("", "Pod", "pods"),
		withTierCheck[*unstructured.Unstructured]("example.com", "Rollout", "rollouts"))...))
}
