// Package temporal runs tasks on the workers of a cluster. Temporal dispatches, keeps time and notices
// a lost worker. The journal stays the truth, and no rule of the product lives here.
package temporal

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.temporal.io/sdk/client"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/internal/wait"
	"errand/store"
)

// maxFolded is how many running tasks a node keeps in memory, to fold only their new events.
const maxFolded = 512

// Runner implements agent.Runner on any node. It commits inputs itself, and then wakes the task's workflow.
type Runner struct {
	agent  *agent.Agent
	db     *store.DB
	client client.Client
	queues queues
	name   string // this process's, as a worker
	queue  *agent.Queue
	folded *lru.Cache[string, *session]
	worker *worker

	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup
}

type session struct {
	mu   sync.Mutex
	task *journal.Task
}

// Start connects to Temporal and makes the runner the agent's. It makes no calls unless Work follows.
func Start(ctx context.Context, a *agent.Agent, cfg Config) (*Runner, error) {
	installation, err := a.DB.Installation(ctx)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // only tells an operator where to look
	r := &Runner{
		agent: a, db: a.DB, queues: queues("errand-" + installation), name: host + "-" + strings.ToLower(rand.Text()[:10]),
	}
	if r.client, err = cfg.dial(ctx, r.name); err != nil {
		return nil, err
	}
	r.folded, _ = lru.New[string, *session](maxFolded) // the size is positive
	r.life, r.end = context.WithCancel(context.Background())
	r.queue, a.Runner = agent.NewQueue(a, r.admit), r
	r.queue.Shared = true
	r.tasks.Go(func() { r.queue.Run(r.life) })
	r.tasks.Go(r.sweep)
	return r, nil
}

// Stop gives running calls a grace period to finish. Other workers take over the rest.
func (r *Runner) Stop(grace time.Duration) (err error) {
	if r.worker != nil {
		err = r.worker.stop(grace)
	}
	r.end()
	r.tasks.Wait()
	r.client.Close()
	return err
}

// sweep makes up, every second, for the signals that died with a node.
func (r *Runner) sweep() {
	for failing := false; wait.Sleep(r.life, time.Second); {
		r.queue.Wake()
		err := r.resend(r.life)
		if err != nil && !failing && r.life.Err() == nil {
			slog.Error("workflows cannot be woken; trying until they can", "error", err)
		}
		failing = err != nil
	}
}

// Create implements agent.Runner.
func (r *Runner) Create(ctx context.Context, t *journal.Task, in machine.Create) error {
	_, err := r.commit(context.WithoutCancel(ctx), t, "", outside, in)
	return err
}

// Send implements agent.Runner.
func (r *Runner) Send(ctx context.Context, id string, in machine.Input) error {
	_, err := r.advance(ctx, id, outside, in)
	return err
}

// admit starts a task that the queue has chosen. All nodes choose, so the commit has the last word on its place.
func (r *Runner) admit(id string, take func(user string) bool) error {
	return r.open(r.life, id, func(ctx context.Context, t *journal.Task, home string) error {
		seq := t.Seq
		_, err := r.commit(ctx, t, home, chosen)
		if t.Seq > seq {
			take(t.Row.Owner)
		}
		return err
	})
}

// open gives a function the task to itself, as current as the journal, and with rules that are current too.
func (r *Runner) open(ctx context.Context, id string, use func(ctx context.Context, t *journal.Task, home string) error) error {
	ctx = context.WithoutCancel(ctx)
	s, ok := r.folded.Get(id)
	if !ok {
		s = &session{}
		r.folded.Add(id, s) // if two race, each has its own fold, as on two nodes
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if s.task == nil || s.task.Row.Phase != store.Active {
			r.folded.Remove(id)
		}
	}()
	if s.task == nil {
		row, err := r.db.Task(ctx, id)
		if err != nil {
			return err
		}
		s.task = journal.New(r.db, row)
	}
	if err := errors.Join(s.task.Renew(ctx), r.db.Refresh(ctx)); err != nil {
		s.task = nil
		return err
	}
	home, err := r.db.Home(ctx, s.task.Row.N)
	if err != nil {
		return err
	}
	return use(ctx, s.task, home)
}
