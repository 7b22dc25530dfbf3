package backlog

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"errand/agent"
	"errand/agent/machine"
	"errand/e2e/harness"
)

const racers, raceTasks, raceLayers = 16, 2000, 20

// post sends a request until the server answers it.
func post(c *harness.Client, path string, body object) (status int, task agent.Task) {
	for c.T.Context().Err() == nil {
		if r, err := c.Try("POST "+path, body); err == nil {
			_ = json.Unmarshal(r.Body, &task) // only a task is of use
			return r.Status, task
		}
		time.Sleep(10 * time.Millisecond)
	}
	return 0, task
}

// tangle adds tasks in layers. Each waits for up to three of any earlier layer, whatever their priorities.
func tangle(t *testing.T, c *harness.Client) map[string][]string {
	random, ids, blockers := rand.New(rand.NewPCG(9, 9)), make([]string, raceTasks), make([][]string, raceTasks)
	for first := 0; first < raceTasks; first += raceTasks / raceLayers {
		var layer errgroup.Group
		layer.SetLimit(racers)
		for i := first; i < first+raceTasks/raceLayers; i++ {
			for range min(first, random.IntN(4)) {
				blockers[i] = append(blockers[i], ids[random.IntN(first)])
			}
			body := object{"goal": fmt.Sprint("Task ", i), "claimable": true, "priority": 1 + random.IntN(9), "blocked_by": append([]string{}, blockers[i]...)}
			layer.Go(func() error {
				status, task := post(c, "/api/tasks", body)
				if ids[i] = task.ID; status != http.StatusCreated {
					return fmt.Errorf("adding task %d gave %d", i, status)
				}
				return nil
			})
		}
		if err := layer.Wait(); err != nil {
			t.Fatal(err)
		}
	}
	byID := map[string][]string{}
	for i, id := range ids {
		byID[id] = blockers[i]
	}
	return byID
}

// ledger is what the agents themselves saw, so that the server is not its own witness.
type ledger struct {
	mu     sync.Mutex
	holder map[string]agent.Task // the last claim that reached an agent
	worked map[string]bool
	doneBy map[string]string
}

func (l *ledger) claimed(t *testing.T, task agent.Task, blockers []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last, again := l.holder[task.ID]; again && (l.doneBy[task.ID] != "" || time.Now().Before(last.LeaseUntil)) {
		t.Errorf("%s was given to %s, though %s held or had completed it", task.Goal, task.Agent, last.Agent)
	}
	for _, id := range blockers {
		if !l.worked[id] {
			t.Errorf("%s was given out before its blocker %s was done", task.Goal, id)
		}
	}
	l.holder[task.ID], l.worked[task.ID] = task, true
}

func (l *ledger) completed(t *testing.T, id, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.doneBy[id] != "" {
		t.Errorf("%s was completed by %s and by %s", id, l.doneBy[id], name)
	}
	l.doneBy[id] = name
}

func TestSixteenAgentsDrainAPoolAcrossAKill(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	blockers := tangle(t, s.Client)
	l := &ledger{holder: map[string]agent.Task{}, worked: map[string]bool{}, doneBy: map[string]string{}}
	var done atomic.Int32
	var agents sync.WaitGroup
	t.Cleanup(agents.Wait)
	for i := range racers {
		name := fmt.Sprint("agent-", i)
		agents.Go(func() {
			for done.Load() < raceTasks && t.Context().Err() == nil {
				// The kill loses some claims' replies. Only their leases bring those tasks back.
				status, task := post(s.Client, "/api/workspaces/default/claim", object{"agent": name, "lease": "3s"})
				if status == http.StatusOK {
					l.claimed(t, task, blockers[task.ID])
					if status, _ = post(s.Client, "/api/tasks/"+task.ID+"/complete", object{"claim": task.Claim, "answer": name}); status == http.StatusOK {
						l.completed(t, task.ID, name)
						done.Add(1)
					} else if status != http.StatusConflict || time.Now().Before(task.LeaseUntil) {
						t.Errorf("completing %s within its lease gave %d", task.Goal, status)
					}
				} else if time.Sleep(20 * time.Millisecond); status != http.StatusNoContent && status != 0 {
					t.Errorf("a claim gave %d", status)
				}
			}
		})
	}
	harness.Eventually(t, "a quarter of the work", func() bool { return done.Load() >= raceTasks/4 })
	s.Kill()
	if done.Load() == raceTasks {
		t.Fatal("the kill came after the race")
	}
	s.Launch()
	harness.Eventually(t, "all of the work", func() bool { return done.Load() >= raceTasks })
	agents.Wait()

	// The journal has all commits in order: each task ends once, and is claimed only after its blockers have ended.
	stream, ended := s.Follow("/api/events", "0"), map[string]bool{}
	for len(ended) < raceTasks {
		stream.Until(machine.TaskFinished)
		for _, e := range stream.Seen {
			if ended[e.Task] {
				t.Fatalf("%s follows the end of its task", e.Data)
			}
			for _, id := range blockers[e.Task] {
				if e.Type == machine.TaskClaimed && !ended[id] {
					t.Fatalf("%s comes before the end of %s", e.Data, id)
				}
			}
			if e.Type == machine.TaskFinished {
				if ended[e.Task] = true; e.Status != machine.Succeeded || e.Answer != l.doneBy[e.Task] {
					t.Fatalf("%s completed a task that ended as %s", l.doneBy[e.Task], e.Data)
				}
			}
		}
		stream.Seen = nil
	}
}
