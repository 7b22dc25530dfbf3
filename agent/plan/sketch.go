package plan

import (
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/tools"
)

// Conform turns each number or boolean in resolved arguments into text where the schema wants only text.
// It changes args itself, but copies what lies deeper, which may be another step's output.
func Conform(args map[string]any, schema *jsonschema.Schema) {
	for name, v := range args {
		field, _ := fieldOf(schema, name)
		args[name] = along(v, field, conformLeaf)
	}
}

func conformLeaf(v any, s shape) any {
	if becomesText(s, typeOf(v)) {
		return Text(v)
	}
	return v
}

// along copies a value, changing all that is neither a list nor an object by its part of the shape.
func along(v any, s shape, change func(any, shape) any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = along(v[i], itemsOf(s), change)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for key := range v {
			field, _ := fieldOf(s, key)
			object[key] = along(v[key], field, change)
		}
		return object
	}
	return change(v, s)
}

// Sketch returns the arguments as far as they are known before the plan runs, for a tool to assess.
// A reference inside text becomes tools.Unknown, and a lone one a placeholder of the type that the schema wants.
func Sketch(args map[string]any, schema *jsonschema.Schema) map[string]any {
	return along(args, schema, sketchLeaf).(map[string]any)
}

func sketchLeaf(v any, s shape) any {
	text, _ := v.(string)
	switch t, err := parseTemplate(text); {
	case err != nil || t.lone() != nil:
		return placeholder(s)
	case t != nil:
		return t.fill(tools.Unknown)
	}
	return conformLeaf(v, s)
}

func placeholder(s shape) any {
	switch types := typesOf(s); {
	case types == nil || slices.Contains(types, typeText):
		return tools.Unknown
	case slices.Contains(types, typeList):
		return []any{placeholder(itemsOf(s))}
	case slices.Contains(types, typeObject):
		object := map[string]any{}
		for _, name := range s.Required {
			object[name] = placeholder(s.Properties[name])
		}
		return object
	case slices.Contains(types, typeBool):
		return false
	}
	return json.Number("0")
}
