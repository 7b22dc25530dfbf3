package temporal

import (
	"context"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"errand/store"
)

const (
	// resendAfter is how long a wake-up's first sender has before any node may send it again.
	resendAfter = 5 * time.Second
	resendPage  = 256
	resendWidth = 16
)

// wake signals a task's workflow, and starts it if there is none.
func (r *Runner) wake(w store.Wakeup, p progress) error {
	ctx, cancel := context.WithTimeout(r.life, resendAfter)
	defer cancel()
	options := client.StartWorkflowOptions{ID: w.Task, TaskQueue: string(r.queues), WorkflowTaskTimeout: pickupLimit}
	if _, err := r.client.SignalWithStartWorkflow(ctx, w.Task, wakeSignal, p, options, workflowName, progress{Task: w.Task}); err != nil {
		return err
	}
	return r.db.Woken(r.life, w)
}

// resend delivers the wake-ups that a crash or an outage has left behind.
func (r *Runner) resend(ctx context.Context) error {
	overdue, err := r.db.OverdueWakeups(ctx, resendAfter, resendPage)
	if err != nil {
		return err
	}
	senders, ctx := errgroup.WithContext(ctx)
	senders.SetLimit(resendWidth)
	for i := 0; i < len(overdue) && ctx.Err() == nil; i++ {
		senders.Go(func() error { return r.wake(overdue[i], progress{Task: overdue[i].Task, Due: true}) })
	}
	return senders.Wait()
}
