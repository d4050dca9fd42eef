package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// waitTimeout bounds each wait. It is long because CI machines are shared.
const waitTimeout = 2 * time.Minute

// passingRule is a rule that no test violates. With it, a request is still sent to the webhook when the rule under test is absent.
const passingRule = `
- {name: passing, replicas: {ranges: [{min_replicas: 0, max_replicas: 1000}]}, storage: {deniedStorageClasses: [unused]}}`

// scenario is one test's namespace, and the operator that enforces its policy.
type scenario struct {
	testing.TB
	namespace string
	// dir outlasts the operator, whose files it holds.
	dir      string
	operator *operator
}

func newScenario(t testing.TB) *scenario {
	s := &scenario{TB: t, dir: t.TempDir()}
	s.namespace = s.newNamespace()
	t.Cleanup(s.uninstallOperator)
	return s
}

var nameCounter atomic.Int32

func newUniqueName(prefix string) string { return fmt.Sprint(prefix, "-", nameCounter.Add(1)) }

func (s *scenario) newNamespace() string {
	s.Helper()
	name := newUniqueName("team")
	s.requireNoError(admin.Create(s.Context(), &corev1.Namespace{Name: name}))
	return name
}

func (s *scenario) newKey(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

func (s *scenario) requireNoError(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scenario) waitUntil(check func() error) {
	s.Helper()
	deadline := time.Now().Add(waitTimeout)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			s.Fatalf("after %v: %v", waitTimeout, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// request is one run of kubectl, and what it must say on stderr.
type request struct {
	stdin    string
	args     []string
	expected []string
}

func newRequest(words string, more ...string) request {
	return request{args: append(strings.Fields(words), more...)}
}

func newApply(manifest string, flags ...string) request {
	return request{stdin: manifest, args: append([]string{"apply", "-f", "-"}, flags...)}
}

func (r request) withStderr(expected ...string) request {
	r.expected = slices.Concat(r.expected, expected)
	return r
}

// asUser makes the request as another user, who has every permission.
func (r request) asUser(user string, groups ...string) request {
	r.args = slices.Concat(r.args, []string{"--as=" + user, "--as-group=system:masters"})
	for _, group := range groups {
		r.args = append(r.args, "--as-group="+group)
	}
	return r
}

// runRequest fails the test unless the request ends as it should. A later --namespace in the request wins.
func (s *scenario) runRequest(r request, succeeds bool) (stdout string) {
	s.Helper()
	stdout, stderr, err := cluster.Kubectl(r.stdin, append([]string{"--namespace=" + s.namespace}, r.args...)...)
	if (err == nil) != succeeds {
		s.Fatalf("kubectl %q: expected success: %v, got %v\n%s\n%s%s", r.args, succeeds, err, r.stdin, stdout, stderr)
	}
	for _, expected := range r.expected {
		if !strings.Contains(stderr, expected) {
			s.Errorf("kubectl %q: expected %q in:\n%s", r.args, expected, stderr)
		}
	}
	return stdout
}

func (s *scenario) expectAllowed(requests ...request) {
	s.Helper()
	for _, r := range requests {
		s.runRequest(r, true)
	}
}

// expectDenied checks that the policy denies each request, which a failed call to the webhook is not.
func (s *scenario) expectDenied(requests ...request) {
	s.Helper()
	for _, r := range requests {
		s.runRequest(r.withStderr(s.operator.getWebhookName()+`" denied the request`), false)
	}
}

// waitForDenial is expectDenied for an apply whose result depends on the operator's informer caches.
func (s *scenario) waitForDenial(r request) {
	s.Helper()
	s.waitUntil(func() error {
		if _, _, err := cluster.Kubectl(r.stdin, slices.Concat([]string{"--namespace=" + s.namespace, "--dry-run=server"}, r.args)...); err == nil {
			return fmt.Errorf("kubectl %q is allowed:\n%s", r.args, r.stdin)
		}
		return nil
	})
	s.expectDenied(r)
}

// expectAllowedWithoutRule makes the denied requests again, with the rule absent.
func (s *scenario) expectAllowedWithoutRule(requests ...request) {
	s.Helper()
	s.enforcePolicy("rules:" + passingRule)
	s.expectAllowedIgnoringStderr(requests...)
}

func (s *scenario) expectAllowedIgnoringStderr(requests ...request) {
	s.Helper()
	for _, r := range requests {
		r.expected = nil
		s.runRequest(r, true)
	}
}

// expectDeniedOnlyWithRule ends a scenario, as it leaves the rule absent.
func (s *scenario) expectDeniedOnlyWithRule(requests ...request) {
	s.Helper()
	s.expectDenied(requests...)
	s.expectAllowedWithoutRule(requests...)
}

func (s *scenario) expectField(object, jsonPath, expected string) {
	s.Helper()
	if got := s.runRequest(newRequest("get "+object, "--output=jsonpath={"+jsonPath+"}"), true); got != expected {
		s.Errorf("%s has %s = %q, expected %q", object, jsonPath, got, expected)
	}
}
