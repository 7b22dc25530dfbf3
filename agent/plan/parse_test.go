package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const everyField = `summary: Café
inputs: {city: {description: where, type: string, default: 12345678901234567890123}}
steps:
  - id: a
    title: 2030
    tool: search
    args: {id: 9223372036854775809, price: 1.10, deep: [{a: null}]}
    if: false
    for_each: []
    max_items: 2
    within: [a/**]
    confirm: true
    repeatable: true
    timeout: 30s
    retries: 0
    on_error: skip
result: |
  two
  lines
schedule: 0 8 * * *
`

func TestPlansSurviveJSONAndEveryWayOfSaving(t *testing.T) {
	want := must(Parse([]byte(everyField), 1<<20))
	stored := must(json.Marshal(want))
	var plain any
	if err := errors.Join(json.Unmarshal(stored, &plain), must(Schema().Resolve(nil)).Validate(plain)); err != nil {
		t.Error(err)
	}
	var again Plan
	var step Step
	if err := errors.Join(json.Unmarshal(stored, &again), json.Unmarshal(must(json.Marshal(want.Steps[0])), &step)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, &again) + cmp.Diff(want.Steps[0], step); diff != "" || !strings.Contains(string(stored), `"id":9223372036854775809,"price":1.10`) {
		t.Errorf("%s\n%s", stored, diff)
	}
	for _, source := range []string{everyField, "---\n" + everyField + "---\n", string(must(json.MarshalIndent(want, "", "\t")))} {
		windows := strings.ReplaceAll(source, "\n", "\r\n")
		for _, saved := range []string{source, "\uFEFF" + windows, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))} {
			if got, err := Parse([]byte(saved), 1<<20); err != nil || !cmp.Equal(want, got) {
				t.Errorf("%.30q: %v\n%s", saved, err, cmp.Diff(want, got))
			}
		}
	}
}

func TestYAMLValuesStayAsWritten(t *testing.T) {
	p := must(Parse([]byte(`result: [no, on, 007, 1e3, 1.10, -2, 0x1F, 1_000, +3212, 1:30, 2030-01-31, .inf, "5", !!str 5, ~, True, &a {x: 1, y: 2}, {y: 3, <<: *a}]`), 1000))
	want := `["no","on","007",1e3,1.10,-2,"0x1F","1_000","+3212","1:30","2030-01-31",".inf","5","5",null,true,{"x":1,"y":2},{"x":1,"y":3}]`
	if got := encode(p.Result); got != want {
		t.Errorf("got %s", got)
	}
}

func TestParseRefuses(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 50; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for source, want := range map[string]string{
		"": "empty", "# nothing": "empty", "- id: a": "a plan must be an object with steps", "steps: []\n---\nsteps: []": "second document",
		"steps: []\nsteps: []": `line 2: "steps" is given twice`, "{\"steps\": [],\n\"steps\": []}": "line 2: the plan is not valid JSON: duplicate",
		bomb: "aliases written out", "a: &a [*a]": "nested", strings.Repeat(" ", 1<<20+1): "larger than the limit",
		"result: " + strings.Repeat("[", 100) + strings.Repeat("]", 100): "nested", strings.Repeat("[", 100) + strings.Repeat("]", 100): "nested",
		strings.Repeat("[", 100_000): "depth", "summary: caf\xe9 au lait": "save the file as UTF-8", "result: !a.b": "quotes",
		"steps:\n- args: {url: ${{ a.b }}}": `needs "quotes"`, "result: {{ a.b }}": "a reference is written",
		"```yaml\nsteps: []\n```": "remove the ```", "steps:\n\t- id: a": "not tabs", "summary:\u00a0a\nsteps: []": "no-break",
		"{\n// a\n\"steps\": [],\n// b: c\n\"result\": 1}": "starts with #", "result: ${{ a ? 1 : 2 }}": `needs "quotes"`,
		"step: []":                      "line 1, step: there is no such field; did you mean steps?",
		"steps:\n- id: a\n  foreach: x": "line 3, step a, foreach: there is no such field; did you mean for_each?",
		"steps:\n- id: a\n- tool: x\n  retries: many":      `line 4, step #2, retries: must be a whole number, not the text "many"`,
		"steps:\n- id: a\n  confirm: yes\n  args: [1]":     "confirm: must be true or false, not the text \"yes\"\nline 4, step a, args: must be an object, not a list",
		"steps:\n- {id: a, for_each: [], max_items: 0}":    "at least 1",
		"{\"steps\": [\n\t{\"id\": \"a\", \"needs\": 1}]}": "line 2, step a, needs: there is no such field; remove it",
	} {
		_, err := Parse([]byte(source), 1<<20)
		if !errors.As(err, new(Problems)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v; want %q", source, err, want)
		}
	}
}

func TestLocate(t *testing.T) {
	source := `steps:
  - id: a
    tool: shell
    args:
      moves:
        - from: a
        - from: [b]
  - id: a
    tool: agent
result: ${{ b }}`
	problems := checked(source)
	problems.Locate([]byte(source))
	var got []string
	for _, p := range problems {
		got = append(got, fmt.Sprint(p.Line, " ", p.Field))
	}
	if diff := cmp.Diff([]string{"7 args.moves[1].from", "4 args.command", "8 id", "10 result"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestManualNamesEveryFunctionAndField(t *testing.T) {
	manual := must(os.ReadFile("../../docs/plans.md"))
	for _, names := range [][]string{keysOf(functions()), loops, planFields(), stepFields()} {
		for _, name := range names {
			if !isOperator(name) && !regexp.MustCompile("[`.]"+name+"[`(]").Match(manual) {
				t.Errorf("docs/plans.md lacks %s", name)
			}
		}
	}
}

// A plan that parses can be checked, and comes back from the journal the same.
func FuzzParse(f *testing.F) {
	for _, source := range []string{everyField, firstSteps, `{"steps": [{"id": "a", "tool": "agent", "args": {"goal": "\ud83d\ude00"}}]}`, "result: [&a {x: 1}, {<<: *a}]"} {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		p, err := Parse(source, 1<<16)
		if err != nil {
			return
		}
		Check(p, testScope()).Locate(source)
		if again, err := Decode(must(json.Marshal(p))); err != nil || !cmp.Equal(p, again) {
			t.Errorf("%v\n%s", err, cmp.Diff(p, again))
		}
	})
}
