// Package fieldpath holds the paths that built-in kinds share, and turns paths into text.
package fieldpath

import (
	"encoding/json/jsontext"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The paths of the fields that the rules read of most workloads. A field.Path cannot change once it is built.
var (
	Replicas       = field.NewPath("spec", "replicas")
	MaxSurge       = field.NewPath("spec", "strategy", "rollingUpdate", "maxSurge")
	Template       = field.NewPath("spec", "template")
	Volumes        = Template.Child("spec", "volumes")
	ClaimTemplates = field.NewPath("spec", "volumeClaimTemplates")
)

// String is p.String, except that the root is empty. It has literals for the common paths, because printing one costs
// more than all the rest of a finding.
func String(p *field.Path) string {
	switch p {
	case nil:
		return ""
	case Replicas:
		return "spec.replicas"
	case Template:
		return "spec.template"
	case Volumes:
		return "spec.template.spec.volumes"
	case ClaimTemplates:
		return "spec.volumeClaimTemplates"
	}
	return p.String()
}

// Join appends a dotted path to another, which may be the root.
func Join(parent, child string) string {
	if parent == "" {
		return child
	}
	return parent + "." + child
}

// ParsePointer returns the JSON pointer to a printed path, in which dots inside brackets belong to the key. It serves
// the paths that callers give, since a field.Path does not expose its segments.
func ParsePointer(path string) (pointer jsontext.Pointer) {
	for path != "" {
		var token string
		if inner, isKey := strings.CutPrefix(path, "["); isKey {
			token, path, _ = strings.Cut(inner, "]")
		} else if end := strings.IndexAny(path, ".["); end >= 0 {
			token, path = path[:end], path[end:]
		} else {
			token, path = path, ""
		}
		pointer, path = pointer.AppendToken(token), strings.TrimPrefix(path, ".")
	}
	return pointer
}
