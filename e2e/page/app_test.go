// Package page tests the page in Chromium, against the real program and a scripted model.
package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/e2e/page/drive"
	"errand/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(drive.Main(m.Run)) }

// app is a server of the test's own, with its admin signed in in a tab.
type app struct {
	*drive.Tab
	t      *testing.T
	server *harness.Server
	model  *modeltest.Server
}

func start(t *testing.T, args ...string) *app {
	t.Helper()
	t.Parallel()
	model := modeltest.New(t)
	return launch(t, model, harness.Model(model, args...)...)
}

func launch(t *testing.T, model *modeltest.Server, args ...string) *app {
	t.Helper()
	testenv.Program(t, "chromium")
	server := harness.Start(t, args...)
	a := &app{drive.Borrow(t, server.Link), t, server, model}
	a.See("You see the plan first.")
	return a
}

func propose(plan string) modeltest.Reply { return modeltest.Call("propose_plan", plan) }

func quote(text string) string {
	quoted, _ := json.Marshal(text) // text always marshals
	return string(quoted)
}

func (a *app) say(message string) {
	a.t.Helper()
	a.Fill("Message", message)
	a.Click("Send")
}

// open supplies a plan through the API, and shows its task.
func (a *app) open(plan string) {
	a.t.Helper()
	a.Visit("#/tasks/" + a.server.Submit(harness.Object{"plan": json.RawMessage(plan)}).ID)
}

func (a *app) post(path string, body harness.Object) {
	a.t.Helper()
	a.server.Call("POST "+path, body).Want(http.StatusCreated)
}

// ended waits until the conversation's nth task has a status.
func (a *app) ended(n int, status string) {
	a.t.Helper()
	a.Until(fmt.Sprintf(`document.querySelector(".task:nth-child(%d)")?.dataset.status === %q`, n, status))
}

// wantFile checks a file in the workspace. "" means that there is none.
func (a *app) wantFile(name, want string) {
	a.t.Helper()
	if got, exists := a.server.Read(name); got != want || exists != (want != "") {
		a.t.Errorf("%s holds %q (exists: %t), want %q", name, got, exists, want)
	}
}

func (a *app) needShell() {
	a.t.Helper()
	if status := a.server.Call("GET /api/status", nil); !strings.Contains(string(status.Body), `"name":"sandbox","ok":true`) {
		testenv.Missing(a.t, "a sandbox for the shell")
	}
}

// transfer is a script for a DataTransfer that holds a file.
func transfer(name, content string) string {
	return fmt.Sprintf(`((data) => (data.items.add(new File([%s], %s)), data))(new DataTransfer())`, quote(content), quote(name))
}

func (a *app) drop(selector, name, content string) {
	a.t.Helper()
	drive.Eval[bool](a.Tab, fmt.Sprintf(`document.querySelector(%q).dispatchEvent(new DragEvent("drop", {dataTransfer: %s}))`, selector, transfer(name, content)))
}

// site is a web site for plans to visit. /busy is always unavailable, and /held answers once it is released.
type site struct {
	URL      string
	requests atomic.Int64
	header   atomic.Pointer[http.Header] // of the last request
	holding  chan struct{}
	release  func()
}

func newSite(t *testing.T) *site {
	released := make(chan struct{})
	s := &site{holding: make(chan struct{}, 10), release: sync.OnceFunc(func() { close(released) })}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		s.header.Store(&r.Header)
		switch r.URL.Path {
		case "/busy":
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/held":
			s.holding <- struct{}{}
			<-released
		}
		fmt.Fprintf(w, "The page at %s", r.URL.Path)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(s.release)
	s.URL = server.URL
	return s
}

// fill puts the site's address in place of SITE.
func (s *site) fill(text string) string { return strings.ReplaceAll(text, "SITE", s.URL) }
