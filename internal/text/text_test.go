package text_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/kubevet/kubevet/internal/text"
)

func TestShort(t *testing.T) {
	longestLabelKey := strings.Repeat("a", 253) + "/" + strings.Repeat("b", 63)
	if got := text.Short(longestLabelKey); got != longestLabelKey {
		t.Errorf("a valid label key became %q", got)
	}
	for _, prefix := range []string{"", "a", "aa"} {
		got := text.Short(prefix + strings.Repeat("€", 1000))
		if len(got) > 400 || !utf8.ValidString(got) || !strings.HasSuffix(got, "€...") {
			t.Errorf("got %q, expected it cut between characters and marked", got)
		}
	}
}

func TestQuoteAgreesWithStrconv(t *testing.T) {
	inputs := []string{"", "é", "\u2028", strings.Repeat("a", 1000)}
	for b := range 256 {
		inputs = append(inputs, string([]byte{'a', byte(b)}))
	}
	for _, s := range inputs {
		if got, expected := text.Quote(s), strconv.Quote(text.Short(s)); got != expected {
			t.Errorf("got %s, expected %s", got, expected)
		}
	}
}

func TestList(t *testing.T) {
	twenty := `"a"` + strings.Repeat(`, "a"`, 19)
	for expected, items := range map[string][]string{
		"":                        nil,
		`""`:                      {""},
		`"b", "a\n"`:              {"b", "a\n"},
		twenty:                    slices.Repeat([]string{"a"}, 20),
		twenty + " and 9980 more": slices.Repeat([]string{"a"}, 10_000),
	} {
		if got := text.List(items); got != expected {
			t.Errorf("got %s, expected %s", got, expected)
		}
	}
}

func TestLine(t *testing.T) {
	for in, expected := range map[string]string{
		`say "é"`:       `say "é"`,
		"a\nb\x1b":      `a\nb\x1b`,
		"\u202e":        `\u202e`,
		"0123456789ab":  "0123456789ab",
		"0123456789abc": "012345678...",
	} {
		if got := text.Line(in, 12); got != expected {
			t.Errorf("Line(%q) = %q, expected %q", in, got, expected)
		}
	}
}

// The API server drops a warning that has a control character, and a response's size is bounded as JSON.
func TestLineIsPrintableAndBoundedAsJSON(t *testing.T) {
	for _, unit := range []string{"a", `"`, `\`, "<", "&", "\n", "\x00", "\x7f", "\xff", "\u0085", "\u2028", "€", "😀", "\U000e0001"} {
		for limit := len("..."); limit < 40; limit++ {
			got := text.Line(strings.Repeat(unit+"b", 30), limit)
			encoded, err := json.Marshal(got)
			if err != nil || len(encoded)-len(`""`) > limit || !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
				t.Errorf("%q within %d bytes gives %s, %v", unit, limit, encoded, err)
			}
		}
	}
}
