package validate_test

import (
	"fmt"
	"testing"
)

const (
	denyReplicas = "deny replicasOutOfRange "
	warnReplicas = "warn replicasOutOfRange "
	denySurge    = "deny surgeOutOfRange "
	denyClass    = "deny storageClassDenied "
	warnClass    = "warn storageClassDenied "
	rewriteClass = "advice storageClassRewritten "

	keyedPools    = `components: [{path: "spec.pools[*]", keyPath: name, replicasPath: count, storageClassPaths: [class]}]`
	unkeyedPools  = `components: [{path: "spec.pools[*]", replicasPath: count, storageClassPaths: [class]}]`
	roleMap       = `components: [{path: spec.roles.*, replicasPath: count, storageClassPaths: [class]}]`
	bareAffinity  = "replicasPath: spec.count, affinityPath: spec.affinity, topologySpreadConstraintsPath: spec.constraints, nodeSelectorPath: spec.nodeSelector, podLabelsPath: spec.labels"
	fastClaim     = "{metadata: {name: data}, spec: {storageClassName: fast}}"
	fastEphemeral = "volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}]"
	ephemeralPath = "volumes[0].ephemeral.volumeClaimTemplate.spec.storageClassName"
)

func listReplicasCases() []componentCase {
	const etcd = "components: [{path: spec.main, replicasPath: count, controlPlane: {externalEtcdPath: external}}]"
	const autoscaler, target = "autoscaler: {targetRefPath: spec.ref, minReplicasPath: spec.count, maxReplicasPath: spec.limit", "ref: {name: web}"
	return []componentCase{
		{"list", keyedPools, "pools: [{name: a, count: 1}, {name: b, count: 9}]", "", []string{denyReplicas + "spec.pools[1].count"}},
		{"map", roleMap, "roles: {b: {count: 9}, a: {count: 0}, c: {}}", "", []string{denyReplicas + "spec.roles[a].count", denyReplicas + "spec.roles[b].count"}},
		{"nested wildcards", `components: [{path: "spec.pools[*].roles.*.pools[*].main", replicasPath: count}]`,
			"pools: [{}, {roles: {a: {pools: [{}, {main: {count: 9}}]}}}]", "", []string{denyReplicas + "spec.pools[1].roles[a].pools[1].main.count"}},
		{"two components on one path", `components: [{path: "spec.pools[*]", replicasPath: count}, {path: "spec.pools[*]", replicasPath: limit}]`,
			"pools: [{count: 1, limit: 9}, {count: 9}]", "", []string{denyReplicas + "spec.pools[1].count", denyReplicas + "spec.pools[0].limit"}},
		{"a wildcard beside a named key", `components: [{path: spec.roles.*, replicasPath: count}, {path: spec.roles.a, replicasPath: limit}]`,
			"roles: {a: {count: 9, limit: 9}, b: {limit: 9}}", "", []string{denyReplicas + "spec.roles[a].count", denyReplicas + "spec.roles.a.limit"}},
		{"absent component", "components: [{path: spec.main, replicasPath: count, defaultReplicas: 9}]", "main: null", "", nil},
		{"default replicas", "components: [{path: spec.main, replicasPath: count, defaultReplicas: 0}]", "main: {}", "", []string{denyReplicas + "spec.main.count"}},
		{"optional replicas", "replicasPath: spec.count, replicasOptional: true, podTemplatePath: spec.template", "count: null", "", nil},
		{"surges", `maxSurgePaths: [spec.surge, "spec.roles.*.pools[*].surge"]`, `surge: 0, roles: {a: {pools: [{surge: 4}, {surge: 5}, {surge: "101%"}]}}`, "",
			[]string{denySurge + "spec.roles[a].pools[1].surge", denySurge + "spec.roles[a].pools[2].surge"}},
		{"stacked etcd", etcd, "main: {count: 2, external: []}", "", []string{"deny replicasEvenWithStackedEtcd spec.main.count"}},
		{"external etcd", etcd, "main: {count: 2, external: [etcd-0]}", "", nil},
		{"etcd becomes stacked", etcd, "main: {count: 2}", "main: {count: 2, external: [etcd-0]}", []string{"deny replicasEvenWithStackedEtcd spec.main.count"}},
		{"autoscaler bounds", autoscaler + "}", target + ", count: 0, limit: 9", "", []string{"deny autoscalerOutOfRange spec.count", "deny autoscalerOutOfRange spec.limit"}},
		{"autoscaler without a maximum", autoscaler + "}", target + ", count: 1", "", []string{"deny autoscalerOutOfRange spec.limit"}},
		{"autoscaler defaults", autoscaler + ", defaultMinReplicas: 0, defaultMaxReplicas: 1}", target, "", []string{"deny autoscalerOutOfRange spec.count"}},
		{"autoscaler of an unknown kind", autoscaler + "}", "ref: {apiVersion: example.com/v1, kind: Deployment, name: web}, limit: 9", "", nil},
	}
}

func listSpreadCases() []componentCase {
	const keyLabel = `replicasPath: count, affinityPath: affinity, generatedLabels: {pool: "{name}-{key}"}`
	const reference = "templateRefPath: spec.ref, replicasPath: spec.count, podTemplatePath: spec.template"
	const constraints = "constraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: a}}}]"
	const mismatch = "deny selectorMismatch "
	return []componentCase{
		{"template in a list", `components: [{path: "spec.pools[*]", replicasPath: count, podTemplatePath: template}]`,
			"pools: [{count: 1}, {count: 2, template: {metadata: {labels: {app: a}}, spec: {" + formatAffinity("app: a") + "}}}, {count: 2}]", "",
			[]string{"deny spreadMissing spec.pools[2].template.spec.affinity.podAntiAffinity"}},
		{"bare affinity", bareAffinity, "count: 2, labels: {app: a}, " + formatAffinity("app: a"), "", nil},
		{"bare affinity for other pods", bareAffinity, "count: 2, " + formatAffinity("app: a"), "", []string{mismatch + "spec." + requiredTermPath + ".labelSelector"}},
		{"absent bare affinity", bareAffinity, "count: 2", "", []string{"deny spreadMissing spec.affinity.podAntiAffinity"}},
		{"bare constraints", bareAffinity, "count: 2, " + constraints, "", []string{mismatch + "spec.constraints[0].labelSelector"}},
		{"bare node selector", bareAffinity, "count: 2, labels: {app: a}, nodeSelector: {kubernetes.io/hostname: a}, " + constraints, "", []string{"deny singleTopologyDomain spec.nodeSelector"}},
		{"unknown label value", bareAffinity + `, generatedLabels: {app: "*"}`, "count: 2, " + formatAffinity("app: a"), "", nil},
		{"list key in a label", `components: [{path: "spec.pools[*]", keyPath: id, ` + keyLabel + "}]",
			"pools: [{id: 7, count: 2, " + formatAffinity("pool: logs-7") + "}, {id: 8, count: 2, " + formatAffinity("pool: logs-7") + "}]", "",
			[]string{mismatch + "spec.pools[1]." + requiredTermPath + ".labelSelector"}},
		{"map key in a label", `components: [{path: spec.roles.*, ` + keyLabel + "}]", "roles: {a: {count: 2, " + formatAffinity("pool: logs-a") + "}}", "", nil},
		{"map key above the component", `components: [{path: spec.roles.*.main, ` + keyLabel + "}]", "roles: {a: {main: {count: 2, " + formatAffinity("pool: logs-a") + "}}}", "", nil},
		{"controller's label", bareAffinity + ", controllerKind: StatefulSet", "count: 2, " + formatAffinity("statefulset.kubernetes.io/pod-name: logs-0"), "",
			[]string{mismatch + "spec." + requiredTermPath + ".labelSelector"}},
		{"default anti-affinity", bareAffinity + ", defaultAntiAffinity: true", "count: 2", "", nil},
		{"an empty affinity disables the default", bareAffinity + ", defaultAntiAffinity: true", "count: 2, affinity: {}", "", []string{"deny spreadMissing spec.affinity.podAntiAffinity"}},
		{"spread override", `components: [{path: "spec.pools[*]", replicasPath: count, podTemplatePath: template, spreadOverridePaths: [main]}]`,
			"pools: [{count: 9, main: {}}, {count: 2, main: null}]", "", []string{denyReplicas + "spec.pools[0].count", "deny spreadMissing spec.pools[1].template.spec.affinity.podAntiAffinity"}},
		{"removed spread override", bareAffinity + ", spreadOverridePaths: [spec.main]", "count: 2", "count: 2, main: {}", []string{"deny spreadMissing spec.affinity.podAntiAffinity"}},
		{"referenced template", reference, "count: 2, ref: {apiVersion: apps/v1, kind: Deployment, name: web}", "", nil},
		{"referenced template without a term", reference, "count: 2, template: {}, ref: {kind: StatefulSet, name: web}", "", []string{"deny spreadMissing spec.template.spec.affinity.podAntiAffinity"}},
		{"absent referenced template", reference, "count: 2, ref: {kind: Deployment, name: other}", "", []string{"advice parentUnknown spec.ref"}},
	}
}

func listStorageCases() []componentCase {
	const nested = `components: [{path: spec.roles.*, storageClassPaths: ["pools[*].classes.*"], claimTemplatesPath: claims, podTemplatePath: template}]`
	cases := []componentCase{
		{"absent class", "storageClassPaths: [spec.class, spec.main.class, spec.claim.spec.storageClassName]", "claim: {spec: {}}", "", nil},
		{"component at a claim's spec", "components: [{path: spec.claim.spec, storageClassPaths: [storageClassName]}]", "claim: " + fastClaim, "", []string{rewriteClass + "spec.claim.spec.storageClassName"}},
		{"list of classes", `storageClassPaths: ["spec.tiers[*]"]`, "tiers: [fast, slow]", "", []string{rewriteClass + "spec.tiers[0]"}},
		{"annotation", "storageClassPaths: [spec.claim.spec.storageClassName]", "claim: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: fast}}}", "",
			[]string{rewriteClass + "spec.claim.metadata.annotations[volume.beta.kubernetes.io/storage-class]"}},
	}
	for _, key := range []string{"a/b", "a.b", "a]b", "a~1b", "*", "[*]", "0", ""} {
		spec := fmt.Sprintf("roles: {%[1]q: {pools: [{}, {classes: {%[1]q: fast, other: slow}}], claims: [%[2]s], template: {spec: {%[3]s}}}}", key, fastClaim, fastEphemeral)
		prefix := rewriteClass + "spec.roles[" + key + "]."
		cases = append(cases, componentCase{"map key " + key, nested, spec, "", []string{
			prefix + "claims[0].spec.storageClassName", prefix + "template.spec." + ephemeralPath, prefix + "pools[1].classes[" + key + "]",
		}})
	}
	for _, sibling := range []string{"volumeName: pv", "selector: {}", "dataSource: {kind: Snapshot, name: a}", "dataSourceRef: {kind: Snapshot, name: a}", "volumeAttributesClassName: gold"} {
		spec := "{storageClassName: fast, " + sibling + "}"
		cases = append(cases, componentCase{"sibling " + sibling, `storageClassPaths: ["spec.pools[*].disk.storageClassName", spec.claim.spec.storageClassName]`,
			"claim: {spec: " + spec + "}, pools: [{disk: " + spec + "}, {disk: {storageClassName: fast}}]", "",
			[]string{rewriteClass + "spec.pools[1].disk.storageClassName", denyClass + "spec.pools[0].disk.storageClassName", denyClass + "spec.claim.spec.storageClassName"}})
	}
	return cases
}

func listUpdateCases() []componentCase {
	const immutable = `components: [{path: "spec.pools[*]", keyPath: name, storageClassPaths: [class], podTemplatePath: template, immutableStorage: true}]`
	const nested = `components: [{path: "spec.roles.*.pools[*]", replicasPath: count}]`
	return []componentCase{
		{"reordered keys", keyedPools, "pools: [{name: b}, {name: a, count: 8, class: fast}]", "pools: [{name: a, count: 9, class: fast}, {name: b}]",
			[]string{warnReplicas + "spec.pools[1].count", warnClass + "spec.pools[1].class"}},
		{"renamed key", keyedPools, "pools: [{name: b, count: 9, class: fast}]", "pools: [{name: a, count: 9, class: fast}]",
			[]string{rewriteClass + "spec.pools[0].class", denyReplicas + "spec.pools[0].count"}},
		{"repeated key", keyedPools, "pools: [{name: a, count: 9}, {name: a, count: 9}]", "pools: [{name: a, count: 9}]",
			[]string{warnReplicas + "spec.pools[0].count", denyReplicas + "spec.pools[1].count"}},
		{"items without a key do not pair with a keyed one", keyedPools, "pools: [{name: a, count: 9}, {count: 9}, {}]", "pools: [{name: a, count: 9}, {}, {}]",
			[]string{warnReplicas + "spec.pools[0].count", denyReplicas + "spec.pools[1].count"}},
		{"map keys", roleMap, "roles: {a: {count: 9, class: fast}, b: {count: 9, class: fast}}", "roles: {b: {count: 9, class: fast}}",
			[]string{rewriteClass + "spec.roles[a].class", denyReplicas + "spec.roles[a].count", warnReplicas + "spec.roles[b].count", warnClass + "spec.roles[b].class"}},
		{"reordered values", unkeyedPools, "pools: [{count: 8}, {count: 9, class: fast}, {count: 9}]", "pools: [{count: 9, class: fast}, {}]",
			[]string{denyReplicas + "spec.pools[0].count", warnReplicas + "spec.pools[1].count", denyReplicas + "spec.pools[2].count", warnClass + "spec.pools[1].class"}},
		{"values pair within a map key", nested, "roles: {a: {pools: [{count: 9}]}, b: {pools: [{}, {count: 9}]}}", "roles: {b: {pools: [{count: 9}]}}",
			[]string{denyReplicas + "spec.roles[a].pools[0].count", warnReplicas + "spec.roles[b].pools[1].count"}},
		{"surge in a keyed item", `components: [{path: "spec.pools[*]", keyPath: name, maxSurgePaths: [surge]}]`,
			"pools: [{name: b, surge: 9}, {name: a, surge: 8}]", "pools: [{name: a, surge: 9}]", []string{denySurge + "spec.pools[0].surge", "warn surgeOutOfRange spec.pools[1].surge"}},
		{"classes in a map", "storageClassPaths: [spec.classes.*]", "classes: {a: fast, b: fast}", "classes: {b: fast}", []string{rewriteClass + "spec.classes[a]", warnClass + "spec.classes[b]"}},
		{"repeated class", unkeyedPools, "pools: [{class: fast}, {class: fast}]", "pools: [{class: fast}]", []string{rewriteClass + "spec.pools[1].class", warnClass + "spec.pools[0].class"}},
		{"changed class", keyedPools, "pools: [{name: a, class: fast}]", "pools: [{name: a, class: slow}]", []string{rewriteClass + "spec.pools[0].class"}},
		{"changed immutable class", immutable, "pools: [{name: a, class: fast}]", "pools: [{name: a, class: slow}]", []string{denyClass + "spec.pools[0].class"}},
		{"changed immutable volume", immutable, "pools: [{name: a, template: {spec: {" + fastEphemeral + "}}}]", "pools: [{name: a, class: slow}]",
			[]string{denyClass + "spec.pools[0].template.spec." + ephemeralPath}},
		{"immutable class applied again or added", immutable, "pools: [{name: b, class: fast}, {name: a, class: fast}]", "pools: [{name: a, class: cheap}]",
			[]string{rewriteClass + "spec.pools[0].class", rewriteClass + "spec.pools[1].class"}},
	}
}

func TestComponentReplicas(t *testing.T) {
	runComponentCases(t, listReplicasCases(), withSnapshot(newWorkload("Deployment", 1, ownTerm)))
}

func TestComponentSpread(t *testing.T) {
	runComponentCases(t, listSpreadCases(), withSnapshot(newWorkload("Deployment", 0, ownTerm), newWorkload("StatefulSet", 0)))
}

func TestComponentStorage(t *testing.T) { runComponentCases(t, listStorageCases()) }

func TestComponentUpdates(t *testing.T) { runComponentCases(t, listUpdateCases()) }
