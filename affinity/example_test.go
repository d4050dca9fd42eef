package affinity_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/affinity"
)

func ExampleRule_Validate() {
	template := &corev1.PodTemplateSpec{
		Labels: map[string]string{"app": "web"},
		Spec: corev1.PodSpec{TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{
			LabelSelector:     &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
			TopologyKey:       corev1.LabelHostname,
			WhenUnsatisfiable: corev1.DoNotSchedule,
			MaxSkew:           3,
		}}},
	}
	pods := &affinity.Pods{Template: template, Path: field.NewPath("spec", "workers"), Replicas: 3}

	errs, _ := affinity.Rule{}.Validate(pods, nil)
	for _, err := range errs {
		fmt.Println(err)
	}
	// Output:
	// spec.workers.spec.topologySpreadConstraints[0].labelSelector: Invalid value: "app=db": must match every replica, but they have app="web"; select the pods' own labels
	// spec.workers.spec.topologySpreadConstraints[0].maxSkew: Invalid value: 3: must be below the replica count, 3, or all pods fit in one domain; use 1
}

func ExamplePodsOf() {
	deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(3))}}

	errs, _ := affinity.Rule{}.Validate(affinity.PodsOf(deployment), nil)
	fmt.Println(errs[0])
	// Output:
	// spec.template.spec.affinity.podAntiAffinity: Required value: nothing spreads the pods, at a replica count of 3; add an anti-affinity term or a topology spread constraint on "kubernetes.io/hostname"
}

func ExampleRule_ValidateResize() {
	single := &affinity.Pods{Template: &corev1.PodTemplateSpec{}, Replicas: 1}

	// An autoscaler may take it anywhere from 1 to 5.
	errs, _ := affinity.Rule{}.ValidateResize(single, 1, 5)
	fmt.Println(errs[0].Origin)
	// Output: spreadMissing
}

func ExampleRule_MatchTerm() {
	term := &corev1.PodAffinityTerm{
		LabelSelector: &metav1.LabelSelector{},
		Namespaces:    []string{"staging"},
		TopologyKey:   corev1.LabelTopologyZone,
	}
	pods := &affinity.Pods{Namespace: "shop"}

	for _, err := range (affinity.Rule{}).MatchTerm(term, pods, field.NewPath("term")) {
		fmt.Println(err)
	}
	// Output:
	// term.namespaces: Invalid value: "staging": must include the workload's namespace "shop"; add a separate term on "kubernetes.io/hostname"
	// term.topologyKey: Invalid value: "topology.kubernetes.io/zone": must be "kubernetes.io/hostname" to count for this rule; add a separate term on such a key
}

func ExampleRule_Covers() {
	rule := affinity.Rule{MinReplicas: 3}
	fmt.Println(rule.Covers(2), rule.Covers(3))
	// Output: false true
}

func ExamplePods_NeedsNamespaceLabels() {
	antiAffinity := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"team": "retail"}},
	}}}
	template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Affinity: &corev1.Affinity{PodAntiAffinity: antiAffinity}}}
	pods := &affinity.Pods{Template: template, Namespace: "shop"}
	fmt.Println(pods.NeedsNamespaceLabels())

	pods.NamespaceLabels = map[string]string{"team": "retail"}
	fmt.Println(pods.NeedsNamespaceLabels())
	// Output:
	// true
	// false
}

// The CRD has spec.affinity and no pod template, and its operator labels each pod with the object's name.
func ExamplePods() {
	specAffinity := &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"example.com/cluster": "logs"}},
			TopologyKey:   corev1.LabelHostname,
		}},
	}}
	pods := &affinity.Pods{
		Name:            "metrics",
		Replicas:        3,
		Template:        &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Affinity: specAffinity}},
		AffinityPath:    field.NewPath("spec", "affinity"),
		GeneratedLabels: map[string]string{"example.com/cluster": "{name}"},
	}

	errs, _ := affinity.Rule{}.Validate(pods, nil)
	fmt.Println(errs[0].Field)
	fmt.Println(errs[0].Detail)
	// Output:
	// spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector
	// must match every replica, but they have example.com/cluster="metrics"; select the pods' own labels
}

func ExampleRule_ValidateSettings() {
	rule := affinity.Rule{DomainCounts: map[string]int32{corev1.LabelTopologyZone: 0}}
	fmt.Println(rule.ValidateSettings(field.NewPath("antiAffinity"))[0])
	// Output: antiAffinity.domainCounts[topology.kubernetes.io/zone]: Invalid value: 0: must be at least 1
}
