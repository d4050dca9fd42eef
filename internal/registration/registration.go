// Package registration builds webhooks that receive what the rules need and, so that an outage blocks as little as it
// can, fail closed only for requests that a rule may deny or patch.
package registration

import (
	"slices"
	"strconv"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/internal/cel"
)

const (
	// maxTotalBytes limits the expressions of the webhooks that fail closed, since kubectl apply copies a configuration
	// into an annotation of at most 256 KiB.
	maxTotalBytes = 64 << 10
	// maxWebhookCount limits the webhooks that fail closed.
	maxWebhookCount = 16
	// warningTimeoutSeconds limits how long a webhook that hangs delays a write which it cannot deny.
	warningTimeoutSeconds = 5
)

// Route describes the requests for one resource that one check must receive. Its conditions are CEL expressions.
type Route struct {
	// Resource has the version "*" if the check reads every version.
	Resource    schema.GroupVersionResource
	Subresource string
	// Filter selects the requests that can have a finding, and Change the updates that can have a new violation.
	Filter, Change string
	// Match selects the requests that the rule matches, and Exemption those of them for which the check only warns.
	// An empty expression is true.
	Match, Exemption string
	// GroupCost is what Match costs for each of the requester's groups.
	GroupCost         int
	NamespaceSelector []metav1.LabelSelectorRequirement
}

// Builder builds the webhooks of one endpoint.
type Builder struct {
	// Template has the webhooks' name and client configuration.
	Template         registrationv1.ValidatingWebhook
	ExemptNamespaces []string
}

// BuildValidating returns the webhooks that fail closed, then one that fails open for all other requests.
func (b *Builder) BuildValidating(routes []Route) []registrationv1.ValidatingWebhook {
	if len(routes) == 0 {
		return nil
	}
	webhooks, enforced := b.buildEnforcing(routes)
	w := b.newWebhook(routes, nil, registrationv1.Ignore,
		registrationv1.MatchCondition{Name: "some-rule-applies", Expression: formatRoutes(routes, false)},
		registrationv1.MatchCondition{Name: "not-enforced", Expression: cel.Not(enforced)},
		registrationv1.MatchCondition{Name: "not-being-deleted", Expression: cel.Not(cel.And(cel.IsUpdate, "has(oldObject.metadata.deletionTimestamp)"))})
	if w.TimeoutSeconds = new(int32(warningTimeoutSeconds)); len(webhooks) > 0 {
		w.Name = "warn." + w.Name
	}
	return append(webhooks, w)
}

// BuildMutating returns the webhooks for routes that patch. They fail closed.
func (b *Builder) BuildMutating(routes []Route) (mutating []registrationv1.MutatingWebhook) {
	webhooks, _ := b.buildEnforcing(routes)
	for _, w := range webhooks {
		mutating = append(mutating, registrationv1.MutatingWebhook{
			Name: w.Name, ClientConfig: w.ClientConfig, Rules: w.Rules, FailurePolicy: w.FailurePolicy, MatchPolicy: w.MatchPolicy,
			NamespaceSelector: w.NamespaceSelector, SideEffects: w.SideEffects, AdmissionReviewVersions: w.AdmissionReviewVersions,
			MatchConditions: w.MatchConditions,
			// A later webhook may add a claim.
			ReinvocationPolicy: new(registrationv1.IfNeededReinvocationPolicy),
		})
	}
	return mutating
}

// buildEnforcing also returns an expression for requests that the webhooks get in every namespace.
func (b *Builder) buildEnforcing(routes []Route) (webhooks []registrationv1.ValidatingWebhook, unselectedExpression string) {
	routes = slices.DeleteFunc(slices.Clone(routes), func(r Route) bool { return r.Exemption == "" })
	// A coarser grouping gives the same results, and only sends more requests.
	for _, mergesValues := range []bool{false, true} {
		if groups := groupBySelector(routes, mergesValues); len(groups) <= maxWebhookCount {
			if webhooks, unselectedExpression = b.buildGroups(groups); len(groups) <= 1 || countExpressionBytes(webhooks) <= maxTotalBytes {
				return webhooks, unselectedExpression
			}
		}
	}
	return b.buildGroups([]selectorGroup{{routes: routes}})
}

func countExpressionBytes(webhooks []registrationv1.ValidatingWebhook) (count int) {
	for _, w := range webhooks {
		for _, c := range w.MatchConditions {
			count += len(c.Expression)
		}
	}
	return count
}

func (b *Builder) buildGroups(groups []selectorGroup) (webhooks []registrationv1.ValidatingWebhook, unselectedExpression string) {
	unselectedExpression = cel.False
	for i, group := range groups {
		expression := formatRoutes(group.routes, true)
		w := b.newWebhook(group.routes, group.selector, registrationv1.Fail,
			registrationv1.MatchCondition{Name: "some-rule-enforces", Expression: expression},
			registrationv1.MatchCondition{Name: "not-sent-already", Expression: cel.Not(unselectedExpression)})
		if i > 0 {
			w.Name = "selector-" + strconv.Itoa(i) + "." + w.Name
		}
		if webhooks = append(webhooks, w); group.selector == nil {
			unselectedExpression = expression
		}
	}
	return webhooks, unselectedExpression
}

// newWebhook never sets an objectSelector: a Scale has no labels.
func (b *Builder) newWebhook(routes []Route, selector []metav1.LabelSelectorRequirement, onFailure registrationv1.FailurePolicyType,
	conditions ...registrationv1.MatchCondition,
) registrationv1.ValidatingWebhook {
	w := *b.Template.DeepCopy()
	w.FailurePolicy, w.MatchPolicy = &onFailure, new(registrationv1.Equivalent)
	w.SideEffects, w.AdmissionReviewVersions = new(registrationv1.SideEffectClassNone), []string{"v1"}
	w.MatchConditions = slices.DeleteFunc(conditions, func(c registrationv1.MatchCondition) bool { return c.Expression == "" })
	for _, route := range routes {
		w.Rules = addResource(w.Rules, &route)
	}
	if len(b.ExemptNamespaces) > 0 {
		selector = append(slices.Clip(selector), metav1.LabelSelectorRequirement{
			Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: slices.Clone(b.ExemptNamespaces),
		})
	}
	if selector != nil {
		w.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: selector}
	}
	return w
}

func addResource(rules []registrationv1.RuleWithOperations, route *Route) []registrationv1.RuleWithOperations {
	group, version := route.Resource.Group, route.Resource.Version
	i := slices.IndexFunc(rules, func(r registrationv1.RuleWithOperations) bool {
		return r.APIGroups[0] == group && r.APIVersions[0] == version
	})
	if i < 0 {
		i, rules = len(rules), append(rules, registrationv1.RuleWithOperations{
			Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update}, APIGroups: []string{group}, APIVersions: []string{version},
		})
	}
	if resource := strings.TrimSuffix(route.Resource.Resource+"/"+route.Subresource, "/"); !slices.Contains(rules[i].Resources, resource) {
		rules[i].Resources = append(rules[i].Resources, resource)
	}
	return rules
}
