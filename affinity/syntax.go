package affinity

import "strings"

// The syntax of labels, as apimachinery's regular expressions define it, without their cost.
const (
	maxNameLength   = 63
	maxPrefixLength = 253

	labelNameSyntax      = "up to 63 letters, digits, -, _ or ., with a letter or digit at each end"
	invalidLabelKey      = "must be a label key: an optional domain and /, then " + labelNameSyntax
	invalidNamespaceName = "must be a namespace name: up to 63 lower-case letters, digits or -, with a letter or digit at each end"
)

const (
	inName = 1 << iota
	inPrefix
	alphanumeric
)

var characterClasses = func() (class [256]uint8) {
	for _, c := range "abcdefghijklmnopqrstuvwxyz0123456789" {
		class[c] = inName | inPrefix | alphanumeric
	}
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		class[c] = inName | alphanumeric
	}
	class['-'], class['_'], class['.'] = inName|inPrefix, inName, inName
	return class
}()

func isLabelValue(s string) bool { return s == "" || isName(s) }

// isLabelKey reads a prefix, one domain label at a time, for as long as there may be one.
func isLabelKey(s string) bool {
	if name, isRecommended := strings.CutPrefix(s, "app.kubernetes.io/"); isRecommended {
		return isName(name)
	}
	for start, i := 0, 0; ; i++ {
		for i < len(s) && characterClasses[s[i]]&inPrefix != 0 {
			i++
		}
		if i == len(s) || s[i] != '.' && s[i] != '/' || !hasAlphanumericEnds(s[start:i]) {
			return isName(s)
		}
		if s[i] == '/' {
			return i <= maxPrefixLength && isName(s[i+1:])
		}
		start = i + 1
	}
}

func isName(s string) bool {
	if len(s) > maxNameLength || !hasAlphanumericEnds(s) {
		return false
	}
	class := uint8(inName)
	for i := 1; i < len(s)-1; i++ {
		class &= characterClasses[s[i]]
	}
	return class != 0
}

func hasAlphanumericEnds(s string) bool {
	return s != "" && characterClasses[s[0]]&characterClasses[s[len(s)-1]]&alphanumeric != 0
}

func isNamespaceName(s string) bool {
	for i := range len(s) {
		if characterClasses[s[i]]&inPrefix == 0 {
			return false
		}
	}
	return len(s) <= maxNameLength && hasAlphanumericEnds(s)
}
