package decode

import (
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"fmt"
	"reflect"
)

// convert handles a value that is not of the expected type. A Go value is returned in its JSON form, to be read again,
// because that may have another type, as a RawExtension's has. Otherwise the result is the zero Value: null is skipped,
// and all else is an error.
func (v Value) convert(expected string) (Value, error) {
	switch description := v.describeType(); {
	case v.IsNull():
		return Value{}, v.Skip()
	case v.stream == nil:
		return v.toJSON()
	case description == "":
		return Value{}, v.stream.readError()
	case expected == stringType && (description == numberType || description == boolType):
		return Value{}, fmt.Errorf("must be a string, not %s; put it in quotes", description)
	default:
		return Value{}, fmt.Errorf("must be %s, not %s", expected, description)
	}
}

func isMarshaler(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[jsonv2.MarshalerTo]())
}

// isBytes reports whether the value is a byte slice, whose JSON form is no list of its bytes.
func (v Value) isBytes() bool {
	return v.goValue.Kind() == reflect.Slice && v.goValue.Type().Elem().Kind() == reflect.Uint8
}

func (v Value) toJSON() (Value, error) {
	data, err := marshalValue(v.goValue)
	if err != nil {
		return Value{}, err
	}
	if v.decoder == nil {
		v.decoder = new(Decoder)
	}
	return Value{decoder: v.decoder, stream: new(stream).reset(data)}, nil
}

func marshalValue(v reflect.Value) ([]byte, error) {
	if !v.CanInterface() {
		return nil, fmt.Errorf("cannot convert the unexported embedded field of type %s to JSON", v.Type())
	}
	if v.CanAddr() {
		v = v.Addr()
	}
	return json.Marshal(v.Interface())
}
