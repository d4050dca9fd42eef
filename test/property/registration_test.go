package property

import (
	"encoding/json"
	"flag"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"

	"github.com/kubevet/kubevet/validate"
)

// requestsPerPolicy spreads the cost of compiling a policy's conditions.
const requestsPerPolicy = 16

// installation is a registered policy, and the API server's view of the namespace that the requests name.
type installation struct {
	*dispatcher
	policy          validate.Policy
	validator       *validate.Validator
	namespaceLabels labels.Set
}

// The assertions share one test, with a fifth of the usual cases, because compiling the conditions is slow.
func TestRegistrationAgreesWithTheValidator(t *testing.T) {
	checks := flag.Lookup("rapid.checks").Value.String()
	utilruntime.Must(flag.Set("rapid.checks", strconv.Itoa(max(1, must(strconv.Atoi(checks))/5))))
	t.Cleanup(func() { utilruntime.Must(flag.Set("rapid.checks", checks)) })
	checkProperty(t, "some request is denied or patched", func(t *rapid.T) (isEnforced bool) {
		k := drawKind(t, isAnyKind)
		first := drawObject(t, k)
		in := drawInstallation(t, first)
		for i := range requestsPerPolicy {
			d := first
			if i%2 == 1 {
				d = drawObject(t, k)
				d.meta.Namespace = first.meta.Namespace
			}
			if i%4 == 3 {
				// Otherwise an owner and its controller are rarely drawn together.
				d.meta.OwnerReferences = newOwners("example.com/v1", drawOneOf(t, "owner", "Rollout", "Search", "Autoscaler"))
			}
			req := drawRequest(t, d)
			if i%4 == 3 {
				req.UserInfo.Username = drawOneOf(t, "controller", "search-controller", "rollout-controller", "autoscaler-controller")
			}
			if req.Operation == admissionv1.Create && drawOneIn(t, 4, "generated name") {
				req.Name = ""
				editObject(&req.Object, func(obj *unstructured.Unstructured) { obj.SetName(""); obj.SetGenerateName(d.meta.Name) })
			}
			isEnforced = in.verifyRequest(t, d, req) || isEnforced
			in.verifyIncompleteRequest(t, req)
		}
		in.verifyDeletion(t, first)
		return isEnforced
	})
}

func drawInstallation(t *rapid.T, d *testObject) *installation {
	in := &installation{namespaceLabels: labels.Merge(labels.Set{corev1.LabelMetadataName: d.meta.Namespace},
		drawOneOf(t, "namespace labels", labels.Set{"env": "prod"}, labels.Set{"env": "test"}, nil))}
	in.policy = drawPolicy(t, d.kind, true)
	for i := range in.policy.Rules {
		in.policy.Rules[i].Match = drawMatch(t, d.kind, 6)
	}
	// The Namespace is always readable: while its labels are unknown, the validator applies more rules than the API server.
	cluster := drawAvailableCluster(t, d)
	cluster = drawOneOf(t, "cluster", cluster, newFailingCluster(cluster, []string{"web", "db", "cheap", "slow"}), newFailingCluster(cluster, nil))
	in.validator = compilePolicy(t, in.policy, clusterWithNamespace{cluster.(listingCluster), &corev1.Namespace{Name: d.meta.Namespace, Labels: in.namespaceLabels}})
	in.dispatcher = newDispatcher(t, in.validator, drawOptional(t, 2, "exempt namespaces", []string{"kubevet"}))
	return in
}

func editObject(raw *runtime.RawExtension, edit func(*unstructured.Unstructured)) {
	obj := parseObject(raw.Raw)
	edit(obj)
	raw.Raw = must(json.Marshal(obj.Object))
}

// verifyRequest reports whether the validator blocks or changes the write.
func (in *installation) verifyRequest(t *rapid.T, d *testObject, req *admissionv1.AdmissionRequest) bool {
	admitted, mutated := in.validator.Admit(t.Context(), req), in.validator.Mutate(t.Context(), req)
	sent := in.dispatchRequest(t, req, in.namespaceLabels)
	// An unchanged class gives the same warnings at each of the frequent writes of a pod or of a claim's status.
	isWarningOptional := req.Operation == admissionv1.Update && d.kind.Kind == "Pod" || req.SubResource == "status"
	switch {
	case !admitted.Allowed && !sent.isEnforced:
		t.Fatalf("no webhook that fails closed receives a request that Admit rejects: %v", admitted)
	case mutated.Patch != nil && !sent.isMutated, !mutated.Allowed && !sent.failsClosed():
		t.Fatalf("no webhook that fails closed receives a request that Mutate patches or rejects: %v", mutated)
	case len(admitted.Warnings)+len(admitted.AuditAnnotations) > 0 && !sent.isValidated && !isWarningOptional:
		t.Fatalf("no webhook receives a request with findings: %v", admitted)
	case sent.failsClosed() && !slices.ContainsFunc(in.policy.Rules, func(r validate.Rule) bool {
		return (r.Action == "" || r.Action == validate.ActionDeny) && in.matchesRequest(&r.Match, d, req)
	}):
		t.Fatalf("a request that no deny rule matches fails closed: %+v", sent)
	}
	return !admitted.Allowed || mutated.Patch != nil
}

// verifyIncompleteRequest relies on dispatchRequest, which fails the test if a condition raises an error.
func (in *installation) verifyIncompleteRequest(t *rapid.T, req *admissionv1.AdmissionRequest) {
	incomplete := req.DeepCopy()
	removeField := func(raw *runtime.RawExtension, paths ...string) {
		fields := strings.Split(drawOneOf(t, "absent field", paths...), ".")
		editObject(raw, func(obj *unstructured.Unstructured) { unstructured.RemoveNestedField(obj.Object, fields...) })
	}
	removeField(&incomplete.Object, "metadata", "spec", "metadata.labels", "spec.scaleTargetRef")
	if req.Operation == admissionv1.Update {
		// An old object always has metadata.
		removeField(&incomplete.OldObject, "spec", "metadata.labels", "status")
	}
	in.dispatchRequest(t, incomplete, in.namespaceLabels)
}

// verifyDeletion removes the finalizers and owner references of d, as the end of a deletion does.
func (in *installation) verifyDeletion(t *rapid.T, d *testObject) {
	old, updated := *d, *d
	old.meta.Finalizers, old.meta.OwnerReferences = []string{metav1.FinalizerDeleteDependents}, newOwners("apps/v1", "Deployment")
	old.meta.DeletionTimestamp = drawOptional(t, 2, "deletion timestamp", new(metav1.Unix(1, 0)))
	updated.meta = old.meta
	updated.meta.Finalizers, updated.meta.OwnerReferences = nil, nil
	req := newRequest(t, &updated, &old)
	req.UserInfo = drawUser(t)
	// A caller's check may read these fields, so it sees any other user's update of an object that is not being deleted.
	if old.meta.DeletionTimestamp == nil && slices.ContainsFunc(in.policy.Rules, func(r validate.Rule) bool { return r.Checks != nil }) {
		req.UserInfo.Username = controllerPrefix + "generic-garbage-collector"
	}
	if sent := in.dispatchRequest(t, req, in.namespaceLabels); sent.failsClosed() {
		t.Fatalf("the removal by %s fails closed: %+v", req.UserInfo.Username, sent)
	}
	if response := in.validator.Admit(t.Context(), req); !response.Allowed {
		t.Fatalf("the removal by %s is rejected: %v", req.UserInfo.Username, response)
	}
}

// matchesRequest is a reference implementation of a rule's match, as far as the API server can evaluate it: it knows
// neither the labels of a Scale's parent or of an autoscaler's target, nor the group of that target.
func (in *installation) matchesRequest(m *validate.Match, d *testObject, req *admissionv1.AdmissionRequest) bool {
	matchesAny := func(patterns []string, values ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return slices.ContainsFunc(values, func(value string) bool { return value != "" && must(path.Match(pattern, value)) })
		})
	}
	allows := func(included, excluded []string, values ...string) bool {
		return (included == nil || matchesAny(included, values...)) && !matchesAny(excluded, values...)
	}
	name, matchesKind := req.Name, allows(m.Kinds, m.ExcludedKinds, d.kind.GroupKind().String())
	if d.kind.isAutoscaler() {
		name, matchesKind = d.target.Name, slices.ContainsFunc(kinds, func(target *kind) bool {
			return target.Kind == d.target.Kind && allows(m.Kinds, m.ExcludedKinds, d.kind.GroupKind().String(), target.GroupKind().String())
		})
	} else if name == "" {
		name = d.meta.Name + "x7k2p"
	}
	names := m.Names
	if req.Namespace == "" {
		// A pattern's namespace does not limit a cluster-scoped object.
		names = nil
		for _, pattern := range m.Names {
			names = append(names, path.Base(pattern))
		}
	}
	matchesLabels := req.SubResource == "scale" || d.kind.isAutoscaler() || matchesSelector(m.ObjectSelector, d.meta.Labels) ||
		req.Operation == admissionv1.Update && matchesSelector(m.ObjectSelector, parseObject(req.OldObject.Raw).GetLabels())
	matchesNamespace := req.Namespace == "" || allows(m.Namespaces, m.ExcludedNamespaces, req.Namespace) && matchesSelector(m.NamespaceSelector, in.namespaceLabels)
	return matchesKind && matchesLabels && matchesNamespace && allows(names, m.ExcludedNames, name, req.Namespace+"/"+name) &&
		!matchesAny(m.ExcludedUsers, req.UserInfo.Username) && !matchesAny(m.ExcludedGroups, req.UserInfo.Groups...)
}
