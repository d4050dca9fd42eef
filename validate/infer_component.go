package validate

import (
	"reflect"
	"regexp"
	"slices"

	"github.com/kubevet/kubevet/internal/crdschema"
	"github.com/kubevet/kubevet/internal/fieldpath"
)

var (
	// podWrapperName is an object that groups the settings of its parent's pods, not those of other pods such as a backup's.
	podWrapperName = regexp.MustCompile(`(?i)^(spec|pod|template|deployment|statefulSet|scheduling|placement|pod(Spec|Template|TemplateSpec|Config|Options|Policy|Scheduling))$`)
	// sharedSettingsName is an object whose settings the operator merges with those of other objects.
	sharedSettingsName = regexp.MustCompile(`(?i)override|global|common|default|shared`)
)

// spreadSource is a pod template, or an object with a property that may spread pods.
type spreadSource struct {
	path fieldpath.Pattern
	// schema is that of the object, or of the template's parent.
	schema *crdschema.Schema
	// isStandard is true if the properties have Kubernetes' own types.
	isTemplate, isStandard bool
}

func (in *inference) addSpreadSource(s *inferredScope, source spreadSource) {
	// A rollout strategy's anti-affinity separates revisions, not replicas.
	if s.isInPodTemplate(source.path) || slices.Contains(source.path, "strategy") {
		return
	}
	in.pathCount++
	s.spreadSources = append(s.spreadSources, source)
	// An override with its own count also configures the pods of the scope around it.
	if s.parent != nil && slices.ContainsFunc(s.path[len(s.parent.path):], sharedSettingsName.MatchString) {
		s.parent.spreadSources = append(s.parent.spreadSources, spreadSource{path: source.path})
	}
}

// isForOtherPods reports whether the source is in a sibling or child of the object at path that has pods of its own.
func (s *spreadSource) isForOtherPods(path fieldpath.Pattern) bool {
	rest := s.path
	for len(rest) > 0 && len(path) > 0 && rest[0] == path[0] {
		rest, path = rest[1:], path[1:]
	}
	return slices.ContainsFunc(rest, isComponentName) && !slices.ContainsFunc(rest, sharedSettingsName.MatchString)
}

func isComponentName(name string) bool { return !podWrapperName.MatchString(name) }

// isInPodTemplate reports whether the path being visited is in a pod template, which then is the latest source.
func (s *inferredScope) isInPodTemplate(path fieldpath.Pattern) bool {
	n := len(s.spreadSources)
	return n > 0 && s.spreadSources[n-1].isTemplate && hasPatternPrefix(path, s.spreadSources[n-1].path)
}

// findSpreadSource returns the source that alone decides how the scope's pods spread, or nil if the operator may merge
// several, since validating only one of them would deny falsely.
func (s *inferredScope) findSpreadSource() *spreadSource {
	sources := slices.DeleteFunc(slices.Clone(s.spreadSources), func(source spreadSource) bool {
		return len(s.counts) > 0 && source.isStandard && source.isForOtherPods(s.path)
	})
	if len(sources) != 1 || len(s.counts) > 1 {
		return nil
	}
	source := &sources[0]
	if !source.isStandard || !s.isSingleValue(appendSegments(source.path, "metadata", "labels")) {
		return nil
	}
	if len(s.counts) == 0 {
		// Without a count, only a template's ephemeral volumes are validated.
		if !source.isTemplate {
			return nil
		}
		return source
	}
	if isJob := source.schema.HasProperty("completions"); isJob || slices.ContainsFunc(source.path[len(s.path):], isComponentName) {
		return nil
	}
	for outer := s.parent; outer != nil; outer = outer.parent {
		// A whole template is not inherited from an object that has pods of its own.
		if source.isTemplate && len(outer.counts) > 0 && !slices.ContainsFunc(s.path, sharedSettingsName.MatchString) {
			continue
		}
		if slices.ContainsFunc(outer.spreadSources, func(other spreadSource) bool { return !other.isForOtherPods(s.path) }) {
			return nil
		}
	}
	return source
}

// buildComponents returns a component at base for each count, or one for a scope that has other paths only. base is
// the scope's path, or nil for the object's root.
func (s *inferredScope) buildComponents(base fieldpath.Pattern) []Component {
	formatPath := func(path fieldpath.Pattern, names ...string) string {
		return appendSegments(path, names...)[len(base):].String()
	}
	components := make([]Component, max(1, len(s.counts)))
	for i, name := range s.counts {
		defaultCount := s.schema.Find(name).DefaultCount
		components[i] = Component{
			Path: base.String(), KeyPath: s.findKeyName(),
			ReplicasPath: formatPath(s.path, name), DefaultReplicas: defaultCount, ReplicasOptional: defaultCount == nil,
		}
	}
	first := &components[0]
	for _, path := range s.surgePaths {
		first.MaxSurgePaths = append(first.MaxSurgePaths, formatPath(path))
	}
	// The classes below these paths are read with them.
	var coveredPaths []fieldpath.Pattern
	if s.claimTemplatesPath != nil {
		first.ClaimTemplatesPath = formatPath(s.claimTemplatesPath)
		coveredPaths = append(coveredPaths, appendSegments(s.claimTemplatesPath, fieldpath.EachItem, "spec"))
	}
	if source := s.findSpreadSource(); source != nil {
		source.setPaths(first, formatPath)
		if source.isTemplate {
			coveredPaths = append(coveredPaths, appendSegments(source.path, "spec", "volumes", fieldpath.EachItem, "ephemeral"))
		}
	}
	for _, path := range s.classPaths {
		if !slices.ContainsFunc(coveredPaths, func(prefix fieldpath.Pattern) bool { return hasPatternPrefix(path, prefix) }) {
			first.StorageClassPaths = append(first.StorageClassPaths, formatPath(path))
		}
	}
	if reflect.ValueOf(*first).IsZero() {
		return nil
	}
	return components
}

// findKeyName returns the property that identifies a list item, or "".
func (s *inferredScope) findKeyName() string {
	if s.path[len(s.path)-1] != fieldpath.EachItem {
		return ""
	}
	name, keys := "name", s.parent.schema.Find(s.path[len(s.parent.path):len(s.path)-1]...).ListMapKeys
	if len(keys) > 0 {
		name = keys[0]
	}
	isKey := len(keys) <= 1 && s.schema.HasProperty(name) && s.schema.Find(name).HasType(crdschema.String, crdschema.Integer)
	if !isKey || !inferableName.MatchString(name) || slices.Contains(s.counts, name) {
		return ""
	}
	return name
}

func (s *spreadSource) setPaths(c *Component, formatPath func(fieldpath.Pattern, ...string) string) {
	// Only a workload with a selector must have all the labels that identify its pods in its template.
	if c.ReplicasPath != "" && (!s.isTemplate || !s.schema.Find("selector").HasProperty("matchLabels")) {
		c.GeneratedLabels = map[string]string{"*": "*"}
	}
	if s.isTemplate {
		c.PodTemplatePath = formatPath(s.path)
		return
	}
	if s.schema.HasProperty("affinity") {
		c.AffinityPath = formatPath(s.path, "affinity")
	}
	if s.schema.HasProperty("topologySpreadConstraints") {
		c.TopologySpreadConstraintsPath = formatPath(s.path, "topologySpreadConstraints")
	}
	if s.schema.Properties["nodeSelector"].IsStringMap() {
		c.NodeSelectorPath = formatPath(s.path, "nodeSelector")
	}
	if s.schema.Properties["podLabels"].IsStringMap() {
		c.PodLabelsPath = formatPath(s.path, "podLabels")
	} else if s.schema.Properties["podMetadata"].Find("labels").IsStringMap() {
		c.PodLabelsPath = formatPath(s.path, "podMetadata", "labels")
	}
}
