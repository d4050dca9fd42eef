// Package bench times kubevet and its peers on the same inputs, and checks every result. docs/performance.md has the
// commands. Without -bench, go test checks the results only. To profile one row:
//
//	go test -run '^$' -bench 'Handlers/^Scale$/impl=kubevet' -cpuprofile cpu.out
//
// To add a row, append its name, its expected result and its variants to a table.
//
// # Rules
//
// kubevet's rule packages are called on typed objects, constructor included, and return a field error with its path,
// value and detail. OPA and CEL run the prepared programs in peers/ on the same object, already parsed, with their
// settings as constants, and return strings. All three must give the same reason codes. The peers check:
//
//   - replicas: that a Deployment's count is in one range, and its maxSurge not above it or 100%.
//   - controlplane: that a v1beta2 KubeadmControlPlane's count is positive, odd with stacked etcd, and at least 3 with
//     no surge.
//   - affinity: that a required or preferred term has the expected key, lists the namespace if it lists any, and selects
//     the template's labels; if none does, the first violation of each. Unlike kubevet they do not know spread constraints,
//     host ports, namespace selectors, label keys, the labels that controllers add, or invalid selectors.
//   - storage: that no claim template or ephemeral volume of a StatefulSet has a denied class, by annotation or field.
//   - crdshadow: that a CRD serves no version, kind or plural in a group that client-go knows, and has no category that
//     is a built-in plural. Unlike kubevet they do not know short names, list kinds, releases or OpenAPI names.
//   - elasticsearch: that each of three node sets has a count in one range and no claim of a denied class. kubevet runs
//     Check with the eck preset, and also reads ephemeral volumes.
//
// # Handlers
//
// From request bytes to response bytes, with no network, beside controller-runtime webhooks with logging off: a typed
// validator for a Deployment's count and another for a CRD's group, a raw handler for a Scale's count that decodes only
// the new object, and a typed defaulter that replaces a StatefulSet's denied classes. kubevet runs the one equivalent
// rule, and then a policy with all rules on.
//
// # Readers
//
// Check of a typed custom kind, beside the same content as a StatefulSet, and Check of an unstructured StatefulSet,
// beside FromUnstructured alone.
//
// # Wide, Features, Growth and Hostile
//
// These have no peer. Wide gives the cost of each entry point on a small and a large input. Features runs presets,
// selectors and a caller's check through each interface. Growth makes one dimension
// of the input ten times larger at each step, or a count two billion. Hostile sends invalid bodies to both handlers;
// with -benchtime 1x, its B/op is that of a first call, with empty buffer pools.
package bench
