package e2e

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Each policy needs permissions and a mutating webhook that the other does not, and denies what the other leaves alone or
// rewrites to. Both deny more than 4 replicas.
const (
	firstPolicy = `
rules:
- antiAffinity: {}
- {storage: {allowedStorageClasses: [first], fallbackStorageClass: first}, match: {kinds: [PersistentVolumeClaim, Pod]}}` + replicaRangeRule
	secondPolicy = `
rules:
- crdShadow: {}
- {storage: {allowedStorageClasses: [second], fallbackStorageClass: second}, match: {kinds: [StatefulSet.apps, Pod]}}` + replicaRangeRule
)

// policyChange is an operator with two pods, each of which gets the ConfigMap when the test says.
type policyChange struct {
	*scenario
	pods    []*pod
	service *service
}

func newPolicyChange(t *testing.T) *policyChange {
	s := newScenario(t)
	s.expectAllowed(newApply(formatDeployment("web", 1, formatSpread("web"))))
	s.prepareOperator(firstPolicy)
	s.applyManifest()
	c := &policyChange{scenario: s, pods: []*pod{s.startPod(true), s.startPod(true)}}
	c.service = s.startService(c.pods[0])
	s.registerAddress(c.service.address)
	return c
}

// applyStep runs the commands of one step of docs/operator.md. alternate may be empty.
func (c *policyChange) applyStep(policy, alternate string) {
	c.Helper()
	flags := []string{"-policy=" + c.writeFile(policy)}
	if alternate != "" {
		flags = append(flags, "-alternate-policy="+c.writeFile(alternate))
	}
	c.registerAddress(c.service.address, flags...)
	c.applyManifest(flags...)
}

func (c *policyChange) createAsDryRun(manifest string) error {
	obj := c.parseManifest(manifest)
	obj.SetNamespace(c.namespace)
	return admin.Create(c.Context(), obj, client.DryRunAll)
}

// writeValidObjects makes writes that each policy accepts, most of them after a rewrite.
func (c *policyChange) writeValidObjects() error {
	return errors.Join(c.scaleUpAsDryRun(admin, "web"), c.createAsDryRun(formatClaim("data", "fast")),
		c.createAsDryRun(formatStatefulSet("db", 1, "fast")), c.createAsDryRun(formatPod("scratch", formatEphemeral("fast"))))
}

// checkWrites requires that, whichever pods get the calls, valid writes succeed and one that both policies deny fails.
func (c *policyChange) checkWrites() {
	c.Helper()
	c.requireNoError(c.service.runWithEachRouting(c.pods, func() error {
		if err := c.createAsDryRun(formatDeployment("large", 5, formatSpread("large"))); err == nil || !strings.Contains(err.Error(), "[replicasOutOfRange]") {
			return errors.Join(errors.New("5 replicas are not denied"), err)
		}
		return c.writeValidObjects()
	}))
}

func TestPolicyChangeInTheDocumentedOrderFailsNoValidWrite(t *testing.T) {
	c := newPolicyChange(t)
	ctx, stopWriter := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stopWriter()
	writer.Go(func() {
		for ctx.Err() == nil {
			if err := c.writeValidObjects(); err != nil {
				t.Error(err)
				return
			}
		}
	})

	for _, change := range [][2]string{{firstPolicy, secondPolicy}, {secondPolicy, firstPolicy}} {
		old, next := change[0], change[1]
		for _, step := range [][2]string{{old, next}, {next, old}, {next, ""}} {
			c.applyStep(step[0], step[1])
			c.checkWrites()
			for _, p := range c.pods {
				c.syncVolume(p)
				c.waitForPolicies(p.replica, step[0], step[1])
				c.checkWrites()
			}
		}
	}
}

func TestPolicyChangeWithoutItsFirstStepDeniesAValidWrite(t *testing.T) {
	c := newPolicyChange(t)
	c.applyStep(secondPolicy, firstPolicy)
	c.syncVolume(c.pods[0])
	c.waitForPolicies(c.pods[0].replica, secondPolicy, firstPolicy)
	if err := c.service.runWithEachRouting(c.pods, c.writeValidObjects); err == nil || !strings.Contains(err.Error(), "[storageClassNotAllowed]") {
		t.Errorf("got %v, expected a denial of the class", err)
	}
}

func TestAlternatePolicyIsReportedUntilItIsRemoved(t *testing.T) {
	c := newPolicyChange(t)
	p, unspread := c.pods[0], newApply(formatDeployment("unspread", 2), "--dry-run=server")
	c.applyStep(firstPolicy, secondPolicy)
	c.syncVolume(p)
	c.waitForProblem(p.replica, "PolicyChangeIncomplete", 1, "finish the policy change")
	c.waitForProblem(p.replica, "FallbackStorageClassMissing", 2, "second")
	c.waitForProblem(p.replica, "RegistrationStale", 0, "")
	c.expectAllowed(unspread.withStderr("Warning: [spreadMissing]", "the alternate policy allows it"))
	// Each policy has a webhook for Deployments.
	c.waitForMetric(p.replica, `kubevet_admission_decisions_total{action="warn",reason="spreadMissing",rule="rules[0]"}`, 2)
	if strings.Contains(c.readLog(p.replica), `"result":"denied"`) {
		t.Error("the log has a denial")
	}
	c.waitForPolicies(p.replica, firstPolicy, secondPolicy)
	events := c.runRequest(newRequest("events --for configmap/kubevet --types Normal", "--namespace="+c.operator.namespace), true)
	if expected := computeChecksum(firstPolicy) + "; alternate: " + computeChecksum(secondPolicy) + "\n"; !strings.HasSuffix(events, expected) {
		t.Errorf("the last Event does not end in %q:\n%s", expected, events)
	}

	c.applyStep(firstPolicy, "")
	c.syncVolume(p)
	c.waitForProblem(p.replica, "PolicyChangeIncomplete", 0, "")
	c.expectDenied(unspread)
}

// Step 3 revokes the permissions of the alternate before the pod's volume loses it.
func TestContainerRestartsDuringTheLastStep(t *testing.T) {
	c := newPolicyChange(t)
	p := c.pods[0]
	c.applyStep(firstPolicy, secondPolicy)
	c.syncVolume(p)
	c.stopReplica(p.replica)
	c.applyStep(firstPolicy, "")
	c.launchReplica(p.replica, p.cmd.Args[1:])
	c.waitForPolicies(p.replica, firstPolicy, secondPolicy)
	c.checkWrites()
}
