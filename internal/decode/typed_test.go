package decode_test

import (
	"encoding/json"
	"encoding/json/jsontext"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
)

type (
	sizeField struct {
		Size int64 `json:"size"`
	}
	// SizeAtDepth1 and SizeAtDepth2 both promote a field named size.
	SizeAtDepth1 sizeField
	SizeAtDepth2 struct{ sizeField }

	// CycleStart and CycleEnd embed each other.
	CycleStart struct{ *CycleEnd }
	CycleEnd   struct {
		*CycleStart
		Size int64 `json:"size"`
	}

	textClass    int
	streamedSpec struct{ size int64 }

	valueField[T any] struct {
		Value T `json:"value"`
	}
	omitEmptyField[T any] struct {
		Value T `json:"value,omitempty"`
	}
	omitZeroField[T any] struct {
		Value T `json:"value,omitzero"`
	}
)

func (c textClass) MarshalText() ([]byte, error) { return []byte("class-" + strconv.Itoa(int(c))), nil }

func (s streamedSpec) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return encoder.WriteValue(jsontext.Value(`{"size":` + strconv.FormatInt(s.size, 10) + "}"))
}

func describePresence(v decode.Value) (string, error) { return "present", v.Skip() }

func describeCount(v decode.Value) (string, error) {
	var count int32
	err := v.ReadInt32(&count)
	return strconv.Itoa(int(count)), err
}

func describeText(v decode.Value) (text string, err error) {
	err = v.ReadString(&text)
	return text, err
}

func describeNonEmpty(v decode.Value) (string, error) {
	var isNonEmpty bool
	err := v.ReadNonEmpty(&isNonEmpty)
	return strconv.FormatBool(isNonEmpty), err
}

func TestGoValueEqualsItsJSON(t *testing.T) {
	type raw = runtime.RawExtension
	for name, c := range map[string]struct {
		from     any
		path     string
		describe func(decode.Value) (string, error)
		expected string
	}{
		"the least deeply embedded field wins": {&struct {
			SizeAtDepth2
			SizeAtDepth1
		}{SizeAtDepth2{sizeField{2}}, SizeAtDepth1{1}}, "size", describeCount, "1"},
		"structs that embed each other": {&CycleStart{&CycleEnd{Size: 3}}, "size", describeCount, "3"},
		"an unexported embedded struct with a name": {&struct {
			sizeField `json:"spec"`
		}{sizeField{4}}, "spec.size", describeCount, "4"},
		"omitzero on an inlined struct": {&struct {
			SizeAtDepth1 `json:",omitzero"`
		}{}, "size", describeCount, "0"},
		"a struct in an omitted struct": {&omitZeroField[valueField[sizeField]]{}, "value.value", describePresence, ""},
		"an omitted empty list":         {&omitEmptyField[[]string]{[]string{}}, "value", describePresence, ""},
		"an omitted empty map":          {&omitEmptyField[map[string]string]{map[string]string{}}, "value", describePresence, ""},
		"an empty list under omitzero":  {&omitZeroField[[]string]{[]string{}}, "value", describePresence, "present"},
		"a zero RawExtension":           {&omitEmptyField[raw]{}, "value", describePresence, ""},
		"a zero IntOrString":            {&omitEmptyField[intstr.IntOrString]{}, "value", describeCount, "0"},
		"a map of structs":              {&valueField[map[string]sizeField]{map[string]sizeField{"a": {5}}}, "value.*.size", describeCount, "5"},
		"a map with integer keys":       {&valueField[map[int]sizeField]{map[int]sizeField{1: {5}}}, "value.*.size", describeCount, "5"},
		"an array":                      {&valueField[[2]sizeField]{[2]sizeField{{6}, {7}}}, "value[*].size", describeCount, "6 7"},
		"an interface":                  {&valueField[any]{&sizeField{8}}, "value.size", describeCount, "8"},
		"a TextMarshaler":               {&valueField[textClass]{9}, "value", describeText, "class-9"},
		"a MarshalerTo":                 {&valueField[streamedSpec]{streamedSpec{10}}, "value.size", describeCount, "10"},

		"a struct with an empty list":  {&valueField[valueField[[]string]]{valueField[[]string]{[]string{}}}, "value", describeNonEmpty, "false"},
		"a struct with a list":         {&valueField[valueField[[]string]]{valueField[[]string]{[]string{"a"}}}, "value", describeNonEmpty, "true"},
		"a struct with a false option": {&valueField[valueField[*bool]]{valueField[*bool]{new(false)}}, "value", describeNonEmpty, "false"},
		"a struct with a skipped field": {map[string]any{"value": struct {
			Cache string `json:"-"`
		}{"a"}}, "value", describeNonEmpty, "false"},
		"an empty RawExtension": {&valueField[raw]{raw{Raw: []byte(`{"a":[]}`)}}, "value", describeNonEmpty, "false"},
		"a RawExtension":        {&valueField[raw]{raw{Raw: []byte(`{"a":[1]}`)}}, "value", describeNonEmpty, "true"},
		"an empty RawMessage":   {&valueField[json.RawMessage]{[]byte(`{}`)}, "value", describeNonEmpty, "false"},
		"a zero Number":         {&valueField[json.Number]{"0.0"}, "value", describeNonEmpty, "false"},
	} {
		t.Run(name, func(t *testing.T) {
			var tree decode.Tree[[]string]
			tree.OnValue(fieldpath.MustParse(c.path), func(results *[]string, v decode.Value) error {
				if v.IsNull() {
					return v.Skip()
				}
				result, err := c.describe(v)
				*results = append(*results, result)
				return err
			})
			data, err := json.Marshal(c.from)
			if err != nil {
				t.Fatal(err)
			}
			var decoder decode.Decoder
			var fromJSON, fromGo []string
			if err := decoder.ReadJSON(data, func(v decode.Value) error { return tree.Read(&fromJSON, v) }); err != nil || strings.Join(fromJSON, " ") != c.expected {
				t.Errorf("%s: got %q and %v, expected %q", data, fromJSON, err, c.expected)
			}
			if err := tree.Read(&fromGo, decoder.NewValue(c.from)); err != nil || strings.Join(fromGo, " ") != c.expected {
				t.Errorf("the Go value of %s: got %q and %v, expected %q", data, fromGo, err, c.expected)
			}
		})
	}
}

func TestReadNonEmptyOfAStructDoesNotAllocate(t *testing.T) {
	from := &valueField[valueField[[]string]]{valueField[[]string]{[]string{"a"}}}
	var decoder decode.Decoder
	var isNonEmpty bool
	allocations := testing.AllocsPerRun(10, func() {
		isNonEmpty = false
		_ = decoder.NewValue(from).ReadNonEmpty(&isNonEmpty)
	})
	if allocations != 0 || !isNonEmpty {
		t.Errorf("got %v with %v allocations, expected true with none", isNonEmpty, allocations)
	}
}

func TestSetStringInsideRawJSON(t *testing.T) {
	const before, after = `{"disks":[{"bytes":9007199254740993,"class":"fast"}]}`, `{"disks":[{"bytes":9007199254740993,"class":"cheap"}]}`
	for _, into := range []any{
		&valueField[runtime.RawExtension]{runtime.RawExtension{Raw: []byte(before)}},
		&valueField[*runtime.RawExtension]{&runtime.RawExtension{Raw: []byte(before)}},
		&valueField[json.RawMessage]{[]byte(before)},
	} {
		tokens := []string{"value", "disks", "0", "class"}
		err := decode.SetString(reflect.ValueOf(into), tokens, "cheap")
		if actual, _ := json.Marshal(into); err != nil || string(actual) != `{"value":`+after+"}" {
			t.Errorf("%T: got %s and %v, expected the value %s", into, actual, err, after)
		}
		if err := decode.SetString(reflect.ValueOf(into), slices.Replace(tokens, 2, 3, "1"), "cheap"); err == nil {
			t.Errorf("%T: an index past the end is accepted", into)
		}
	}
}
