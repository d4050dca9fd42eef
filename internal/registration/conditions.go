package registration

import (
	"maps"
	"slices"
	"strconv"

	"github.com/kubevet/kubevet/internal/cel"
)

// maxExpressionBytes keeps two expressions below the 100,000 characters that the API server's CEL parser accepts.
const maxExpressionBytes = 45 << 10

// maxGroupCost keeps an expression below the cost of 1,000,000, at which the API server rejects the write. The request
// of a user with more groups than that allows is sent whatever the rules match.
const maxGroupCost = 800_000

// formatRoutes selects the requests that the routes apply to or, with enforced, those that they may deny. What depends
// on the check is kept apart from what depends on the rule, so that it is not repeated for each rule.
func formatRoutes(routes []Route, enforced bool) string {
	byCheck := formatByResource(routes, func(r *Route) string {
		if enforced {
			return cel.And(r.Filter, cel.Or(cel.Not(cel.IsUpdate), r.Change))
		}
		return r.Filter
	})
	routesByMatch, groupCost := map[string][]Route{}, 0
	for _, r := range routes {
		if routesByMatch[r.Match] == nil {
			groupCost += r.GroupCost
		}
		routesByMatch[r.Match] = append(routesByMatch[r.Match], r)
	}
	byRule := formatFactored(routesByMatch, func(routes []Route) string {
		return formatByResource(routes, func(r *Route) string {
			if enforced {
				return cel.Not(r.Exemption)
			}
			return ""
		})
	})
	if len(byRule) > maxExpressionBytes {
		// The webhook then gives the same results, and only sees more requests.
		return byCheck
	}
	if groupCost > 0 {
		byRule = cel.Or(cel.Groups+".size() > "+strconv.Itoa(maxGroupCost/groupCost), byRule)
	}
	return cel.And(byCheck, byRule)
}

// formatByResource is true if the condition of some route for the request's resource holds.
func formatByResource(routes []Route, getCondition func(*Route) string) string {
	resourcesByCondition := map[string][]string{}
	for i := range routes {
		r := &routes[i]
		condition := getCondition(r)
		resourcesByCondition[condition] = append(resourcesByCondition[condition], r.Resource.Group+"/"+r.Resource.Resource+"/"+r.Subresource)
	}
	return formatFactored(resourcesByCondition, func(resources []string) string {
		return cel.In(cel.Resource, slices.Compact(slices.Sorted(slices.Values(resources))))
	})
}

// formatFactored is true if, for some entry of scopes, both its key and formatScope of its value hold. Keys with equal
// scopes share one copy of that expression.
func formatFactored[T any](scopes map[string]T, formatScope func(T) string) string {
	conditionsByScope := map[string][]string{}
	for _, condition := range slices.Sorted(maps.Keys(scopes)) {
		scope := formatScope(scopes[condition])
		conditionsByScope[scope] = append(conditionsByScope[scope], condition)
	}
	var clauses []string
	for _, scope := range slices.Sorted(maps.Keys(conditionsByScope)) {
		clauses = append(clauses, cel.And(scope, cel.Or(conditionsByScope[scope]...)))
	}
	return cel.Or(clauses...)
}
