package planner

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/machine"
	"errand/tools"
)

const (
	// References can multiply a schema without end. Once those used again have added this many bytes, they give only their type.
	maxRepeated = 4 << 10
	// llama.cpp spells a bound out in its grammar, and refuses the whole request if that grows too large.
	maxBound = 200
)

// flat returns a tool's schema as models are shown it: with its references written out, no allOf, and no choice at the top.
// An MCP server can use all of JSON Schema, and each provider refuses or drops some part.
// What is left out here still holds, since the gate checks the original.
func flat(tool *tools.Tool, s *jsonschema.Schema) *jsonschema.Schema {
	if !tool.External() {
		return s
	}
	f := flattener{root: s, used: map[string]bool{}}
	return folded(f.copy(s, []string{"#"}))
}

type flattener struct {
	root     *jsonschema.Schema
	document any // root as plain JSON, once a reference needs it
	used     map[string]bool
	repeated int
}

// copy takes the references that led to s, to know one that leads back.
func (f *flattener) copy(s *jsonschema.Schema, path []string) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	out := &jsonschema.Schema{
		Type: s.Type, Types: s.Types, Title: s.Title, Description: s.Description, Default: s.Default, Examples: s.Examples,
		Enum: s.Enum, Const: s.Const, Format: s.Format, Required: s.Required, Schema: s.Schema, UniqueItems: s.UniqueItems, MultipleOf: s.MultipleOf,
		Minimum: s.Minimum, Maximum: s.Maximum, ExclusiveMinimum: s.ExclusiveMinimum, ExclusiveMaximum: s.ExclusiveMaximum,
		MinLength: small(s.MinLength), MinItems: small(s.MinItems), MaxItems: small(s.MaxItems), MaxLength: small(s.MaxLength),
		Items: f.copy(s.Items, path), AdditionalProperties: f.copy(s.AdditionalProperties, path),
	}
	if s.Not != nil && reflect.ValueOf(*s.Not).IsZero() {
		out.Not = &jsonschema.Schema{} // this is how false is kept
	}
	if len(s.PatternProperties) > 0 {
		out.AdditionalProperties = &jsonschema.Schema{}
	}
	if s.Pattern != "" { // a grammar has no \d, and wants both anchors
		out.Description = strings.TrimSpace(out.Description + " Matches " + s.Pattern)
	}
	if s.Properties != nil {
		out.Properties = map[string]*jsonschema.Schema{}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) { // in order, so that maxRepeated always cuts the same ones
		out.Properties[name] = cmp.Or(f.copy(s.Properties[name], path), &jsonschema.Schema{})
	}
	for _, choice := range slices.Concat(s.AnyOf, s.OneOf) {
		out.AnyOf = append(out.AnyOf, cmp.Or(f.copy(choice, path), &jsonschema.Schema{}))
	}
	for _, part := range s.AllOf {
		extend(out, cmp.Or(f.copy(part, path), &jsonschema.Schema{}))
	}
	if s.Ref != "" {
		target, text := &jsonschema.Schema{}, f.find(s.Ref)
		_ = json.Unmarshal(text, target) // the schema has been resolved, so this is one too
		circular := slices.Contains(path, s.Ref)
		if f.used[s.Ref] && !circular {
			f.repeated += len(text)
		}
		if circular || f.used[s.Ref] && f.repeated > maxRepeated {
			target = &jsonschema.Schema{Type: target.Type, Types: target.Types}
		}
		f.used[s.Ref] = true
		extend(out, f.copy(target, append(slices.Clip(path), s.Ref)))
	}
	if is(out, "array") && out.Items == nil { // OpenAI insists
		out.Items = &jsonschema.Schema{}
	}
	if len(out.Properties) > 0 {
		return folded(out)
	}
	return out
}

func small(bound *int) *int {
	if bound != nil && *bound > maxBound {
		return nil
	}
	return bound
}

// find follows a JSON pointer. Any other reference stands for any value.
func (f *flattener) find(ref string) json.RawMessage {
	pointer, err := url.PathUnescape(ref)
	keys := strings.Split(pointer, "/")
	if err != nil || keys[0] != "#" {
		return json.RawMessage("{}")
	}
	if f.document == nil {
		whole, _ := json.Marshal(f.root) // it came from JSON
		_ = json.Unmarshal(whole, &f.document)
	}
	node := f.document
	for _, key := range keys[1:] {
		list, _ := node.([]any)
		object, _ := node.(map[string]any)
		node = object[strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")]
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			node = list[i]
		}
	}
	if node == nil {
		node = true
	}
	text, _ := json.Marshal(node)
	return text
}

// extend adds to s what another schema of the same value says. Where both speak, s wins.
func extend(s, more *jsonschema.Schema) {
	own := *s
	*s = *more
	if own.Type != "" || own.Types != nil {
		s.Type, s.Types = own.Type, own.Types
	}
	to, from := reflect.ValueOf(s).Elem(), reflect.ValueOf(own)
	for i := range from.NumField() {
		if !from.Field(i).IsZero() {
			to.Field(i).Set(from.Field(i))
		}
	}
	if s.Required = machine.Union(own.Required, more.Required); own.Properties != nil && more.Properties != nil {
		s.Properties = maps.Clone(more.Properties)
		maps.Copy(s.Properties, own.Properties)
	}
}

// folded makes one schema of a choice, with the fields of any and the required ones of all.
// Anthropic and OpenAI refuse a choice at the top of a function's parameters.
func folded(s *jsonschema.Schema) *jsonschema.Schema {
	choices := choicesOf(s)
	if len(choices) == 0 {
		return s
	}
	one := &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}, Required: slices.Clone(choices[0].Required)}
	forms := map[string][]*jsonschema.Schema{}
	for _, choice := range choices {
		choice = folded(choice)
		one.Type, one.Items = cmp.Or(one.Type, choice.Type), cmp.Or(one.Items, choice.Items)
		one.Required = slices.DeleteFunc(one.Required, func(name string) bool { return !slices.Contains(choice.Required, name) })
		for name, field := range choice.Properties {
			if !slices.ContainsFunc(forms[name], func(seen *jsonschema.Schema) bool { return reflect.DeepEqual(seen, field) }) {
				forms[name] = append(forms[name], field)
			}
		}
	}
	for name, all := range forms {
		if one.Properties[name] = all[0]; len(all) > 1 {
			one.Properties[name] = &jsonschema.Schema{AnyOf: all}
		}
	}
	out := *s
	out.AnyOf = nil
	extend(&out, one)
	return &out
}

// choicesOf leaves out null, which only says that a value is optional.
func choicesOf(s *jsonschema.Schema) []*jsonschema.Schema {
	return slices.DeleteFunc(slices.Clone(s.AnyOf), func(choice *jsonschema.Schema) bool { return choice.Type == "null" })
}
