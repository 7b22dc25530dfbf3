package mcp

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxFields = 50
	maxTries  = 3
)

var (
	errDeclined = errors.New("declined")
	errDone     = errors.New("done")
)

// fill turns a server's form into questions, one per field and the required ones first.
func fill(form *sdk.ElicitParams, ask func(string) (string, error)) (map[string]any, error) {
	schema, err := decodeSchema(form.RequestedSchema, "#")
	if err != nil {
		return nil, err
	}
	if len(schema.Properties) > maxFields {
		return nil, fmt.Errorf("the form has %d fields, and the limit is %d", len(schema.Properties), maxFields)
	}
	content := map[string]any{}
	if len(schema.Properties) == 0 {
		agreed, err := field{Schema: &jsonschema.Schema{Type: "boolean"}, name: "Go on", required: true}.ask(form.Message, ask)
		if err == nil && agreed == false {
			err = errDeclined
		}
		return content, err
	}
	for _, required := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
			if schema.Properties[name] == nil || slices.Contains(schema.Required, name) != required {
				continue
			}
			value, err := field{schema.Properties[name], name, required}.ask(form.Message, ask)
			if errors.Is(err, errDone) {
				break
			}
			if err != nil {
				return nil, err
			}
			if value != nil {
				content[name] = value
			}
		}
	}
	return content, nil
}
