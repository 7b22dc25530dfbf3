package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/operators"

	"errand/tools/number"
)

const additionHint = "use string(x) to join them, number(x) to add them, or addDays(date, n) to move a date"

func operatorFunctions() map[string]function {
	add := arithmetic(number.Add)
	return map[string]function{
		operators.LogicalAnd:  define("condition, condition", typeBool, nil),
		operators.LogicalOr:   define("condition, condition", typeBool, nil),
		operators.Conditional: define("condition, a, b", "", nil),
		operators.LogicalNot:  define("condition", typeBool, func(_ *evaluator, a []any) (any, error) { return !a[0].(bool), nil }),
		operators.Negate: define("number", typeNumber, func(e *evaluator, a []any) (any, error) {
			n, err := asNumber(a[0])
			if err != nil {
				return nil, err
			}
			return number.Negate(n), e.spend(numberCost)
		}),
		operators.Add: define("a, b", "", func(e *evaluator, a []any) (any, error) {
			switch left, right := typeOf(a[0]), typeOf(a[1]); {
			case left == typeText && right == typeText:
				return e.join(a, "")
			case left == typeList && right == typeList:
				return e.flatten(a)
			case left == typeText || right == typeText:
				return nil, fmt.Errorf("cannot add %s and %s; %s", describe(a[0]), describe(a[1]), additionHint)
			}
			return add.apply(e, a)
		}),
		operators.Subtract:      arithmetic(number.Subtract),
		operators.Multiply:      arithmetic(number.Multiply),
		operators.Divide:        arithmetic(number.Divide),
		operators.Modulo:        arithmetic(number.Modulo),
		operators.Equals:        equality(true),
		operators.NotEquals:     equality(false),
		operators.Less:          ordering(-1),
		operators.LessEquals:    ordering(-1, 0),
		operators.Greater:       ordering(1),
		operators.GreaterEquals: ordering(0, 1),
		operators.In:            define("a, b", typeBool, func(e *evaluator, a []any) (any, error) { return e.contains(a[1], a[0]) }),
	}
}

func arithmetic(op func(a, b number.Number) (number.Number, error)) function {
	return define("number, number", typeNumber, func(e *evaluator, args []any) (any, error) {
		a, b, err := e.twoNumbers(args[0], args[1])
		if err != nil {
			return nil, err
		}
		return op(a, b)
	})
}

func (e *evaluator) twoNumbers(x, y any) (a, b number.Number, err error) {
	if a, err = asNumber(x); err != nil {
		return a, b, err
	}
	if b, err = asNumber(y); err != nil {
		return a, b, err
	}
	return a, b, e.spend(numberCost)
}

func equality(want bool) function {
	return define("a, b", typeBool, func(e *evaluator, a []any) (any, error) {
		same, err := e.equal(a[0], a[1])
		return same == want, err
	})
}

func ordering(outcomes ...int) function {
	return define("a, b", typeBool, func(e *evaluator, a []any) (any, error) {
		c, err := e.compare(a[0], a[1])
		return slices.Contains(outcomes, c), err
	})
}

// compare orders two numbers or two texts. Times with offsets are ordered as moments.
func (e *evaluator) compare(x, y any) (int, error) {
	switch left, right := typeOf(x), typeOf(y); {
	case left == typeNumber && right == typeNumber:
		a, b, err := e.twoNumbers(x, y)
		return number.Compare(a, b), err
	case left == typeText && right == typeText:
		a, b := x.(string), y.(string)
		if s, ok := asInstant(a); ok {
			if t, ok := asInstant(b); ok {
				return s.Compare(t), e.spend(numberCost)
			}
		}
		return strings.Compare(a, b), e.spend(1 + min(len(a), len(b))/bytesPerUnit)
	}
	return 0, fmt.Errorf("cannot compare %s with %s; number(x) reads a number from text", describe(x), describe(y))
}

func asInstant(s string) (time.Time, bool) {
	if len(s) < len("2006-01-02T15:04:05Z") || len(s) > len(time.RFC3339Nano) || s[10] != 'T' {
		return time.Time{}, false
	}
	t, err := time.Parse(time.RFC3339, s)
	return t, err == nil
}

func (e *evaluator) equal(x, y any) (same bool, err error) {
	if err := e.spend(1); err != nil || typeOf(x) != typeOf(y) {
		return false, err
	}
	both := func(a, b any) bool {
		same, err = e.equal(a, b)
		return same && err == nil
	}
	switch x := x.(type) {
	case nil, bool:
		return x == y, nil
	case []any:
		same = slices.EqualFunc(x, y.([]any), both)
		return same, err
	case map[string]any:
		other, _ := y.(map[string]any)
		for key := range x {
			if v, ok := other[key]; !ok || !both(x[key], v) {
				return false, err
			}
		}
		return len(x) == len(other), nil
	}
	c, err := e.compare(x, y)
	return c == 0, err
}

// contains looks for a part of a text, an item of a list or a field of an object.
func (e *evaluator) contains(whole, part any) (any, error) {
	if list, ok := whole.([]any); ok {
		for _, item := range list {
			if same, err := e.equal(item, part); same || err != nil {
				return same, err
			}
		}
		return false, nil
	}
	text, err := e.text(part)
	if err != nil {
		return nil, err
	}
	switch whole := whole.(type) {
	case string:
		return strings.Contains(whole, text), e.spend(len(whole) / bytesPerUnit)
	case map[string]any:
		_, ok := whole[text]
		return ok, nil
	}
	return nil, fmt.Errorf("cannot look inside %s", describe(whole))
}
