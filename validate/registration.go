package validate

import (
	"cmp"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/kubevet/kubevet/internal/cel"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/registration"
)

// Endpoint says where the API server finds one of the handlers.
type Endpoint struct {
	// Name names the configuration and its first webhook; any others have a prefix. It needs three segments, as in
	// "kubevet.example.com".
	Name         string
	ClientConfig registrationv1.WebhookClientConfig
	// ExemptNamespaces are never sent to the webhook. Name the webhook's own, so that its Deployment can be fixed
	// while it is down.
	ExemptNamespaces []string
}

func (e *Endpoint) newBuilder() *registration.Builder {
	return &registration.Builder{Template: registrationv1.ValidatingWebhook{Name: e.Name, ClientConfig: e.ClientConfig}, ExemptNamespaces: e.ExemptNamespaces}
}

// ValidatingWebhookConfiguration registers [Validator.AdmitHandler] for every resource and subresource that the
// policy covers.
//
// So that an outage blocks as little as it can, only a request that may be denied goes to a webhook that fails closed.
// A request that can only get a warning goes to the last webhook, which fails open: one that no rule with action deny
// matches, an exempt controller's write, or an update that changes no validated field.
func (v *Validator) ValidatingWebhookConfiguration(endpoint Endpoint) *registrationv1.ValidatingWebhookConfiguration {
	return &registrationv1.ValidatingWebhookConfiguration{
		APIVersion: registrationv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration", Name: endpoint.Name,
		Webhooks: endpoint.newBuilder().BuildValidating(v.listRoutes(false)),
	}
}

// MutatingWebhookConfiguration registers [Validator.MutateHandler] for the resources that a fallback class may
// rewrite, and for the HorizontalPodAutoscaler controller's writes to /scale. It fails closed, and has no webhook if
// the policy mutates nothing.
func (v *Validator) MutatingWebhookConfiguration(endpoint Endpoint) *registrationv1.MutatingWebhookConfiguration {
	return &registrationv1.MutatingWebhookConfiguration{
		APIVersion: registrationv1.SchemeGroupVersion.String(), Kind: "MutatingWebhookConfiguration", Name: endpoint.Name,
		Webhooks: endpoint.newBuilder().BuildMutating(v.listRoutes(true)),
	}
}

func (v *Validator) listRoutes(isMutating bool) (routes []registration.Route) {
	for _, k := range v.listKinds() {
		for _, b := range k.objectRules {
			routes = append(routes, v.listRuleRoutes(k, &b, isMutating)...)
		}
	}
	return routes
}

func (v *Validator) listRuleRoutes(k *kindRules, b *binding, isMutating bool) (routes []registration.Route) {
	base := registration.Route{
		Resource: k.GroupResource().WithVersion(cmp.Or(k.version, "*")), NamespaceSelector: b.NamespaceSelector.ListRequirements(),
		Match: b.FormatRequestCEL(), GroupCost: b.GroupCost, Exemption: cel.False,
	}
	add := func(route registration.Route, subresource string) {
		if route.Subresource = subresource; !b.enforces() {
			route.Exemption = ""
		}
		routes = append(routes, route)
	}
	change := formatChange(k.getReader(0))
	for _, c := range b.checks {
		needs, route, scaleRoute := c.getRequirements(k.Kind), base, base
		route.Filter, route.Change, route.Exemption = needs.filter, cmp.Or(needs.change, change), v.formatExemption(b.rule, c, k.Kind)
		if k.Kind == kind.ReplicaSet {
			route.Filter = cel.And(route.Filter, cel.Not(cel.In(cel.Username, v.replicaSetControllers)))
		}
		scaleRoute.Match = cel.And(base.Match, b.FormatNameCEL(objectNameCEL))
		if route.Match = scaleRoute.Match; b.ObjectSelector != nil {
			route.Match = cel.And(route.Match, b.ObjectSelector.FormatCEL())
		}
		if !isMutating || needs.mutatesObject {
			add(route, "")
		}
		if isMutating {
			scaleRoute.Filter = cel.In(cel.Username, needs.scaleMutators)
		}
		if needs.scale && scaleRoute.Filter != cel.False {
			add(scaleRoute, "scale")
		}
		if route.Filter = route.Change; needs.status && !isMutating {
			add(route, "status")
		}
	}
	if k.Autoscaler != nil && !isMutating {
		base.Change, base.Match = change, cel.And(base.Match, v.formatTargetMatch(b.rule, k.Kind))
		add(base, "")
	}
	return routes
}

// objectNameCEL is the CEL form of getMatchedName. A mutating webhook is called before a name is generated.
var objectNameCEL = "(" + cel.Name + " != '' ? request.name : object.?metadata.?generateName.orValue('') + " + cel.Quote(generatedSuffix) + ")"

// formatTargetMatch selects the autoscalers whose target r matches by name and kind, in any API group.
func (v *Validator) formatTargetMatch(r *rule, autoscaler *kind.Kind) string {
	selectField := func(name string) string {
		return cel.SelectString("object", autoscaler.Autoscaler.TargetRef.Join(name).Pattern...)
	}
	expression := r.FormatNameCEL(selectField("name"))
	if len(r.kinds)+len(r.excludedKinds) == 0 {
		return expression
	}
	var kindNames []string
	for _, target := range v.kinds {
		if r.matchesKind(target.Kind, autoscaler) && len(target.autoscalerRules) > 0 {
			if kindNames = append(kindNames, target.Kind.Kind); target.Kind.Kind == autoscaler.Autoscaler.DefaultTarget.Kind {
				kindNames = append(kindNames, "")
			}
		}
	}
	return cel.And(expression, cel.InIgnoringCase(selectField("kind"), kindNames))
}

// listSpecFields returns spec, and any other top-level field but metadata from which reader reads.
func listSpecFields(reader *object.Reader) []string {
	fields := []string{"spec"}
	for _, path := range reader.Paths {
		if !slices.Contains(fields, path[0]) && path[0] != "metadata" {
			fields = append(fields, path[0])
		}
	}
	return fields
}

// formatChange selects the updates that change a field that reader reads. If a custom kind declares a path in its
// metadata, only that member of it counts, so that finalizers and owner references do not.
func formatChange(reader *object.Reader) string {
	var changes []string
	for _, name := range listSpecFields(reader) {
		changes = append(changes, cel.Changes(name))
	}
	for _, path := range reader.Paths {
		if path[0] == "metadata" && reader.Kind.Declared {
			length := 1
			if len(path) > 1 && !fieldpath.IsWildcard(path[1]) {
				length = 2
			}
			changes = append(changes, cel.Changes(path[:length]...))
		}
	}
	return cel.Or(changes...)
}
