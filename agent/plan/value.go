package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"errand/tools/number"
)

// The types of values, as JSON Schema names them.
const (
	typeNull    = "null"
	typeBool    = "boolean"
	typeNumber  = "number"
	typeInteger = "integer"
	typeText    = "string"
	typeList    = "array"
	typeObject  = "object"
)

var typeWords = map[string]string{
	typeNull: "null", typeBool: "true or false", typeNumber: "a number", typeInteger: "a whole number",
	typeText: "text", typeList: "a list", typeObject: "an object",
}

func typeOf(v any) string {
	switch v.(type) {
	case nil:
		return typeNull
	case bool:
		return typeBool
	case json.Number, float64, int, number.Number:
		return typeNumber
	case string:
		return typeText
	case []any:
		return typeList
	}
	return typeObject
}

// describe names a value in a message.
func describe(v any) string {
	switch t := typeOf(v); t {
	case typeText:
		return "the text " + strconv.Quote(clip(Text(v), 60))
	case typeNumber:
		return "the number " + clip(Text(v), 60)
	case typeBool:
		return Text(v)
	default:
		return typeWords[t]
	}
}

// Text is a value as it appears inside text: null is empty, and a list or an object is JSON.
func Text(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case json.Number:
		return string(v)
	case number.Number:
		return v.String()
	}
	return encode(v)
}

func encode(v any) string {
	var b strings.Builder
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	if err := e.Encode(v); err != nil {
		return fmt.Sprint(v) // not decoded JSON
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// Truth is the outcome of a condition. Only true and false have one.
func Truth(v any) (bool, error) {
	b, ok := v.(bool)
	if !ok {
		return false, fmt.Errorf("a condition must be true or false, not %s; compare it with something, as in size(x) > 0 or x == 'yes'", describe(v))
	}
	return b, nil
}

func keysOf[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// DecodeValue reads one JSON value. Its numbers are json.Number, with every digit kept.
func DecodeValue(data []byte) (any, error) {
	return decodeJSON(data, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func decodeJSON(data []byte, options ...jsontext.Options) (any, error) {
	d := jsontext.NewDecoder(bytes.NewBuffer(data), options...)
	v, err := readValue(d)
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err // the part that was read must not pass for the value
	}
	if len(bytes.TrimSpace(data[d.InputOffset():])) > 0 {
		return nil, errors.New("more text follows the JSON value")
	}
	return v, nil
}

func readValue(d *jsontext.Decoder) (any, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		list := []any{}
		for d.PeekKind() != ']' {
			v, err := readValue(d)
			if err != nil {
				return nil, err
			}
			list = append(list, v)
		}
		_, err = d.ReadToken()
		return list, err
	case '{':
		object := map[string]any{}
		for {
			name, err := d.ReadToken()
			if err != nil || name.Kind() == '}' {
				return object, err
			}
			key := name.String() // a token lasts only until the next read
			if object[key], err = readValue(d); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}
