package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"errand/tools/number"
)

// loops are written list.map(x, expression).
var loops = []string{"all", "exists", "filter", "map", "sortBy"}

func (e *evaluator) loop(n *node) (any, error) {
	over, err := e.eval(n.args[0])
	if err != nil {
		return nil, err
	}
	if typeOf(over) == typeObject {
		if over, err = functions()["keys"].apply(e, []any{over}); err != nil {
			return nil, err
		}
	}
	items, ok := over.([]any)
	if !ok {
		return nil, fmt.Errorf("%s needs a list, but %s is %s", n.name, n.args[0].path(), describe(over))
	}
	depth := len(e.variables)
	e.variables = append(e.variables, variable[any]{name: n.variable})
	defer func() { e.variables = e.variables[:depth] }()

	results := []any{}
	for _, item := range items {
		e.variables[depth].value = item
		v, err := e.eval(n.args[1])
		if err != nil {
			return nil, err
		}
		if n.name == "map" || n.name == "sortBy" {
			results = append(results, v)
			continue
		}
		switch yes, err := Truth(v); {
		case err != nil:
			return nil, err
		case n.name == "exists" && yes, n.name == "all" && !yes:
			return yes, nil
		case n.name == "filter" && yes:
			results = append(results, item)
		}
	}
	switch n.name {
	case "sortBy":
		return e.sort(items, results)
	case "all", "exists":
		return n.name == "all", nil
	}
	return results, e.spend(len(results))
}

func listFunctions() map[string]function {
	return map[string]function{
		"size":     define("value", typeNumber, size),
		"slice":    define("value, from, to?", "", slice),
		"contains": define("value, sought", typeBool, func(e *evaluator, a []any) (any, error) { return e.contains(a[0], a[1]) }),
		"flatten":  define("list", typeList, func(e *evaluator, a []any) (any, error) { return e.flatten(a[0].([]any)) }),
		"sort":     define("list", "", func(e *evaluator, a []any) (any, error) { return e.sort(a[0].([]any), a[0].([]any)) }),
		"distinct": define("list", "", distinctItems),
		"reverse": define("list", "", func(_ *evaluator, a []any) (any, error) {
			list := slices.Clone(a[0].([]any))
			slices.Reverse(list)
			return list, nil
		}),
		"join": define("list, separator?", typeText, func(e *evaluator, a []any) (any, error) {
			return e.join(a[0].([]any), Text(append(a, "")[1]))
		}),
		"keys": define("object", typeList, func(_ *evaluator, a []any) (any, error) { return asList(keysOf(a[0].(map[string]any))), nil }),
		"values": define("object", typeList, func(_ *evaluator, a []any) (any, error) {
			object := a[0].(map[string]any)
			list := asList(keysOf(object))
			for i, key := range list {
				list[i] = object[key.(string)]
			}
			return list, nil
		}),
	}
}

func asList(texts []string) []any {
	list := make([]any, len(texts))
	for i, s := range texts {
		list[i] = s
	}
	return list
}

func size(e *evaluator, a []any) (any, error) {
	switch v := a[0].(type) {
	case string:
		return number.Int(utf8.RuneCountInString(v)), e.spend(numberCost + len(v)/bytesPerUnit)
	case []any:
		return number.Int(len(v)), e.spend(numberCost)
	case map[string]any:
		return number.Int(len(v)), e.spend(numberCost)
	}
	return nil, fmt.Errorf("%s has no size", describe(a[0]))
}

// slice takes what there is between two positions. Negative ones count from the end.
func slice(e *evaluator, a []any) (any, error) {
	list, isList := a[0].([]any)
	text, isText := a[0].(string)
	if !isList && !isText {
		return nil, fmt.Errorf("needs a list or text, not %s", describe(a[0]))
	}
	length := len(list) + utf8.RuneCountInString(text)
	bounds := [2]int{0, length}
	for i, arg := range a[1:] {
		at, err := asWhole(arg)
		if err != nil {
			return nil, err
		}
		if at < 0 {
			at += length
		}
		bounds[i] = min(max(at, 0), length)
	}
	from, to := bounds[0], max(bounds[0], bounds[1])
	if isList {
		return list[from:to:to], nil
	}
	return text[byteOffset(text, from):byteOffset(text, to)], e.spend(len(text) / bytesPerUnit)
}

func byteOffset(text string, characters int) int {
	for offset := range text {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(text)
}

func (e *evaluator) flatten(lists []any) (any, error) {
	flat := []any{}
	for _, v := range lists {
		list, ok := v.([]any)
		if !ok {
			list = []any{v}
		}
		if err := e.spend(2 * len(list)); err != nil {
			return nil, err
		}
		flat = append(flat, list...)
	}
	return flat, nil
}

func (e *evaluator) join(items []any, separator string) (_ any, err error) {
	texts := make([]string, len(items))
	length := len(separator) * max(0, len(items)-1)
	for i := range items {
		if texts[i], err = e.text(items[i]); err != nil {
			return nil, err
		}
		length += len(texts[i])
	}
	if err := e.reserve(length); err != nil {
		return nil, err
	}
	return strings.Join(texts, separator), nil
}

// sort orders items by their keys, and keeps the order of those that tie.
func (e *evaluator) sort(items, keys []any) (_ any, err error) {
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) (c int) {
		if err == nil {
			c, err = e.compare(keys[i], keys[j])
		}
		return cmp.Or(c, i-j)
	})
	sorted := make([]any, len(items))
	for i, from := range order {
		sorted[i] = items[from]
	}
	return sorted, err
}

func distinctItems(e *evaluator, a []any) (any, error) {
	seen, kept := map[[2]string]bool{}, []any{}
	for _, item := range a[0].([]any) {
		text, err := e.text(item)
		if err != nil {
			return nil, err
		}
		if typeOf(item) == typeNumber {
			if n, err := asNumber(item); err == nil {
				text = n.String() // 1.0 is 1
			}
		}
		if key := [2]string{typeOf(item), text}; !seen[key] {
			seen[key], kept = true, append(kept, item)
		}
	}
	return kept, e.spend(numberCost * len(kept))
}
