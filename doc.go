// Package kubevet is a library of Kubernetes admission rules: pure functions that take typed objects or a Scale and
// return structured errors. It has no client, and no check changes its input.
//
// Each rule family works alone:
//
//   - [github.com/kubevet/kubevet/scale]: replica ranges and control plane sizes, also through /scale and autoscalers.
//   - [github.com/kubevet/kubevet/affinity]: replicas that spread over topology domains, and why a term does not match.
//   - [github.com/kubevet/kubevet/storage]: permitted storage classes, with a fallback.
//   - [github.com/kubevet/kubevet/crdshadow]: CRDs that collide with built-in APIs, and
//     [github.com/kubevet/kubevet/crdshadow/openapi] to merge their schemas so that the built-ins win.
//
// [github.com/kubevet/kubevet/validate] applies them from a policy, to objects and to admission requests.
package kubevet

import (
	// With this import, "go get" of the module's bare path also fetches what its packages need.
	_ "github.com/kubevet/kubevet/validate"
)
