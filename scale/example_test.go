package scale_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/scale"
)

func ExampleRanges_Allows() {
	offOrRedundant := scale.Ranges{{Min: 0, Max: 0}, {Min: 3, Max: 5}}
	fmt.Println(offOrRedundant.Allows(0), offOrRedundant.Allows(1), offOrRedundant.Allows(3))
	// Output: true false true
}

func ExampleRanges_String() {
	fmt.Println(scale.Ranges{{Min: 0, Max: 0}, {Min: 3, Max: 5}})
	// Output: 0 or 3 to 5
}

func ExampleRanges_Validate() {
	ranges, path := scale.Ranges{{Min: 1, Max: 4}}, field.NewPath("spec", "size")

	errs, _ := ranges.Validate(6, nil, path)
	fmt.Println("create:", errs[0])

	_, warnings := ranges.Validate(6, new(int32(8)), path)
	fmt.Println("down from 8:", warnings[0])
	// Output:
	// create: spec.size: Invalid value: 6: must be 1 to 4; use 4
	// down from 8: spec.size: Invalid value: 6: better than the old value, but must be 1 to 4; use 4
}

func ExampleRanges_ValidateScale() {
	old := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 2}}
	requested := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 5}}

	errs, _ := scale.Ranges{{Min: 1, Max: 4}}.ValidateScale(requested, old)
	fmt.Println(errs[0].Origin)
	fmt.Println(errs[0])
	// Output:
	// replicasOutOfRange
	// spec.replicas: Invalid value: 5: must be 1 to 4; use 4
}

func ExampleRanges_ValidateWorkload() {
	workload := &scale.Workload{Replicas: new(int32(4)), MaxSurge: new(intstr.FromInt32(30))}

	errs, _ := scale.Ranges{{Min: 1, Max: 4}}.ValidateWorkload(workload, nil)
	fmt.Println(errs[0])
	// Output:
	// spec.strategy.rollingUpdate.maxSurge: Invalid value: 30: must be at most 100% or 4, the highest allowed count, because a rollout runs that many more pods; lower it
}

func ExampleWorkloadOf() {
	noReplicas := &appsv1.Deployment{}

	errs, _ := scale.Ranges{{Min: 2, Max: 4}}.ValidateWorkload(scale.WorkloadOf(noReplicas), nil)
	fmt.Println(errs[0])
	// Output:
	// spec.replicas: Invalid value: 1: an omitted count is 1, and it must be 2 to 4; use 2
}

func ExampleRanges_ValidateAutoscaler() {
	ranges := scale.Ranges{{Min: 1, Max: 2}, {Min: 5, Max: 8}}

	errs, _ := ranges.ValidateAutoscaler(&scale.Autoscaler{MaxReplicas: 8}, nil)
	fmt.Println(errs[0])
	// Output:
	// spec.maxReplicas: Invalid value: 8: scaling up from 1 passes 3, and every count must be 1 to 2 or 5 to 8; use 2, or raise minReplicas
}

func ExampleAutoscalerOf() {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{Spec: autoscalingv2.HorizontalPodAutoscalerSpec{MaxReplicas: 9}}

	errs, _ := scale.Ranges{{Min: 1, Max: 4}}.ValidateAutoscaler(scale.AutoscalerOf(hpa), nil)
	fmt.Println(errs[0])
	// Output:
	// spec.maxReplicas: Invalid value: 9: must be 1 to 4; use 4
}

func ExampleAutoscaler_Targets() {
	a := &scale.Autoscaler{Target: schema.FromAPIVersionAndKind("apps/v1", "deployment")}
	fmt.Println(a.Targets(schema.GroupKind{Group: "apps", Kind: "Deployment"}))
	fmt.Println(a.Targets(schema.GroupKind{Group: "example.com", Kind: "Deployment"}))
	// Output:
	// true
	// false
}

func ExampleAutoscaler_SameTarget() {
	kind := schema.FromAPIVersionAndKind("apps/v1", "Deployment")
	web := &scale.Autoscaler{Target: kind, TargetName: "web", MaxReplicas: 4}
	fmt.Println(web.SameTarget(&scale.Autoscaler{Target: kind, TargetName: "web", MaxReplicas: 9}))
	fmt.Println(web.SameTarget(&scale.Autoscaler{Target: kind, TargetName: "api", MaxReplicas: 4}))
	// Output:
	// true
	// false
}

func ExampleControlPlane_Validate() {
	errs, _ := (&scale.ControlPlane{Replicas: 4}).Validate(nil)
	fmt.Println(errs[0])
	// Output:
	// spec.replicas: Invalid value: 4: must be odd with stacked etcd, where an even member adds no fault tolerance; use 3 or 5
}

func ExampleControlPlane_ValidateScale() {
	parent := &scale.ControlPlane{ExternalEtcd: true, ZeroSurge: true}
	old := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 3}}
	requested := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 2}}

	errs, _ := parent.ValidateScale(requested, old)
	fmt.Println(errs[0])
	// Output:
	// spec.replicas: Invalid value: 2: must be at least 3 with maxSurge 0, where a rollout removes a machine first; use 3, or set maxSurge to 1
}

func ExampleControlPlaneOf() {
	controlPlane, err := scale.ControlPlaneOf(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2",
		"kind":       "KubeadmControlPlane",
		"spec":       map[string]any{"replicas": int64(2)},
	}})
	if err != nil {
		fmt.Println(err)
		return
	}
	errs, _ := controlPlane.Validate(nil)
	fmt.Println(errs[0].Origin)
	// Output: replicasEvenWithStackedEtcd
}

func ExampleNeedsParent() {
	for n := range int32(6) {
		fmt.Println(n, scale.NeedsParent(n))
	}
	// Output:
	// 0 false
	// 1 true
	// 2 true
	// 3 false
	// 4 true
	// 5 false
}
