package decode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
)

// SetString sets the string at the JSON pointer tokens in the JSON form of v, in place, and leaves all else as it is.
// It creates the string's parent object if that is missing.
func SetString(v reflect.Value, tokens []string, value string) error {
	if len(tokens) == 0 && v.Kind() == reflect.Interface && v.CanSet() && v.Elem().Kind() == reflect.String {
		v.Set(reflect.ValueOf(value))
		return nil
	}
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		if v.Kind() == reflect.Pointer && v.IsNil() && v.CanSet() && len(tokens) <= 1 {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = v.Elem()
	}
	if len(tokens) == 0 {
		if v.Kind() != reflect.String || !v.CanSet() {
			return fmt.Errorf("found %s where a string should be", v.Kind())
		}
		v.SetString(value)
		return nil
	}
	token, rest := tokens[0], tokens[1:]
	switch {
	case v.Kind() == reflect.Struct:
		if f, found := findField(v.Type(), token); found {
			if member := locateField(v, f.hops); member.IsValid() {
				return SetString(member, rest, value)
			}
		}
	case v.Kind() == reflect.Slice && !(Value{goValue: v}).isBytes():
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < v.Len() {
			return SetString(v.Index(i), rest, value)
		}
	case (Value{goValue: v}).isGoMap() && !v.IsNil():
		return setInMap(v, token, rest, value)
	}
	if v.CanSet() && v.Addr().Type().Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return setInJSON(v, tokens, value)
	}
	return fmt.Errorf("field %q not found in %s", token, describeType(v))
}

// setInJSON is SetString for a value that holds JSON text, such as a RawExtension.
func setInJSON(v reflect.Value, tokens []string, value string) error {
	data, err := marshalValue(v)
	if err != nil {
		return err
	}
	var content any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&content); err != nil {
		return err
	}
	if err := SetString(reflect.ValueOf(content), tokens, value); err != nil {
		return err
	}
	if data, err = json.Marshal(content); err != nil {
		return err
	}
	return json.Unmarshal(data, v.Addr().Interface())
}

// setInMap works on a copy of the entry and stores it back, because a map's values cannot be set in place.
func setInMap(m reflect.Value, token string, rest []string, value string) error {
	key, entry := reflect.ValueOf(token).Convert(m.Type().Key()), reflect.New(m.Type().Elem()).Elem()
	if present := m.MapIndex(key); present.IsValid() {
		entry.Set(present)
	}
	isUntyped := entry.Kind() == reflect.Interface
	if isUntyped && len(rest) == 1 && entry.IsNil() {
		entry.Set(reflect.ValueOf(map[string]any{}))
	}
	if isUntyped && len(rest) == 0 {
		entry.Set(reflect.ValueOf(value))
	} else if err := SetString(entry, rest, value); err != nil {
		return err
	}
	m.SetMapIndex(key, entry)
	return nil
}

func describeType(v reflect.Value) string {
	if !v.IsValid() {
		return "null"
	}
	return v.Type().String()
}
