// Package storage restricts claims to the storage classes that a cluster permits, and can rewrite a violating class to
// a fallback. It covers PersistentVolumeClaims, claim templates and generic ephemeral volumes.
//
// What counts is a claim's effective class: the annotation volume.beta.kubernetes.io/storage-class if it is there,
// even empty, and spec.storageClassName otherwise. The reason code is in each error's Origin. A call that finds
// nothing allocates nothing, and neither do the constructors for up to four claims.
package storage

// Reason codes, as found in [k8s.io/apimachinery/pkg/util/validation/field.Error.Origin].
const (
	// ReasonDenied is a class on the deny list.
	ReasonDenied = "storageClassDenied"
	// ReasonNotAllowed is a class that the allow list lacks.
	ReasonNotAllowed = "storageClassNotAllowed"
	// ReasonRequired is a claim that names no class where one is required.
	ReasonRequired = "storageClassRequired"
	// ReasonNotFound is a class that the cluster does not have.
	ReasonNotFound = "storageClassNotFound"
	// ReasonRewritten is the advice that a class was replaced by the fallback.
	ReasonRewritten = "storageClassRewritten"
)
