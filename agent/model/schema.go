package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	lru "github.com/hashicorp/golang-lru/v2"
)

// A schema for "any value" is written as true, and both llama.cpp and Ollama refuse a request that holds one.
// There are two ways to say it that they take.

// describeAny is for what a model reads.
func describeAny(s *jsonschema.Schema) { s.Description = cmp.Or(s.Description, "any JSON value") }

// typeAny is for what becomes a grammar.
func typeAny(s *jsonschema.Schema) {
	s.Types = []string{"string", "number", "boolean", "object", "array", "null"}
}

// spell returns a copy of a schema in which every "any value" is spelt out.
func spell(schema *jsonschema.Schema, spellAny func(*jsonschema.Schema)) *jsonschema.Schema {
	var walk func(*jsonschema.Schema)
	walk = func(s *jsonschema.Schema) {
		if s == nil {
			return
		}
		parts := slices.Concat(s.AnyOf, s.OneOf, s.AllOf, s.PrefixItems, slices.Collect(maps.Values(s.Properties)))
		if s.Type == "" && s.Types == nil && s.Ref == "" && s.Enum == nil && s.Const == nil && s.Not == nil && s.Items == nil && len(parts) == 0 {
			spellAny(s)
		}
		parts = slices.AppendSeq(slices.AppendSeq(append(parts, s.Items), maps.Values(s.Defs)), maps.Values(s.Definitions))
		if extra := s.AdditionalProperties; extra != nil && string(encode(extra)) != "true" { // the one place where true is taken
			parts = append(parts, extra)
		}
		for _, part := range parts {
			walk(part)
		}
	}
	schema = schema.CloneSchemas()
	walk(schema)
	return schema
}

// parameters also states the type and properties, which some providers insist on even where there are none.
func (f Function) parameters(spellAny func(*jsonschema.Schema)) *jsonschema.Schema {
	s := *cmp.Or(f.Parameters, &jsonschema.Schema{})
	s.Type, s.Types = "object", nil
	if s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	return spell(&s, spellAny)
}

// A turn counts its functions' tokens several times and then sends them, and most are those of the turn before.
var writtenSchemas, _ = lru.New[*jsonschema.Schema, json.RawMessage](256) // fails only for a size below one

// written is the parameters as a model reads them.
func (f Function) written() json.RawMessage {
	text, ok := writtenSchemas.Get(f.Parameters)
	if !ok {
		text = encode(f.parameters(describeAny))
		writtenSchemas.Add(f.Parameters, text)
	}
	return text
}
