// Package embedding tests an embedded validator's match keys, checks and audit annotations against a real API server.
package embedding
