package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestDefaultsLetControllersRunStoredWorkloads(t *testing.T) {
	s := newScenario(t)
	s.expectAllowed(
		newApply(formatDeployment("web", 3, formatEphemeral("fast"))), newApply(formatStatefulSet("db", 1, "fast")),
		newApply(formatCronJob("report", formatEphemeral("fast"))),
	)
	s.waitForReadyPods("web", 3, nil)
	s.waitForReadyPods("db", 1, nil)
	s.enforcePolicy("rules:" + denyFastRule)

	s.expectAllowed(newRequest("delete pods --selector=app=web"), newCronJobTrigger("report"), newRequest("scale statefulset/db --replicas=2"))
	for _, pod := range append(s.waitForReadyPods("web", 3, nil).Items, s.waitForReadyPods("report", 1, nil).Items...) {
		s.waitForClaim(pod.Name+"-scratch", "fast")
	}
	s.waitForReadyPods("db", 2, nil)
	s.waitForClaim("data-db-1", "fast")
}

func TestDefaultsValidateAnUnsetClassAsTheDefaultClass(t *testing.T) {
	s := newScenario(t)
	s.installDefaultClass("fast")
	s.enforcePolicy("rules:" + denyFastRule)
	s.expectDeniedOnlyWithRule(newApply(formatStatefulSet("db", 1, "null")).withStderr(denied, "default", "fast"))
	s.waitForClaim("data-db-0", "fast")
}

func TestDefaultsClampAStoredAutoscaler(t *testing.T) {
	s := newScenario(t)
	// An autoscaler leaves a workload with 0 replicas alone.
	s.expectAllowed(newApply(formatDeployment("web", 0)), newApply(formatFixedAutoscaler("Deployment", "web", 12)))
	s.enforcePolicy("rules: [{replicas: {ranges: [{min_replicas: 1, max_replicas: 10}]}}]")
	s.expectAllowed(newRequest("scale deployment/web --replicas=6"))
	s.waitForPods(s.namespace, client.MatchingLabels{"app": "web"}, 10)
	s.expectField("deployment/web", ".spec.replicas", "10")
}

func TestDefaultsValidateAWorkloadAtTheReplicasOfItsAutoscaler(t *testing.T) {
	s := newScenario(t)
	s.expectAllowed(newApply(formatStatefulSet("stored", 0, "slow")), newApply(formatFixedAutoscaler("StatefulSet", "stored", 3)))
	s.enforcePolicy("rules:" + antiAffinityRule)
	s.expectAllowed(newApply(formatFixedAutoscaler("StatefulSet", "db", 3)))
	s.waitForDenial(newApply(formatStatefulSet("db", 1, "slow")).withStderr("[spreadMissing]"))

	// The controller still scales a workload that was admitted before the rule.
	s.expectAllowed(newRequest("scale statefulset/stored --replicas=1"))
	s.waitForReadyPods("stored", 3, nil)
}

func TestDefaultsDenyPodsThatAreConfinedToOneNode(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules: [{antiAffinity: {required: true}}]")
	const constraint = `topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule,
  labelSelector: {matchLabels: {app: web}}}]`
	s.expectAllowed(newApply(formatDeployment("web", 3, constraint), "--dry-run=server"))
	s.expectDeniedOnlyWithRule(newApply(formatDeployment("web", 3, constraint, "nodeSelector: {kubernetes.io/hostname: one}")).
		withStderr("[singleTopologyDomain]", "nodeSelector"))
}

func TestDefaultsDenyScalingThePreviousPodsOfAPausedDeployment(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules:" + antiAffinityRule)
	s.expectAllowed(newApply(formatDeployment("web", 1)))
	s.waitForReadyPods("web", 1, nil)
	s.expectAllowed(newRequest("rollout pause deployment/web"))
	s.expectDenied(newApply(formatDeployment("web", 5, formatSpread("web"))).withStderr("[rolloutPaused]"))
	s.expectAllowed(newApply(formatDeployment("web", 1, formatSpread("web"))))
	s.expectDeniedOnlyWithRule(newRequest("scale deployment/web --replicas=5").withStderr("[rolloutPaused]"))
	for _, pod := range s.waitForReadyPods("web", 5, nil).Items {
		if pod.Spec.Affinity != nil {
			t.Errorf("pod %s has the new template, so the denial was not needed", pod.Name)
		}
	}
}

func TestDefaultsValidateTheTopologyOfACluster(t *testing.T) {
	const clusterGroup, controlPlaneGroup = "cluster.x-k8s.io", "controlplane.cluster.x-k8s.io"
	s := newScenario(t)
	s.installCRD(formatCRD(clusterGroup, "Cluster", "clusters", "v1beta2"))
	s.installCRD(formatCRD(clusterGroup, "ClusterClass", "clusterclasses", "v1beta2"))
	s.installCRD(formatCRD(controlPlaneGroup, "KubeadmControlPlaneTemplate", "kubeadmcontrolplanetemplates", "v1beta2"))
	s.enforcePolicy("rules:" + controlPlaneRule)
	for class, etcd := range map[string]string{"stacked": "local: {dataDir: /etcd}", "external": "external: {endpoints: [" + etcdEndpoints[0] + "]}"} {
		s.expectAllowed(
			newApply(formatManifest(controlPlaneGroup+"/v1beta2", "KubeadmControlPlaneTemplate", class,
				"template: {spec: {kubeadmConfigSpec: {clusterConfiguration: {etcd: {"+etcd+"}}}}}")),
			newApply(formatManifest(clusterGroup+"/v1beta2", "ClusterClass", class,
				"controlPlane: {templateRef: {apiVersion: "+controlPlaneGroup+"/v1beta2, kind: KubeadmControlPlaneTemplate, name: "+class+"}}")),
		)
	}
	applyCluster := func(class string, replicas int) request {
		return newApply(formatManifest(clusterGroup+"/v1beta2", "Cluster", class,
			fmt.Sprintf("topology: {classRef: {name: %s}, version: v1.34.3, controlPlane: {replicas: %d}}", class, replicas)))
	}
	s.expectAllowed(applyCluster("stacked", 3), applyCluster("external", 2))
	s.expectDeniedOnlyWithRule(applyCluster("stacked", 2).withStderr("[replicasEvenWithStackedEtcd]", "spec.topology.controlPlane.replicas"))
}

func TestDefaultsNeverLetAWarnRuleBlockAWrite(t *testing.T) {
	s := newScenario(t)
	s.expectAllowed(newApply(formatDeployment("web", 1)))
	r := s.enforceWithFailingLookups("rules: [{action: warn, antiAffinity: {}}, {storage: {deniedStorageClasses: [fast]}, match: {kinds: [PersistentVolumeClaim]}}]")
	s.expectAllowed(newRequest("scale deployment/web --replicas=3").withStderr("Warning: [notChecked]"))

	s.stopReplica(r)
	s.expectAllowed(newApply(formatDeployment("other", 3)), newRequest("scale deployment/web --replicas=4"))
	s.runRequest(newApply(formatClaim("data", "slow")).withStderr("failed calling webhook"), false)
}

func TestDefaultsDeliverWholeWarningsAndCountTheRest(t *testing.T) {
	const findingCount = 60
	const policy = "rules: [{action: warn, antiAffinity: {}, storage: {deniedStorageClasses: [fast]}}]"
	s := newScenario(t)
	s.enforcePolicy(policy)

	mismatch := formatDeployment("checkout-frontend", 3, formatAntiAffinity(`topologyKey: kubernetes.io/hostname,
  labelSelector: {matchLabels: {app.kubernetes.io/name: checkout, app.kubernetes.io/component: frontend}}`))
	result, err := newValidator(t, policy).Check(t.Context(), s.parseManifest(mismatch))
	if err != nil || len(result.Findings) != 1 {
		t.Fatalf("got %v and %v, expected one finding", result.Findings, err)
	}
	s.expectAllowed(newApply(mismatch).withStderr("Warning: [selectorMismatch]", result.Findings[0].Error.Detail))

	var volumes []string
	for i := range findingCount {
		volumes = append(volumes, fmt.Sprintf("{name: v%d, ephemeral: {volumeClaimTemplate: {spec: {%s}}}}", i, formatClaimSpec("fast")))
	}
	_, stderr, err := cluster.Kubectl(formatPod("many", "volumes: ["+strings.Join(volumes, ", ")+"]"),
		"create", "--namespace="+s.namespace, "--dry-run=server", "-f", "-")
	s.requireNoError(err)
	omitted := regexp.MustCompile(`(\d+) more.*\n$`).FindStringSubmatch(stderr)
	if omitted == nil || omitted[1] != strconv.Itoa(findingCount-strings.Count(stderr, denied+" spec.volumes")) {
		t.Errorf("the warnings do not account for %d findings:\n%s", findingCount, stderr)
	}
}
