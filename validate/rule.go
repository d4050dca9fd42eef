package validate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/match"
)

// rule is a compiled Rule. It shares no memory with the Policy.
type rule struct {
	match.Matcher
	name           string
	kinds          []schema.GroupKind
	excludedKinds  []schema.GroupKind
	action         Action
	warnOnly       []string
	message        string
	deniesExisting bool
	checks         []check
	// index and checkPaths locate the rule and its checks in the policy.
	index      int
	checkPaths []*field.Path
}

// compiler validates a policy while it compiles it, and collects every error.
type compiler struct {
	errs  field.ErrorList
	kinds []*kind.Kind
	// options is nil in ParsePolicy, which cannot know them.
	options *options
	// rule is the one being compiled.
	rule     *rule
	catalogs catalogCache
}

func (c *compiler) addInvalid(path *field.Path, value, detail string) {
	c.errs = append(c.errs, field.Invalid(path, value, detail))
}

func (c *compiler) addError(path *field.Path, detail string) {
	c.errs = append(c.errs, field.Required(path, detail))
}

// compilePolicy rejects a policy that is contradictory, or that would silently do less than it says.
func compilePolicy(policy *Policy, options *options) ([]*rule, []*kind.Kind, error) {
	c := compiler{options: options}
	c.compileKinds(policy)
	rules, names := make([]*rule, len(policy.Rules)), map[string]bool{}
	for i := range policy.Rules {
		path := field.NewPath("rules").Index(i)
		rules[i] = c.compileRule(&policy.Rules[i], i, path)
		if names[rules[i].name] {
			c.addInvalid(path.Child("name"), rules[i].name, "is the name of an earlier rule")
		}
		names[rules[i].name] = true
	}
	if len(c.errs) > 0 {
		return nil, nil, &PolicyError{c.errs}
	}
	return rules, c.kinds, nil
}

func (c *compiler) compileRule(from *Rule, index int, path *field.Path) *rule {
	r := &rule{name: cmp.Or(from.Name, "rules["+strconv.Itoa(index)+"]"), action: cmp.Or(from.Action, ActionDeny), warnOnly: slices.Clone(from.WarnOnly)}
	c.rule = r
	r.index = index
	if r.action != ActionDeny && r.action != ActionWarn && r.action != ActionAudit {
		c.addInvalid(path.Child("action"), string(r.action), "must be deny, warn or audit")
	}
	r.message, r.deniesExisting = from.Message, from.ExistingViolations == ActionDeny
	if !r.deniesExisting && cmp.Or(from.ExistingViolations, ActionWarn) != ActionWarn {
		c.addInvalid(path.Child("existingViolations"), string(from.ExistingViolations), "must be warn or deny")
	}
	for i, reason := range r.warnOnly {
		// A caller's check may report any code.
		if reasons := Reasons(); !slices.Contains(reasons, reason) && len(from.Checks) == 0 {
			c.addInvalid(path.Child("warnOnly").Index(i), reason, "is not a reason code; use one of "+strings.Join(reasons, ", "))
		}
	}
	c.compileMatch(from, path.Child("match"))

	var keys []string
	for _, t := range checkTypes {
		if check := t.compile(c, from, path.Child(t.key)); check != nil {
			r.checks = append(r.checks, check)
			r.checkPaths = append(r.checkPaths, path.Child(t.key))
		}
		keys = append(keys, t.key)
	}
	c.compileCustomChecks(from, path.Child("checks"))
	if len(r.checks)+len(from.Checks) == 0 {
		c.addError(path, "the rule is empty; give it "+strings.Join(keys, ", ")+" or checks")
	}
	return r
}

func (c *compiler) compileMatch(from *Rule, path *field.Path) {
	r, m := c.rule, &from.Match
	c.errs = append(c.errs, r.AddNamespaces(m.Namespaces, false, path.Child("namespaces"))...)
	c.errs = append(c.errs, r.AddNamespaces(m.ExcludedNamespaces, true, path.Child("excludedNamespaces"))...)
	r.AddExcludedUsers(m.ExcludedUsers)
	r.AddExcludedGroups(m.ExcludedGroups)
	// Only New knows the kinds of a caller's checks.
	isKnowable := c.options != nil || len(from.Checks) == 0
	r.kinds = c.parseKindNames(m.Kinds, isKnowable, path.Child("kinds"))
	r.excludedKinds = c.parseKindNames(m.ExcludedKinds, isKnowable, path.Child("excludedKinds"))
	var namespaceErrs, objectErrs field.ErrorList
	r.NamespaceSelector, namespaceErrs = match.NewSelector(m.NamespaceSelector, path.Child("namespaceSelector"))
	r.ObjectSelector, objectErrs = match.NewSelector(m.ObjectSelector, path.Child("objectSelector"))
	c.errs = append(c.errs, slices.Concat(namespaceErrs, objectErrs,
		r.AddNames(m.Names, false, path.Child("names")), r.AddNames(m.ExcludedNames, true, path.Child("excludedNames")))...)
}

func (c *compiler) parseKindNames(names []string, mustBeKnown bool, path *field.Path) (kinds []schema.GroupKind) {
	for i, name := range names {
		kinds = append(kinds, schema.ParseGroupKind(name))
		if mustBeKnown && c.findKind(kinds[i]) < 0 {
			var builtins []string
			for _, k := range kind.ListBuiltins() {
				builtins = append(builtins, k.String())
			}
			c.addInvalid(path.Index(i), name, "is not a kind that the rules know; declare it in customKinds, or use one of "+strings.Join(builtins, ", "))
		}
	}
	return kinds
}

func (c *compiler) findKind(groupKind schema.GroupKind) int {
	return slices.IndexFunc(c.kinds, func(k *kind.Kind) bool { return k.GroupKind == groupKind })
}

// enforces reports whether the rule may block or change a write.
func (r *rule) enforces() bool { return r.action == ActionDeny }

func (r *rule) denies(reason string) bool {
	return r.enforces() && !slices.Contains(r.warnOnly, reason)
}

// matchesKind reports whether the rule includes any of kinds, and excludes none. They are one kind, or an autoscaler's
// and its target's.
func (r *rule) matchesKind(kinds ...*kind.Kind) bool {
	isIncluded := len(r.kinds) == 0
	for _, k := range kinds {
		if slices.Contains(r.excludedKinds, k.GroupKind) {
			return false
		}
		isIncluded = isIncluded || slices.Contains(r.kinds, k.GroupKind)
	}
	return isIncluded
}

// validatesKind reports whether check, which is one of the rule's, validates the objects of k.
func (r *rule) validatesKind(check check, k *kind.Kind) bool {
	return r.matchesKind(k) && check.getRequirements(k).fields != 0
}

// formatMessage returns what to append to each of the rule's findings.
func (r *rule) formatMessage() string {
	if r.message == "" {
		return ""
	}
	return "; " + r.message
}
