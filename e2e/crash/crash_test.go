// Package crash_test kills the real program at random moments, and checks that no task, effect or event is lost or repeated.
package crash_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"errand/e2e/harness"
)

var (
	kills = flag.Int("kills", 20, "how often to kill the server")
	seed  = flag.Uint64("seed", 1, "of the moments to kill at")
)

const clients = 4

func TestKills(t *testing.T) {
	counter := newCounter(t)
	s := harness.Start(t, harness.Allow(counter.URL))
	r := newRun(t, s, counter)
	var working, watching sync.WaitGroup
	defer watching.Wait()
	defer working.Wait()
	defer r.abort()
	everything := &subscriber{path: "/api/events", last: "0"}
	watching.Go(func() { r.follow(everything, func(event) bool { return true }) })
	for i := range clients {
		working.Go(func() { r.work(i) })
	}

	random := rand.New(rand.NewPCG(*seed, 0))
	for i := range *kills {
		r.live(i, random)
		r.restart()
	}
	r.ending.Store(true)
	harness.Eventually(t, "the last tasks to end", func() bool { return r.idle.Load() == clients || t.Failed() })
	if t.Failed() {
		return
	}
	harness.Eventually(t, "the stream of all tasks to catch up", func() bool { return everything.count("task.finished") >= len(r.tasks) })
	r.abort()
	watching.Wait()
	r.verify(everything)
	t.Logf("%d kills: %d tasks, %d POSTs, %d events, %d reconnections; unknown decisions: %d done, %d retry",
		*kills, len(r.tasks), len(counter.posts), len(everything.events), r.reconnections.Load(), r.done.Load(), r.retried.Load())
	if r.done.Load() == 0 {
		t.Error("no kill fell within a POST, so nothing was shown")
	}
}

// live lets the server run until its moment has come. Moments are counted in events, so they spread alike on any machine.
func (r *run) live(n int, random *rand.Rand) {
	until := func(what string, holds func() bool) {
		harness.Eventually(r.t, what, func() bool { return holds() || r.t.Failed() })
		if r.t.Failed() {
			r.t.FailNow()
		}
	}
	// A task that meets five restarts with no call finished is meant to fail. So every fourth life sees all open tasks out.
	if n%4 == 3 {
		var before [clients]int64
		for i := range before {
			before[i] = r.finished[i].Load()
		}
		for i := range before {
			until("a task to end", func() bool { return r.finished[i].Load() > before[i] })
		}
	}
	switch {
	case n%10 == 0:
		r.counter.snare.Store(true)
		until("a POST", func() bool { return !r.counter.snare.Load() })
	case random.IntN(8) > 0: // otherwise the kill falls while the server recovers
		events := r.events.Load() + random.Int64N(100)
		until("events", func() bool { return r.events.Load() > events })
	}
	time.Sleep(time.Duration(random.Int64N(int64(5 * time.Millisecond))))
}

func (r *run) verify(everything *subscriber) {
	t, byTask := r.t, map[string][]event{}
	for _, e := range everything.events {
		byTask[e.Task] = append(byTask[e.Task], e)
	}
	if len(byTask) != len(r.tasks) || len(r.counter.posts) != len(r.tasks)*len(posts) {
		t.Errorf("%d tasks were acknowledged, but %d were made and %d POSTs arrived", len(r.tasks), len(byTask), len(r.counter.posts))
	}
	for _, task := range r.tasks {
		if answer := r.server.Task(task.id).Is("succeeded").Answer; answer != task.name {
			t.Errorf("task %s answered %q", task.name, answer)
		}
		if content, _ := r.server.Read(task.name); content != task.name {
			t.Errorf("task %s wrote %q", task.name, content)
		}
		if got := r.counter.from(task.name); !slices.Equal(got, posts) {
			t.Errorf("the POSTs of task %s were %v, want %v", task.name, got, posts)
		}
		journal := string(r.server.Call("GET /api/tasks/"+task.id+"/events", nil).Want(http.StatusOK).Body)
		if n := strings.Count(journal, "event: plan.proposed"); n != 1 {
			t.Errorf("task %s proposed %d plans", task.name, n)
		}
		for _, events := range [][]event{task.answerer.events, task.watcher.events, byTask[task.id]} {
			var joined strings.Builder
			for i, e := range events {
				fmt.Fprintf(&joined, "id: %d\nevent: %s\ndata: %s\n\n", i+1, e.Type, e.data)
			}
			if joined.String() != journal {
				t.Fatalf("a subscriber of task %s got\n%s\nbut the journal is\n%s", task.name, joined.String(), journal)
			}
		}
	}
}
