package decode_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubevet/kubevet/internal/decode"
)

// An object nests to a fixed depth, because a type that is filled must not be recursive.
type (
	object = level[child]
	child  = level[level[struct{}]]
)

type level[Below any] struct {
	Name   string              `json:"name"`
	Count  *int32              `json:"count"`
	On     bool                `json:"on"`
	Surge  *intstr.IntOrString `json:"surge"`
	Labels map[string]string   `json:"labels"`
	Items  []Below             `json:"items"`
	Inner  *Below              `json:"inner"`
}

var fillObject = decode.NewFiller[object]()

func readJSON(data []byte, into *object) error {
	return new(decode.Decoder).ReadJSON(data, func(v decode.Value) error { return fillObject(v, into) })
}

func readValue(from any, into *object) error {
	return fillObject(new(decode.Decoder).NewValue(from), into)
}

func parseUntyped(t *testing.T, document string) (value map[string]any) {
	t.Helper()
	if err := utiljson.Unmarshal([]byte(document), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestTextAndUntypedValuesAgree(t *testing.T) {
	for document, expected := range map[string]object{
		`{"name":"a","count":0,"on":true}`:                      {Name: "a", Count: new(int32(0)), On: true},
		`{"count":2147483647,"inner":{"count":-2147483648}}`:    {Count: new(int32(1<<31 - 1)), Inner: &child{Count: new(int32(-1 << 31))}},
		`{"name":null,"count":null,"inner":null,"labels":null}`: {},
		`{"Name":"a","COUNT":"x"}`:                              {},
		`{"name":"a","Name":"b"}`:                               {Name: "a"},
		`{"name":"a","name":"b"}`:                               {Name: "b"},
		"{\"name\":\"\xff\"}":                                   {Name: "\ufffd"},
		`{"unread":[1,{"name":2}]}`:                             {},
		`{"surge":"25%","inner":{"surge":3}}`:                   {Surge: new(intstr.FromString("25%")), Inner: &child{Surge: new(intstr.FromInt32(3))}},
		`{"labels":{"a":"b","c":null}}`:                         {Labels: map[string]string{"a": "b", "c": ""}},
		`{"items":[null,{"name":"a"}],"inner":{}}`:              {Items: []child{{}, {Name: "a"}}, Inner: &child{}},
	} {
		var got [2]object
		textErr, valueErr := readJSON([]byte(document), &got[0]), readValue(parseUntyped(t, document), &got[1])
		if diff := cmp.Diff([2]object{expected, expected}, got); diff != "" || textErr != nil || valueErr != nil {
			t.Errorf("%s: %v, %v (-expected +actual):\n%s", document, textErr, valueErr, diff)
		}
	}
}

func TestMistypedValuesAreRejectedWithTheirPath(t *testing.T) {
	for document, expected := range map[string]string{
		`{"count":2147483648}`:          "count: must be a whole number",
		`{"count":-2147483649}`:         "count: must be a whole number",
		`{"count":1.5}`:                 "count: must be a whole number",
		`{"count":"3"}`:                 "count: must be a number, not a string",
		`{"on":"true"}`:                 "on: must be true or false",
		`{"labels":{"a.b":1}}`:          "labels[a.b]: must be a string, not a number",
		`{"labels":[]}`:                 "labels: must be an object, not a list",
		`{"items":{}}`:                  "items: must be a list, not an object",
		`{"inner":"a"}`:                 "inner: must be an object",
		`{"surge":4294967297}`:          "surge: ",
		`{"items":[{},{"name":["a"]}]}`: "items[1].name: must be a string, not a list",
	} {
		if err := readValue(parseUntyped(t, document), &object{}); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", document, err, expected)
		}
		if err := readJSON([]byte(document), &object{}); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("%s as text: got %v, expected %q", document, err, expected)
		}
	}
}

func TestJSONRejectsInvalidSyntax(t *testing.T) {
	deep := `{"unread":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + "}"
	for _, document := range []string{"", `{"name":"a"`, `{} {}`, `{"unread":[,]}`, deep} {
		if readJSON([]byte(document), &object{}) == nil {
			t.Errorf("%.40q is accepted", document)
		}
	}
}

func TestJSONLimitsTheDecodedItems(t *testing.T) {
	formatList := func(name, item string, n int) []byte {
		return []byte(`{"` + name + `":[` + strings.Repeat(item+",", n-1) + item + "]}")
	}
	var atLimit object
	if err := readJSON(formatList("items", `{"on":true,"name":""}`, decode.MaxItems), &atLimit); err != nil || len(atLimit.Items) != decode.MaxItems {
		t.Errorf("at the limit: %d items and %v", len(atLimit.Items), err)
	}
	if err := readJSON(formatList("unread", "{}", 2*decode.MaxItems), &object{}); err != nil {
		t.Errorf("skipped items: %v", err)
	}
	for name, data := range map[string][]byte{
		"one list":    formatList("items", "{}", decode.MaxItems+1),
		"many lists":  formatList("items", `{"inner":{"items":[{}]}}`, decode.MaxItems/2+1),
		"maps of one": formatList("items", `{"labels":{"a":""}}`, decode.MaxItems/2+1),
		"map entries": formatList("items", `{"labels":{"a":"","b":"","c":""}}`, decode.MaxItems/2),
	} {
		if err := readJSON(data, &object{}); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

type (
	namedString string
	Named       struct {
		Name string `json:"name"`
		On   bool   `json:"on"`
	}
	Counted struct {
		Count int64 `json:"count"`
	}
)

func TestTypedValuesReadAsTheirJSONWould(t *testing.T) {
	for name, from := range map[string]any{
		"another integer type": Counted{7},
		"a zero that is kept":  &Counted{},
		"a zero that is omitted": struct {
			Count int32 `json:"count,omitempty"`
			Inner Named `json:"inner,omitzero"`
		}{},
		"omitempty keeps a struct": struct {
			Inner Named `json:"inner,omitempty"`
		}{},
		"embedded, and hidden by an outer field": struct {
			Named `json:",inline"`
			*Counted
			Outer namedString `json:"name"`
		}{Named{"hidden", true}, &Counted{2}, "outer"},
		"a nil embedded pointer": struct{ *Counted }{},
		"skipped and untagged fields": struct {
			On   bool `json:"-"`
			Name string
		}{true, "a"},
		"typed maps and lists": map[namedString]any{"labels": map[namedString]namedString{"a": "b"}, "items": []*Named{nil, {Name: "a"}}},
		"a struct as a map": map[string]any{"labels": struct {
			A string `json:"a"`
		}{"b"}},
		"types with their own JSON": &struct {
			Inner runtime.RawExtension `json:"inner"`
			Count intstr.IntOrString   `json:"count"`
		}{runtime.RawExtension{Raw: []byte(`{"name":"raw"}`)}, intstr.FromInt32(4)},
	} {
		var expected, got object
		data, err := json.Marshal(from)
		if err != nil || readJSON(data, &expected) != nil {
			t.Fatalf("%s: invalid test case %s: %v", name, data, err)
		}
		err = readValue(from, &got)
		if diff := cmp.Diff(expected, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-expected +actual):\n%s", name, err, diff)
		}
	}
}
