package permissions

import (
	"net/http"
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

// each runs stories side by side in one world, each as a user of its own.
func each(t *testing.T, role string, stories map[string]func(*testing.T, *scene)) {
	t.Parallel()
	w := newWorld(t, "A page")
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t, w.scene(t, role))
		})
	}
}

func writing(id, path string) string {
	return `{id: ` + id + `, tool: file_write, args: {path: "` + path + `", content: x}, on_error: fail}`
}

// held starts a plan whose first step hangs, and returns once it does.
func (s *scene) held(then string) (*harness.Task, func()) {
	reply, hold := modeltest.Hang(modeltest.Text("Thought."))
	plan := s.Plan(s.fill("steps: " + steps(`{id: idea, tool: think, args: {prompt: Wait}}`, then)))
	task := s.Submit(object{"plan": plan, "approve": true, "model": s.replies(reply)})
	<-hold.Reached
	return task, hold.Release
}

func TestRules(t *testing.T) {
	each(t, "member", map[string]func(*testing.T, *scene){
		"a change holds at the next step, and is journalled": func(t *testing.T, s *scene) {
			task, release := s.held(writing("w", "a.txt"))
			rule := s.rule("user:USER", "file_write", "a.txt", "deny")
			release()
			if task.Wait().Is(machine.Failed); s.has("a.txt") || !strings.Contains(task.Step("w").Error, rule) {
				t.Errorf("the step was not denied by %s: %s", rule, task)
			}
			stream := task.Follow()
			s.shows(stream.Until("step.started").Verdicts, `{"action":"think","resource":".","effect":"allow","rule":"default-members"}`)
			stream.Until("step.finished")
			denial := `{"action":"file_write","resource":"a.txt","effect":"deny","rule":"` + rule + `"}`
			s.shows(stream.Until("step.finished").Verdicts, denial)
			s.world.For(t).Call("GET /api/audit?user="+s.user, nil).Want(http.StatusOK, denial, `"choice":"approve"`).Lacks("Wait")
		},

		"a denial is foretold, and beats approval": func(t *testing.T, s *scene) {
			fixed, computed := s.rule("user:USER", "file_write", "locked", "deny"), s.rule("user:USER", "web_fetch", "*", "deny")
			task := s.supply(steps(writing("w", "./locked/../locked/a.txt"), writing("maybe", "${{ w.path }}"),
				`{id: get, tool: web_fetch, args: {url: "${{ w.path }}"}}`, `{id: box, tool: agent, args: {goal: Go, tools: [web_fetch]}}`), object{})
			denied := task.Decision("plan").Denied
			if s.shows(denied, fixed, computed, `"step":"get"`, `"step":"box"`); len(denied) != 3 {
				t.Errorf("foretold: %v", denied)
			}
			if task.Approve().Is(machine.Failed); s.has("locked") {
				t.Error("approval beat the rule")
			}
		},

		"a redirect is judged too": func(t *testing.T, s *scene) {
			rule := s.rule("user:USER", "web_fetch", "EVILHOST", "deny")
			task := s.run(steps(`{id: get, tool: web_fetch, args: {url: SITE/moved}, on_error: fail}`)).Is(machine.Failed)
			if s.shows(task.Follow().Until("step.finished").Verdicts, rule); s.heard("evil") != "" {
				t.Error("the redirect was followed")
			}
		},

		"ask shows the real arguments, and the gate runs again after the answer": func(t *testing.T, s *scene) {
			s.rule("user:USER", "file_write", "*", "ask")
			task := s.run(steps(`{id: n, tool: calculator, args: {expression: 6*7}}`, `{id: w, tool: file_write, args: {path: a.txt, content: "is ${{ n.value }}"}, on_error: fail}`))
			s.shows(task.Decision("permission"), `"content":"is 42"`, `["allow","allow_step","always","deny"]`)
			s.rule("user:USER", "file_write", "a.txt", "deny")
			if task.Decide("permission", "allow").Wait().Is(machine.Failed); s.has("a.txt") {
				t.Error("an answer beat a later rule")
			}
		},

		"allow is for one call, and allow_step for that question in that step": func(t *testing.T, s *scene) {
			s.rule("user:USER", "file_write", "*", "ask")
			task := s.run(steps(`{id: w, tool: file_write, for_each: [a.md, b.md, c.md, d.txt], args: {path: "${{ item }}", content: x}, within: ["*.md"]}`, writing("last", "e.md")))
			task.Decide("permission", "allow").Wait().Decide("permission", "allow_step").Wait()
			if s.shows(task.Decision("permission").Stops, "did not name d.txt"); !s.has("c.md") || s.has("d.txt") {
				t.Errorf("allow_step went too far or not far enough: %s", task)
			}
			task.Decide("permission", "allow").Wait().Decide("permission", "deny").Wait().Is(machine.Failed)
			if !s.has("d.txt") || s.has("e.md") {
				t.Errorf("the answers were not followed: %s", task)
			}
		},

		"always is for that user and target, until it is revoked": func(t *testing.T, s *scene) {
			other := s.world.scene(t, "member")
			s.rule("user:USER", "file_write", "*", "ask")
			other.rule("user:USER", "file_write", "*", "ask")
			plan := steps(writing("w", "a.txt"))
			s.run(plan).Decide("permission", "always").Wait().Is(machine.Succeeded)
			s.run(plan).Is(machine.Succeeded)
			s.run(steps(writing("w", "b.txt"))).Decision("permission")
			other.run(plan).Decision("permission")
			var grants struct{ Items []struct{ ID string } }
			s.Call("GET /api/grants", nil).Want(http.StatusOK, "a.txt").Into(&grants)
			s.Call("DELETE /api/grants/"+grants.Items[0].ID, nil).Want(http.StatusNoContent)
			s.run(plan).Decision("permission")
		},

		"always is for one command, key or set of arguments, though the rule names more": func(t *testing.T, s *scene) {
			s.rule("user:USER", "desk__*", "desk", "allow")
			for tool, args := range map[string][2]string{
				"shell":        {`command: ".", ok_codes: [0, 2]`, `command: ls`},
				"memory_store": {`key: a, value: x`, `key: b, value: x`},
				"desk__close":  {`user: ` + strings.Repeat("a", 5000) + `, id: 1`, `user: ` + strings.Repeat("a", 5000) + `b, id: 1`},
			} {
				s.rule("user:USER", tool, "*", "ask")
				plan := func(args string) string { return steps(`{id: c, tool: ` + tool + `, args: {` + args + `}}`) }
				s.run(plan(args[0])).Decide("permission", "always").Wait().Is(machine.Succeeded)
				s.run(plan(args[0])).Is(machine.Succeeded)
				s.run(plan(args[1])).Decision("permission")
			}
			s.Call("GET /api/grants", nil).Want(http.StatusOK, "`user/a`")
		},

		"an MCP server is a member's only by rule": func(t *testing.T, s *scene) {
			plan := steps(mcpResult, `{id: c, tool: desk__close, args: {user: USER}, on_error: fail}`)
			s.Call("GET /api/tools", nil).Lacks("desk__")
			s.shows(s.supply(plan, object{}).Decision("plan").Denied, `"step":"text"`, `"step":"c"`)
			s.rule("user:USER", "desk__search", "desk", "allow")
			s.Call("GET /api/tools", nil).Want(http.StatusOK, "desk__search").Lacks("desk__close")
			if task := s.run(plan).Is(machine.Failed); task.Step("text").Status != machine.Succeeded || s.heard("desk") != "" {
				t.Errorf("the rule was not kept to: %s", task)
			}
		},

		"a workspace is shared through groups, for as long as they last": func(t *testing.T, s *scene) {
			admin, friend, outsider := s.world.For(t), s.world.scene(t, "member"), s.world.scene(t, "member")
			admin.Call("POST /api/groups", object{"name": "kids", "members": []string{s.user}}).Want(http.StatusCreated)
			admin.Call("POST /api/groups", object{"name": "family", "members": []string{"group:kids", friend.user}}).Want(http.StatusCreated)
			admin.Call("POST /api/workspaces", object{"name": "home", "path": t.TempDir(), "members": []string{"group:family"}}).Want(http.StatusCreated)
			task := s.supply(steps(writing("w", "a.txt"), `{id: v, tool: file_write, args: {path: b.txt, content: x}, confirm: true, on_error: fail}`),
				object{"workspace": "home", "approve": true})
			friend.Call("GET /api/workspaces/home/files/a.txt", nil).Want(http.StatusOK, "x")
			friend.Call("GET "+task.Path(), nil).Want(http.StatusNotFound)
			outsider.Call("GET /api/workspaces/home/files/a.txt", nil).Want(http.StatusNotFound)
			admin.Call("PATCH /api/groups/kids", object{"members": []string{}}).Want(http.StatusOK)
			s.shows(task.Decide("permission", "allow").Wait().Is(machine.Failed).Error, "not a member")
			friend.Call("GET /api/workspaces/home/files/b.txt", nil).Want(http.StatusNotFound)
		},

		"a cap on running tasks holds back only that user": func(t *testing.T, s *scene) {
			s.world.For(t).Call("PATCH /api/users/"+s.user, object{"max_running": 1}).Want(http.StatusOK)
			_, release := s.held(writing("w", "a.txt"))
			second := s.Submit(object{"plan": s.Plan("steps: " + steps(writing("w", "b.txt"))), "approve": true})
			s.world.scene(t, "member").run(steps(writing("w", "a.txt"))).Is(machine.Succeeded)
			s.Task(second.ID).Is(machine.Queued)
			release()
			second.Wait().Is(machine.Succeeded)
		},

		"a cap on daily tokens outlives the tasks that used them": func(t *testing.T, s *scene) {
			s.world.For(t).Call("PATCH /api/users/"+s.user, object{"daily_tokens": 100}).Want(http.StatusOK)
			first := s.Ask("Hello").Is(machine.Succeeded)
			s.Call("DELETE "+first.Path(), nil).Want(http.StatusNoContent)
			s.shows(s.Ask("Hello again").Is(machine.Failed).Error, "limit of 100 model tokens a day")
			s.shows(s.run(steps(`{id: idea, tool: think, args: {prompt: Go}, on_error: fail}`)).Error, "daily_tokens")
			s.run(steps(writing("w", "a.txt"))).Is(machine.Succeeded)
		},
	})
}
