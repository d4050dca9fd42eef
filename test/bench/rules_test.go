package bench

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/crdshadow"
	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/storage"
)

func BenchmarkRules(b *testing.B) { benchmarkRows(b, listRuleRows()) }
func TestRules(t *testing.T)      { testRows(t, listRuleRows()) }

const pass = "pass"

// rule is one of kubevet's rules, whose counterparts are in peers/NAME.rego and peers/NAME.cel.
type rule[T runtime.Object] struct {
	name string
	// passing returns a new object that passes.
	passing func() T
	// bind sets the rule up, and returns the call that a user makes for each object.
	bind func(T) ruleCall
}

type ruleCall = func() (field.ErrorList, error)

var (
	replicasRule = rule[*appsv1.Deployment]{"replicas", newDeployment, func(d *appsv1.Deployment) ruleCall {
		ranges := scale.Ranges{{Min: 1, Max: 4}}
		return func() (field.ErrorList, error) {
			errs, _ := ranges.ValidateWorkload(scale.WorkloadOf(d), nil)
			return errs, nil
		}
	}}
	controlPlaneRule = rule[*controlplanev1.KubeadmControlPlane]{"controlplane", newControlPlane, func(kcp *controlplanev1.KubeadmControlPlane) ruleCall {
		return func() (field.ErrorList, error) {
			surge := kcp.Spec.Rollout.Strategy.RollingUpdate.MaxSurge
			controlPlane := scale.ControlPlane{
				Replicas:     ptr.Deref(kcp.Spec.Replicas, 1),
				ExternalEtcd: len(kcp.Spec.KubeadmConfigSpec.ClusterConfiguration.Etcd.External.Endpoints) > 0,
				ZeroSurge:    surge != nil && surge.IntValue() == 0,
			}
			errs, _ := controlPlane.Validate(nil)
			return errs, nil
		}
	}}
	controlPlaneOfRule = rule[*controlplanev1.KubeadmControlPlane]{"controlplane", newControlPlane, func(kcp *controlplanev1.KubeadmControlPlane) ruleCall {
		return func() (field.ErrorList, error) {
			controlPlane, err := scale.ControlPlaneOf(kcp)
			if err != nil {
				return nil, err
			}
			errs, _ := controlPlane.Validate(nil)
			return errs, nil
		}
	}}
	affinityRule = rule[*appsv1.Deployment]{"affinity", newDeployment, func(d *appsv1.Deployment) ruleCall {
		var spread affinity.Rule
		return func() (field.ErrorList, error) {
			errs, _ := spread.Validate(affinity.PodsOf(d), nil)
			return errs, nil
		}
	}}
	storageRule = rule[*appsv1.StatefulSet]{"storage", func() *appsv1.StatefulSet { return newStatefulSet(2, allowedClass) }, func(s *appsv1.StatefulSet) ruleCall {
		classes := storage.Rule{Denied: listDeniedClasses()}
		return func() (field.ErrorList, error) {
			errs, _ := classes.Validate(storage.ClaimsOf(s), nil)
			return errs, nil
		}
	}}
	crdShadowRule = rule[*crd]{"crdshadow", newSmallCRD, func(c *crd) ruleCall {
		catalog := must(crdshadow.Builtins(""))
		var served []string
		return func() (field.ErrorList, error) {
			served = served[:0]
			for i := range c.Spec.Versions {
				if served = append(served, ""); c.Spec.Versions[i].Served {
					served[i] = c.Spec.Versions[i].Name
				}
			}
			names := &c.Spec.Names
			errs, _ := catalog.Validate(&crdshadow.Definition{
				Group: c.Spec.Group, Kind: names.Kind, Plural: names.Plural, ListKind: names.ListKind, Singular: names.Singular,
				ShortNames: names.ShortNames, Categories: names.Categories, Served: served,
			}, nil)
			return errs, nil
		}
	}}
	definitionOfRule = rule[*crd]{"crdshadow", newSmallCRD, func(c *crd) ruleCall {
		catalog := must(crdshadow.Builtins(""))
		return func() (field.ErrorList, error) {
			definition, err := crdshadow.DefinitionOf(c)
			if err != nil {
				return nil, err
			}
			errs, _ := catalog.Validate(definition, nil)
			return errs, nil
		}
	}}
)

func listRuleRows() []row {
	const shadows = "groupVersionShadowsBuiltin kindShadowsBuiltin resourceShadowsBuiltin"
	even := func(kcp *controlplanev1.KubeadmControlPlane) { *kcp.Spec.Replicas = 4 }
	networkPolicy := func(c *crd) {
		c.Spec.Group = "networking.k8s.io"
		c.Spec.Names = apiextensionsv1.CustomResourceDefinitionNames{Kind: "NetworkPolicy", Plural: "networkpolicies"}
	}
	return []row{
		replicasRule.newRow("passing", pass, nil),
		replicasRule.newRow("failing", scale.ReasonOutOfRange, func(d *appsv1.Deployment) { *d.Spec.Replicas = 5 }),
		controlPlaneRule.newRow("passing", pass, nil),
		controlPlaneRule.newRow("failing", scale.ReasonEvenWithStackedEtcd, even),
		controlPlaneOfRule.newRow("passing, by ControlPlaneOf", pass, nil),
		controlPlaneOfRule.newRow("failing, by ControlPlaneOf", scale.ReasonEvenWithStackedEtcd, even),
		affinityRule.newRow("passing", pass, nil),
		affinityRule.newRow("failing", affinity.ReasonSelectorMismatch, func(d *appsv1.Deployment) {
			getFirstTerm(d).LabelSelector.MatchLabels["app.kubernetes.io/name"] = "cart"
		}),
		storageRule.newRow("passing", pass, nil),
		storageRule.newRow("failing", storage.ReasonDenied, func(s *appsv1.StatefulSet) {
			*s.Spec.VolumeClaimTemplates[1].Spec.StorageClassName = deniedClass
		}),
		crdShadowRule.newRow("passing", pass, nil),
		crdShadowRule.newRow("failing", shadows, networkPolicy),
		definitionOfRule.newRow("passing, by DefinitionOf", pass, nil),
		definitionOfRule.newRow("failing, by DefinitionOf", shadows, networkPolicy),
		elasticsearchRule.newRow("passing", pass, nil),
		elasticsearchRule.newRow("failing", scale.ReasonOutOfRange+" "+storage.ReasonDenied, func(e *elasticsearch) {
			e.Spec.NodeSets[1].Count, *e.Spec.NodeSets[2].VolumeClaimTemplates[0].Spec.StorageClassName = 99, deniedClass
		}),
	}
}

// newRow gives all three variants the passing object, after an edit if there is one.
func (r rule[T]) newRow(name, expected string, edit func(T)) row {
	return row{r.name + " " + name, expected, func() []variant {
		obj := r.passing()
		if edit != nil {
			edit(obj)
		}
		return []variant{
			newVariant("impl=kubevet", r.bind(obj), describeErrors),
			newOPAVariant(r.name, obj),
			newCELVariant(r.name, obj),
		}
	}}
}

func describeErrors(errs field.ErrorList) (string, error) {
	reasons := make([]string, len(errs))
	for i, err := range errs {
		reasons[i] = err.Origin
	}
	return describeReasons(reasons), nil
}
