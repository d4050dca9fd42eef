package affinity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

// DefaultMinReplicas is the value of a zero [Rule.MinReplicas].
const DefaultMinReplicas = 2

var defaultTopologyKeys = []string{corev1.LabelHostname}

// ValidateSettings returns every invalid setting of the rule, under path and by its JSON name. path may be nil.
func (r Rule) ValidateSettings(path *field.Path) (errs field.ErrorList) {
	const invalidKey = "is not a valid label key; keys match exactly, not as patterns"
	if r.MinReplicas < 0 {
		errs = append(errs, field.Invalid(path.Child("minReplicas"), r.MinReplicas, "must not be negative"))
	}
	for i, key := range r.TopologyKeys {
		if !isLabelKey(key) {
			errs = append(errs, field.Invalid(path.Child("topologyKeys").Index(i), text.Short(key), invalidKey))
		}
	}
	var invalidKeys []string
	for key, count := range r.DomainCounts {
		if !isLabelKey(key) || count < 1 {
			invalidKeys = append(invalidKeys, key)
		}
	}
	slices.Sort(invalidKeys)
	for _, key := range invalidKeys {
		if countsPath := path.Child("domainCounts"); isLabelKey(key) {
			errs = append(errs, field.Invalid(countsPath.Key(key), r.DomainCounts[key], "must be at least 1"))
		} else {
			errs = append(errs, field.Invalid(countsPath, text.Short(key), invalidKey))
		}
	}
	return errs
}

// reportInvalidSettings returns an internal error if the rule is invalid, because its findings would be misleading.
func (r *Rule) reportInvalidSettings() field.ErrorList {
	return violation.ReportInvalidSettings("affinity.Rule", r.ValidateSettings(nil))
}

func (r *Rule) getMinReplicas() int32 {
	if r.MinReplicas <= 0 {
		return DefaultMinReplicas
	}
	return r.MinReplicas
}

func (r *Rule) getTopologyKeys() []string {
	if len(r.TopologyKeys) == 0 {
		return defaultTopologyKeys
	}
	return r.TopologyKeys
}

func (r *Rule) allowsTopologyKey(key string) bool {
	if len(r.TopologyKeys) == 0 {
		return key == corev1.LabelHostname
	}
	return slices.Contains(r.TopologyKeys, key)
}

func (r *Rule) formatTopologyKeys() string {
	switch len(r.TopologyKeys) {
	case 0:
		return `"` + corev1.LabelHostname + `"`
	case 1:
		return text.Quote(r.TopologyKeys[0])
	}
	return "one of " + text.List(r.TopologyKeys)
}
