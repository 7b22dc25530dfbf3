package tools

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

// running counts the processes that have a mark on their command line.
func running(mark string) (n int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), mark) {
			n++
		}
	}
	return n
}

func gone(t *testing.T, mark string) {
	t.Helper()
	harness.Eventually(t, "its processes to end", func() bool { return running(mark) == 0 })
}

func TestNoCommandSurvives(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	start := func(timeout string) (task *harness.Task, mark string) {
		mark = rand.Text()
		task = s.Submit(object{"approve": true, "plan": s.Plan(`steps:
  - id: sh
    tool: shell
    timeout: ` + timeout + `
    args:
      command: |
        echo > ` + mark + `
        setsid sh -c 'trap "" TERM HUP; echo ready; sleep 600; : ` + mark + `' &
        sleep 600`)})
		return task, mark
	}
	task, mark := start("10m")
	task.Follow().Until(machine.StepOutput)
	if running(mark) < 2 {
		t.Fatal("the command's processes are not to be seen")
	}
	task.Cancel().Wait().Is(machine.Cancelled)
	equal(t, "processes after a cancel", running(mark), 0)
	undo(s, task).Approve().Is(machine.Succeeded)
	s.Call("GET"+files+mark, nil).Want(http.StatusNotFound)

	task, mark = start("1s")
	holds(t, task.Wait().Decisions[0].Error, "timed out")
	equal(t, "processes after a time-out", running(mark), 0)

	task, mark = start("10m")
	task.Follow().Until(machine.StepOutput)
	s.Kill()
	gone(t, mark)
	s.Launch()
	task.Wait().Decide("unknown", "fail").Wait()
	undo(s, task).Approve().Decide("permission", "allow").Wait().Is(machine.Succeeded)
	s.Call("GET"+files+mark, nil).Want(http.StatusNotFound)
}

func TestAnMCPServer(t *testing.T) {
	t.Parallel()
	dir, mark := t.TempDir(), rand.Text()
	config, err := json.Marshal(object{"mcpServers": object{"desk": object{
		"command": testenv.Program(t, "fastmcp"),
		"args":    []string{"run", filepath.Join(testenv.Root(), "e2e/tools/testdata/desk.py"), "--no-banner", "--", mark},
		"env":     object{"FASTMCP_CHECK_FOR_UPDATES": "off", "PYTHONDONTWRITEBYTECODE": "1", "DESK_KEY": "key-0123456789"},
	}}})
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "mcp.json"), config, 0o600))
	s := harness.Start(t, "--mcp-config", filepath.Join(dir, "mcp.json"))

	task := s.Submit(object{"plan": s.Plan(`steps: [{id: env, tool: desk__environment}]`)}).Wait()
	equal(t, "what cannot be undone", stepsOf(task.Decision("plan").Irreversible), []string{"env"})
	task.Approve().Is(machine.Succeeded).Output("env").Want(http.StatusOK, "DESK_KEY=[secret]").Lacks("ERRAND_")
	s.Call("POST /api/tasks", object{"plan": s.Plan(`steps: [{id: a, tool: desk__work}]`)}).Want(http.StatusUnprocessableEntity, "note")

	note := filepath.Join(dir, "cancelled")
	task = s.Submit(object{"approve": true, "plan": s.Plan(`steps: [{id: work, tool: desk__work, args: {note: "` + note + `"}}]`)})
	holds(t, task.Follow().Until(machine.StepOutput).Data, "half way")
	task.Cancel().Wait().Is(machine.Cancelled)
	harness.Eventually(t, "the server to hear of the cancel", func() bool { _, err := os.Stat(note); return err == nil })

	if running(mark) == 0 {
		t.Fatal("the MCP server is not to be seen")
	}
	s.Kill()
	gone(t, mark)
}

func TestAnMCPServersQuestionIsADecision(t *testing.T) {
	t.Parallel()
	config := filepath.Join(t.TempDir(), "mcp.json")
	check(t, os.WriteFile(config, fmt.Appendf(nil, `{"mcpServers": {"all": {"command": %q}}}`, testenv.Program(t, "mcp-server-everything")), 0o600))
	s := harness.Start(t, "--mcp-config", config)
	harness.Eventually(t, "the tool that asks", func() bool {
		return strings.Contains(string(s.Call("GET /api/tools", nil).Body), "all__trigger-elicitation-request")
	})
	task := s.Run(`steps: [{id: ask, tool: all__trigger-elicitation-request}]`)
	for _, text := range []string{"Ada Lovelace", "done"} {
		task.Decide("question", "answer", object{"text": text}).Wait()
	}
	task.Is(machine.Succeeded).Output("ask").Want(http.StatusOK, "Ada Lovelace")
}

func TestABrowserFillsInAFormOnOneApproval(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "chromium")
	booked := make(chan string, 8)
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			booked <- r.FormValue("name") + " for " + r.FormValue("guests")
			return
		}
		fmt.Fprint(w, `<!doctype html><meta charset=utf-8><body><script>
			document.body.innerHTML = '<form><label>Name <input name=name></label><label>Guests <select name=guests><option>2<option>4</select></label><button>Book</button></form>'
			document.forms[0].onsubmit = e => {
				fetch('/', {method: 'POST', body: new FormData(e.target)}).then(() => document.body.innerText = 'Thank you')
				return false
			}</script>`)
	})
	// Chromium's profile lies here, which marks its processes. The path of a socket in it must stay short.
	scratch, err := os.MkdirTemp("", "b")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(scratch) })
	s := harness.New(t, harness.Allow(site))
	s.Env = []string{"TMPDIR=" + scratch}
	s.Launch()
	open := `steps:
  - {id: open, tool: browser_open, args: {url: "` + site + `"}}`
	task := s.Submit(object{"plan": s.Plan(open + `
  - {id: name, tool: browser_type, args: {element: Name, text: Zoë}}
  - {id: guests, tool: browser_type, args: {element: Guests, text: "4"}}
  - {id: send, tool: browser_click, args: {element: button Book}}
  - {id: done, tool: browser_read, args: {wait_for: Thank you}}
  - {id: proof, tool: browser_screenshot, args: {path: proof.png}}`)}).Wait()
	equal(t, "what cannot be undone", stepsOf(task.Decision("plan").Irreversible), []string{"name", "guests", "send"})
	task.Approve().Is(machine.Succeeded)
	equal(t, "the booking", <-booked, "Zoë for 4")
	equal(t, "further bookings", len(booked), 0)
	s.Call("GET"+files+"proof.png", nil).Want(http.StatusOK, "\x89PNG")
	gone(t, scratch)

	for _, end := range []func(){func() { task.Cancel() }, s.Kill} {
		task = s.Run(open + "\n  - {id: wait, tool: browser_click, args: {element: button Book}, confirm: true}").Is(machine.Waiting)
		if running(scratch) == 0 {
			t.Fatal("Chromium is not to be seen")
		}
		end()
		gone(t, scratch)
	}
}
