package validate

import (
	"context"
	"encoding/json/jsontext"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/internal/text"
)

// Decision is the outcome of one admission request.
type Decision struct {
	// Mutating is true for [Validator.Mutate] and its handler, and false for validation.
	Mutating bool
	// These describe the request. An [Adapter] knows Username and DryRun only after [Adapter.WithRequest].
	Operation   admissionv1.Operation
	Resource    schema.GroupVersionResource
	SubResource string
	Username    string
	DryRun      bool

	// Result has the findings, those of audit rules included. For a mutation, it has advice on each change.
	Result Result
	// Err says why some rule could not be evaluated. The response is then a denial, or has the code 400 or 500.
	Err      error
	Response *admissionv1.AdmissionResponse

	hasFailedLookup bool
}

// Observer receives each admission decision, for logs and metrics, before the response is sent. It must be safe for
// concurrent use, and must not modify what the Decision points to.
type Observer func(ctx context.Context, decision Decision)

// WithObserver adds an observer of [Validator.Admit], [Validator.Mutate], their handlers and an [Adapter].
func WithObserver(observer Observer) Option {
	return func(v *Validator) {
		if observer != nil {
			v.observers = append(v.observers, observer)
		}
	}
}

func (v *Validator) observe(ctx context.Context, decision *Decision) {
	for _, observer := range v.observers {
		observer(ensureContext(ctx), *decision)
	}
}

// These limit each list in an audit annotation.
const (
	maxAnnotationItems     = 20
	maxAnnotationItemBytes = 512
)

// formatAuditAnnotations returns JSON lists: of a patch's changes, or else of the rules and the reasons. The API server
// prefixes each key with the webhook's name and never overwrites a key, so a mutating and a validating webhook with the
// same name must use different keys.
func formatAuditAnnotations(findings []Finding, isPatch bool) map[string]string {
	annotations := map[string]string{}
	add := func(key string, getItem func(Finding) string) {
		items, list := make([]string, 0, 4), make([]byte, 0, 64)
		for _, f := range findings {
			item := text.Line(getItem(f), maxAnnotationItemBytes)
			if item == "" || slices.Contains(items, item) {
				continue
			}
			if len(items) == maxAnnotationItems {
				items = append(items, "...")
				break
			}
			items = append(items, item)
		}
		for _, item := range items {
			list, _ = jsontext.AppendQuote(append(list, ','), item) // text.Line leaves no invalid UTF-8.
		}
		if len(items) > 0 {
			annotations[key] = "[" + string(list[1:]) + "]"
		}
	}
	if isPatch {
		add("rewrites", Finding.formatWarning)
	} else {
		add("rules", func(f Finding) string { return f.Rule })
		add("reasons", func(f Finding) string { return f.Error.Origin })
	}
	return annotations
}
