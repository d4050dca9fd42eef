package crdschema

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

var (
	// replicasName is a name that usually counts pods, and sizeName one that does so only beside pod settings.
	replicasName = regexp.MustCompile(`(?i)^(replicas|replica_?count)$`)
	sizeName     = regexp.MustCompile(`(?i)^((cluster_?)?size|(instance|node|member|pod|server|worker)(s|_?count)|count|replica|num(ber)?_?(of)?_?(replicas|instances|nodes|pods|workers))$`)
	// roleReplicasName is a name such as workerReplicas, unless it matches derivedReplicasName.
	roleReplicasName    = regexp.MustCompile(`[a-z0-9](Replicas|ReplicaCount)$`)
	derivedReplicasName = regexp.MustCompile(`(?i)min|max|read|sync|standby|idle|preview|default|available|current|updated|extra|additional|initial|index|data|shard|topic|storage|volume|num|canary|surge`)

	// transientParentName holds counts that are temporary, or bounds, so that a minimum does not apply to them.
	transientParentName = regexp.MustCompile(`(?i)strategy|^steps$|^canary|fallback|autoscal|^hpa|keda|^schedules?$|quota|^limits?$`)
	// dataName shows that replicas are copies of data, unless there are pod settings beside them.
	dataName = regexp.MustCompile(`(?i)^partition|^(num(ber)?(of)?)?shards$|replicat(ed|ion)|retention|bucket|topic|^streams?$|^subjects$|^ind(ex|ices)|durable|erasure`)

	podSettingName = regexp.MustCompile(`(?i)^(affinity|tolerations|nodeSelector|topologySpreadConstraints|containers|imagePull\w+|priorityClassName|podAnnotations|podLabels|statefulSet|deployment)$|image$|pod(Template|Spec)|resourceRequirements$`)
	resourcesName  = regexp.MustCompile(`(?i)resources$`)
	claimName      = regexp.MustCompile(`(?i)storageClass|volumeClaim|^(storage|persistence|disks)$`)
)

// FindReplicaCounts returns the names of the properties that count pods in the object s at path. scaleName is the
// property that the scale subresource sets, if it is in s.
func (s *Schema) FindReplicaCounts(path fieldpath.Pattern, scaleName string) []string {
	var integers []string
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if s.Properties[name].Type == Integer {
			integers = append(integers, name)
		}
	}
	isScalable := scaleName != "" && s.Find(scaleName).HasType(Integer)
	if isScalable && (replicasName.MatchString(scaleName) || !slices.ContainsFunc(integers, replicasName.MatchString)) {
		return []string{scaleName}
	}
	if len(integers) == 0 || slices.ContainsFunc(path, transientParentName.MatchString) {
		return nil
	}
	hasPods, parent := s.hasPodSettings(), getLastName(path)
	isData := !hasPods && (s.hasPropertyMatching(dataName) || dataName.MatchString(parent) || volumeName.MatchString(parent))
	if isData {
		return nil
	}
	if i := slices.IndexFunc(integers, replicasName.MatchString); i >= 0 {
		return integers[i : i+1]
	}
	// Beside a claim, a size is in bytes. In a template, it is the size of one replica.
	hasClaims := s.hasPropertyMatching(claimName)
	isSizeAllowed := hasPods && !strings.HasSuffix(parent, "Template")
	if i := slices.IndexFunc(integers, func(name string) bool {
		return sizeName.MatchString(name) && (isSizeAllowed || name != "size" && (hasPods || hasClaims)) && !volumeName.MatchString(parent)
	}); i >= 0 {
		return integers[i : i+1]
	}
	return slices.DeleteFunc(integers, func(name string) bool {
		return !hasPods || !roleReplicasName.MatchString(name) || derivedReplicasName.MatchString(name)
	})
}

// hasPodSettings reports whether a property of s configures pods.
func (s *Schema) hasPodSettings() bool {
	isClaim := s.isClaimSpec()
	for name, property := range s.Properties {
		hasRequests := resourcesName.MatchString(name) && !isClaim && (property.HasProperty("requests") || property.IsOpaque())
		if hasRequests || podSettingName.MatchString(name) || property.Find("spec").HasProperty("containers") {
			return true
		}
	}
	return false
}

func (s *Schema) hasPropertyMatching(pattern *regexp.Regexp) bool {
	for name := range s.Properties {
		if pattern.MatchString(name) {
			return true
		}
	}
	return false
}

// getLastName returns the last segment of path that is no wildcard.
func getLastName(path fieldpath.Pattern) string {
	for _, segment := range slices.Backward(path) {
		if !fieldpath.IsWildcard(segment) {
			return segment
		}
	}
	return ""
}
