package decode

import (
	"cmp"
	"encoding/json/jsontext"
	"reflect"
	"strconv"
)

// AddItems counts items toward [MaxItems], for a reader whose items take more memory than usual.
func (v Value) AddItems(count int) error {
	if v.stream == nil {
		return nil
	}
	if v.decoder.itemCount += count; v.decoder.itemCount > MaxItems {
		return errTooManyItems
	}
	return nil
}

// EachItem calls visit for each item of a list, null ones included.
func (v Value) EachItem(visit func(index int, item Value) error) error {
	switch {
	case v.stream != nil && v.stream.tokens.PeekKind() == jsontext.KindBeginArray:
		_, err := v.stream.tokens.ReadToken()
		for i := 0; err == nil && v.stream.tokens.PeekKind() != jsontext.KindEndArray; i++ {
			if err = v.AddItems(1); err == nil {
				err = wrapWithIndex(i, visit(i, v))
			}
		}
		return v.readEnd(err)
	case v.goValue.Kind() == reflect.Slice && !v.isBytes():
		for i := range v.goValue.Len() {
			if err := visit(i, v.newChild(v.goValue.Index(i))); err != nil {
				return wrapWithIndex(i, err)
			}
		}
		return nil
	}
	converted, err := v.convert(listType)
	if converted.stream == nil {
		return err
	}
	return converted.EachItem(visit)
}

func wrapWithIndex(index int, err error) error {
	if err == nil {
		return nil
	}
	return wrapWithPath("["+strconv.Itoa(index)+"]", err)
}

func (v Value) readEnd(err error) error {
	if err == nil {
		_, err = v.stream.tokens.ReadToken()
	}
	return err
}

// findNextField skips to the value of the object's next member that has one of names, and returns that name's index.
// It returns -1 at the end of the object, or with an error.
func (s *stream) findNextField(names []string) (int, error) {
	for s.tokens.PeekKind() != jsontext.KindEndObject {
		name, err := s.readString()
		if err != nil {
			return -1, err
		}
		for i := range names {
			if names[i] == string(name) {
				return i, nil
			}
		}
		if _, err := s.tokens.ReadValue(); err != nil {
			return -1, err
		}
	}
	return -1, nil
}

func (v Value) isJSONObject() bool {
	return v.stream != nil && v.stream.tokens.PeekKind() == jsontext.KindBeginObject
}

func (v Value) isGoMap() bool {
	return v.goValue.Kind() == reflect.Map && v.goValue.Type().Key().Kind() == reflect.String
}

func (v Value) asUnstructured() (map[string]any, bool) {
	if v.goValue.Kind() != reflect.Map {
		return nil, false
	}
	return reflect.TypeAssert[map[string]any](v.goValue)
}

// EachEntry calls visit for each entry of a map, null ones included, in any order.
func (v Value) EachEntry(visit func(key string, entry Value) error) error {
	visitEntry := func(key string, entry Value) error {
		if err := visit(key, entry); err != nil {
			return wrapWithPath("["+key+"]", err)
		}
		return nil
	}
	switch entries, isUnstructured := v.asUnstructured(); {
	case isUnstructured:
		for key, entry := range entries {
			if err := visitEntry(key, newGoValue(v.decoder, entry)); err != nil {
				return err
			}
		}
		return nil
	case v.isJSONObject():
		_, err := v.stream.tokens.ReadToken()
		for err == nil && v.stream.tokens.PeekKind() != jsontext.KindEndObject {
			var key string
			if err = cmp.Or(v.AddItems(1), v.ReadString(&key)); err == nil {
				err = visitEntry(key, v)
			}
		}
		return v.readEnd(err)
	case v.isGoMap():
		for entry := v.goValue.MapRange(); entry.Next(); {
			if err := visitEntry(entry.Key().String(), v.newChild(entry.Value())); err != nil {
				return err
			}
		}
		return nil
	}
	converted, err := v.convert(objectType)
	if converted.stream == nil {
		return err
	}
	return converted.EachEntry(visit)
}

// visitFields calls visit, with the name's index, for each of the named fields that an object has.
func (v Value) visitFields(fields *fieldSet, visit func(index int, member Value) error) error {
	visitField := func(index int, member Value) error {
		if err := visit(index, member); err != nil {
			return wrapWithPath("."+fields.names[index], err)
		}
		return nil
	}
	if v.stream == nil && v.goValue.Kind() == reflect.Struct {
		if layout := fields.resolve(v.goValue.Type()); !layout.isMarshaler {
			for i := range layout.fields {
				if member := layout.fields[i].get(v.goValue); member.IsValid() {
					if err := visitField(layout.fields[i].nameIndex, v.newChild(member)); err != nil {
						return err
					}
				}
			}
			return nil
		}
	}
	switch members, isUnstructured := v.asUnstructured(); {
	case isUnstructured:
		for i, unvisited := 0, len(members); i < len(fields.names) && unvisited > 0; i++ {
			if member, exists := members[fields.names[i]]; exists {
				unvisited--
				if err := visitField(i, newGoValue(v.decoder, member)); err != nil {
					return err
				}
			}
		}
		return nil
	case v.isJSONObject():
		_, err := v.stream.tokens.ReadToken()
		for index := 0; err == nil; {
			if index, err = v.stream.findNextField(fields.names); index < 0 {
				return v.readEnd(err)
			}
			err = visitField(index, v)
		}
		return err
	case v.isGoMap():
		for i, name := range fields.names {
			if member := v.goValue.MapIndex(reflect.ValueOf(name).Convert(v.goValue.Type().Key())); member.IsValid() {
				if err := visitField(i, v.newChild(member)); err != nil {
					return err
				}
			}
		}
		return nil
	}
	converted, err := v.convert(objectType)
	if converted.stream == nil {
		return err
	}
	return converted.visitFields(fields, visit)
}

// IsObject reports whether the value is an object, without consuming it.
func (v Value) IsObject() bool { return v.describeType() == objectType }
