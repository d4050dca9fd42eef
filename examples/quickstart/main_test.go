package main

func Example() {
	main()
	// Output:
	// error [replicasOutOfRange] spec.replicas: Invalid value: 5: must be 1 to 4; use 4
	// error [selectorMismatch] spec.template.spec.topologySpreadConstraints[0].labelSelector: Invalid value: "app=database": must match every replica, but they have app="db"; select the pods' own labels
	// error [storageClassDenied] spec.volumeClaimTemplates[0].spec.storageClassName: Invalid value: "fast": must not be a denied storage class ("fast"); use another, such as "cheap"
	// warning [storageClassRewritten] spec.volumeClaimTemplates[0].spec.storageClassName: Invalid value: "fast": not permitted, so it was replaced by "cheap"
	// error [replicasEvenWithStackedEtcd] spec.replicas: Invalid value: 2: must be odd with stacked etcd, where an even member adds no fault tolerance; use 1 or 3
	// error [groupVersionShadowsBuiltin] spec.versions[0].name: Invalid value: "v1": must not be served in built-in group "networking.k8s.io", where it is unreachable and corrupts discovery; use a group under your own domain
}
