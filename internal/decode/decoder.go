package decode

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"
)

// MaxItems limits the list items and map entries that are read from one JSON object. Three bytes of text make an item
// that takes hundreds in memory, so a limit on bytes is not enough. Skipped fields do not count.
const MaxItems = 1 << 16

var errTooManyItems = fmt.Errorf("the fields that the rules read hold more than the limit of %d list items", MaxItems)

// apiServerOptions accept what the API server's JSON decoder accepts. Each occurrence of a repeated name is read, though
// the API server never sends one.
var apiServerOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Decoder holds the state of one read, and buffers for the next. The zero Decoder is ready to use.
type Decoder struct {
	// subscripts are the list indexes and map keys of the wildcards on the way to the current value.
	subscripts []string
	itemCount  int
	// streams has one entry for each level of JSON text that is read again, for a value with several readers.
	streams []*stream
	depth   int
	// interned and indexes avoid an allocation for a string that an earlier read has seen.
	interned [256]string
	indexes  []string
}

type stream struct {
	tokens jsontext.Decoder
	buffer bytes.Buffer
	data   []byte
	// hasEscapes is false if data has no backslash, so that no string need be searched for one.
	hasEscapes bool
}

func (s *stream) reset(data []byte) *stream {
	// A jsontext.Decoder reads a Buffer in place, and copies from any other reader.
	s.data, s.buffer, s.hasEscapes = data, *bytes.NewBuffer(data), bytes.IndexByte(data, '\\') >= 0
	s.tokens.Reset(&s.buffer, apiServerOptions)
	return s
}

// ReadJSON calls read with the one JSON value in data.
func (d *Decoder) ReadJSON(data []byte, read func(Value) error) error {
	d.itemCount, d.subscripts = 0, d.subscripts[:0]
	return d.readNested(data, read)
}

// readNested is ReadJSON for text that is a part of the current object.
func (d *Decoder) readNested(data []byte, read func(Value) error) error {
	if d.depth == len(d.streams) {
		d.streams = append(d.streams, new(stream))
	}
	s := d.streams[d.depth].reset(data)
	d.depth++
	err := read(Value{decoder: d, stream: s})
	d.depth--
	if err != nil {
		return err
	}
	if len(bytes.TrimLeft(data[s.tokens.InputOffset():], " \t\r\n")) > 0 {
		return errors.New("unexpected text after the JSON value")
	}
	return nil
}

// NewValue returns the value of an unstructured map or of any Go value. What is read may share memory with it. d may
// be nil if nothing reads subscripts or map wildcards.
func (d *Decoder) NewValue(from any) Value {
	if d != nil {
		d.itemCount, d.subscripts = 0, d.subscripts[:0]
	}
	return newGoValue(d, from)
}

// ResetItemCount starts the count toward [MaxItems] again, for an object inside a larger document.
func (d *Decoder) ResetItemCount() { d.itemCount = 0 }

// intern converts text, and replaces each byte of invalid UTF-8 as the API server does.
func (d *Decoder) intern(text []byte) string {
	const maxInternedBytes = 256
	size := len(text)
	if size == 0 {
		return ""
	}
	// A collision costs only an allocation, so a hash of three bytes is enough.
	entry := &d.interned[byte(size)*31+text[0]+text[size/2]*7+text[size-1]*13]
	if *entry == string(text) {
		return *entry
	}
	converted := string(text)
	if !utf8.ValidString(converted) {
		converted = string([]rune(converted))
	}
	if size <= maxInternedBytes {
		*entry = converted
	}
	return converted
}

func (d *Decoder) formatIndex(index int) string {
	for len(d.indexes) <= index {
		d.indexes = append(d.indexes, strconv.Itoa(len(d.indexes)))
	}
	return d.indexes[index]
}

// readString consumes a JSON string, and returns its content, which is valid until the next read.
func (s *stream) readString() ([]byte, error) {
	quoted, err := s.tokens.ReadValue()
	if err != nil {
		return nil, err
	}
	content := quoted[1 : len(quoted)-1]
	if s.hasEscapes && bytes.IndexByte(content, '\\') >= 0 {
		// The only error left is invalid UTF-8, which is replaced.
		content, _ = jsontext.AppendUnquote(nil, quoted)
	}
	return content, nil
}

// readError returns the syntax error that made PeekKind fail.
func (s *stream) readError() error {
	if _, err := s.tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return err
	}
	return io.ErrUnexpectedEOF
}
