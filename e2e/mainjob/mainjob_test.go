// Package mainjob tests the way of a request, from asking to the answer.
package mainjob

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

type object = harness.Object

func TestFromRequestToAnswerAcrossARestart(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t,
		modeltest.Call("file_list", object{}).Thinking("First a look."),
		modeltest.Call("propose_plan", `{"steps": [{"id": "w", "title": "Write it", "tool": "file_write", "args": {"path": "test.txt", "content": "Hello"}}]}`),
		modeltest.Text("I made **test.txt**."))
	s := harness.Start(t, harness.Model(model)...)

	task := s.Ask("Create a test.txt file with Hello").Is(machine.Waiting)
	if writes := task.Decision("plan").Writes; len(writes) != 1 || writes[0].Text != "writes test.txt" {
		t.Errorf("the decision says that it writes %v", writes)
	}
	s.Restart()
	if _, exists := s.Read("test.txt"); exists {
		t.Fatal("the file was written before approval")
	}
	task.Approve().Is(machine.Succeeded)
	if text, _ := s.Read("test.txt"); text != "Hello" || task.AnswerHTML != "<p>I made <strong>test.txt</strong>.</p>\n" {
		t.Errorf("the file holds %q, and the answer is %q", text, task.AnswerHTML)
	}
	s.Call("GET /api/conversations", nil).Want(http.StatusOK, "Create a test.txt file")

	stream := task.Follow()
	for _, kind := range []string{
		"task.created", "thought.delta", "model.finished", "look.finished", "plan.proposed", "decision.opened", "decision.closed",
		"step.started", "step.finished", "answer.delta", "task.finished",
	} {
		stream.Until(kind)
	}
	for i, e := range stream.All() {
		if e.ID != strconv.Itoa(i+1) || e.Seq != i+1 {
			t.Errorf("event %d has the id %s: %s", i+1, e.ID, e.Data)
		}
	}
}

func TestGreetingAndRejection(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t, modeltest.Text("Hello!"),
		modeltest.Call("propose_plan", `{"steps": [{"id": "w", "tool": "file_write", "args": {"path": "a.txt", "content": "a"}}]}`))
	s := harness.Start(t, harness.Model(model)...)

	if task := s.Ask("Hi").Is(machine.Succeeded); task.Answer != "Hello!" || task.Plan != nil {
		t.Errorf("a greeting gave %s", task)
	}
	task := s.Ask("Write a.txt")
	s.Call("GET /api/tasks", nil).Want(http.StatusOK, `"plan":null,"plan_hash":""`, `"step":""`)
	task.Decide("plan", "reject").Is(machine.Cancelled)
	if _, exists := s.Read("a.txt"); exists {
		t.Error("a rejected plan ran")
	}
}

func TestChainWithARetryAndThenADenial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(testenv.Data(t, "pages/mozilla-hacks-fetch.html"))
	if err != nil {
		t.Fatal(err)
	}
	var hits atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if hits.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = w.Write(page)
	}))
	defer site.Close()
	s := harness.Start(t, harness.Allow(site.URL))
	chain := s.Plan(`
steps:
  - {id: page, tool: web_fetch, args: {url: "` + site.URL + `"}}
  - {id: loud, tool: shell, args: {command: tr a-z A-Z, stdin: "${{ page.title }}", read_only: true}}
  - {id: event, tool: calendar_create, on_error: fail, args: {summary: "${{ loud.stdout }}", start: "2030-01-02T10:00", end: "2030-01-02T11:00"}}`)
	calendar := func() string {
		return string(s.Run(`steps: [{id: all, tool: calendar_list, args: {from: "2030-01-01", to: "2030-01-03"}}]`).Output("all").Body)
	}

	task := s.Submit(object{"plan": chain})
	stream := task.Follow()
	stream.Until("decision.opened")
	task.Wait().Decide("plan", "approve")
	if retry := stream.Until("step.retrying"); !strings.Contains(retry.Error, "503") {
		t.Errorf("the retry is for %s", retry.Data)
	}
	stream.All()
	steps := slices.DeleteFunc(stream.Types(), func(kind string) bool { return !strings.HasPrefix(kind, "step.") })
	want := []string{
		"step.started page", "step.retrying page", "step.started page", "step.finished page",
		"step.started loud", "step.output loud", "step.finished loud", "step.started event", "step.finished event",
	}
	if task.Wait().Is(machine.Succeeded); !slices.Equal(slices.Compact(steps), want) {
		t.Errorf("the steps went %v", steps)
	}

	rule := s.Call("POST /api/rules", object{"subject": "user:admin", "workspace": "*", "action": "calendar_create", "resource": "*", "effect": "deny"}).Want(http.StatusCreated).Field("id")
	denied := s.Submit(object{"plan": chain})
	if warned := denied.Decision("plan").Denied; len(warned) != 1 || warned[0].Step != "event" {
		t.Errorf("before approval, the plan warned of %v", warned)
	}
	stream = denied.Follow()
	denied.Approve().Is(machine.Failed)
	for _, step := range []string{"page", "loud", "event"} {
		e := stream.Until("step.finished")
		if refused := e.Status == machine.Failed && strings.Contains(e.Error, rule); e.Step != step || refused != (step == "event") {
			t.Errorf("step %s ended as %s", step, e.Data)
		}
	}
	if events := calendar(); strings.Count(events, "THIS API IS SO FETCHING!") != 1 {
		t.Errorf("the calendar holds %s", events)
	}
}

func TestBadInputIsNamedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	for body, want := range map[string]struct {
		status int
		text   string
	}{
		`{"goal": `:                 {400, "JSON"},
		`{}`:                        {422, "needs a goal or a plan"},
		`{"gaol": "x"}`:             {422, "gaol"},
		`{"goal": "x", "plan": []}`: {422, "plan"},
		`{"goal": "x", "limits": {"time": "soon"}}`:                                                                                            {422, "such as 30s"},
		`{"goal": "x", "conversation": "none"}`:                                                                                                {404, "conversation none"},
		`{"plan": {"steps": [{"id": "a", "tool": "teleport"}]}}`:                                                                               {422, `"step":"a","field":"tool"`},
		`{"plan": {"steps": [{"id": "a", "tool": "file_read", "args": {"path": "../../etc"}}]}}`:                                               {422, "workspace"},
		`{"plan": {"steps": [{"id": "a", "tool": "calculator", "args": {"expression": "${{ b.value }}"}}, {"id": "b", "tool": "file_list"}]}}`: {422, "later"},
	} {
		s.Call("POST /api/tasks", body).Want(want.status, want.text)
	}
	s.With("").Call("GET /api/tasks", nil).Want(http.StatusUnauthorized)
	s.Call("GET /api/tasks", nil).Want(http.StatusOK, `"items":[]`)
}

func TestAModelThatCannotBeUsedIsNamed(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	fails := func(cause string) {
		t.Helper()
		if task := s.Ask("Hi").Is(machine.Failed); !strings.Contains(task.Error, cause) {
			t.Errorf("the error does not say %q: %s", cause, task.Error)
		}
	}
	fails("no model is set")

	model := modeltest.Func(t, func(modeltest.Request) modeltest.Reply { return modeltest.Error(401, "Incorrect API key") })
	settings := object{"model": modeltest.Model, "model_url": model.URL, "model_key": "sk-wrong"}
	s.Call("POST /api/settings/test", settings).Want(http.StatusOK, `"ok":false`, "Incorrect API key")
	s.Call("PUT /api/settings", settings).Want(http.StatusOK, `"has_key":true`).Lacks("sk-wrong")
	fails("Incorrect API key")

	down := httptest.NewServer(nil)
	down.Close()
	s.Call("PUT /api/settings", object{"model": modeltest.Model, "model_url": down.URL}).Want(http.StatusOK, `"has_key":false`)
	fails(strings.TrimPrefix(down.URL, "http://"))
}
