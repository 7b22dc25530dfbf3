package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"errand/tools/number"
)

// function is a function or an operator of expressions.
type function struct {
	usage    string   // the parameters; optional ones end in "?"
	types    []string // of the parameters; "" for any
	min, max int
	result   string // a type, or "" if it depends on the arguments
	apply    func(e *evaluator, args []any) (any, error)
}

// define checks the arguments that the usage names for their type, so that apply may assert them.
func define(usage, result string, apply func(e *evaluator, args []any) (any, error)) function {
	parameters := strings.Split(usage, ", ")
	f := function{usage: usage, min: len(parameters) - strings.Count(usage, "?"), max: len(parameters), result: result}
	for _, parameter := range parameters {
		f.types = append(f.types, parameterTypes[strings.TrimSuffix(parameter, "?")])
	}
	f.apply = func(e *evaluator, args []any) (any, error) {
		for i, arg := range args {
			want, cost := f.types[i], 0
			if want != "" && want != typeOf(arg) {
				return nil, notA(want, arg)
			}
			switch want {
			case typeText:
				cost = len(arg.(string)) / bytesPerUnit
			case typeList:
				cost = len(arg.([]any))
			case typeObject:
				cost = numberCost * len(arg.(map[string]any))
			}
			if err := e.spend(cost); err != nil {
				return nil, err
			}
		}
		return apply(e, args)
	}
	return f
}

var parameterTypes = map[string]string{
	"text": typeText, "separator": typeText, "old": typeText, "new": typeText, "part": typeText, "pattern": typeText,
	"time": typeText, "duration": typeText, "clock": typeText, "list": typeList, "object": typeObject,
	"number": typeNumber, "count": typeNumber, "condition": typeBool,
}

var (
	functionTable map[string]function
	functionsOnce sync.Once
)

func functions() map[string]function {
	functionsOnce.Do(func() {
		functionTable = map[string]function{
			"default": define("value, fallback", "", nil),
			"has":     define("object.field", typeBool, nil),
		}
		for _, family := range []map[string]function{operatorFunctions(), numberFunctions(), textFunctions(), listFunctions(), dateFunctions()} {
			maps.Copy(functionTable, family)
		}
	})
	return functionTable
}

func isOperator(name string) bool { return strings.ContainsAny(name, "_@") }

// elsewhere gives our names for what other languages call otherwise.
var elsewhere = map[string]string{
	"len": "size(x)", "length": "size(x)", "count": "size(x)", "includes": "contains(x, part)", "str": "string(x)", "toString": "string(x)",
	"double": "number(x)", "float": "number(x)", "toFixed": "fixed(number, decimals)", "strip": "trim(text)", "substring": "slice(text, from, to)",
	"lowerAscii": "lower(text)", "toLowerCase": "lower(text)", "upperAscii": "upper(text)", "toUpperCase": "upper(text)",
	"encodeURIComponent": "urlEncode(text)", "stringify": "toJson(x)", "parse": "fromJson(text)", "first": "list[0]", "last": "list[-1]",
	"duration": "addTime(time, '90m') or addDays(time, 1)", "timestamp": "the time as text, as in now > '2030-01-31T09:00:00Z'",
	"now": "now, without ()", "today": "today, without ()",
}

func chooseFunction(name string) string {
	if ours, ok := elsewhere[name]; ok {
		return "write " + ours
	}
	return choose(name, distinct(append(slices.DeleteFunc(keysOf(functions()), isOperator), loops...)))
}

func notA(want string, v any) error {
	return fmt.Errorf("%s is not %s%s", describe(v), typeWords[want], conversion(shapeOfType(typeOf(v)), want))
}

func asNumber(v any) (number.Number, error) {
	if n, ok := v.(number.Number); ok {
		return n, nil
	}
	if typeOf(v) != typeNumber {
		return number.Number{}, notA(typeNumber, v)
	}
	return number.Parse(Text(v))
}

func asWhole(v any) (int, error) {
	n, err := asNumber(v)
	if err != nil {
		return 0, err
	}
	i, ok := n.Whole()
	if !ok {
		return 0, fmt.Errorf("%s is not a whole number that can be counted to; floor(x) drops decimals", n)
	}
	return i, nil
}

func numberFunctions() map[string]function {
	table := map[string]function{
		"number": define("value", typeNumber, func(e *evaluator, a []any) (any, error) { return e.readNumber(a[0]) }),
		"fixed": define("number, decimals", typeText, func(e *evaluator, a []any) (any, error) {
			n, err := functions()["round"].apply(e, a)
			if err != nil {
				return nil, err
			}
			decimals, _ := asWhole(a[1]) // round has accepted it
			return n.(number.Number).Fixed(decimals), nil
		}),
	}
	for name, f := range number.Functions {
		entry := function{usage: "number", min: max(f.Min, 1), max: f.Max, result: typeNumber}
		switch {
		case f.Max == number.Many:
			entry.usage = "list"
		case f.Min == 2:
			entry.usage = "number, exponent"
		case f.Max == 2:
			entry.usage = "number, decimals?"
		}
		entry.apply = func(e *evaluator, args []any) (_ any, err error) {
			if list, ok := args[0].([]any); ok && len(args) == 1 && f.Max == number.Many {
				if args = list; len(list) < f.Min {
					return nil, missing(func() string { return "the list is empty" })
				}
			}
			cost := numberCost * len(args)
			if f.Slow {
				cost = slowCost
			}
			if err := e.spend(cost); err != nil {
				return nil, err
			}
			read := asNumber
			if name == "int" { // as in CEL, it reads text too
				read = e.readNumber
			}
			numbers := make([]number.Number, len(args))
			for i := range args {
				if numbers[i], err = read(args[i]); err != nil {
					return nil, err
				}
			}
			return f.Call(numbers)
		}
		table[name] = entry
	}
	return table
}

func (e *evaluator) readNumber(v any) (number.Number, error) {
	s, ok := v.(string)
	if !ok {
		return asNumber(v)
	}
	if err := e.spend(numberCost + len(s)/bytesPerUnit); err != nil {
		return number.Number{}, err
	}
	return number.Parse(strings.TrimSpace(s))
}
