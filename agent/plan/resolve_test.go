package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func decoded(json string) any { return must(DecodeValue([]byte(json))) }

func testValues() Values {
	outputs := decoded(`{"a": {
		"n": 3, "id": 9223372036854775809, "price": 1.10, "none": null, "text": " Héllo, wörld ", "odd name": 1, "trap": "${{ a.n }}",
		"list": [10, 20, 30], "rows": [{"name": "b", "n": 2}, {"name": "a", "n": 10}, {"name": "c", "n": 2}]}}`).(map[string]any)
	get := func(id string) (any, error) {
		if v, ok := outputs[id]; ok {
			return v, nil
		}
		return nil, fmt.Errorf("step %s: %w", id, ErrSkipped)
	}
	return Values{
		Step: get, Previous: get, Inputs: map[string]any{"f": 0.1}, Item: "it", MaxBytes: 1 << 20,
		Now: time.Date(2027, 3, 27, 9, 0, 0, 0, must(time.LoadLocation("Europe/Brussels"))), // the clocks change that night
	}
}

var results = map[string]string{
	`7 / 2`: `3.5`, `0.1 + 0.2`: `0.3`, `14 / 2.0`: `7`, `inputs.f + 0.2 == 0.3`: `true`, `size(a.list) / 2`: `1.5`, `a.list[a.n - 1]`: `30`,
	`7 % a.n`: `1`, `-a.n`: `-3`, `-1.5 * 2`: `-3`, `a.n == 3.0`: `true`, `1 / 3 * 3 == 1`: `true`, `a.n >= 3 && a.n < 3.5`: `true`,
	`a.id`: `9223372036854775809`, `a.id + 1`: `9223372036854775810`, `a.price`: `1.10`, `0.12345678901234567891`: `0.12345678901234567891`,
	`['é', 0.12345678901234567891][1]`: `0.12345678901234567891`, `round(2 / 3, 2)`: `0.67`, `fixed(2.5, 2)`: `"2.50"`, `fixed(-0.001, 2)`: `"0.00"`,
	`number(' 12.5\n') * 2`: `25`, `int('7.9')`: `7`, `pow(2, 10)`: `1024`, `max(a.list)`: `30`, `min(4, a.n)`: `3`, `a.list.avg()`: `20`, `sum([])`: `0`,
	`a['odd name']`: `1`, `a.list[-1]`: `30`, `previous.a.n`: `3`, `previous['a' + ''].n`: `3`, `item`: `"it"`, `a.none`: `null`, `a.trap`: `"${{ a.n }}"`,
	`{'k': {'n': a.n + 1}}`: `{"k":{"n":4}}`, `a.n > 2 ? 'x' : 1 / 0`: `"x"`, `false && 1 / 0 > 1`: `false`, `!(true || gone.x)`: `false`,
	`a.rows.filter(r, r.n < 5).map(r, r.name).join(', ')`: `"b, c"`, `a.rows.sortBy(r, -r.n).map(r, r.name)`: `["a","b","c"]`,
	`a.rows.map(r, r.n).sum()`: `14`, `a.rows.map(a, a.n).distinct().sort()`: `[2,10]`, `[1, 1.0, '1'].distinct()`: `[1,"1"]`,
	`a.list.slice(1, 99)`: `[20,30]`, `a.list.slice(-1)`: `[30]`, `a.list.reverse()`: `[30,20,10]`, `[[1], [2, 3]].flatten() + [4]`: `[1,2,3,4]`,
	`a.list.exists(x, x > 25)`: `true`, `a.list.all(x, x > 25)`: `false`, `20 in a.list`: `true`, `'n' in a`: `true`, `a.list == [10, 20, 30.0]`: `true`,
	`[1, 2].map(x, [10].map(y, x + y))`: `[[11],[12]]`, `keys(a.rows[0])`: `["n","name"]`, `values(a.rows[0])`: `[2,"b"]`, `a.rows[0] == a.rows[2]`: `false`,
	`a.text.trim().upper()`: `"HÉLLO, WÖRLD"`, `size(a.text)`: `14`, `a.text.slice(1, 3)`: `"Hé"`, `a.text.contains('wö')`: `true`,
	`urlEncode('a b&c/é+')`: `"a%20b%26c%2F%C3%A9%2B"`, `'a,b'.split(',')`: `["a","b"]`, `lines('a\r\nb\rc\n')`: `["a","b","c"]`, `lines('')`: `[]`,
	`'aXa'.replace('a', '}}')`: `"}}X}}"`, `extract('v 12.5 kg', r'([\d.]+) kg')`: `"12.5"`, `'abc'.matches('^b')`: `false`, `'n' + string(1 + 1)`: `"n2"`,
	`fromJson('{"x": [1e3]}').x`: `[1e3]`, `toJson({'a': '<', 'b': 1 / 2})`: `"{\"a\":\"<\",\"b\":0.5}"`,
	`default(gone.x, 1)`: `1`, `default(a.nope.deep, 1)`: `1`, `default(a.none, 1)`: `1`, `default(a.list[3], 1)`: `1`, `default(a.n, gone.x)`: `3`,
	`default(false, 1)`: `false`, `default(max([]), 0)`: `0`, `has(a.none)`: `true`, `has(a.nope)`: `false`,
	`now`: `"2027-03-27T09:00:00+01:00"`, `addDays(today, 7)`: `"2027-04-03"`, `addDays(now, 1)`: `"2027-03-28T09:00:00+02:00"`,
	`addTime(now, '24h')`: `"2027-03-28T10:00:00+02:00"`, `addTime(today, '-30m')`: `"2027-03-26T23:30:00+01:00"`,
	`addDays('2027-03-27T08:00:00Z', 1)`: `"2027-03-28T09:00:00+02:00"`, `addMonths('2028-01-31', 1)`: `"2028-02-29"`,
	`atTime('2027-03-28', '02:30')`: `"2027-03-28T03:30:00+02:00"`, `atTime('2027-10-31', '02:30')`: `"2027-10-31T02:30:00+02:00"`,
	`date('2027-03-27T23:30:00Z')`: `"2027-03-28"`, `clock(now)`: `"09:00"`, `weekday(today)`: `"Saturday"`, `startOfWeek('2027-03-28')`: `"2027-03-22"`,
	`daysBetween(now, '2027-03-29')`: `2`, `minutesBetween('2027-03-28', '2027-03-29')`: `1380`, `now < '2027-03-27T08:30:00Z'`: `true`,
}

func TestExpressions(t *testing.T) {
	for source, want := range results {
		got, err := Resolve("${{ "+source+" }}", testValues())
		if err != nil || !cmp.Equal(got, decoded(want)) {
			t.Errorf("%s = %s, %v; want %s", source, encode(got), err, want)
		}
	}
}

func TestExpressionErrors(t *testing.T) {
	for source, want := range map[string]string{
		`a.rows[0].nme`: `a.rows[0] has no field "nme"; did you mean name? Use one of: n, name`, `a.rows.name`: `a.rows.map(x, x.name)`,
		`a.list.length`: `size(a.list)`, `a.list[3]`: `it has 3`, `[][0]`: `it has 0`, `a.list[0.5]`: `not a whole number`, `a.none.x`: `a.none is null`,
		`1 / 0`: `division by zero`, `default(1 / 0, 1)`: `division by zero`, `1e300 * 1e300`: `out of range`, `number('1,234')`: `ambiguous`,
		`'1' + 1`: `number(x)`, `today - 1`: `addDays`, `a.n < '4'`: `cannot compare`, `[1, 'a'].sort()`: `cannot compare`, `a.n ? 1 : 2`: `true or false`,
		`len(a.list)`: `write size(x)`, `a.text.trimm()`: `did you mean trim?`, `a.list.map(x => x)`: `list.map(x, x.name)`, `a.list.map(1)`: `list.map(x, …)`,
		`default(a.n)`: `write default(value, fallback)`, `a.n > 1 and true`: `write &&`, `'open`: `no closing }}`, ``: `from 1 to`, `previous`: `previous.ID`,
		`addTime(now, '1d')`: `addDays`, `addDays('01/02/2027', 1)`: `not a date`, `addDays(today, 1e7)`: `years`, `fromJson('{')`: `not JSON`,
		`'a'.matches('(')`: `missing closing`, strings.Repeat("(", 500) + "1" + strings.Repeat(")", 500): `recursion`,
	} {
		if got, err := Resolve("${{ "+source+" }}", testValues()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s = %v, %v; want an error with %q", source, got, err, want)
		}
	}
}

func TestTemplates(t *testing.T) {
	got, err := Resolve(decoded(`{"${{ key }}": ["n=${{a.n}}${{ a.none }} ${{ a.list }}", "<${{ a.trap }}>", "${{ '${{' }} x }}", "$${{ 7.0 }} {{ }}", 1]}`), testValues())
	want := decoded(`{"${{ key }}": ["n=3 [10,20,30]", "<${{ a.n }}>", "${{ x }}", "$7 {{ }}", 1]}`)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(diff, err)
	}
}

func TestSkippedStepsSurface(t *testing.T) {
	for _, source := range []string{`gone`, `size(gone.x) + 1`, `has(gone.x)`, `default(gone.x, gone.y)`, `a.list.map(x, gone.x)`, `previous.gone`} {
		if _, err := Resolve([]any{"text ${{ " + source + " }}"}, testValues()); !errors.Is(err, ErrSkipped) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestLimits(t *testing.T) {
	values := testValues()
	values.Inputs = map[string]any{"s": strings.Repeat("a", 600_000), "l": slices.Repeat([]any{true}, 5000)}
	doubled := "[1]" + strings.Repeat(".map(x, [x, x])", 40)
	for source, want := range map[string]error{
		`inputs.l.all(x, inputs.l.all(y, y))`: errCost, `default(inputs.l.all(x, inputs.l.all(y, y)), 1)`: errCost,
		`size(inputs.l.map(x, inputs.s.upper()))`: errCost, `size(inputs.l.map(x, inputs.l).flatten())`: errCost,
		doubled + ` == ` + doubled: errCost, `inputs.s.matches('(a?){900}b')`: errCost,
		doubled: nil, `toJson(` + doubled + `)`: nil, `inputs.s + inputs.s`: nil, `inputs.s.replace('a', inputs.s)`: nil,
		`inputs.l.join(inputs.s)`: nil, `inputs.l.map(x, inputs.s)`: nil, `inputs.s }}${{ inputs.s`: nil,
	} {
		_, err := Resolve("${{ "+source+" }}", values)
		if want != nil && !errors.Is(err, want) || want == nil && !strings.Contains(fmt.Sprint(err), "limit of 1048576 bytes") {
			t.Errorf("%.60s: got %v", source, err)
		}
	}
}

func TestLargeListsFitTheCostLimit(t *testing.T) {
	rows := make([]any, 20_000)
	for i := range rows {
		rows[i] = map[string]any{"n": float64(i * 7919 % len(rows))}
	}
	got, err := Resolve("${{ item.filter(r, r.n >= 10).sortBy(r, r.n).map(r, r.n * 2).slice(0, 3).sum() }}", Values{Item: rows})
	if err != nil || Text(got) != "66" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMidnightThatTheClocksSkip(t *testing.T) {
	values := Values{Now: time.Date(2018, 11, 3, 12, 0, 0, 0, must(time.LoadLocation("America/Sao_Paulo")))}
	got, err := Resolve("${{ addDays(today, 1) }} ${{ atTime(addDays(today, 1), '00:00') }}", values)
	if got != "2018-11-04 2018-11-04T01:00:00-02:00" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestReads(t *testing.T) {
	ab := []string{"a", "b"}
	for source, want := range map[string]Refs{
		`b.x + a.y + b.z + now`:        {Steps: ab, Required: ab},
		`default(a.x, b.x) + b.y`:      {Steps: ab, Required: ab[1:]},
		`a.map(a, a.x).map(x, b[x])`:   {Steps: ab, Required: ab},
		`[1].map(a, a) + {a: [b]}`:     {Steps: ab, Required: ab},
		`[1].map(item, item)`:          {},
		`previous.a.x + previous['b']`: {Previous: ab},
		`previous[item]`:               {Previous: []string{"*"}, Item: true},
		`[previous].map(p, p.a)`:       {Previous: []string{"*"}},
		`inputs`:                       {Inputs: true},
	} {
		if diff := cmp.Diff(want, Reads(map[string]any{"k": []any{"${{ " + source + " }}"}})); diff != "" {
			t.Errorf("%s: %s", source, diff)
		}
	}
	step := Step{Args: map[string]any{"x": "${{ a }}"}, If: "${{ b }}", ForEach: "${{ c }}"}
	if got := step.Refs().Steps; !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %v", got)
	}
}

// Whatever the text, Resolve gives JSON or an error, and reads no step that Reads did not name.
func FuzzResolve(f *testing.F) {
	for source := range results {
		f.Add("${{ " + source + " }}")
	}
	base := testValues()
	f.Fuzz(func(t *testing.T, text string) {
		refs, values := Reads(text), base
		watch := func(declared []string) func(string) (any, error) {
			return func(id string) (any, error) {
				if !slices.Contains(declared, id) && !slices.Contains(declared, "*") {
					t.Errorf("%s read %s, but declared %v", text, id, declared)
				}
				return base.Step(id)
			}
		}
		values.Step, values.Previous = watch(refs.Steps), watch(refs.Previous)
		if v, err := Resolve(text, values); err == nil {
			decoded(encode(v))
		}
		_ = Check(&Plan{Steps: []Step{{ID: "a", Tool: "search"}}, Result: text}, testScope())
	})
}
