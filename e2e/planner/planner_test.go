// Package planner tests planning, review and the agent step through the real program, with a scripted model.
package planner

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/agent/plan"
	"errand/e2e/harness"
)

type object = harness.Object

// rig is a server and its model.
type rig struct {
	*harness.Server
	model *modeltest.Server
}

func start(t *testing.T, args ...string) rig {
	t.Helper()
	t.Parallel()
	m := modeltest.New(t)
	return rig{harness.Start(t, harness.Model(m, args...)...), m}
}

// propose is a reply with a plan, written as YAML.
func propose(text string) modeltest.Reply {
	written, err := plan.Parse([]byte(text), 1<<20)
	if err != nil {
		panic(err)
	}
	return modeltest.Call(machine.ProposePlan, written)
}

var accept = modeltest.Call(machine.AcceptResult, object{})

// last is the latest request to the model.
func (r rig) last() modeltest.Request {
	requests := r.model.Requests()
	return requests[len(requests)-1]
}

func (r rig) followUp(earlier *harness.Task, goal string) *harness.Task {
	r.T.Helper()
	return r.Submit(object{"goal": goal, "conversation": earlier.Conversation}).Wait()
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %s", part, text[max(len(text)-2500, 0):])
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in: %s", part, text[max(len(text)-2500, 0):])
		}
	}
}

func TestItKnowsTheDateThePlaceAndTheConnections(t *testing.T) {
	r := start(t)
	r.model.Queue(modeltest.Text("Hello"), modeltest.Text("Hello"))
	r.Ask("Hi").Is(machine.Succeeded)
	holds(t, r.last().Text(), "location: not set", "- upload: add an sftp connection")
	lacks(t, r.last().Text(), "upload(", "The user's connections")

	r.Call("PATCH /api/me", object{"timezone": "Pacific/Kiritimati", "location": "Ghent"}).Want(http.StatusOK)
	for name, kind := range map[string]string{"nas": "sftp", "vault": "sftp", "work": "ics"} {
		url := map[string]string{"sftp": "sftp://me@nas.invalid/", "ics": "https://calendar.invalid/s3cret-feed-address.ics"}[kind]
		r.Call("POST /api/connections", object{"name": name, "kind": kind, "url": url, "secret": "s3cret-password", "pin": "SHA256:known"}).Want(http.StatusCreated)
	}
	r.Call("POST /api/rules", object{"subject": "user:admin", "workspace": "*", "action": "upload", "resource": "vault", "effect": "deny"}).Want(http.StatusCreated)
	task := r.Ask("Hi").Is(machine.Succeeded)
	zone, err := time.LoadLocation("Pacific/Kiritimati")
	if err != nil {
		t.Fatal(err)
	}
	began := task.Follow().Until(machine.TaskStarted).Time.In(zone).Format("Monday 2006-01-02 15:04")
	holds(t, r.last().Last().Text, began, "Pacific/Kiritimati", "location: Ghent", "nas (sftp server, nas.invalid", "work (read-only calendar)")
	holds(t, r.last().Messages[0].Text, "upload(path, connection")
	lacks(t, string(r.last().Body), "s3cret", "vault")
}

func TestAnArgumentForAConnectionIsOfferedOnceThereIsOne(t *testing.T) {
	r := start(t)
	r.model.Queue(modeltest.Text("Hi"), modeltest.Text("Hi"))
	r.Ask("Hi").Is(machine.Succeeded)
	lacks(t, string(r.last().Body), "calendar?", "name of an http connection")
	r.Call("POST /api/connections", object{"name": "club", "kind": "ics", "url": "https://example.org/club.ics"}).Want(http.StatusCreated)
	r.Ask("Hi").Is(machine.Succeeded)
	holds(t, r.last().Text(), "calendar_list(from, to, calendar?)")
	lacks(t, r.last().Text(), "name of an http connection")
}

func TestAQuestionWaitsAndItsAnswerIsRemembered(t *testing.T) {
	r := start(t)
	guess := propose(`steps: [{id: w, tool: file_write, args: {path: town.txt, content: Paris}}]`).Calls[0]
	r.model.Queue(modeltest.Call(machine.AskUser, object{"question": "Which town?"}).And(guess.Name, guess.Args), modeltest.Text("Noted."))
	task := r.Ask("What is near me?").Is(machine.Waiting)
	holds(t, task.String(), "Which town?")
	r.Restart()
	if task.Decide("question", "answer", object{"text": "Ghent"}).Wait().Is(machine.Succeeded); task.Plan != nil {
		t.Errorf("a plan that was written before the answer was proposed: %s", task)
	}
	holds(t, r.last().Text(), "Ghent", "before you had seen the result of ask_user")

	r.model.Queue(modeltest.Text("Sure."))
	r.followUp(task, "And tomorrow?").Is(machine.Succeeded)
	holds(t, r.last().Text(), "What is near me?", "Which town?", "Ghent", "Noted.")
}

func TestAFollowUpReusesResultsAndCanUndo(t *testing.T) {
	r := start(t)
	r.Write("bill.txt", "old")
	r.model.Queue(propose(`{steps: [{id: sum, tool: calculator, args: {expression: 6 * 7}}], result: "It is ${{ sum.value }}"}`), accept)
	first := r.Submit(object{"goal": "Work out the bill", "attachments": []string{"bill.txt"}}).Wait().Approve().Is(machine.Succeeded)
	if first.Answer != "It is 42" {
		t.Errorf("the accepted result is %q", first.Answer)
	}

	r.model.Queue(propose(`steps: [{id: save, tool: file_write, args: {path: bill.txt, content: "${{ previous.sum.value }}"}}]`), modeltest.Text("Saved."))
	second := r.followUp(first, "Save that")
	holds(t, r.last().Text(), "Work out the bill", `Attached files: ["bill.txt"]`, "It is 42", "previous.sum: calculator")
	second.Approve().Is(machine.Succeeded)
	if text, _ := r.Read("bill.txt"); text != "42" {
		t.Fatalf("the file holds %q", text)
	}

	r.model.Queue(propose(`steps: [{id: back, tool: restore, args: {task: "`+second.ID+`"}}]`), modeltest.Text("Undone."))
	undo := r.followUp(first, "Undo that").Is(machine.Waiting)
	holds(t, r.last().Last().Text, `changed the files ["bill.txt"]`, `restore and args {"task":"`+second.ID+`"}`)
	undo.Approve().Is(machine.Succeeded)
	if text, _ := r.Read("bill.txt"); text != "old" {
		t.Errorf("after the undo the file holds %q", text)
	}

	r.model.Queue(modeltest.Text("Hello"))
	r.Ask("Another conversation")
	lacks(t, r.last().Text(), "bill")
}

func TestAnInvalidPlanIsRepairedUnseen(t *testing.T) {
	r := start(t)
	r.model.Queue(
		modeltest.Call("file_write", object{"path": "a.txt", "content": "early"}),
		modeltest.Call(machine.ProposePlan, `{"steps": [{"id": "a", "titel": "List", "tool": "file_list"}, {"id": "b", "tool": "teleport"}]}`),
		propose(`steps: [{id: a, tool: write_file}, {id: b, tool: upload, args: {path: a, connection: b}}, {id: c, tool: think, args: {prompt: "${{ d.text }}"}}]`),
		propose(`steps: [{id: a, tool: file_write, max_items: 3, args: {path: a.txt, content: a}}]`))
	task := r.Ask("Write a.txt").Is(machine.Waiting)
	holds(t, r.last().Text(), "file_write needs the user's approval", "titel", `no tool "teleport"`)
	holds(t, r.last().Last().Text, "write_file", "add an sftp connection", "no earlier step d")
	if _, exists := r.Read("a.txt"); exists || task.Revision != 0 || len(task.Steps) != 1 || task.Steps[0].Tool != "file_write" {
		t.Errorf("the file exists: %v, in %s", exists, task)
	}
}

func TestARepairIsToldWhereAFieldIs(t *testing.T) {
	r := start(t)
	r.model.Queue(propose(`
steps: [{id: when, tool: think, args: {prompt: When, schema: {properties: {day: {type: string}}}}}]
result: ${{ when.day }} ${{ when.value.hour }}`), modeltest.Text("Never mind."))
	r.Ask("When?").Is(machine.Succeeded)
	holds(t, r.last().Last().Text, "write when.value.day")
	lacks(t, r.last().Last().Text, `no field "hour"`)
}

func TestAfterTwoFailedRepairsAnAgentIsOffered(t *testing.T) {
	r := start(t)
	broken := propose(`steps: [{id: a, tool: file_write, args: {name: a.txt}}]`)
	r.model.Queue(modeltest.Call(machine.AskUser, object{"question": "Which name?"}), broken, modeltest.Call(machine.ProposePlan, `{"steps": [`), broken)
	task := r.Ask("Write ${{ this }} down").Decide("question", "answer", object{"text": "a.txt"}).Wait().Is(machine.Waiting)
	if step := task.Plan.Steps[0]; len(task.Steps) != 1 || step.Tool != "agent" || plan.Text(step.Args["tools"]) != `["file_write"]` {
		t.Fatalf("the fallback is %s", task)
	}
	r.model.Queue(modeltest.Call("file_write", object{"path": "a.txt", "content": "a"}), completed(true, "Written"), accept)
	task.Approve()
	holds(t, r.last().Last().Text, "Write ${{ this }} down", "Which name?", "a.txt")
	if task.Decide("permission", "allow").Wait().Is(machine.Succeeded); task.Answer != "Written" {
		t.Errorf("the answer is %q", task.Answer)
	}

	vague := propose(`steps: [{id: a, tool: think}, {id: b, tool: save}]`)
	r.model.Queue(vague, vague, vague)
	task = r.Ask("Do it").Is(machine.Waiting)
	holds(t, plan.Text(task.Plan.Steps[0].Args["tools"]), "file_read", "web_fetch")
	holds(t, r.last().Last().Text, "for the request: Do it")
	lacks(t, r.last().Last().Text, "same thing twice")
	r.model.Queue(completed(false, "too vague"), vague, vague, vague)
	holds(t, task.Approve().Is(machine.Failed).Error, "too vague", "could not be replanned")
}

func TestClaimedWorkThatNoStepDidShowsAsNoChange(t *testing.T) {
	r := start(t)
	r.model.Queue(modeltest.Text("I have created a.txt."))
	task := r.Ask("Create a.txt").Is(machine.Succeeded)
	r.Call("GET "+task.Path(), nil).Want(http.StatusOK, `"changed":false`, `"files":[]`, `"steps":[]`)

	r.model.Queue(propose(`steps: [{id: r, tool: file_read, args: {path: none.txt}}]`), accept, modeltest.Text("All done!"))
	task = r.Ask("Copy none.txt").Approve().Is(machine.Failed)
	holds(t, r.last().Last().Text, "step r failed")
	if task.Changed || !strings.Contains(task.Error, "none.txt") {
		t.Errorf("the model's word counted: %s", task)
	}
}

func TestFailuresOfTheModelAreRetriedVisibly(t *testing.T) {
	r := start(t)
	cut := propose(`steps: [{id: w, tool: file_write, args: {path: a.txt, content: a}}]`)
	cut.Cut, cut.Text = true, "Half a"
	r.model.Queue(modeltest.Error(http.StatusTooManyRequests, "slow down"), cut, modeltest.Text("Whole."))
	task := r.Ask("Hi").Is(machine.Succeeded)
	events := task.Follow().All()
	retries := slices.DeleteFunc(slices.Clone(events), func(e harness.Event) bool { return e.Type != "model.retrying" })
	if len(retries) != 2 || *retries[1].DelayMS < *retries[0].DelayMS || task.Answer != "Whole." || task.Plan != nil {
		t.Fatalf("the retries were %v, in %s", retries, task)
	}
	holds(t, retries[0].Error, "slow down")
	if last := events[len(events)-3]; last.Type != machine.AnswerDelta || last.Turn == retries[1].Turn {
		t.Errorf("the whole answer does not replace the half: %s", last.Data)
	}

	hang, hold := modeltest.Hang(modeltest.Text("Let me"))
	r.model.Queue(hang)
	task = r.Submit(object{"goal": "Hi"})
	<-hold.Reached
	task.Cancel().Wait().Is(machine.Cancelled)
	<-hold.Cancelled
}

func TestThePlannerAndATaskCanHaveTheirOwnModels(t *testing.T) {
	r := start(t, "--planner-model", "compatible/wise")
	for _, own := range []string{"", "compatible/own"} {
		r.model.Queue(propose(`steps: [{id: a, tool: think, args: {prompt: Rhyme}}]`), modeltest.Text("Time"), accept)
		r.Submit(object{"goal": "Rhyme", "approve": true, "model": own}).Wait().Is(machine.Succeeded)
	}
	var used []string
	for _, request := range r.model.Requests() {
		used = append(used, request.Model)
	}
	if !slices.Equal(used, []string{"wise", "scripted", "wise", "own", "own", "own"}) {
		t.Errorf("the models were %v", used)
	}
}

func TestThinkGivesAValidValueOrFails(t *testing.T) {
	r := start(t)
	const count = `
steps: [{id: n, tool: think, on_error: fail, args: {prompt: Count, input: abc, schema: {type: object, properties: {n: {type: integer}}, required: [n]}}}]
result: ${{ n.value.n + 1 }}`
	r.model.Queue(modeltest.Text(" "), modeltest.Text(`{"n": "three"}`), modeltest.Text("```json\n{\"n\": 3}\n```"))
	if task := r.Run(count).Is(machine.Succeeded); task.Answer != "4" || r.last().Schema == nil || r.last().Tools != nil {
		t.Errorf("got %s after %s", task, r.last().Body)
	}
	r.model.Queue(modeltest.Text("three"), modeltest.Text(`{}`))
	holds(t, r.Run(count).Is(machine.Failed).Error, "does not fit the schema")

	r.Write("long.txt", strings.Repeat("word ", 20_000))
	long := r.Run(`steps: [{id: f, tool: file_read, args: {path: long.txt}}, {id: s, tool: think, on_error: fail, args: {prompt: Shorten, input: "${{ f.text }}"}}]`)
	holds(t, long.Is(machine.Failed).Error, "past the limit", "--model-context")
}
