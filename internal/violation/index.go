package violation

import (
	"hash/maphash"
	"slices"
	"sync"
)

// seed is random, so that no input can be crafted to make two hashes collide.
var seed = maphash.MakeSeed()

// bufferPool holds the storage of large indexes, so that validating one object under many rules allocates it once.
var bufferPool = sync.Pool{New: func() any { return new([]uint64) }}

// Hash returns a hash of value that is valid within this process.
func Hash[T comparable](value T) uint64 { return maphash.Comparable(seed, value) }

// HashSet hashes the items for which include is true, or all if include is nil. Order and duplicates do not matter.
func HashSet(items []string, include func(string) bool) (sum uint64) {
	var index Index
	defer index.Release()
	for _, item := range items {
		if include == nil || include(item) {
			index.Add(Hash(item))
		}
	}
	for _, entry := range slices.Compact(index.sortEntries()) {
		sum += entry
	}
	return sum
}

// Index is a multiset of hashes. Add all hashes before the first query, because a query after an Add sorts them.
// The zero Index is empty. Call Release when done.
type Index struct {
	inline   [16]uint64
	buffer   *[]uint64
	size     int
	isSorted bool
}

// toEntry leaves the lowest bit free for Mark, and the highest so that the next entry does not overflow.
func toEntry(hash uint64) uint64 { return hash << 2 >> 1 }

// Add inserts one occurrence of hash.
func (x *Index) Add(hash uint64) {
	if x.size < len(x.inline) {
		x.inline[x.size] = toEntry(hash)
	} else {
		if x.buffer == nil {
			x.buffer = bufferPool.Get().(*[]uint64)
			*x.buffer = append((*x.buffer)[:0], x.inline[:]...)
		}
		if x.size == cap(*x.buffer) {
			// Doubling allocates less in total than append's growth does.
			*x.buffer = slices.Grow(*x.buffer, x.size)
		}
		*x.buffer = append(*x.buffer, toEntry(hash))
	}
	x.size, x.isSorted = x.size+1, false
}

// Count returns how often hash was added.
func (x *Index) Count(hash uint64) int { return len(x.findEntries(hash)) }

// Mark marks hash, and reports whether it is in the index and was not marked before.
func (x *Index) Mark(hash uint64) bool {
	entries := x.findEntries(hash)
	if len(entries) == 0 || entries[len(entries)-1]&1 != 0 {
		return false
	}
	entries[len(entries)-1] |= 1
	return true
}

// Release empties the index, and returns its storage to the pool.
func (x *Index) Release() {
	if x.buffer != nil {
		bufferPool.Put(x.buffer)
	}
	x.buffer, x.size = nil, 0
}

func (x *Index) findEntries(hash uint64) []uint64 {
	if x.size == 0 {
		return nil
	}
	entries := x.sortEntries()
	start, _ := slices.BinarySearch(entries, toEntry(hash))
	count, _ := slices.BinarySearch(entries[start:], toEntry(hash)+2)
	return entries[start : start+count]
}

func (x *Index) sortEntries() []uint64 {
	entries := x.inline[:min(x.size, len(x.inline))]
	if x.buffer != nil {
		entries = *x.buffer
	}
	if !x.isSorted {
		slices.Sort(entries)
		x.isSorted = true
	}
	return entries
}
