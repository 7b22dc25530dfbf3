package temporal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/internal/wait"
)

// The subjects of messages between nodes.
const (
	stopSubject    = "stop"    // a task's calls are to be interrupted
	runningSubject = "running" // is anyone making this call?
	aliveSubject   = "alive"   // is this worker there?
)

const (
	beatEvery = time.Second
	// Each poll that a frozen worker has open swallows a task until that times out, so there are few.
	pollers  = 2
	stopWait = 5 * time.Second
)

// worker is the part of a runner that takes work from Temporal.
type worker struct {
	*Runner
	polls []sdk.Worker
	// calls ends the calls that outlast the grace period.
	calls    context.Context
	cutCalls context.CancelFunc
	running  sync.Map // key → *attempt
}

// Work takes tasks' workflows and activities, and makes at most slots calls at once.
func (r *Runner) Work(ctx context.Context, namespace string, slots int) error {
	if err := errors.Join(r.ensureAttributes(ctx, namespace), r.db.WakeActive(ctx)); err != nil {
		return err
	}
	w := &worker{Runner: r}
	w.calls, w.cutCalls = context.WithCancel(r.life)
	r.worker = w
	r.db.Handle(aliveSubject, func(name string) bool { return name == r.name })
	r.db.Handle(runningSubject, func(key string) bool { _, ok := w.running.Load(key); return ok })
	r.db.Handle(stopSubject, w.stopCalls)
	// A task that is tied to this worker has nowhere else to go, so only the main queue has slots.
	for queue, slots := range map[string]int{r.queues.calls(""): slots, r.queues.advances(""): 0, r.queues.calls(r.name): 0} {
		main := queue == r.queues.calls("")
		poll := sdk.New(r.client, queue, sdk.Options{
			MaxConcurrentActivityExecutionSize: slots, DisableWorkflowWorker: !main,
			MaxConcurrentActivityTaskPollers: pollers, MaxConcurrentWorkflowTaskPollers: 2 * pollers,
			MaxHeartbeatThrottleInterval: 2 * beatEvery, DeadlockDetectionTimeout: pickupLimit, WorkerStopTimeout: math.MaxInt64,
		})
		if main {
			poll.RegisterWorkflowWithOptions(runTask, workflow.RegisterOptions{Name: workflowName})
		}
		for name, do := range map[string]work{advanceActivity: w.tick, modelActivity: w.call, toolActivity: w.call, releaseActivity: w.release} {
			poll.RegisterActivityWithOptions(w.beating(do), activity.RegisterOptions{Name: name})
		}
		if err := poll.Start(); err != nil {
			return fmt.Errorf("take work from Temporal: %w", err)
		}
		w.polls = append(w.polls, poll)
	}
	return nil
}

func (w *worker) stop(grace time.Duration) error {
	var polls sync.WaitGroup
	for _, poll := range w.polls {
		polls.Go(poll.Stop) // waits for its activities
	}
	stopped := make(chan struct{})
	go func() { polls.Wait(); close(stopped) }()
	defer time.AfterFunc(grace, w.cutCalls).Stop()
	select {
	case <-stopped:
		return nil
	case <-time.After(grace + stopWait):
		return fmt.Errorf("some calls had not stopped %s after they were interrupted", stopWait)
	}
}

type work func(context.Context, order) (progress, error)

// beating sends heartbeats for as long as an activity takes.
func (w *worker) beating(do work) work {
	return func(ctx context.Context, o order) (progress, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(w.calls, cancel)()
		go func() {
			for wait.Sleep(ctx, beatEvery) {
				activity.RecordHeartbeat(ctx)
			}
		}()
		p, err := do(ctx, o)
		if p, err = orDeleted(o.Task, p, err); p.Ended {
			w.agent.Gate.Tools.Release(o.Task)
		}
		return p, err
	}
}

// tick is the activity advance.
func (w *worker) tick(ctx context.Context, o order) (p progress, err error) {
	alive := true
	if o.Silent != "" {
		if alive, err = w.db.Ask(ctx, aliveSubject, o.Silent); err != nil {
			return p, err
		}
	}
	err = w.open(ctx, o.Task, func(ctx context.Context, t *journal.Task, home string) error {
		// The tools say what the loss means: the next call that needs the state fails.
		if !alive && home == o.Silent {
			if err := w.db.LoseHome(ctx, t.Row.N, home); err != nil {
				return err
			}
			home = ""
		}
		p, err = w.commit(ctx, t, home, scheduled, machine.Tick{})
		return err
	})
	return p, err
}

func (w *worker) release(_ context.Context, o order) (progress, error) {
	return progress{Task: o.Task, Ended: true}, nil
}
