// Package violation builds findings, and applies ratcheting: a violation that the old object has too is a warning.
package violation

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Prefixes of the warnings that ratcheting produces.
const (
	oldNote        = "existing violation: "
	scaledDownNote = "at this lower replica count: "
	improvedNote   = "better than the old value, but "
)

// Invalid is field.Invalid for a path that is already a string, with the reason code as its origin.
func Invalid[T string | int32](reason, path string, value T, detail string) *field.Error {
	return &field.Error{Type: field.ErrorTypeInvalid, Origin: reason, Field: path, BadValue: value, Detail: detail}
}

// Required is field.Required for a path that is already a string, with the reason code as its origin.
func Required(reason, path, detail string) *field.Error {
	return &field.Error{Type: field.ErrorTypeRequired, Origin: reason, Field: path, BadValue: "", Detail: detail}
}

// Nil returns the internal error for a nil argument, which must not pass validation.
func Nil(input string) (errs, warnings field.ErrorList) {
	return field.ErrorList{{Type: field.ErrorTypeInternal, Detail: "nothing to check: the " + input + " is nil"}}, nil
}

// ReportInvalidSettings returns one internal error for a rule's invalid settings, whose findings would mislead, or nil
// if there are none.
func ReportInvalidSettings(ruleType string, errs field.ErrorList) field.ErrorList {
	if len(errs) == 0 {
		return nil
	}
	return field.ErrorList{{Type: field.ErrorTypeInternal, Detail: "invalid " + ruleType + ": " + errs.ToAggregate().Error()}}
}

// Single returns one violation as an error or, if the old object has it too, as a warning.
func Single(err *field.Error, isOld bool) (errs, warnings field.ErrorList) {
	if isOld {
		return nil, field.ErrorList{prependNote(err, oldNote)}
	}
	return field.ErrorList{err}, nil
}

// IsUnchanged reports whether a warning is for a violation that the old object has too, and no less severely.
func IsUnchanged(warning *field.Error) bool {
	return strings.HasPrefix(warning.Detail, oldNote)
}

// Improved returns a violation that is less severe than the old one as a warning.
func Improved(err *field.Error) (errs, warnings field.ErrorList) {
	return nil, field.ErrorList{prependNote(err, improvedNote)}
}

func prependNote(err *field.Error, note string) *field.Error {
	err.Detail = note + err.Detail
	return err
}

// Key identifies a built error across revisions of an object: by reason, value and path without list indexes.
type Key struct{ reason, value, path string }

var listIndex = regexp.MustCompile(`\[\d+\]`)

// NewKey returns the Key of err.
func NewKey(err *field.Error) Key {
	return Key{err.Origin, formatValue(err.BadValue), listIndex.ReplaceAllLiteralString(err.Field, "[]")}
}

// formatValue returns a BadValue as text that depends only on its content, not on the addresses in it.
func formatValue(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case int32:
		return strconv.Itoa(int(value))
	}
	if data, err := json.Marshal(value); err == nil {
		return string(data)
	}
	return fmt.Sprint(value)
}
