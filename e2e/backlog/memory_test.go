package backlog

import (
	"net/http"
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/agent/model"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

func remember(args string) string {
	return `{steps: [{id: m, tool: memory_store, on_error: fail, args: {` + args + `}}]}`
}

func TestMemoryIsVersionedAndCanBeUndone(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	hash := s.Call("POST /api/memory", object{"key": "drink", "value": "green tea", "type": "taste"}).Want(http.StatusCreated, `"scope":"user"`).Field("hash")
	s.Run(remember(`key: drink, value: beer, if_version: 0`)).Is(machine.Failed)
	task := s.Run(remember(`key: drink, value: black coffee, type: taste, if_version: 1`)).Is(machine.Succeeded)
	s.Call("PUT /api/memory/drink", object{"value": "milk", "if_version": 1}).Want(http.StatusConflict)
	s.Restart()
	s.Call("GET /api/memory/drink", nil).Want(http.StatusOK, "black coffee", `"version":2`, `"author":"admin"`, task.ID)
	s.Call("GET /api/memory?q=coffees&type=taste&scope=user", nil).Want(http.StatusOK, "drink")
	for _, query := range []string{"q=tea", "q=coffee&type=other", "q=coffee&scope=workspace"} {
		s.Call("GET /api/memory?"+query, nil).Want(http.StatusOK).Lacks("drink")
	}
	s.TaskOf(s.Call("POST "+task.Path()+"/undo", object{"approve": true}).Want(http.StatusCreated)).Wait().Is(machine.Succeeded)
	s.Call("GET /api/memory/drink", nil).Want(http.StatusOK, hash, `"version":3`)
	s.Call("GET /api/memory/drink/versions", nil).Want(http.StatusOK, "black coffee", "green tea")
}

func TestMemoryScopes(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	bob, robot := s.AddUser("bob", "member"), s.AddToken("admin", "robot", true)
	s.Call("POST /api/workspaces", object{"name": "team", "path": t.TempDir(), "members": []string{"admin", "bob"}}).Want(http.StatusCreated)
	inTeam := func(c *harness.Client, plan string) *harness.Task {
		return c.Submit(object{"plan": c.Plan(plan), "approve": true, "workspace": "team"}).Wait().Is(machine.Succeeded)
	}
	for _, scope := range []string{"agent", "user", "workspace"} {
		inTeam(robot, remember("key: k, scope: "+scope+", value: of-"+scope))
	}
	const query = `{steps: [{id: q, tool: memory_query}]}`
	inTeam(robot, query).Output("q").Want(http.StatusOK, "of-agent", "of-user", "of-workspace")
	inTeam(s.Client, query).Output("q").Want(http.StatusOK, "of-user", "of-workspace").Lacks("of-agent")
	inTeam(bob, query).Output("q").Want(http.StatusOK, "of-workspace").Lacks("of-user", "of-agent")
	bob.Call("GET /api/memory/k", nil).Want(http.StatusNotFound)

	// A routine is an agent too, whoever starts it.
	path := addRoutine(robot, remember("key: k, scope: agent, value: of-routine"), object{})
	runRoutine(robot, path, object{}).Is(machine.Succeeded)
	runRoutine(s.Client, path, object{}).Output("m").Want(http.StatusOK, `"version":2`)
	robot.Call("GET /api/memory/k?scope=agent", nil).Want(http.StatusOK, "of-agent")
}

func TestMemoryReachesAModelOnlyAsAnObservation(t *testing.T) {
	t.Parallel()
	scripted := modeltest.New(t, modeltest.Call("memory_query", object{"query": "drink"}), modeltest.Text("Noted."))
	s := harness.Start(t, harness.Model(scripted)...)
	s.Call("POST /api/memory", object{"key": "drink", "value": "lapsang"}).Want(http.StatusCreated)
	s.Ask("What do I drink?").Is(machine.Succeeded)
	var roles []model.Role
	for _, request := range scripted.Requests() {
		for _, message := range request.Messages {
			if strings.Contains(message.Text, "lapsang") {
				roles = append(roles, message.Role)
			}
		}
	}
	if len(roles) != 1 || roles[0] != "tool" {
		t.Errorf("the memory was in messages of %v", roles)
	}
}
