package validate_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubevet/kubevet/validate"
)

// newPresetPolicy returns a policy with allChecks and every preset.
func newPresetPolicy() validate.Policy {
	policy := must(validate.ParsePolicy([]byte(formatPolicy(allChecks))))
	policy.Presets = map[string]validate.Preset{}
	for _, file := range must(filepath.Glob("presets/*.yaml")) {
		policy.Presets[strings.TrimSuffix(filepath.Base(file), ".yaml")] = validate.Preset{}
	}
	return policy
}

func TestPresetKinds(t *testing.T) {
	const (
		claims, claimPath = "volumeClaimTemplates: [" + fastClaim + "]", "volumeClaimTemplates[0].spec.storageClassName"
		unspread          = "deny spreadMissing spec.template.spec.affinity.podAntiAffinity"
		even              = "deny replicasEvenWithStackedEtcd spec.replicas"
		monitoringStorage = "storage: {volumeClaimTemplate: " + fastClaim + ", ephemeral: {volumeClaimTemplate: " + fastClaim + "}}, " + fastEphemeral
	)
	monitoringRewrites := []string{
		rewriteClass + "spec.storage.volumeClaimTemplate.spec.storageClassName",
		rewriteClass + "spec.storage.ephemeral.volumeClaimTemplate.spec.storageClassName", rewriteClass + "spec." + ephemeralPath,
	}
	policy := newPresetPolicy()
	v, isTested := must(validate.New(policy)), map[string]bool{}
	for _, tc := range []struct {
		objectType, spec string
		expected         []string
	}{
		{"argoproj.io/v1alpha1 Rollout", "replicas: 2, strategy: {canary: {steps: [{setCanaryScale: {replicas: 0}}, {setCanaryScale: {replicas: 9}}]}}",
			[]string{denySurge + "spec.strategy.canary.steps[1].setCanaryScale.replicas", unspread}},
		{"argoproj.io/v1alpha1 Rollout", "strategy: {blueGreen: {previewReplicaCount: 9}}", []string{denySurge + "spec.strategy.blueGreen.previewReplicaCount"}},
		{"argoproj.io/v1alpha1 Experiment", "templates: [{name: a, replicas: 0}, {name: b, replicas: 9}]", []string{denySurge + "spec.templates[1].replicas"}},
		{"keda.sh/v1alpha1 ScaledObject", "scaleTargetRef: {kind: StatefulSet, name: db}, maxReplicaCount: 1", []string{"deny autoscalerOutOfRange spec.minReplicaCount"}},
		{"apps.kruise.io/v1alpha1 CloneSet", "updateStrategy: {maxSurge: 9}, " + claims, []string{rewriteClass + "spec." + claimPath, denySurge + "spec.updateStrategy.maxSurge"}},
		{"apps.kruise.io/v1beta1 StatefulSet", "replicas: 2, " + claims, []string{rewriteClass + "spec." + claimPath, unspread}},
		{"monitoring.coreos.com/v1 Prometheus", "shards: 9, " + monitoringStorage, monitoringRewrites},
		{"monitoring.coreos.com/v1 Prometheus", "replicas: 2, topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, additionalLabelSelectors: OnShard}]", nil},
		{"monitoring.coreos.com/v1 Prometheus", "replicas: 2, " + formatAffinity("prometheus: logs"), nil},
		{"monitoring.coreos.com/v1 Prometheus", "replicas: 2", []string{"deny spreadMissing spec.affinity.podAntiAffinity"}},
		{"elasticsearch.k8s.elastic.co/v1 Elasticsearch", "nodeSets: [{name: a, count: 2, zoneAwareness: {}, podTemplate: {spec: {affinity: {}}}}]", nil},
		{"monitoring.coreos.com/v1alpha1 PrometheusAgent", "mode: DaemonSet, " + monitoringStorage, monitoringRewrites},
		{"monitoring.coreos.com/v1 Alertmanager", "replicas: 3, " + formatAffinity("alertmanager: logs") + ", " + monitoringStorage, monitoringRewrites},
		{"monitoring.coreos.com/v1 ThanosRuler", "replicas: 3, " + formatAffinity("thanos-ruler: other"), []string{"deny selectorMismatch spec." + requiredTermPath + ".labelSelector"}},
		{"postgresql.cnpg.io/v1 Cluster", "instances: 9, affinity: {topologyKey: zone}, tablespaces: [{name: a, storage: {pvcTemplate: {storageClassName: fast}}}]",
			[]string{rewriteClass + "spec.tablespaces[0].storage.pvcTemplate.storageClassName", denyReplicas + "spec.instances"}},
		{"kafka.strimzi.io/v1 KafkaNodePool", "replicas: 3, storage: {volumes: [{id: 0, class: fast}, {id: 1, class: fast, selector: {disk: a}}]}",
			[]string{rewriteClass + "spec.storage.volumes[0].class", denyClass + "spec.storage.volumes[1].class"}},
		{"kafka.strimzi.io/v1 KafkaConnect", "replicas: 2, template: {pod: {" + formatAffinity("strimzi.io/name: logs-connect, team: a") + "}}", nil},
		{"elasticsearch.k8s.elastic.co/v1 Elasticsearch", "nodeSets: [{name: hot, count: 9, " + claims + ", podTemplate: {spec: {" +
			formatAffinity("elasticsearch.k8s.elastic.co/statefulset-name: logs-es-hot") + "}}}, {name: autoscaled}]",
			[]string{rewriteClass + "spec.nodeSets[0]." + claimPath, denyReplicas + "spec.nodeSets[0].count"}},
		{"kibana.k8s.elastic.co/v1 Kibana", "count: 2, podTemplate: {spec: {" + formatAffinity("kibana.k8s.elastic.co/name: logs") + "}}", nil},
		{"rabbitmq.com/v1beta1 RabbitmqCluster", "replicas: 3, override: {statefulSet: {spec: {replicas: 9, " + claims + ", template: {spec: {" + fastEphemeral + "}}}}}", []string{
			rewriteClass + "spec.override.statefulSet.spec." + claimPath, rewriteClass + "spec.override.statefulSet.spec.template.spec." + ephemeralPath,
			denyReplicas + "spec.override.statefulSet.spec.replicas",
		}},
		{"cluster.x-k8s.io/v1beta2 MachineDeployment", "rollout: {strategy: {rollingUpdate: {maxSurge: 9}}}", []string{denySurge + "spec.rollout.strategy.rollingUpdate.maxSurge"}},
		{"cluster.x-k8s.io/v1beta2 MachinePool", "replicas: 9", []string{denyReplicas + "spec.replicas"}},
		{"cluster.x-k8s.io/v1beta2 Cluster", "topology: {controlPlane: {replicas: 7}, workers: {machineDeployments: [{name: a}], machinePools: [{name: a, replicas: 9}]}}",
			[]string{denyReplicas + "spec.topology.workers.machinePools[0].replicas"}},
		{"controlplane.cluster.x-k8s.io/v1beta1 RKE2ControlPlane", "replicas: 2, serverConfig: {externalDatastoreSecret: {name: db}}", nil},
		{"controlplane.cluster.x-k8s.io/v1alpha3 TalosControlPlane", "replicas: 2", []string{even}},
		{"controlplane.cluster.x-k8s.io/v1beta2 KThreesControlPlane", "replicas: 2", []string{even}},
	} {
		obj := newCustomObject(tc.objectType, tc.spec)
		isTested[obj.GroupVersionKind().GroupKind().String()] = true
		assertEqual(t, tc.objectType, tc.expected, mutateAndValidate(t, v, obj, nil))
	}
	if kinds := policy.DeclaredKinds(); len(kinds) < len(isTested) || len(v.Diagnostics()) > 0 {
		t.Errorf("the presets declare %d kinds, with the diagnostics %v", len(kinds), v.Diagnostics())
	}
}

func TestPresetSettings(t *testing.T) {
	listControllers := func(settings string) (controllers []string) {
		for _, k := range must(validate.ParsePolicy([]byte(formatPolicy(allChecks) + "\npresets: {rabbitmq: " + settings))).DeclaredKinds() {
			controllers = append(controllers, k.Controllers...)
			clear(k.Controllers) // A later policy must not see this.
		}
		return controllers
	}
	for range 2 {
		assertEqual(t, "default", []string{"system:serviceaccount:rabbitmq-system:rabbitmq-cluster-operator"}, listControllers("{}}"))
	}
	assertEqual(t, "other controllers", []string{"operator"}, listControllers("{controllers: [operator]}}"))
	assertEqual(t, "no controllers", nil, listControllers("{controllers: []}}"))
	assertEqual(t, "replaced kind", []string{"own"}, listControllers("{}}\ncustomKinds: [{group: rabbitmq.com, kind: RabbitmqCluster, resource: rabbitmqclusters, controllers: [own]}]"))
	if _, err := validate.ParsePolicy([]byte(formatPolicy(allChecks) + "\npresets: {rabbit: {}}")); err == nil || !strings.Contains(err.Error(), "is not a preset; use one of argo-rollouts, ") {
		t.Errorf("an unknown preset gave the error %v", err)
	}
}
