package affinity_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubevet/kubevet/affinity"
)

// Members of terms and constraints, in YAML.
const (
	onHost         = "topologyKey: kubernetes.io/hostname"
	onZone         = "topologyKey: topology.kubernetes.io/zone"
	ownLabels      = "labelSelector: {matchLabels: {app: web}}"
	otherLabels    = "labelSelector: {matchLabels: {app: db}}"
	invalidLabels  = "labelSelector: {matchLabels: {app: not valid}}"
	doNotSchedule  = "whenUnsatisfiable: DoNotSchedule"
	scheduleAnyway = "whenUnsatisfiable: ScheduleAnyway, maxSkew: 1"
)

const (
	hashLabel     = "pod-template-hash"
	revisionLabel = "controller-revision-hash"
	nameLabel     = "statefulset.kubernetes.io/pod-name"
	indexLabel    = "apps.kubernetes.io/pod-index"
)

func formatExpression(key, operator, values string) string {
	return "{matchExpressions: [{key: '" + key + "', operator: " + operator + ", values: [" + values + "]}]}"
}

func parseYAML[T any](members ...string) (value T) {
	if err := yaml.UnmarshalStrict([]byte("{"+strings.Join(members, ", ")+"}"), &value); err != nil {
		panic(err)
	}
	return value
}

type edit func(*affinity.Pods)

// newPods returns three replicas of Deployment web in namespace shop, labelled app=web and tier=front, then edited.
func newPods(edits ...edit) *affinity.Pods {
	p := &affinity.Pods{
		Template: &corev1.PodTemplateSpec{Labels: map[string]string{"app": "web", "tier": "front"}},
		Replicas: 3, Namespace: "shop", ControllerKind: "Deployment", Name: "web",
	}
	for _, apply := range edits {
		apply(p)
	}
	return p
}

func ensureAntiAffinity(p *affinity.Pods) *corev1.PodAntiAffinity {
	if p.Template.Spec.Affinity == nil {
		p.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{}}
	}
	return p.Template.Spec.Affinity.PodAntiAffinity
}

func withRequiredTerm(members ...string) edit {
	return func(p *affinity.Pods) {
		terms := &ensureAntiAffinity(p).RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, parseYAML[corev1.PodAffinityTerm](members...))
	}
}

func withPreferredTerm(members ...string) edit {
	return func(p *affinity.Pods) {
		terms := &ensureAntiAffinity(p).PreferredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, corev1.WeightedPodAffinityTerm{Weight: 1, PodAffinityTerm: parseYAML[corev1.PodAffinityTerm](members...)})
	}
}

func withConstraint(members ...string) edit {
	return func(p *affinity.Pods) {
		all := &p.Template.Spec.TopologySpreadConstraints
		*all = append(*all, parseYAML[corev1.TopologySpreadConstraint](members...))
	}
}

// withPodSpec replaces the pod spec, so it comes before any term.
func withPodSpec(members ...string) edit {
	return func(p *affinity.Pods) { p.Template.Spec = parseYAML[corev1.PodSpec](members...) }
}

func withReplicas(n int32) edit { return func(p *affinity.Pods) { p.Replicas = n } }
func withKind(name string) edit { return func(p *affinity.Pods) { p.ControllerKind = name } }
func withLabel(key, value string) edit {
	return func(p *affinity.Pods) { p.Template.Labels[key] = value }
}
func withoutNamespace(p *affinity.Pods) { p.Namespace = "" }
func withFirstOrdinal(n int32) edit     { return func(p *affinity.Pods) { p.FirstOrdinal = n } }

func withStrategy(members ...string) edit {
	return func(p *affinity.Pods) { p.Strategy = new(parseYAML[appsv1.DeploymentStrategy](members...)) }
}

func withNamespaceLabels(members ...string) edit {
	return func(p *affinity.Pods) { p.NamespaceLabels = parseYAML[map[string]string](members...) }
}

var (
	statefulSet = withKind("StatefulSet")
	validTerm   = withRequiredTerm(ownLabels, onHost)
	hostPort    = withPodSpec("containers: [{name: a}, {ports: [{containerPort: 80}, {containerPort: 81, hostPort: 81}]}]")

	abbreviate = strings.NewReplacer(
		"spec.template.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution", "required",
		"spec.template.spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution", "preferred",
		"spec.template.spec.affinity.podAntiAffinity", "podAntiAffinity",
		"spec.template.spec.topologySpreadConstraints", "constraints",
	)
)

// formatFindings formats each error as "reason path" and each warning as "warn reason path", with the long paths abbreviated.
func formatFindings(errs, warnings field.ErrorList) string {
	var lines []string
	for _, e := range errs {
		lines = append(lines, e.Origin+" "+e.Field)
	}
	for _, e := range warnings {
		lines = append(lines, "warn "+e.Origin+" "+e.Field)
	}
	slices.Sort(lines)
	return abbreviate.Replace(strings.Join(lines, "; "))
}

type row struct {
	rule      affinity.Rule
	old, pods *affinity.Pods
	expected  string
}

type table map[string]row

// run also checks the invariants of any input: it is not changed, and an update that leaves it as it is
// passes.
func (rows table) run(t *testing.T) {
	t.Helper()
	for name, tc := range rows {
		t.Run(name, func(t *testing.T) {
			before := marshalInputs(tc.rule, tc.pods, tc.old)
			if got := formatFindings(tc.rule.Validate(tc.pods, tc.old)); got != tc.expected {
				t.Errorf("got      %s\nexpected %s", got, tc.expected)
			}
			onCreate, advice := tc.rule.Validate(tc.pods, nil)
			if got, expected := formatFindings(tc.rule.Validate(tc.pods, tc.pods)), formatFindings(nil, append(onCreate, advice...)); got != expected {
				t.Errorf("unchanged:\ngot      %s\nexpected %s", got, expected)
			}
			tc.rule.ValidateResize(tc.pods, 1, 9)
			if after := marshalInputs(tc.rule, tc.pods, tc.old); after != before {
				t.Errorf("the input\n%s\nbecame\n%s", before, after)
			}
		})
	}
}

func marshalInputs(values ...any) string {
	data, err := json.Marshal(values)
	if err != nil {
		panic(err)
	}
	return string(data)
}
