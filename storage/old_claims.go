package storage

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

// classKey identifies a claim with its class across an update. It depends on no list index.
type classKey struct {
	path, component, name, class string
	ephemeral, isSet             bool
}

// keyBuilder formats a path once for each run of claims that share it.
type keyBuilder struct {
	path      *field.Path
	formatted string
}

func (b *keyBuilder) buildKey(c *Claim, class string, isSet bool) classKey {
	if c.Path != b.path {
		b.path, b.formatted = c.Path, fieldpath.String(c.Path)
	}
	return classKey{b.formatted, c.Key, c.Name, class, c.Ephemeral, isSet}
}

// violationIndex holds the violations of the old object's claims. The nil index has none.
type violationIndex struct {
	keyBuilder
	violations map[classKey]oldViolations
}

// oldViolations are those of the count old claims that have one classKey.
type oldViolations struct {
	found violationSet
	count int32
}

// indexPool keeps memory constant when many rules each index the same long list of claims.
var indexPool = sync.Pool{New: func() any { return &violationIndex{violations: map[classKey]oldViolations{}} }}

func (r *Rule) indexViolations(old []Claim) (index *violationIndex) {
	for i := range old {
		if found := r.findViolations(&old[i]); found != 0 {
			if index == nil {
				index, _ = indexPool.Get().(*violationIndex)
			}
			key := index.buildKey(&old[i], old[i].resolveClass(), true)
			index.violations[key] = oldViolations{index.violations[key].found | found, index.violations[key].count + 1}
		}
	}
	return index
}

// takeOldViolations returns the violations of an old claim that pairs with c. Each old claim pairs only once.
func (index *violationIndex) takeOldViolations(c *Claim) violationSet {
	if index == nil {
		return 0
	}
	key := index.buildKey(c, c.resolveClass(), true)
	old := index.violations[key]
	if old.count == 0 {
		return 0
	}
	index.violations[key] = oldViolations{old.found, old.count - 1}
	return old.found
}

func (index *violationIndex) release() {
	if index != nil {
		clear(index.violations)
		indexPool.Put(index)
	}
}

// oldClasses is the set of classes that the old object's claims have. classes is nil on create.
type oldClasses struct {
	keyBuilder
	classes map[classKey]int
	// components holds the Key of each claim.
	components map[string]bool
}

func indexOldClasses(old []Claim) (index oldClasses) {
	if old != nil {
		index.classes, index.components = make(map[classKey]int, len(old)), map[string]bool{}
	}
	for i := range old {
		class, isSet := old[i].Class()
		index.classes[index.buildKey(&old[i], class, isSet)]++
		index.components[old[i].Key] = true
	}
	return index
}

func (index *oldClasses) contains(c *Claim, class string, isSet bool) bool {
	if index.classes == nil {
		return false
	}
	_, found := index.classes[index.buildKey(c, class, isSet)]
	return found
}

// takeUnchanged reports whether the claim's effective class is that of an old claim, which then pairs with no other.
// Once defaulted, unset and "" are one class.
func (index *oldClasses) takeUnchanged(c *Claim) bool {
	class, isSet := c.Class()
	if key := index.buildKey(c, class, isSet); index.classes[key] > 0 {
		index.classes[key]--
		return true
	}
	return class == "" && c.Defaulted && index.contains(c, "", !isSet)
}

func (index *oldClasses) permitsRewrite(c *Claim, fallback string) bool {
	if index.contains(c, fallback, true) {
		return true
	}
	if class, isSet := c.Class(); isSet && class == "" || c.IsTiedToVolume() {
		return false
	}
	return index.classes == nil || !c.Immutable || index.contains(c, "", false) || c.Key != "" && !index.components[c.Key]
}
