package main

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/validate"
)

// crdNames are the names that a CRD or a declaration gives to a kind.
type crdNames struct{ group, kind, resource string }

// listPairs returns each two of the names, so that an entry with a typo in the third still finds its CRD.
func (n crdNames) listPairs() []crdNames {
	return []crdNames{{group: n.group, kind: n.kind}, {group: n.group, resource: n.resource}, {kind: n.kind, resource: n.resource}}
}

func readCRDNames(m *manifest) crdNames {
	spec := indexMembers(indexMembers(m.json)["spec"])
	names := indexMembers(spec["names"])
	return crdNames{unquoteJSON(spec["group"]), unquoteJSON(names["kind"]), unquoteJSON(names["plural"])}
}

// verifyKinds compares the policy's declared kinds with their CRDs among manifests, and sets the CRDs' diagnostics.
func verifyKinds(policy validate.Policy, manifests []*manifest) {
	kinds, isDeclared := policy.DeclaredKinds(), map[schema.GroupKind]bool{}
	if len(kinds) == 0 {
		return
	}
	for _, k := range kinds {
		isDeclared[schema.GroupKind{Group: k.Group, Kind: k.Kind}] = true
	}
	crdsByPair := map[crdNames][]*manifest{}
	for _, m := range manifests {
		if m.id.kind == crdKind && m.json != nil && m.err == nil {
			for _, pair := range readCRDNames(m).listPairs() {
				crdsByPair[pair] = append(crdsByPair[pair], m)
			}
		}
	}
	for i, k := range kinds {
		pairs, isPreset := crdNames{k.Group, k.Kind, k.Resource}.listPairs(), i >= len(policy.CustomKinds)
		crds := crdsByPair[pairs[0]]
		if len(crds) == 0 {
			crds = crdsByPair[pairs[1]]
		}
		for _, m := range crds {
			verifyKind(m, k, i, isPreset)
		}
		if len(crds) > 0 || isPreset {
			continue
		}
		// Unrelated groups share names such as Cluster, so this may be no typo.
		for _, m := range crdsByPair[pairs[2]] {
			if group := readCRDNames(m).group; !isDeclared[schema.GroupKind{Group: group, Kind: k.Kind}] {
				m.notes = append(m.notes, fmt.Sprintf("the policy's customKinds[%d] has this kind in the group %s; did you mean %s?", i, text.Quote(k.Group), text.Quote(group)))
			}
		}
	}
}

// verifyKind reports a preset's mismatch as a note, because a preset also has the paths of other releases of the CRD.
func verifyKind(m *manifest, k validate.CustomKind, index int, isPreset bool) {
	crd, err := m.decodeObject()
	if err != nil {
		m.err = err
		return
	}
	for _, err := range validate.VerifyCustomKind(k, crd) {
		switch {
		case err.Type == field.ErrorTypeInternal:
			m.notes = append(m.notes, "cannot verify the declaration of "+k.Kind+": "+err.Detail)
		case isPreset:
			m.notes = append(m.notes, "the preset for "+k.Kind+" differs from this CRD: "+err.Error())
		default:
			m.policyErrors = append(m.policyErrors, fmt.Sprintf("the policy differs from this CRD: customKinds[%d].%s", index, err))
		}
	}
}
