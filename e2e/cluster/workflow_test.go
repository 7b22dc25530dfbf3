package cluster_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

var record = flag.String("record", "", "add a workflow's history to agent/temporal/testdata under this name")

// started reports whether a worker has one of a task's activities.
func started(t *testing.T, id string) bool {
	return strings.Contains(workflows(t, "list", "--query", "WorkflowId = '"+id+"'"), id) &&
		strings.Contains(workflows(t, "describe", "--workflow-id", id, "--output", "json"), "PENDING_ACTIVITY_STATE_STARTED")
}

func listed(t *testing.T, id, condition string) {
	t.Helper()
	harness.Eventually(t, "Temporal to list "+condition, func() bool {
		return strings.Contains(workflows(t, "list", "--query", "WorkflowId = '"+id+"' AND "+condition), id)
	})
}

func TestTemporalShowsATaskButNoneOfItsText(t *testing.T) {
	site := newSite(t)
	model := modeltest.New(t, modeltest.Call("propose_plan", `{"steps": [
		{"id": "a", "tool": "web_fetch", "args": {"url": "`+site.URL+`/flaky"}},
		{"id": "b", "tool": "calculator", "args": {"expression": "1 + 1"}},
		{"id": "c", "tool": "desk__session"}]}`), modeltest.Text("The secret is out."))
	a := launch(prepare(t, harness.Model(model, harness.Allow(site.URL), sessions(t))...))
	launch(a.Worker())
	task := a.Ask("Find the secret").Is(machine.Waiting)
	listed(t, task.ID, "ErrandStatus = 'waiting' AND ErrandSteps = 3")
	task.Approve().Is(machine.Succeeded)
	listed(t, task.ID, "ErrandStatus = 'succeeded' AND ExecutionStatus = 'Completed'")

	if shown := workflows(t, "show", "--workflow-id", task.ID, "--detailed"); strings.Contains(shown, "secret") ||
		!strings.Contains(shown, "call_model") {
		t.Errorf("the history is\n%s", shown)
	}
	if *record != "" {
		history := regexp.MustCompile(`\n\s*`).ReplaceAllString(workflows(t, "show", "--workflow-id", task.ID, "--output", "json"), "")
		ok(t, os.WriteFile(filepath.Join(testenv.Root(), "agent", "temporal", "testdata", *record+".json"), []byte(history+"\n"), 0o644))
	}
}

func TestALongHistoryContinuesAsNew(t *testing.T) {
	site := newSite(t)
	a := launch(prepare(t, harness.Allow(site.URL)))
	launch(a.Worker())
	var paths []string
	for i := range 30 {
		paths = append(paths, "/"+strings.Repeat("x", i))
	}
	task := site.post(a, paths...).Wait().Is(machine.Succeeded)
	listed(t, task.ID, "ExecutionStatus = 'ContinuedAsNew'")
	site.once(paths...)
}
