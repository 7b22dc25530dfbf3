package planner

import (
	"slices"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/gate"
)

// maxStrict bounds the tools whose arguments are spelt out, as a server compiles the schema for each request.
const maxStrict = 60

// reference matches one ${{ }}. A dot would not do, as a grammar lets that match the closing quote.
const reference = `^[$][{][{] [^"\\{}\x00-\x1f]+ [}][}]$`

// strictPlan is the schema that a plan is held to in structured mode: only tools that exist, each with its own arguments.
func strictPlan(offers []gate.Offer) *jsonschema.Schema {
	s := proposePlan().Parameters.CloneSchemas()
	steps := s.Properties["steps"]
	step := steps.Items
	s.Required, s.Properties["summary"].MaxLength, steps.MinItems = []string{"summary", "steps"}, new(200), new(1)
	step.Properties["id"].Pattern, step.Properties["title"].MaxLength = "^[a-z][a-z0-9_]{0,23}$", new(100)
	step.Properties["for_each"].Pattern, step.Properties["if"].Pattern = reference, reference

	// Ollama cuts a grammar off at four times the size of its schema, and then crashes on it.
	// A rule is named after its path, so a short one for each choice keeps the grammar well below that.
	var choices []*jsonschema.Schema
	s.Defs = map[string]*jsonschema.Schema{}
	choose := func(args *jsonschema.Schema, names ...any) {
		choice := step.CloneSchemas()
		choice.Properties["tool"].Enum, choice.Properties["args"] = names, args
		name := strconv.Itoa(len(choices))
		s.Defs[name], choices = choice, append(choices, &jsonschema.Schema{Ref: "#/$defs/" + name})
	}
	var open []any
	for _, offer := range offers {
		switch closed := offer.Input.AdditionalProperties; {
		case offer.Why != "" || offer.Name == searchTool:
		case offer.Name == restoreTool:
			choose(strictArgs(&jsonschema.Schema{Properties: map[string]*jsonschema.Schema{"task": {Type: "string"}}, Required: []string{"task"}}), offer.Name)
		case closed == nil || closed.Not == nil || len(offer.Input.PatternProperties) > 0 || offer.External() && len(offers) > maxStrict:
			open = append(open, offer.Name)
		default:
			choose(strictArgs(offer.Input), offer.Name)
		}
	}
	if len(open) > 0 {
		choose(step.Properties["args"], open...)
	}
	steps.Items = &jsonschema.Schema{AnyOf: choices}
	s.Defs["steps"], s.Properties["steps"] = steps, &jsonschema.Schema{Ref: "#/$defs/steps"}

	// A model that wants one more field gets whichever the grammar has left. So that this is never a schedule, that comes first or not at all.
	defs := s.Defs
	s.Defs = nil
	routine := s.CloneSchemas()
	routine.Required, routine.PropertyOrder = []string{"summary", "schedule", "steps"}, []string{"summary", "schedule", "steps", "result"}
	delete(s.Properties, "schedule")
	s.PropertyOrder = []string{"summary", "steps", "result"}
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, routine}, Defs: defs}
}

// strictArgs keeps the names and types of a tool's arguments. Any of them may be text, since that is how a reference is written.
func strictArgs(input *jsonschema.Schema) *jsonschema.Schema {
	args := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{}, PropertyOrder: input.PropertyOrder, Required: input.Required,
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for name, field := range input.Properties {
		loose := &jsonschema.Schema{}
		switch {
		case field == nil:
		case field.Type == "string":
			loose.Type = "string"
		case field.Type != "" || field.Types != nil:
			loose.Types = append(slices.DeleteFunc(append(slices.Clone(field.Types), field.Type), func(t string) bool {
				return t == "" || t == "null" || t == "string"
			}), "string")
		}
		args.Properties[name] = loose
	}
	return args
}
