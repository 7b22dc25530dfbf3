package planner

import (
	"fmt"
	"testing"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
)

func TestARevisionReplacesTheFailedStepsAndNeedsApproval(t *testing.T) {
	r := start(t)
	r.Write("b.txt", "right")
	r.model.Queue(propose(`
steps:
  - {id: log, tool: shell, args: {command: echo once >> log.txt}}
  - {id: read, tool: file_read, args: {path: a.txt}}
  - {id: copy, tool: file_write, args: {path: c.txt, content: "${{ read.text }}"}}`), propose(`
steps:
  - {id: log, tool: shell, args: {command: echo once >> log.txt}}
  - {id: read, tool: file_read, args: {path: b.txt}}
  - {id: copy, tool: file_write, args: {path: c.txt, content: "${{ read.text }} ${{ log.exit_code }}"}}`), modeltest.Text("Copied."))
	task := r.Ask("Copy it").Approve().Is(machine.Waiting)
	holds(t, r.last().Last().Text, "The plan has stopped", "log (shell): succeeded", "read (file_read): failed", "copy (file_write): not run")
	if len(task.Replaces) != 2 || !task.Step("log").Kept {
		t.Errorf("the revision is %s", task)
	}
	task.Approve().Is(machine.Succeeded)
	log, _ := r.Read("log.txt")
	if copied, _ := r.Read("c.txt"); copied != "right 0" || log != "once\n" {
		t.Errorf("the copy is %q and the log %q", copied, log)
	}
}

func TestTheReviewSeesWhatAnAgentDidBesideWhatItSays(t *testing.T) {
	r := start(t)
	r.model.Queue(propose(`steps: [{id: work, tool: agent, args: {goal: Read a and b, tools: [file_read, file_list]}}]`),
		modeltest.Call("file_list", object{}), modeltest.Call("file_read", object{"path": "a"}).And("file_read", object{"path": "b"}),
		completed(true, "I read both"), modeltest.Text("They could not be read."))
	r.Ask("Read a and b").Approve().Is(machine.Succeeded)
	holds(t, r.last().Last().Text, "its calls: file_list succeeded (1), file_read failed (2)", "I read both")
}

func TestOnlyARevisionThatLooksOrThinksRunsUnasked(t *testing.T) {
	r := start(t)
	r.model.Queue(
		propose(`steps: [{id: a, tool: file_write, args: {path: a.txt, content: a}}]`),
		propose(`steps: [{id: check, tool: file_read, args: {path: a.txt}}, {id: say, tool: think, args: {prompt: Judge, input: "${{ check.text }}"}}]`),
		modeltest.Text("Too short"),
		propose(`steps: [{id: b, tool: file_write, args: {path: b.txt, content: b}}]`))
	task := r.Submit(object{"goal": "Write", "approve": true}).Wait().Is(machine.Waiting)
	if _, exists := r.Read("b.txt"); exists || task.Step("say").Status != machine.Succeeded || task.Decision("plan").Writes[0].Step != "b" {
		t.Errorf("b.txt exists: %v, in %s", exists, task)
	}
}

func TestTheUserCanAskForAChangeOrEditThePlan(t *testing.T) {
	r := start(t)
	write := func(name string) string {
		return fmt.Sprintf(`steps: [{id: w, tool: file_write, args: {path: %s, content: a}}]`, name)
	}
	r.model.Queue(propose(write("a.txt")), accept, propose(write("b.txt")), modeltest.Text("Done."))
	task := r.Ask("Write").Decide("plan", "revise", object{"text": "Call it b.txt"}).Wait().Is(machine.Waiting)
	holds(t, r.last().Text(), "wants a change: Call it b.txt", "the plan has not run")
	task.Decide("plan", "edit", object{"plan": r.Plan(write("c.txt"))}).Approve().Is(machine.Succeeded)
	holds(t, r.last().Last().Text, "The user's version of the plan", "c.txt")
	if len(task.Files) != 1 || task.Files[0].Path != "c.txt" {
		t.Errorf("it wrote %v", task.Files)
	}
}

func TestReviewIsBoundedAndCannotUndoASuccess(t *testing.T) {
	r := start(t, "--max-revisions", "1")
	for i := range 3 {
		r.model.Queue(propose(fmt.Sprintf(`steps: [{id: s%d, tool: calculator, args: {expression: "%[1]d"}}]`, i)))
	}
	holds(t, r.Ask("Count").Approve().Is(machine.Failed).Error, "limit of 1 revisions")

	r.model.Queue(propose(`{steps: [{id: s, tool: calculator, args: {expression: 1 + 1}}], result: "${{ s.value }}"}`), modeltest.Error(401, "the key has expired"))
	task := r.Ask("Add").Approve().Is(machine.Succeeded)
	holds(t, task.Answer+task.Reason, "2the model did not review", "the key has expired")
}
