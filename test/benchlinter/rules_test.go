package benchlinter

import (
	"strings"
	"testing"

	"golang.stackrox.io/kube-linter/pkg/builtinchecks"
	"golang.stackrox.io/kube-linter/pkg/checkregistry"
	"golang.stackrox.io/kube-linter/pkg/lintcontext"
	_ "golang.stackrox.io/kube-linter/pkg/templates/all" // The built-in checks need their templates.
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubevet/kubevet/affinity"
)

const peerCheck = "no-anti-affinity"

var ruleRows = []struct {
	name             string
	expectedFindings int
	edit             func(*appsv1.Deployment)
}{
	{"affinity passing", 0, func(*appsv1.Deployment) {}},
	{"affinity failing", 1, func(d *appsv1.Deployment) { d.Spec.Template.Labels["app.kubernetes.io/name"] = "cart" }},
	{"affinity failing, wrong topology key", 1, func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution[0].PodAffinityTerm.TopologyKey = "zone"
	}},
	{"affinity failing, no term", 1, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Affinity = nil }},
}

type ruleImplementation struct {
	name          string
	countFindings func() int
}

// bindRules returns kubevet's rule and kube-linter's check, bound to one Deployment after edit.
func bindRules(tb testing.TB, edit func(*appsv1.Deployment)) []ruleImplementation {
	tb.Helper()
	d, registry := new(appsv1.Deployment), checkregistry.New()
	if err := yaml.NewYAMLToJSONDecoder(strings.NewReader(renderApp("checkout", false))).Decode(d); err != nil {
		tb.Fatal(err)
	}
	edit(d)
	if err := builtinchecks.LoadInto(registry); err != nil {
		tb.Fatal(err)
	}
	var rule affinity.Rule
	check, object := registry.Load(peerCheck).Func, lintcontext.Object{K8sObject: d}
	return []ruleImplementation{
		{"kubevet", func() int {
			errs, _ := rule.Validate(affinity.PodsOf(d), nil)
			return len(errs)
		}},
		{"kube-linter", func() int { return len(check(nil, object)) }},
	}
}

func BenchmarkRules(b *testing.B) {
	for _, row := range ruleRows {
		for _, impl := range bindRules(b, row.edit) {
			b.Run(row.name+"/impl="+impl.name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if count := impl.countFindings(); count != row.expectedFindings {
						b.Fatalf("got %d findings, expected %d", count, row.expectedFindings)
					}
				}
			})
		}
	}
}

func TestRules(t *testing.T) {
	for _, row := range ruleRows {
		for _, impl := range bindRules(t, row.edit) {
			if count := impl.countFindings(); count != row.expectedFindings {
				t.Errorf("%s: %s has %d findings, expected %d", row.name, impl.name, count, row.expectedFindings)
			}
		}
	}
}
