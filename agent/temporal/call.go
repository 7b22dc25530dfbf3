package temporal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/internal/wait"
	"errand/store"
)

// attempt is a call that this worker is making, or about to take.
type attempt struct {
	order
	job   *agent.Job
	n     int64 // the task's number
	doubt chan struct{}
}

func (o order) key() string { return fmt.Sprint(o.Task, "/", o.Claim) }

func (o order) call(t *journal.Task) *machine.Call {
	if i := slices.IndexFunc(t.InFlight(), func(c *machine.Call) bool { return c.Claim == o.Claim }); i >= 0 {
		return t.InFlight()[i]
	}
	return nil
}

// call is the activities call_model and call_tool. However often it runs, the call is made at most once.
func (w *worker) call(ctx context.Context, o order) (progress, error) {
	for {
		var (
			p     progress
			a     *attempt
			taken []int
		)
		err := w.open(ctx, o.Task, func(ctx context.Context, t *journal.Task, home string) (err error) {
			c := o.call(t)
			if p = progressOf(t, home); c == nil {
				p.Due = !p.Ended // whoever committed the result may have had to hold what follows
				return nil
			}
			if taken, err = w.db.TakenWith(ctx, t.Row.N, o.Claim); err == nil && len(taken) == 0 && (home == "" || home == w.name) {
				a = &attempt{o, w.agent.JobOf(ctx, t, c), t.Row.N, make(chan struct{}, 1)}
			}
			return err
		})
		switch {
		case err != nil:
			return p, err
		case a != nil:
			if p, err = w.perform(a); !errors.Is(err, store.ErrTaken) {
				return p, err
			}
		case len(taken) == 0:
			return p, nil // it has ended, or is for the task's home
		default:
			// Temporal also gives up on a call when it is down itself, so the taker gets its say.
			if running, err := w.db.Ask(ctx, runningSubject, o.key()); err != nil {
				return p, err
			} else if !running {
				return w.giveUp(ctx, o, taken)
			}
		}
		if !wait.Sleep(ctx, beatEvery/4) {
			return p, ctx.Err()
		}
	}
}

// giveUp counts a worker's calls as lost, after it did not own up to one of them. It may only have finished that one.
func (w *worker) giveUp(ctx context.Context, o order, claims []int) (p progress, err error) {
	err = w.open(ctx, o.Task, func(ctx context.Context, t *journal.Task, home string) error {
		var in machine.Input = machine.Restart{Claims: claims}
		if o.call(t) == nil {
			in = machine.Tick{}
		}
		p, err = w.commit(ctx, t, home, scheduled, in)
		return err
	})
	return p, err
}

// perform makes a call if it can take it, and commits the result. Only the journal interrupts it, and never Temporal.
func (w *worker) perform(a *attempt) (progress, error) {
	if _, twice := w.running.LoadOrStore(a.key(), a); twice {
		return progress{}, store.ErrTaken
	}
	defer w.running.Delete(a.key())
	ctx, cancel := context.WithCancel(w.calls)
	defer cancel()
	go func() {
		defer cancel()
		w.watch(ctx, a)
	}()

	var began error
	take := sync.OnceValue(func() error {
		asked := time.Now()
		err := w.db.TakeCall(context.Background(), a.n, a.Claim, w.name, a.job.Keeps())
		// A worker that was frozen just now may have been given up on, and the call made by another.
		for err == nil && began == nil && time.Since(asked) > beatEvery {
			asked = time.Now()
			began = w.wanted(a)
		}
		return err
	})
	a.job.Begin = func() error { err := take(); return errors.Join(err, began) }
	inputs := w.agent.Perform(ctx, a.job, func(inputs ...machine.Input) error {
		_, err := w.advance(ctx, a.Task, midCall, inputs...)
		return err
	})
	cancel()
	// Even a call that failed before it began must be ours to speak of.
	if err := take(); err != nil {
		return progress{}, err
	}
	return w.report(a, inputs)
}

var errUnwanted = errors.New("the call was interrupted before it began")

// wanted returns nil if the journal still waits for the call.
func (w *worker) wanted(a *attempt) error {
	return w.open(w.life, a.Task, func(_ context.Context, t *journal.Task, _ string) error {
		if a.call(t) == nil || t.Stopping != nil {
			return errUnwanted
		}
		return nil
	})
}

// watch returns when the call is no longer wanted. While the database is down, the call goes on.
func (w *worker) watch(ctx context.Context, a *attempt) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.doubt:
		case <-time.After(beatEvery):
		}
		if err := w.wanted(a); errors.Is(err, errUnwanted) || errors.Is(err, store.ErrNotFound) {
			return
		}
	}
}

func (w *worker) stopCalls(task string) bool {
	for _, v := range w.running.Range {
		if a := v.(*attempt); a.Task == task {
			wait.Wake(a.doubt)
		}
	}
	return false
}

// report commits a result. It is nowhere else, so this outlasts an outage of the database.
func (w *worker) report(a *attempt, inputs []machine.Input) (progress, error) {
	if result := inputs[len(inputs)-1].(machine.Result); w.calls.Err() != nil && result.Error != "" && !result.NeverBegan {
		return progress{}, errors.New("the worker is stopping") // another decides what that means
	}
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, 2*time.Second) {
		p, err := w.advance(w.life, a.Task, scheduled, inputs...)
		if err == nil || errors.Is(err, store.ErrNotFound) || !wait.Sleep(w.calls, delay) {
			return p, err
		}
		slog.Error("a task cannot be stored, and waits until it can", "task", a.Task, "error", err)
	}
}
