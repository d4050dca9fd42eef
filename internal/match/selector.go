package match

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/cel"
)

// Selector is a label selector with at least one requirement.
type Selector struct{ requirements labels.Requirements }

// NewSelector returns nil for a selector that selects everything, and for an invalid one.
func NewSelector(from *metav1.LabelSelector, path *field.Path) (*Selector, field.ErrorList) {
	if errs := validation.ValidateLabelSelector(from, validation.LabelSelectorValidationOptions{}, path); len(errs) > 0 || from == nil {
		return nil, errs
	}
	parsed, err := metav1.LabelSelectorAsSelector(from)
	if err != nil {
		return nil, field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
	}
	if requirements, _ := parsed.Requirements(); len(requirements) > 0 {
		return &Selector{requirements}, nil
	}
	return nil, nil
}

// Matches reports whether an object with these labels is selected.
func (s *Selector) Matches(objectLabels map[string]string) bool {
	for i := range s.requirements {
		if !s.requirements[i].Matches(labels.Set(objectLabels)) {
			return false
		}
	}
	return true
}

// FormatCEL is the CEL form of [Selector.Matches], for the request's object or old object.
func (s *Selector) FormatCEL() string {
	format := func(object string) string {
		var parts []string
		for _, r := range s.requirements {
			label := cel.Select(object, "metadata", "labels", r.Key())
			holds := label + ".hasValue()"
			if values := r.ValuesUnsorted(); len(values) > 0 {
				holds = cel.And(holds, cel.In(label+".orValue('')", values))
			}
			if isNegative(&r) {
				holds = cel.Not(holds)
			}
			parts = append(parts, holds)
		}
		return cel.And(parts...)
	}
	return cel.Or(format("object"), cel.And(cel.IsUpdate, format("oldObject")))
}

func isNegative(r *labels.Requirement) bool {
	return r.Operator() == selection.NotIn || r.Operator() == selection.DoesNotExist
}

// nameLabel is the label that every Namespace has.
type nameLabel string

func (n *nameLabel) Has(string) bool              { return true }
func (n *nameLabel) Get(string) string            { return string(*n) }
func (n *nameLabel) Lookup(string) (string, bool) { return string(*n), true }

// MatchesNamespace evaluates the selector for a Namespace. If namespaceLabels is nil, only its name is known, and the
// result is true with isKnown false unless the name decides it.
func (s *Selector) MatchesNamespace(name *string, namespaceLabels map[string]string) (matches, isKnown bool) {
	isKnown = true
	for i := range s.requirements {
		switch r := &s.requirements[i]; {
		case r.Key() == corev1.LabelMetadataName:
			matches = r.Matches((*nameLabel)(name))
		case namespaceLabels == nil:
			matches, isKnown = true, false
		default:
			matches = r.Matches(labels.Set(namespaceLabels))
		}
		if !matches {
			return false, true
		}
	}
	return true, isKnown
}

// ListRequirements returns the selector in the form of a webhook's namespaceSelector. s may be nil.
func (s *Selector) ListRequirements() (requirements []metav1.LabelSelectorRequirement) {
	if s == nil {
		return nil
	}
	for _, r := range s.requirements {
		operator, values := metav1.LabelSelectorOpIn, slices.Sorted(slices.Values(r.ValuesUnsorted()))
		switch {
		case len(values) == 0 && isNegative(&r):
			operator = metav1.LabelSelectorOpDoesNotExist
		case len(values) == 0:
			operator = metav1.LabelSelectorOpExists
		case isNegative(&r):
			operator = metav1.LabelSelectorOpNotIn
		}
		requirements = append(requirements, metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: values})
	}
	return requirements
}
