package nestful

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/tools"
)

type spec struct {
	Name        string               `json:"name"`
	Description string               `json:"description"`
	Query       map[string]parameter `json:"query_parameters"`
	Path        map[string]parameter `json:"path_parameters"`
	Parameters  map[string]parameter `json:"parameters"`
	Arguments   map[string]parameter `json:"arguments"`
	Output      map[string]parameter `json:"output_parameters"`
}

type parameter struct {
	Type        string `json:"type"`
	Description string `json:"description"`
	Required    any    `json:"required"`
}

type schema = jsonschema.Schema

func closedObject() *schema {
	return &schema{Types: []string{"object"}, Properties: map[string]*schema{}, AdditionalProperties: &schema{Not: &schema{}}}
}

// addFields takes the top level of a spec. What lies deeper stays open.
func addFields(object *schema, parameters map[string]parameter) {
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		p := parameters[name]
		t := strings.ToLower(p.Type)
		if t == "float" {
			t = "number"
		} else if !slices.Contains([]string{"number", "integer", "boolean", "array", "object"}, t) {
			t = "string"
		}
		object.Properties[name] = &schema{Types: []string{t}, Description: p.Description}
		if p.Required == true && !slices.Contains(object.Required, name) {
			object.Required = append(object.Required, name)
		}
	}
}

// standIns makes a subset's tools. Their schemas are the specs, widened just enough for the gold plans,
// which use fields that the specs lack, leave out required ones and pass other types.
func standIns(subset string, specs []spec, items []Item) (all []*tools.Tool) {
	inputs, outputs := map[string]*schema{}, map[string]*schema{}
	var distinct []spec
	for _, s := range specs {
		if inputs[s.Name] == nil { // a few are listed twice
			inputs[s.Name], outputs[s.Name], distinct = closedObject(), closedObject(), append(distinct, s)
		}
		for _, parameters := range []map[string]parameter{s.Query, s.Path, s.Parameters, s.Arguments} {
			addFields(inputs[s.Name], parameters)
		}
		addFields(outputs[s.Name], s.Output)
	}
	items = slices.DeleteFunc(slices.Clone(items), func(it Item) bool { return it.Subset != subset })
	for _, it := range items {
		it.widenOutputs(outputs)
	}
	for _, it := range items {
		it.widenInputs(inputs, outputs)
	}
	for _, s := range distinct {
		all = append(all, standIn(s, inputs[s.Name], outputs[s.Name]))
	}
	return all
}

// widenOutputs adds each field that the gold plan refers to.
func (it Item) widenOutputs(outputs map[string]*schema) {
	byLabel := map[string]*schema{}
	for _, call := range it.Calls {
		text, _ := json.Marshal(call.Arguments) // it came from JSON
		for _, m := range reference.FindAllStringSubmatch(string(text), -1) {
			s := byLabel[m[1]]
			for _, part := range pathPart.FindAllString(m[2], -1) {
				s = descend(s, part)
			}
		}
		byLabel[call.Label] = outputs[call.Name]
	}
}

func descend(s *schema, part string) *schema {
	leaf := &schema{Types: []string{"string"}}
	if part[0] == '[' {
		if s.Types = []string{"array"}; s.Items == nil {
			s.Items = leaf
		}
		return s.Items
	}
	if s.Types = []string{"object"}; s.Properties == nil {
		s.Properties = map[string]*schema{}
	}
	if s.Properties[part[1:]] == nil {
		s.Properties[part[1:]] = leaf
	}
	return s.Properties[part[1:]]
}

// widenInputs admits the arguments that the gold plan passes.
func (it Item) widenInputs(inputs, outputs map[string]*schema) {
	samples := map[string]any{}
	for _, call := range it.Calls[:len(it.Calls)-1] {
		input, args := inputs[call.Name], call.Expect(samples)
		input.Required = slices.DeleteFunc(input.Required, func(name string) bool { return args[name] == nil })
		for name, v := range args {
			if input.Properties[name] == nil {
				input.Properties[name] = &schema{}
			}
			p, t := input.Properties[name], typeOf(v)
			scalar := t != "array" && t != "object"
			if !slices.Contains(p.Types, t) && (!scalar || !slices.Equal(p.Types, []string{"string"})) &&
				(t != "integer" || !slices.Contains(p.Types, "number")) {
				p.Types = append(p.Types, t)
			}
		}
		samples[call.Label] = sample(outputs[call.Name], "")
	}
}

func typeOf(v any) string {
	switch v := v.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case json.Number:
		if _, err := v.Int64(); err == nil {
			return "integer"
		}
		return "number"
	}
	return "object"
}

// standIn returns a tool whose every output field differs with the field, the tool and the arguments.
// So a reference that delivers another field, or another call's, cannot pass for the right one.
func standIn(s spec, input, output *schema) *tools.Tool {
	for _, root := range []*schema{input, output} {
		root.Type, root.Types = "object", nil
		for _, p := range root.Properties {
			if len(p.Types) == 1 {
				p.Type, p.Types = p.Types[0], nil
			}
		}
	}
	return tools.Define(tools.Spec[map[string]any, any]{
		Info:  tools.Info{Name: ToolName(s.Name), Description: s.Description, Effect: tools.Read},
		Input: input, Output: output,
		Run: func(_ context.Context, _ *tools.Call, args map[string]any) (any, error) {
			return sample(output, fmt.Sprint(s.Name, args)), nil
		},
	})
}

func sample(s *schema, seed string) any {
	sum := crc32.ChecksumIEEE([]byte(seed))
	t := "string"
	if s != nil {
		t = s.Type + strings.Join(s.Types, "")
	}
	switch t {
	case "object":
		object := map[string]any{}
		for name, field := range s.Properties {
			object[name] = sample(field, seed+"."+name)
		}
		return object
	case "array":
		return []any{sample(s.Items, seed+"[0]"), sample(s.Items, seed+"[1]")}
	case "integer":
		return json.Number(fmt.Sprint(sum))
	case "number":
		return json.Number(fmt.Sprint(sum, ".5"))
	case "boolean":
		return sum%2 == 0
	}
	return fmt.Sprintf("text-%08x", sum)
}
