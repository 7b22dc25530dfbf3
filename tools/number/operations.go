package number

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/apd/v3"
)

// finish records what an operation reported about its result.
func (n Number) finish(c apd.Condition, err error) (Number, error) {
	switch {
	case c.DivisionByZero() || c.DivisionUndefined():
		return n, errZero
	case c.InvalidOperation():
		return n, errors.New("the result is not a real number")
	case err != nil || n.d.Form != apd.Finite:
		return n, errRange
	}
	n.rounded = n.rounded || c.Inexact()
	return n, nil
}

func binary(op func(d, x, y *apd.Decimal) (apd.Condition, error), a, b Number) (Number, error) {
	n := Number{rounded: a.rounded || b.rounded}
	c, err := op(&n.d, &a.d, &b.d)
	return n.finish(c, err)
}

// Add returns a + b.
func Add(a, b Number) (Number, error) {
	n, err := binary(arithmetic.Add, a, b)
	if err == nil && n.rounded && n.magnitude() < a.magnitude()-trusted {
		return Number{}, nil // only rounding is left, as in 1 / 3 * 3 - 1
	}
	return n, err
}

// Negate returns -a.
func Negate(a Number) Number {
	n := Number{rounded: a.rounded}
	n.d.Neg(&a.d)
	return n
}

// Subtract returns a - b.
func Subtract(a, b Number) (Number, error) { return Add(a, Negate(b)) }

// Multiply returns a * b.
func Multiply(a, b Number) (Number, error) { return binary(arithmetic.Mul, a, b) }

// Divide returns a / b.
func Divide(a, b Number) (Number, error) { return binary(arithmetic.Quo, a, b) }

// Modulo returns the remainder of a / b, with the sign of b.
func Modulo(a, b Number) (Number, error) {
	if b.d.IsZero() {
		return b, errZero
	}
	if a.rounded && a.magnitude()-b.magnitude() >= whole {
		return a, fmt.Errorf("%s has too many digits for an exact remainder", a)
	}
	n, err := binary(arithmetic.WithPrecision(2*longest).Rem, a.settled(), b.settled())
	n.rounded = n.rounded || a.rounded || b.rounded
	if err == nil && !n.d.IsZero() && n.d.Negative != b.d.Negative {
		return Add(n, b)
	}
	return n, err
}

// Power returns a to the power of b.
func Power(a, b Number) (Number, error) {
	switch {
	case b.d.IsZero():
		return Int(1), nil
	case a.d.IsZero() && b.d.Sign() < 0:
		return a, errZero
	}
	exponent := b.settled()
	n, err := binary(arithmetic.Pow, a, exponent)
	n.rounded = n.rounded || b.rounded
	return n, err
}

// Function is a function of numbers that takes from Min to Max arguments.
type Function struct {
	Min, Max int
	// Slow marks those that take far longer than an addition.
	Slow bool
	Call func(args []Number) (Number, error)
}

// Many is the Max of a function that takes any number of arguments.
const Many = 1 << 30

// Functions are known to expressions and to the calculator by these names.
var Functions = map[string]Function{
	"abs": {Min: 1, Max: 1, Call: func(x []Number) (Number, error) {
		if x[0].d.Negative {
			return Negate(x[0]), nil
		}
		return x[0], nil
	}},
	"round": {Min: 1, Max: 2, Call: rounding(apd.RoundHalfUp)},
	"floor": {Min: 1, Max: 2, Call: rounding(apd.RoundFloor)},
	"ceil":  {Min: 1, Max: 2, Call: rounding(apd.RoundCeiling)},
	"int":   {Min: 1, Max: 1, Call: rounding(apd.RoundDown)},
	"min":   {Min: 1, Max: Many, Call: func(x []Number) (Number, error) { return slices.MinFunc(x, Compare), nil }},
	"max":   {Min: 1, Max: Many, Call: func(x []Number) (Number, error) { return slices.MaxFunc(x, Compare), nil }},
	"sum":   {Min: 0, Max: Many, Call: sum},
	"avg":   {Min: 1, Max: Many, Call: average},
	"pow":   {Min: 2, Max: 2, Slow: true, Call: func(x []Number) (Number, error) { return Power(x[0], x[1]) }},
	"sqrt":  irrational((*apd.Context).Sqrt),
	"exp":   irrational((*apd.Context).Exp),
	"ln":    irrational((*apd.Context).Ln),
	"log10": irrational((*apd.Context).Log10),
}

func irrational(op func(c *apd.Context, d, x *apd.Decimal) (apd.Condition, error)) Function {
	return Function{Min: 1, Max: 1, Slow: true, Call: func(x []Number) (Number, error) {
		n := Number{rounded: true}
		c, err := op(&arithmetic, &n.d, &x[0].d)
		return n.finish(c, err)
	}}
}

// rounding rounds to a whole number, or to the decimals that a second argument gives.
func rounding(mode apd.Rounder) func([]Number) (Number, error) {
	return func(x []Number) (n Number, err error) {
		decimals, ok := 0, true
		if len(x) > 1 {
			decimals, ok = x[1].Whole()
		}
		if !ok || decimals < -whole || decimals > whole {
			return n, fmt.Errorf("cannot round to %s decimals: give a whole number up to %d", x[1], whole)
		}
		from := x[0].settled()
		if from.d.IsZero() || int(from.d.Exponent) >= -decimals {
			return x[0], nil
		}
		if from.magnitude() < int32(-decimals-1) {
			// apd rounds to zero whatever lies wholly below the last digit, even when told to round away.
			from.d.SetFinite(int64(from.d.Sign()), int32(-decimals-1))
		}
		c := arithmetic.WithPrecision(2 * longest)
		c.Rounding = mode
		_, err = c.Quantize(&n.d, &from.d, int32(-decimals))
		return n.finish(0, err)
	}
}

func sum(x []Number) (total Number, err error) {
	for _, n := range x {
		if total, err = Add(total, n); err != nil {
			break
		}
	}
	return total, err
}

func average(x []Number) (Number, error) {
	total, err := sum(x)
	if err != nil {
		return total, err
	}
	return Divide(total, Int(len(x)))
}
