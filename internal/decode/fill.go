package decode

import (
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// NewFiller returns a function that fills a T as decoding JSON would, reading only the fields that T has. T is built of
// structs, pointers, slices, strings, booleans, int32, IntOrString and map[string]string, and must not contain itself.
// A Go value of the same type is shared, not copied.
func NewFiller[T any]() func(v Value, into *T) error {
	fill := compileFiller(reflect.TypeFor[T]())
	return func(v Value, into *T) error { return fill(v, reflect.ValueOf(into).Elem()) }
}

type filler func(v Value, into reflect.Value) error

func compileFiller(t reflect.Type) filler {
	fill := compileConversion(t)
	if kind := t.Kind(); kind == reflect.String || kind == reflect.Bool || kind == reflect.Int32 {
		return fill
	}
	return func(v Value, into reflect.Value) error {
		switch {
		case v.IsNull():
			into.SetZero()
			return v.Skip()
		case v.stream != nil:
		case v.goValue.Type() == t:
			into.Set(v.goValue)
			return nil
		case t.Kind() == reflect.Pointer && v.goValue.CanAddr() && v.goValue.Type() == t.Elem():
			into.Set(v.goValue.Addr())
			return nil
		}
		return fill(v, into)
	}
}

// getPointer returns the address of into, whose underlying type must be T.
func getPointer[T any](into reflect.Value) *T {
	pointer, isExact := reflect.TypeAssert[*T](into.Addr())
	if !isExact {
		pointer, _ = reflect.TypeAssert[*T](into.Addr().Convert(reflect.TypeFor[*T]()))
	}
	return pointer
}

func compileConversion(t reflect.Type) filler {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[intstr.IntOrString]():
		return func(v Value, into reflect.Value) error {
			return v.ReadIntOrString(getPointer[intstr.IntOrString](into))
		}
	case kind == reflect.String:
		return func(v Value, into reflect.Value) error { return v.ReadString(getPointer[string](into)) }
	case kind == reflect.Bool:
		return func(v Value, into reflect.Value) error { return v.ReadBool(getPointer[bool](into)) }
	case kind == reflect.Int32:
		return func(v Value, into reflect.Value) error { return v.ReadInt32(getPointer[int32](into)) }
	case kind == reflect.Map:
		return func(v Value, into reflect.Value) error { return v.ReadLabels(getPointer[map[string]string](into)) }
	case kind == reflect.Pointer:
		fillElem := compileFiller(t.Elem())
		return func(v Value, into reflect.Value) error {
			if into.IsNil() {
				into.Set(reflect.New(t.Elem()))
			}
			return fillElem(v, into.Elem())
		}
	case kind == reflect.Slice:
		fillItem := compileFiller(t.Elem())
		return func(v Value, into reflect.Value) error {
			into.SetZero()
			return v.EachItem(func(index int, item Value) error {
				if index == into.Cap() {
					// Doubling allocates less in total than append's growth of a long list.
					into.Grow(max(index, 1))
				}
				into.SetLen(index + 1)
				return fillItem(item, into.Index(index))
			})
		}
	}
	fields, names := listFields(t), new(fieldSet)
	fillers := make([]filler, len(fields))
	for i, f := range fields {
		names.names, fillers[i] = append(names.names, f.name), compileFiller(f.typ)
	}
	return func(v Value, into reflect.Value) error {
		return v.visitFields(names, func(i int, member Value) error { return fillers[i](member, locateField(into, fields[i].hops)) })
	}
}

// ReadIntOrString reads a number or a string.
func (v Value) ReadIntOrString(into *intstr.IntOrString) error {
	if same := As[intstr.IntOrString](v); same != nil {
		*into = *same
		return nil
	}
	switch description := v.describeType(); {
	case description == stringType && (v.stream != nil || v.goValue.Type() != reflect.TypeFor[json.Number]()):
		into.Type = intstr.String
		return v.ReadString(&into.StrVal)
	case description == numberType:
		into.Type = intstr.Int
		return v.ReadInt32(&into.IntVal)
	}
	converted, err := v.convert("a number or a string")
	if converted.stream == nil {
		return err
	}
	return converted.ReadIntOrString(into)
}

// ReadLabels reads a map of strings. It shares a Go map of that type.
func (v Value) ReadLabels(into *map[string]string) error {
	if v.IsNull() {
		return v.Skip()
	}
	if v.goValue.Kind() == reflect.Map {
		if same, isSame := reflect.TypeAssert[map[string]string](v.goValue); isSame {
			*into = same
			return nil
		}
	}
	labels := map[string]string{}
	*into = labels
	return v.EachEntry(func(key string, entry Value) (err error) {
		var value string
		err = entry.ReadString(&value)
		labels[key] = value
		return err
	})
}

// ReadStrings reads a list of strings. It shares a Go slice of that type.
func (v Value) ReadStrings(into *[]string) error {
	if same := As[[]string](v); same != nil {
		*into = *same
		return nil
	}
	*into = (*into)[:0]
	return v.EachItem(func(i int, item Value) error {
		*into = append(*into, "")
		return item.ReadString(&(*into)[i])
	})
}
