package validate

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/crdshadow"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/lookup"
	"github.com/kubevet/kubevet/internal/object"
)

// Validator applies one policy. It is safe for concurrent use.
type Validator struct {
	options
	rules []*rule
	// kinds holds every kind that the checks know, whether or not this policy validates it.
	kinds       []*kindRules
	byGroupKind map[schema.GroupKind]*kindRules
	byResource  map[schema.GroupResource]*kindRules
	byGoType    map[reflect.Type]schema.GroupVersionKind
	// autoscalerReaders has one reader for each kind of autoscaler.
	autoscalerReaders []*object.Reader
	// replicaSetControllers may write any ReplicaSet, because a minimum count would block their rollouts.
	replicaSetControllers []string
	diagnostics           field.ErrorList

	evaluations sync.Pool
}

type options struct {
	client       lookup.Client
	scheme       *runtime.Scheme
	catalog      *crdshadow.Catalog
	observers    []Observer
	alternate    *Validator
	customChecks []*customCheckType
}

// Option configures [New].
type Option func(*Validator)

// WithCluster lets the rules look up a Scale's parent, an autoscaler's target, a Namespace's labels and
// StorageClasses. Without it, all of these are absent. cluster may also be a [ClusterLister].
func WithCluster(cluster Cluster) Option {
	return func(v *Validator) {
		v.client = lookup.Client{}
		if !kind.IsNil(cluster) {
			v.client.Get = cluster.Get
		}
		if lister, canList := cluster.(ClusterLister); canList && !kind.IsNil(cluster) {
			v.client.List = lister.List
		}
	}
}

// WithScheme identifies typed objects of custom kinds whose TypeMeta is empty, as it is when they come from a client.
func WithScheme(scheme *runtime.Scheme) Option { return func(v *Validator) { v.scheme = scheme } }

// WithCatalog gives crdShadow a catalog, usually from [crdshadow.FromDiscovery]. A rule that names a release uses
// that release, together with what the catalog discovered.
func WithCatalog(catalog *crdshadow.Catalog) Option {
	return func(v *Validator) { v.catalog = catalog }
}

// New validates a policy and compiles it. Later changes to the policy do not reach the validator. The error for an
// invalid policy is a [*PolicyError].
func New(policy Policy, options ...Option) (*Validator, error) {
	v := &Validator{
		byGroupKind: map[schema.GroupKind]*kindRules{}, byResource: map[schema.GroupResource]*kindRules{},
		replicaSetControllers: []string{controllerPrefix + "deployment-controller", controllerManager},
	}
	for _, option := range options {
		if option != nil {
			option(v)
		}
	}
	if v.alternate != nil && v.alternate.listKinds() == nil {
		return nil, fmt.Errorf("WithAlternate: %w", errNotCompiled)
	}
	rules, kinds, err := compilePolicy(&policy, &v.options)
	if err != nil {
		return nil, err
	}
	v.rules = rules
	var autoscalerKinds []*kind.Kind
	for _, k := range kinds {
		v.replicaSetControllers = append(v.replicaSetControllers, k.Controllers...)
		if k.Autoscaler != nil {
			autoscalerKinds, v.autoscalerReaders = append(autoscalerKinds, k), append(v.autoscalerReaders, object.NewReader(k, 0))
		}
	}
	hasControllers := slices.ContainsFunc(kinds, func(k *kind.Kind) bool { return len(k.Controllers) > 0 })
	for _, k := range kinds {
		kr := newKindRules(k, rules, autoscalerKinds)
		if hasControllers {
			kr.fields |= object.Owners
		}
		v.kinds, v.byGroupKind[k.GroupKind], v.byResource[k.GroupResource()] = append(v.kinds, kr), kr, kr
	}
	for _, k := range autoscalerKinds {
		v.byGroupKind[k.GroupKind].bindAutoscalerRules(rules, v.kinds)
	}
	v.setLookupFields()
	v.byGoType, v.diagnostics = indexGoTypes(v.customChecks), v.diagnose(&policy)
	return v, nil
}

// errInternal marks the errors that the calling program causes.
var errInternal = errors.New("internal error")

var errNotCompiled = fmt.Errorf("%w: the Validator is nil or zero; create it with New", errInternal)

// listKinds returns nothing for a Validator that New did not create.
func (v *Validator) listKinds() []*kindRules {
	if v == nil {
		return nil
	}
	return v.kinds
}

// Identify returns the kind as which [Validator.Check] validates obj. The version is empty for a type of [WithCheck]
// whose version is unknown.
func (v *Validator) Identify(obj runtime.Object) (schema.GroupVersionKind, error) {
	if v.listKinds() == nil {
		return schema.GroupVersionKind{}, errNotCompiled
	}
	return v.identify(obj)
}
