package crdschema

import (
	"regexp"
	"slices"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

var (
	podTemplateName = regexp.MustCompile(`^podTemplate(Spec)?$`)
	// spreadName is a property that may spread pods, unless it matches unrelatedAffinityName.
	spreadName            = regexp.MustCompile(`(?i)affinity|spread|zoneAware|^(placement|rack|topologyKey|topologyZoneKey)$`)
	unrelatedAffinityName = regexp.MustCompile(`(?i)(node|session|read|cpu)Affinity`)
)

// IsPodTemplate reports whether s, the schema of the property name of parent, is a PodTemplateSpec that can spread pods.
func (s *Schema) IsPodTemplate(name string, parent *Schema) bool {
	spec := s.Find("spec")
	if !spec.HasType(Object) || !s.hasOnlyProperties("apiVersion", "kind", "metadata", "spec") {
		return false
	}
	if labels := s.Find("metadata", "labels"); labels != nil && !labels.IsStringMap() {
		return false
	}
	if spec.IsOpaque() {
		return podTemplateName.MatchString(name) || name == "template" && (parent.HasProperty("selector") || parent.HasProperty("replicas"))
	}
	for _, list := range []string{"containers", "initContainers", "volumes"} {
		if spec.HasProperty(list) && !spec.Properties[list].IsObjectList() {
			return false
		}
	}
	isPodSpec := spec.HasProperty("containers") || podTemplateName.MatchString(name)
	hasSpread, isStandard := spec.ClassifySpread()
	return isPodSpec && isStandard && (hasSpread || spec.PreservesUnknown)
}

// ClassifySpread reports whether a property of s may spread pods, and whether each such property has the name and the
// type that it has in a PodSpec.
func (s *Schema) ClassifySpread() (hasSpread, isStandard bool) {
	isStandard = true
	for name, property := range s.Properties {
		// The settings in a wrapper such as placement are classified where they are.
		isWrapper := name != "affinity" && property.HasProperty("affinity")
		if isWrapper || !spreadName.MatchString(name) || unrelatedAffinityName.MatchString(name) {
			continue
		}
		hasSpread = true
		switch name {
		case "affinity":
			isStandard = isStandard && property.isAffinity()
		case "topologySpreadConstraints":
			isStandard = isStandard && property.isSpreadConstraints()
		default:
			isStandard = false
		}
	}
	return hasSpread, isStandard
}

func (s *Schema) isAffinity() bool {
	antiAffinity := s.Find("podAntiAffinity")
	hasTerms := antiAffinity.Find("requiredDuringSchedulingIgnoredDuringExecution").IsObjectList() ||
		antiAffinity.Find("preferredDuringSchedulingIgnoredDuringExecution").IsObjectList()
	return hasTerms && s.hasOnlyProperties("nodeAffinity", "podAffinity", "podAntiAffinity")
}

func (s *Schema) isSpreadConstraints() bool {
	item := s.Find(fieldpath.EachItem)
	return item.Find("labelSelector").HasType(Object) && item.hasOnlyProperties("labelSelector", "matchLabelKeys", "maxSkew",
		"minDomains", "nodeAffinityPolicy", "nodeTaintsPolicy", "topologyKey", "whenUnsatisfiable")
}

func (s *Schema) hasOnlyProperties(names ...string) bool {
	for name := range s.Properties {
		if !slices.Contains(names, name) {
			return false
		}
	}
	return true
}
