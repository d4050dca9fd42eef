package crdshadow

// nameIndex is a map with a bit filter on each key's length, first and last byte, so that most absent keys need no hash.
type nameIndex[V any] struct {
	values map[string]*V
	bits   [1 << 14 / 64]uint64
}

func (m *nameIndex[V]) set(name string, value V) {
	if m.values == nil {
		m.values = make(map[string]*V)
	}
	bit := computeBit(name)
	m.bits[bit/64] |= 1 << (bit % 64)
	m.values[name] = &value
}

// get returns nil for a name that the map lacks.
func (m *nameIndex[V]) get(name string) *V {
	if !m.mayContain(name) {
		return nil
	}
	return m.values[name]
}

// mayContain is false only if the map lacks the name, in any case of its letters.
func (m *nameIndex[V]) mayContain(name string) bool {
	bit := computeBit(name)
	return m.bits[bit/64]&(1<<(bit%64)) != 0
}

func computeBit(name string) uint {
	if name == "" {
		return 0
	}
	const letter = 0x1f
	return uint(name[0]&letter)<<9 | uint(name[len(name)-1]&letter)<<4 | uint(len(name))%16
}
