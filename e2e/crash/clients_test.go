package crash_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"errand/agent/machine"
	"errand/agent/plan"
	"errand/e2e/harness"
)

// Each task reads, posts twice in a for_each, writes a file and posts again, with data passed along by reference.
const planText = `
steps:
  - {id: name, tool: http_request, args: {url: "COUNTER/${{ inputs.name }}"}}
  - {id: each, tool: http_request, for_each: [1, 2], args: {method: POST, url: "COUNTER/${{ name.text }}/each${{ item }}"}}
  - {id: save, tool: file_write, within: ["*"], args: {path: "${{ name.text }}", content: "${{ name.text }}"}}
  - {id: last, tool: http_request, args: {method: POST, url: "COUNTER/${{ save.path }}/last"}}
result: ${{ name.text }}`

var posts = []string{"each1", "each2", "last"}

// run is a server that keeps dying, and the clients that keep using it.
type run struct {
	t       *testing.T
	server  *harness.Server
	counter *counter
	plan    *plan.Plan
	ctx     context.Context
	abort   context.CancelFunc
	// down is held from a kill to the next launch, so that clients wait for it and do not spin.
	down sync.RWMutex

	ending                                     atomic.Bool
	finished                                   [clients]atomic.Int64
	idle, events, reconnections, done, retried atomic.Int64

	mu    sync.Mutex
	tasks []*task
}

type task struct {
	name, id          string
	answerer, watcher subscriber
}

func newRun(t *testing.T, s *harness.Server, c *counter) *run {
	r := &run{t: t, server: s, counter: c, plan: s.Plan(strings.ReplaceAll(planText, "COUNTER", c.URL))}
	r.ctx, r.abort = context.WithCancel(t.Context())
	return r
}

func (r *run) restart() {
	r.down.Lock()
	defer r.down.Unlock()
	r.server.Kill()
	r.counter.settle(r.t)
	r.server.Launch()
}

// up waits for the server, and reports whether the run goes on.
func (r *run) up() bool {
	r.down.RLock()
	defer r.down.RUnlock()
	return r.ctx.Err() == nil && !r.t.Failed()
}

// insist repeats a request until it is answered. Only one that was repeated may have come too late.
func (r *run) insist(route string, body any, headers ...string) (reply struct{ ID string }) {
	for repeated := false; r.up(); repeated = true {
		res, err := r.server.Try(route, body, headers...)
		if err != nil {
			continue
		}
		if res.Status >= 300 && (!repeated || res.Status != http.StatusConflict) || json.Unmarshal(res.Body, &reply) != nil {
			r.t.Errorf("%s: %d %s", route, res.Status, res.Body)
		}
		break
	}
	return reply
}

// work runs one task after another. Every second one waits for approval.
func (r *run) work(client int) {
	defer r.idle.Add(1)
	for n := 0; r.up() && !r.ending.Load(); n++ {
		t := &task{name: fmt.Sprintf("task-%d-%d", client, n)}
		t.id = r.insist("POST /api/tasks", harness.Object{"plan": r.plan, "inputs": harness.Object{"name": t.name}, "approve": n%2 == 0}, "Idempotency-Key", t.name).ID
		r.mu.Lock()
		r.tasks = append(r.tasks, t)
		r.mu.Unlock()
		t.answerer.path = "/api/tasks/" + t.id + "/events"
		t.watcher.path = t.answerer.path
		var wg sync.WaitGroup
		wg.Go(func() { r.follow(&t.watcher, func(e event) bool { return e.Type != machine.TaskFinished }) })
		r.follow(&t.answerer, func(e event) bool {
			if r.events.Add(1); e.Type == machine.DecisionOpened {
				r.insist("POST /api/decisions/"+e.Decision, harness.Object{"choice": r.choose(t, e)})
			}
			return e.Type != machine.TaskFinished
		})
		wg.Wait()
		r.finished[client].Add(1)
	}
}

// choose answers as a person would who looks in the other server's log.
func (r *run) choose(t *task, e event) string {
	switch post := strings.TrimSuffix(fmt.Sprint(e.Step, e.Item), "0"); {
	case e.Kind == machine.KindPlan:
		return "approve"
	case e.Kind != machine.KindUnknown:
		r.t.Errorf("task %s asks: %s", t.name, e.data)
		return "fail"
	case slices.Contains(r.counter.from(t.name), post):
		r.done.Add(1)
		return "done"
	}
	r.retried.Add(1)
	return "retry"
}

type event struct {
	machine.Event
	data string
}

// subscriber joins what it gets over many connections. It drops nothing, so a repeated event would show.
type subscriber struct {
	path, last string

	mu     sync.Mutex
	events []event
}

func (s *subscriber) count(eventType string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.events {
		if e.Type == eventType {
			n++
		}
	}
	return n
}

// follow reconnects until handle says that it has had enough.
func (r *run) follow(s *subscriber, handle func(event) bool) {
	for r.up() && r.connect(s, handle) {
		r.reconnections.Add(1)
	}
}

func (r *run) connect(s *subscriber, handle func(event) bool) (again bool) {
	req, _ := http.NewRequestWithContext(r.ctx, http.MethodGet, r.server.URL+s.path, nil) // the address is the server's own
	req.Header = http.Header{"Authorization": {"Bearer " + r.server.Token}, "Last-Event-Id": {s.last}}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return true
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		r.t.Errorf("%s after %q: %s", s.path, s.last, res.Status)
	}
	// As in a browser, an event counts once its blank line has come.
	fields := map[string]string{}
	for lines := bufio.NewScanner(res.Body); lines.Scan(); {
		if name, value, _ := strings.Cut(lines.Text(), ": "); lines.Text() != "" || fields["data"] == "" {
			fields[name] = value
			continue
		}
		e := event{data: fields["data"]}
		if err := json.Unmarshal([]byte(e.data), &e.Event); err != nil {
			r.t.Errorf("%s: %v: %s", s.path, err, e.data)
		}
		s.mu.Lock()
		s.events, s.last = append(s.events, e), fields["id"]
		s.mu.Unlock()
		if clear(fields); !handle(e) {
			return false
		}
	}
	return true
}
