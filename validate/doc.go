// Package validate applies a policy of kubevet's rules to objects and to admission requests.
//
// [ParsePolicy] reads a [Policy], and [New] compiles it into a [Validator]. The validator validates objects with
// [Validator.Check], [Validator.CheckUpdate] and [Validator.CheckScale], and admission requests with [Validator.Admit]
// and [Validator.Mutate] or their HTTP handlers. It also derives the webhook registration, so that no subresource
// such as /scale is forgotten.
//
// A finding is data, in a [Result]. Being unable to validate, because an object cannot be read or a lookup failed,
// is an error. Nothing here modifies its input.
package validate
