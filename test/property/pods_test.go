package property

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

var (
	topologyKeys = []string{corev1.LabelHostname, corev1.LabelTopologyZone, "rack"}
	classes      = []string{"fast", "cheap", "slow", "gold", ""}
)

func drawPods(t *rapid.T, d *testObject) {
	d.labels = drawOneOf(t, "labels", map[string]string{"app": "web"}, map[string]string{"app": "web", "tier": "front"}, map[string]string{"app": "db"}, nil)
	drawContainer := func() corev1.Container {
		return corev1.Container{
			Name:  "main",
			Ports: drawOptional(t, 5, "ports", []corev1.ContainerPort{{ContainerPort: 80}}, []corev1.ContainerPort{{ContainerPort: 80}, {HostPort: 81}}),
		}
	}
	d.pod = corev1.PodSpec{NodeName: drawOptional(t, 20, "node", "node-1"), HostNetwork: drawOneIn(t, 6, "host network")}
	d.pod.NodeSelector = drawOptional(t, 10, "node selector", map[string]string{corev1.LabelHostname: "node-1"}, map[string]string{corev1.LabelTopologyZone: "a"})
	for range 1 + drawUniform(t, "more containers", 2) {
		d.pod.Containers = append(d.pod.Containers, drawContainer())
	}
	for range drawUniform(t, "init containers", 3) {
		sidecar := drawContainer()
		sidecar.RestartPolicy = drawOptional(t, 2, "restart policy", new(corev1.ContainerRestartPolicyAlways))
		d.pod.InitContainers = append(d.pod.InitContainers, sidecar)
	}
}

func newExpressionSelector(key string, operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
}

func newLabelSelector(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

var podSelectors = []*metav1.LabelSelector{
	newLabelSelector("app", "web"),
	newExpressionSelector("app", metav1.LabelSelectorOpIn, "web", "db"),
	newExpressionSelector("tier", metav1.LabelSelectorOpExists),
	{MatchLabels: map[string]string{"app": "db", "tier": "back"}},
	newExpressionSelector(appsv1.PodIndexLabel, metav1.LabelSelectorOpIn, "0", "1", "2"),
	newExpressionSelector(appsv1.StatefulSetPodNameLabel, metav1.LabelSelectorOpNotIn, "web-4"),
	newExpressionSelector(appsv1.DefaultDeploymentUniqueLabelKey, metav1.LabelSelectorOpDoesNotExist),
	newExpressionSelector("app", metav1.LabelSelectorOpIn),
	{},
	nil,
}

func drawTerm(t *rapid.T) corev1.PodAffinityTerm {
	keys := [][]string{{appsv1.DefaultDeploymentUniqueLabelKey}, {appsv1.PodIndexLabel}, {"tier", "app"}}
	return corev1.PodAffinityTerm{
		LabelSelector: drawOneOf(t, "selector", podSelectors...),
		TopologyKey:   drawOneOf(t, "topology key", topologyKeys...),
		Namespaces:    drawOptional(t, 5, "namespaces", []string{"shop"}, []string{"team-a", "other"}),
		NamespaceSelector: drawOptional(t, 3, "namespace selector",
			newLabelSelector("env", "prod"), newLabelSelector(corev1.LabelMetadataName, "shop"), &metav1.LabelSelector{}),
		MatchLabelKeys:    drawOptional(t, 6, "match keys", keys...),
		MismatchLabelKeys: drawOptional(t, 12, "mismatch keys", keys...),
	}
}

func drawTerms(t *rapid.T, d *testObject) {
	d.required, d.preferred, d.constraints = nil, nil, nil
	for range drawUniform(t, "terms", 5) {
		switch term := drawTerm(t); drawUniform(t, "type of term", 3) {
		case 0:
			d.required = append(d.required, term)
		case 1:
			d.preferred = append(d.preferred, term)
		default:
			d.constraints = append(d.constraints, corev1.TopologySpreadConstraint{
				LabelSelector: term.LabelSelector, TopologyKey: term.TopologyKey, MatchLabelKeys: term.MatchLabelKeys,
				MaxSkew:           drawOneOf[int32](t, "skew", 1, 2, 4),
				WhenUnsatisfiable: drawOneOf(t, "when unsatisfiable", corev1.DoNotSchedule, corev1.ScheduleAnyway),
			})
		}
	}
}

func drawClaim(t *rapid.T, name string) (claim corev1.PersistentVolumeClaim) {
	claim.Name = name
	if !drawOneIn(t, 5, "class unset") {
		claim.Spec.StorageClassName = new(drawOneOf(t, "class", classes...))
	}
	if drawOneIn(t, 4, "annotated") {
		claim.Annotations = map[string]string{corev1.BetaStorageClassAnnotation: drawOneOf(t, "annotation", classes...), "note": "kept"}
	}
	claim.Spec.VolumeName = drawOptional(t, 20, "volume", "pv-1")
	claim.Spec.VolumeAttributesClassName = drawOptional(t, 30, "attributes class", new("silver"))
	claim.Spec.Selector = drawOptional(t, 30, "volume selector", &metav1.LabelSelector{})
	claim.Spec.DataSource = drawOptional(t, 30, "data source", &corev1.TypedLocalObjectReference{Name: "backup"})
	claim.Spec.DataSourceRef = drawOptional(t, 30, "data source ref", &corev1.TypedObjectReference{Name: "backup"})
	return claim
}

func drawClaims(t *rapid.T, d *testObject) {
	if !d.kind.hasClaim {
		return
	}
	drawList := func() (claims []corev1.PersistentVolumeClaim) {
		for _, name := range []string{"data", "logs", "cache"}[:drawUniform(t, "claims", 4)] {
			claims = append(claims, drawClaim(t, name))
		}
		return claims
	}
	d.claim, d.claims, d.ephemeral = drawClaim(t, ""), drawList(), drawList()
}
