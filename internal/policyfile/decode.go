// Package policyfile decodes policy and preset files strictly, and reports every error with its field path.
//
// It calls the parser of sigs.k8s.io/yaml directly. That module's conversion to JSON turns an unquoted 1.30 into "1.3"
// and no into "false", ignores a second document, and in strict mode rejects a key that overrides a merged one. Strict
// JSON decoding accepts null and missing keys, and reports only the first mistyped value.
package policyfile

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/internal/text"
)

// Decode sets into, a pointer to a struct with JSON tags, from the one YAML or JSON document in data. Embedded structs
// are inlined.
//
// It reports each key that is unknown, repeated, mistyped or null, each missing key that is not tagged omitempty or
// omitzero, and each number below 1 that is tagged `minimum:"1"`. An error in the file as a whole has an empty Field. A string is
// set to its source text. A [json.Unmarshaler] receives its value as JSON, in which nested nulls are allowed.
func Decode(data []byte, into any) field.ErrorList {
	d := decoder{fieldsByType: map[reflect.Type][]reflect.StructField{}}
	root, ordered, err := parseDocument(data, true)
	if err != nil {
		d.addError(field.ErrorTypeInvalid, "", err.Error())
		return d.errs
	}
	d.checkRepeatedKeys(ordered, "")
	d.decodeValue(root, reflect.ValueOf(into).Elem(), "")
	return d.errs
}

type decoder struct {
	errs         field.ErrorList
	fieldsByType map[reflect.Type][]reflect.StructField
	jsonBytes    int
}

func (d *decoder) addError(errorType field.ErrorType, path, detail string) {
	path = text.Line(text.Short(strings.TrimPrefix(path, ".")), maxScalarBytes)
	d.errs = append(d.errs, &field.Error{Type: errorType, Field: path, BadValue: field.OmitValueType{}, Detail: detail})
}

func (d *decoder) checkRepeatedKeys(value any, path string) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			d.checkRepeatedKeys(item, text.Short(path+"["+strconv.Itoa(i)+"]"))
		}
	case yaml.MapSlice:
		counts := map[string]int{}
		for _, item := range value {
			name := fmt.Sprint(item.Key)
			if counts[name]++; counts[name] == 2 {
				d.addError(field.ErrorTypeDuplicate, path+"."+name, "repeated key; keep one")
			}
			d.checkRepeatedKeys(item.Value, text.Short(path+"."+name))
		}
	}
}

func (d *decoder) decodeValue(n node, target reflect.Value, path string) {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	_, isUnmarshaler := target.Addr().Interface().(json.Unmarshaler)
	expected, actual := describeKind(target.Kind()), describeKind(reflect.ValueOf(n.value).Kind())
	members, isObject := n.value.(map[scalar]node)
	items, isList := n.value.([]node)
	switch {
	case n.value == nil:
		examples := map[string]string{"an object": "{} or its settings", "a list": "[] or its items", "a string": `"" or some text`}
		d.addError(field.ErrorTypeRequired, path, "has no value; write "+cmp.Or(examples[expected], expected)+", or remove it")
	case isUnmarshaler:
		if err := d.decodeAsJSON(n, target); err != nil {
			d.addError(field.ErrorTypeInvalid, path, text.Line(cmp.Or(errors.Unwrap(err), err).Error(), maxScalarBytes))
		}
	case target.Kind() == reflect.String && !isObject && !isList:
		target.SetString(string(n.text))
	case expected != actual:
		d.addError(field.ErrorTypeTypeInvalid, path, "must be "+expected+", not "+actual)
	case isList:
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			d.decodeValue(item, target.Index(i), path+"["+strconv.Itoa(i)+"]")
		}
	case target.Kind() == reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		for _, key := range slices.Sorted(maps.Keys(members)) {
			value := reflect.New(target.Type().Elem()).Elem()
			d.decodeValue(members[key], value, path+"["+string(key)+"]")
			target.SetMapIndex(reflect.ValueOf(key).Convert(target.Type().Key()), value)
		}
	case isObject:
		d.decodeStruct(members, target, path)
	case target.Kind() == reflect.Bool:
		target.SetBool(n.value.(bool))
	case d.decodeAsJSON(n, target) != nil:
		d.addError(field.ErrorTypeInvalid, path, fmt.Sprintf("must be a whole number that fits in %d bits, not %v", target.Type().Bits(), n.value))
	}
}

func (d *decoder) decodeStruct(members map[scalar]node, target reflect.Value, path string) {
	if d.fieldsByType[target.Type()] == nil {
		d.fieldsByType[target.Type()] = reflect.VisibleFields(target.Type())
	}
	names := make([]string, 0, 32)
	for _, f := range d.fieldsByType[target.Type()] {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		names = append(names, name)
		if member, isPresent := members[scalar(name)]; isPresent {
			delete(members, scalar(name))
			value, errorCount := target.FieldByIndex(f.Index), len(d.errs)
			d.decodeValue(member, value, path+"."+name)
			if value = reflect.Indirect(value); len(d.errs) == errorCount && f.Tag.Get("minimum") == "1" && value.Int() < 1 {
				d.addError(field.ErrorTypeInvalid, path+"."+name, fmt.Sprintf("must be at least 1, not %d", value.Int()))
			}
		} else if !strings.Contains(options, "omit") {
			d.addError(field.ErrorTypeRequired, path+"."+name, "missing key")
		}
	}
	if len(members) > 0 {
		slices.Sort(names)
		detail := "unknown key; the keys here are: " + cmp.Or(strings.Join(names, ", "), "none")
		for _, key := range slices.Sorted(maps.Keys(members)) {
			d.addError(field.ErrorTypeForbidden, path+"."+string(key), detail)
		}
	}
}

func (d *decoder) decodeAsJSON(n node, target reflect.Value) error {
	data, err := json.Marshal(n, json.Deterministic(true))
	if err != nil {
		return err
	}
	if d.jsonBytes += len(data); d.jsonBytes > maxJSONBytes && !target.CanInt() {
		return errJSONTooLarge
	}
	return json.Unmarshal(data, target.Addr().Interface())
}

func describeKind(kind reflect.Kind) string {
	switch {
	case kind == reflect.Bool:
		return "true or false"
	case kind >= reflect.Int && kind <= reflect.Float64:
		return "a number"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.String:
		return "a string"
	}
	return "an object"
}
