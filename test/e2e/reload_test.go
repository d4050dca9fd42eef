package e2e

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
)

func computeChecksum(policy string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(policy))) }

// waitForPolicies waits until r reports that it has loaded policy and alternate, which may be empty.
func (s *scenario) waitForPolicies(r *replica, policy, alternate string) {
	s.Helper()
	checksum, alternateChecksum := computeChecksum(policy), ""
	if alternate != "" {
		alternateChecksum = computeChecksum(alternate)
	}
	s.waitForMetric(r, fmt.Sprintf("kubevet_policy_info{alternate_sha256=%q,sha256=%q}", alternateChecksum, checksum), 1)
	s.waitForEvent(s.operator.namespace, "kubevet", "PolicyLoaded", checksum+"; alternate: "+cmp.Or(alternateChecksum, "none"))
}

// waitForProblem waits until the gauge has count problems of a reason, and an Event and the log mention message.
func (s *scenario) waitForProblem(r *replica, reason string, count int, message string) {
	s.Helper()
	s.waitForMetric(r, fmt.Sprintf("kubevet_policy_problems{reason=%q}", reason), count)
	if count == 0 {
		return
	}
	s.waitForEvent(s.operator.namespace, "kubevet", reason, message)
	if !strings.Contains(s.readLog(r), message) {
		s.Errorf("the log lacks %q", message)
	}
}

func TestLastGoodPolicyStaysInForce(t *testing.T) {
	s := newScenario(t)
	r := s.enforcePolicy("rules:" + replicaRangeRule)
	tooMany := newApply(formatDeployment("web", 5, formatSpread("web")))
	for _, tc := range []struct {
		change  func()
		message string
	}{
		{func() { s.mountPolicy(s.writeFile("rules: [{replica: {}}]")) }, "rules[0].replica"},
		{func() { s.requireNoError(os.Remove(s.operator.policyFile)) }, "no such file"},
		{func() { s.mountPolicy(s.writeFile("rules:" + antiAffinityRule)) }, "no permission to get deployments"},
	} {
		tc.change()
		s.waitForProblem(r, "PolicyNotLoaded", 1, tc.message)
		s.expectDenied(tooMany)
	}

	// The file loads once the operator has its permissions, and the audit follows.
	s.applyRBAC(s.runPrintCommand("rbac", "-alternate-policy="+s.writeFile("rules:"+replicaRangeRule)))
	s.waitForPolicies(r, "rules:"+antiAffinityRule, "")
	s.waitForProblem(r, "PolicyNotLoaded", 0, "")
	s.expectAllowed(tooMany, newApply(formatDeployment("unspread", 5), "--namespace="+s.operator.namespace))
	s.waitForEvent(s.operator.namespace, "unspread", "PolicyViolation", "[spreadMissing]")
	s.waitForViolations(r, s.namespace)
}

func TestStaleRegistrationAndMissingFallbackClassAreReported(t *testing.T) {
	s := newScenario(t)
	class := newUniqueName("fallback")
	previous := "rules: [{storage: {deniedStorageClasses: [fast], fallbackStorageClass: " + class + "}, match: {kinds: [PersistentVolumeClaim]}}"
	r := s.enforcePolicy(previous + "]")
	s.waitForProblem(r, "FallbackStorageClassMissing", 1, class)
	s.applyClusterScoped(formatStorageClass(class))
	s.waitForProblem(r, "FallbackStorageClassMissing", 0, "")
	s.waitForProblem(r, "RegistrationStale", 0, "")

	next := previous + ", {replicas: {ranges: [{max_replicas: 4}]}, match: {kinds: [StatefulSet.apps]}}]"
	nextFile := s.writeFile(next)
	s.applyRBAC(s.runPrintCommand("rbac", "-policy="+nextFile))
	s.mountPolicy(nextFile)
	s.waitForPolicies(r, next, "")
	s.waitForProblem(r, "RegistrationStale", 2, "ValidatingWebhookConfiguration "+s.operator.getWebhookName())
	tooMany := newApply(formatWorkload("StatefulSet", "db", 50), "--dry-run=server")
	s.expectAllowed(tooMany)

	s.registerWebhooks(r, "-exempt-namespaces=other")
	s.waitForProblem(r, "RegistrationStale", 0, "")
	s.waitForProblem(r, "PolicyNotVerified", 0, "")
	s.expectDenied(tooMany)
}

func TestChangedNamespaceSelectorMakesTheRegistrationStale(t *testing.T) {
	s := newScenario(t)
	const policy = "rules: [{antiAffinity: {}, match: {namespaceSelector: {matchLabels: {tenant: %s}}}}]"
	r := s.enforcePolicy(fmt.Sprintf(policy, "a"))
	s.waitForProblem(r, "RegistrationStale", 0, "")
	s.mountPolicy(s.writeFile(fmt.Sprintf(policy, "b")))
	s.waitForProblem(r, "RegistrationStale", 1, "ValidatingWebhookConfiguration")
	s.registerWebhooks(r, "-exempt-namespaces=other")
	s.waitForProblem(r, "RegistrationStale", 0, "")
}

func TestDiagnosticsAreReportedAtStartAndOnReload(t *testing.T) {
	s := newScenario(t)
	const ineffectiveRule = "\n- {replicas: {ranges: [{max_replicas: 4}]}, match: {kinds: [Pod]}}"
	r := s.enforcePolicy("rules:" + ineffectiveRule + replicaRangeRule)
	s.waitForProblem(r, "RuleIneffective", 1, "rules[0].")
	s.mountPolicy(s.writeFile("rules:" + replicaRangeRule))
	s.waitForProblem(r, "RuleIneffective", 0, "")
	s.mountPolicy(s.writeFile("rules:" + replicaRangeRule + ineffectiveRule))
	s.waitForProblem(r, "RuleIneffective", 1, "rules[1].")
}

// The replica starts with no permission at all, so its first PolicyLoaded Event fails too.
func TestReplicaThatStartsWithoutPermissionsReportsThem(t *testing.T) {
	const policy = "rules: [{replicas: {ranges: [{max_replicas: 4}]}, match: {kinds: [Deployment.apps], objectSelector: {matchLabels: {a: b}}}}]"
	s := newScenario(t)
	s.prepareOperator(policy, "-audit=false")
	rbac := s.runPrintCommand("rbac")
	serviceAccount, _, _ := strings.Cut(rbac, "\n---\n")
	s.applyRBAC(serviceAccount)
	r := s.startReplica()
	r.mayLackPermissions = true
	s.waitForMetric(r, `kubevet_policy_problems{reason="PermissionMissing"}`, 1)
	if expected := "no permission to get deployments.apps"; !strings.Contains(s.readLog(r), expected) {
		t.Errorf("the log lacks %q", expected)
	}
	s.applyRBAC(rbac)
	s.waitForProblem(r, "PermissionMissing", 0, "")
	s.waitForPolicies(r, policy, "")
}
