package openapi

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An Outcome is what a merge did with an entry of a CRD's document that it could not take as it was.
type Outcome string

const (
	// Dropped means that the entry is not in the result.
	Dropped Outcome = "dropped"
	// Renamed means that the entry is in the result under another name, because its own was taken.
	Renamed Outcome = "renamed"
	// KindsDropped means that the definition is in the result, but no longer stands for some of its kinds.
	KindsDropped Outcome = "kindsDropped"
)

// A Conflict records one entry of a CRD's document that a merge dropped or changed. An exact copy of something that the
// result already holds, such as the ObjectMeta that every CRD repeats, is no conflict.
type Conflict struct {
	// CRD is the index of the input among the crds arguments.
	CRD int
	// Document is the key of a v3 document, such as "apis/apps/v1". It is empty for v2.
	Document string
	// Section is where the entry was, such as "paths", "definitions" or "components/schemas", and Name is its key there.
	// Both are empty when a v3 document was dropped whole.
	Section, Name string
	// Outcome is what the merge did with the entry.
	Outcome Outcome
	// NewName is set when the outcome is Renamed.
	NewName string
	// Kinds are those that a definition claimed and lost.
	Kinds []schema.GroupVersionKind
}

// String describes the conflict in one line, for people. The wording may change.
func (c Conflict) String() string {
	subject := origin{c.CRD, c.Document}.String()
	if c.Section != "" {
		subject += ": " + key{c.Section, c.Name}.String()
	}
	switch c.Outcome {
	case Renamed:
		return fmt.Sprintf("%s renamed to %q", subject, c.NewName)
	case KindsDropped:
		kinds := make([]string, len(c.Kinds))
		for i, kind := range c.Kinds {
			kinds[i] = kind.GroupVersion().String() + " " + kind.Kind
		}
		return subject + " no longer defines " + strings.Join(kinds, ", ")
	default:
		return subject + " " + string(c.Outcome)
	}
}

// origin names the CRD document that an entry came from.
type origin struct {
	crd      int
	document string
}

func (o origin) String() string {
	if o.document == "" {
		return fmt.Sprintf("crds[%d]", o.crd)
	}
	return fmt.Sprintf("crds[%d][%q]", o.crd, o.document)
}

func (o origin) newConflict(entryKey key, outcome Outcome) Conflict {
	return Conflict{CRD: o.crd, Document: o.document, Section: entryKey.section, Name: entryKey.name, Outcome: outcome}
}
