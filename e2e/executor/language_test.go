package executor_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"errand/internal/testenv"
)

func TestAllProblemsComeAtOnce(t *testing.T) {
	s, web := start(t)
	s.Call("POST /api/tasks", object{"approve": true, "plan": s.Plan(web.in(`
steps:
  - {id: first, tool: http_request, args: {method: POST, url: SITE/sent}}
  - {id: misspelt, tool: calculator, args: {expression: "${{ first.staus }}"}}
  - {id: unknown, tool: web_fech}
  - {id: extra, tool: file_write, args: {path: a.md, contents: x}}
  - {id: early, tool: calculator, args: {expression: "${{ late.value }}"}}
  - {id: late, tool: calculator, args: {expression: "1"}, timeout: soon, on_error: ignore}
  - {id: method, tool: http_request, args: {method: PSOT, url: SITE/sent}}
result: ${{ nowhere.text }}`))}).Want(http.StatusUnprocessableEntity,
		`"step":"misspelt","field":"args.expression"`, "status", `"step":"unknown","field":"tool"`, "web_fetch", `"step":"extra","field":"args.contents"`,
		`"step":"early"`, `"step":"late","field":"timeout"`, `"step":"late","field":"on_error"`, `"step":"method"`, `"field":"result"`)
	web.saw()
	s.Call("GET /api/tasks", nil).Want(http.StatusOK, `"items":[]`)
}

func TestMisspeltKeysHideNoOtherProblem(t *testing.T) {
	s, _ := start(t)
	const faulty = `"plan": {"steps": [
		{"id": "a", "tool": "calculator", "args": {"expression": "1"}, "retrys": 1},
		{"id": "b", "tool": "calculator", "args": {"expression": "${{ a.valeu }}"}}]}}`
	sound := object{"plan": s.Plan(`steps: [{id: a, tool: file_list}]`)}
	waiting, routine := s.Submit(sound).Wait(), s.Call("POST /api/routines", sound).Want(http.StatusCreated).Field("id")
	for route, start := range map[string]string{
		"POST /api/tasks": "{", "POST /api/plans/check": "{", "POST /api/routines": "{", "PATCH /api/routines/" + routine: "{",
		"POST /api/decisions/" + waiting.Decision("plan").ID: `{"choice": "edit", `,
	} {
		s.Call(route, start+faulty).Want(http.StatusUnprocessableEntity, "retrys", "valeu")
	}
	s.Call("GET /api/routines", nil).Want(http.StatusOK).Lacks("calculator")
	steps(t, waiting.Approve(), "a=succeeded")
}

func TestArgumentsAreValidatedAgainOnceResolved(t *testing.T) {
	s, web := start(t)
	task := s.Run(web.in(`
steps:
  - {id: got, tool: http_request, args: {url: SITE/a}}
  - {id: missing, tool: calculator, args: {expression: "${{ got.json.total }}"}, on_error: skip}
  - {id: send, tool: http_request, args: {method: POST, url: SITE/b, headers: "${{ got.json.path }}"}, on_error: fail}`)).Is("failed")
	says(t, task.Step("missing").Error, "total", "path")
	says(t, task.Step("send").Error, "bad arguments", "headers")
	web.saw("GET /a")
}

func TestReferencesConditionsAndItems(t *testing.T) {
	s, web := start(t)
	task := s.Submit(object{"approve": true, "inputs": object{"text": "${{ now }} $(id)"}, "plan": s.Plan(web.in(`
inputs: {text: {}, n: {default: 7}}
steps:
  - {id: half, tool: calculator, args: {expression: "${{ inputs.n }} / 2"}}
  - {id: big, tool: calculator, if: "${{ half.value > 10 }}", args: {expression: "1"}}
  - {id: after, tool: calculator, args: {expression: "${{ big.value }}"}}
  - id: pages
    tool: http_request
    for_each: [a, status/404, odd, b, c]
    max_items: 4
    if: ${{ item != 'odd' }}
    args: {url: "SITE/${{ item }}"}
    on_error: skip
  - id: send
    tool: http_request
    args: {method: POST, url: SITE/out, body: {half: "${{ half.value }}", text: "${{ inputs.text }}", big: "${{ default(big.value, 0) }}"}}
result: ${{ pages.map(p, p.item + '=' + p.json.path).join(' ') }} ${{ 0.1 + 0.2 }} ${{ today == date(now) }}`))}).Wait().Is("succeeded")
	steps(t, task, "half=succeeded big=skipped after=skipped pages=succeeded send=succeeded")
	same(t, "the answer", task.Answer, "a=/a b=/b 0.3 true")
	says(t, task.Step("after").Reason, "big")
	says(t, task.Step("pages").Reason, "1 of 5 items left out", "1 of 5 items skipped", "1 of 5 items failed", "404")
	web.mu.Lock()
	defer web.mu.Unlock()
	same(t, "what was sent", web.log[3:], []string{`POST /out {"big":0,"half":3.5,"text":"${{ now }} $(id)"}`})
}

func TestPreviousPlan(t *testing.T) {
	s, _ := start(t)
	first := s.Run(`steps: [{id: a, tool: calculator, args: {expression: 6 * 7}}]`)
	s.Restart()
	second := s.Submit(object{"approve": true, "conversation": first.Conversation, "plan": s.Plan(`
steps: [{id: a, tool: calculator, args: {expression: "${{ previous.a.value }} + 1"}}]
result: ${{ a.value }}`)}).Wait()
	same(t, "the answer", second.Answer, "43")
}

// Each row of the manual's table of examples is run as a plan's result.
func TestTheManualsExamples(t *testing.T) {
	s, _ := start(t)
	manual := string(must(os.ReadFile(filepath.Join(testenv.Root(), "docs", "plans.md"))))
	_, table, _ := strings.Cut(manual, "### Examples")
	table, _, _ = strings.Cut(table, "\n#")
	rows := regexp.MustCompile("(?m)^\\| `(.+)` \\| `(.+)` \\|$").FindAllStringSubmatch(table, -1)
	if len(rows) == 0 {
		t.Fatal("the manual has no examples")
	}
	for _, row := range rows {
		task := s.Submit(object{"approve": true, "plan": object{
			"steps": []object{{"id": "a", "tool": "calculator", "args": object{"expression": "1"}}}, "result": "${{ " + row[1] + " }}",
		}}).Wait()
		same(t, row[1], task.Answer+task.Error, row[2])
	}
}
