// Package benchlinter times kubevet beside kube-linter v0.6.4, and checks that their results agree. docs/performance.md
// has the commands. Without -bench, go test checks the results only.
//
// BenchmarkRules calls kubevet's affinity rule and the function of kube-linter's check no-anti-affinity on one typed
// Deployment. That check requires a term on kubernetes.io/hostname whose namespaces and label selector match the pods,
// and reports the first violation of each term. It ignores spread constraints, host ports and namespace selectors.
//
// BenchmarkCommands builds examples/lint and kube-linter, and times each as a process, start-up included, on the same
// generated directories. Each has only its anti-affinity rule on, prints text, and must report exactly the Deployments
// that were generated with a violation. kube-linter is built with this module's Kubernetes libraries, which are newer
// than its own. With -manifests DIR, that directory is the only input, and a difference in the results is only logged.
package benchlinter
