package backlog

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

func claim(c *harness.Client, workspace, lease string) *harness.Response {
	c.T.Helper()
	return c.Call("POST /api/workspaces/"+workspace+"/claim", object{"agent": "robot", "lease": lease})
}

func TestMembersShareAPool(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	bob, eve, vic := s.AddUser("bob", "member"), s.AddUser("eve", "member"), s.AddUser("vic", "viewer")
	s.Call("POST /api/workspaces", object{"name": "team", "path": t.TempDir(), "members": []string{"admin", "bob", "vic"}}).Want(http.StatusCreated)
	if r := claim(bob, "team", "1m").Want(http.StatusNoContent); len(r.Body) > 0 || r.Header.Get("Content-Length") != "" {
		t.Errorf("an empty pool answered %v %q", r.Header, r.Body)
	}
	private := s.Submit(object{"plan": s.Plan(sum), "workspace": "team"})
	later := s.Submit(object{"goal": "Later", "claimable": true, "workspace": "team"})
	urgent := s.Submit(object{"goal": "Urgent", "claimable": true, "workspace": "team", "priority": 1})
	blocked := s.Submit(object{"goal": "Blocked", "claimable": true, "workspace": "team", "priority": 1, "blocked_by": []string{later.ID}})

	vic.Call("GET /api/tasks?workspace=team", nil).Want(http.StatusOK, later.ID, urgent.ID).Lacks(private.ID)
	bob.Call("GET "+private.Path(), nil).Want(http.StatusNotFound)
	eve.Call("GET "+urgent.Path(), nil).Want(http.StatusNotFound)
	claim(eve, "team", "1m").Want(http.StatusNotFound)
	claim(vic, "team", "1m").Want(http.StatusForbidden)
	claim(bob, "team", "25h").Want(http.StatusUnprocessableEntity, "limit")
	claim(bob, "team", "-1s").Want(http.StatusUnprocessableEntity)
	claim(bob, "default", "1m").Want(http.StatusNoContent)

	held := bob.TaskOf(claim(bob, "team", "1m").Want(http.StatusOK, urgent.ID, `"agent":"robot"`)).Is(machine.Running)
	s.Call("GET "+held.Path(), nil).Want(http.StatusOK, "robot").Lacks(held.Claim)
	s.Call("POST "+held.Path()+"/complete", object{"claim": "another"}).Want(http.StatusConflict)
	s.Restart()
	renewed := bob.TaskOf(bob.Call("POST "+held.Path()+"/renew", object{"claim": held.Claim, "lease": "1h"}).Want(http.StatusOK))
	if !renewed.LeaseUntil.After(held.LeaseUntil) {
		t.Errorf("the lease went from %s to %s", held.LeaseUntil, renewed.LeaseUntil)
	}
	for range 2 { // as after a lost reply
		bob.Call("POST "+held.Path()+"/complete", object{"claim": held.Claim, "answer": "Did it"}).Want(http.StatusOK, `"succeeded"`, "Did it")
	}
	bob.Call("POST "+held.Path()+"/complete", object{"claim": held.Claim, "answer": "Did it otherwise"}).Want(http.StatusConflict)

	held = bob.TaskOf(claim(bob, "team", "1m").Want(http.StatusOK, later.ID))
	claim(bob, "team", "1m").Want(http.StatusNoContent)
	later.Cancel()
	bob.Call("POST "+held.Path()+"/complete", object{"claim": held.Claim}).Want(http.StatusConflict)
	blocked.Wait().Is(machine.Failed)
}

func TestADeletedWorkspaceLeavesNothingToItsNamesake(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	bob, eve := s.AddUser("bob", "member"), s.AddUser("eve", "member")
	add := func(member string) {
		s.Call("POST /api/workspaces", object{"name": "team", "path": t.TempDir(), "members": []string{member}}).Want(http.StatusCreated)
	}
	add("bob")
	pooled := bob.Submit(object{"goal": "Secret", "claimable": true, "workspace": "team"})
	waiting := bob.Submit(object{"plan": s.Plan(sum), "workspace": "team"}).Wait()
	s.Call("DELETE /api/workspaces/team", nil).Want(http.StatusNoContent)
	add("eve")
	claim(eve, "team", "1m").Want(http.StatusNoContent)
	eve.Call("GET /api/tasks?workspace=team", nil).Want(http.StatusOK).Lacks("Secret")
	eve.Call("GET "+pooled.Path(), nil).Want(http.StatusNotFound)
	for _, task := range []*harness.Task{pooled, waiting} {
		bob.Call("GET "+task.Path(), nil).Want(http.StatusOK, `"failed"`, "team, was deleted")
	}
}

func TestAnExpiredLeaseReturnsATaskThreeTimes(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	task := s.Submit(object{"goal": "Work", "claimable": true})
	stream := task.Follow()
	for range 1 + 3 {
		late := object{"claim": claim(s.Client, "default", "20ms").Want(http.StatusOK, task.ID).Field("claim")}
		stream.Until("task.released")
		s.Call("POST "+task.Path()+"/renew", late).Want(http.StatusConflict, "lease ran out")
		s.Call("POST "+task.Path()+"/complete", late).Want(http.StatusConflict, "lease ran out")
	}
	if !strings.Contains(task.Wait().Is(machine.Failed).Error, "3 times") {
		t.Errorf("it ended as %s", task)
	}
	claim(s.Client, "default", "1m").Want(http.StatusNoContent)
}

func TestThePoolExample(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), filepath.Join(testenv.Root(), "examples/pool/pool.py"))
	cmd.Env = append(cmd.Environ(), "ERRAND_URL="+s.URL, "ERRAND_TOKEN="+s.Token)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	agents, discovered := map[string]bool{}, 0
	for _, task := range list(s.Client, "") {
		if agents[task.Agent] = true; task.Status != machine.Succeeded {
			t.Errorf("%q is %s", task.Goal, task.Status)
		}
		if task.DiscoveredFrom != "" {
			discovered++
		}
	}
	if len(agents) != 2 || discovered != 7 {
		t.Errorf("%v did the work, and discovered %d tasks", agents, discovered)
	}
}
