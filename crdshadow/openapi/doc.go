// Package openapi merges the OpenAPI documents of CustomResourceDefinitions with those of the built-in API, so that
// no CRD can replace or duplicate a built-in definition.
//
// [MergeV2] builds the single document of /openapi/v2, and [MergeV3] the documents under /openapi/v3. [MergeV2Report]
// and [MergeV3Report] do the same and also say what was dropped or renamed.
//
// No function changes its inputs, so the same documents may be merged concurrently. A result shares nested values with
// the inputs: copy it before editing anything inside a path or definition. Time and memory grow linearly with the
// total size of the documents.
//
// This package is separate from crdshadow so that only its own importers link k8s.io/kube-openapi.
package openapi
