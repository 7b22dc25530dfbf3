package plan

import (
	"encoding/json"
	"slices"
	"strings"

	"errand/tools"
)

func (c *checker) checkArgs(s *Step, tool *tools.Tool) {
	if tool == nil {
		c.value("args", s.Args, nil)
		return
	}
	before := len(c.problems)
	input := tool.Input
	if len(input.Properties) > 0 && input.AdditionalProperties == nil && input.Ref == "" && len(input.AllOf)+len(input.AnyOf)+len(input.OneOf) == 0 {
		// JSON Schema would let a misspelt argument pass, and the tool would ignore it.
		closed := *input
		closed.AdditionalProperties = noValue
		input = &closed
	}
	c.object("args", s.Args, input)
	if tool.Data != nil {
		c.checkData(s.Args, tool)
	}
	if len(c.problems) == before && !hasReference(s.Args) {
		// Nothing is left to know, so the tool's whole schema can have its say.
		if _, err := tool.Bind(json.RawMessage(encode(Sketch(s.Args, input)))); err != nil {
			c.add("args", "%s", clip(err.Error(), 500))
		}
	}
}

// checkData keeps references out of all that a tool such as the shell treats as code.
func (c *checker) checkData(args map[string]any, tool *tools.Tool) {
	for _, name := range keysOf(args) {
		switch want, _ := fieldOf(tool.Input, name); {
		case !hasReference(args[name]):
		case !slices.Contains(tool.Data, name):
			c.add(below("args", name), "%s takes this only as written, with no ${{ }}; pass data through %s", tool.Name, strings.Join(tool.Data, " or "))
		case onlyType(want) == typeObject && typeOf(args[name]) == typeText:
			// Data that could choose the names could set BASH_ENV or PATH.
			c.add(below("args", name), `only its values may be references; write each name, as in {"NAME": "${{ id.field }}"}`)
		}
	}
}

// value checks a value in a plan, and the references in it, against what is wanted there. It returns the value's shape.
func (c *checker) value(field string, v any, want shape) shape {
	if c.full() {
		return nil
	}
	if text, ok := v.(string); ok && strings.Contains(text, opening) {
		return c.template(field, text, want)
	}
	if !c.checkType(field, v, want) {
		want = nil
	}
	before, got := len(c.problems), shapeOfType(typeOf(v))
	switch v := v.(type) {
	case map[string]any:
		got = objectOf(c.object(field, v, want))
	case []any:
		items := make([]shape, len(v))
		for i := range v {
			items[i] = c.value(itemOf(field, i), v[i], itemsOf(want))
		}
		got = listOf(anyOf(items))
	}
	if len(c.problems) == before && constrained(want) && !hasReference(v) {
		c.checkConstraints(field, v, want)
	}
	return got
}

func (r *report) checkType(field string, v any, want shape) bool {
	ok := accepts(want, typeOf(v))
	if types := typesOf(want); ok && typeOf(v) == typeNumber && slices.Contains(types, typeInteger) && !slices.Contains(types, typeNumber) {
		n, err := asNumber(v)
		ok = err == nil && !strings.Contains(n.Fixed(0), ".")
	}
	if !ok {
		r.add(field, "must be %s, not %s", wanted(want), describe(v))
	}
	return ok
}

// object returns the shapes of the fields.
func (c *checker) object(field string, object map[string]any, want shape) map[string]shape {
	fields := make(map[string]shape, len(object))
	for _, name := range keysOf(object) {
		wantField, known := fieldOf(want, name)
		switch {
		case c.full():
			return nil
		case strings.Contains(name, opening):
			c.add(below(field, name), "a key cannot hold a reference")
		case !known && field == "args" && slices.Contains(stepFields(), name):
			c.add(below(field, name), "this is no argument of the tool; put it beside args, in the step itself")
		case !known:
			c.add(below(field, name), "the tool does not know %q; %s", clip(name, 80), choose(name, keysOf(want.Properties)))
		}
		fields[name] = c.value(below(field, name), object[name], wantField)
	}
	if want != nil {
		for _, name := range want.Required {
			if _, ok := object[name]; !ok {
				c.add(below(field, name), "is required%s", explain(want.Properties[name]))
			}
		}
	}
	return fields
}

func explain(s shape) (text string) {
	if w := wanted(s); w != "" {
		text = "; give " + w
	}
	if s != nil && s.Description != "" {
		text += " (" + clip(s.Description, 200) + ")"
	}
	return text
}

func (c *checker) template(field, text string, want shape) shape {
	t, err := parseTemplate(text)
	if err != nil {
		c.add(field, "%v", err)
		return nil
	}
	if e := t.lone(); e != nil {
		got := c.infer(field, e)
		if is := onlyType(got); !accepts(want, is) {
			c.add(field, "must be %s, but %s is %s%s", wanted(want), e, typeWords[is], conversion(got, onlyType(want)))
		}
		return got
	}
	for _, p := range t {
		if p.expr != nil {
			c.infer(field, p.expr)
		}
	}
	if !accepts(want, typeText) {
		c.add(field, "must be %s, but this is text; a reference keeps its type only if nothing else is in the string", wanted(want))
	}
	return shapeOfType(typeText)
}

// constrained reports whether a schema asks more of a value than its type and fields.
func constrained(s shape) bool {
	return s != nil && (s.Enum != nil || s.Const != nil || s.Pattern != "" || s.MinLength != nil || s.MaxLength != nil ||
		s.Minimum != nil || s.Maximum != nil || s.ExclusiveMinimum != nil || s.ExclusiveMaximum != nil || s.MultipleOf != nil ||
		s.MinItems != nil || s.MaxItems != nil || s.UniqueItems || s.AnyOf != nil || s.OneOf != nil || s.AllOf != nil)
}

func (c *checker) checkConstraints(field string, v any, want shape) {
	resolved, err := want.Resolve(nil)
	var plain any // the validator wants float64
	if err != nil || json.Unmarshal([]byte(encode(along(v, want, sketchLeaf))), &plain) != nil {
		return // it refers to the rest of the tool's schema, which the gate applies
	}
	if err = resolved.Validate(plain); err == nil {
		return
	}
	if want.Enum == nil {
		c.add(field, "%s", clip(strings.TrimPrefix(err.Error(), "validating root: "), 300))
		return
	}
	choices := make([]string, len(want.Enum))
	for i, choice := range want.Enum {
		choices[i] = Text(choice)
	}
	c.add(field, "%s is not a choice; %s", describe(v), choose(Text(v), choices))
}
