package backlog

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

const (
	greeting = `{inputs: {who: {type: string}}, steps: [{id: w, tool: file_write, args: {path: hello.txt, content: "Hello ${{ inputs.who }}"}}]}`
	// leapDay keeps the real clock from starting a run during a test.
	leapDay = "17 3 29 2 *"
)

func addRoutine(c *harness.Client, plan string, fields object) (path string) {
	c.T.Helper()
	fields["plan"] = c.Plan(plan)
	return "/api/routines/" + c.Call("POST /api/routines", fields).Want(http.StatusCreated).Field("id")
}

func runRoutine(c *harness.Client, path string, inputs object) *harness.Task {
	c.T.Helper()
	return c.TaskOf(c.Call("POST "+path+"/run", object{"inputs": inputs}).Want(http.StatusCreated)).Wait()
}

func TestARoutineRunsAgainWithNoModel(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.Model(modeltest.New(t))...) // any call fails the test
	path := addRoutine(s.Client, greeting, object{"name": "Greet", "inputs": object{"who": "Ann"}, "schedule": leapDay})
	for want, inputs := range map[string]object{"Hello Ann": {}, "Hello Bob": {"who": "Bob"}} {
		runRoutine(s.Client, path, inputs).Is(machine.Succeeded)
		if text, _ := s.Read("hello.txt"); text != want {
			t.Errorf("the file holds %q, want %q", text, want)
		}
	}
	s.Call("POST "+path+"/run", object{"inputs": object{"who": []int{1}}}).Want(http.StatusUnprocessableEntity, "inputs.who")
	s.Call("POST "+addRoutine(s.Client, greeting, object{})+"/run", nil).Want(http.StatusUnprocessableEntity, "inputs.who")
	const undeclared = `steps: [{id: a, tool: calculator, args: {expression: "${{ inputs.n }} + 1"}}]`
	path = addRoutine(s.Client, undeclared, object{})
	runRoutine(s.Client, path, object{"n": 2}).Is(machine.Succeeded).Output("a").Want(http.StatusOK, `"value":3`)
	s.Call("POST "+path+"/run", nil).Want(http.StatusUnprocessableEntity, "inputs.n")
	s.Call("PATCH "+path, object{"schedule": leapDay}).Want(http.StatusUnprocessableEntity, "inputs.n")
	for want, fields := range map[string]object{
		"needs a plan": {"name": "Empty"}, "inputs.who": {"plan": s.Plan(greeting), "schedule": leapDay},
		"five fields": {"plan": s.Plan(sum), "schedule": "daily"}, "IANA": {"plan": s.Plan(sum), "timezone": "Mars/Olympus"},
	} {
		s.Call("POST /api/routines", fields).Want(http.StatusUnprocessableEntity, want)
	}
}

func TestListEditPauseAndDelete(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	path, limited, bob := addRoutine(s.Client, sum, object{"name": "Sum"}), s.AddToken("admin", "limited", false), s.AddUser("bob", "member")
	s.Call("GET /api/routines", nil).Want(http.StatusOK, "Sum").Lacks("next_run")
	bob.Call("GET /api/routines", nil).Want(http.StatusOK).Lacks("Sum")
	for _, route := range []string{"GET " + path, "PATCH " + path, "DELETE " + path, "POST " + path + "/run"} {
		bob.Call(route, object{}).Want(http.StatusNotFound)
	}
	s.Call("PATCH "+path, object{"schedule": leapDay, "timezone": "Asia/Tokyo"}).Want(http.StatusOK, "T03:17:00+09:00", "in February at 03:17")
	s.Call("PATCH "+path, object{"paused": true, "name": "Off"}).Want(http.StatusOK, "paused by admin", "Off").Lacks("next_run")
	for _, change := range []object{{"paused": false}, {"plan": s.Plan(sum)}, {"inputs": object{}}, {"schedule": ""}} {
		limited.Call("PATCH "+path, change).Want(http.StatusForbidden)
	}
	limited.Call("POST /api/routines", object{"plan": s.Plan(sum)}).Want(http.StatusForbidden)
	s.Call("PATCH "+path, object{"paused": false, "plan": s.Plan(broken)}).Want(http.StatusOK, `"next_run"`)
	run := runRoutine(s.Client, path, object{}).Is(machine.Failed)
	s.Call("DELETE "+path, nil).Want(http.StatusNoContent)
	s.Call("GET "+path, nil).Want(http.StatusNotFound)
	s.Task(run.ID)
}

func TestSavingApprovesThePlanAndNothingMore(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	path := addRoutine(s.Client, `{inputs: {to: {type: string}}, steps: [{id: w, tool: file_write, args: {path: "${{ inputs.to }}", content: x}}]}`, object{})
	run := runRoutine(s.Client, path, object{"to": "any.txt"})
	run.Decision("permission")
	s.Call("POST "+path+"/run", object{"inputs": object{"to": "b.txt"}}).Want(http.StatusConflict, "do not overlap")
	run.Cancel()

	path = addRoutine(s.Client, greeting, object{"inputs": object{"who": "Ann"}})
	s.Call("POST /api/rules", object{"subject": "user:admin", "workspace": "*", "action": "file_write", "resource": "*", "effect": "deny"}).Want(http.StatusCreated)
	runRoutine(s.Client, path, object{}).Is(machine.Failed)
	if _, written := s.Read("hello.txt"); written {
		t.Error("a run passed a rule that was made after its routine")
	}
}

func TestARunAsksWhenAPathHasBecomeALink(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	path := addRoutine(s.Client, greeting, object{"inputs": object{"who": "Ann"}})
	s.Call("PUT /api/workspaces/default/files/diary.txt", object{}).Want(http.StatusCreated)
	if err := os.Symlink("diary.txt", filepath.Join(s.Workspace, "hello.txt")); err != nil {
		t.Fatal(err)
	}
	if writes := runRoutine(s.Client, path, object{}).Decision("plan").Writes; len(writes) != 1 || writes[0].Text != "writes diary.txt" {
		t.Errorf("the decision says %v", writes)
	}
}

func TestAScheduleFromChat(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t, modeltest.Call("propose_plan", `{"summary": "Morning summary", "schedule": "0 7 * * 1-5", "result": "${{ brief.text }}", "steps": [
		{"id": "day", "tool": "calendar_list", "args": {"from": "${{ today }}", "to": "${{ today }}"}},
		{"id": "brief", "tool": "think", "args": {"prompt": "Summarise my day", "input": "${{ day.events }}"}}]}`))
	s := harness.Start(t, harness.Model(model, "--timezone=Europe/Brussels")...)
	task := s.Ask("Every weekday at 7, summarise my day")
	shown := task.Decision("plan").Schedule
	if shown == nil || shown.Words != "every weekday at 07:00" || len(shown.Next) != 3 {
		t.Fatalf("the decision shows %+v", shown)
	}
	for _, run := range shown.Next {
		if day := run.Weekday(); run.Hour() != 7 || day == time.Saturday || day == time.Sunday || run.UTC().Hour() == 7 {
			t.Errorf("one of the runs is at %s", run)
		}
	}
	s.Call("GET /api/routines", nil).Want(http.StatusOK).Lacks("Morning")
	if task.Approve().Is(machine.Succeeded); !strings.Contains(task.Answer, "every weekday at 07:00") || task.Step("brief").Attempts != 0 {
		t.Errorf("approval gave %s", task)
	}
	path := "/api/routines/" + task.ID
	s.Call("PATCH "+path, object{"paused": true}).Want(http.StatusOK, "Morning summary", "Europe/Brussels")
	model.Queue(modeltest.Text("A quiet day."))
	if run := runRoutine(s.Client, path, object{}).Is(machine.Succeeded); run.Answer != "A quiet day." || len(model.Requests()) != 2 {
		t.Errorf("after %d model calls, a run gave %s", len(model.Requests()), run)
	}
}

func TestRepeatedFailurePausesARoutineAndSaysSo(t *testing.T) {
	t.Parallel()
	s, phone := startWithPhone(t, "ntfy")
	path := addRoutine(s.Client, broken, object{"schedule": leapDay})
	for _, counted := range []string{`"failures":1`, `"failures":2`, "failed 3 times in a row"} {
		runRoutine(s.Client, path, object{}).Is(machine.Failed)
		harness.Eventually(t, counted, func() bool { return strings.Contains(string(s.Call("GET "+path, nil).Body), counted) })
	}
	s.Call("GET "+path, nil).Lacks("next_run")
	phone.await(t, "A routine was paused", s.URL+"/#/routines")
}

func TestAStartMakesUpOneMissedRun(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	path := addRoutine(s.Client, sum, object{"schedule": leapDay})
	id := strings.TrimPrefix(path, "/api/routines/")
	s.Kill()
	// As if the server had been down for twenty years.
	db, err := s.OpenStore()
	if err != nil {
		t.Fatal(err)
	}
	r, err := db.Routine(t.Context(), "admin", id)
	next := r.NextRun.Format(time.RFC3339)
	r.NextRun = r.NextRun.AddDate(-20, 0, 0)
	if err := errors.Join(err, db.UpdateRoutine(t.Context(), &r), db.Close()); err != nil {
		t.Fatal(err)
	}
	s.Launch()
	harness.Eventually(t, "the routine to catch up", func() bool { return s.Call("GET "+path, nil).Field("next_run") == next })
	runs := list(s.Client, "routine="+id)
	if len(runs) != 1 {
		t.Fatalf("there were %d runs", len(runs))
	}
	s.Task(runs[0].ID).Wait().Is(machine.Succeeded)
}
