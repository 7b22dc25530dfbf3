package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"cel.dev/cel-go/common/operators"
)

// One unit of cost is one node evaluated, one item of a list, or bytesPerUnit of text.
// So maxCost bounds both the time and the memory of one Resolve.
const (
	maxCost      = 10_000_000
	bytesPerUnit = 16
	numberCost   = 8
	objectCost   = 24
	slowCost     = 2_000
)

var errCost = fmt.Errorf("it costs more than the limit of %d operations; work on less data, or use a shell step", maxCost)

type evaluator struct {
	Values
	cost      int
	variables []variable[any]
	outputs   map[string]any // so that a loop asks for a step's output once
	patterns  map[string]pattern
}

type pattern struct {
	*regexp.Regexp
	size int
}

type variable[T any] struct {
	name  string
	value T
}

// lookUp finds the innermost variable of that name. The compiler has made sure that there is one.
func lookUp[T any](variables []variable[T], name string) (value T) {
	for _, v := range variables {
		if v.name == name {
			value = v.value
		}
	}
	return value
}

// missing is an absent field or item, which default() covers.
// The message is made only when shown, as it lists the fields that there are.
type missing func() string

func (m missing) Error() string { return m() }

func isMissing(err error) bool { return errors.As(err, new(missing)) }

func (e *evaluator) spend(units int) error {
	if e.cost += units; e.cost > maxCost {
		return errCost
	}
	return nil
}

// reserve is called before text of that length is made.
func (e *evaluator) reserve(length int) error {
	if length > e.MaxBytes {
		return e.tooLarge()
	}
	return e.spend(length / bytesPerUnit)
}

func (e *evaluator) tooLarge() error {
	return fmt.Errorf("the value is larger than the limit of %d bytes (--max-value)", e.MaxBytes)
}

func (e *evaluator) eval(n *node) (any, error) {
	if err := e.spend(1); err != nil {
		return nil, err
	}
	switch n.kind {
	case globalNode:
		return e.global(n.name)
	case variableNode:
		return lookUp(e.variables, n.name), nil
	case indexNode:
		return e.index(n)
	case listNode:
		return e.evalAll(n.args)
	case objectNode:
		return e.object(n)
	case callNode:
		return e.call(n)
	case loopNode:
		return e.loop(n)
	}
	return n.value, nil
}

func (e *evaluator) evalAll(nodes []*node) (values []any, err error) {
	values = make([]any, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		values[i], err = e.eval(nodes[i])
	}
	return values, err
}

func (e *evaluator) test(n *node) (bool, error) {
	v, err := e.eval(n)
	if err != nil {
		return false, err
	}
	return Truth(v)
}

func (e *evaluator) global(name string) (any, error) {
	switch name {
	case nameItem:
		return e.Item, nil
	case nameInputs:
		if e.Inputs == nil {
			return map[string]any{}, nil
		}
		return e.Inputs, nil
	case nameNow:
		return e.Now.Format(time.RFC3339), nil
	case nameToday:
		return e.Now.Format(time.DateOnly), nil
	case namePrevious:
		return nil, errors.New("name a step of the previous plan, as in previous.ID")
	}
	return e.output(e.Step, "", name)
}

func (e *evaluator) output(get func(string) (any, error), prefix, id string) (v any, err error) {
	if v, ok := e.outputs[prefix+id]; ok {
		return v, nil
	}
	if get == nil {
		return nil, missing(func() string { return "there is no step " + prefix + clip(id, maxID) })
	}
	if v, err = get(id); err == nil && len(e.variables) > 0 {
		if e.outputs == nil {
			e.outputs = map[string]any{}
		}
		e.outputs[prefix+id] = v
	}
	return v, err
}

func (e *evaluator) index(n *node) (any, error) {
	key, err := e.eval(n.args[1])
	if err != nil {
		return nil, err
	}
	if n.args[0].is(namePrevious) {
		id, err := e.text(key)
		if err != nil {
			return nil, err
		}
		return e.output(e.Previous, "previous.", id)
	}
	from, err := e.eval(n.args[0])
	if err != nil {
		return nil, err
	}
	if list, ok := from.([]any); ok && typeOf(key) == typeNumber {
		i, err := asWhole(key)
		switch {
		case err != nil:
			return nil, err
		case i >= len(list) || i < -len(list):
			return nil, missing(func() string {
				return fmt.Sprintf("%s has no item %d: it has %d, counted from 0", n.args[0].path(), i, len(list))
			})
		}
		return list[(i+len(list))%len(list)], nil
	}
	name, err := e.text(key)
	if err != nil {
		return nil, err
	}
	object, _ := from.(map[string]any)
	if v, ok := object[name]; ok {
		return v, nil
	}
	return nil, missing(func() string { return noField(n.args[0], typeOf(from), name, keysOf(object)) })
}

// noField explains a missing field, before a plan runs and while it does.
func noField(from *node, fromType, name string, fields []string) string {
	path, name := from.path(), clip(name, 80)
	switch {
	case fromType == typeObject:
		return fmt.Sprintf("%s has no field %q; %s", path, name, choose(name, fields))
	case (name == "length" || name == "size" || name == "count") && (fromType == typeList || fromType == typeText):
		return fmt.Sprintf("%s has no field %q; write size(%[1]s)", path, name)
	case fromType == typeList:
		return fmt.Sprintf("%s is a list, so it has no field %q; write %[1]s[0].%[2]s for one item or %[1]s.map(x, x.%[2]s) for all", path, name)
	}
	return fmt.Sprintf("%s is %s, so it has no field %q", path, typeWords[fromType], name)
}

// path names a node in a message.
func (n *node) path() string {
	switch n.kind {
	case globalNode, variableNode:
		return n.name
	case indexNode:
		if key, ok := n.key(); ok && isName(key) {
			return n.args[0].path() + "." + key
		} else if n.args[1].kind == literalNode {
			return n.args[0].path() + "[" + clip(encode(n.args[1].value), 80) + "]"
		}
		return n.args[0].path() + "[…]"
	case callNode, loopNode:
		if isOperator(n.name) {
			return "(…)"
		}
		return n.name + "(…)"
	}
	return "the value"
}

func (e *evaluator) object(n *node) (any, error) {
	pairs, err := e.evalAll(n.args)
	if err != nil {
		return nil, err
	}
	object := make(map[string]any, len(pairs)/2)
	for pair := range slices.Chunk(pairs, 2) {
		key, err := e.text(pair[0])
		if err != nil {
			return nil, err
		}
		object[key] = pair[1]
	}
	return object, e.spend(objectCost + len(pairs))
}

func (e *evaluator) call(n *node) (any, error) {
	// These evaluate only the arguments that they need.
	switch n.name {
	case operators.LogicalAnd, operators.LogicalOr:
		left, err := e.test(n.args[0])
		if err != nil || left == (n.name == operators.LogicalOr) {
			return left, err
		}
		return e.test(n.args[1])
	case operators.Conditional:
		if yes, err := e.test(n.args[0]); err != nil {
			return nil, err
		} else if yes {
			return e.eval(n.args[1])
		}
		return e.eval(n.args[2])
	case "default":
		v, err := e.eval(n.args[0])
		if err == nil && v == nil || isMissing(err) || errors.Is(err, ErrSkipped) {
			return e.eval(n.args[1])
		}
		return v, err
	case "has":
		_, err := e.eval(n.args[0])
		if isMissing(err) {
			return false, nil
		}
		return true, err
	}
	args, err := e.evalAll(n.args)
	if err != nil {
		return nil, err
	}
	v, err := functions()[n.name].apply(e, args)
	if err != nil && !isOperator(n.name) {
		err = fmt.Errorf("%s: %w", n.name, err)
	}
	return v, err
}
