package agent

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/store"
)

// Restored readies a database from a backup, before any runner starts. What was unfinished or due then may have
// been done since, so it cancels those tasks and passes over those runs. It returns how many tasks that were.
func (a *Agent) Restored(ctx context.Context, now time.Time) (cancelled int, err error) {
	rows, err := a.Unfinished(ctx)
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		// The restart accounts for the calls that were in flight.
		if _, err := a.Advance(ctx, journal.New(a.DB, row), Conditions{Hold: true}, machine.Cancel{}, machine.Restart{}); err != nil {
			return cancelled, err
		}
		cancelled++
	}
	due, err := a.DB.DueRoutines(ctx, now)
	for _, r := range due {
		a.reschedule(&r, now)
		err = errors.Join(err, a.DB.UpdateRoutine(ctx, &r))
	}
	return cancelled, err
}

// Unfinished lists everyone's tasks that have not ended, apart from those that outside agents do.
func (a *Agent) Unfinished(ctx context.Context) (all []store.Task, err error) {
	for _, status := range []machine.Status{machine.Queued, machine.Planning, machine.Waiting, machine.Running} {
		rows, err := a.DB.Tasks(ctx, store.TaskFilter{Status: string(status), Limit: math.MaxInt32})
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(rows, func(row store.Task) bool { return row.Claimable })...)
	}
	return all, nil
}
