package cluster_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/store"
	"errand/store/storetest"
)

func TestAChangeOnOneNodeHoldsOnAllAtOnce(t *testing.T) {
	model := modeltest.New(t, modeltest.Text("Hello!"))
	a := launch(prepare(t))
	b := launch(a.Node())
	launch(a.Worker())

	ann := &harness.Client{T: t, URL: b.URL, Token: a.AddUser("ann", "member").Token}
	const sum = `steps: [{id: c, tool: calculator, args: {expression: 1 + 1}}]`
	ann.Run(sum).Is(machine.Succeeded)
	a.Call("POST /api/rules", object{"subject": "user:ann", "workspace": "*", "action": "calculator", "resource": "*", "effect": "deny"}).Want(http.StatusCreated)
	if task := ann.Run(sum); task.Step("c").Status == machine.Succeeded {
		t.Errorf("a denied step ran: %s", task)
	}

	a.Call("PUT /api/settings", object{"model": modeltest.Model, "model_url": model.URL}).Want(http.StatusOK)
	ann.Ask("Hi").Is(machine.Succeeded)

	stream := ann.Follow("/api/events", "0")
	stream.Until("task.created")
	a.Call("DELETE /api/users/ann/tokens/test", nil).Want(http.StatusNoContent)
	stream.All() // ends, though no request has come to its node
	ann.Call("GET /api/me", nil).Want(http.StatusUnauthorized)
}

func TestPlacesAreSharedFairlyAndACancelReachesItsWorker(t *testing.T) {
	site := newSite(t)
	a := launch(prepare(t, harness.Allow(site.URL), "--max-running=2"))
	b := launch(a.Node())
	// With no worker, a cancel knows that nothing happened.
	if step := site.post(a, "/never").Cancel().Is(machine.Cancelled).Step("s0"); step.MayHaveHappened {
		t.Errorf("a call that no worker took may have happened: %+v", step)
	}
	launch(a.Worker())
	launch(a.Worker())
	first, second := site.post(a, "/held/1"), site.post(b, "/held/2")
	third := site.post(b, "/third").Is(machine.Queued)
	ann := b.Node()
	ann.Client = b.AddUser("ann", "member")
	anns := site.post(ann, "/held/ann").Is(machine.Queued)
	site.await("/held/1", 1)

	if step := b.Task(first.ID).Cancel().Is(machine.Cancelled).Step("s0"); !step.MayHaveHappened || !strings.Contains(step.Reason, "interrupted") {
		t.Errorf("the cancelled step is %+v", step)
	}
	site.await("/held/ann", 1) // the place goes to the user who has none
	a.Task(third.ID).Is(machine.Queued)
	site.open()
	for _, task := range []*harness.Task{second, third, anns} {
		task.Wait().Is(machine.Succeeded)
	}
	if site.count("/never") > 0 {
		t.Error("a cancelled call was made")
	}
}

func TestAScheduleFiresOnce(t *testing.T) {
	site := newSite(t)
	a := launch(prepare(t, harness.Allow(site.URL)))
	id := a.Call("POST /api/routines", object{"name": "Yearly", "schedule": "0 0 1 1 *", "plan": a.Plan(
		`steps: [{id: p, tool: http_request, args: {method: POST, url: "` + site.URL + `/run"}}]`)}).Want(http.StatusCreated).Field("id")
	db := storetest.Postgres(t, a.Database, store.Guest)
	routine, err := db.Routine(t.Context(), "admin", id)
	ok(t, err)
	routine.NextRun = time.Now().Add(-time.Hour)
	ok(t, db.UpdateRoutine(t.Context(), &routine))

	// Each node looks at the schedules as it starts, and has done so by the time it has stopped.
	nodes := []*harness.Server{a.Worker(), a.Worker(), a.Worker()}
	var wg sync.WaitGroup
	for _, node := range nodes {
		wg.Go(node.Launch)
	}
	wg.Wait()
	site.await("/run", 1)
	for _, node := range nodes {
		node.Stop()
	}
	runs, err := db.Tasks(t.Context(), store.TaskFilter{Owner: "admin", Limit: 9})
	if ok(t, err); len(runs) != 1 {
		t.Errorf("the routine ran %d times", len(runs))
	}
}

// sessions configures an MCP server, with a connection for each task, whose one tool names the connection.
func sessions(t *testing.T) (flag string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "desk"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "session"}, func(_ context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: r.Session.ID()}}}, nil, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(web.Close)
	path := filepath.Join(t.TempDir(), "mcp.json")
	config, _ := json.Marshal(object{"mcpServers": object{"desk": object{"url": web.URL, "per_task": true}}})
	ok(t, os.WriteFile(path, config, 0o600))
	return "--mcp-config=" + path
}

func TestATaskStaysWithItsConnectionAndFailsClearlyWithout(t *testing.T) {
	a := launch(prepare(t, sessions(t)))
	home := launch(a.Worker())
	const plan = `
steps:
  - {id: a, tool: desk__session}
  - {id: b, tool: desk__session, confirm: true, for_each: "${{ [1, 2, 3, 4, 5, 6] }}", on_error: fail}
result: ${{ b.all(x, x.text == a.text && x.text != "") }}`
	kept, lost := a.Run(plan).Is(machine.Waiting), a.Run(plan).Is(machine.Waiting)
	launch(a.Worker())

	if kept.Decide("permission", "allow_step").Wait().Is(machine.Succeeded); kept.Answer != "true" {
		t.Errorf("the task changed connections: %s", kept)
	}
	home.Kill()
	if lost.Decide("permission", "allow_step").Wait().Is(machine.Failed); !strings.Contains(lost.Error, "connection to the MCP server desk was lost") {
		t.Errorf("the task failed with %q", lost.Error)
	}
}
