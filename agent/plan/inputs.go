package plan

import (
	"maps"
	"slices"
)

var inputTypes = []string{typeText, typeNumber, typeInteger, typeBool, typeList, typeObject}

// FillInputs returns the inputs of one run: those supplied, and the defaults of the rest.
// It reports those that are missing or of the wrong type.
func (p *Plan) FillInputs(supplied map[string]any) (map[string]any, Problems) {
	if len(p.Inputs) == 0 {
		return supplied, nil
	}
	var r report
	values := map[string]any{}
	maps.Copy(values, supplied)
	for _, name := range keysOf(p.Inputs) {
		input := p.Inputs[name]
		if values[name] == nil {
			values[name] = input.Default
		}
		if values[name] == nil {
			r.add(below(nameInputs, name), "it has no default, so supply a value")
		}
		r.checkInput(below(nameInputs, name), values[name], input)
		values[name] = conformLeaf(values[name], shapeOfType(input.Type))
	}
	return values, r.problems
}

func (r *report) checkInput(field string, v any, input Input) {
	if v != nil {
		r.checkType(field, v, shapeOfType(input.Type))
	}
}

// checkInputs accepts an input with no value yet, since a routine gets its values for each run.
func (c *checker) checkInputs() {
	if c.scope.InputsLater && len(c.plan.Inputs) == 0 && c.plan.Schedule == "" {
		return
	}
	fields := map[string]shape{}
	for name := range c.scope.Inputs {
		fields[name] = nil
	}
	for _, name := range keysOf(c.plan.Inputs) {
		input, field := c.plan.Inputs[name], below(nameInputs, name)
		fields[name] = nil
		if input.Type != "" && !slices.Contains(inputTypes, input.Type) {
			c.add(field+".type", "%q is not a type; %s", clip(input.Type, 40), choose(input.Type, inputTypes))
			continue
		}
		fields[name] = shapeOfType(input.Type)
		c.checkInput(field, c.scope.Inputs[name], input)
		c.checkInput(field+".default", input.Default, input)
		if hasReference(input.Default) {
			c.add(field+".default", "a default cannot hold a reference; where the input is used, write default(inputs.%s, …) and declare nothing", clip(name, maxID))
		}
		if c.plan.Schedule != "" && input.Default == nil && c.scope.Inputs[name] == nil {
			c.add(field, "nobody supplies inputs to a scheduled run, so give it a default or save a value with it")
		}
	}
	c.inputs = objectOf(fields)
}
