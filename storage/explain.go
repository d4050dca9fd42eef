package storage

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/internal/violation"
)

var reasons = [...]struct {
	bit  violationSet
	code string
}{{denied, ReasonDenied}, {notAllowed, ReasonNotAllowed}, {required, ReasonRequired}, {notFound, ReasonNotFound}}

// explainClaims builds the findings of claims, at least one of which violates the rule.
func (r *Rule) explainClaims(claims, old []Claim) (errs, warnings field.ErrorList) {
	existing, limiter := r.indexViolations(old), violation.Limiter{Max: r.MaxFindings}
	defer existing.release()
	var last *Claim
	for i := range claims {
		c := &claims[i]
		found := r.findViolations(c)
		if found == 0 {
			continue
		}
		last = c
		foundInOld := existing.takeOldViolations(c)
		for _, reason := range reasons {
			isOld := foundInOld&reason.bit != 0
			switch {
			case found&reason.bit == 0 || !limiter.Allow(reason.code, isOld):
			case isOld:
				_, noted := violation.Single(r.newClassError(c, reason.code), true)
				warnings = append(warnings, noted[0])
			default:
				errs = append(errs, r.newClassError(c, reason.code))
			}
		}
	}
	if r.MaxFindings <= 0 || last == nil {
		return errs, warnings
	}
	return limiter.AppendSummaries(errs, warnings, fieldpath.String(last.Path))
}

func (r *Rule) newClassError(c *Claim, reason string) *field.Error {
	var detail string
	switch reason {
	case ReasonDenied:
		detail = "must not be a denied storage class (" + text.List(r.Denied) + "); use another" + r.formatExample()
	case ReasonNotAllowed:
		detail = "must be an allowed storage class; use one of " + text.List(r.Allowed)
	case ReasonRequired:
		detail = "must name a storage class; set one" + r.formatExample()
	case ReasonNotFound:
		detail = "must be a StorageClass of this cluster; correct the name, or create the class"
	}
	switch class, isSet := c.Class(); {
	case isSet:
		return violation.Invalid(reason, c.formatClassPath(), text.Short(class), detail)
	case reason == ReasonRequired:
		return violation.Required(reason, c.formatClassPath(), detail)
	case c.Defaulted:
		return violation.Invalid(reason, c.formatClassPath(), "", `with no default class, an unset class is "", and it `+detail)
	}
	return violation.Invalid(reason, c.formatClassPath(), text.Short(c.DefaultClass), "an unset class is the cluster's default StorageClass, and it "+detail)
}

// formatExample names a permitted class, if the rule knows one.
func (r *Rule) formatExample() string {
	class := r.Fallback
	if class == "" && len(r.Allowed) > 0 {
		class = r.Allowed[0]
	}
	if class == "" || strings.Contains(class, "*") {
		return ""
	}
	return ", such as " + text.Quote(class)
}
