package affinity

import (
	"cmp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

const (
	requiredField  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredField = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (p *Pods) hasFieldPaths() bool {
	return p.AffinityPath != nil || p.TopologySpreadConstraintsPath != nil || p.NodeSelectorPath != nil
}

// getSpecPath returns the path of a pod spec field in two parts, so that callers concatenate only once. suffix locates
// the field in the template. override, unless nil, locates it instead.
func (p *Pods) getSpecPath(override *field.Path, suffix string) (root, rest string) {
	if override != nil {
		return override.String(), ""
	}
	return fieldpath.String(cmp.Or(p.Path, fieldpath.Template)), suffix
}

// formatSpecPath returns the path of the pod spec field name. override, unless nil, locates that field.
func (p *Pods) formatSpecPath(override *field.Path, name string) string {
	root, rest := p.getSpecPath(override, ".spec."+name)
	return root + rest
}

func (p *Pods) formatAffinityPath(suffix string) string {
	root, rest := p.getSpecPath(p.AffinityPath, ".spec.affinity")
	return root + rest + suffix
}

// formatSpreadPath returns where a missing term belongs, among the fields that the kind is known to have.
func (p *Pods) formatSpreadPath() string {
	switch {
	case p.AffinityPath == nil && p.TopologySpreadConstraintsPath != nil:
		return p.TopologySpreadConstraintsPath.String()
	case p.AffinityPath == nil && p.Path == nil && p.NodeSelectorPath != nil:
		return p.NodeSelectorPath.String()
	}
	return p.formatAffinityPath(".podAntiAffinity")
}

// formatTermPath returns the path of the term's field name, or of the term itself if name is empty.
func (p *Pods) formatTermPath(t *term, name string) string {
	if t.hasPath {
		return strings.TrimSuffix(fieldpath.Join(fieldpath.String(t.path), name), ".")
	}
	override, suffix, list, closing := p.AffinityPath, ".spec.affinity", ".podAntiAffinity."+requiredField, "]."
	switch {
	case t.constraint != nil:
		override, suffix, list = p.TopologySpreadConstraintsPath, ".spec.topologySpreadConstraints", ""
	case t.isPodAffinity:
		list = ".podAffinity." + requiredField
	case t.preferred != nil:
		if list = ".podAntiAffinity." + preferredField; name != "weight" {
			closing = "].podAffinityTerm."
		}
	}
	root, rest := p.getSpecPath(override, suffix)
	return strings.TrimSuffix(root+rest+list+"["+strconv.Itoa(t.index)+closing+name, ".")
}
