package decode

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// structField is a field of a struct as encoding/json sees it, or a chain of such fields.
type structField struct {
	name string
	// hops lead through embedded structs, or along the chain, to the field.
	hops []hop
	typ  reflect.Type
	// nameIndex is the index of name in a fieldSet.
	nameIndex int
}

type hop struct {
	index int
	// omitsZero is true if the JSON form has no value for the zero field, and omitsEmpty likewise for an empty slice or map.
	omitsZero, omitsEmpty bool
}

var fieldsByType TypeCache[[]structField]

// listFields returns the fields of a struct type, the least deeply embedded first, so that the first of a name wins.
func listFields(t reflect.Type) []structField {
	return *fieldsByType.LoadOrCompute(t, func(t reflect.Type) []structField {
		fields := collectFields([]reflect.Type{t}, nil)
		slices.SortStableFunc(fields, func(a, b structField) int { return len(a.hops) - len(b.hops) })
		return fields
	})
}

// collectFields lists the fields of the last of types, each of which embeds the next. parent leads to that type.
func collectFields(types []reflect.Type, parent []hop) (fields []structField) {
	for f := range types[len(types)-1].Fields() {
		tag, elem, kind := strings.Split(f.Tag.Get("json"), ","), indirectType(f.Type), f.Type.Kind()
		h, isEmbedded := hop{index: f.Index[0]}, f.Anonymous && elem.Kind() == reflect.Struct
		switch {
		case isEmbedded && tag[0] == "":
			if !slices.Contains(types, elem) {
				fields = append(fields, collectFields(append(slices.Clip(types), elem), append(slices.Clip(parent), h))...)
			}
		case tag[0] != "-" && (f.IsExported() || isEmbedded && elem.Name() == f.Name):
			hasOmitEmpty := slices.Contains(tag[1:], "omitempty")
			h.omitsZero = slices.Contains(tag[1:], "omitzero") || hasOmitEmpty && kind != reflect.Struct && kind != reflect.Array
			h.omitsEmpty = hasOmitEmpty && (kind == reflect.Slice || kind == reflect.Map)
			fields = append(fields, structField{name: cmp.Or(tag[0], f.Name), hops: append(slices.Clip(parent), h), typ: f.Type})
		}
	}
	return fields
}

func indirectType(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func findField(t reflect.Type, name string) (structField, bool) {
	for _, f := range listFields(t) {
		if f.name == name {
			return f, true
		}
	}
	return structField{}, false
}

// locateField returns the field of a struct, or the zero Value if a pointer on the way is nil.
func locateField(v reflect.Value, hops []hop) reflect.Value {
	for _, h := range hops {
		if v.Kind() == reflect.Pointer {
			if v = v.Elem(); !v.IsValid() {
				return v
			}
		}
		v = v.Field(h.index)
	}
	return v
}

// get is locateField, but also returns the zero Value if the JSON form leaves the field out.
func (f *structField) get(parent reflect.Value) reflect.Value {
	member := locateField(parent, f.hops)
	if !member.IsValid() || f.hops[len(f.hops)-1].omitsEmpty && member.Len() == 0 {
		return reflect.Value{}
	}
	// The innermost hop that omits a zero value decides. The member is tested first, because a large struct is slow to test.
	for i := len(f.hops); i > 0; i-- {
		if f.hops[i-1].omitsZero {
			if isZero(member) && (i == len(f.hops) || isZero(locateField(parent, f.hops[:i]))) {
				return reflect.Value{}
			}
			break
		}
	}
	return member
}

// isZero is v.IsZero, without its lookup of each struct field's name.
func isZero(v reflect.Value) bool {
	if v.Kind() != reflect.Struct {
		return v.IsZero()
	}
	for i := range v.NumField() {
		if !isZero(v.Field(i)) {
			return false
		}
	}
	return true
}

// isZeroNull reports whether t is a struct whose zero value has the JSON form null, as RawExtension's has.
func isZeroNull(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || !isMarshaler(t) {
		return false
	}
	data, _ := json.Marshal(reflect.New(t).Interface()) // An error gives no data.
	return string(data) == "null"
}

// fieldSet is a list of field names, with their indexes in each struct type that they were read from.
type fieldSet struct {
	names   []string
	layouts TypeCache[structLayout]
}

type structLayout struct {
	isMarshaler bool
	fields      []structField
}

func (s *fieldSet) resolve(t reflect.Type) *structLayout {
	return s.layouts.LoadOrCompute(t, func(t reflect.Type) structLayout {
		layout := structLayout{isMarshaler: isMarshaler(t)}
		for i, name := range s.names {
			if f, exists := findField(t, name); exists {
				if f.nameIndex = i; isZeroNull(f.typ) {
					f.hops = slices.Clone(f.hops)
					f.hops[len(f.hops)-1].omitsZero = true
				}
				layout.fields = append(layout.fields, f)
			}
		}
		return layout
	})
}

// TypeCache memoizes a function of a type. The zero TypeCache is ready for concurrent use.
type TypeCache[T any] struct {
	last atomic.Pointer[typeEntry[T]]
	all  sync.Map
}

type typeEntry[T any] struct {
	typ   reflect.Type
	value T
}

// LoadOrCompute returns the result of compute for t, which callers must not modify.
func (c *TypeCache[T]) LoadOrCompute(t reflect.Type, compute func(reflect.Type) T) *T {
	entry := c.last.Load()
	if entry == nil || entry.typ != t {
		cached, _ := c.all.Load(t)
		if entry, _ = cached.(*typeEntry[T]); entry == nil {
			entry = &typeEntry[T]{t, compute(t)}
			c.all.Store(t, entry)
		}
		c.last.Store(entry)
	}
	return &entry.value
}
