package executor_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

func TestCancelFromEveryState(t *testing.T) {
	thinking, hold := modeltest.Hang(modeltest.Text("One moment"))
	model := modeltest.New(t, thinking, modeltest.Call("ask_user", object{"question": "Which one?"}))
	s, web := start(t, harness.Model(model, "--max-running=1")...)
	cancel := func(task *harness.Task, want string) {
		t.Helper()
		open := task.Decisions
		steps(t, task.Cancel().Is("cancelled"), want)
		same(t, "events after a second cancel", task.Seq, task.Cancel().Seq)
		for _, d := range open {
			s.Call("POST /api/decisions/"+d.ID, object{"choice": d.Choices[0], "text": "x"}).Want(http.StatusConflict)
		}
	}
	const then = "\n- {id: then, tool: http_request, args: {method: POST, url: SITE/never}}"
	plan := func(step string) string { return web.in("steps:\n- " + step + then) }

	planning := s.Submit(object{"goal": "Think"})
	await(t, "the model", hold.Reached)
	cancel(begin(s.Client, web.in("steps:"+then)).Is("queued"), "then=cancelled")
	cancel(s.Submit(object{"goal": "Later", "blocked_by": []string{planning.ID}}).Is("queued"), "")
	cancel(planning, "")
	await(t, "the model's call to end", hold.Cancelled)

	for _, waiting := range []struct {
		kind, steps string
		task        *harness.Task
	}{
		{"question", "", s.Ask("Ask me")},
		{"plan", "then=cancelled", s.Submit(object{"plan": s.Plan(web.in("steps:" + then))}).Wait()},
		{"permission", "a=cancelled then=cancelled", s.Run(plan(`{id: a, tool: web_fetch, args: {url: SITE/never}, confirm: true}`))},
		{"failure", "a=cancelled then=cancelled", s.Run(plan(`{id: a, tool: web_fetch, args: {url: SITE/status/404}}`))},
		{"unknown", "a=cancelled then=cancelled", s.Run(plan(`{id: a, tool: http_request, args: {method: POST, url: SITE/status/500}}`))},
	} {
		waiting.task.Decision(waiting.kind)
		cancel(waiting.task, waiting.steps)
	}

	retrying := begin(s.Client, plan(`{id: a, tool: web_fetch, args: {url: SITE/hold/retry}}`))
	web.next().reply(http.StatusTooManyRequests, "Retry-After", "600")
	retrying.Follow().Until("step.retrying")
	cancel(retrying, "a=cancelled then=cancelled")

	for _, method := range []string{"GET", "POST"} {
		running := begin(s.Client, plan(`{id: a, tool: http_request, args: {method: `+method+`, url: SITE/hold/call}}`))
		call := web.next()
		cancel(running, "a=cancelled then=cancelled")
		await(t, "the connection to close", call.gone)
		same(t, "may_have_happened", running.Step("a").MayHaveHappened, method == "POST")
	}

	s.Restart()
	s.Run(web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/last}}]`)).Cancel().Is("succeeded")
	web.saw("GET /status/404", "POST /status/500", "GET /hold/retry", "GET /hold/call", "POST /hold/call", "GET /last")
}

// No call is made here: each item is skipped, after millions of operations.
func TestCancelStopsCostlyConditions(t *testing.T) {
	s, _ := start(t)
	task := s.Submit(object{"approve": true, "inputs": object{"list": make([]int, 1000)}, "plan": s.Plan(`
steps:
  - id: a
    tool: calculator
    args: {expression: "1"}
    for_each: ${{ inputs.list }}
    if: ${{ inputs.list.exists(a, slice(inputs.list, 0, 200).exists(b, a + b < item)) }}`)})
	task.Follow().Until("item.finished")
	steps(t, task.Cancel().Is("cancelled"), "a=cancelled")
}

func TestCancelEndsACommandAndItsChildren(t *testing.T) {
	s, _ := start(t)
	held := holdPipe(t, s)
	task := begin(s.Client, `steps: [{id: a, tool: shell, args: {command: "(trap '' TERM; exec 3>pipe; echo up; sleep 600) & wait"}}]`)
	task.Follow().Until("step.output")
	steps(t, task.Cancel(), "a=cancelled")
	await(t, "the child to end", held)
}

func TestACallThatWaitedForItsHostNeverBegan(t *testing.T) {
	s, web := start(t, "--max-per-host=1")
	begin(s.Client, web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/hold/a}}]`))
	web.next()
	task := begin(s.Client, web.in(onePost))
	task.Follow().Until("step.started")
	same(t, "may_have_happened", task.Cancel().Step("send").MayHaveHappened, false)
	web.saw("GET /hold/a")
}

func TestCancelDoesNotWaitForAnMCPServerThatIsStarting(t *testing.T) {
	t.Parallel()
	remote := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	mcp.AddTool(remote, &mcp.Tool{Name: "add"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{}, nil, nil
	})
	var starting sync.RWMutex
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		starting.RLock()
		defer starting.RUnlock()
		return remote
	}, nil)
	notes := httptest.NewServer(handler)
	t.Cleanup(notes.Close)
	config, web := filepath.Join(t.TempDir(), "mcp.json"), newSite(t)
	must(0, os.WriteFile(config, fmt.Appendf(nil, `{"mcpServers": {"notes": {"url": %q}}}`, notes.URL), 0o600))
	s := harness.Start(t, "--mcp-config", config, harness.Allow(web.URL))
	plan := web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/hold/a}}, {id: add, tool: notes__add}]`)
	stopped, spared := begin(s.Client, plan), begin(s.Client, plan)
	web.next()
	web.next()
	s.Kill()
	starting.Lock()
	answer := sync.OnceFunc(starting.Unlock)
	defer answer()
	s.Launch()
	web.next().reply(http.StatusOK)
	web.next().reply(http.StatusOK)
	stopped.Follow().Until("step.finished")

	steps(t, stopped.Cancel().Is("cancelled"), "a=succeeded add=cancelled")
	s.Call("GET /api/status", nil).Want(http.StatusOK, "starting, with 0 tools")
	answer()
	steps(t, spared.Wait().Is("succeeded"), "a=succeeded add=succeeded")
}
