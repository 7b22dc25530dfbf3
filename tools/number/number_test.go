package number

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "NaN", "Infinity", "0x10", "1_000", "1,5", ".-5", "--1", "1e", "1e400", "1e-400", " 1"} {
		if n, err := Parse(text); err == nil {
			t.Errorf("%q was read as %s", text, n)
		}
	}
}

func TestArithmeticAgreesWithFractions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (Number, *big.Rat) {
		text := fmt.Sprintf("%de-%d", random.Int64()>>random.IntN(60)*int64(1-2*random.IntN(2))|1, random.IntN(8))
		n, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		r, _ := new(big.Rat).SetString(text)
		return n, r
	}
	same := func(what string, n Number, err error, want *big.Rat) {
		t.Helper()
		if got, ok := new(big.Rat).SetString(n.String()); err != nil || !ok || got.Cmp(want) != 0 {
			t.Fatalf("%s = %s, %v; want %s", what, n, err, want.FloatString(20))
		}
	}
	for range 2000 {
		a, x := draw()
		b, y := draw()
		pair := fmt.Sprintf(" of %s and %s", a, b)
		n, err := Subtract(a, b)
		same("difference"+pair, n, err, new(big.Rat).Sub(x, y))
		n, err = Multiply(a, b)
		same("product"+pair, n, err, new(big.Rat).Mul(x, y))

		quotient, _ := Divide(a, b)
		exact := new(big.Rat).Quo(x, y)
		n, err = Multiply(quotient, b)
		same("quotient times divisor"+pair, n, err, x)
		cents, _ := new(big.Rat).SetString(exact.FloatString(2))
		n, err = Functions["round"].Call([]Number{quotient, Int(2)})
		same("rounded quotient"+pair, n, err, cents)

		floor := new(big.Rat).SetInt(new(big.Int).Div(exact.Num(), exact.Denom()))
		n, err = Functions["floor"].Call([]Number{quotient})
		same("floor"+pair, n, err, floor)
		n, err = Modulo(a, b)
		same("remainder"+pair, n, err, new(big.Rat).Sub(x, floor.Mul(floor, y)))
	}
}
