package storage

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/glob"
	"github.com/kubevet/kubevet/internal/violation"
)

// Rule says which storage classes claims may use. The zero Rule permits all. Either list may hold "", the class of
// claims that bind to classless volumes, and patterns in which * stands for any run of characters.
type Rule struct {
	// Denied lists forbidden classes.
	Denied []string
	// Allowed, unless it is empty, lists the only permitted classes.
	Allowed []string
	// RequireClass forbids an unset class and "", in templates too.
	RequireClass bool
	// Exists, if set, says whether the cluster has a StorageClass, and makes it a violation that it does not. It is
	// not called for an unset class or "".
	Exists func(class string) bool
	// Fallback, if set, is what [Rule.Rewrite] puts in place of a forbidden class.
	Fallback string
	// MaxFindings, if positive, limits the errors and the warnings of each reason. One more entry, of type
	// [field.ErrorTypeTooMany], then has the number omitted as its BadValue.
	MaxFindings int
}

// violationSet is the set of violations of one class.
type violationSet uint8

const (
	denied violationSet = 1 << iota
	notAllowed
	required
	notFound
)

// Validate validates claims against those of the old object, or nil for a create. A violation that the old claim
// of the same name has too, with the same class, is a warning. A violation under a rule that forbids its own fallback
// gives a [field.ErrorTypeInternal] error.
func (r Rule) Validate(claims, old []Claim) (errs, warnings field.ErrorList) {
	for i := range claims {
		// Fast path: most claims name a permitted class.
		if class, isSet := claims[i].Class(); isSet && r.Exists == nil && r.findClassViolations(class) == 0 {
			continue
		}
		if r.findViolations(&claims[i]) != 0 {
			if errs := violation.ReportInvalidSettings("storage.Rule", r.validateFallback(nil)); errs != nil {
				return errs, nil
			}
			return r.explainClaims(claims, old)
		}
	}
	return nil, nil
}

func (r *Rule) findViolations(c *Claim) violationSet {
	found := r.findClaimViolations(c)
	if r.Exists != nil {
		if class, _ := c.Class(); r.isClassMissing(class) {
			found |= notFound
		}
	}
	return found
}

// findClaimViolations validates a claim by the rule's own settings, without calling Exists.
func (r *Rule) findClaimViolations(c *Claim) violationSet {
	if class, isSet := c.Class(); isSet || c.Defaulted {
		return r.findClassViolations(class)
	}
	found := r.findClassViolations("") & required
	if c.DefaultClass != "" {
		found |= r.findClassViolations(c.DefaultClass)
	}
	return found
}

func (r *Rule) findClassViolations(class string) (found violationSet) {
	if glob.MatchAny(r.Denied, class) {
		found |= denied
	}
	if len(r.Allowed) > 0 && !glob.MatchAny(r.Allowed, class) {
		found |= notAllowed
	}
	if class == "" && r.RequireClass {
		found |= required
	}
	return found
}

func (r *Rule) isClassMissing(class string) bool {
	return class != "" && r.Exists != nil && !r.Exists(class)
}
