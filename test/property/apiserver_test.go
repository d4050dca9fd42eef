package property

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"
	"pgregory.net/rapid"

	"github.com/kubevet/kubevet/validate"
)

// dispatcher selects the webhooks for a request with the API server's own rule matcher and CEL environment.
type dispatcher struct {
	validating, mutating []registrationv1.ValidatingWebhook
	// matchers has the compiled form of each expression.
	matchers map[string]matchconditions.Matcher
}

var conditionCompiler = cel.NewConditionCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))

func newDispatcher(t rapid.TB, v *validate.Validator, exemptNamespaces []string) *dispatcher {
	endpoint := validate.Endpoint{Name: "kubevet.example.com", ExemptNamespaces: exemptNamespaces}
	d := &dispatcher{validating: v.ValidatingWebhookConfiguration(endpoint).Webhooks, matchers: map[string]matchconditions.Matcher{}}
	for _, w := range v.MutatingWebhookConfiguration(endpoint).Webhooks {
		d.mutating = append(d.mutating, registrationv1.ValidatingWebhook{
			Name: w.Name, Rules: w.Rules, FailurePolicy: w.FailurePolicy, NamespaceSelector: w.NamespaceSelector,
			ObjectSelector: w.ObjectSelector, MatchConditions: w.MatchConditions,
		})
	}
	for _, w := range slices.Concat(d.validating, d.mutating) {
		if w.ObjectSelector != nil {
			t.Fatalf("%s has an objectSelector, which no Scale matches", w.Name)
		}
	}
	return d
}

// dispatch says which types of webhook receive a request.
type dispatch struct{ isValidated, isEnforced, isMutated bool }

func (d dispatch) failsClosed() bool { return d.isEnforced || d.isMutated }

func (d *dispatcher) dispatchRequest(t rapid.TB, req *admissionv1.AdmissionRequest, namespaceLabels labels.Set) (result dispatch) {
	attributes := newAttributes(req)
	for _, w := range d.validating {
		if d.isReceived(t, &w, attributes, namespaceLabels) {
			result.isValidated, result.isEnforced = true, result.isEnforced || *w.FailurePolicy == registrationv1.Fail
		}
	}
	for _, w := range d.mutating {
		if d.isReceived(t, &w, attributes, namespaceLabels) && *w.FailurePolicy == registrationv1.Fail {
			result.isMutated = true
		}
	}
	return result
}

func newAttributes(req *admissionv1.AdmissionRequest) *admission.VersionedAttributes {
	obj, old, gvk := parseObject(req.Object.Raw), runtime.Object(nil), schema.GroupVersionKind(req.Kind)
	if req.Operation == admissionv1.Update {
		old = parseObject(req.OldObject.Raw)
	}
	return &admission.VersionedAttributes{
		Attributes: admission.NewAttributesRecord(obj, old, gvk, req.Namespace, req.Name, schema.GroupVersionResource(req.Resource), req.SubResource,
			admission.Operation(req.Operation), nil, false, &user.DefaultInfo{Name: req.UserInfo.Username, Groups: req.UserInfo.Groups}),
		VersionedKind: gvk, VersionedObject: admission.NewLazyObject(obj), VersionedOldObject: admission.NewLazyObject(old),
	}
}

// isReceived evaluates each condition alone, because a false one would hide the error of another.
func (d *dispatcher) isReceived(t rapid.TB, w *registrationv1.ValidatingWebhook, attributes *admission.VersionedAttributes, namespaceLabels labels.Set) bool {
	if !slices.ContainsFunc(w.Rules, func(r registrationv1.RuleWithOperations) bool {
		return (&rules.Matcher{Rule: r, Attr: attributes.Attributes}).Matches()
	}) || w.NamespaceSelector != nil && attributes.GetNamespace() != "" && !matchesSelector(w.NamespaceSelector, namespaceLabels) {
		return false
	}
	isReceived := true
	for _, c := range w.MatchConditions {
		if d.matchers[c.Expression] == nil {
			compiled := conditionCompiler.CompileCondition([]cel.ExpressionAccessor{new(matchconditions.MatchCondition(c))},
				cel.OptionalVariableDeclarations{HasAuthorizer: true}, environment.NewExpressions)
			d.matchers[c.Expression] = matchconditions.NewMatcher(compiled, new(registrationv1.Fail), "webhook", "validate", w.Name)
		}
		result := d.matchers[c.Expression].Match(context.Background(), attributes, nil, nil)
		if result.Error != nil {
			t.Fatalf("%s of %s: %s", c.Name, w.Name, strings.Replace(result.Error.Error(), c.Expression, "...", 1))
		}
		isReceived = isReceived && result.Matches
	}
	return isReceived
}

// matchesSelector is true for a nil selector, as in a webhook and in a rule's match.
func matchesSelector(selector *metav1.LabelSelector, set labels.Set) bool {
	return selector == nil || must(metav1.LabelSelectorAsSelector(selector)).Matches(set)
}
