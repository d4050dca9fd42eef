// Package scale validates replica counts in a workload's spec.replicas, its /scale subresource and its
// HorizontalPodAutoscaler. [Ranges] limits any workload to allowed counts, and [ControlPlane] limits a control plane to sizes
// that keep etcd's quorum.
//
// Each Validate method takes the old value after the new one, or nil for a create. It returns new violations as errs, and as
// warnings those that should not block the write. The reason code is in each error's Origin. A call that finds
// nothing allocates nothing.
package scale

// Reason codes, as found in [k8s.io/apimachinery/pkg/util/validation/field.Error.Origin].
const (
	// ReasonOutOfRange is a replica count that no range allows.
	ReasonOutOfRange = "replicasOutOfRange"
	// ReasonSurgeOutOfRange is a maxSurge that lets a rollout run far more pods than any range allows.
	ReasonSurgeOutOfRange = "surgeOutOfRange"
	// ReasonAutoscalerOutOfRange is an autoscaler that may set a count that no range allows.
	ReasonAutoscalerOutOfRange = "autoscalerOutOfRange"
	// ReasonClamped is the advice that an autoscaler's replica count was replaced by the nearest allowed one.
	ReasonClamped = "replicasClamped"
	// ReasonNotPositive is a control plane with no machines.
	ReasonNotPositive = "replicasNotPositive"
	// ReasonEvenWithStackedEtcd is an even number of machines that each run an etcd member.
	ReasonEvenWithStackedEtcd = "replicasEvenWithStackedEtcd"
	// ReasonTooFewForScaleIn is a control plane that would lose its quorum when a rollout removes a machine.
	ReasonTooFewForScaleIn = "replicasTooFewForScaleIn"
)
