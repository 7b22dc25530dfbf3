package page

import (
	"strings"
	"testing"

	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/e2e/page/drive"
)

// markup has no slash, so that it can be a file's name too.
const markup = `<img src=x id=planted onerror=alert(1)><b id=planted>`

// harmless checks that the markup is shown as text in each place, and has become an element nowhere.
func (a *app) harmless(places ...string) {
	a.t.Helper()
	for _, place := range places {
		a.Until(`[...document.querySelectorAll(` + quote(place) + `)].some((node) => node.textContent.includes(` + quote(markup) + `))`)
	}
	planted := drive.Eval[[]string](a.Tab, `[...document.querySelectorAll("#planted, body script, iframe, .prose img, a[href^=javascript], a[href*=unvouched]")].map((node) => node.outerHTML)`)
	if len(planted) > 0 {
		a.t.Errorf("text became elements: %q", planted)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	site := newSite(t)
	a := start(t, harness.Allow(site.URL))
	a.needShell()
	hostile := func(text string) string { return site.fill(strings.ReplaceAll(text, "MARKUP", markup)) }
	prose := hostile("`MARKUP` MARKUP <script>alert(1)</script> [run](javascript:alert(1)) ![pixel](SITE/unvouched.png) [leak](SITE/unvouched?secret) [source](SITE/given)")
	answer, answering := modeltest.Hang(modeltest.Text(prose))
	a.model.Queue(
		modeltest.Call("file_read", hostile(`{"path": "MARKUP"}`)).Thinking(markup),
		modeltest.Call("ask_user", hostile(`{"question": "MARKUP"}`)),
		propose(hostile(`{"summary": "MARKUP", "steps": [
			{"id": "file", "title": "File MARKUP", "tool": "file_write", "confirm": true, "args": {"path": "MARKUP", "content": "MARKUP \u202etxt.exe"}},
			{"id": "shell", "title": "Print", "tool": "shell", "args": {"command": "echo 'MARKUP'; until [ -e go ]; do sleep 0.05; done", "read_only": true}},
			{"id": "event", "tool": "calendar_create", "args": {"summary": "MARKUP", "location": "MARKUP", "start": "${{ today }}"}},
			{"id": "fact", "tool": "memory_store", "args": {"key": "MARKUP", "value": {"MARKUP": "MARKUP"}}},
			{"id": "think", "title": "Ponder", "tool": "think", "args": {"prompt": "MARKUP"}},
			{"id": "lost", "tool": "file_read", "on_error": "ask", "args": {"path": "no MARKUP"}}]}`)),
		modeltest.Text(prose), answer)

	a.say(hostile("MARKUP SITE/given"))
	a.See("A QUESTION FOR YOU")
	a.Click("Reasoning")
	a.harmless(".request", ".conversations", ".question", ".thought", ".look")
	a.Fill("Your answer", "Yes")
	a.Click("Answer", "Edit")
	a.See("Edit the plan")
	a.Click("1File <img")
	a.harmless(".headline", ".step .title", ".step .phrase", ".command", ".terms", ".editor summary", ".editor textarea")
	a.Submit("Close")
	conversation := drive.Eval[string](a.Tab, "location.hash")
	a.Visit("#/waiting")
	a.harmless(".row .name", ".row .facts")
	a.Visit(conversation)

	a.Click("Approve")
	a.See("NEEDS YOUR PERMISSION", "⟨U+202E⟩txt.exe")
	a.harmless(".decision .headline", ".decision .inset")
	a.Click("Allow once")
	a.harmless(".log")
	a.server.Write("go", "")
	a.harmless(".decision .notice")
	a.Click("Skip it")
	a.harmless(".answer")
	answering.Release()
	a.ended(1, "succeeded")
	a.Click("Print", "Ponder", markup+"Created")
	a.harmless(".answer", ".inset .values", ".inset .prose", ".files summary", ".diff")
	a.Until(`document.querySelector(".answer a[rel~=noreferrer]")?.href.endsWith("/given")`)
	a.Inspect("hostile")

	a.Click("Save as routine")
	a.Submit("Save")
	for _, screen := range []string{"#/backlog", "#/routines", "#/calendar", "#/memory", "#/files"} {
		a.Visit(screen)
		a.harmless(".row .name")
	}
	a.Until(`([...document.querySelectorAll(".cover")].find((node) => node.textContent.includes("planted")).click(), true)`)
	a.harmless("dialog h2", "dialog pre")
	if n := site.requests.Load(); n != 0 {
		t.Errorf("the page made %d requests to a site that the model named", n)
	}
}
