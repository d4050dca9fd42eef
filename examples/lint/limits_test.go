package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/kubevet/kubevet/validate"
)

// measureAllocatedBytes is a proxy for time and memory that does not depend on the machine's load.
func measureAllocatedBytes(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLargeFilesAreRejectedUnread(t *testing.T) {
	chdirWithFiles(t, map[string]string{"a.yaml": newUnspreadYAML("a"), "huge.yaml": "", "policy.yaml": ""})
	for name, size := range map[string]int64{"huge.yaml": maxFileBytes + 1, "policy.yaml": validate.MaxPolicyBytes + 1} {
		if err := os.Truncate(name, size); err != nil {
			t.Fatal(err)
		}
	}
	used := measureAllocatedBytes(func() {
		lintFiles("-output", "json", "huge.yaml", "a.yaml").
			assertOutput(t, exitUsageOrReadError, []string{"a.yaml#1 a spreadMissing"}, "huge.yaml: the file is above the limit of 768 MiB")
		lintFiles("-policy", "policy.yaml", "a.yaml").assertOutput(t, exitUsageOrReadError, nil, "policy.yaml: the file is above the limit of 1 MiB")
	})
	if used > 16<<20 {
		t.Errorf("rejecting allocated %d bytes", used)
	}
}

func TestStreamIsReadOnlyToItsLimit(t *testing.T) {
	const limit = 1 << 20
	if data, err := readAll(strings.NewReader(strings.Repeat("a", limit)), 0, limit); err != nil || len(data) != limit {
		t.Errorf("at the limit: got %d bytes and %v", len(data), err)
	}
	long := strings.NewReader(strings.Repeat("a", 2*limit))
	if _, err := readAll(long, 0, limit); err == nil || long.Len() != limit-1 {
		t.Errorf("above the limit: got %v with %d bytes unread", err, long.Len())
	}
}

func TestLargeStreamIsReadWhole(t *testing.T) {
	input := strings.Repeat("0123456789\n", maxUncompressedStreamBytes/10)
	if data, err := readAll(strings.NewReader(input), 0, int64(len(input))); err != nil || string(data) != input {
		t.Errorf("at the limit: got %d of %d bytes and %v", len(data), len(input), err)
	}
	if _, err := readAll(strings.NewReader(input), 0, int64(len(input))-1); err == nil {
		t.Error("above the limit: got no error")
	}
}

func TestLargeDocumentIsRejectedUnparsed(t *testing.T) {
	input := joinDocuments(podYAML+"a:\n"+strings.Repeat("- a\n", maxDocumentBytes/4), newUnspreadYAML("a"))
	chdirWithFiles(t, map[string]string{"a.yaml": input})
	used := measureAllocatedBytes(func() {
		lintFiles("-output", "json", "a.yaml").
			assertOutput(t, exitUsageOrReadError, []string{"a.yaml#2 a spreadMissing"}, "a.yaml:1: document 1: the document is above the limit of 32 MiB")
	})
	if used > 4*uint64(len(input)) {
		t.Errorf("rejecting %d bytes allocated %d", len(input), used)
	}
}

// buildAliasBomb repeats an alias to the level below ten times on each level, within the format.
func buildAliasBomb(levels int, seed, format string) string {
	text := podYAML + "a0: &a0 " + seed + "\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%d "+format+"\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	return text
}

func TestAliasBombs(t *testing.T) {
	for name, text := range map[string]string{
		"lists":          buildAliasBomb(30, "lol", "[%s]"),
		"small":          buildAliasBomb(5, "{a: b}", "[%s]"),
		"merges":         buildAliasBomb(30, "{a: b}", "{<<: [%s]}"),
		"a long string":  buildAliasBomb(3, strings.Repeat("a", 10_000), "[%s]"),
		"a long key":     podYAML + "a: &a " + strings.Repeat("a", 10_000) + "\nb: [" + strings.Repeat("{*a : 1},", 1000) + "]\n",
		"lists of lists": buildAliasBomb(30, "{apiVersion: v1, kind: Pod}", "{apiVersion: v1, kind: List, items: [%s]}"),
	} {
		t.Run(name, func(t *testing.T) {
			var actual runResult
			used := measureAllocatedBytes(func() { actual = lintText(joinDocuments(text, newUnspreadYAML("a"))) })
			actual.assertOutput(t, exitUsageOrReadError, []string{"-#2 a spreadMissing"}, "-:")
			if !strings.Contains(actual.stderr, "expand it beyond the limit") || used > 8<<20 {
				t.Errorf("allocated %d bytes and printed: %s", used, actual.stderr)
			}
		})
	}
}

func TestDeepNestingIsRejected(t *testing.T) {
	lintText(podYAML+"a: "+strings.Repeat("[", 100_000)).assertOutput(t, exitUsageOrReadError, nil, "-:3: document 1: invalid YAML: exceeded max depth")
	lintText(`{"a": `+strings.Repeat("[", 100_000)).assertOutput(t, exitUsageOrReadError, nil, "-:1: document 1: invalid JSON: ")
	lintText(strings.Repeat(`{"apiVersion": "v1", "kind": "List", "items": [`, 11)+strings.Repeat("]}", 11)).
		assertOutput(t, exitUsageOrReadError, nil, "-:1: document 1: "+strings.Repeat("items[0]: ", 10)+"lists are nested deeper than the limit")
}

// scalingInputs generate inputs of n entries.
var scalingInputs = map[string]func(n int) string{
	"documents": func(n int) string { return joinDocuments(generateNamed(n, newUnspreadYAML)...) },
	"autoscalers": func(n int) string {
		return joinDocuments(append(generateNamed(n, newAutoscalerYAML), generateNamed(n, newSingleReplicaYAML)...)...)
	},
	"list items": func(n int) string {
		return wrapInList(append(generateNamed(n, newAutoscalerYAML), generateNamed(n, newSingleReplicaYAML)...)...)
	},
	"duplicate IDs": func(n int) string {
		return strings.Repeat(joinDocuments(newAutoscalerYAML("a"), newSingleReplicaYAML("a"), ""), n)
	},
	"list items with an alias": func(n int) string {
		return wrapInList(append(generateNamed(2*n, newUnspreadYAML), "&a "+newUnspreadJSON("a"), "*a")...)
	},
	"JSON list on one line": func(n int) string { return wrapInJSONList(generateNamed(n, newUnspreadJSON)...) },
	"JSON values":           func(n int) string { return strings.Join(generateNamed(n, newUnspreadJSON), "\n") },
	"broken JSON":           func(n int) string { return strings.Repeat(`{"a": 1`+"\n", n) },
	"broken YAML":           func(n int) string { return strings.Repeat("a:\n  b: c\n d: e\n---\n", n) },
	"nested merges": func(n int) string {
		return podYAML + "a: " + strings.Repeat("{<<: ", n) + "{" + strings.Join(generateNamed(n, strconv.Quote), ",") + strings.Repeat("}", n+1)
	},
	"keys": func(n int) string {
		return podYAML + strings.Join(generateNamed(10*n, func(key string) string { return key + ": a\n" }), "")
	},
}

func generateNamed(n int, named func(string) string) []string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = named("a" + strconv.Itoa(i))
	}
	return parts
}

func lintWithoutOutput(input string) {
	run([]string{"-"}, strings.NewReader(input), io.Discard, io.Discard)
}

func TestCostIsLinear(t *testing.T) {
	for name, input := range scalingInputs {
		small, large := input(200), input(2000)
		if ratio := float64(measureAllocatedBytes(func() { lintWithoutOutput(large) })) / float64(measureAllocatedBytes(func() { lintWithoutOutput(small) })); ratio > 15 {
			t.Errorf("ten times the %s allocate %.1f times as much", name, ratio)
		}
	}
}

func BenchmarkLint(b *testing.B) {
	for name, build := range scalingInputs {
		for _, n := range []int{1000, 10_000} {
			b.Run(name+"/"+strconv.Itoa(n), func(b *testing.B) {
				input := build(n)
				b.SetBytes(int64(len(input)))
				b.ReportAllocs()
				for b.Loop() {
					lintWithoutOutput(input)
				}
			})
		}
	}
}
