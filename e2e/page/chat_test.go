package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"errand/agent/model"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/e2e/page/drive"
)

func TestFromSignInLinkToAnswerAndUndo(t *testing.T) {
	site := newSite(t)
	a := start(t, harness.Allow(site.URL))
	a.server.Write("trip/ideas.md", "Somewhere with canals.\n")
	a.See("What needs doing?")
	a.Inspect("new-chat")
	a.Click("Find a free hour")
	a.Until(`document.activeElement.value.startsWith("Find a free hour this week")`)

	proposal, planning := modeltest.Hang(propose(site.fill(`{"summary": "Compare Ghent and Bruges, and hold the weekend", "steps": [
		{"id": "ghent", "title": "Read about Ghent", "tool": "web_fetch", "args": {"url": "SITE/ghent"}},
		{"id": "bruges", "title": "Read about Bruges", "tool": "web_fetch", "args": {"url": "SITE/held"}},
		{"id": "table", "title": "Compare them", "tool": "think", "args": {"prompt": "Which suits a weekend?", "input": "${{ [ghent.text, bruges.text] }}"}},
		{"id": "save", "title": "Save the comparison", "tool": "file_write", "args": {"path": "trip/ideas.md", "content": "${{ table.text }}"}},
		{"id": "hold", "title": "Hold the weekend", "tool": "calendar_create", "args": {"summary": "Weekend away", "start": "${{ addDays(today, 5) }}"}}]}`)).
		Thinking("Both towns have canals, so I will read about each."))
	answer, answering := modeltest.Hang(modeltest.Reply{Usage: model.Usage{Input: 1200, Output: 80},
		Text: "**Ghent** wins.\n\n| Town | Train |\n|---|--:|\n| Ghent | 30 min |\n| Bruges | 60 min |\n\n```sh\ncat trip/ideas.md\n```\n"})
	a.model.Queue(modeltest.Call("file_read", `{"path": "trip/ideas.md"}`), proposal, modeltest.Text("Ghent is livelier.\n"), answer)

	a.say("Compare Ghent and Bruges for a weekend, save it with my trip notes and hold the date")
	a.See("Read the file trip/ideas.md", "Both towns have canals")
	planning.Release()
	a.See("Needs your approval", "Runs alongside step 2", "Uses steps 1 and 2", "Writes trip/ideas.md", "Sends files to 127.0.0.1", "Every change can be undone")
	a.Gone("Both towns have canals")
	a.See("Adds an event to the calendar step 5")
	a.Until(`/^\w{3}, \w{3} \d+$/.test(document.querySelector(".step:last-child .reference").textContent)`)
	a.Until(`document.querySelector(".conversations .dot") && document.title.startsWith("(1)")`)
	a.Inspect("plan")
	a.Click("Save the comparison")
	a.See("${{ table.text }}")
	a.Click("Save the comparison")
	if site.requests.Load() != 0 {
		t.Fatal("a page was fetched before the plan was approved")
	}

	a.Click("Approve")
	a.See("Step 2 of 5: Read about Bruges")
	a.Until(`passed.announcements.includes("Step 2 of 5")`)
	a.Inspect("running")
	site.release()
	a.Until(`document.querySelector(".task:not([data-status=succeeded]) .answer td")`)
	answering.Release()
	a.See("1 file changed", "tokens")
	a.Click("Copy code")
	a.See("Copied")
	a.Click("Read about Ghent")
	a.See("The page at /ghent")
	a.Click("Read about Ghent", "trip/ideas.mdChanged")
	a.See("-Somewhere with canals.", "+Ghent is livelier.")
	a.Inspect("finished")
	a.wantFile("trip/ideas.md", "Ghent is livelier.\n")

	a.Click("Undo")
	a.See("Needs your approval")
	a.Inspect("undo")
	a.Click("Approve")
	a.ended(2, "succeeded")
	a.wantFile("trip/ideas.md", "Somewhere with canals.\n")
}

func TestCancelDuringAShellStep(t *testing.T) {
	a := start(t)
	a.needShell()
	a.model.Queue(propose(`{"steps": [
		{"id": "build", "title": "Build it", "tool": "shell", "args": {"command": "seq 100000; printf 'step %s\\n' one two; sleep 600"}},
		{"id": "note", "tool": "file_write", "args": {"path": "built.txt", "content": "yes"}}]}`))
	a.say("Build the project")
	a.See("sleep 600")
	a.Click("Approve")
	a.See("step one step two")
	a.Inspect("shell")
	a.Click("Cancel")
	a.ended(1, "cancelled")
	a.See("may have taken effect")
	a.wantFile("built.txt", "")
}

func TestFirstVisitOffersExamplesAndSetsTheModel(t *testing.T) {
	t.Parallel()
	a := launch(t, modeltest.New(t))
	a.See("Choose a model")
	a.Inspect("first-visit")
	for example, answer := range map[string]string{"Split a dinner bill": "each of you pays 52.19", "Book an hour": "Your hour is on", "Take stock": "Files and folders"} {
		a.Click(example, "Approve")
		a.See(answer)
		a.Visit("#/")
	}

	a.model.Queue(modeltest.Error(http.StatusUnauthorized, "that key is wrong"), modeltest.Text("OK"), modeltest.Text("Hello to you."))
	a.Fill("Provider", "Any chat-completions server", "Model", "scripted", "Address", a.model.URL, "Key", "wrong")
	a.Click("Test and save")
	a.See("that key is wrong")
	a.Fill("Key", "right")
	a.Click("Test and save")
	a.say("Hello")
	a.ended(1, "succeeded")
	a.See("Hello to you.")
	a.Gone("Plan ·")
}

func TestSigningInAndOut(t *testing.T) {
	a := start(t)
	a.Visit("#/settings")
	a.Click("Set a password")
	a.Fill("New password", "a long enough phrase")
	a.Submit("Save")
	a.Click("Sign out")
	a.See("No password?")
	a.Inspect("sign-in")
	a.Fill("Name", "admin", "Password", "not the phrase")
	a.Click("Sign in")
	a.Until(`document.querySelector("[role=alert]")`)
	a.Fill("Password", "a long enough phrase")
	a.Click("Sign in")
	a.See("What needs doing?")
}

func TestConversationsCanBeSearchedRenamedAndDeleted(t *testing.T) {
	a := start(t)
	for _, topic := range []string{"apples", "pears"} {
		a.model.Queue(modeltest.Text("Noted."))
		a.Visit("#/")
		a.say("Tell me about " + topic)
		a.ended(1, "succeeded")
	}
	a.Fill("Search conversations", "apples")
	a.Until(`document.querySelectorAll(".conversations li").length === 1`)
	a.Click("Tell me about apples")
	a.Gone("pears")
	a.Focus("Tell me about apples")
	a.Click("Rename Tell me about apples")
	a.Fill("Title", "Orchard")
	a.Submit("Rename")
	a.Fill("Search conversations", "")
	a.See("Orchard", "pears")
	a.Focus("Orchard")
	a.Click("Delete Orchard")
	a.Inspect("confirm")
	a.Submit("Delete")
	a.Gone("Orchard", "apples")

	a.Look(drive.Phone, "light")
	a.Click("Menu")
	a.Inspect("menu")
	a.Until(`!document.querySelector(":popover-open")`) // it closed when the screen grew wide
	a.Look(drive.Phone, "light")
	a.Click("Menu", "Tell me about pears")
	a.See("Noted.")
	a.Gone("New chat")
}

func TestALongConversationOpensAtItsEndOrAtATask(t *testing.T) {
	a := start(t)
	body := harness.Object{"approve": true, "plan": json.RawMessage(`{"steps": [{"id": "sum", "tool": "calculator", "args": {"expression": "1"}}]}`)}
	var tasks []*harness.Task
	for i := range 45 {
		body["goal"] = fmt.Sprint("Request ", i)
		tasks = append(tasks, a.server.Submit(body).Wait())
		body["conversation"] = tasks[0].Conversation
	}
	inView := func(goal string, of int) {
		t.Helper()
		a.Until(fmt.Sprintf(`((all) => all.length === %d && all.some((p) => p.textContent === %q &&
			p.getBoundingClientRect().top >= 0 && p.getBoundingClientRect().bottom < innerHeight))([...document.querySelectorAll(".request p")])`, of, goal))
	}
	a.Visit("#/chat/" + tasks[0].Conversation)
	inView("Request 44", 40)
	a.Click("Show earlier messages")
	inView("Request 5", 45)
	a.Visit("#/tasks/" + tasks[2].ID)
	inView("Request 2", 45)
}

func TestAttachmentsGoToTheChosenWorkspace(t *testing.T) {
	a := start(t)
	a.server.Workspace = t.TempDir()
	a.post("/api/workspaces", harness.Object{"name": "family", "path": a.server.Workspace, "members": []string{"admin"}})
	a.Visit("#/")
	a.Fill("Workspace", "family", "Message", "Read these")
	a.Do(chromedp.Reload())
	a.Until(`document.querySelector("textarea")?.value === "Read these"`)
	a.Fill("Workspace", "family")
	a.drop(".chat", "dropped.txt", "one")
	a.drop(".chat", "unwanted.txt", "two")
	drive.Eval[bool](a.Tab, `document.querySelector("textarea").dispatchEvent(new ClipboardEvent("paste", {clipboardData: `+transfer("pasted.txt", "three")+`}))`)
	a.Click("Remove unwanted.txt")
	a.Inspect("attachments")
	a.model.Queue(modeltest.Text("Both are short."))
	a.Click("Send")
	a.See("Both are short.", "uploads/dropped.txt")
	a.wantFile("uploads/dropped.txt", "one")
	a.wantFile("uploads/unwanted.txt", "")
	a.wantFile("uploads/pasted.txt", "three")
	if prompt := a.model.Requests()[0].Text(); !strings.Contains(prompt, "uploads/pasted.txt") {
		t.Errorf("the model was not told of the attachment:\n%s", prompt)
	}
}

func TestKeyboardAloneApprovesAPlan(t *testing.T) {
	a := start(t)
	a.model.Queue(propose(notePlan), modeltest.Text("Saved."))
	a.Until(`document.activeElement.ariaLabel === "Message"`)
	a.Press("Save a note\r")
	a.See("Needs your approval")
	a.Until(`passed.announcements.includes("Waiting for you")`)
	for presses := 0; !drive.Eval[bool](a.Tab, `document.activeElement.textContent === "Approve"`); presses++ {
		if presses == 8 {
			t.Fatal("Approve is not within a few presses of the composer")
		}
		a.Do(chromedp.KeyEvent("\t", chromedp.KeyModifiers(kb.ModifierShift)))
	}
	a.Press("\r")
	a.ended(1, "succeeded")
	a.Until(`document.activeElement.closest(".task") && passed.announcements.includes("Done. Saved.")`)
}
