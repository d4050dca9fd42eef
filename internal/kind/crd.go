package kind

import "github.com/kubevet/kubevet/internal/decode"

// CRDNames is the underlying type of crdshadow.Definition, so that a pointer converts to one with no copy.
type CRDNames struct {
	Group, Kind, Plural, ListKind, Singular string
	ShortNames, Categories, Served          []string
	Version                                 string
}

// CRD is the names that a CustomResourceDefinition claims, with the state that reading them needs.
type CRD struct {
	CRDNames
	servedBuffer [2]string
	name         string
	isServed     bool
}

// BindCRD makes tree read a CustomResourceDefinition, without its schemas, into the CRD that getCRD returns.
func BindCRD[S any](tree *decode.Tree[S], getCRD func(*S) *CRD) {
	tree.OnValue(path("spec.group"), func(s *S, v decode.Value) error { return v.ReadString(&getCRD(s).Group) })
	tree.OnValue(path("spec.version"), func(s *S, v decode.Value) error { return v.ReadString(&getCRD(s).Version) })
	tree.OnValue(path("spec.names.kind"), func(s *S, v decode.Value) error { return v.ReadString(&getCRD(s).Kind) })
	tree.OnValue(path("spec.names.listKind"), func(s *S, v decode.Value) error { return v.ReadString(&getCRD(s).ListKind) })
	tree.OnValue(path("spec.names.plural"), func(s *S, v decode.Value) error { return v.ReadString(&getCRD(s).Plural) })
	tree.OnValue(path("spec.names.singular"), func(s *S, v decode.Value) error { return v.ReadString(&getCRD(s).Singular) })
	tree.OnValue(path("spec.names.shortNames"), func(s *S, v decode.Value) error { return v.ReadStrings(&getCRD(s).ShortNames) })
	tree.OnValue(path("spec.names.categories"), func(s *S, v decode.Value) error { return v.ReadStrings(&getCRD(s).Categories) })
	tree.OnEnter(path("spec.versions[*]"), func(s *S, _ decode.Value) error {
		c := getCRD(s)
		if c.Served == nil {
			c.Served = c.servedBuffer[:0]
		}
		c.Served, c.name, c.isServed = append(c.Served, ""), "", false
		return nil
	})
	tree.OnValue(path("spec.versions[*].name"), func(s *S, v decode.Value) error { return getCRD(s).updateServed(v.ReadString(&getCRD(s).name)) })
	tree.OnValue(path("spec.versions[*].served"), func(s *S, v decode.Value) error { return getCRD(s).updateServed(v.ReadBool(&getCRD(s).isServed)) })
}

// updateServed runs after either field of a version, since they may come in any order. It passes err through.
func (c *CRD) updateServed(err error) error {
	if c.isServed {
		c.Served[len(c.Served)-1] = c.name
	}
	return err
}
