package calculator

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"errand/tools/number"
)

const (
	maxLength = 100_000
	maxDepth  = 200
)

// parser works an expression out as it reads it.
type parser struct {
	ctx          context.Context
	rest         string
	depth, calls int
	spacedCommas bool
	// What was read last: a power, or a term that is only a percentage.
	raised, percentage bool
}

func calculate(ctx context.Context, expression string) (n number.Number, err error) {
	if len(expression) > maxLength {
		return n, fmt.Errorf("the expression is longer than the limit of %d characters", maxLength)
	}
	text := strings.Trim(spellings.Replace(expression), "= \t\r\n")
	if strings.Count(text, "-") > 1 && date().MatchString(text) {
		return n, fmt.Errorf("%s looks like a date; in a plan use daysBetween(a, b) or addDays(date, n), or to subtract put spaces around -", date().FindString(text))
	}
	p := parser{ctx: ctx, rest: text, spacedCommas: strings.Contains(text, ", ")}
	if n, err = p.sum(); err == nil && p.peek() != "" {
		err = p.unexpected("an operator such as + or *")
	}
	if err != nil {
		return n, fmt.Errorf("cannot work out %.100q: %w", expression, err)
	}
	return n, nil
}

type operation func(a, b number.Number) (number.Number, error)

// apply reads the right operand of an operation.
func apply(op operation, left number.Number, read func() (number.Number, error)) (number.Number, error) {
	right, err := read()
	if err != nil {
		return right, err
	}
	return op(left, right)
}

func (p *parser) sum() (number.Number, error) {
	n, err := p.product()
	for err == nil {
		op := number.Add
		if p.accept("-") {
			op = number.Subtract
		} else if !p.accept("+") {
			break
		}
		// 1 + 10% and 5% + 10% have one reading. 200 + 10% is 220 to some and 200.1 to others.
		plain := p.percentage || number.Compare(n, number.Int(1)) == 0
		if n, err = apply(op, n, p.product); err == nil && p.percentage && !plain {
			err = errors.New("adding or subtracting a percentage is ambiguous; write 200 * (1 + 10%) or 200 + 0.1")
		}
	}
	return n, err
}

func (p *parser) product() (number.Number, error) {
	n, err := p.signed()
	for err == nil {
		var op operation
		switch {
		case p.accept("*"), p.accept("x"), p.accept("of"):
			op = number.Multiply
		case p.accept("/"):
			op = number.Divide
		case p.accept("%"), p.accept("mod"):
			op = number.Modulo
		default:
			return n, nil
		}
		n, err = apply(op, n, p.signed)
		p.percentage = false
	}
	return n, err
}

func (p *parser) signed() (n number.Number, err error) {
	if p.depth++; p.depth > maxDepth {
		return n, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	if p.accept("+") {
		return p.signed()
	}
	if !p.accept("-") {
		return p.power()
	}
	// A reference to -3 in "${{ x }} ^ 2" gives -3 ^ 2, which convention reads as -9.
	bare := !strings.HasPrefix(p.peek(), "(")
	if n, err = p.signed(); err == nil && bare && p.raised {
		err = errors.New("a minus before a power is ambiguous; write (-3)^2 or -(3^2)")
	}
	return number.Negate(n), err
}

func (p *parser) power() (number.Number, error) {
	n, err := p.operand()
	p.raised, p.percentage = false, err == nil && p.acceptPercent()
	if p.percentage {
		n, err = number.Divide(n, number.Int(100))
	}
	if err != nil || !p.accept("^") {
		return n, err
	}
	return apply(func(base, exponent number.Number) (number.Number, error) {
		half, _ := number.Modulo(exponent, number.Int(2))
		p.raised, p.percentage = number.Compare(half, number.Int(1)) != 0, false // to an odd power, both readings agree
		if err := p.ctx.Err(); err != nil {
			return base, err
		}
		return number.Power(base, exponent)
	}, n, p.signed)
}

// acceptPercent consumes the % of 15% * 80, but not that of 15 % 4 or 15 % -4.
func (p *parser) acceptPercent() bool {
	ahead := *p
	if !ahead.accept("%") {
		return false
	}
	next, spaced := ahead.peek(), p.rest[0] != '%'
	if word := ahead; next == "" || strings.ContainsAny(next[:1], "*/),^") || word.accept("of") || word.accept("x") ||
		strings.ContainsAny(next[:1], "+-") && (!spaced && ahead.rest[0] == ' ' || strings.HasPrefix(next[1:], " ")) {
		p.rest = ahead.rest
		return true
	}
	return false
}

func (p *parser) operand() (n number.Number, err error) {
	switch next := p.peek(); {
	case isDigit(strings.TrimPrefix(next, ".")):
		return p.number()
	case isLetter(next):
		return p.named(p.word())
	case p.accept("√"):
		if strings.HasPrefix(p.peek(), "√") {
			return n, p.unexpected("a number")
		}
		if n, err = p.operand(); err != nil {
			return n, err
		}
		return number.Functions["sqrt"].Call([]number.Number{n})
	case !p.accept("("):
		return n, p.unexpected("a number")
	}
	if n, err = p.sum(); err == nil && !p.accept(")") {
		err = p.unexpected("an operator or )")
	}
	return n, err
}
