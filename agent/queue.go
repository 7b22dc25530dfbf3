package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"errand/agent/machine"
	"errand/internal/wait"
	"errand/store"
)

// queuePage is how many of one user's ready tasks are started in one round.
const queuePage = 32

const queueRetry = time.Second

// Queue shares the places for running tasks. The tasks that wait for one are only in the database.
type Queue struct {
	// Shared says that other nodes take places too, so that only the database can count them.
	Shared bool

	agent *Agent
	// start advances a task, which takes its place through take.
	start func(id string, take func(user string) bool) error
	wake  chan struct{}

	mu      sync.Mutex
	total   int
	running map[string]int
	served  map[string]int // when each user last got a place, in rounds
	round   int
	// wakes counts the reasons to look for ready tasks, and seen those after which none was found.
	wakes, seen int
}

// NewQueue returns a queue that will look for ready tasks once it runs.
func NewQueue(a *Agent, start func(id string, take func(user string) bool) error) *Queue {
	q := &Queue{agent: a, start: start, wake: make(chan struct{}, 1), running: map[string]int{}, served: map[string]int{}}
	q.Wake()
	return q
}

// Wake says that a task has become ready.
func (q *Queue) Wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.wakes++
	wait.Wake(q.wake)
}

// Enter takes a place at once, if there is one and no other task is waiting for it.
func (q *Queue) Enter(user string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.wakes == q.seen && q.take(user)
}

// Resume takes a place for a task that had one before a restart, whatever the limits are now.
func (q *Queue) Resume(user string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.occupy(user)
}

// Leave gives a place back.
func (q *Queue) Leave(user string) {
	q.vacate(user)
	if _, idle := q.state(); !idle {
		wait.Wake(q.wake)
	}
}

func (q *Queue) vacate(user string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.total--
	q.running[user]--
}

func (q *Queue) hasRoom(name string) bool {
	user := q.agent.Gate.Policy.Accounts.View().User(name)
	return q.total < q.agent.Limits.Running && (user == nil || user.MaxRunning == 0 || int64(q.running[name]) < user.MaxRunning)
}

func (q *Queue) take(user string) bool {
	room := q.hasRoom(user)
	if room {
		q.occupy(user)
	}
	return room
}

func (q *Queue) occupy(user string) {
	q.total, q.round = q.total+1, q.round+1
	q.running[user], q.served[user] = q.running[user]+1, q.round
}

// Run starts ready tasks until ctx ends.
func (q *Queue) Run(ctx context.Context) {
	for {
		// While tasks wait, the clock covers what gives no signal: a raised cap, or a store that has recovered.
		var again <-chan time.Time
		if _, idle := q.state(); !idle {
			again = time.After(queueRetry)
		}
		select {
		case <-ctx.Done():
			return
		case <-q.wake:
		case <-again:
		}
		wakes, idle := q.state()
		if idle {
			continue
		}
		err := q.dispatch(ctx, wakes)
		if err != nil && ctx.Err() == nil {
			slog.Error("queued tasks cannot be started", "error", err)
			wait.Sleep(ctx, queueRetry)
		}
	}
}

func (q *Queue) state() (wakes int, idle bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.wakes, q.wakes == q.seen
}

func (q *Queue) full() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.total >= q.agent.Limits.Running
}

func (q *Queue) dispatch(ctx context.Context, wakes int) error {
	doomed, err := q.agent.DB.DoomedTasks(ctx)
	if err != nil {
		return err
	}
	if err := each(doomed, func(t store.Task) error { return q.agent.Runner.Send(ctx, t.ID, machine.Fail{Error: t.Doom}) }); err != nil {
		return err
	}
	if len(doomed) > 0 {
		wait.Wake(q.wake)
	}
	if err := q.recount(ctx); err != nil {
		return err
	}
	// A list read before a place is free would lack the tasks that its holder's end unblocks.
	if q.full() {
		return nil
	}
	ready, err := q.agent.DB.ReadyTasks(ctx, queuePage)
	if err != nil {
		return err
	}
	q.mu.Lock()
	if len(ready)+len(doomed) == 0 {
		q.seen = wakes
	}
	chosen := q.choose(ready)
	q.mu.Unlock()
	// Only progress calls for another round at once. A server that is stopping starts nothing, and would spin.
	return each(chosen, func(t store.Task) error {
		taken := false
		err := q.start(t.ID, func(string) bool { taken = true; return true })
		if taken {
			wait.Wake(q.wake)
		} else {
			q.vacate(t.Owner)
		}
		return err
	})
}

// choose takes places for ready tasks. Each goes to the user who has the fewest, or else has waited longest,
// so nobody's flood or priorities can starve another. A user's own tasks come by priority and then age.
func (q *Queue) choose(ready [][]store.Task) (chosen []store.Task) {
	for {
		ready = slices.DeleteFunc(ready, func(tasks []store.Task) bool { return len(tasks) == 0 || !q.hasRoom(tasks[0].Owner) })
		if len(ready) == 0 {
			return chosen
		}
		slices.SortFunc(ready, func(a, b []store.Task) int {
			x, y := &a[0], &b[0]
			return cmp.Or(cmp.Compare(q.running[x.Owner], q.running[y.Owner]), cmp.Compare(q.served[x.Owner], q.served[y.Owner]), cmp.Compare(x.N, y.N))
		})
		q.occupy(ready[0][0].Owner)
		chosen, ready[0] = append(chosen, ready[0][0]), ready[0][1:]
	}
}

// each does some work for all tasks at once, so that they share commits. One that was deleted meanwhile is no fault.
func each(tasks []store.Task, work func(store.Task) error) error {
	errs := make([]error, len(tasks))
	var wg sync.WaitGroup
	for i, t := range tasks {
		wg.Go(func() {
			if err := work(t); !errors.Is(err, store.ErrNotFound) {
				errs[i] = err
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}
