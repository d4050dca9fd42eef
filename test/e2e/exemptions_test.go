package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestNewDenyRulesStopNoRunningWorkload(t *testing.T) {
	s := newScenario(t)
	s.applyClusterScoped("apiVersion: v1\nkind: Node\nmetadata: {name: only}")
	volume := formatEphemeral("fast")
	workloads := []struct {
		kind, name, manifest string
		podCount             int
		isReplicated         bool
	}{
		{"Deployment.apps", "web", formatDeployment("web", 2, volume), 2, true},
		{"StatefulSet.apps", "db", formatStatefulSet("db", 2, "fast"), 2, true},
		{"ReplicaSet.apps", "bare", formatWorkload("ReplicaSet", "bare", 2, volume), 2, true},
		{"ReplicationController", "legacy", formatManifest("v1", "ReplicationController", "legacy", "replicas: 2, "+formatTemplate("legacy", volume)), 2, true},
		{"DaemonSet.apps", "agent", formatManifest("apps/v1", "DaemonSet", "agent", "selector: {matchLabels: {app: agent}}, "+formatTemplate("agent", volume)), 1, false},
		{"Job.batch", "import", formatManifest("batch/v1", "Job", "import", formatJobSpec("import", volume)), 1, false},
		{"CronJob.batch", "report", formatCronJob("report", volume), 1, false},
	}
	for _, w := range workloads {
		s.expectAllowed(newApply(w.manifest))
	}
	s.expectAllowed(newCronJobTrigger("report"))
	var originalPods []corev1.Pod
	for _, w := range workloads {
		originalPods = append(originalPods, s.waitForReadyPods(w.name, w.podCount, nil).Items...)
	}

	r := s.enforcePolicy("rules:" + denyFastRule + antiAffinityRule)
	s.expectAllowed(newRequest("delete pods --all"))
	for _, w := range workloads {
		for _, pod := range s.waitForReadyPods(w.name, w.podCount, func(pod *corev1.Pod) bool {
			return !slices.ContainsFunc(originalPods, func(original corev1.Pod) bool { return original.UID == pod.UID })
		}).Items {
			if w.name != "db" {
				s.waitForClaim(pod.Name+"-scratch", "fast")
			}
		}
	}
	s.expectAllowed(newRequest("rollout restart deployment/web statefulset/db daemonset/agent"))
	for name, podCount := range map[string]int{"web": 2, "db": 2, "agent": 1} {
		s.waitForReadyPods(name, podCount, func(pod *corev1.Pod) bool { return pod.Annotations["kubectl.kubernetes.io/restartedAt"] != "" })
	}

	expectedSeries := []string{"PersistentVolumeClaim classes storageClassDenied deny"}
	for _, w := range workloads {
		s.waitForEvent(s.namespace, w.name, "PolicyViolation", denied)
		expectedSeries = append(expectedSeries, w.kind+" classes storageClassDenied deny")
		if w.isReplicated {
			s.waitForEvent(s.namespace, w.name, "PolicyViolation", "[spreadMissing]")
			expectedSeries = append(expectedSeries, w.kind+" spread spreadMissing deny 1")
		}
	}
	series := s.listViolations(r, s.namespace)
	for _, expected := range expectedSeries {
		if !slices.ContainsFunc(series, func(got string) bool { return strings.HasPrefix(got, expected) }) {
			t.Errorf("the gauge lacks %q: %q", expected, series)
		}
	}
}

// asTenant makes the request as a user who has only the permissions of [scenario.grantNamespaceAccess].
func (r request) asTenant() request {
	r.args = slices.Concat(r.args, []string{"--as=tenant"})
	return r
}

// forgedManagedFields claims that a controller set spec.storageClassName.
const forgedManagedFields = `managedFields: [{manager: kube-controller-manager, operation: Update, apiVersion: v1, fieldsType: FieldsV1,
  fieldsV1: {"f:spec": {"f:storageClassName": {}}}}]`

func newTenantCreate(manifest string) request {
	return request{stdin: manifest, args: []string{"create", "-f", "-", "--field-manager=kube-controller-manager"}}.asTenant()
}

func TestForgedMetadataExemptsNoTenant(t *testing.T) {
	s := newScenario(t)
	s.grantNamespaceAccess("tenant")
	s.enforcePolicy("rules:" + denyFastRule + antiAffinityRule)
	formatOwned := func(ownerAPIVersion, ownerKind string) string {
		return fmt.Sprintf("forged, ownerReferences: [{apiVersion: %s, kind: %s, name: owner, uid: owner, controller: true}], %s",
			ownerAPIVersion, ownerKind, forgedManagedFields)
	}
	s.expectDeniedOnlyWithRule(
		newTenantCreate(formatPod(formatOwned("apps/v1", "ReplicaSet"), formatEphemeral("fast"))).withStderr(denied),
		newTenantCreate(formatClaim(formatOwned("apps/v1", "StatefulSet"), "fast")).withStderr(denied),
		newTenantCreate(formatManifest("batch/v1", "Job", formatOwned("batch/v1", "CronJob"), formatJobSpec("job", formatEphemeral("fast")))).withStderr(denied),
		newTenantCreate(formatManifest("apps/v1", "ReplicaSet", formatOwned("apps/v1", "Deployment"),
			formatReplicatedSpec("web", 3, formatEphemeral("fast")))).withStderr(denied, "[spreadMissing]"),
	)
}

func TestUnsetClassGivesNoTenantTheDeniedDefault(t *testing.T) {
	s := newScenario(t)
	s.grantNamespaceAccess("tenant")
	s.installDefaultClass("fast")
	forgedTemplate := formatManifest("apps/v1", "StatefulSet", "forged", formatReplicatedSpec("forged", 1)+
		", volumeClaimTemplates: [{metadata: {name: data, "+forgedManagedFields+"}, spec: {"+formatClaimSpec("null")+"}}]")
	requests := map[string]request{
		"direct":        newTenantCreate(formatClaim("direct, "+forgedManagedFields, "null")),
		"pod-scratch":   newTenantCreate(formatPod("pod", formatEphemeral("null"))),
		"data-db-0":     newTenantCreate(formatStatefulSet("db", 1, "null")),
		"data-forged-0": newTenantCreate(forgedTemplate),
	}
	s.enforcePolicy("rules:" + denyFastRule)
	for _, r := range requests {
		s.expectDenied(r.withStderr(denied))
	}
	s.enforcePolicy("rules:" + fallbackRule)
	for claimName, r := range requests {
		s.expectAllowed(r)
		s.waitForClaim(claimName, "cheap")
	}
}

func TestAutoscalerCreatedFirstExemptsNoTenant(t *testing.T) {
	s := newScenario(t)
	s.grantNamespaceAccess("tenant")
	s.enforcePolicy("rules:" + antiAffinityRule + replicaRangeRule)
	s.expectAllowed(newApply(formatAutoscaler("web", webTarget, 3)).asTenant())
	unspread := newApply(formatDeployment("web", 1)).asTenant().withStderr("[spreadMissing]")
	s.waitForDenial(unspread)

	// Nor can the tenant remove the term later, or get the clamping of the autoscaler's controller.
	s.expectAllowed(newApply(formatDeployment("web", 1, formatSpread("web"))).asTenant())
	s.expectDeniedOnlyWithRule(
		unspread,
		newRequest("scale deployment/web --replicas=9").asTenant().withStderr("[replicasOutOfRange]"),
		newApply(formatFixedAutoscaler("Deployment", "absent", 9)).asTenant().withStderr("[autoscalerOutOfRange]"),
	)
}

func TestDeletionCompletesDuringAnOutage(t *testing.T) {
	s := newScenario(t)
	r := s.enforcePolicy("rules:" + fallbackRule + replicaRangeRule + antiAffinityRule)
	volume, propagationPolicies := formatEphemeral("slow"), []string{"background", "foreground", "orphan"}
	for _, name := range propagationPolicies {
		s.expectAllowed(newApply(strings.Join([]string{
			formatDeployment(name+"-web", 1, volume), formatCronJob(name+"-report", volume), formatPod(name, volume),
			formatManifest("apps/v1", "StatefulSet", name+"-db", formatReplicatedSpec(name+"-db", 1)+
				", persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, volumeClaimTemplates: [{metadata: {name: data}, spec: {"+formatClaimSpec("slow")+"}}]"),
		}, "---\n")), newCronJobTrigger(name+"-report"))
	}
	// Each propagation policy has four pods with a claim each.
	waitForDependents := func(count int) {
		s.Helper()
		s.waitForPods(s.namespace, nil, count)
		s.waitUntil(func() error {
			var claims corev1.PersistentVolumeClaimList
			s.requireNoError(admin.List(s.Context(), &claims, client.InNamespace(s.namespace)))
			if len(claims.Items) != count {
				return fmt.Errorf("got %d claims, expected %d: %v", len(claims.Items), count, &claims)
			}
			return nil
		})
	}
	waitForDependents(12)
	s.waitUntil(func() error {
		if owners := s.runRequest(newRequest("get pvc --output=jsonpath={..ownerReferences[0].name}"), true); len(strings.Fields(owners)) != 12 {
			return fmt.Errorf("the claims have only the owners %s", owners)
		}
		return nil
	})
	s.stopReplica(r)

	// kubectl waits until the garbage collector has removed the finalizers.
	for _, name := range propagationPolicies {
		s.expectAllowed(newRequest(fmt.Sprintf(
			"delete --timeout=1m --cascade=%s deployment/%[1]s-web cronjob/%[1]s-report statefulset/%[1]s-db pod/%[1]s", name)))
	}
	s.waitForPods(s.namespace, nil, 3)
	s.expectAllowed(newRequest("delete --timeout=1m --cascade=foreground replicasets,jobs,pods,pvc --all"))
	waitForDependents(0)
}
