package validate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/kind"
)

// kindCompiler indexes the names of the kinds, so that compiling many kinds takes linear time.
type kindCompiler struct {
	*compiler
	kindsByName    map[schema.GroupKind]*kind.Kind
	knownResources map[schema.GroupResource]bool
}

// compileKinds sets c.kinds to the built-in kinds and those that the policy declares.
func (c *compiler) compileKinds(policy *Policy) {
	kinds := kindCompiler{c, map[schema.GroupKind]*kind.Kind{}, map[schema.GroupResource]bool{}}
	for _, k := range kind.ListBuiltins() {
		kinds.addKind(k)
	}
	for i := range policy.CustomKinds {
		kinds.compileKind(&policy.CustomKinds[i], field.NewPath("customKinds").Index(i))
	}
	presetErrs := policy.visitPresetKinds(kinds.compileKind)
	c.errs = append(c.errs, presetErrs...)
	c.addCustomCheckKinds()
}

func (c *kindCompiler) addKind(k *kind.Kind) {
	c.kinds, c.kindsByName[k.GroupKind], c.knownResources[k.GroupResource()] = append(c.kinds, k), k, true
}

func (c *kindCompiler) compileKind(from *CustomKind, path *field.Path) {
	k := &kind.Kind{Group: from.Group, Kind: from.Kind, Resource: from.Resource, Declared: true}
	// Check has no requester, so an empty username would exempt every manifest.
	k.Controllers = slices.DeleteFunc(slices.Clone(from.Controllers), func(username string) bool { return username == "" })
	// The kinds of Cluster API may be declared, to bring them under more checks.
	var builtin []kind.Component
	if known := c.kindsByName[k.GroupKind]; known != nil && known.IsCustomResource() && !known.Declared {
		if k.Resource != known.Resource {
			c.addInvalid(path.Child("resource"), k.Resource, "must be "+known.Resource)
		}
		builtin, c.kinds = known.Components, slices.DeleteFunc(c.kinds, func(each *kind.Kind) bool { return each == known })
	} else {
		c.validateKindNames(k, path)
	}

	// An invalid path is reported once, and not again as a missing one.
	root, errorCount := from.Component, len(c.errs)
	if k.GroupKind == kind.KubeadmControlPlane.GroupKind {
		if root.ReplicasPath != "" && strings.TrimPrefix(root.ReplicasPath, ".") != "spec.replicas" {
			c.addInvalid(path.Child("replicasPath"), root.ReplicasPath, "must be spec.replicas")
		}
		// The built-in component already brings the count under the controlPlane check.
		root.ReplicasPath, root.ControlPlane = "spec.replicas", nil
	}
	paths := pathCompiler{compiler: c.compiler}
	if root.Path != "" || root.KeyPath != "" {
		c.errs = append(c.errs, field.Forbidden(path, "path and keyPath belong to an entry of components"))
	}
	k.Components = paths.compileComponent(&root, path)
	scaled := paths.parse(nil, from.ScaleReplicasPath, path.Child("scaleReplicasPath"), false, "")
	if scaled == nil && len(k.Components) > 0 {
		scaled = k.Components[0].Replicas
	}
	for i := range from.Components {
		rows := paths.compileComponent(&from.Components[i], path.Child("components").Index(i))
		if k.Components = append(k.Components, rows...); len(rows) == 0 && len(c.errs) == errorCount {
			c.addError(path.Child("components").Index(i), nothingToRead)
		}
	}
	for i := range k.Components {
		row := &k.Components[i]
		row.Scaled = scaled != nil && row.Replicas != nil && slices.Equal(row.Replicas.Pattern, scaled.Pattern)
	}
	k.Autoscaler = paths.compileAutoscaler(from.Autoscaler, path.Child("autoscaler"))
	paths.validateOverlaps(path)
	if k.Components = append(k.Components, builtin...); len(k.Components)+len(from.Controllers) == 0 && k.Autoscaler == nil && len(c.errs) == errorCount {
		c.addError(path, nothingToRead)
	}
	c.addKind(k)
}

const nothingToRead = "gives the rules nothing to read; give it a path such as replicasPath, podTemplatePath or claimTemplatesPath"

func (c *kindCompiler) validateKindNames(k *kind.Kind, path *field.Path) {
	if !isCRDGroup(k.Group) {
		c.addInvalid(path.Child("group"), k.Group, "must be a CRD's group, such as argoproj.io, with no version")
	}
	if !isKindName(k.Kind) {
		c.addInvalid(path.Child("kind"), k.Kind, "must be a kind, such as Rollout")
	} else if c.kindsByName[k.GroupKind] != nil {
		c.addInvalid(path.Child("kind"), k.Kind, "is already known in this group")
	}
	if !isResourceName(k.Resource) {
		c.addInvalid(path.Child("resource"), k.Resource, "must be the kind's plural in lower case, such as rollouts")
	} else if c.knownResources[k.GroupResource()] {
		c.addInvalid(path.Child("resource"), k.Resource, "is already known in this group")
	}
}

func isCRDGroup(name string) bool {
	return strings.Contains(name, ".") && len(validation.IsDNS1123Subdomain(name)) == 0
}

func isKindName(name string) bool { return isResourceName(strings.ToLower(name)) }

func isResourceName(name string) bool { return len(validation.IsDNS1035Label(name)) == 0 }
