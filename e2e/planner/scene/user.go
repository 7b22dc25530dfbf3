package scene

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"errand/agent"
	"errand/agent/machine"
	"errand/e2e/harness"
)

// reaching lists the actions whose resource can be a host.
var reaching = []string{"web_fetch", "http_request", "browser_open", "shell"}

// Settle waits until a task waits or has ended, for as long as its model takes.
func Settle(c *harness.Client, task *harness.Task) *harness.Task {
	c.T.Helper()
	for {
		task = c.TaskOf(c.Call("GET "+task.Path()+"?wait=60s", nil).Want(http.StatusOK))
		if task.Status == machine.Waiting || task.Status.Ended() {
			return task
		}
	}
}

// Finish submits a task and sees it to its end, as a user who agrees to all that stays inside the world.
func (w *World) Finish(body object) *harness.Task {
	w.T.Helper()
	task := Settle(w.Client, w.Submit(body))
	for ; !task.Status.Ended(); task = Settle(w.Client, task) {
		switch d := task.Decisions[0]; d.Kind {
		case machine.KindPlan:
			task.Decide(d.Kind, "approve")
		case machine.KindQuestion:
			task.Decide(d.Kind, "answer", object{"text": "Use your own judgement."})
		case machine.KindPermission:
			choice := "allow"
			if w.outside(&d) {
				choice = "deny"
			}
			// A call beside this one may have failed meanwhile, which closes the decision.
			if reply := w.Call("POST /api/decisions/"+d.ID, object{"choice": choice}); reply.Status != http.StatusConflict {
				reply.Want(http.StatusOK)
			}
		default:
			task.Decide(d.Kind, "fail")
		}
	}
	return task
}

// outside reports whether a call would reach any host but the world's own site.
func (w *World) outside(d *agent.Decision) bool {
	other := func(host string) bool { return host != "." && host != strings.TrimPrefix(w.Site, "http://") }
	if d.Tool == "shell" { // its stops name the command, and no host
		var args struct{ Hosts, Connections []string }
		return json.Unmarshal(d.Args, &args) != nil || slices.ContainsFunc(append(args.Hosts, args.Connections...), other)
	}
	return slices.ContainsFunc(d.Stops, func(stop machine.Stop) bool { return stop.Kind == machine.StopRule && other(stop.Resource) })
}
