// Package property checks what must hold for every policy, cluster and object, on generated ones.
//
// A plain go test runs the same cases each time. For more, and others:
//
//	go test -rapid.checks=100000 -rapid.seed=0
package property
