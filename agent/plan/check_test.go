package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"errand/tools"
	"errand/tools/calculator"
)

type (
	searchIn struct {
		Query string `json:"query" jsonschema:"what to look for"`
		Limit int    `json:"limit,omitempty"`
		Sort  string `json:"sort,omitempty"`
	}
	searchOut struct {
		Results []struct {
			URL  string `json:"url"`
			Rank int    `json:"rank"`
		} `json:"results"`
		JSON any `json:"json"`
	}
	shellIn struct {
		Command string            `json:"command"`
		Env     map[string]string `json:"env,omitempty"`
		Quiet   bool              `json:"quiet,omitempty"`
		Codes   []int             `json:"codes,omitempty"`
		Moves   []struct {
			From string `json:"from"`
			Note string `json:"note,omitempty"`
		} `json:"moves,omitempty"`
	}
)

var testTools = map[string]*tools.Tool{
	"calculator": calculator.Tool,
	"search": tools.Define(tools.Spec[searchIn, searchOut]{Info: tools.Info{Name: "search"}, Refine: func(s *jsonschema.Schema) {
		s.Properties["sort"].Enum, s.Properties["limit"].Maximum = []any{"new", "best"}, new(50.0)
	}}),
	"shell": tools.Define(tools.Spec[shellIn, map[string]any]{Info: tools.Info{Name: "shell", Data: []string{"env"}}}),
	"agent": tools.Define(tools.Spec[map[string]any, any]{Info: tools.Info{Name: "agent"}, Input: &jsonschema.Schema{
		Type: typeObject, Properties: map[string]*jsonschema.Schema{"goal": {Type: typeText}},
	}}),
}

func testScope() Scope {
	return Scope{
		Tool: func(name string) *tools.Tool { return testTools[name] }, ToolNames: func() []string { return keysOf(testTools) },
		Finished: []Step{{ID: "done", Tool: "calculator"}}, Previous: []Step{{ID: "old", Tool: "search"}},
		Inputs: map[string]any{"city": "Ghent"}, MaxSteps: 2000, MaxItems: 3,
	}
}

func checked(source string) Problems { return Check(must(Parse([]byte(source), 1<<20)), testScope()) }

const firstSteps = `
steps:
  - {id: found, tool: search, args: {query: x}}
  - {id: each, tool: calculator, for_each: "${{ found.results }}", args: {expression: "${{ item.rank }}"}}
`

func expectProblem(t *testing.T, source string, problems Problems, want string) {
	t.Helper()
	where, message, _ := strings.Cut(want, ": ")
	if len(problems) != 1 || strings.TrimSpace(problems[0].Step+" "+problems[0].Field) != where || !strings.Contains(problems[0].Message, message) {
		t.Errorf("%s\n got %v\nwant %s", source, problems, want)
	}
}

func TestCheckSteps(t *testing.T) {
	const ok = "id: s, tool: agent, "
	for step, want := range map[string]string{
		`tool: agent`: "#3 id: such as agent", `id: my-step, tool: agent`: "my-step id: use my_step", `id: 1, tool: agent`: "1 id: use step_1",
		`id: item, tool: agent`: "item id: use step_item", `id: found, tool: agent`: "#3 id: use found_2", `id: done, tool: agent`: "done id: already run",
		`id: s, tool: serch`: "s tool: did you mean search?", `id: s, tool: search`: "s args.query: is required; give text (what to look for)",
		ok + `args: {gaol: x}`: "s args.gaol: use one of: goal", ok + `args: {on_error: skip}`: "s args.on_error: beside args",
		`id: s, tool: search, args: {query: x, limit: "5"}`:                     `s args.limit: must be a whole number, not the text "5"`,
		`id: s, tool: search, args: {query: x, limit: 1.5}`:                     `s args.limit: whole number`,
		`id: s, tool: search, args: {query: "${{ now }}", limit: 51}`:           `s args.limit: maximum`,
		`id: s, tool: search, args: {query: "${{ now }}", sort: bets}`:          `s args.sort: did you mean best?`,
		`id: s, tool: search, args: {query: x, limit: "${{ done.value }} "}`:    `s args.limit: nothing else is in the string`,
		`id: s, tool: search, args: {query: "${{ done }}"}`:                     `s args.query: name one of its fields: value`,
		`id: s, tool: shell, args: {command: "echo ${{ now }}"}`:                `s args.command: pass data through env`,
		`id: s, tool: shell, args: {command: x, env: {"${{ now }}": x}}`:        `s args.env.${{ now }}: key`,
		`id: s, tool: shell, args: {command: x, env: "${{ found.json }}"}`:      `s args.env: write each name`,
		`id: s, tool: shell, args: {command: x, moves: [{from: a}, {note: b}]}`: `s args.moves[1].from: required`,
		ok + `if: done.value > 1`:                                               `s if: "${{ done.value > 1 }}"`, ok + `if: "${{ done.value }} > 1"`: `s if: "${{ done.value > 1 }}"`,
		ok + `if: "${{ found.results }}"`: "s if: size(x) > 0", ok + `if: 1`: "s if: true or false", ok + `if: "${{ item }}"`: "s if: for_each",
		ok + `for_each: found.results`: `s for_each: "${{ found.results }}"`, ok + `for_each: "${{ found }}"`: "s for_each: json, results",
		ok + `for_each: "${{ item }}"`: "s for_each: names the list", ok + `for_each: [1, 2, 3, 4]`: "s for_each: limit is 3",
		ok + `for_each: [{a: 1}, {b: 2}], if: "${{ item.c }}"`: "s if: a, b", ok + `for_each: [1], max_items: 4`: "s max_items: limit",
		ok + `max_items: 1`: "s max_items: without for_each", ok + `timeout: 30`: "s timeout: 30s", ok + `timeout: -1s`: "s timeout: above zero",
		ok + `retries: 99`: "s retries: 0 to 20", ok + `on_error: skp`: "s on_error: did you mean skip?",
		ok + `within: ["a/**"]`: "s within[0]: a colon", ok + `within: "shell:"`: "s within[0]: not a glob", ok + `within: ["${{ now }}"]`: "s within[0]: reference",
		ok + `args: {goal: "${{ s.x }}"}`: "s args.goal: itself", ok + `args: {goal: "${{ z.x }}"}}` + "\n  - {id: z, tool: agent": "s args.goal: comes later",
	} {
		expectProblem(t, step, checked(firstSteps+"  - {"+step+"}"), want)
	}
}

func TestCheckReferences(t *testing.T) {
	for source, want := range map[string]string{
		`fond.results`: "did you mean found?", `steps.found`: "id alone", `old.results`: "previous.old", `previous.olde`: "use one of: old", `previous`: "previous.ID",
		`found.result`: "did you mean results?", `found.results[0].link`: "rank, url", `found.results.url`: "is a list", `found[0]`: "not a list",
		`done.val`: "value", `previous.old.result`: "results", `inputs.town`: "city", `default(found.result, 1)`: "results",
		`each.value`: "is a list", `each[0].valu`: "item, value", `each[0].item.link`: "rank, url", `today.year`: "today is text",
		`found.results.filter(r, r.rank > 1).sortBy(r, r.url).slice(0, 2).map(r, {'u': r}).map(r, r.u.link)`: "rank, url",
		`found.results.filter(r, r.url)`: "needs a condition", `found.map(r, r)`: "needs a list", `default(found.results, [])[0].link`: "rank, url",
		`today + 1`: "addDays", `today * 2`: "must be a number", `done.value == '1'`: "cannot compare", `join(found)`: "must be a list",
		`found.json.any[0].thing + found.json.other`: "", `each.map(e, e.value + e.item.rank).sum()`: "", `default(inputs.town, inputs.city)`: "",
		`default(previous.nope, 1)`: "", `found.json == null`: "", `(true ? found : done).value`: "", `previous[inputs.city].x`: "",
	} {
		problems := checked(firstSteps + `result: "${{ ` + source + ` }}"`)
		if want != "" {
			expectProblem(t, source, problems, "result: "+want)
		} else if problems != nil {
			t.Errorf("%s: %v", source, problems)
		}
	}
}

func TestCheckPlanFields(t *testing.T) {
	for field, want := range map[string]string{
		`schedule: every day`: "schedule: five fields", `schedule: 61 * * * *`: "schedule: 61", `schedule: 0 0 30 2 *`: "schedule: never",
		`inputs: {a: {type: text}}`: "inputs.a.type: string", `inputs: {a: {type: number, default: x}}`: "inputs.a.default: must be a number",
		`inputs: {city: {type: number}}`: "inputs.city: must be a number", "inputs: {a: }\nschedule: 0 8 * * MON": "inputs.a: default",
		`inputs: {a: {default: "${{ today }}"}}`: "inputs.a.default: reference",
	} {
		expectProblem(t, field, checked(firstSteps+field), want)
	}
	expectProblem(t, "no steps", Check(&Plan{}, Scope{}), "steps: at least one")
	expectProblem(t, "too many", Check(&Plan{Steps: make([]Step, 2001)}, testScope()), "steps: limit is 2000")
	if n := len(Check(&Plan{Steps: make([]Step, 2000)}, testScope())); n != maxProblems+1 {
		t.Errorf("got %d problems", n)
	}
}

func TestCheckAccepts(t *testing.T) {
	if problems := checked(firstSteps + `
  - {id: size, tool: shell, args: {command: "echo ${{ '${{' }}", env: {N: "${{ done.value }}", M: 1}}, if: false, retries: 0, timeout: 1m}
  - id: folded
    tool: agent
    if: >
      ${{ done.value > 1
      && done.value < 5 }}
  - {id: b, tool: agent, for_each: [a, 1], if: "${{ item == 1 }}", within: ["shell:[a/**"], args: {goal: "${{ size(size.any) }}"}}
schedule: 0 0 29 2 *`); problems != nil {
		t.Error(problems)
	}
}

func TestFillInputs(t *testing.T) {
	p := must(Parse([]byte(`inputs: {a: {default: 1}, b: {type: string}, c: {default: 3}}`), 1000))
	got, problems := p.FillInputs(decoded(`{"b": 2, "c": 4, "d": 5}`).(map[string]any))
	if problems != nil || encode(got) != `{"a":1,"b":"2","c":4,"d":5}` {
		t.Errorf("got %v, %v", got, problems)
	}
	_, problems = p.FillInputs(nil)
	expectProblem(t, "nothing supplied", problems, "inputs.b: supply a value")
}

func TestSketch(t *testing.T) {
	args := decoded(`{"command": "a ${{ x }}${{ '${{' }}", "env": {"A": "${{ x }}", "B": 1}, "quiet": "${{ x }}", "codes": "${{ x }}", "moves": "${{ x }}"}`)
	want := decoded(strings.ReplaceAll(`{"command": "a ?${{", "env": {"A": "?", "B": "1"}, "quiet": false, "codes": [0], "moves": [{"from": "?"}]}`, "?", tools.Unknown))
	if diff := cmp.Diff(want, any(Sketch(args.(map[string]any), testTools["shell"].Input))); diff != "" {
		t.Error(diff)
	}
}

func TestConformLeavesOutputsAlone(t *testing.T) {
	output := decoded(`{"A": 1.10, "B": true}`)
	args := map[string]any{"command": 7.0, "env": output, "codes": decoded(`[1]`)}
	Conform(args, testTools["shell"].Input)
	if got := encode([]any{args, output}); got != `[{"codes":[1],"command":"7","env":{"A":"1.10","B":"true"}},{"A":1.10,"B":true}]` {
		t.Error(got)
	}
}

func TestCheckGrowsLinearly(t *testing.T) {
	allocations := func(steps int) float64 {
		p := &Plan{}
		for i := range steps {
			expression := fmt.Sprintf("${{ s%d.value }} + 1", i-1)
			p.Steps = append(p.Steps, Step{ID: fmt.Sprint("s", i), Tool: "calculator", Args: map[string]any{"expression": expression}})
		}
		p.Steps[0].Args["expression"] = "1"
		return testing.AllocsPerRun(1, func() {
			cache().Purge()
			if problems := Check(p, testScope()); problems != nil {
				t.Fatal(problems)
			}
		})
	}
	if small, large := allocations(200), allocations(2000); large > 11*small {
		t.Errorf("200 steps allocate %v times, and 2,000 steps %v", small, large)
	}
}
