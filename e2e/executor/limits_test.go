package executor_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"errand/agent/model"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

// chain is a plan in which each step adds one to the step before.
func chain(n int) object {
	steps := []object{{"id": "s1", "tool": "calculator", "args": object{"expression": "1"}}}
	for i := 2; i <= n; i++ {
		steps = append(steps, object{"id": fmt.Sprint("s", i), "tool": "calculator", "args": object{"expression": fmt.Sprintf("${{ s%d.value }} + 1", i-1)}})
	}
	return object{"steps": steps, "result": fmt.Sprintf("${{ s%d.value }}", n)}
}

func TestLimitsOfSize(t *testing.T) {
	if harness.Clustered() {
		t.Skip("3,000 calls take minutes on Temporal's development server")
	}
	s, web := start(t, "--max-value=64KB")
	same(t, "the answer of the longest plan", s.Submit(object{"plan": chain(2000), "approve": true}).Wait().Answer, "2000")
	s.Call("POST /api/tasks", object{"plan": chain(2001)}).Want(http.StatusUnprocessableEntity, "2000")
	s.Call("POST /api/tasks", object{"goal": strings.Repeat("x", 4<<20)}).Want(http.StatusRequestEntityTooLarge)

	each := func(items int, step string) *harness.Task {
		return s.Submit(object{"approve": true, "inputs": object{"list": make([]int, items), "text": strings.Repeat("x", 40<<10)},
			"plan": s.Plan(web.in(`steps: [{id: a, on_error: fail, ` + step + `}]`))}).Wait()
	}
	const sum = `tool: calculator, args: {expression: "1"}, for_each: "${{ inputs.list }}"`
	same(t, "items done", each(1000, sum).Is("succeeded").Step("a").Items.Done, 1000)
	says(t, each(1001, sum).Is("failed").Error, "1001 items", "--max-items")
	says(t, each(0, `tool: file_write, args: {path: a, content: "${{ inputs.text + inputs.text }}"}`).Is("failed").Error, "limit", "--max-value")
	says(t, each(1000, `tool: calculator, args: {expression: "${{ size(inputs.list.filter(a, inputs.list.all(b, inputs.list.all(c, true)))) }}"}`).Is("failed").Error, "operations")

	s.Write("big", strings.Repeat("x", 65<<10))
	says(t, each(0, `tool: file_read, args: {path: big}`).Is("failed").Error, "limit")
	s.Write("big", strings.Repeat("x", 40<<10))
	says(t, each(2, `tool: file_read, args: {path: big}, for_each: "${{ inputs.list }}"`).Is("failed").Error, "together", "--max-value")
}

func TestLimitOfTime(t *testing.T) {
	s, web := start(t, "--max-time=1s")
	plan := s.Plan(web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/hold/a}}]`))
	waiting := s.Submit(object{"plan": s.Plan(`steps: [{id: a, tool: calculator, args: {expression: "1"}}]`)}).Wait()
	lowered := s.Submit(object{"plan": plan, "approve": true, "limits": object{"time": "200ms"}})
	raised := s.Submit(object{"plan": plan, "approve": true, "limits": object{"time": "1h"}})
	says(t, lowered.Wait().Is("failed").Error, "time limit of 200ms")
	says(t, raised.Wait().Is("failed").Error, "time limit of 1s")
	same(t, "a task that waited for longer than the limit", waiting.Decide("plan", "approve").Step("a").Attempts, 1)
}

func TestLimitsOfAModel(t *testing.T) {
	m := modeltest.New(t)
	s, _ := start(t, harness.Model(m, "--max-revisions=1")...)

	look := modeltest.Call("calculator", object{"expression": "1"})
	look.Usage = model.Usage{Input: 900, Output: 100}
	m.Queue(look)
	says(t, s.Submit(object{"goal": "Add", "limits": object{"tokens": 1000}}).Wait().Is("failed").Error, "limit of 1000 tokens")

	m.Queue(modeltest.Call("propose_plan", chain(51)), modeltest.Text("It is too long."))
	same(t, "changed", s.Ask("Count").Is("succeeded").Changed, false)
	says(t, m.Requests()[2].Last().Text, "51", "50")

	for _, id := range []string{"a", "b"} {
		m.Queue(modeltest.Call("propose_plan", s.Plan(`steps: [{id: `+id+`, tool: calculator, args: {expression: 1/0}}]`)))
	}
	says(t, s.Submit(object{"goal": "Divide", "approve": true}).Wait().Is("failed").Error, "limit of 1 revisions")
}
