package validate

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
)

// kindRules is a kind with the rules of one policy that apply to it.
type kindRules struct {
	*kind.Kind
	// objectRules validate the kind's objects, scaleRules its /scale, and autoscalerRules the autoscalers that target it.
	objectRules, scaleRules, autoscalerRules []binding
	// fields are what all those rules read of the kind's objects.
	fields object.FieldSet
	// lookups are those of objectRules, without duplicates.
	lookups []lookupRequirement
	// lookupFields are what the rules of other kinds read of the objects that they look up.
	lookupFields object.FieldSet
	hasStatus    bool
	version      string

	reader  atomic.Pointer[object.Reader]
	readers sync.Map
}

// binding is a rule with those of its checks that cover a kind.
type binding struct {
	*rule
	checks []check
	fields object.FieldSet
}

func newKindRules(k *kind.Kind, rules []*rule, autoscalerKinds []*kind.Kind) *kindRules {
	kr := &kindRules{Kind: k}
	for _, r := range rules {
		isMatched := r.matchesKind(k)
		isAutoscaled := slices.ContainsFunc(autoscalerKinds, func(autoscaler *kind.Kind) bool { return r.matchesKind(k, autoscaler) })
		for _, c := range r.checks {
			needs := c.getRequirements(k)
			if needs.fields != 0 && (r.ObjectSelector != nil || r.NamespaceSelector != nil && k.GroupKind == kind.Namespace.GroupKind) {
				needs.fields |= object.Labels
			}
			if isMatched && needs.fields != 0 {
				kr.objectRules, kr.hasStatus = kr.bind(kr.objectRules, r, c, needs.fields), kr.hasStatus || needs.status
				kr.version = cmp.Or(kr.version, needs.version)
				kr.addLookups(needs.lookups)
			}
			if isMatched && needs.scale {
				kr.scaleRules = kr.bind(kr.scaleRules, r, c, needs.fields)
			}
			if isAutoscaled && needs.autoscalers {
				kr.autoscalerRules = kr.bind(kr.autoscalerRules, r, c, needs.fields)
			}
		}
	}
	return kr
}

func (k *kindRules) addLookups(lookups []lookupRequirement) {
	for _, l := range lookups {
		if !slices.Contains(k.lookups, l) {
			k.lookups = append(k.lookups, l)
		}
	}
}

func (k *kindRules) bind(bindings []binding, r *rule, c check, fields object.FieldSet) []binding {
	if len(bindings) == 0 || bindings[len(bindings)-1].rule != r {
		bindings = append(bindings, binding{rule: r})
	}
	b := &bindings[len(bindings)-1]
	b.checks, b.fields, k.fields = append(b.checks, c), b.fields|fields, k.fields|fields
	return bindings
}

// bindAutoscalerRules adds, to the objectRules of a kind of autoscaler, the rules of its possible targets. They have no
// checks there, because those depend on the target.
func (k *kindRules) bindAutoscalerRules(rules []*rule, targets []*kindRules) {
	bindings := map[*rule]binding{}
	for _, target := range targets {
		for _, b := range target.autoscalerRules {
			if b.matchesKind(target.Kind, k.Kind) {
				bindings[b.rule] = binding{rule: b.rule}
			}
		}
	}
	for _, b := range k.objectRules {
		bindings[b.rule] = b
	}
	k.objectRules = nil
	for _, r := range rules {
		if b, isBound := bindings[r]; isBound {
			k.objectRules = append(k.objectRules, b)
		}
	}
}

// getReader returns the reader of the fields that the policy needs, and of extra.
func (k *kindRules) getReader(extra object.FieldSet) *object.Reader {
	if extra&^k.fields != 0 {
		return k.getExactReader(k.fields | extra)
	}
	if k.reader.Load() == nil {
		k.reader.Store(k.getExactReader(k.fields))
	}
	return k.reader.Load()
}

// getExactReader builds a reader on first use, which keeps New fast for a policy with many kinds.
func (k *kindRules) getExactReader(fields object.FieldSet) *object.Reader {
	cached, isCached := k.readers.Load(fields)
	if !isCached {
		cached, _ = k.readers.LoadOrStore(fields, object.NewReader(k.Kind, fields))
	}
	reader, _ := cached.(*object.Reader)
	return reader
}

// Kind names a kind of object and its resource. It applies to every served version.
type Kind struct {
	schema.GroupKind
	// Resource is the plural in the kind's URL, as RBAC names it.
	Resource string
	// List is true, in the result of [Validator.Lookups], if the kind is passed to [ClusterLister.List] and so needs
	// the list verb.
	List bool
}

// Kinds returns the kinds that the policy validates: what an audit should watch and pass to [Validator.Check].
func (v *Validator) Kinds() (kinds []Kind) {
	for _, k := range v.listKinds() {
		if len(k.objectRules) > 0 {
			kinds = append(kinds, Kind{GroupKind: k.GroupKind, Resource: k.Resource})
		}
	}
	return kinds
}

// Lookups returns the kinds that the policy may look up in its [Cluster].
func (v *Validator) Lookups() (kinds []Kind) {
	var lookups []lookupRequirement
	for _, k := range v.listKinds() {
		for _, b := range slices.Concat(k.objectRules, k.autoscalerRules) {
			for _, c := range b.checks {
				needs := c.getRequirements(k.Kind)
				lookups = append(lookups, needs.lookups...)
				// The old Scale of a custom object that omits its count is 0, and only the object shows that.
				if needs.scale && (k.IsCustomResource() || b.ObjectSelector != nil) {
					lookups = append(lookups, lookupRequirement{kind: k.Kind})
				}
			}
			if slices.ContainsFunc(b.NamespaceSelector.ListRequirements(), func(r metav1.LabelSelectorRequirement) bool { return r.Key != corev1.LabelMetadataName }) {
				lookups = append(lookups, lookupRequirement{kind: kind.Namespace})
			}
		}
	}
	add := func(k *kind.Kind, list bool) {
		if i := slices.IndexFunc(kinds, func(added Kind) bool { return added.GroupKind == k.GroupKind }); i >= 0 {
			kinds[i].List = kinds[i].List || list
		} else {
			kinds = append(kinds, Kind{k.GroupKind, k.Resource, list})
		}
	}
	for _, l := range lookups {
		add(l.kind, l.list)
		for _, reader := range v.autoscalerReaders {
			if l.kind == kind.HorizontalPodAutoscaler {
				add(reader.Kind, l.list)
			}
		}
	}
	return kinds
}

func (v *Validator) setLookupFields() {
	for _, k := range v.kinds {
		for _, l := range k.lookups {
			if referenced := v.byGroupKind[l.kind.GroupKind]; referenced != nil {
				referenced.lookupFields |= l.fields
			}
		}
	}
}

// Trim returns a copy of obj for a cache, with only its identity and the fields that the policy's checks read.
// [Validator.Check] gives the same result for both, also where a [Cluster] returns the copy. The copy shares values
// with obj, so modify neither.
func (v *Validator) Trim(obj *unstructured.Unstructured) *unstructured.Unstructured {
	if obj == nil || v.listKinds() == nil {
		return obj
	}
	k := v.byGroupKind[obj.GroupVersionKind().GroupKind()]
	if k == nil || (k.fields|k.lookupFields)&object.Whole != 0 {
		return obj
	}
	trimmed := k.getReader(k.lookupFields).Prune(obj.Object)
	trimmed["apiVersion"] = obj.Object["apiVersion"]
	metadata, _ := obj.Object["metadata"].(map[string]any)
	for _, name := range []string{"resourceVersion", "deletionTimestamp"} {
		if trimmedMetadata, isObject := trimmed["metadata"].(map[string]any); isObject && metadata[name] != nil {
			trimmedMetadata[name] = metadata[name]
		}
	}
	return &unstructured.Unstructured{Object: trimmed}
}
