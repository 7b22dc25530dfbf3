package calculator

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"errand/tools/number"
)

// named works out a constant or a call of a function.
func (p *parser) named(name string) (n number.Number, err error) {
	f, ok := number.Functions[name]
	switch {
	case name == "pi":
		return number.Pi(), nil
	case name == "e":
		return number.Functions["exp"].Call([]number.Number{number.Int(1)})
	case name == "log":
		return n, errors.New("log is ambiguous; write ln or log10")
	case !ok:
		return n, fmt.Errorf("%.40q is unknown; use numbers without units, pi, e and %s", name, strings.Join(slices.Sorted(maps.Keys(number.Functions)), ", "))
	case !p.accept("("):
		return n, p.unexpected("(")
	}
	args, err := p.arguments(f.Max == number.Many)
	if err != nil {
		return n, err
	}
	if len(args) < f.Min || len(args) > f.Max {
		return n, fmt.Errorf("%s cannot take %d numbers; write numbers without commas in them", name, len(args))
	}
	if err := p.ctx.Err(); err != nil {
		return n, err
	}
	return f.Call(args)
}

// arguments reads up to the closing bracket. A list, as in sum([1,2]), counts as its items.
func (p *parser) arguments(listAllowed bool) (args []number.Number, err error) {
	if listAllowed && p.accept("[") {
		if args, err = p.items("]"); err == nil && !p.accept(")") {
			err = p.unexpected(")")
		}
		return args, err
	}
	return p.items(")")
}

func (p *parser) items(end string) (items []number.Number, _ error) {
	p.calls++
	defer func() { p.calls-- }()
	for !p.accept(end) {
		if len(items) > 0 && !p.accept(",") {
			return nil, p.unexpected("an operator, a comma or " + end)
		}
		n, err := p.sum()
		if err != nil {
			return nil, err
		}
		items = append(items, n)
	}
	return items, nil
}
