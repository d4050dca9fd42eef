package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const oneOutOfRange = "Deployment.apps sizes replicasOutOfRange deny 1"

func TestFailoverDuplicatesNoEvent(t *testing.T) {
	s := newScenario(t)
	s.expectAllowed(newApply(formatDeployment("web", 5)))
	leader := s.enforcePolicy("rules:" + replicaRangeRule)
	s.waitForViolations(leader, s.namespace, oneOutOfRange)
	s.waitForEvent(s.namespace, "web", "PolicyViolation", "[replicasOutOfRange]")

	standby := s.startReplica()
	s.registerWebhooks(standby)
	scaleUp := newRequest("scale deployment/web --replicas=6")
	s.expectDenied(scaleUp)
	if strings.Contains(s.getMetrics(standby), "kubevet_audit") {
		t.Error("both replicas audit")
	}
	s.stopReplica(leader)
	s.waitForViolations(standby, s.namespace, oneOutOfRange)

	// Events are written in order, so this one follows any for web.
	s.expectAllowed(newApply(formatDeployment("marker", 5), "--namespace="+s.operator.namespace))
	s.waitForEvent(s.operator.namespace, "marker", "PolicyViolation", "")
	if events := s.listEvents(s.namespace, client.MatchingFields{"reason": "PolicyViolation"}); len(events) != 1 || events[0].Series != nil {
		t.Errorf("got %v, expected one Event with one occurrence", events)
	}
	s.expectAllowed(newRequest("scale deployment/web --replicas=4"))
	s.waitForEvent(s.namespace, "web", "PolicyCompliant", "")
}

func TestRecurringViolationAddsToItsEvent(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules: [{action: warn, replicas: {ranges: [{max_replicas: 4}]}}]")
	s.expectAllowed(newApply(formatDeployment("web", 5)))
	s.waitForEvent(s.namespace, "web", "PolicyViolation", "")
	s.expectAllowed(newRequest("scale deployment/web --replicas=4"))
	s.waitForEvent(s.namespace, "web", "PolicyCompliant", "")
	s.expectAllowed(newRequest("scale deployment/web --replicas=5"))
	s.waitUntil(func() error {
		events := s.listEvents(s.namespace, client.MatchingFields{"reason": "PolicyViolation"})
		if len(events) != 1 || events[0].Series == nil || events[0].Series.Count != 2 {
			return fmt.Errorf("got %v, expected one Event with two occurrences", events)
		}
		return nil
	})
}

func TestWebhooksOutliveTheLease(t *testing.T) {
	s := newScenario(t)
	s.expectAllowed(newApply(formatDeployment("web", 5)))
	r := s.enforcePolicy("rules:" + replicaRangeRule)
	s.waitForViolations(r, s.namespace, oneOutOfRange)

	ownNamespace := "--namespace=" + s.operator.namespace
	s.expectAllowed(newRequest("patch lease/kubevet", ownNamespace, `--patch={"spec": {"holderIdentity": "other", "leaseDurationSeconds": 3600}}`))
	s.waitForViolations(r, s.namespace)
	s.expectDenied(newRequest("scale deployment/web --replicas=6"))
	_, err := getHTTP(r.health + "/readyz")
	s.requireNoError(err)

	s.expectAllowed(newRequest("delete lease/kubevet", ownNamespace))
	s.waitForViolations(r, s.namespace, oneOutOfRange)
}
