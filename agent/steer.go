package agent

import (
	"context"
	"slices"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
)

// cancelWait is longer than the machine waits for a call to stop.
const cancelWait = 10 * time.Second

// Cancel stops one of the user's tasks, and returns it once it has ended.
func (a *Agent) Cancel(ctx context.Context, user, id string) (*journal.Task, error) {
	row, err := a.Own(ctx, user, id)
	if err == nil {
		err = a.Runner.Send(ctx, id, machine.Cancel{By: user})
	}
	if err != nil {
		return nil, err
	}
	t := journal.New(a.DB, row)
	if err := t.CatchUp(ctx); err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(ctx, cancelWait)
	defer stop()
	return t, a.Await(ctx, t, func() bool { return t.Result != nil })
}

// Amend changes a queued task's priority or blockers. Nil leaves one as it is.
func (a *Agent) Amend(ctx context.Context, user, id string, priority *int, blockedBy *[]string) error {
	t, err := a.openOwn(ctx, user, id)
	if err != nil {
		return err
	}
	in := machine.Amend{Priority: t.Request.Priority, BlockedBy: t.Request.BlockedBy}
	if priority != nil {
		in.Priority = *priority
	}
	if blockedBy != nil {
		if in.BlockedBy = *blockedBy; slices.Contains(in.BlockedBy, id) {
			return invalid("a task cannot wait for itself: that is a cycle")
		}
		if err := a.checkBlockers(ctx, user, in.BlockedBy); err != nil {
			return err
		}
	}
	return a.Runner.Send(ctx, id, in)
}
