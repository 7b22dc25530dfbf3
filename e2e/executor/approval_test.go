package executor_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

func postTo(s *harness.Server, web *site, path string) any {
	return s.Plan(web.in(`steps: [{id: send, tool: http_request, args: {method: POST, url: SITE/` + path + `}}]`))
}

func TestAnInputOfTheWrongTypeIsNamedOnce(t *testing.T) {
	s, _ := start(t)
	plan := s.Plan(`{inputs: {n: {type: number}, other: {}}, steps: [{id: a, tool: calculator, args: {expression: "${{ inputs.n }}"}}]}`)
	var refusal struct{ Errors []struct{ Field string } }
	s.Call("POST /api/tasks", object{"plan": plan, "inputs": object{"n": "many"}}).Want(http.StatusUnprocessableEntity).Into(&refusal)
	same(t, "faults", fmt.Sprint(refusal.Errors), "[{inputs.n} {inputs.other}]")
}

func TestAChoiceThatNeedsAModelLeavesTheDecisionOpenWithoutOne(t *testing.T) {
	s, _ := start(t)
	task := s.Submit(object{"plan": s.Plan(`steps: [{id: a, tool: file_read, args: {path: missing.txt}}]`)}).Wait()
	refused := func(kind, choice string) {
		t.Helper()
		s.Call("POST /api/decisions/"+task.Decision(kind).ID, object{"choice": choice, "text": "read another"}).
			Want(http.StatusUnprocessableEntity, "no model is set")
	}
	refused("plan", "revise")
	task = task.Approve()
	refused("failure", "replan")
	task.Decide("failure", "skip").Wait().Is("succeeded")
}

func TestWhatRunsIsWhatWasApproved(t *testing.T) {
	model := modeltest.New(t)
	s, web := start(t, harness.Model(model)...)
	task := s.Submit(object{"plan": postTo(s, web, "supplied")}).Wait()
	first := task.Decision("plan")

	s.Call("POST /api/decisions/"+first.ID, object{"choice": "edit", "plan": s.Plan(`steps: [{id: a, tool: nothing}]`)}).Want(http.StatusUnprocessableEntity)
	s.Call("POST /api/decisions/"+first.ID, object{"choice": "approve", "plan": postTo(s, web, "smuggled")}).Want(http.StatusUnprocessableEntity)
	edited := task.Decide("plan", "edit", object{"plan": postTo(s, web, "edited")}).Decision("plan")

	model.Queue(modeltest.Call("propose_plan", postTo(s, web, "revised")), modeltest.Text("Sent."))
	revised := task.Decide("plan", "revise", object{"text": "use the other address"}).Wait().Decision("plan")
	says(t, model.Requests()[0].Text(), "use the other address", "/edited")
	if first.PlanHash == edited.PlanHash || edited.PlanHash == revised.PlanHash {
		t.Error("two plans have one hash")
	}

	s.Restart()
	for _, stale := range []string{first.ID, edited.ID} {
		s.Call("POST /api/decisions/"+stale, object{"choice": "approve"}).Want(http.StatusConflict)
	}
	web.saw()
	task.Approve().Is("succeeded")
	same(t, "the approved hash", task.Follow().Until("plan.approved").PlanHash, revised.PlanHash)
	web.saw("POST /revised")
}

func TestTheFirstAnswerCounts(t *testing.T) {
	s, web := start(t)
	task := s.Submit(object{"plan": postTo(s, web, "pay")}).Wait()
	route, statuses := "POST /api/decisions/"+task.Decision("plan").ID, make(chan int, 20)
	var wg sync.WaitGroup
	for range cap(statuses) {
		wg.Go(func() { statuses <- must(s.Try(route, object{"choice": "approve"})).Status })
	}
	wg.Wait()
	close(statuses)
	counts := map[int]int{}
	for status := range statuses {
		counts[status]++
	}
	same(t, "the replies", counts, map[int]int{http.StatusOK: 1, http.StatusConflict: 19})
	task.Wait().Is("succeeded")
	web.saw("POST /pay")
}

func TestAnApprovalOutlivesAKill(t *testing.T) {
	s, web := start(t)
	task := s.Submit(object{"plan": s.Plan(web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/hold/a}}]`))}).Wait().Decide("plan", "approve")
	web.next()
	s.Restart()
	web.next().reply(http.StatusOK)
	task.Wait().Is("succeeded")
}

func TestConfirmAndWithin(t *testing.T) {
	s, _ := start(t)
	task := s.Run(`
steps:
  - {id: each, tool: file_write, for_each: [notes/a.md, notes/../b.md], within: [notes/*], args: {path: "${{ item }}", content: x}}
  - {id: sure, tool: file_write, confirm: true, args: {path: c.md, content: "${{ size(each) }} files"}}`)
	says(t, task.Decision("permission").Stops[0].Message, "b.md")
	says(t, string(task.Decide("permission", "allow").Wait().Decision("permission").Args), "2 files")
	steps(t, task.Decide("permission", "deny").Wait().Is("failed"), "each=succeeded sure=failed")
	if _, written := s.Read("c.md"); written {
		t.Error("a denied step ran")
	}
}
