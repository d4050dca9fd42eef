package storage

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ValidateSettings returns every invalid setting of the rule, under path and by its key in a policy file. path may be nil.
func (r Rule) ValidateSettings(path *field.Path) field.ErrorList {
	errs := r.validateFallback(path)
	validatePatterns := func(path *field.Path, patterns []string) {
		for i, pattern := range patterns {
			if !isClassName(strings.ReplaceAll(pattern, "*", "a")) {
				errs = append(errs, field.Invalid(path.Index(i), pattern, "can match no StorageClass; use a-z, 0-9, -, . and *"))
			}
		}
	}
	validatePatterns(path.Child("deniedStorageClasses"), r.Denied)
	validatePatterns(path.Child("allowedStorageClasses"), r.Allowed)
	if !isClassName(r.Fallback) {
		errs = append(errs, field.Invalid(path.Child("fallbackStorageClass"), r.Fallback, "cannot be the name of a StorageClass"))
	}
	return errs
}

func isClassName(class string) bool {
	return class == "" || len(validation.IsDNS1123Subdomain(class)) == 0
}

func (r *Rule) validateFallback(path *field.Path) field.ErrorList {
	if r.Fallback != "" && r.findClassViolations(r.Fallback) != 0 {
		return field.ErrorList{field.Invalid(path.Child("fallbackStorageClass"), r.Fallback, "is forbidden by this rule's own list")}
	}
	return nil
}
