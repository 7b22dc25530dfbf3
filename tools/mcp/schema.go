package mcp

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// decodeSchema reads a server's schema for use at the JSON pointer root. A missing one allows any object.
func decodeSchema(wire any, root string) (*jsonschema.Schema, error) {
	if wire == nil {
		return &jsonschema.Schema{Type: "object"}, nil
	}
	data, err := json.Marshal(adapt(wire, root))
	if err != nil {
		return nil, err
	}
	schema := &jsonschema.Schema{}
	if err := json.Unmarshal(data, schema); err != nil {
		return nil, err
	}
	// The validator knows draft 7 and, as its default, 2020-12. It refuses to try any other.
	if schema.Schema != "http://json-schema.org/draft-07/schema#" || root != "#" {
		schema.Schema = ""
	}
	schema.ID = ""
	return schema, nil
}

// adapt copies a schema, moving its references under root. It drops the patterns that Go cannot
// compile, such as the lookaheads in zod's e-mail check: the server still applies them.
func adapt(node any, root string) any {
	switch node := node.(type) {
	case []any:
		list := make([]any, len(node))
		for i, item := range node {
			list[i] = adapt(item, root)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(node))
		for key, value := range node {
			text, isText := value.(string)
			switch {
			case key == "$ref" && (text == "#" || strings.HasPrefix(text, "#/")):
				value = root + text[1:]
			case key == "pattern" && isText:
				if _, err := regexp.Compile(text); err != nil {
					continue
				}
			default:
				value = adapt(value, root)
			}
			object[key] = value
		}
		return object
	}
	return node
}
