package permissions

import (
	"net/http"
	"testing"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

func TestTokens(t *testing.T) {
	each(t, "member", map[string]func(*testing.T, *scene){
		"revocation ends streams and stops tasks, which the owner can undo": func(t *testing.T, s *scene) {
			bot := s.as(s.AddToken(s.user, "bot", true))
			reply, hold := modeltest.Hang(s.propose(steps(writing("v", "b.txt"))))
			task := bot.Submit(object{"goal": "Write", "approve": true, "model": s.replies(s.propose(steps(writing("w", "a.txt"))), reply)})
			<-hold.Reached
			streams := []*harness.Stream{task.Follow(), bot.Follow("/api/events", "0")}
			for _, stream := range streams {
				stream.Until("step.finished")
			}
			s.Call("DELETE /api/users/"+s.user+"/tokens/bot", nil).Want(http.StatusNoContent)
			for _, stream := range streams {
				stream.All() // the task cannot have ended them: it is held
			}
			bot.Call("GET "+task.Path(), nil).Want(http.StatusUnauthorized)
			hold.Release()
			task = s.Task(task.ID).Wait().Approve().Is(machine.Failed)
			if s.shows(task.Error, "was revoked"); s.has("b.txt") {
				t.Error("the revoked token's task went on")
			}
			if s.TaskOf(s.Call("POST "+task.Path()+"/undo", object{"approve": true})).Wait().Is(machine.Succeeded); s.has("a.txt") {
				t.Error("the task was not undone")
			}
		},

		"a revoked token's queued task uses no model": func(t *testing.T, s *scene) {
			bot := s.as(s.AddToken(s.user, "bot", true))
			blocker := bot.supply(steps(writing("w", "a.txt")), object{})
			first := s.supply(steps(writing("w", "a.txt")), object{})
			task := bot.Submit(object{"goal": "Hello", "blocked_by": []string{first.ID}})
			s.Call("DELETE /api/users/"+s.user+"/tokens/bot", nil).Want(http.StatusNoContent)
			s.Task(blocker.ID).Approve().Is(machine.Failed)
			first.Approve()
			if task = s.Task(task.ID).Wait().Is(machine.Failed); task.Usage.Total() > 0 {
				t.Errorf("it used the model: %s", task)
			}
		},

		"a token that cannot approve waits for its owner": func(t *testing.T, s *scene) {
			s.Call("PATCH /api/me", object{"approve": true}).Want(http.StatusOK)
			bot := s.as(s.AddToken(s.user, "bot", false))
			bot.Call("POST /api/tasks", object{"goal": "Write", "approve": "reads"}).Want(http.StatusForbidden)
			task := bot.supply(steps(writing("w", "a.txt")), object{})
			bot.Call("POST /api/decisions/"+task.Decision("plan").ID, object{"choice": "approve"}).Want(http.StatusForbidden)
			s.Task(task.ID).Approve()
			task.Wait().Is(machine.Succeeded)
		},

		"a limited token sees its own tasks, and a conversation until its owner joins": func(t *testing.T, s *scene) {
			bot := s.as(s.AddToken(s.user, "bot", false))
			s.Ask("canary1")
			own := bot.Ask("Mine")
			bot.Submit(object{"goal": "More", "conversation": own.Conversation}).Wait().Is(machine.Succeeded)
			s.Submit(object{"goal": "canary2", "conversation": own.Conversation}).Wait()
			bot.Call("POST /api/tasks", object{"goal": "Repeat that", "conversation": own.Conversation}).Want(http.StatusNotFound)
			bot.Call("GET /api/tasks", nil).Want(http.StatusOK, "Mine", "More").Lacks("canary")

			keyed := object{"goal": "canary3"}
			s.Call("POST /api/tasks", keyed, "Idempotency-Key", "k").Want(http.StatusCreated)
			bot.Call("POST /api/tasks", keyed, "Idempotency-Key", "k", "Accept", "text/event-stream").Want(http.StatusUnprocessableEntity)

			bot.Ask("Last")
			stream := bot.Follow("/api/events", "0")
			for _, want := range []string{"Mine", "More", "Last"} {
				if goal := stream.Until("task.created").Goal; goal != want {
					t.Errorf("the stream has %q in place of %q", goal, want)
				}
			}
		},

		"a routine runs with no more than whoever starts it": func(t *testing.T, s *scene) {
			plan := s.Plan(`{inputs: {text: {default: saved}}, steps: [{id: w, tool: file_write, args: {path: a.txt, content: "${{ inputs.text }}"}, on_error: fail}]}`)
			run := "POST /api/routines/" + s.Call("POST /api/routines", object{"plan": plan}).Want(http.StatusCreated).Field("id") + "/run"
			start := func(c *harness.Client, body object) *harness.Task {
				return c.TaskOf(c.Call(run, body).Want(http.StatusCreated)).Wait()
			}
			bot := s.AddToken(s.user, "bot", false)
			start(bot, object{}).Is(machine.Succeeded)
			other := start(bot, object{"inputs": object{"text": "other"}})
			s.shows(other.Decision("plan"), `"text":"other"`)
			other.Cancel()
			s.rule("token:USER/bot", "file_read", "*", "allow")
			s.shows(start(bot, object{}).Is(machine.Failed).Error, "held to its allow rules")
		},
	})
}
