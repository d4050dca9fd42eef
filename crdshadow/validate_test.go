package crdshadow_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/crdshadow"
)

const (
	version0   = "groupVersionShadowsBuiltin spec.versions[0].name"
	definition = "definitionShadowsBuiltin spec.group"
	ambiguous  = "warn nameAmbiguous spec.names."
	shadows    = "nameShadowsBuiltin spec.names."
)

type crd = crdshadow.Definition

// fillDefaults fills what a row leaves out from widgets.example.com, which collides with nothing.
func fillDefaults(d *crd) *crd {
	if d == nil {
		return nil
	}
	d.Group, d.Kind, d.Plural = cmp.Or(d.Group, "example.com"), cmp.Or(d.Kind, "Widget"), cmp.Or(d.Plural, "widgets")
	if d.Served == nil {
		d.Served = []string{"v1"}
	}
	return d
}

func newCatalog(t testing.TB, release string) *crdshadow.Catalog {
	t.Helper()
	c, err := crdshadow.Builtins(release)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// formatFindings formats each error as "reason path" and each warning as "warn reason path".
func formatFindings(errs, warnings field.ErrorList) string {
	var b strings.Builder
	for i, list := range []field.ErrorList{errs, warnings} {
		for _, e := range list {
			fmt.Fprintf(&b, "; %s%s %s", []string{"", "warn "}[i], e.Origin, e.Field)
		}
	}
	return strings.TrimPrefix(b.String(), "; ")
}

type table map[string]struct {
	release      string
	old, current *crd
	expected     string
}

// run takes 1.34 where a row has no release. It also checks that the input is not changed, and that an update that
// leaves it as it is passes.
func (rows table) run(t *testing.T) {
	t.Helper()
	for name, tc := range rows {
		t.Run(name, func(t *testing.T) {
			c, current, old := newCatalog(t, cmp.Or(tc.release, "1.34")), fillDefaults(tc.current), fillDefaults(tc.old)
			before := fmt.Sprint(current, old)
			errs, warnings := c.Validate(current, old)
			if got := formatFindings(errs, warnings); got != tc.expected {
				t.Errorf("got      %s\nexpected %s", got, tc.expected)
			}
			if denied, warned := c.Validate(current, current); len(denied) > 0 || len(warned) != len(errs)+len(warnings) {
				t.Errorf("unchanged: got %s", formatFindings(denied, warned))
			}
			if after := fmt.Sprint(current, old); after != before {
				t.Errorf("the input %s became %s", before, after)
			}
		})
	}
}

func TestBuiltinGroups(t *testing.T) {
	table{
		"an ordinary CRD":            {current: &crd{}},
		"a built-in version":         {current: &crd{Group: "networking.k8s.io"}, expected: version0},
		"any other version":          {current: &crd{Group: "networking.k8s.io", Served: []string{"v9"}}, expected: version0},
		"a group that is disabled":   {current: &crd{Group: "internal.apiserver.k8s.io"}, expected: version0},
		"the CRDs' own group":        {current: &crd{Group: "apiextensions.k8s.io"}, expected: version0},
		"the aggregator's group":     {current: &crd{Group: "apiregistration.k8s.io"}, expected: version0},
		"under a built-in group":     {current: &crd{Group: "gateway.networking.k8s.io"}},
		"above a built-in group":     {current: &crd{Group: "k8s.io"}},
		"no version served":          {current: &crd{Group: "networking.k8s.io", Kind: "NetworkPolicy", Categories: []string{"pods"}, Served: []string{""}}},
		"admission is not served":    {current: &crd{Group: "admission.k8s.io"}},
		"apidiscovery is not served": {current: &crd{Group: "apidiscovery.k8s.io"}},
		"extensions is not served":   {current: &crd{Group: "extensions"}},
		"imagepolicy is not served":  {current: &crd{Group: "imagepolicy.k8s.io"}},
		"once per served version": {
			current:  &crd{Group: "networking.k8s.io", Served: []string{"v1", "", "v2"}},
			expected: version0 + "; groupVersionShadowsBuiltin spec.versions[2].name",
		},
	}.run(t)
}

func TestKindsAndResourcesInABuiltinGroup(t *testing.T) {
	const group, kind, listKind = "networking.k8s.io", "; kindShadowsBuiltin spec.names.kind", "; kindShadowsBuiltin spec.names.listKind"
	const resource = "; resourceShadowsBuiltin spec.names.plural"
	table{
		"a whole copy":              {current: &crd{Group: group, Kind: "NetworkPolicy", Plural: "networkpolicies", Singular: "networkpolicy"}, expected: version0 + kind + listKind + resource},
		"a kind at another version": {current: &crd{Group: group, Kind: "Ingress", ListKind: "Widgets", Served: []string{"v9"}}, expected: version0 + kind},
		"a list kind":               {current: &crd{Group: group, ListKind: "IngressList"}, expected: version0 + listKind},
		"a list's kind as the kind": {current: &crd{Group: group, Kind: "IngressList"}, expected: version0 + kind},
		"a plural":                  {current: &crd{Group: group, Plural: "ingresses"}, expected: version0 + resource},
		"another group's names":     {current: &crd{Group: group, Kind: "Lease", Plural: "leases"}, expected: version0 + "; " + ambiguous + "kind; " + ambiguous + "plural"},
	}.run(t)
}

func TestDefinitionNames(t *testing.T) {
	rows := table{}
	add := func(group, expected string) {
		row := rows[group]
		row.current, row.expected = &crd{Group: group}, expected
		rows[group] = row
	}
	for _, root := range []string{"api.k8s.io", "apimachinery.k8s.io", "apiextensions-apiserver.k8s.io", "kube-aggregator.k8s.io"} {
		add(root, definition)
		add("a.b."+root, definition)
		add("my"+root, "")
		add(root+".example.com", "")
	}
	add("api.example.k8s.io", "")
	add("example.api", "")
	rows.run(t)
}

func TestNamesThatKubectlResolvesToTheCRD(t *testing.T) {
	table{
		"a plural that is a short name":      {current: &crd{Plural: "deploy"}, expected: shadows + "plural"},
		"a singular that is a short name":    {current: &crd{Singular: "svc"}, expected: shadows + "singular"},
		"so is the default singular":         {current: &crd{Kind: "Deploy"}, expected: shadows + "singular; " + ambiguous + "kind"},
		"but not beside another singular":    {current: &crd{Kind: "Deploy", Singular: "widget"}, expected: ambiguous + "kind"},
		"a category that is a plural":        {current: &crd{Categories: []string{"all", "pods"}}, expected: shadows + "categories[1]"},
		"a category that is a singular":      {current: &crd{Categories: []string{"pod"}}, expected: shadows + "categories[0]"},
		"a category that is a short name":    {current: &crd{Categories: []string{"po"}}, expected: shadows + "categories[0]"},
		"a short name not served by default": {release: "1.33", current: &crd{Plural: "vac"}, expected: ambiguous + "plural"},
		"the same once it is":                {current: &crd{Plural: "vac"}, expected: shadows + "plural"},
		"a category not served by default":   {current: &crd{Categories: []string{"storageversions"}}, expected: ambiguous + "categories[0]"},
		"ip only warns":                      {current: &crd{Singular: "ip"}, expected: ambiguous + "singular"},
		"quota only warns":                   {current: &crd{Kind: "Quota"}, expected: ambiguous + "kind"},
		"bindings only warns":                {current: &crd{Categories: []string{"bindings"}}, expected: ambiguous + "categories[0]"},
		"limits only warns":                  {current: &crd{Plural: "limits"}, expected: ambiguous + "plural"},
	}.run(t)
}

func TestAdvice(t *testing.T) {
	const later = "warn shadowsOtherRelease spec.group"
	table{
		"Calico's NetworkPolicy":      {current: &crd{Group: "crd.projectcalico.org", Kind: "NetworkPolicy", Plural: "networkpolicies"}, expected: ambiguous + "kind; " + ambiguous + "plural"},
		"Knative's Service":           {current: &crd{Group: "serving.knative.dev", Kind: "Service", Singular: "service", Plural: "services", ShortNames: []string{"ksvc"}, Categories: []string{"all"}}, expected: ambiguous + "kind; " + ambiguous + "plural"},
		"a singular":                  {current: &crd{Singular: "pod"}, expected: ambiguous + "singular"},
		"a singular and a kind":       {current: &crd{Kind: "Node", Singular: "pod"}, expected: ambiguous + "kind; " + ambiguous + "singular"},
		"short names":                 {current: &crd{ShortNames: []string{"w", "po", "pods"}}, expected: ambiguous + "shortNames[1]; " + ambiguous + "shortNames[2]"},
		"a built-in that is disabled": {current: &crd{Kind: "StorageVersion"}, expected: ambiguous + "kind"},
		"a kind in its last release":  {release: "1.30", current: &crd{Kind: "ResourceClass"}, expected: ambiguous + "kind"},
		"and after it":                {release: "1.31", current: &crd{Kind: "ResourceClass"}},
		"a kind before its first":     {release: "1.30", current: &crd{Kind: "LeaseCandidate"}},
		"and in it":                   {release: "1.31", current: &crd{Kind: "LeaseCandidate"}, expected: ambiguous + "kind"},
		"a group that comes later":    {release: "1.36", current: &crd{Group: "lifecycle.k8s.io"}, expected: later},
		"and once it has come":        {release: "1.37", current: &crd{Group: "lifecycle.k8s.io"}, expected: version0},
		"a group that only grows":     {release: "1.30", current: &crd{Group: "admissionregistration.k8s.io"}, expected: version0},
		"a very long kind":            {current: &crd{Kind: strings.Repeat("Pod", 100)}},
		"Gateway API":                 {current: &crd{Group: "gateway.networking.k8s.io", Kind: "Gateway", Plural: "gateways", ShortNames: []string{"gtw"}, Categories: []string{"gateway-api"}}},
		"VolumeSnapshot":              {current: &crd{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot", Plural: "volumesnapshots", ShortNames: []string{"vs"}}},
		"VPA":                         {current: &crd{Group: "autoscaling.k8s.io", Kind: "VerticalPodAutoscaler", Plural: "verticalpodautoscalers", ShortNames: []string{"vpa"}}},
		"Cluster API":                 {current: &crd{Group: "cluster.x-k8s.io", Kind: "Cluster", Plural: "clusters", ShortNames: []string{"cl"}, Categories: []string{"cluster-api"}}},
	}.run(t)
}

func TestUpdates(t *testing.T) {
	const group = "networking.k8s.io"
	table{
		"versions pair by name": {
			old: &crd{Group: group}, current: &crd{Group: group, Served: []string{"v2", "v1"}},
			expected: version0 + "; warn groupVersionShadowsBuiltin spec.versions[1].name",
		},
		"categories pair by name": {
			old: &crd{Categories: []string{"pods"}}, current: &crd{Categories: []string{"nodes", "pods"}},
			expected: shadows + "categories[0]; warn " + shadows + "categories[1]",
		},
		"served for the first time":  {old: &crd{Group: group, Served: []string{""}}, current: &crd{Group: group}, expected: version0},
		"no longer served":           {old: &crd{Group: group}, current: &crd{Group: group, Served: []string{""}}},
		"a name moved to a category": {old: &crd{Singular: "po"}, current: &crd{Categories: []string{"po"}}, expected: shadows + "categories[0]"},
		"a default set explicitly":   {old: &crd{Kind: "Po"}, current: &crd{Kind: "Po", Singular: "po"}, expected: "warn " + shadows + "singular; " + ambiguous + "kind"},
	}.run(t)
}

func TestMessagesGiveActualExpectedAndRemediation(t *testing.T) {
	for reason, tc := range map[string]struct {
		crd        crd
		substrings []string
	}{
		crdshadow.ReasonGroupVersionShadowsBuiltin: {crd{Group: "node.k8s.io"}, []string{`"v1"`, `"node.k8s.io"`, "your own domain"}},
		crdshadow.ReasonKindShadowsBuiltin:         {crd{Group: "node.k8s.io", Kind: "RuntimeClass"}, []string{`"RuntimeClass"`, `"node.k8s.io"`, "your own domain"}},
		crdshadow.ReasonResourceShadowsBuiltin:     {crd{Group: "node.k8s.io", Plural: "runtimeclasses"}, []string{`"runtimeclasses"`, `"node.k8s.io"`, "your own domain"}},
		crdshadow.ReasonDefinitionShadowsBuiltin:   {crd{Group: "core.api.k8s.io"}, []string{`"core.api.k8s.io"`, "OpenAPI", "your own domain"}},
		crdshadow.ReasonNameShadowsBuiltin:         {crd{Plural: "deploy"}, []string{`"deploy"`, "deployments.apps", "rename"}},
		crdshadow.ReasonNameAmbiguous:              {crd{Kind: "Job"}, []string{`"Job"`, "jobs.batch", "group"}},
		crdshadow.ReasonShadowsOtherRelease:        {crd{Group: "lifecycle.k8s.io"}, []string{`"lifecycle.k8s.io"`, "1.37", "your own domain"}},
	} {
		found := slices.Concat(newCatalog(t, "1.34").Validate(fillDefaults(&tc.crd), nil))
		for _, substring := range tc.substrings {
			if !slices.ContainsFunc(found, func(e *field.Error) bool { return e.Origin == reason && strings.Contains(e.Error(), substring) }) {
				t.Errorf("%v has no %s with %q", found, reason, substring)
			}
		}
	}
}

func TestNilInputsAreErrors(t *testing.T) {
	widget := fillDefaults(&crd{})
	for name, tc := range map[string]struct {
		catalog *crdshadow.Catalog
		crd     *crd
	}{
		"no definition":    {newCatalog(t, ""), nil},
		"no catalog":       {nil, widget},
		"an empty catalog": {&crdshadow.Catalog{}, widget},
	} {
		if errs, _ := tc.catalog.Validate(tc.crd, widget); len(errs) != 1 || errs[0].Type != field.ErrorTypeInternal {
			t.Errorf("%s: got %v", name, errs)
		}
	}
}
