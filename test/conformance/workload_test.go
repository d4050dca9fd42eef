package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	hostname = corev1.LabelHostname
	zone     = corev1.LabelTopologyZone

	workloadName = "web"
	// ownerLabel ties nodes to the one workload that may use them.
	ownerLabel = "example.com/owner"
)

// workload is one generated case. It has a namespace and nodes of its own, all named after it.
type workload struct {
	namespace *corev1.Namespace
	object    client.Object
	spec      corev1.PodSpec
	replicas  int32
	// topologyKeys are the rule's.
	topologyKeys []string
	// placementKey is the key of the generated node selector, node affinity or pod affinity, if any.
	placementKey string
}

// listSchedulableNodes names the nodes of the one domain that pods may enter. A zone has a node for each replica, so that keeping
// to separate nodes does not keep pods out of it.
func (w *workload) listSchedulableNodes() []string {
	names := []string{w.namespace.Name + "-open"}
	for i := int32(1); i < w.replicas && !slices.Contains(w.topologyKeys, hostname); i++ {
		names = append(names, fmt.Sprintf("%s-open-%d", w.namespace.Name, i))
	}
	return names
}

// listDomains returns the values of key on the workload's nodes. The first is that of the first schedulable node.
// Each zone has a cordoned node, which is named after it.
func (w *workload) listDomains(key string) []string {
	zones := []string{w.namespace.Name + "-a", w.namespace.Name + "-b"}
	if key == zone {
		return zones
	}
	return append(w.listSchedulableNodes(), zones...)
}

// generator draws the fields of one workload.
type generator struct {
	*rand.Rand
	*workload
	firstOrdinal int32
}

func (g generator) drawPercent(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// generateWorkload depends on nothing but its arguments, so a longer run starts with the workloads of a shorter one.
func generateWorkload(seed uint64, index int) *workload {
	g := generator{Rand: rand.New(rand.NewPCG(seed, uint64(index))), workload: &workload{}}
	g.namespace = &corev1.Namespace{
		Name:   fmt.Sprintf("w%d", index),
		Labels: pick(g, nil, map[string]string{"team": "red"}, map[string]string{"team": "blue"}),
	}
	g.replicas = pick[int32](g, 2, 2, 3, 3, 4)
	g.firstOrdinal = pick[int32](g, 0, 0, 1)
	g.topologyKeys = pick(g, []string{hostname}, []string{hostname}, []string{zone}, []string{hostname, zone})
	template := g.generateTemplate()
	g.spec, g.object = template.Spec, g.generateController(template)
	return g.workload
}

func (g generator) generateController(template corev1.PodTemplateSpec) client.Object {
	meta := metav1.ObjectMeta{Namespace: g.namespace.Name, Name: workloadName}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": workloadName}}
	deployment := &appsv1.Deployment{
		ObjectMeta: meta,
		Spec:       appsv1.DeploymentSpec{Replicas: &g.replicas, Selector: selector, Template: template},
	}
	statefulSet := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		Replicas: &g.replicas, Selector: selector, Template: template,
		Ordinals:            &appsv1.StatefulSetOrdinals{Start: g.firstOrdinal},
		PodManagementPolicy: appsv1.ParallelPodManagement, // No pod ever becomes ready.
	}}
	replicaSet := &appsv1.ReplicaSet{
		ObjectMeta: meta,
		Spec:       appsv1.ReplicaSetSpec{Replicas: &g.replicas, Selector: selector, Template: template},
	}
	replicationController := &corev1.ReplicationController{
		ObjectMeta: meta,
		Spec:       corev1.ReplicationControllerSpec{Replicas: &g.replicas, Selector: selector.MatchLabels, Template: &template},
	}
	// The kinds that add labels come more often.
	return pick[client.Object](g, deployment, deployment, statefulSet, statefulSet, statefulSet, replicaSet, replicationController)
}

func (g generator) generateTemplate() corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{
		Labels: map[string]string{"app": workloadName},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{ownerLabel: g.namespace.Name},
			Containers:   []corev1.Container{{Name: "main", Image: "main"}},
		},
	}
	for _, label := range podLabels {
		if g.drawPercent(label.inTemplate) {
			template.Labels[label.key] = label.values[0]
		}
	}
	if g.drawPercent(10) {
		template.Namespace = otherNamespace
	}
	for range pick(g, 0, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3) {
		g.addTerm(&template.Spec)
	}
	if g.drawPercent(25) {
		g.addPlacement(&template.Spec)
	}
	if g.drawPercent(12) {
		g.addBoundaryTerm(&template.Spec)
	}
	if g.drawPercent(20) {
		g.addPort(&template.Spec)
	}
	if g.drawPercent(3) {
		template.Spec.NodeName = g.listSchedulableNodes()[0]
	}
	return template
}

func (g generator) addPort(spec *corev1.PodSpec) {
	port := corev1.ContainerPort{ContainerPort: 8080, Protocol: pick(g, "", corev1.ProtocolUDP)}
	if g.drawPercent(50) {
		port.HostPort, port.HostIP = port.ContainerPort, pick(g, "", "127.0.0.1")
	}
	spec.HostNetwork = g.drawPercent(50)
	container := corev1.Container{Name: "listener", Image: "listener", Ports: []corev1.ContainerPort{port}}
	if g.drawPercent(40) {
		spec.Containers = append(spec.Containers, container)
		return
	}
	if g.drawPercent(60) {
		container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	spec.InitContainers = append(spec.InitContainers, container)
}
