package calculator

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

var answers = map[string]string{
	"7 / 2": "3.5", "0.1 + 0.2": "0.3", "14 / 2": "7", "2.50 * 2": "5", "1 + 2 * 3": "7", "10 - 2 - 3": "5", "(1 + 2) * 3": "9",
	"2^10": "1024", "2**10": "1024", "2^3^2": "512", "2^-2": "0.25", "(-3)^2": "9", "-(3^2)": "-9", "-2^3": "-8", "1 - 3^2": "-8", "0^0": "1",
	"2^100": "1267650600228229401496703205376", "2^256": "1.157920892373162e+77", "4^0.5": "2", "8^(1/3)": "2", "5²": "25", "√16": "4",
	"-3 + 1": "-2", "1 - -3": "4", "2 * -3": "-6", "+4": "4", "-0": "0", "0 * -1": "0", "−3 × 2 ÷ 4": "-1.5", "3 x 4": "12", "3x4": "12",
	"1e21 + 1": "1000000000000000000001", "1e+21 / 1E3": "1000000000000000000", "1e-7 * 2": "0.0000002", "1e100 * 10": "1e+101", ".5 + 5.": "5.5",
	"9007199254740993 + 2": "9007199254740995", "10000000000000000001 / 3": "3333333333333333333.67",
	"1 / 3": "0.3333333333333333", "2 / 3": "0.6666666666666667", "1 / 3 * 3": "1", "1 / 3 * 3 - 1": "0", "floor(1 / 3 * 3)": "1",
	"sqrt(2)": "1.414213562373095", "sqrt(2)^2": "2", "SQRT(16)": "4", "Math.sqrt(0)": "0", "2 * pi": "6.283185307179586", "ln(e)": "1", "log10(1000)": "3",
	"round(2.5)": "3", "round(-2.5)": "-3", "round(1.005, 2)": "1.01", "round(1234, -2)": "1200", "round(0.004)": "0", "round(-0.4)": "0", "round(0.5)": "1",
	"ceil(0.001)": "1", "floor(-0.001)": "-1", "ceil(0.1)": "1", "int(-2.7)": "-2", "abs(-3)": "3", "pow(2, 8)": "256",
	"min(3, 1, 2)": "1", "max(100,200)": "200", "sum([1,2,3.5])": "6.5", "sum([])": "0", "avg(1, 2)": "1.5",
	"7 % 3": "1", "7%3": "1", "-7 % 3": "2", "7 % -3": "-2", "7%-3": "-2", "7.5 mod 2": "1.5", "2^100 % 7": "2",
	"15% * 80": "12", "15% of 80": "12", "80 * 15%": "12", "200 * (1 + 10%)": "220", "200 + 200 * 10%": "220", "5% + 10%": "0.15",
	"1,234.5 + 1": "1235.5", "1,234,567 + 1": "1234568", "$5 + €2": "7", " 2 + 2 =\n": "4", "2\u00a0+\u00a02": "4", "2030 - 01 - 05": "2024",
}

func TestAnswers(t *testing.T) {
	for expression, want := range answers {
		if got, err := calculate(t.Context(), expression); err != nil || got.String() != want {
			t.Errorf("%s = %s, %v; want %s", expression, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for expression, want := range map[string]string{
		"1,234 + 1": "ambiguous", "1,5": "ambiguous", "1.234,5": "ambiguous", "min(1,000,2,000)": "ambiguous", "max(1,500, 7)": "ambiguous",
		"-3 ^ 2": "ambiguous", "200 + 10%": "ambiguous", "log(8)": "ambiguous", "2030-01-05 - 3": "looks like a date",
		"1 / 0": "division by zero", "0 / 0": "division by zero", "1 % 0": "division by zero", "0^-1": "division by zero",
		"9^9^9": "out of range", "1e307 * 100": "out of range", "1e999": "out of range", "exp(1e9)": "out of range", "1e-300 / 1e300": "out of range",
		"sqrt(-1)": "not a real number", "(-8)^0.5": "not a real number", "2^300 % 7": "too many digits",
		"": "ends where a number", "1 +": "ends where a number", "(1": "ends where", "1 000": "expected an operator", "2(3)": "expected an operator",
		"1.2.3": "not a number", "5 km": "expected an operator", "foo(1)": "unknown", "sqrt(1, 2)": "cannot take 2", "round(1, 0.5)": "whole number", "1:30": "divide with /",
		strings.Repeat("(", 5000): "nested", strings.Repeat("-", 5000): "nested", strings.Repeat("1+", maxLength): "limit",
	} {
		if got, err := calculate(t.Context(), expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s = %s, %v; want an error with %q", expression, got, err, want)
		}
	}
}

func TestToolKeepsEveryDigit(t *testing.T) {
	bound, err := Tool.Bind(json.RawMessage(`{"expression": "9007199254740992 + 1"}`))
	if err != nil {
		t.Fatal(err)
	}
	out, err := bound.Run(t.Context(), nil)
	if got, _ := json.Marshal(out); err != nil || string(got) != `{"value":9007199254740993}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSlowWorkStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, expression := range []string{"2^0.3", "ln(3)"} {
		if _, err := calculate(ctx, expression); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", expression, err)
		}
	}
}

// An answer is JSON, and means the same when the next step types it in.
func FuzzCalculate(f *testing.F) {
	for expression := range answers {
		f.Add(expression)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		n, err := calculate(t.Context(), expression)
		if err != nil {
			return
		}
		if again, err := calculate(t.Context(), n.String()); err != nil || again.String() != n.String() || !json.Valid([]byte(n.String())) {
			t.Errorf("%s = %s, which reads back as %s, %v", expression, n, again, err)
		}
	})
}
