// Package backlog tests work that goes on without its owner: the queue, the pool, routines, memory and notifications.
package backlog

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

type object = harness.Object

const (
	sum    = `{steps: [{id: a, tool: calculator, args: {expression: "1 + 1"}}]}`
	broken = `{steps: [{id: a, tool: file_read, args: {path: missing.txt}, on_error: fail}]}`
)

func list(c *harness.Client, query string) []agent.Task {
	c.T.Helper()
	var page struct{ Items []agent.Task }
	c.Call("GET /api/tasks?limit=1000&"+query, nil).Want(http.StatusOK).Into(&page)
	return page.Items
}

// startOrder fills a server's only place, lets queue add tasks whose goals are "job-NAME.", and returns the names as they start.
func startOrder(t *testing.T, queue func(*harness.Server) []*harness.Task) string {
	first, hold := modeltest.Hang(modeltest.Text("Done."))
	model := modeltest.Func(t, func(modeltest.Request) modeltest.Reply { return modeltest.Text("Done.") })
	model.Queue(first)
	s := harness.Start(t, harness.Model(model, "--max-running=1")...)
	s.Submit(object{"goal": "Hold the place"})
	<-hold.Reached
	tasks := queue(s)
	for _, task := range tasks {
		task.Is(machine.Queued)
	}
	hold.Release()
	for _, task := range tasks {
		task.Wait().Is(machine.Succeeded)
	}
	var names []string
	for _, request := range model.Requests()[1:] {
		_, rest, _ := strings.Cut(request.Text(), "job-")
		name, _, _ := strings.Cut(rest, ".")
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func TestReadyTasksStartByPriorityThenAge(t *testing.T) {
	t.Parallel()
	got := startOrder(t, func(s *harness.Server) []*harness.Task {
		low, usual := s.Submit(object{"goal": "job-low.", "priority": 9}), s.Submit(object{"goal": "job-usual."})
		raised := s.Submit(object{"goal": "job-raised.", "priority": 9})
		s.Call("PATCH "+raised.Path(), object{"priority": 2}).Want(http.StatusOK)
		s.Call("POST /api/tasks", object{"goal": "x", "priority": 10}).Want(http.StatusUnprocessableEntity, "priority")
		return []*harness.Task{
			low, usual, raised, s.Submit(object{"goal": "job-younger.", "priority": 3}), s.Submit(object{"goal": "job-high.", "priority": 1}),
			s.Submit(object{"goal": "job-blocked.", "priority": 1, "blocked_by": []string{usual.ID}}),
		}
	})
	if want := "high raised usual blocked younger low"; got != want {
		t.Errorf("they started as %q, want %q", got, want)
	}
}

func TestNoUserStarvesAnother(t *testing.T) {
	t.Parallel()
	got := startOrder(t, func(s *harness.Server) (tasks []*harness.Task) {
		for range 4 {
			tasks = append(tasks, s.Submit(object{"goal": "job-admin.", "priority": 1}))
		}
		bob := s.AddUser("bob", "member")
		return append(tasks, bob.Submit(object{"goal": "job-bob.", "priority": 9}), bob.Submit(object{"goal": "job-bob.", "priority": 9}))
	})
	if want := "bob admin bob admin admin admin"; got != want {
		t.Errorf("they started as %q, want %q", got, want)
	}
}

func TestBlockers(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	after := func(blockers ...string) *harness.Task {
		return s.Submit(object{"plan": s.Plan(sum), "approve": true, "blocked_by": blockers})
	}
	failsFor := func(task, blocker *harness.Task) {
		t.Helper()
		if !strings.Contains(task.Wait().Is(machine.Failed).Error, blocker.ID) || task.Step("a").Attempts != 0 {
			t.Errorf("it ran, or does not name %s: %s", blocker.ID, task)
		}
	}
	good, bad, dropped := s.Submit(object{"plan": s.Plan(sum)}).Wait(), s.Submit(object{"plan": s.Plan(broken)}).Wait(), s.Submit(object{"plan": s.Plan(sum)}).Wait()
	second := after(good.ID).Is(machine.Queued)
	third, child, orphan := after(second.ID), after(good.ID, bad.ID), after(dropped.ID)
	grandchild := after(child.ID)

	s.Call("PATCH "+second.Path(), object{"blocked_by": []string{third.ID}}).Want(http.StatusConflict, "cycle")
	s.Call("PATCH "+second.Path(), object{"blocked_by": []string{second.ID}}).Want(http.StatusUnprocessableEntity, "cycle")
	s.AddUser("bob", "member").Call("POST /api/tasks", object{"goal": "x", "blocked_by": []string{good.ID}}).Want(http.StatusUnprocessableEntity, "no such task")

	s.Restart()
	s.Task(second.ID).Is(machine.Queued)
	good.Approve()
	third.Wait().Is(machine.Succeeded)

	// A blocker that is done and erased must not stand in the way of a change.
	s.Call("DELETE "+good.Path(), nil).Want(http.StatusNoContent)
	s.Call("PATCH "+child.Path(), object{"priority": 1}).Want(http.StatusOK, `"queued"`)

	bad.Approve().Is(machine.Failed)
	failsFor(child, bad)
	failsFor(grandchild, child)
	failsFor(after(bad.ID), bad)
	failsFor(orphan, dropped.Cancel())
}

func TestATaskRecordsWorkThatItDiscovers(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t, modeltest.Call("propose_plan", `{"steps": [{"id": "w", "tool": "file_write", "args": {"path": "a.txt", "content": "a"}}]}`))
	s := harness.Start(t, harness.Model(model)...)
	blocker := s.Submit(object{"plan": s.Plan(sum)}).Wait()
	parent := s.Run(`{steps: [{id: c, tool: task_create, args: {goal: Write a.txt, priority: 2, blocked_by: ["` + blocker.ID + `"]}}]}`).Is(machine.Succeeded)
	child := s.Task(parent.Output("c").Field("id")).Is(machine.Queued)
	if child.DiscoveredFrom != parent.ID || child.Priority != 2 || !slices.Equal(child.BlockedBy, []string{blocker.ID}) {
		t.Errorf("the new task is %s", child)
	}
	blocker.Approve()
	child.Wait().Decision("plan") // its parent's approval is not its own
}

func TestDiscoveredWorkIsBounded(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	root := s.Submit(object{"goal": "Root", "claimable": true})
	from := func(id string) object { return object{"goal": "More", "claimable": true, "discovered_from": id} }
	last := root
	for range 5 {
		last = s.Submit(from(last.ID))
	}
	s.Call("POST /api/tasks", from(last.ID)).Want(http.StatusUnprocessableEntity, "limit of 5")

	statuses := make(chan string, 70)
	for range cap(statuses) {
		go func() {
			if r, err := s.Try("POST /api/tasks", from(root.ID)); err != nil {
				statuses <- err.Error()
			} else {
				statuses <- fmt.Sprint(r.Status, strings.Contains(string(r.Body), "50 tasks"))
			}
		}()
	}
	counts := map[string]int{}
	for range cap(statuses) {
		counts[<-statuses]++
	}
	if counts["201 false"] != 49 || counts["409 true"] != 21 {
		t.Errorf("70 requests at once for the last 49 places gave %v", counts)
	}
}
