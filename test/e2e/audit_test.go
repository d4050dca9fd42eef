package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubevet/kubevet/scale"
)

var violationSeries = regexp.MustCompile(
	`(?m)^kubevet_audit_violations\{kind="(.*)",namespace="(.*)",reason="(.*)",rule="(.*)",severity="(.*)"\} (.*)$`)

// waitForViolations waits until a namespace has exactly these series, each as "KIND RULE REASON SEVERITY COUNT".
func (s *scenario) waitForViolations(r *replica, namespace string, expected ...string) {
	s.Helper()
	slices.Sort(expected)
	s.waitUntil(func() error {
		if got := s.listViolations(r, namespace); !slices.Equal(got, expected) {
			return fmt.Errorf("the gauge has %q, expected %q", got, expected)
		}
		return nil
	})
}

func (s *scenario) listViolations(r *replica, namespace string) (series []string) {
	s.Helper()
	for _, m := range violationSeries.FindAllStringSubmatch(s.getMetrics(r), -1) {
		if m[2] == namespace {
			series = append(series, strings.Join([]string{m[1], m[4], m[3], m[5], m[6]}, " "))
		}
	}
	slices.Sort(series)
	return series
}

func (s *scenario) getMetrics(r *replica) string {
	s.Helper()
	metrics, err := getHTTP(r.metrics + "/metrics")
	s.requireNoError(err)
	return metrics
}

func (s *scenario) waitForWatching(r *replica, kind string, value int) {
	s.Helper()
	s.waitForMetric(r, fmt.Sprintf("kubevet_audit_watching{kind=%q}", kind), value)
}

func (s *scenario) waitForMetric(r *replica, series string, value int) {
	s.Helper()
	expected := fmt.Sprintf("\n%s %d\n", series, value)
	s.waitUntil(func() error {
		if !strings.Contains(s.getMetrics(r), expected) {
			return fmt.Errorf("the metrics lack %s", expected)
		}
		return nil
	})
}

func (s *scenario) listEvents(namespace string, fields client.MatchingFields) []eventsv1.Event {
	s.Helper()
	var events eventsv1.EventList
	s.requireNoError(admin.List(s.Context(), &events, client.InNamespace(namespace), fields))
	return events.Items
}

func (s *scenario) waitForEvent(namespace, name, reason, note string) {
	s.Helper()
	s.waitUntil(func() error {
		events := s.listEvents(namespace, client.MatchingFields{"reason": reason, "regarding.name": name})
		if !slices.ContainsFunc(events, func(e eventsv1.Event) bool { return strings.Contains(e.Note, note) }) {
			return fmt.Errorf("%s has no %s Event with %q: %v", name, reason, note, events)
		}
		return nil
	})
}

func TestOldViolationsAreReportedUntilFixedOrDeleted(t *testing.T) {
	s := newScenario(t)
	s.expectAllowed(newApply(formatDeployment("web", 8)), newApply(formatDeployment("deleted", 5)), newApply(formatStatefulSet("db", 1, "fast")), newApply(formatDeployment("other", 8)))
	s.waitForClaim("data-db-0", "fast")
	r := s.enforcePolicy("rules:" + passingRule + replicaRangeRule + fallbackRule)
	const (
		tooMany             = "Deployment.apps sizes replicasOutOfRange deny "
		fastSet, fastClaim  = "StatefulSet.apps classes storageClassDenied deny 1", "PersistentVolumeClaim classes storageClassDenied deny 1"
		outOfRange, warning = "[replicasOutOfRange]", "Warning: "
	)
	s.waitForViolations(r, s.namespace, tooMany+"3", fastSet, fastClaim)
	s.waitForEvent(s.namespace, "web", "PolicyViolation", outOfRange)
	if described := s.runRequest(newRequest("describe deployment/web"), true); !strings.Contains(described, outOfRange) {
		t.Errorf("kubectl describe does not show the Event:\n%s", described)
	}

	s.expectAllowed(
		newRequest("label deployment/web edited=yes").withStderr(warning+outOfRange),
		newRequest("set image deployment/web app=next").withStderr(warning+outOfRange),
		newRequest("set image statefulset/db app=next").withStderr(warning+denied),
		newRequest("scale deployment/web --replicas=6").withStderr(warning+outOfRange),
	)
	s.waitForEvent(s.namespace, "web", "PolicyViolation", "Invalid value: 6")
	s.waitForViolations(r, s.namespace, tooMany+"3", fastSet, fastClaim)
	s.expectAllowed(newRequest("scale deployment/web --replicas=4"))
	s.waitForViolations(r, s.namespace, tooMany+"2", fastSet, fastClaim)
	s.waitForEvent(s.namespace, "web", "PolicyCompliant", "")

	// kubectl waits for the finalizers, which controllers remove with updates of the violating objects.
	s.expectAllowed(newRequest("delete --cascade=foreground deployment/deleted statefulset/db"), newRequest("delete pvc/data-db-0"))
	s.waitForViolations(r, s.namespace, tooMany+"1")
	s.expectDeniedOnlyWithRule(
		newRequest("scale deployment/other --replicas=9").withStderr(outOfRange),
		newRequest("scale deployment/other --replicas=0").withStderr(outOfRange),
	)
}

func TestAuditReportsWarningsAndFollowsOtherObjects(t *testing.T) {
	s := newScenario(t)
	r := s.enforcePolicy("rules: [{name: soft, action: warn, storage: {mustExist: true}, match: {namespaces: [" + s.namespace + "]}}]")
	class := newUniqueName("late")
	s.expectAllowed(newApply(formatPod("scratch", formatEphemeral(class))).withStderr("Warning: [storageClassNotFound]"))
	s.waitForViolations(r, s.namespace, "Pod soft storageClassNotFound warn 1", "PersistentVolumeClaim soft storageClassNotFound warn 1")
	s.waitForEvent(s.namespace, "scratch", "PolicyViolation", "spec.volumes[1]")
	s.expectAllowed(newApply(formatStorageClass(class)))
	s.waitForViolations(r, s.namespace)
}

// The audit's lookups read trimmed objects from its own caches.
func TestAuditValidatesObjectsThatDependOnEachOther(t *testing.T) {
	s := newScenario(t)
	s.installCRD(formatControlPlaneCRD("v1beta2"))
	s.installCRD(formatCRD("cluster.x-k8s.io", "Cluster", "clusters", "v1beta2"))
	applyControlPlane := func(hasExternalEtcd bool) request {
		return s.applyTyped(controlPlanes["v1beta2"]("main", scale.ControlPlane{Replicas: 3, ExternalEtcd: hasExternalEtcd}))
	}
	s.expectAllowed(
		newApply(formatDeployment("web", 1)), newApply(formatAutoscaler("web", webTarget, 3)), applyControlPlane(false),
		newApply(formatManifest("cluster.x-k8s.io/v1beta2", "Cluster", "main", `topology: {controlPlane: {replicas: 2}},
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: main}`)),
	)
	r := s.enforcePolicy("rules:" + antiAffinityRule + controlPlaneRule)
	s.waitForViolations(r, s.namespace, "Deployment.apps spread spreadMissing deny 1", "HorizontalPodAutoscaler.autoscaling spread spreadMissing deny 1",
		"Cluster.cluster.x-k8s.io quorum replicasEvenWithStackedEtcd deny 1")
	s.expectAllowed(newApply(formatDeployment("web", 1, formatSpread("web"))), applyControlPlane(true))
	s.waitForViolations(r, s.namespace)
}

func TestAuditFollowsACRDThatIsInstalledAndRemoved(t *testing.T) {
	const kind = "KubeadmControlPlane.controlplane.cluster.x-k8s.io"
	s := newScenario(t)
	r := s.enforcePolicy("rules:" + replicaRangeRule + "\n- {name: quorum, action: warn, controlPlane: {}}")
	s.waitForWatching(r, "Deployment.apps", 1)
	for _, version := range []string{"v1beta1", "v1beta2"} {
		s.waitForWatching(r, kind, 0)
		s.installCRD(formatControlPlaneCRD(version))
		s.expectAllowed(s.applyTyped(controlPlanes[version]("main", scale.ControlPlane{Replicas: 1, ZeroSurge: true})))
		s.waitForViolations(r, s.namespace, kind+" quorum replicasTooFewForScaleIn warn 1")
		s.waitForWatching(r, kind, 1)
		s.deleteAndWait(formatControlPlaneCRD(version))
		s.waitForViolations(r, s.namespace)
	}
}
