package bench

n := object.get(input.spec, "replicas", 1)

deny contains msg if {
	n < 1
	msg := sprintf("replicasNotPositive: spec.replicas is %d, and must be at least 1", [n])
}

deny contains msg if {
	n % 2 == 0
	n > 0
	not input.spec.kubeadmConfigSpec.clusterConfiguration.etcd.external
	msg := sprintf("replicasEvenWithStackedEtcd: spec.replicas is %d, and must be odd with stacked etcd", [n])
}

deny contains msg if {
	n < 3
	n > 0
	input.spec.rollout.strategy.rollingUpdate.maxSurge == 0
	msg := sprintf("replicasTooFewForScaleIn: spec.replicas is %d, and must be at least 3 with maxSurge 0", [n])
}
