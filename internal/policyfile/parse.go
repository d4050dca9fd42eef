package policyfile

import (
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v2"

	"github.com/kubevet/kubevet/internal/text"
)

// These limit the cost of aliases: the size of one key or value, and of all values that are copied as JSON.
const maxScalarBytes, maxJSONBytes = 1024, 16 << 20

var (
	errCompositeKey = errors.New("a key is an object or a list; " + text.RenderFirst)
	errJSONTooLarge = fmt.Errorf("aliases expand to more than the limit of %d bytes", maxJSONBytes)
	jsonString      = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// parseDocument parses the one document in data that is not empty. If a key is set twice, it starts again with isStrict
// false and also returns ordered, which preserves a repeated key and omits a merged one.
func parseDocument(data []byte, isStrict bool) (root node, ordered yaml.MapSlice, err error) {
	if isStrict && jsonv1.Valid(data) {
		data = jsonString.ReplaceAllFunc(bytes.TrimSpace(data), requoteJSONString)
	}
	nodeDecoder, orderedDecoder := yaml.NewDecoder(bytes.NewReader(data)), yaml.NewDecoder(bytes.NewReader(data))
	nodeDecoder.SetStrict(isStrict)
	for {
		var document node
		var items yaml.MapSlice
		err = nodeDecoder.Decode(&document)
		_, isObject := document.value.(map[scalar]node)
		if err == nil && !isStrict && root.value == nil && (isObject || document.value == nil) {
			err = orderedDecoder.Decode(&items)
		}
		switch {
		case errors.Is(err, io.EOF) && root.value == nil:
			return root, nil, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return root, ordered, nil
		case errors.Is(err, errCompositeKey) && isStrict:
			return parseDocument(data, false)
		case err != nil:
			line := 1
			_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line) // The parser omits "line 1".
			return root, nil, errors.New(text.Line(err.Error(), maxScalarBytes) + text.SyntaxHint(bytes.TrimPrefix(data, []byte("\ufeff")), line))
		case document.value != nil && root.value != nil:
			return root, nil, errors.New("the file has more than one document; join them")
		case document.value != nil:
			root, ordered = document, items
		}
	}
}

// requoteJSONString converts a valid JSON string to YAML 1.1, which has no surrogate pairs and more line breaks.
func requoteJSONString(literal []byte) []byte {
	unquoted, _ := jsontext.AppendUnquote(nil, literal) // Invalid Unicode becomes U+FFFD.
	return strconv.AppendQuoteToASCII(nil, string(unquoted))
}

func isTypeError(err error) bool {
	_, ok := errors.AsType[*yaml.TypeError](err)
	return ok
}

// scalar is the source text of a key or value.
type scalar string

func (s *scalar) UnmarshalYAML(unmarshal func(any) error) error {
	err := unmarshal((*string)(s))
	if len(*s) > maxScalarBytes {
		return fmt.Errorf("%s is longer than the limit of %d bytes", text.Quote(string(*s)), maxScalarBytes)
	}
	return err
}

// node is a YAML value: nil, a []node, a map[scalar]node, or a resolved scalar with its source text.
type node struct {
	value any
	text  scalar
}

func (n *node) UnmarshalYAML(unmarshal func(any) error) error {
	if err := n.text.UnmarshalYAML(unmarshal); err == nil {
		return unmarshal(&n.value)
	} else if !isTypeError(err) {
		return err
	}
	var members map[scalar]node
	if err := unmarshal(&members); !isTypeError(err) {
		n.value = members
		return err
	}
	var items []node
	if err := unmarshal(&items); !isTypeError(err) {
		n.value = items
		return err
	}
	return errCompositeKey // In strict mode, also a key that is set twice.
}

func (n node) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if encoder.OutputOffset() > maxJSONBytes {
		return errJSONTooLarge
	}
	return json.MarshalEncode(encoder, n.value)
}
