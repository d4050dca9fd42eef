package validate

import (
	"embed"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/policyfile"
)

//go:embed presets/*.yaml
var presetFiles embed.FS

func listPresetNames() (names []string) {
	entries, _ := presetFiles.ReadDir("presets") // The embed directive guarantees the directory.
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}

// visitPresetKinds calls visit for each kind of the policy's presets that its customKinds do not replace.
func (p *Policy) visitPresetKinds(visit func(*CustomKind, *field.Path)) (errs field.ErrorList) {
	for _, name := range slices.Sorted(maps.Keys(p.Presets)) {
		data, err := presetFiles.ReadFile("presets/" + name + ".yaml")
		if err != nil {
			errs = append(errs, field.Invalid(field.NewPath("presets"), name, "is not a preset; use one of "+strings.Join(listPresetNames(), ", ")))
			continue
		}
		var file struct {
			CustomKinds []CustomKind `json:"customKinds"`
		}
		errs = append(errs, policyfile.Decode(data, &file)...)
		for _, k := range file.CustomKinds {
			if controllers := p.Presets[name].Controllers; controllers != nil {
				k.Controllers = controllers
			}
			if !slices.ContainsFunc(p.CustomKinds, func(own CustomKind) bool { return own.Group == k.Group && own.Kind == k.Kind }) {
				visit(&k, field.NewPath("presets").Key(name))
			}
		}
	}
	return errs
}

// DeclaredKinds returns the policy's CustomKinds followed by the kinds of its presets, for [VerifyCustomKind]. The
// entries share memory with the policy.
func (p Policy) DeclaredKinds() []CustomKind {
	kinds := slices.Clone(p.CustomKinds)
	p.visitPresetKinds(func(k *CustomKind, _ *field.Path) { kinds = append(kinds, *k) })
	return kinds
}
