// Package number is decimal arithmetic as a calculator does it, for expressions and the calculator tool alike.
package number

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// Digits. The ten beyond the trusted ones absorb rounding, so that 1 / 3 * 3 is 1.
const (
	carried = 60
	trusted = 50
	whole   = 40 // a rounded result that ends within this many digits is shown in full
	shown   = 16 // of a result that does not end
	longest = 400
)

// The range is that of a float64, which is how most programs will read a result.
var arithmetic = apd.Context{Precision: carried, MaxExponent: 307, MinExponent: -307, Traps: apd.DefaultTraps, Rounding: apd.RoundHalfUp}

var (
	errRange = errors.New("the number is out of range: its size must be between 1e-307 and 1e308")
	errZero  = errors.New("division by zero")
)

// Number is an immutable decimal. The zero value is 0.
type Number struct {
	d       apd.Decimal
	rounded bool
}

// Int returns i as a Number.
func Int(i int) (n Number) {
	n.d.SetInt64(int64(i))
	return n
}

// Pi returns π.
func Pi() Number {
	n, _ := Parse("3.14159265358979323846264338327950288419716939937510582097494")
	n.rounded = true
	return n
}

// Parse reads a number such as -12, 0.5 or 1e21.
func Parse(text string) (n Number, err error) {
	if len(text) > longest {
		return n, fmt.Errorf("%.20q… is too long for a number", text)
	}
	if _, _, err := n.d.SetString(text); err != nil || strings.Trim(text, "0123456789+-.eE") != "" || strings.Contains(text, ".-") || strings.Contains(text, ".+") {
		if strings.Contains(text, ",") {
			return n, fmt.Errorf("%.40q is ambiguous: a comma may group thousands or mark decimals; write it as 1234.5", text)
		}
		return n, fmt.Errorf("%.40q is not a number", text)
	}
	if n.d.IsZero() {
		return Number{}, nil
	}
	if m := n.magnitude(); m > arithmetic.MaxExponent || m < arithmetic.MinExponent {
		return n, errRange
	}
	return n, nil
}

// magnitude is the power of ten of the first digit.
func (n Number) magnitude() int32 { return int32(n.d.NumDigits()) + n.d.Exponent - 1 }

func (n Number) significant(digits int32) (out Number) {
	_, _ = apd.BaseContext.WithPrecision(uint32(digits)).Round(&out.d, &n.d) // far inside that context's range
	out.d.Reduce(&out.d)
	return out
}

// settled drops the digits that rounding may have spoilt.
func (n Number) settled() Number {
	if n.rounded {
		return n.significant(trusted)
	}
	return n
}

// String writes the number as a calculator shows it. The text is valid JSON.
func (n Number) String() string {
	s := n.settled()
	if n.rounded && s.d.NumDigits() > whole {
		digits := int32(shown)
		if m := s.magnitude(); m < whole {
			digits = max(shown, m+3) // never lose units or cents
		}
		s = s.significant(digits)
	}
	var d apd.Decimal
	d.Reduce(&s.d)
	if m := s.magnitude(); d.IsZero() {
		return "0"
	} else if m < -20 || m >= whole && d.Exponent > 6 {
		return d.Text('e')
	}
	return d.Text('f')
}

// JSON returns the number as a JSON value.
func (n Number) JSON() json.Number { return json.Number(n.String()) }

// MarshalJSON writes the number as String does.
func (n Number) MarshalJSON() ([]byte, error) { return []byte(n.String()), nil }

// Whole returns the number as an int, if it is one.
func (n Number) Whole() (int, bool) {
	s := n.settled()
	i, err := s.d.Int64()
	return int(i), err == nil && int64(int(i)) == i
}

// Compare returns -1, 0 or 1.
func Compare(a, b Number) int {
	a, b = a.settled(), b.settled()
	return a.d.Cmp(&b.d)
}

// Fixed writes the number with no exponent, and pads it with zeros to that many decimals.
func (n Number) Fixed(decimals int) string {
	s := n.settled().significant(carried)
	units, fraction, _ := strings.Cut(s.d.Text('f'), ".")
	if s.d.IsZero() {
		units = "0"
	}
	fraction += strings.Repeat("0", max(0, decimals-len(fraction)))
	return strings.TrimSuffix(units+"."+fraction, ".")
}
