// Package decode reads chosen fields from JSON text, from an unstructured object, or from a Go struct of any type, with
// the same result. Names match case-sensitively, as in the API server, and other fields are skipped whatever they hold.
//
// Apimachinery's converter cannot do this job: it wraps an int64 that overflows an int32, names no path in its errors,
// and converts the whole of an object.
package decode
