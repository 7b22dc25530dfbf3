package page

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/e2e/page/drive"
)

func TestRestartsLoseAndRepeatNothing(t *testing.T) {
	site := newSite(t)
	a := start(t, harness.Allow(site.URL))
	a.model.Queue(propose(site.fill(`{"steps": [
		{"id": "order", "title": "Place the order", "tool": "http_request", "args": {"method": "POST", "url": "SITE/held"}},
		{"id": "note", "tool": "file_write", "args": {"path": "ordered.txt", "content": "yes"}}]}`)).Thinking("One order will do."), modeltest.Text("It is ordered."))
	a.say("Order the flowers")
	a.See("Cannot be undone")
	a.Inspect("irreversible")

	a.server.Kill()
	a.See("Offline")
	a.Fill("Message", "Are you there?")
	a.Click("Send")
	a.See("cannot be reached")
	a.Inspect("offline")
	a.server.Launch()
	a.Gone("Offline")
	a.Until(`document.querySelector("textarea").value === "Are you there?"`)

	a.Click("Approve")
	<-site.holding
	a.server.Kill()
	a.See("Offline")
	a.server.Launch()
	a.See("DID THIS HAPPEN?", "it will have happened twice")
	a.Inspect("unknown")
	a.Click("It happened")
	a.ended(1, "succeeded")
	a.Click("Reasoning")
	a.once("One order will do.", "It is ordered.")
	a.wantFile("ordered.txt", "yes")
	if n := site.requests.Load(); n != 1 {
		t.Errorf("the order was placed %d times", n)
	}
}

func TestReloadingAndSleepingInMidAnswerRepeatNothing(t *testing.T) {
	a := start(t)
	reply, hold := modeltest.Hang(modeltest.Text("The first half of it."))
	a.model.Queue(reply)
	a.say("Tell me")
	a.once("The first half of it.")
	a.Do(chromedp.Reload())
	a.once("The first half of it.")

	// The answer ends while a tab sleeps. That tab stays hidden afterwards, so it is not the borrowed one.
	a.Tab = a.Another(drive.Eval[string](a.Tab, "location.href"))
	a.once("The first half of it.")
	lifecycle := func(state page.SetWebLifecycleStateState) {
		if _, err := chromedp.Call(a.Context, page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: state}); err != nil {
			t.Fatal(err)
		}
	}
	lifecycle("frozen")
	hold.Release()
	harness.Eventually(t, "the task to end", func() bool {
		return strings.Contains(string(a.server.Call("GET /api/tasks", nil).Body), `"succeeded"`)
	})
	lifecycle("active")
	a.ended(1, "succeeded")
	a.once("The first half of it.")
}

// once waits for each text, and checks that the conversation has it one time.
func (a *app) once(texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		a.Until(`document.querySelector(".tasks")?.innerText.includes(` + quote(text) + `)`)
		if shown := drive.Eval[string](a.Tab, `document.querySelector(".tasks").innerText`); strings.Count(shown, text) != 1 {
			a.t.Errorf("%q is not there once in:\n%s", text, shown)
		}
	}
}

// A browser allows six connections to a server, so ten tabs with a stream each would hang.
func TestTenTabsShareOneStream(t *testing.T) {
	a := start(t)
	reply, hold := modeltest.Hang(modeltest.Text("Seen in every tab."))
	a.model.Queue(propose(notePlan), reply)
	a.say("Save a note")
	a.See("Needs your approval")
	tabs := []*drive.Tab{a.Tab}
	for len(tabs) < 10 {
		tab := a.Another(drive.Eval[string](a.Tab, "location.href"))
		tab.See("Needs your approval")
		tabs = append(tabs, tab)
	}
	tabs[9].Click("Approve")
	for _, tab := range tabs {
		tab.See("Seen in every tab.")
	}
	hold.Release()
	for _, tab := range tabs {
		tab.See("1 file changed")
	}
}
