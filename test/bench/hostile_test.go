package bench

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/kubevet/kubevet/validate"
)

func BenchmarkHostile(b *testing.B) { benchmarkRows(b, listHostileRows()) }
func TestHostile(t *testing.T)      { testRows(t, listHostileRows()) }

// maxItems is the limit on list items that docs/embedding.md states.
const maxItems = 1 << 16

// listHostileRows corrupts the review of a StatefulSet with a denied class, which both handlers must read. So no body here
// may simply be allowed by AdmitHandler.
func listHostileRows() []row {
	var rows []row
	add := func(name, expectedAdmit, expectedMutate string, body func() []byte) {
		rows = append(rows,
			row{name + "/handler=Admit", expectedAdmit, func() []variant {
				return []variant{newHandlerVariant("impl=kubevet", newAllRulesValidator().AdmitHandler(), body())}
			}},
			row{name + "/handler=Mutate", expectedMutate, func() []variant {
				return []variant{newHandlerVariant("impl=kubevet", newAllRulesValidator().MutateHandler(), body())}
			}})
	}
	badRequest, tooLarge := describeHTTPStatus(http.StatusBadRequest), describeHTTPStatus(http.StatusRequestEntityTooLarge)

	add("empty", badRequest, badRequest, func() []byte { return nil })
	add("truncated", badRequest, badRequest, func() []byte { return readTestdata(statefulSetCreate)[:5000] })
	add("truncated near 7 MiB", badRequest, badRequest, func() []byte {
		return withUnreadField(newPaddingString(validate.MaxReviewBytes))[:validate.MaxReviewBytes-1]
	})
	add("nested 5,000 deep", denied, rewritten, func() []byte { return withUnreadField(newNestedArray(5000)) })
	add("nested 3,000,000 deep", badRequest, badRequest, func() []byte { return withUnreadField(newNestedArray(3e6)) })
	add("just below 7 MiB", denied, rewritten, func() []byte { return withUnreadField(newPaddingString(validate.MaxReviewBytes - 8<<10)) })
	add("above 7 MiB", tooLarge, tooLarge, func() []byte { return withUnreadField(newPaddingString(validate.MaxReviewBytes)) })
	add("null object", unreadable, unreadable, func() []byte { return withObject(`null`) })
	add("mistyped object", unreadable, unreadable, func() []byte { return withObject(`["StatefulSet"]`) })
	add("mistyped claims", unreadable, unreadable, func() []byte { return withObject(`{"spec":{"volumeClaimTemplates":"fast"}}`) })
	add("count that overflows", unreadable, unreadable, func() []byte { return replaceInReview(`"replicas":3`, `"replicas":4294967299`) })
	add("key that differs in case", denied, rewritten, func() []byte {
		return replaceInReview(`"storageClassName":"fast"`, `"storageClassName":"fast","StorageClassName":"cheap"`)
	})
	add("operation that differs in case", denied, rewritten, func() []byte {
		return replaceInReview(`"operation":"CREATE"`, `"operation":"CREATE","Operation":"DELETE"`)
	})
	add("10,000 bad claims", denied, allowed, func() []byte { return encodeReview(newRequest(newStatefulSet(10000, deniedClass), nil)) })
	add("10,000 bad claims, update", denied, allowed, func() []byte {
		return encodeReview(newRequest(newStatefulSet(10000, deniedClass), newStatefulSet(10000, "legacy")))
	})
	// Three bytes of JSON can become a large struct, so the readers limit the number of items.
	for _, list := range []struct{ name, key string }{
		{"claims", "volumeClaimTemplates"}, {"containers", "containers"}, {"terms", "preferredDuringSchedulingIgnoredDuringExecution"},
	} {
		add("empty "+list.name+" just below the limit, update", denied, allowed, func() []byte {
			return withEmptyItems(list.key, maxItems-100)
		})
		add("1,000,000 empty "+list.name+", update", unreadable, unreadable, func() []byte { return withEmptyItems(list.key, 1e6) })
	}
	return rows
}

func replaceInReview(text, replacement string) []byte {
	return bytes.Replace(readTestdata(statefulSetCreate), []byte(text), []byte(replacement), 1)
}

func withUnreadField(value string) []byte {
	return replaceInReview(`"object":{`, `"object":{"unread":`+value+",")
}

func withObject(object string) []byte {
	req := readRecordedRequest(statefulSetCreate)
	req.Object.Raw = []byte(object)
	return encodeReview(req)
}

// withEmptyItems pads a list in both objects of an update. A new violation makes the rules read the old object too.
func withEmptyItems(key string, n int) []byte {
	s := newStatefulSet(2, deniedClass)
	s.Spec.Template.Labels = nil
	start := `"` + key + `":[`
	return bytes.ReplaceAll(encodeReview(newRequest(s, newStatefulSet(2, "legacy"))), []byte(start), []byte(start+strings.Repeat("{},", n)))
}

func newNestedArray(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func newPaddingString(size int) string { return `"` + strings.Repeat("x", size) + `"` }
