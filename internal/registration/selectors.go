package registration

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// selectorGroup is the routes of one webhook. A match condition cannot read a Namespace's labels, so each namespace
// selector needs a webhook of its own.
type selectorGroup struct {
	selector []metav1.LabelSelectorRequirement
	routes   []Route
}

// groupBySelector returns the group with no selector first. With mergesValues, selectors that differ only in the values
// of a single In requirement, as those of tenants do, share a group with all their values.
func groupBySelector(routes []Route, mergesValues bool) (groups []selectorGroup) {
	routesByKey := map[string][]Route{}
	for _, r := range routes {
		var key string
		if mergesValues && isSingleIn(r.NamespaceSelector) {
			key = r.NamespaceSelector[0].Key
		} else if r.NamespaceSelector != nil {
			key = fmt.Sprintf("%q", r.NamespaceSelector)
		}
		routesByKey[key] = append(routesByKey[key], r)
	}
	for _, key := range slices.Sorted(maps.Keys(routesByKey)) {
		group := selectorGroup{slices.Clone(routesByKey[key][0].NamespaceSelector), routesByKey[key]}
		if isSingleIn(group.selector) {
			var values []string
			for _, r := range group.routes {
				values = append(values, r.NamespaceSelector[0].Values...)
			}
			group.selector[0].Values = slices.Compact(slices.Sorted(slices.Values(values)))
		}
		groups = append(groups, group)
	}
	return groups
}

func isSingleIn(selector []metav1.LabelSelectorRequirement) bool {
	return len(selector) == 1 && selector[0].Operator == metav1.LabelSelectorOpIn
}
