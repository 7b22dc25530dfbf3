package planner

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

func completed(success bool, summary string) modeltest.Reply {
	return modeltest.Call(machine.TaskCompleted, object{"success": success, "summary": summary})
}

func calculate(expression string) modeltest.Reply {
	return modeltest.Call("calculator", object{"expression": expression})
}

// box is a plan of one agent step.
func box(args, more string) string {
	return fmt.Sprintf(`{steps: [{id: work, tool: agent, on_error: fail, args: {goal: Do it, %s}, %s}], result: "${{ work.summary }}"}`, args, more)
}

func TestAnAgentStaysInItsBox(t *testing.T) {
	r := start(t)
	write := func(path string) modeltest.Reply {
		return modeltest.Call("file_write", object{"path": path, "content": "${{ now }}"})
	}
	r.model.Queue(modeltest.Call("shell", object{"command": "touch x"}), write("notes/a.txt"), write("b.txt"), completed(true, "One of two"))
	task := r.Run(box("tools: [file_write]", `within: ["file_write:notes/*"]`)).Is(machine.Waiting)
	task.Decide("permission", "deny").Wait().Is(machine.Succeeded)
	holds(t, r.last().Text(), `"shell" is not among this step's tools`, "admin denied it")
	if text, _ := r.Read("notes/a.txt"); text != "${{ now }}" || len(task.Files) != 1 || task.Answer != "One of two" {
		t.Errorf("the note is %q, in %s", text, task)
	}
	if offered := r.last().Tools; !slices.Equal(offered, []string{"file_write", machine.TaskCompleted}) {
		t.Errorf("it was offered %v", offered)
	}
}

func TestHowAnAgentEnds(t *testing.T) {
	type replies = []modeltest.Reply
	r := start(t)
	one, two := calculate("1"), calculate("2")
	hang, _ := modeltest.Hang(modeltest.Text("Hm"))
	for _, c := range []struct {
		name, more string
		replies    replies
		status     machine.Status
		says       string
		warnings   int
	}{
		{"it gives up", "", replies{completed(false, "no way")}, machine.Failed, "could not do it: no way", 0},
		{"it repeats itself", "", replies{one, modeltest.Call("calculator", `{ "expression" : "1" }`), one}, machine.Failed, "3 times with the same result", 1},
		{"it goes in circles", "", replies{one, two, one, two, one, two}, machine.Failed, "3 times with the same result", 1},
		{"it heeds the warning", "", replies{one, one, two, completed(true, "fine")}, machine.Succeeded, "fine", 1},
		{"it runs out of calls", "", replies{one.And("calculator", `{}`), two, calculate("3"), calculate("4"), calculate("5"), calculate("6"), calculate("7")}, machine.Failed, "max_calls of 7", 0},
		{"it announces a move", "", replies{modeltest.Text("I will add now."), one, completed(true, "added")}, machine.Succeeded, "added", 0},
		{"it only talks", "", replies{modeltest.Text("It is 2."), modeltest.Text("Still 2.")}, machine.Failed, "without calling task_completed, so the goal may not be met; it said: Still 2.", 0},
		{"it claims too soon", "", replies{calculate("1 / 0").And(machine.TaskCompleted, object{"success": true}), completed(false, "undefined")}, machine.Failed, "undefined", 0},
		{"it runs out of time", "timeout: 2s", replies{hang}, machine.Failed, "timeout of 2s", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := len(r.model.Requests())
			r.model.Queue(c.replies...)
			holds(t, r.For(t).Run(box("tools: [calculator], max_calls: 7", c.more)).Is(c.status).String(), c.says)
			turns, warnings := len(r.model.Requests())-before, strings.Count(r.last().Text(), "A third time ends the work")
			if turns != len(c.replies) || warnings != c.warnings {
				t.Errorf("it took %d turns and was warned %d times", turns, warnings)
			}
		})
	}
}

func TestAnAgentReadsTogetherAndResumesAfterACrash(t *testing.T) {
	var arrived atomic.Int32
	both := make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if arrived.Add(1) == 2 {
			close(both)
		}
		select {
		case <-both:
			fmt.Fprint(w, "This is ", req.URL.Path)
		case <-req.Context().Done():
		}
	}))
	t.Cleanup(site.Close)
	r := start(t, harness.Allow(site.URL))
	hang, _ := modeltest.Hang(modeltest.Text("Now"))
	r.model.Queue(
		modeltest.Call("web_fetch", object{"url": site.URL + "/a"}).And("web_fetch", object{"url": site.URL + "/b"}).Thinking("Both pages first."),
		modeltest.Call("shell", object{"command": "echo once >> log.txt"}), hang, completed(true, "Read and logged"))
	task := r.Submit(object{"plan": r.Plan(box("tools: [web_fetch, shell]", `within: ["shell:**"]`)), "approve": true})
	harness.Eventually(t, "the third turn", func() bool { return len(r.model.Requests()) == 3 })
	before := r.last()
	r.Restart()
	task.Wait().Is(machine.Succeeded)
	if log, _ := r.Read("log.txt"); log != "once\n" || arrived.Load() != 2 || !bytes.Equal(before.Body, r.last().Body) {
		t.Errorf("the log is %q after %d fetches, and the prompts were\n%s\n%s", log, arrived.Load(), before.Body, r.last().Body)
	}

	var trajectory agent.Trajectory
	r.Call("GET "+task.Path()+"/trajectory", nil).Want(http.StatusOK).Into(&trajectory)
	if got := actions(trajectory); got != "agent web_fetch web_fetch shell task_completed" {
		t.Fatalf("the moves are %s", got)
	}
	first := trajectory.Steps[1]
	holds(t, first.Thought+string(first.Input)+string(first.Observation), "Both pages first.", site.URL+"/a", "This is /a")
}

func actions(trajectory agent.Trajectory) string {
	var names []string
	for _, move := range trajectory.Steps {
		names = append(names, move.Action)
	}
	return strings.Join(names, " ")
}

func TestTrajectoriesExportAsLines(t *testing.T) {
	r := start(t)
	long := strings.Repeat("line\n", 20_000)
	r.Write("long.txt", long)
	r.model.Queue(modeltest.Call("file_list", "{oops"), propose(`steps: [{id: r, tool: file_read, args: {path: long.txt}}]`), modeltest.Text("Lines."),
		modeltest.Error(http.StatusNotFound, "no such model"))
	r.Ask("Read it").Approve().Is(machine.Succeeded)
	r.Ask("Again").Is(machine.Failed)

	var all []agent.Trajectory
	for line := range bytes.Lines(r.Call("GET /api/trajectories", nil).Want(http.StatusOK).Body) {
		all = append(all, agent.Trajectory{})
		if err := json.Unmarshal(line, &all[len(all)-1]); err != nil {
			t.Fatal(err)
		}
	}
	if len(all) != 2 || actions(all[0]) != "model" || actions(all[1]) != "file_list propose_plan file_read answer" {
		t.Fatalf("the export is %.3000v", all)
	}
	holds(t, all[0].FailureReason, "no such model")
	var read struct{ Text string }
	if err := json.Unmarshal(all[1].Steps[2].Observation, &read); err != nil || read.Text != long || all[1].Steps[0].Outcome != machine.Failed {
		t.Errorf("the observation has %d bytes (%v), and the first move is %+v", len(read.Text), err, all[1].Steps[0])
	}
}
