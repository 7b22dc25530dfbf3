package plan

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/common/operators"
)

// inference follows an expression through the shapes of what it reads.
// It reports only what is sure to be wrong: where a shape is unknown, so is all that comes of it.
type inference struct {
	*checker
	field     string
	expr      *expression
	variables []variable[shape]
	optional  bool // inside default() or has()
}

func (c *checker) infer(field string, e *expression) shape {
	in := inference{checker: c, field: field, expr: e}
	return in.shape(e.root)
}

func (in *inference) fault(format string, args ...any) shape {
	in.add(in.field, "%s: %s", in.expr, fmt.Sprintf(format, args...))
	return nil
}

func (in *inference) shapes(nodes []*node) []shape {
	shapes := make([]shape, len(nodes))
	for i, n := range nodes {
		shapes[i] = in.shape(n)
	}
	return shapes
}

func (in *inference) shape(n *node) shape {
	if in.full() {
		return nil
	}
	switch n.kind {
	case globalNode:
		return in.global(n.name)
	case variableNode:
		return lookUp(in.variables, n.name)
	case indexNode:
		return in.index(n)
	case listNode:
		return listOf(anyOf(in.shapes(n.args)))
	case objectNode:
		shapes, fields := in.shapes(n.args), map[string]shape{}
		for i := 0; i < len(shapes); i += 2 {
			key, ok := n.args[i].value.(string)
			if !ok {
				return shapeOfType(typeObject)
			}
			fields[key] = shapes[i+1]
		}
		return objectOf(fields)
	case callNode:
		return in.call(n)
	case loopNode:
		return in.loop(n)
	}
	return shapeOfType(typeOf(n.value))
}

func (in *inference) global(name string) shape {
	if output, ok := in.outputs[name]; ok && isID(name) {
		return output
	}
	switch _, inPlan := in.position[name]; {
	case name == nameNow || name == nameToday:
		return shapeOfType(typeText)
	case name == nameInputs:
		return in.inputs
	case name == nameItem && in.hasItem:
		return in.item
	case name == nameItem && in.field == "for_each":
		return in.fault("for_each names the list that the items come from, such as an earlier step's; for one call, remove it")
	case name == nameItem:
		return in.fault("item exists only in the args and the if of a step with for_each")
	case name == namePrevious:
		return in.fault("name a step of the previous plan, as in previous.ID")
	case name == in.step:
		return in.fault("a step cannot refer to itself")
	case inPlan:
		return in.fault("step %s comes later; move it before this one", name)
	case name == "steps":
		return in.fault("refer to a step by its id alone, as in ${{ id.field }}")
	case slices.ContainsFunc(in.scope.Previous, func(s Step) bool { return s.ID == name }):
		return in.fault("%s is a step of the previous plan; write previous.%[1]s", name)
	case len(in.outputs) == 0:
		return in.fault("there is no step %s, and no step comes before this one; put text in 'quotes'", clip(name, maxID))
	}
	return in.fault("there is no earlier step %s; %s", clip(name, maxID), choose(name, keysOf(in.outputs)))
}

func (in *inference) previousSteps() shape {
	if in.previous == nil {
		outputs := map[string]shape{}
		for _, s := range in.scope.Previous {
			outputs[s.ID] = outputOf(&s, in.scope.Tool(s.Tool), nil)
		}
		in.previous = objectOf(outputs)
	}
	return in.previous
}

func (in *inference) index(n *node) shape {
	var from shape
	if n.args[0].is(namePrevious) {
		from = in.previousSteps()
	} else {
		from = in.shape(n.args[0])
	}
	name, written := n.key()
	fromType := onlyType(from)
	if !written {
		if in.shape(n.args[1]); fromType != "" && fromType != typeList && fromType != typeObject {
			return in.fault("%s is %s, so it has no items", n.args[0].path(), typeWords[fromType])
		}
		if _, open := fieldOf(from, ""); !open && typeOf(n.args[1].value) == typeNumber {
			return in.fault("%s is not a list%s", n.args[0].path(), conversion(from, typeList))
		}
		return itemsOf(from)
	}
	field, known := fieldOf(from, name)
	switch {
	case known && (fromType == "" || fromType == typeObject):
		return field
	case in.optional && (n.args[0].is(nameInputs) || n.args[0].is(namePrevious)): // these differ from run to run
		return nil
	case n.args[0].is(nameInputs) && len(from.Properties) == 0:
		return in.fault("there is no input %q; declare it under inputs, or supply it with the task", clip(name, maxID))
	}
	if holder := holderOf(from, name); holder != "" {
		return in.fault("%s has no field %q; write %[1]s.%[3]s.%[2]s", n.args[0].path(), name, holder)
	}
	return in.fault("%s", noField(n.args[0], fromType, name, keysOf(from.Properties)))
}

func (in *inference) call(n *node) shape {
	was := in.optional
	in.optional = was || n.name == "default" || n.name == "has"
	args := in.shapes(n.args)
	in.optional = was

	f := functions()[n.name]
	for i, want := range f.types[:min(len(args), len(f.types))] {
		if got := onlyType(args[i]); want != "" && got != "" && got != want {
			return in.fault("%s must be %s here, but is %s%s", n.args[i].path(), typeWords[want], typeWords[got], conversion(args[i], want))
		}
	}
	switch n.name {
	case "default":
		if fallback := n.args[1]; fallback.kind == listNode && len(fallback.args) == 0 && onlyType(args[0]) == typeList {
			return args[0]
		}
		return anyOf(args)
	case operators.Add:
		if a, b := onlyType(args[0]), onlyType(args[1]); a != "" && b != "" && a != b {
			return in.fault("cannot add %s and %s; %s", typeWords[a], typeWords[b], additionHint)
		}
		return anyOf(args)
	case operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		if a, b := onlyType(args[0]), onlyType(args[1]); a != "" && b != "" && a != b {
			return in.fault("cannot compare %s with %s%s", typeWords[a], typeWords[b], conversion(args[0], b))
		}
	case operators.Conditional:
		return anyOf(args[1:])
	case "slice", "sort", "reverse", "distinct":
		return args[0]
	case "flatten":
		return listOf(itemsOf(itemsOf(args[0])))
	case "split", "lines", "keys":
		return listOf(shapeOfType(typeText))
	}
	return shapeOfType(f.result)
}

func (in *inference) loop(n *node) shape {
	over := in.shape(n.args[0])
	item := itemsOf(over)
	if t := onlyType(over); t != "" && t != typeList {
		if _, open := fieldOf(over, ""); t != typeObject || !open && slices.Contains(in.expr.refs.Steps, n.args[0].name) {
			// A loop over a step's whole output would go through the names of its fields, which nobody means.
			return in.fault("%s needs a list, but %s is %s%s", n.name, n.args[0].path(), typeWords[t], conversion(over, typeList))
		}
	}
	in.variables = append(in.variables, variable[shape]{n.variable, item})
	body := in.shape(n.args[1])
	in.variables = in.variables[:len(in.variables)-1]

	switch t := onlyType(body); {
	case n.name == "map":
		return listOf(body)
	case n.name == "sortBy":
		return listOf(item)
	case t != "" && t != typeBool:
		return in.fault("%s needs a condition, not %s%s", n.name, typeWords[t], conversion(body, typeBool))
	case n.name == "filter":
		return listOf(item)
	}
	return shapeOfType(typeBool)
}
