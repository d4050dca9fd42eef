package decode

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/kubevet/kubevet/internal/text"
)

// Value is one value of an object, in any form. A value in JSON text must be consumed exactly once, by one Read, Each
// or Skip method.
type Value struct {
	decoder *Decoder
	// stream is set for JSON text, and positioned at the value. Otherwise goValue holds it, and is the zero Value for null.
	stream  *stream
	goValue reflect.Value
}

func newGoValue(d *Decoder, from any) Value { return Value{decoder: d}.newChild(reflect.ValueOf(from)) }

// newChild wraps a Go value, following pointers and interfaces.
func (v Value) newChild(goValue reflect.Value) Value {
	kind := goValue.Kind()
	for ; kind == reflect.Pointer || kind == reflect.Interface; kind = goValue.Kind() {
		goValue = goValue.Elem()
	}
	if (kind == reflect.Map || kind == reflect.Slice) && goValue.IsNil() {
		return Value{decoder: v.decoder}
	}
	return Value{decoder: v.decoder, goValue: goValue}
}

// IsNull reports whether the value is null, without consuming it.
func (v Value) IsNull() bool {
	if v.stream != nil {
		return v.stream.tokens.PeekKind() == jsontext.KindNull
	}
	return !v.goValue.IsValid()
}

// Subscripts returns the list indexes and map keys of the [Tree] wildcards that lead to the value. The slice is reused.
func (v Value) Subscripts() []string { return v.decoder.subscripts }

// As returns the address of the value if it is a Go value of type T, so that it need not be copied. Otherwise it is nil.
func As[T any](v Value) *T {
	if !v.goValue.CanAddr() || v.goValue.Type() != reflect.TypeFor[T]() {
		return nil
	}
	pointer, _ := reflect.TypeAssert[*T](v.goValue.Addr())
	return pointer
}

// Skip consumes the value.
func (v Value) Skip() error {
	if v.stream == nil {
		return nil
	}
	_, err := v.stream.tokens.ReadValue()
	return err
}

// ReadText returns the JSON text that read consumes. v must come from JSON text, whose memory the result shares.
func (v Value) ReadText(read func(Value) error) ([]byte, error) {
	start := v.stream.tokens.InputOffset()
	if err := read(v); err != nil {
		return nil, err
	}
	return bytes.TrimLeft(v.stream.data[start:v.stream.tokens.InputOffset()], ":, \t\r\n"), nil
}

// ReadString reads a string. Like the other Read methods, it leaves into unchanged for null.
func (v Value) ReadString(into *string) error {
	if v.stream != nil && v.stream.tokens.PeekKind() == jsontext.KindString {
		content, err := v.stream.readString()
		*into = v.decoder.intern(content)
		return err
	}
	if v.goValue.Kind() == reflect.String && v.goValue.Type() != reflect.TypeFor[json.Number]() {
		*into = v.goValue.String()
		return nil
	}
	converted, err := v.convert(stringType)
	if converted.stream == nil {
		return err
	}
	return converted.ReadString(into)
}

// ReadBool reads true or false.
func (v Value) ReadBool(into *bool) error {
	if v.goValue.Kind() == reflect.Bool {
		*into = v.goValue.Bool()
		return nil
	}
	if v.stream != nil && v.describeType() == boolType {
		*into = v.stream.tokens.PeekKind() == jsontext.KindTrue
		return v.Skip()
	}
	converted, err := v.convert(boolType)
	if converted.stream == nil {
		return err
	}
	return converted.ReadBool(into)
}

// ReadInt32 reads a whole number, which may be written as 2.0.
func (v Value) ReadInt32(into *int32) error {
	var n float64
	switch {
	case v.goValue.CanInt():
		n = float64(v.goValue.Int())
	case v.goValue.CanUint():
		n = float64(v.goValue.Uint())
	case v.goValue.CanFloat():
		n = v.goValue.Float()
	case v.stream != nil && v.stream.tokens.PeekKind() == jsontext.KindNumber:
		digits, err := v.stream.tokens.ReadValue()
		if err != nil {
			return err
		}
		n, _ = strconv.ParseFloat(string(digits), 64) // An overflow gives an infinity.
	default:
		converted, err := v.convert(numberType)
		if converted.stream == nil {
			return err
		}
		return converted.ReadInt32(into)
	}
	if n != math.Trunc(n) || n < math.MinInt32 || n > math.MaxInt32 {
		return fmt.Errorf("must be a whole number that fits in 32 bits, not %s", strconv.FormatFloat(n, 'g', 12, 64))
	}
	*into = int32(n)
	return nil
}

// ReadNonEmpty reports whether the value is, or holds at any depth, something other than null, false, 0 and "".
func (v Value) ReadNonEmpty(into *bool) error {
	visit := func(member Value) error {
		if *into {
			return member.Skip()
		}
		return member.ReadNonEmpty(into)
	}
	switch description, kind := v.describeType(), v.goValue.Kind(); {
	case v.stream == nil && (!v.goValue.IsValid() || isZero(v.goValue)):
		return nil
	case kind == reflect.Struct && !isMarshaler(v.goValue.Type()):
		for _, f := range listFields(v.goValue.Type()) {
			if err := visit(v.newChild(f.get(v.goValue))); err != nil {
				return wrapWithPath("."+f.name, err)
			}
		}
		return nil
	case kind == reflect.Struct, kind == reflect.Array, v.stream == nil && (v.isBytes() || v.goValue.Type() == reflect.TypeFor[json.Number]()):
		converted, err := v.toJSON()
		if err != nil {
			return err
		}
		return converted.ReadNonEmpty(into)
	case description == listType:
		return v.EachItem(func(_ int, item Value) error { return visit(item) })
	case description == objectType:
		return v.EachEntry(func(_ string, entry Value) error { return visit(entry) })
	case v.stream == nil:
		*into = true
		return nil
	}
	scalar, err := v.stream.tokens.ReadValue()
	*into = *into || string(scalar) != "null" && string(scalar) != "false" && string(scalar) != `""` && len(bytes.Trim(scalar, "-0.")) > 0
	return err
}

const stringType, boolType, numberType, listType, objectType = "a string", "true or false", "a number", "a list", "an object"

// describeType names the value's type. It returns "" for a syntax error, and for any other kind of Go value.
func (v Value) describeType() string {
	var token jsontext.Kind
	if v.stream != nil {
		token = v.stream.tokens.PeekKind()
	}
	switch kind := v.goValue.Kind(); {
	case token == jsontext.KindTrue, token == jsontext.KindFalse, kind == reflect.Bool:
		return boolType
	case token == jsontext.KindNumber, kind >= reflect.Int && kind <= reflect.Float64:
		return numberType
	case token == jsontext.KindBeginArray, kind == reflect.Slice:
		return listType
	case token == jsontext.KindBeginObject, kind == reflect.Map, kind == reflect.Struct:
		return objectType
	case token == jsontext.KindString, kind == reflect.String:
		return stringType
	case v.IsNull():
		return "null"
	default:
		return ""
	}
}

// pathError gathers its path while the stack unwinds, so that a successful read builds none.
type pathError struct {
	path string
	err  error
}

func (e *pathError) Error() string { return strings.TrimPrefix(e.path, ".") + ": " + e.err.Error() }

func wrapWithPath(segment string, err error) error {
	if inner, hasPath := errors.AsType[*pathError](err); hasPath {
		return &pathError{text.Short(segment + inner.path), inner.err}
	}
	return &pathError{text.Short(segment), err}
}
