package scale

import (
	"cmp"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

// minScaleInReplicas is the smallest control plane that keeps a quorum while one machine is removed.
const minScaleInReplicas = 3

// ControlPlane is what decides the valid sizes of a control plane, of any provider.
type ControlPlane struct {
	// Replicas is the number of machines.
	Replicas int32
	// ReplicasPath locates Replicas. Nil means spec.replicas.
	ReplicasPath *field.Path
	// ExternalEtcd is true when etcd does not run on these machines.
	ExternalEtcd bool
	// ZeroSurge is true when a rollout removes a machine before it adds one.
	ZeroSurge bool
}

// controlPlaneReader holds a ControlPlane with the memory that reading it needs, so that they take one allocation.
type controlPlaneReader struct {
	ControlPlane
	settings kind.ControlPlaneSettings
}

var controlPlaneTree = func() *decode.Tree[controlPlaneReader] {
	tree, row := new(decode.Tree[controlPlaneReader]), &kind.KubeadmControlPlane.Components[0]
	tree.OnValue(row.Replicas, func(r *controlPlaneReader, v decode.Value) error { return v.ReadInt32(&r.Replicas) })
	kind.BindControlPlane(tree, row.ControlPlane, func(r *controlPlaneReader) *kind.ControlPlaneSettings { return &r.settings })
	return tree
}()

// ControlPlaneOf reads a typed or unstructured KubeadmControlPlane, of v1beta1 or v1beta2. An omitted count is 1.
// A nil object is an error.
func ControlPlaneOf(obj runtime.Object) (*ControlPlane, error) {
	r := &controlPlaneReader{Replicas: 1}
	version, err := kind.ReadAs(kind.KubeadmControlPlane, controlPlaneTree, r, obj)
	if err != nil {
		return nil, fmt.Errorf("reading a KubeadmControlPlane: %w", err)
	}
	r.ExternalEtcd, r.ZeroSurge = r.settings.ExternalEtcd, r.settings.HasZeroSurge(version)
	return &r.ControlPlane, nil
}

// Validate checks that a control plane has a machine, an odd number of them with stacked etcd, and three with zero
// surge. A violation is old only at the same count, so 4 to 2 fails.
func (c *ControlPlane) Validate(old *ControlPlane) (errs, warnings field.ErrorList) {
	if c == nil {
		return violation.Nil("ControlPlane")
	}
	if c.Replicas > 0 && !c.isEvenOnStackedEtcd() && !c.isTooFewForScaleIn() {
		return nil, nil
	}
	return c.reportViolations(old)
}

// ValidateScale validates a write to the /scale subresource of the control plane c, whose own count it ignores.
// Where [NeedsParent] is false, c may be nil.
func (c *ControlPlane) ValidateScale(s, old *autoscalingv1.Scale) (errs, warnings field.ErrorList) {
	if s == nil {
		return violation.Nil("Scale")
	}
	after := ControlPlane{Replicas: s.Spec.Replicas}
	if c != nil {
		after.ExternalEtcd, after.ZeroSurge = c.ExternalEtcd, c.ZeroSurge
	} else if NeedsParent(after.Replicas) {
		return violation.Nil("ControlPlane")
	}
	if old == nil {
		return after.Validate(nil)
	}
	before := after
	before.Replicas = old.Spec.Replicas
	return after.Validate(&before)
}

// NeedsParent reports whether the result of scaling a control plane to n depends on its settings. It does not for
// zero, which always fails, or for an odd count from 3, which always passes.
func NeedsParent(n int32) bool {
	return n > 0 && (n%2 == 0 || n < minScaleInReplicas)
}

func (c *ControlPlane) isEvenOnStackedEtcd() bool { return c.Replicas%2 == 0 && !c.ExternalEtcd }

func (c *ControlPlane) isTooFewForScaleIn() bool {
	return c.ZeroSurge && c.Replicas < minScaleInReplicas
}

func (c *ControlPlane) reportViolations(old *ControlPlane) (errs, warnings field.ErrorList) {
	n := c.Replicas
	isSameCount := old != nil && old.Replicas == n
	report := func(reason string, isOld bool, detail string) (errs, warnings field.ErrorList) {
		return violation.Single(violation.Invalid(reason, fieldpath.String(cmp.Or(c.ReplicasPath, fieldpath.Replicas)), n, detail), isOld)
	}
	if n < 1 {
		return report(ReasonNotPositive, isSameCount, "must be at least 1, or the cluster has no API server; to remove a cluster, delete it")
	}
	if c.isEvenOnStackedEtcd() {
		lower := text.Int(n-1) + " or "
		if c.ZeroSurge && n-1 < minScaleInReplicas {
			lower = ""
		}
		errs, warnings = report(ReasonEvenWithStackedEtcd, isSameCount && old.isEvenOnStackedEtcd(),
			"must be odd with stacked etcd, where an even member adds no fault tolerance; use "+lower+text.Int(n+1))
	}
	if c.isTooFewForScaleIn() {
		scaleInErrs, scaleInWarnings := report(ReasonTooFewForScaleIn, isSameCount && old.isTooFewForScaleIn(),
			"must be at least 3 with maxSurge 0, where a rollout removes a machine first; use 3, or set maxSurge to 1")
		errs, warnings = append(errs, scaleInErrs...), append(warnings, scaleInWarnings...)
	}
	return errs, warnings
}
