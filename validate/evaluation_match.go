package validate

import (
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
)

// generatedSuffix stands for the suffix that the API server has yet to add to a generateName. Only a wildcard matches it.
const generatedSuffix = "\x00\x00\x00\x00\x00"

// mayMatch evaluates every key of a rule's match that needs neither a lookup nor an unread old object.
func (e *evaluation) mayMatch(r *rule) bool {
	isAutoscaler := e.target.kind != nil && !e.isScale
	if !r.MatchesRequest(&e.request) || isAutoscaler && !r.matchesKind(e.target.kind.Kind, e.kind.Kind) {
		return false
	}
	// A generateName is left to matchSelectors, because adding its suffix allocates.
	if name := e.getMatchedName(); name != "" && r.LimitsNames() && !r.MatchesName(e.request.Namespace, name) {
		return false
	}
	if r.NamespaceSelector != nil && e.request.Namespace != "" {
		// The labels are set if an earlier rule has read them.
		if matches, _ := r.NamespaceSelector.MatchesNamespace(&e.request.Namespace, e.memo.namespaceLabels); !matches {
			return false
		}
	}
	return r.ObjectSelector == nil || e.target.kind != nil || !e.oldSource.IsAbsent() && !e.isOldRead || e.matchObjectSelector(r).matches
}

func (e *evaluation) getMatchedName() string {
	if e.target.kind != nil {
		return e.target.name
	}
	return e.object.Name
}

// selectorResult is the result of a rule's selectors. If their labels are unknown, the rule matches and note says why.
type selectorResult struct {
	matches bool
	note    string
	// err is the failed lookup, if that is why the labels are unknown.
	err error
}

// matchSelectors completes mayMatch, with lookups.
func (e *evaluation) matchSelectors(r *rule) selectorResult {
	if e.getMatchedName() == "" && r.LimitsNames() && !r.MatchesName(e.request.Namespace, e.object.GenerateName+generatedSuffix) {
		return selectorResult{}
	}
	result := e.matchObjectSelector(r)
	if !result.matches {
		return result
	}
	if namespaceResult := e.matchNamespaceSelector(r); !namespaceResult.matches || namespaceResult.err != nil || result.note == "" {
		return namespaceResult
	}
	return result
}

func (e *evaluation) matchObjectSelector(r *rule) selectorResult {
	switch {
	case r.ObjectSelector == nil:
		return selectorResult{matches: true}
	case e.target.kind == nil:
		// The labels of an unreadable old object are unknown, so the rule applies.
		return selectorResult{matches: r.ObjectSelector.Matches(e.object.Labels) ||
			!e.oldSource.IsAbsent() && (e.readOldObject() == nil || r.ObjectSelector.Matches(e.old.Labels))}
	}
	target, err := e.getTarget()
	if target == nil {
		return selectorResult{true, "objectSelector depends on " + e.lookups.DescribeAbsent(e.target.kind.Kind.Kind, e.target.name, err), err}
	}
	return selectorResult{matches: r.ObjectSelector.Matches(target.Labels)}
}

func (e *evaluation) matchNamespaceSelector(r *rule) selectorResult {
	namespace := &e.request.Namespace
	switch {
	case r.NamespaceSelector == nil:
		return selectorResult{matches: true}
	case e.kind.GroupKind == kind.Namespace.GroupKind:
		// As in the API server, a Namespace is selected by the labels that it is about to have.
		matches, _ := r.NamespaceSelector.MatchesNamespace(&e.object.Name, getKnownLabels(e.object))
		return selectorResult{matches: matches}
	case *namespace == "" && !e.hasUnknownNamespace():
		return selectorResult{matches: true}
	case *namespace == "":
		return selectorResult{matches: true, note: "namespaceSelector depends on the namespace, and the object names none"}
	}
	matches, isKnown := r.NamespaceSelector.MatchesNamespace(namespace, e.memo.namespaceLabels)
	if isKnown {
		return selectorResult{matches: matches}
	}
	var err error
	if e.memo.namespaceLabels, err = e.getNamespaceLabels(); e.memo.namespaceLabels == nil {
		return selectorResult{true, "namespaceSelector depends on " + e.lookups.DescribeAbsent("Namespace", *namespace, err), err}
	}
	matches, _ = r.NamespaceSelector.MatchesNamespace(namespace, e.memo.namespaceLabels)
	return selectorResult{matches: matches}
}

// getKnownLabels never returns nil, which would mean that the labels are unknown.
func getKnownLabels(o *object.Object) map[string]string {
	if o.Labels == nil {
		return map[string]string{}
	}
	return o.Labels
}

// hasUnknownNamespace reports whether the object is a manifest that could be applied to any namespace.
func (e *evaluation) hasUnknownNamespace() bool {
	return e.request.Namespace == "" && !e.kind.ClusterScoped && !e.inAdmission && !e.object.IsPersisted
}
