package affinity

import (
	"math"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubevet/kubevet/internal/violation"
)

// The special values of Pods.GeneratedLabels.
const (
	namePlaceholder = "{name}"
	keyPlaceholder  = "{key}"
	wildcardValue   = "*"
)

// label is what is known of one label of all the replicas, or of their namespace.
type label struct {
	state labelState
	// value is set only if state is literal or generated.
	value string
}

type labelState uint8

const (
	absent labelState = iota
	literal
	// generated has a value that may contain placeholders.
	generated
	// wildcard is shared by all replicas, and is assumed to satisfy any list of values.
	wildcard
	// undeclared may be present or not, and is assumed to satisfy any requirement.
	undeclared
	// hashed is shared by all replicas, and equals no literal.
	hashed
	// podIndex and podName differ from replica to replica.
	podIndex
	podName
	// unknownValue is present, with a value that is not known.
	unknownValue
	unknown
)

func (l label) isPerPod() bool { return l.state == podIndex || l.state == podName }

func (p *Pods) getPodLabel(key string) label {
	switch key {
	case appsv1.DefaultDeploymentUniqueLabelKey:
		if p.ControllerKind == "Deployment" {
			return label{state: hashed}
		}
	case appsv1.StatefulSetRevisionLabel:
		if p.ControllerKind == "StatefulSet" {
			return label{state: hashed}
		}
	case appsv1.StatefulSetPodNameLabel:
		if p.ControllerKind == "StatefulSet" {
			return label{state: podName}
		}
	case appsv1.PodIndexLabel:
		if p.ControllerKind == "StatefulSet" {
			return label{state: podIndex}
		}
	}
	if p.GeneratedLabels != nil {
		if value, isSet := p.GeneratedLabels[key]; value == wildcardValue {
			return label{state: wildcard}
		} else if isSet {
			return label{generated, value}
		}
		if _, isKnown := p.getTemplate().Labels[key]; !isKnown && p.GeneratedLabels[wildcardValue] == wildcardValue {
			return label{state: undeclared}
		}
	}
	return lookupLabel(p.getTemplate().Labels, key)
}

func (p *Pods) getNamespaceLabel(key string) label {
	switch {
	case key == corev1.LabelMetadataName && p.Namespace != "":
		return label{literal, p.Namespace}
	case key == corev1.LabelMetadataName:
		return label{state: unknownValue}
	case p.NamespaceLabels == nil:
		return label{state: unknown}
	}
	return lookupLabel(p.NamespaceLabels, key)
}

func lookupLabel(labels map[string]string, key string) label {
	if value, isSet := labels[key]; isSet {
		return label{literal, value}
	}
	return label{}
}

// matchPattern reports whether pattern, with its placeholders expanded, equals value.
func (p *Pods) matchPattern(pattern, value string) bool {
	for pattern != "" {
		expected, length := pattern[:1], 1
		if strings.HasPrefix(pattern, namePlaceholder) {
			expected, length = p.Name, len(namePlaceholder)
		} else if strings.HasPrefix(pattern, keyPlaceholder) {
			expected, length = p.Key, len(keyPlaceholder)
		}
		if !strings.HasPrefix(value, expected) {
			return false
		}
		pattern, value = pattern[length:], value[len(expected):]
	}
	return value == ""
}

// findReplica returns which replica, counted from 0, has this value of a per-pod label.
func (p *Pods) findReplica(l label, value string) (replica int64, found bool) {
	if l.state == podName {
		rest, hasName := strings.CutPrefix(value, p.Name)
		digits, hasDash := strings.CutPrefix(rest, "-")
		if !hasName || !hasDash {
			return 0, false
		}
		value = digits
	}
	// strconv would accept "+1" and "01", which no pod has, and allocates its errors.
	if value == "" || value[0] == '0' && len(value) > 1 {
		return 0, false
	}
	for i := range len(value) {
		if value[i] < '0' || value[i] > '9' || replica > math.MaxUint32 {
			return 0, false
		}
		replica = replica*10 + int64(value[i]-'0')
	}
	replica -= int64(p.FirstOrdinal)
	return replica, replica >= 0 && replica < int64(p.Replicas)
}

// containsAnyReplica reports whether values contains some replica's value of l.
func (p *Pods) containsAnyReplica(l label, values []string) bool {
	switch l.state {
	case literal:
		return slices.Contains(values, l.value)
	case generated:
		return slices.ContainsFunc(values, func(value string) bool { return p.matchPattern(l.value, value) })
	case podIndex, podName:
		return slices.ContainsFunc(values, func(value string) bool {
			_, found := p.findReplica(l, value)
			return found
		})
	default:
		return false
	}
}

// containsEveryReplica reports whether values contains each replica's value of a per-pod label. Its cost depends on
// len(values), not on the replica count.
func (p *Pods) containsEveryReplica(l label, values []string) bool {
	var replicas violation.Index
	defer replicas.Release()
	for _, value := range values {
		if replica, found := p.findReplica(l, value); found {
			replicas.Add(uint64(replica))
		}
	}
	for replica := range p.Replicas {
		if replicas.Count(uint64(replica)) == 0 {
			return false
		}
	}
	return true
}
