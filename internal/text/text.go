// Package text puts users' strings into messages: quoted, bounded and free of control characters.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxValueBytes holds the longest label key, a 253-byte prefix with a 63-byte name.
	maxValueBytes = 320
	maxItems      = 20
	ellipsis      = "..."
)

// Int formats a count.
func Int(n int32) string { return strconv.Itoa(int(n)) }

// Short truncates a value that is too long to be any valid Kubernetes name.
func Short(s string) string {
	if len(s) <= maxValueBytes {
		return s
	}
	return strings.ToValidUTF8(s[:maxValueBytes], "") + ellipsis
}

// Quote returns Short(s) as a Go string literal.
func Quote(s string) string {
	s = Short(s)
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.Quote(s)
		}
	}
	return `"` + s + `"`
}

// List quotes the first items, joins them with commas, and counts the rest.
func List(items []string) string {
	if len(items) == 1 {
		return Quote(items[0])
	}
	var b strings.Builder
	for i, item := range items {
		if i == maxItems {
			b.WriteString(" and " + strconv.Itoa(len(items)-i) + " more")
			break
		}
		if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(Quote(item))
	}
	return b.String()
}

// Line escapes what is not printable in s, and truncates the result so that it takes at most limit bytes in a JSON string.
func Line(s string, limit int) string {
	if fitsUnchanged(s, limit) {
		return s
	}
	var b strings.Builder
	b.Grow(min(len(s), limit))
	size, cut := 0, 0
	for _, r := range s {
		if size <= limit-len(ellipsis) {
			cut = b.Len()
		}
		switch {
		case r == '"' || r == '\\':
			size += len(`\"`)
			b.WriteRune(r)
		case r == '<' || r == '>' || r == '&':
			size += len(`\u003c`)
			b.WriteRune(r)
		case unicode.IsPrint(r):
			size += utf8.RuneLen(r)
			b.WriteRune(r)
		default:
			escaped := strings.Trim(strconv.QuoteRuneToASCII(r), "'")
			size += len(escaped) + 1
			b.WriteString(escaped)
		}
		if size > limit {
			return b.String()[:cut] + ellipsis
		}
	}
	return b.String()
}

// fitsUnchanged is true of most messages: they are printable ASCII, and fit even if JSON escapes every byte.
func fitsUnchanged(s string, limit int) bool {
	if len(s)*len(`\u003c`) > limit {
		return false
	}
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}
