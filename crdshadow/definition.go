package crdshadow

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/kind"
)

// Definition is the part of a CustomResourceDefinition that claims names. Findings are at the CRD's own paths.
type Definition struct {
	Group  string
	Kind   string
	Plural string
	// ListKind defaults to Kind followed by "List", and Singular to Kind in lower case.
	ListKind, Singular     string
	ShortNames, Categories []string
	// Served holds the name of each served version at its index in spec.versions, and "" for one that is not served.
	Served []string
	// Version is the spec.version of a v1beta1 CRD. It is the only served version if Served is empty.
	Version string
}

var definitionTree = func() *decode.Tree[kind.CRD] {
	tree := new(decode.Tree[kind.CRD])
	kind.BindCRD(tree, func(crd *kind.CRD) *kind.CRD { return crd })
	return tree
}()

// DefinitionOf reads a typed or unstructured CustomResourceDefinition. It skips the schemas, however large.
// A nil object is an error.
func DefinitionOf(crd runtime.Object) (*Definition, error) {
	into := new(kind.CRD)
	if _, err := kind.ReadAs(kind.Definition, definitionTree, into, crd); err != nil {
		return nil, fmt.Errorf("reading a CustomResourceDefinition: %w", err)
	}
	return (*Definition)(&into.CRDNames), nil
}

func (d *Definition) isServed() bool {
	if len(d.Served) == 0 {
		return d.Version != ""
	}
	return slices.ContainsFunc(d.Served, func(version string) bool { return version != "" })
}

// visitServedVersions visits each served version with its index in spec.versions, or noIndex for spec.version.
func (d *Definition) visitServedVersions(visit func(index int, version string)) {
	if len(d.Served) == 0 {
		visit(noIndex, d.Version)
	}
	for i, version := range d.Served {
		if version != "" {
			visit(i, version)
		}
	}
}
