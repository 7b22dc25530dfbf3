package page

import (
	"fmt"
	"strings"
	"testing"

	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

const notePlan = `{"summary": "Save a note", "steps": [{"id": "note", "title": "Write it", "tool": "file_write", "args": {"path": "note.txt", "content": "Hello"}}]}`

func TestEditingAPlan(t *testing.T) {
	a := start(t)
	a.open(`{"summary": "Add up and save", "steps": [
		{"id": "sum", "title": "Add up", "tool": "calculator", "args": {"expression": "1 + 1"}},
		{"id": "save", "title": "Save it", "tool": "file_write", "args": {"path": "sum.txt", "content": "${{ sum.value }}\r\n"}},
		{"id": "spare", "title": "Make a spare", "tool": "file_write", "args": {"path": "spare.txt", "content": "x"}}]}`)
	a.Click("Edit", "Remove Make a spare", "Move Save it up", "Review changes")
	a.Faulted("Content", "sum")
	a.Click("Move Add up up")
	a.Fill("Path", "../outside.txt")
	a.Click("Review changes")
	a.Faulted("Path", "out of the workspace")
	a.Inspect("editor")
	a.Fill("Path", "total.txt", "Kind of step to add", "Remember")
	a.Click("Add a step")
	a.Fill("Key", "total", "Value", "${{ sum.value }}")
	a.Submit("Review changes")

	a.See("REVISED PLAN", "Changed", "New", "No longer in the plan", "Writes total.txt")
	a.Inspect("revision")
	a.Click("Edit", "Move Remember up")
	a.Submit("Review changes")
	a.See("Remember Moved")
	a.Click("Approve")
	a.ended(1, "succeeded")
	a.wantFile("total.txt", "2\r\n") // a field that was shown and not touched keeps its line ends
	a.wantFile("sum.txt", "")
	a.wantFile("spare.txt", "")
}

func TestAPlanShowsTheInputsThatItWouldRunWith(t *testing.T) {
	a := start(t)
	plan := a.server.Plan(`{inputs: {to: {default: Bo}, text: {default: See you soon}},
		steps: [{id: note, tool: file_write, args: {path: note.txt, content: "${{ inputs.to }}: ${{ inputs.text }}"}}]}`)
	a.Visit("#/tasks/" + a.server.Submit(harness.Object{"plan": plan, "inputs": harness.Object{"to": "Annabel"}}).ID)
	a.See("Inputs", "Annabel", "See you soon")
	a.Inspect("inputs")
}

func TestALongPlanOpensAtItsFirstStep(t *testing.T) {
	a := start(t)
	steps := make([]string, 30)
	for i := range steps {
		steps[i] = fmt.Sprintf(`{"id": "s%d", "tool": "calculator", "args": {"expression": "%d * 2"}}`, i, i)
	}
	a.model.Queue(propose(`{"steps": [` + strings.Join(steps, ",") + `]}`))
	a.say("Double some numbers")
	a.See("Needs your approval")
	a.Until(`document.querySelector(".scroller").scrollTop > 0 && document.querySelector(".plan").getBoundingClientRect().top >= 0`)
}

func TestAQuestionAChangeInWordsAndARejection(t *testing.T) {
	a := start(t)
	a.model.Queue(modeltest.Call("ask_user", `{"question": "What should the note say?"}`), propose(notePlan),
		propose(`{"steps": [{"id": "note", "title": "Write it", "tool": "file_write", "args": {"path": "greeting.txt", "content": "Hello"}}]}`))
	a.say("Save a note")
	a.Fill("Your answer", "Hello")
	a.Inspect("question")
	a.Click("Answer", "Ask for a change")
	a.Fill("What should be different?", "Call it greeting.txt")
	a.Submit("Send")
	a.See("Path was note.txt, now greeting.txt")
	a.Click("Reject")
	a.ended(1, "cancelled")
	a.See("Nothing was changed")
	a.Inspect("rejected")
	a.wantFile("greeting.txt", "")
}

func TestApprovingReadsFromNowOn(t *testing.T) {
	a := start(t)
	reading := propose(`{"steps": [{"id": "files", "tool": "file_list"}]}`)
	a.model.Queue(reading, modeltest.Text("None."), reading, modeltest.Text("Still none."), propose(notePlan))
	a.say("List my files")
	a.Click("Approve plans that only read from now on")
	a.See("None.", "will now run at once")
	a.say("And now?")
	a.ended(2, "succeeded")
	a.say("Save a note")
	a.See("Needs your approval")
	a.Gone("from now on")
}

func TestPermissionIsAskedGrantedAndRevoked(t *testing.T) {
	a := start(t)
	a.post("/api/rules", harness.Object{"subject": "user:admin", "action": "file_write", "resource": "note.txt", "effect": "ask"})
	a.open(notePlan)
	a.Click("Approve")
	a.See("NEEDS YOUR PERMISSION", "Runs this one call, exactly as shown.", "Hello")
	a.Inspect("permission")
	a.Click("Waiting for you1")
	a.See("These tasks go no further", "Needs your permission")
	a.Inspect("waiting")
	a.Until(`(document.querySelector(".cover").click(), true)`)
	a.Click("Always allow")
	a.ended(1, "succeeded")
	a.Click("Run again", "Approve")
	a.ended(2, "succeeded")
	a.Visit("#/settings/access")
	a.Click("Revoke note.txt")
	a.Submit("Revoke")
	a.See("Nothing is always allowed")
}

func TestItemsRetriesAndAFailure(t *testing.T) {
	site := newSite(t)
	a := start(t, harness.Allow(site.URL))
	a.open(site.fill(`{"steps": [
		{"id": "pages", "title": "Read each page", "tool": "web_fetch", "for_each": ["a", "b", "held"], "args": {"url": "SITE/${{ item }}"}},
		{"id": "busy", "title": "Read the busy one", "tool": "web_fetch", "args": {"url": "SITE/busy"}}]}`))
	a.Click("Approve")
	a.See("2 of 3 done", "503", "Trying again in")
	a.Inspect("retry")
	a.Click("Cancel")
	a.ended(1, "cancelled")

	a.open(`{"steps": [{"id": "read", "title": "Read the list", "tool": "file_read", "args": {"path": "list.txt"}}], "result": "${{ read.text }}"}`)
	a.Click("Approve")
	a.See("A STEP FAILED", "list.txt", "Runs the same call once more.")
	a.Inspect("failure")
	a.server.Write("list.txt", "eggs and flour")
	a.Click("Try again")
	a.See("eggs and flour")
}
