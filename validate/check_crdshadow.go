package validate

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/crdshadow"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
)

// CRDShadow rejects CustomResourceDefinitions that collide with built-in APIs.
type CRDShadow struct {
	// KubernetesVersion is the release whose APIs count, such as "1.34". Empty means that of [WithCatalog], or else the
	// newest known.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
}

var crdShadowCheckType = &checkType{
	key: "crdShadow",
	reasons: []string{
		crdshadow.ReasonGroupVersionShadowsBuiltin, crdshadow.ReasonKindShadowsBuiltin, crdshadow.ReasonResourceShadowsBuiltin,
		crdshadow.ReasonDefinitionShadowsBuiltin, crdshadow.ReasonNameShadowsBuiltin,
	},
	advice: []string{crdshadow.ReasonNameAmbiguous, crdshadow.ReasonShadowsOtherRelease},
	compile: func(c *compiler, from *Rule, path *field.Path) check {
		if from.CRDShadow == nil {
			return nil
		}
		release := from.CRDShadow.KubernetesVersion
		if c.catalogs == nil {
			c.catalogs = catalogCache{}
		}
		if c.catalogs[release] == nil && (release != "" || c.options != nil) {
			var catalog *crdshadow.Catalog
			var err error
			if c.options != nil {
				catalog = c.options.catalog
			}
			if catalog == nil || release != "" {
				catalog, err = catalog.AtRelease(release)
			}
			if err != nil {
				c.addError(path.Child("kubernetesVersion"), err.Error())
			}
			c.catalogs[release] = &crdShadowCheck{catalogs: map[int]*crdshadow.Catalog{
				0: catalog, 1: catalog.WithMaxFindings(1), maxErrors: catalog.WithMaxFindings(maxErrors),
			}}
		}
		return c.catalogs[release]
	},
}

// catalogCache lets the rules with one release share a check, whose catalog is large.
type catalogCache map[string]*crdShadowCheck

type crdShadowCheck struct {
	objectOnly
	// catalogs has one entry for each result of getMaxFindings.
	catalogs map[int]*crdshadow.Catalog
}

func (*crdShadowCheck) getRequirements(k *kind.Kind) (needs requirements) {
	if k == kind.Definition {
		needs.fields = object.Definition
	}
	return needs
}

func (c *crdShadowCheck) validateObject(e *evaluation) {
	catalog := c.catalogs[e.getMaxFindings()]
	definition := (*crdshadow.Definition)(&e.object.Definition.CRDNames)
	errs, warnings := catalog.Validate(definition, nil)
	if len(errs) > 0 && e.requireOldObject() != nil {
		errs, warnings = catalog.Validate(definition, (*crdshadow.Definition)(&e.old.Definition.CRDNames))
	}
	e.addFindings(errs, nil)
	for _, warning := range warnings {
		// A CRD's group, plural and kind are immutable.
		if warning.Origin == crdshadow.ReasonNameShadowsBuiltin && !strings.HasSuffix(warning.Field, ".plural") {
			e.addFindings(e.denyExisting(nil, field.ErrorList{warning}))
		} else {
			e.addFindings(nil, field.ErrorList{warning})
		}
	}
}

func (*crdShadowCheck) listReasons() []string { return crdShadowCheckType.reasons }
