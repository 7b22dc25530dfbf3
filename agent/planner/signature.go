package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/plan"
)

const (
	maxDepth = 3
	// The bytes that a tool's description, an argument's, and an argument's choices may take.
	maxToolText, maxFieldText, maxChoices = 600, 200, 400
)

// anyValue is shared, as a schema is a large struct.
var anyValue = &jsonschema.Schema{}

// signer writes signatures. Tools of one family follow each other and share much, which it says only once.
type signer struct {
	family, last, output string
	told                 map[string]bool
}

func (g *signer) arguments(name string, input *jsonschema.Schema) string {
	if family, _, _ := strings.Cut(name, "_"); family != g.family || g.told == nil {
		g.family, g.told = family, map[string]bool{}
	}
	return fields(input, g.told, 0)
}

func (g *signer) signature(offer gate.Offer, d detail) string {
	input := flat(offer.Tool, offer.Input)
	if d == bare {
		return fmt.Sprintf("%s(%s)\n", offer.Name, strings.Join(input.Required, ", "))
	}
	output := shape(flat(offer.Tool, offer.Output), 0)
	if output == g.output && len(output) > 2*len(g.last) {
		output = "as " + g.last
	} else {
		g.last, g.output = offer.Name, output
	}
	// A look's function has its descriptions already.
	if d == listed || offer.Look {
		return fmt.Sprintf("%s(%s) -> %s\n", offer.Name, fields(input, nil, 0), output)
	}
	return fmt.Sprintf("%s(%s) -> %s\n  %s\n", offer.Name, g.arguments(offer.Name, input), output, oneLine(offer.Description, maxToolText))
}

func oneLine(text string, limit int) string {
	return journal.Clip(strings.Join(strings.Fields(text), " "), limit)
}

// properties writes an object's properties, with a question mark on those that are optional, and what more returns after each.
func properties(s *jsonschema.Schema, more func(name string, field *jsonschema.Schema) string) string {
	names := s.PropertyOrder
	if len(names) != len(s.Properties) {
		names = slices.Sorted(maps.Keys(s.Properties))
	}
	list := make([]string, len(names))
	for i, name := range names {
		if list[i] = name; !slices.Contains(s.Required, name) {
			list[i] += "?"
		}
		list[i] += more(name, cmp.Or(s.Properties[name], anyValue))
	}
	return strings.Join(list, ", ")
}

// shape writes only what a reference to an output needs: names, and what is a list or an object.
func shape(s *jsonschema.Schema, depth int) string {
	return properties(s, func(_ string, field *jsonschema.Schema) string {
		field = folded(field)
		inner, form := field, ": {%s}"
		if is(field, "array") {
			inner, form = folded(cmp.Or(field.Items, anyValue)), ": [{%s}]"
		}
		switch {
		case len(inner.Properties) > 0 && depth < maxDepth:
			return fmt.Sprintf(form, shape(inner, depth+1))
		case is(field, "array"):
			return ": []"
		}
		return ""
	})
}

// fields writes arguments with their types and, unless told is nil or has them, their descriptions.
func fields(s *jsonschema.Schema, told map[string]bool, depth int) string {
	return properties(s, func(name string, field *jsonschema.Schema) (text string) {
		if kind := kind(field, told, depth); kind != "" {
			text = ": " + kind
		}
		if told != nil && field.Description != "" && !told[name+field.Description] {
			text += " /* " + oneLine(field.Description, maxFieldText) + " */"
			told[name+field.Description] = true
		}
		return text
	})
}

func is(s *jsonschema.Schema, name string) bool {
	return s.Type == name || slices.Contains(s.Types, name)
}

// kind names a schema's type, unless that is text or anything.
func kind(s *jsonschema.Schema, told map[string]bool, depth int) string {
	switch {
	case len(s.Enum) > 0:
		choices := make([]string, len(s.Enum))
		for i, choice := range s.Enum {
			choices[i] = plan.Text(choice)
		}
		return journal.Clip(strings.Join(choices, "|"), maxChoices)
	case s.Const != nil:
		return plan.Text(*s.Const)
	case len(s.AnyOf) > 0:
		var kinds []string
		for _, choice := range choicesOf(s) {
			if kind := cmp.Or(kind(choice, told, depth), "text"); !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
		if !slices.Equal(kinds, []string{"text"}) {
			return strings.Join(kinds, "|")
		}
	case is(s, "array"):
		return "[" + kind(cmp.Or(s.Items, anyValue), told, depth) + "]"
	case is(s, "object") && depth < maxDepth:
		return "{" + fields(s, told, depth+1) + "}"
	case is(s, "string"):
	case is(s, "boolean"):
		return "bool"
	case is(s, "number") || is(s, "integer"):
		return "number"
	}
	return ""
}
