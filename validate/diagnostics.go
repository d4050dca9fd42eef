package validate

import (
	"context"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/glob"
	"github.com/kubevet/kubevet/internal/match"
	"github.com/kubevet/kubevet/internal/review"
)

// Diagnostics returns each rule or key of the policy that can never have an effect, at its path in the policy.
func (v *Validator) Diagnostics() field.ErrorList {
	if v.listKinds() == nil {
		return field.ErrorList{field.InternalError(nil, errNotCompiled)}
	}
	diagnostics := make(field.ErrorList, len(v.diagnostics))
	for i, diagnostic := range v.diagnostics {
		diagnostics[i] = new(*diagnostic)
	}
	return diagnostics
}

type diagnoser struct {
	v    *Validator
	errs field.ErrorList
	// ownKinds are those of customKinds, which the policy's author can change, unlike a preset's.
	ownKinds map[schema.GroupKind]bool
}

func (d *diagnoser) add(path *field.Path, detail string) {
	d.errs = append(d.errs, field.Forbidden(path, detail))
}

func (d *diagnoser) addIf(condition bool, path *field.Path, detail string) {
	if condition {
		d.add(path, detail)
	}
}

func (v *Validator) diagnose(policy *Policy) field.ErrorList {
	d := diagnoser{v: v, ownKinds: map[schema.GroupKind]bool{}}
	for _, k := range policy.CustomKinds {
		d.ownKinds[schema.GroupKind{Group: k.Group, Kind: k.Kind}] = true
	}
	if len(policy.Rules) == 0 {
		d.add(field.NewPath("rules"), "there are no rules, so every object passes")
	}
	for i, r := range v.rules {
		from, path := &policy.Rules[i], field.NewPath("rules").Index(i)
		d.diagnoseMatch(&from.Match, path.Child("match"))
		d.diagnoseScope(r, &from.Match, path.Child("match"))
		d.diagnoseSelector(r.NamespaceSelector, path.Child("match", "namespaceSelector"))
		d.diagnoseSelector(r.ObjectSelector, path.Child("match", "objectSelector"))
		d.diagnoseChecks(r, path)
		if !r.enforces() {
			detail := "has no effect, because the rule's action is " + string(r.action)
			d.addIf(len(r.warnOnly) > 0, path.Child("warnOnly"), detail)
			d.addIf(r.deniesExisting, path.Child("existingViolations"), detail)
			d.addIf(from.Storage != nil && from.Storage.FallbackStorageClass != "", path.Child("storage", "fallbackStorageClass"), detail)
		}
	}
	return d.errs
}

// diagnoseScope finds the keys that exclude every object of the rule's kinds, or that cannot exclude any.
func (d *diagnoser) diagnoseScope(r *rule, m *Match, path *field.Path) {
	var hasNamespacedKind, hasClusterScopedKind bool
	for _, k := range d.v.kinds {
		if isBound(k.objectRules, r, nil) {
			hasNamespacedKind, hasClusterScopedKind = hasNamespacedKind || !k.ClusterScoped, hasClusterScopedKind || k.ClusterScoped
		}
	}
	if hasClusterScopedKind && !hasNamespacedKind {
		const detail = "has no effect, because the rule's kinds are cluster-scoped"
		d.addIf(len(m.Namespaces) > 0, path.Child("namespaces"), detail)
		d.addIf(len(m.ExcludedNamespaces) > 0, path.Child("excludedNamespaces"), detail)
		d.addIf(r.NamespaceSelector != nil, path.Child("namespaceSelector"), detail)
	}
	const detail = "excludes every object, so the rule has no effect"
	d.addIf(!hasClusterScopedKind && len(m.Namespaces) == 0 && slices.Contains(m.ExcludedNamespaces, "*"), path.Child("excludedNamespaces"), detail)
	d.addIf(len(m.Names) == 0 && (slices.Contains(m.ExcludedNames, "*") || slices.Contains(m.ExcludedNames, "*/*")), path.Child("excludedNames"), detail)
}

// diagnoseSelector finds the first label for which no value, and no absence, meets all of a selector's requirements.
func (d *diagnoser) diagnoseSelector(selector *match.Selector, path *field.Path) {
	byKey := map[string][]metav1.LabelSelectorRequirement{}
	for _, r := range selector.ListRequirements() {
		byKey[r.Key] = append(byKey[r.Key], r)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		forKey, _ := match.NewSelector(&metav1.LabelSelector{MatchExpressions: byKey[key]}, path)
		// "*" is not a label value, so it stands for any value that no requirement lists.
		candidates := []string{"*"}
		if i := slices.IndexFunc(byKey[key], func(r metav1.LabelSelectorRequirement) bool { return r.Operator == metav1.LabelSelectorOpIn }); i >= 0 {
			candidates = byKey[key][i].Values
		}
		if !forKey.Matches(nil) && !slices.ContainsFunc(candidates, func(value string) bool { return forKey.Matches(map[string]string{key: value}) }) {
			d.add(path, "matches nothing, because its requirements on "+key+" contradict each other")
			return
		}
	}
}

// diagnoseMatch finds the included patterns that an excluded one covers. An excluded pattern that matches another's
// text, wildcards included, matches all that the other does.
func (d *diagnoser) diagnoseMatch(m *Match, path *field.Path) {
	for i, namespace := range m.Namespaces {
		if glob.MatchAny(m.ExcludedNamespaces, namespace) {
			d.add(path.Child("namespaces").Index(i), "matches nothing, because excludedNamespaces covers it")
		}
	}
	for i, pattern := range m.Names {
		namespace, name := match.SplitName(pattern)
		if glob.MatchAny(m.ExcludedNamespaces, namespace) || slices.ContainsFunc(m.ExcludedNames, func(excluded string) bool {
			excludedNamespace, excludedName := match.SplitName(excluded)
			return glob.Match(excludedNamespace, namespace) && glob.Match(excludedName, name)
		}) {
			d.add(path.Child("names").Index(i), "matches nothing, because excludedNames or excludedNamespaces covers it")
		} else if len(m.Namespaces) > 0 && !strings.Contains(namespace, "*") && !glob.MatchAny(m.Namespaces, namespace) {
			d.add(path.Child("names").Index(i), "matches nothing, because namespaces does not include its namespace")
		}
	}
	for i, name := range m.Kinds {
		if slices.Contains(m.ExcludedKinds, name) {
			d.add(path.Child("kinds").Index(i), "matches nothing, because excludedKinds has it too")
		}
	}
}

// isBound reports whether bindings has r and, unless c is nil, its check c.
func isBound(bindings []binding, r *rule, c check) bool {
	i, found := slices.BinarySearchFunc(bindings, r.index, func(b binding, index int) int { return b.index - index })
	return found && (c == nil || slices.Contains(bindings[i].checks, c))
}

func (d *diagnoser) diagnoseChecks(r *rule, path *field.Path) {
	var reasons []string
	hasCustomCheck := false
	for i, c := range r.checks {
		checkPath := r.checkPaths[i]
		if !slices.ContainsFunc(d.v.kinds, func(k *kindRules) bool { return isBound(k.objectRules, r, c) || isBound(k.autoscalerRules, r, c) }) {
			d.add(checkPath, "has no effect, because it covers none of the rule's kinds")
		}
		for _, k := range d.v.kinds {
			if d.ownKinds[k.GroupKind] && r.matchesKind(k.Kind) {
				if diagnostic := c.getRequirements(k.Kind).diagnostic; diagnostic != "" {
					d.add(checkPath, diagnostic)
				}
			}
		}
		checkReasons := c.listReasons()
		reasons, hasCustomCheck = append(reasons, checkReasons...), hasCustomCheck || checkReasons == nil
	}
	for i, groupKind := range r.kinds {
		if k := d.v.byGroupKind[groupKind]; len(r.kinds) > 1 && !isBound(k.objectRules, r, nil) && !slices.Contains(r.excludedKinds, groupKind) {
			d.add(path.Child("match", "kinds").Index(i), "has no effect, because none of the rule's checks covers this kind")
		}
	}
	for i, reason := range r.warnOnly {
		// A caller's check may report any code, those of the rule packages included.
		if !hasCustomCheck && !slices.Contains(reasons, reason) {
			d.add(path.Child("warnOnly").Index(i), "has no effect, because the rule never denies with the reason "+reason)
		}
	}
}

// MatchingRules returns the names of the rules that match a request and have a check for it. It tells a test whether
// the request passed, or was never validated. Unlike [Validator.Admit], it always looks up what selectors need.
func (v *Validator) MatchingRules(ctx context.Context, req *admissionv1.AdmissionRequest) (names []string, err error) {
	if v.listKinds() == nil {
		return nil, errNotCompiled
	}
	if req == nil {
		return nil, review.ErrNoRequest
	}
	e := v.newEvaluation(ctx)
	defer e.release()
	collect := func(bindings []binding) {
		for _, b := range bindings {
			if len(b.checks) > 0 && e.mayMatch(b.rule) && e.matchSelectors(b.rule).matches && !slices.Contains(names, b.name) {
				names = append(names, b.name)
			}
		}
	}
	if e.loadRequest(review.NewRequest(req)) {
		if collect(e.getBindings()); e.selectAutoscalerTarget() {
			collect(e.target.kind.autoscalerRules)
		}
	}
	return names, e.err
}
