package validatetest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/validate"
	"github.com/kubevet/kubevet/validate/validatetest"
)

const policyFile = `
rules:
- match: {excludedUsers: [admin], excludedGroups: [admins], namespaceSelector: {matchLabels: {tenant: a}}}
  replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}
- match: {kinds: [PersistentVolumeClaim]}
  storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}
- match: {names: [audited]}
  action: audit
  antiAffinity: {}
customKinds: [{group: example.com, kind: Cactus, resource: cacti, replicasPath: spec.size}]
`

var (
	policy     = validatetest.Policy(policyFile)
	tenantA    = []runtime.Object{&corev1.Namespace{Name: "shop", Labels: map[string]string{"tenant": "a"}}}
	outOfRange = []string{"replicasOutOfRange spec.replicas"}
	rewritten  = []string{"storageClassRewritten spec.storageClassName"}
)

func newDeployment(name string, replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{Namespace: "shop", Name: name, Spec: appsv1.DeploymentSpec{Replicas: &replicas}}
}

func newClaim(class string) runtime.Object {
	return validatetest.YAML("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: {storageClassName: " + class + "}}")
}

func TestRunPasses(t *testing.T) {
	large := newDeployment("web", 9)
	cactus := validatetest.YAML("---\napiVersion: example.com/v1\nkind: Cactus\nspec: {size: 1}\n")
	validatetest.Run(t, policy, []validatetest.Case{
		{Name: "valid", Request: validatetest.Create(newDeployment("web", 3)), Cluster: tenantA},
		{Name: "create", Request: validatetest.Create(large), Cluster: tenantA, Denials: outOfRange},
		{Name: "update", Request: validatetest.Update(large, newDeployment("web", 7)), Warnings: outOfRange},
		{Name: "scale", Request: validatetest.Scale(large, 3, 0), Denials: outOfRange},
		{Name: "irregular plural", Request: validatetest.Scale(cactus, 1, 9), Denials: outOfRange},
		{Name: "clamp", Request: validatetest.Scale(large, 3, 9).By("system:kube-controller-manager"), Cluster: tenantA, Rewrites: []string{"replicasClamped spec.replicas"}},
		{Name: "rewrite", Request: validatetest.Create(newClaim("fast")), Rewrites: rewritten, Patched: newClaim("cheap")},
		{Name: "scale reads its parent", Request: validatetest.Scale(newDeployment("audited", 1), 1, 3), Audits: []string{"spreadMissing spec.template.spec.affinity.podAntiAffinity"}},
		{Name: "other tenant", Request: validatetest.Create(large), Cluster: []runtime.Object{&corev1.Namespace{Name: "shop"}}, Unmatched: true},
		{Name: "excluded user", Request: validatetest.Create(large).By("admin"), Unmatched: true},
		{Name: "excluded group", Request: validatetest.Create(large).By("alice", "admins"), Unmatched: true},
		{Name: "unreadable", Request: validatetest.Create(newClaim("[]")), Error: "cannot read"},
	})
	if large.Kind != "" {
		t.Error("Run modified its input")
	}
}

type failureRecorder struct {
	testing.TB
	failures []string
}

func (r *failureRecorder) Error(args ...any) { r.failures = append(r.failures, fmt.Sprint(args...)) }

func (r *failureRecorder) Errorf(format string, args ...any) { r.Error(fmt.Sprintf(format, args...)) }

func TestRunCaseFails(t *testing.T) {
	small, large := validatetest.Create(newDeployment("web", 3)), validatetest.Create(newDeployment("web", 9))
	fast := validatetest.Create(newClaim("fast"))
	withFailingCluster := validate.WithCluster(validate.ClusterFunc(func(context.Context, schema.GroupVersionKind, string, string) (runtime.Object, error) {
		return nil, errors.New("connection refused")
	}))
	for name, tc := range map[string]struct {
		newValidator validatetest.Constructor
		c            validatetest.Case
		expected     string
	}{
		"unexpected denial":  {policy, validatetest.Case{Request: large}, "must be 1 to 4"},
		"missing denial":     {policy, validatetest.Case{Request: small, Denials: outOfRange}, "findings differ"},
		"wrong field":        {policy, validatetest.Case{Request: large, Denials: []string{"replicasOutOfRange spec.size"}}, "findings differ"},
		"wrong severity":     {policy, validatetest.Case{Request: large, Warnings: outOfRange}, "findings differ"},
		"unexpected audit":   {policy, validatetest.Case{Request: validatetest.Create(newDeployment("audited", 3))}, "spreadMissing"},
		"unexpected rewrite": {policy, validatetest.Case{Request: fast}, "storageClassRewritten"},
		"wrong patch":        {policy, validatetest.Case{Request: fast, Rewrites: rewritten, Patched: newClaim("slow")}, "patched object differs"},
		"no rule matches":    {policy, validatetest.Case{Request: validatetest.Create(&corev1.Service{})}, "no rule matches"},
		"a rule matches":     {policy, validatetest.Case{Request: small, Unmatched: true}, "expected no rule"},
		"unexpected error":   {validatetest.Policy(policyFile, withFailingCluster), validatetest.Case{Request: large}, "connection refused"},
		"missing error":      {policy, validatetest.Case{Request: small, Error: "refused"}, "expected an error"},
		"diagnostic":         {validatetest.Policy("rules: []"), validatetest.Case{Request: small, Unmatched: true}, "policy diagnostic: rules"},
		"invalid policy":     {validatetest.Policy("rule: []"), validatetest.Case{Request: small}, "invalid policy"},
		"nil constructor":    {nil, validatetest.Case{Request: small}, "Constructor is nil"},
		"dropped options":    {func(...validate.Option) (*validate.Validator, error) { return policy() }, validatetest.Case{Request: small}, "must pass its options"},
		"no request":         {policy, validatetest.Case{}, "use Create"},
		"nil object":         {policy, validatetest.Case{Request: validatetest.Create(nil)}, "invalid Request"},
		"nil old object":     {policy, validatetest.Case{Request: validatetest.Update(nil, newClaim("slow"))}, "the old object"},
		"nil cluster object": {policy, validatetest.Case{Request: small, Cluster: []runtime.Object{nil}}, "invalid Cluster"},
		"invalid manifest":   {policy, validatetest.Case{Request: validatetest.Create(newClaim("["))}, "invalid manifest"},
		"two documents":      {policy, validatetest.Case{Request: validatetest.Create(validatetest.YAML("kind: A\n---\nkind: B"))}, "exactly one document"},
	} {
		recorder := &failureRecorder{TB: t}
		if validatetest.RunCase(recorder, tc.newValidator, tc.c); len(recorder.failures) != 1 || !strings.Contains(recorder.failures[0], tc.expected) {
			t.Errorf("%s: expected one failure with %q, got %q", name, tc.expected, recorder.failures)
		}
	}
}
