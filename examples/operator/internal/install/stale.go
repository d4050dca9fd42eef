package install

import (
	"context"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/validate"
)

// webhookScope is the fields of a validating or mutating webhook that derive from the policy. The others derive from the
// flags of the registration command, which the server does not know.
type webhookScope struct {
	Rules             []registrationv1.RuleWithOperations `json:"rules"`
	MatchConditions   []registrationv1.MatchCondition     `json:"matchConditions"`
	FailurePolicy     registrationv1.FailurePolicyType    `json:"failurePolicy"`
	NamespaceSelector metav1.LabelSelector                `json:"namespaceSelector"`
}

// FindStaleConfigurations returns the kind and name of each webhook configuration in cluster that does not have exactly the
// webhooks of the policy and its alternate. A missing configuration has none.
func (in *Installation) FindStaleConfigurations(ctx context.Context, cluster validate.Cluster) (stale []string, err error) {
	mutating, validating := in.buildConfigurations(nil, func(string) (unused registrationv1.WebhookClientConfig) { return unused })
	for _, configuration := range []runtime.Object{mutating, validating} {
		expected, err := in.readWebhookScopes(configuration)
		if err != nil {
			return nil, err
		}
		var actual []webhookScope
		gvk := configuration.GetObjectKind().GroupVersionKind()
		stored, err := cluster.Get(ctx, gvk, "", mutating.Name)
		if err == nil {
			actual, err = in.readWebhookScopes(stored)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if !slices.EqualFunc(actual, expected, func(a, b webhookScope) bool { return equality.Semantic.DeepEqual(a, b) }) {
			stale = append(stale, gvk.Kind+" "+mutating.Name)
		}
	}
	return stale, nil
}

func (in *Installation) readWebhookScopes(configuration runtime.Object) ([]webhookScope, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(configuration)
	if err != nil {
		return nil, err
	}
	var decoded struct {
		Webhooks []webhookScope `json:"webhooks"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &decoded); err != nil {
		return nil, err
	}
	for index := range decoded.Webhooks {
		webhook := &decoded.Webhooks[index]
		webhook.NamespaceSelector.MatchExpressions = in.trimExemptions(webhook.NamespaceSelector.MatchExpressions)
		for i := range webhook.Rules {
			if webhook.Rules[i].Scope == nil {
				webhook.Rules[i].Scope = new(registrationv1.AllScopes) // The API server's default.
			}
		}
	}
	return decoded.Webhooks, nil
}

// trimExemptions returns the requirements that derive from the policy. They precede the one for the exempt namespaces,
// after which a managed control plane may append its own.
func (in *Installation) trimExemptions(requirements []metav1.LabelSelectorRequirement) []metav1.LabelSelectorRequirement {
	for i, r := range slices.Backward(requirements) {
		if r.Key == corev1.LabelMetadataName && r.Operator == metav1.LabelSelectorOpNotIn && slices.Contains(r.Values, in.Namespace) {
			return requirements[:i]
		}
	}
	return requirements
}
