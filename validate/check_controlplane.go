package validate

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
	"github.com/kubevet/kubevet/scale"
)

// ControlPlane limits control planes, their /scale and a Cluster's topology to safe sizes; see [scale.ControlPlane].
type ControlPlane struct{}

var controlPlaneCheckType = &checkType{
	key:     "controlPlane",
	reasons: []string{scale.ReasonNotPositive, scale.ReasonEvenWithStackedEtcd, scale.ReasonTooFewForScaleIn},
	advice:  []string{ReasonParentUnknown},
	compile: func(_ *compiler, from *Rule, _ *field.Path) check {
		if from.ControlPlane == nil {
			return nil
		}
		return controlPlaneCheck{}
	},
}

var (
	kubeadmReader      = object.NewReader(kind.KubeadmControlPlane, object.ControlPlane)
	templateReader     = object.NewReader(kind.KubeadmControlPlaneTemplate, object.ControlPlane)
	clusterClassReader = object.NewReader(kind.ClusterClass, object.ControlPlane)
)

type controlPlaneCheck struct{}

func (controlPlaneCheck) getRequirements(k *kind.Kind) (needs requirements) {
	if covers, isScaled := k.Has((*kind.Component).IsControlPlane); covers {
		needs = requirements{fields: object.Replicas | object.ControlPlane, scale: isScaled}
	}
	if k.GroupKind == kind.Cluster.GroupKind {
		// These are read as built-in kinds, whichever paths the policy declares for them.
		for _, referenced := range []*kind.Kind{kind.KubeadmControlPlane, kind.ClusterClass, kind.KubeadmControlPlaneTemplate} {
			needs.lookups = append(needs.lookups, lookupRequirement{kind: referenced, fields: object.Whole})
		}
	}
	return needs
}

// newControlPlane returns a control plane with the settings of the component c of o, which may be nil.
func newControlPlane(replicas int32, o *object.Object, c *object.Component) scale.ControlPlane {
	if c == nil {
		return scale.ControlPlane{Replicas: replicas}
	}
	return scale.ControlPlane{Replicas: replicas, ExternalEtcd: c.ControlPlane.ExternalEtcd, ZeroSurge: c.ControlPlane.HasZeroSurge(o.Version)}
}

func (controlPlaneCheck) validateObject(e *evaluation) {
	e.validateComponents((*kind.Component).IsControlPlane, func(o *object.Object, c, old *object.Component) (errs, warnings field.ErrorList, _ error) {
		replicas, hasReplicas := c.GetReplicas()
		if !hasReplicas {
			return nil, nil, nil
		}
		controlPlane := newControlPlane(replicas, o, c)
		if c.Paths.ControlPlane.InTopology && scale.NeedsParent(replicas) {
			settings, unknown := lookupTopologySettings(e)
			if unknown != "" {
				warnings = append(warnings, violation.Invalid(ReasonParentUnknown, fieldpath.String(c.Paths.Replicas.Field), replicas,
					"depends on "+unknown+"; it is validated when the KubeadmControlPlane is written"))
			}
			if settings == nil {
				return nil, warnings, nil
			}
			controlPlane = newControlPlane(replicas, settings, settings.Components[0])
		}
		controlPlane.ReplicasPath = c.Paths.Replicas.Field
		var oldControlPlane *scale.ControlPlane
		if old != nil && cmp.Or(old.Replicas, old.Paths.DefaultReplicas) != nil {
			if oldControlPlane = new(newControlPlane(0, o, old)); c.Paths.ControlPlane.InTopology {
				*oldControlPlane = controlPlane
			}
			oldControlPlane.Replicas, _ = old.GetReplicas()
		}
		errs, warnings = controlPlane.Validate(oldControlPlane)
		return errs, warnings, nil
	})
}

func (controlPlaneCheck) validateResize(e *evaluation) {
	replicas := e.getScaleReplicas()
	if replicas > 0 && !scale.NeedsParent(replicas) {
		return
	}
	controlPlane, oldReplicas := scale.ControlPlane{Replicas: replicas}, e.getOldScaleReplicas(e.requireOldObject())
	if replicas > 0 {
		// The least permissive control plane gives every reason that the parent could.
		possible, _ := (&scale.ControlPlane{Replicas: replicas, ZeroSurge: true}).Validate(nil)
		var reasons []string
		for _, err := range possible {
			reasons = append(reasons, err.Origin)
		}
		parent := e.getScaleParent(oldReplicas == nil || *oldReplicas != replicas, reasons)
		if parent == nil {
			return
		}
		for _, c := range parent.Components {
			if c.Paths.Scaled && c.Paths.ControlPlane != nil {
				controlPlane = newControlPlane(replicas, parent, c)
			}
		}
	}
	var old *scale.ControlPlane
	if oldReplicas != nil {
		old = new(controlPlane)
		old.Replicas = *oldReplicas
	}
	e.addFindings(e.denyExisting(controlPlane.Validate(old)))
}

// lookupTopologySettings returns the KubeadmControlPlane of a Cluster, or the template for it, or else describes what
// is unknown. It returns neither for another provider.
func lookupTopologySettings(e *evaluation) (settings *object.Object, unknown string) {
	get := func(reader *object.Reader, ref *object.Reference, namespace string) (*object.Object, string) {
		o, err := e.lookups.Get(reader, cmp.Or(ref.GetKind().Version, e.version), cmp.Or(ref.Namespace, namespace), ref.Name)
		if o == nil {
			return nil, e.lookups.DescribeAbsent(reader.Kind.Kind, ref.Name, err)
		}
		return o, ""
	}
	cluster := e.object.Cluster
	if cluster.ControlPlane.Name != "" {
		if cluster.ControlPlane.Kind != kind.KubeadmControlPlane.Kind {
			return nil, ""
		}
		return get(kubeadmReader, cluster.ControlPlane, e.object.Namespace)
	}
	class, unknown := get(clusterClassReader, cluster.Class, e.object.Namespace)
	if class == nil {
		return nil, unknown
	}
	switch ref := class.ClusterClass.GetTemplateRef(); {
	case ref.Kind != kind.KubeadmControlPlaneTemplate.Kind:
		return nil, ""
	case class.ClusterClass.MayPatchEtcd():
		return nil, "the patches of ClusterClass " + text.Quote(class.Name) + ", which may configure etcd"
	default:
		return get(templateReader, &ref, cmp.Or(cluster.Class.Namespace, e.object.Namespace))
	}
}

func (controlPlaneCheck) listReasons() []string {
	return append([]string{ReasonParentUnknown}, controlPlaneCheckType.reasons...)
}
