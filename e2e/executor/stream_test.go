package executor_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"errand/e2e/harness"
)

func lines(events []harness.Event) (all []string) {
	for _, e := range events {
		all = append(all, e.Data)
	}
	return all
}

func TestAStreamResumesAfterAnyEvent(t *testing.T) {
	s, _ := start(t)
	s.Write("big", strings.Repeat("é\n", 100_000))
	task := s.Submit(object{"plan": s.Plan(`
steps:
  - {id: read, tool: file_read, args: {path: big}}
  - {id: say, tool: shell, args: {command: "echo one; echo two >&2", read_only: true}}
  - {id: each, tool: calculator, for_each: [1, 2], args: {expression: "${{ item }}"}}
result: ${{ read.text }}`)}).Wait()
	live := task.Follow()
	live.Until("decision.opened")
	task.Approve().Is("succeeded")
	all := live.All()
	for i, e := range all {
		if e.ID != fmt.Sprint(i+1) || e.Seq != i+1 || len(e.Data) >= 32<<10 {
			t.Errorf("event %d has id %s, seq %d and %d bytes", i+1, e.ID, e.Seq, len(e.Data))
		}
	}
	says(t, all[len(all)-1].Answer, "more bytes cut")
	same(t, "the whole answer", len(task.Answer), 300_000)

	s.Restart()
	for i := range all {
		same(t, fmt.Sprint("the events after ", i), lines(s.Follow(task.Path()+"/events", fmt.Sprint(i)).All()), lines(all[i:]))
	}
	s.Call("GET "+task.Path()+"/events", nil, "Last-Event-ID", all[len(all)-1].ID).Want(http.StatusNoContent)
	s.Call("GET "+task.Path()+"/events", nil, "Last-Event-ID", "x").Want(http.StatusUnprocessableEntity)
	header := s.Call("GET "+task.Path()+"/events", nil).Header
	says(t, header.Get("Cache-Control")+" "+header.Get("X-Accel-Buffering"), "no-store", "no-transform", " no")
}

func TestOneStreamHasAllOfAUsersTasks(t *testing.T) {
	s, _ := start(t)
	const sum = `steps: [{id: a, tool: calculator, args: {expression: "1"}}]`
	other, live := s.AddUser("bob", "member"), s.Follow("/api/events", "0")
	first := s.Run(sum)
	other.Run(sum)
	second := s.Run(sum)
	live.Until("task.finished")
	live.Until("task.finished")
	all := live.Seen
	same(t, "the events", lines(all), lines(append(first.Follow().All(), second.Follow().All()...)))

	s.Restart()
	for i, e := range all[:len(all)-1] {
		resumed := s.Follow("/api/events", e.ID)
		for resumed.Until("task.finished").Task != second.ID {
		}
		resumed.Close()
		same(t, "the events after "+e.ID, lines(resumed.Seen), lines(all[i+1:]))
	}
}

func TestIdempotencyKey(t *testing.T) {
	s, web := start(t)
	body := object{"plan": postTo(s, web, "pay"), "approve": true}
	replies := make(chan *harness.Response, 10)
	for range cap(replies) {
		go func() { replies <- must(s.Try("POST /api/tasks", body, "Idempotency-Key", "k")) }()
	}
	ids := map[string]bool{}
	for range cap(replies) {
		ids[s.TaskOf((<-replies).Want(http.StatusCreated)).Wait().ID] = true
	}
	s.Restart()
	ids[s.Call("POST /api/tasks", body, "Idempotency-Key", "k").Field("id")] = true
	same(t, "tasks made", len(ids), 1)
	web.saw("POST /pay")

	s.Call("POST /api/tasks", object{"plan": postTo(s, web, "other")}, "Idempotency-Key", "k").Want(http.StatusUnprocessableEntity, "another request")
	if ids[s.AddUser("bob", "member").Call("POST /api/tasks", body, "Idempotency-Key", "k").Field("id")] {
		t.Error("another user's key gave this task")
	}
}
