// Package embedded runs tasks in this process. It keeps goroutines and timers, and no rule of the product.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/store"
)

// Runner implements agent.Runner. A task is in memory only while it runs or an input is being committed.
type Runner struct {
	agent *agent.Agent
	queue *agent.Queue

	hold    atomic.Bool
	resumed bool      // Start has taken up the tasks that were running
	idle    chan call // to goroutines that have none
	// life ends the calls that outlast the grace period.
	life    context.Context
	end     context.CancelFunc
	mu      sync.Mutex
	live    map[string]*session
	calls   int
	drained chan struct{} // closed when calls reaches zero under hold
}

// session is a task in memory.
type session struct {
	id    string
	users int // guarded by Runner.mu; a running task counts as one

	mu     sync.Mutex
	task   *journal.Task
	kept   bool
	placed string // the user whose place it holds
	calls  map[int]context.CancelFunc
	timer  *time.Timer
	wake   time.Time
}

func newRunner(a *agent.Agent) *Runner {
	r := &Runner{agent: a, idle: make(chan call), live: map[string]*session{}}
	r.life, r.end = context.WithCancel(context.Background())
	r.queue, a.Runner = agent.NewQueue(a, r.admit), r
	return r
}

// Hold gives the agent a runner that resumes nothing and makes no call, so that a task can be cancelled before it goes on.
func Hold(a *agent.Agent) *Runner {
	r := newRunner(a)
	r.hold.Store(true)
	return r
}

// Start resumes the tasks that were running, and makes the runner the agent's.
func Start(ctx context.Context, a *agent.Agent) (*Runner, error) {
	r := newRunner(a)
	r.resumed = true
	active, err := a.DB.ActiveTasks(ctx)
	if err != nil {
		return nil, err
	}
	// Each is locked before any request can reach it, but none is waited for: its tools may take long to appear.
	for _, row := range active {
		s := r.acquire(row.ID)
		s.mu.Lock()
		if s.task = journal.New(a.DB, row); !row.Claimable {
			s.placed = row.Owner
			r.queue.Resume(row.Owner)
		}
		go func() {
			defer r.release(s)
			defer s.mu.Unlock()
			r.insist(s, func() error { return r.launch(r.advanceLocked(s, nil, machine.Restart{})) })
		}()
	}
	go r.queue.Run(r.life)
	return r, nil
}

// Create implements agent.Runner.
func (r *Runner) Create(_ context.Context, t *journal.Task, in machine.Create) error {
	s := r.acquire(t.ID)
	defer r.release(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.task = t
	return r.launch(r.advanceLocked(s, r.queue.Enter, in))
}

// Send implements agent.Runner.
func (r *Runner) Send(_ context.Context, id string, in machine.Input) error {
	return r.send(id, r.queue.Enter, in)
}

// admit starts a task that the queue has chosen.
func (r *Runner) admit(id string, take func(user string) bool) error { return r.send(id, take) }

func (r *Runner) send(id string, take func(user string) bool, inputs ...machine.Input) error {
	s := r.acquire(id)
	defer r.release(s)
	return r.launch(r.advance(s, take, inputs...))
}

func (r *Runner) acquire(id string) *session {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.live[id]
	if s == nil {
		s = &session{id: id}
		r.live[id] = s
	}
	s.users++
	return s
}

func (r *Runner) release(s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.users--; s.users == 0 {
		delete(r.live, s.id)
	}
}

func (r *Runner) advance(s *session, take func(user string) bool, inputs ...machine.Input) ([]call, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return r.advanceLocked(s, take, inputs...)
}

// advanceLocked commits inputs and brings the session in line with the new state. It returns the calls to make.
func (r *Runner) advanceLocked(s *session, take func(user string) bool, inputs ...machine.Input) (calls []call, err error) {
	ctx := context.Background()
	// The row of a task that is not running changes without it, when its blockers end.
	if s.task == nil || !s.kept && s.task.Row.N != 0 {
		if s.task, err = journal.Load(ctx, r.agent.DB, s.id); err != nil {
			s.task = nil
			return nil, err
		}
		if s.task.Active && !r.resumed {
			inputs = append([]machine.Input{machine.Restart{}}, inputs...) // its calls went with the last process
		}
	}
	t, cond := s.task, agent.Conditions{Hold: r.hold.Load()}
	if take != nil && !cond.Hold {
		cond.Admit = func() bool {
			if s.placed == "" && take(t.Row.Owner) {
				s.placed = t.Row.Owner
			}
			return s.placed != ""
		}
	}
	ended := t.Result != nil
	done, err := r.agent.Advance(ctx, t, cond, inputs...)
	if done.Queued {
		r.queue.Wake()
	}
	r.keep(s, t.Row.Phase == store.Active)
	if err != nil {
		return nil, err
	}
	if !ended && t.Result != nil {
		go r.agent.Gate.Tools.Release(s.id)
	}
	r.arm(s, t.Wake())
	for _, job := range done.Jobs {
		calls = append(calls, r.prepare(s, job))
	}
	for _, claim := range done.Interrupts {
		if cancel := s.calls[claim]; cancel != nil {
			cancel()
		}
	}
	return calls, nil
}

// keep holds a task in memory, and in its place, for as long as it is active.
func (r *Runner) keep(s *session, active bool) {
	if active && !s.kept {
		r.acquire(s.id)
	} else if !active && s.kept {
		r.release(s)
	}
	if s.kept = active; !active && s.placed != "" {
		r.queue.Leave(s.placed)
		s.placed = ""
	}
}

func (r *Runner) arm(s *session, at time.Time) {
	if at.Equal(s.wake) {
		return
	}
	if s.wake = at; s.timer != nil {
		s.timer.Stop()
	}
	if !at.IsZero() {
		s.timer = time.AfterFunc(time.Until(at), func() { r.tick(s.id) })
	}
}

func (r *Runner) tick(id string) {
	s := r.acquire(id)
	defer r.release(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.kept || r.life.Err() != nil {
		return
	}
	// Timers follow a steady clock. If the wall clock has been set back, this one must be set again.
	if time.Now().Before(s.wake) {
		s.wake = time.Time{}
	}
	r.insist(s, func() error { return r.launch(r.advanceLocked(s, nil, machine.Tick{})) })
}

// insist repeats a commit that no caller waits for, such as while the disk is full. It unlocks the session while it waits.
func (r *Runner) insist(s *session, commit func() error) {
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, 5*time.Second) {
		err := commit()
		if err == nil || errors.Is(err, store.ErrNotFound) || r.life.Err() != nil {
			return
		}
		slog.Error("a task cannot be stored, and waits until it can", "task", s.id, "error", err)
		s.mu.Unlock()
		select {
		case <-time.After(delay):
		case <-r.life.Done():
		}
		s.mu.Lock()
	}
}

// Stop starts nothing more, and gives running calls a grace period to finish. The rest resume at the next start.
func (r *Runner) Stop(grace time.Duration) error {
	r.hold.Store(true)
	finished := r.drain(grace)
	if r.end(); !finished && !r.drain(stopWait) {
		return fmt.Errorf("some calls had not stopped %s after they were interrupted", stopWait)
	}
	return nil
}

const stopWait = 5 * time.Second

func (r *Runner) drain(limit time.Duration) bool {
	r.mu.Lock()
	drained := make(chan struct{})
	if r.drained = drained; r.calls == 0 {
		r.mu.Unlock()
		return true
	}
	r.mu.Unlock()
	select {
	case <-drained:
		return true
	case <-time.After(limit):
		return false
	}
}
