// Command quickstart validates a typed object with each rule package.
package main

import (
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/crdshadow"
	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/storage"
)

func main() {
	db := &appsv1.StatefulSet{Name: "db", Namespace: "shop"}
	db.Spec.Replicas = new(int32(5))
	db.Spec.Template.Labels = map[string]string{"app": "db"}
	db.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "database"}},
	}}
	db.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{
		Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("fast")},
	}}

	// The last argument is the old object, and nil means a create.
	printFindings(scale.Ranges{{Min: 1, Max: 4}}.ValidateWorkload(scale.WorkloadOf(db), nil))
	printFindings(affinity.Rule{}.Validate(affinity.PodsOf(db), nil))

	classes := storage.Rule{Denied: []string{"fast"}, Fallback: "cheap"}
	printFindings(classes.Validate(storage.ClaimsOf(db), nil))
	printFindings(nil, classes.Rewrite(storage.ClaimsOf(db), nil).Warnings())

	// kubectl scale sends a Scale, not the control plane itself.
	stacked := scale.ControlPlane{ExternalEtcd: false}
	printFindings(stacked.ValidateScale(&autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 2}}, nil))

	builtins, err := crdshadow.Builtins("1.34")
	if err != nil {
		log.Fatal(err)
	}
	printFindings(builtins.Validate(&crdshadow.Definition{Group: "networking.k8s.io", Kind: "Fence", Plural: "fences", Served: []string{"v1"}}, nil))
}

func printFindings(errs, warnings field.ErrorList) {
	for _, err := range errs {
		fmt.Printf("error [%s] %v\n", err.Origin, err)
	}
	for _, warning := range warnings {
		fmt.Printf("warning [%s] %v\n", warning.Origin, warning)
	}
}
