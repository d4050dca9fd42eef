// Package crdshadow finds CustomResourceDefinitions that collide with built-in APIs. The API server accepts them all,
// and then serves a corrupt OpenAPI document, or lets kubectl act on the wrong objects.
//
// A [Catalog] knows the built-in APIs of one release, and checks a [Definition]. The reason code is in each error's
// Origin. A call that has no findings allocates nothing.
package crdshadow

// Reason codes, as found in [k8s.io/apimachinery/pkg/util/validation/field.Error.Origin].
const (
	// ReasonGroupVersionShadowsBuiltin is a served version in a built-in group, or one for which version.group is one.
	ReasonGroupVersionShadowsBuiltin = "groupVersionShadowsBuiltin"
	// ReasonKindShadowsBuiltin is a kind or list kind that the built-in group already has.
	ReasonKindShadowsBuiltin = "kindShadowsBuiltin"
	// ReasonResourceShadowsBuiltin is a plural that the built-in group already has.
	ReasonResourceShadowsBuiltin = "resourceShadowsBuiltin"
	// ReasonDefinitionShadowsBuiltin is a group whose OpenAPI names fall among the built-in ones.
	ReasonDefinitionShadowsBuiltin = "definitionShadowsBuiltin"
	// ReasonNameShadowsBuiltin is a name for which kubectl would pick the CRD over a built-in.
	ReasonNameShadowsBuiltin = "nameShadowsBuiltin"
	// ReasonNameAmbiguous is the advice that a name is shared with a built-in, which kubectl still resolves correctly.
	ReasonNameAmbiguous = "nameAmbiguous"
	// ReasonShadowsOtherRelease is the advice that the group is built in from a later release.
	ReasonShadowsOtherRelease = "shadowsOtherRelease"
)
