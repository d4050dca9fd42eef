package violation_test

import (
	"math"
	"testing"

	"github.com/kubevet/kubevet/internal/violation"
)

// The sizes are on both sides of the inline capacity, and the later ones reuse a pooled buffer.
func TestIndex(t *testing.T) {
	for _, size := range []uint64{1, 7, 1000, 8, 20} {
		var index violation.Index
		for i := range 2 * size {
			index.Add(i % size)
		}
		index.Add(math.MaxUint64)
		for i := range size {
			if first, second := index.Mark(i), index.Mark(i); !first || second || index.Count(i) != 2 {
				t.Fatalf("size %d, hash %d: Mark gives %t then %t, and Count %d", size, i, first, second, index.Count(i))
			}
		}
		if index.Count(size) != 0 || index.Mark(size) || index.Count(math.MaxUint64) != 1 {
			t.Errorf("size %d: wrong result for an absent or the greatest hash", size)
		}
		if index.Release(); index.Count(0) != 0 {
			t.Errorf("size %d: not empty after Release", size)
		}
	}
}

func TestHashSet(t *testing.T) {
	expected := violation.HashSet([]string{"a", "b"}, nil)
	if violation.HashSet([]string{"b", "c", "a", "b"}, func(item string) bool { return item != "c" }) != expected {
		t.Error("order, a duplicate or an excluded item changes the hash")
	}
	if violation.HashSet([]string{"a", "c"}, nil) == expected {
		t.Error("different sets have the same hash")
	}
}
