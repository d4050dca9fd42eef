// Package conformance compares kubevet's rules with a real Kubernetes control plane. It holds only tests, which
// docs/conformance.md describes.
package conformance
