package storage

import (
	"encoding/json/jsontext"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

// buildPathPointer returns the JSON pointer to a path, with subscripts in place of its wildcards. They are appended as
// tokens and never parsed, so a map key may hold any character.
func buildPathPointer(path *field.Path, subscripts []string) (pointer jsontext.Pointer) {
	if path == fieldpath.ClaimTemplates {
		return "/spec/volumeClaimTemplates"
	}
	for token := range fieldpath.ParsePointer(fieldpath.String(path)).Tokens() {
		if token == fieldpath.EachValue && len(subscripts) > 0 {
			token, subscripts = subscripts[0], subscripts[1:]
		}
		pointer = pointer.AppendToken(token)
	}
	return pointer
}
