package install

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/validate"
)

// BuildRBAC returns the operator's ServiceAccount, with the permissions that the policy needs and no others.
func (in *Installation) BuildRBAC() []runtime.Object {
	candidates := in.buildClusterRules()
	if in.Alternate != nil {
		// Other replicas may enforce, verify and audit the alternate.
		candidates = append(candidates, in.Alternate.buildClusterRules()...)
	}
	var clusterRules []rbacv1.PolicyRule
	for _, candidate := range candidates {
		if !slices.ContainsFunc(clusterRules, func(r rbacv1.PolicyRule) bool { return equality.Semantic.DeepEqual(r, candidate) }) {
			clusterRules = append(clusterRules, candidate)
		}
	}
	namespaceRules := []rbacv1.PolicyRule{newRule("events.k8s.io", "events", "create", "get", "update")}
	if in.Audit {
		leaseRule := newRule("coordination.k8s.io", "leases", "get", "update")
		leaseRule.ResourceNames = []string{Name}
		// RBAC cannot limit a create by name.
		namespaceRules = append(namespaceRules, leaseRule, newRule("coordination.k8s.io", "leases", "create"))
	}

	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: Name, Namespace: in.Namespace}}
	return []runtime.Object{
		&corev1.ServiceAccount{ObjectMeta: in.newNamespacedMeta()},
		&rbacv1.ClusterRole{ObjectMeta: in.newClusterScopedMeta(), Rules: clusterRules},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: in.newClusterScopedMeta(), Subjects: subjects,
			RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: in.newClusterScopedMeta().Name},
		},
		&rbacv1.Role{ObjectMeta: in.newNamespacedMeta(), Rules: namespaceRules},
		&rbacv1.RoleBinding{
			ObjectMeta: in.newNamespacedMeta(), Subjects: subjects,
			RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: Name},
		},
	}
}

// BuildLookupRules returns the permissions without which admission fails. Each rule has one API group.
func (in *Installation) BuildLookupRules() []rbacv1.PolicyRule {
	listed := slices.DeleteFunc(in.ListLookups(), func(kind validate.Kind) bool { return !kind.List })
	return append(buildRules(in.ListLookups(), "get"), buildRules(listed, "list", "watch")...)
}

func (in *Installation) buildClusterRules() []rbacv1.PolicyRule {
	rules := append(in.BuildLookupRules(), rbacv1.PolicyRule{
		APIGroups: []string{"admissionregistration.k8s.io"}, Verbs: []string{"get"},
		Resources:     []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"},
		ResourceNames: []string{in.newClusterScopedMeta().Name},
	})
	if len(in.ListFallbackClasses()) > 0 {
		rules = append(rules, newRule("storage.k8s.io", "storageclasses", "get"))
	}
	if len(in.Policy.DeclaredKinds()) > 0 {
		rules = append(rules, newRule("apiextensions.k8s.io", "customresourcedefinitions", "list", "watch"))
	}
	if in.NeedsCatalog() {
		rules = append(rules, newRule("apiregistration.k8s.io", "apiservices", "list"))
	}
	if in.Audit {
		rules = append(rules, buildRules(slices.Concat(in.offline.Kinds(), in.offline.Lookups()), "list", "watch")...)
		rules = append(rules, newRule("events.k8s.io", "events", "create", "get", "list", "update"))
	}
	return rules
}

// buildRules makes one rule for each group: a rule grants each of its resources in all of its groups.
func buildRules(kinds []validate.Kind, verbs ...string) (rules []rbacv1.PolicyRule) {
	for _, kind := range kinds {
		i := slices.IndexFunc(rules, func(r rbacv1.PolicyRule) bool { return r.APIGroups[0] == kind.Group })
		if i < 0 {
			rules = append(rules, newRule(kind.Group, kind.Resource, verbs...))
		} else if !slices.Contains(rules[i].Resources, kind.Resource) {
			rules[i].Resources = append(rules[i].Resources, kind.Resource)
		}
	}
	return rules
}

func newRule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}
