package agent

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/internal/wait"
)

// indexDelay lets tasks gather, to be indexed together.
const indexDelay = 2 * time.Second

// Keep does the work that no request asks for, until ctx ends: schedules, the search index, and expiring what undo holds.
// On an idle server that is one read a minute.
func (a *Agent) Keep(ctx context.Context) {
	var wg sync.WaitGroup
	repeat := func(what string, work func() error, pause func() bool) {
		wg.Go(func() {
			for more := true; more; more = pause() {
				if err := work(); err != nil && ctx.Err() == nil {
					slog.Error("housekeeping failed", "work", what, "error", err)
				}
			}
		})
	}
	// Schedules fall on whole minutes. Looking at each also covers a clock that is set, and routines saved on other nodes.
	var looked time.Time
	repeat("schedules", func() error { looked = time.Now(); return a.RunDue(ctx, looked) }, func() bool {
		return wait.Sleep(ctx, min(time.Until(looked.Truncate(time.Minute).Add(time.Minute)), time.Minute))
	})
	repeat("search index", func() error { return a.DB.IndexTasks(ctx) }, func() bool {
		return wait.For(ctx, a.unindexed) && wait.Sleep(ctx, indexDelay)
	})
	repeat("undo", func() error { return a.Undo.Sweep(ctx) }, func() bool { return wait.Sleep(ctx, time.Hour) })
	wg.Wait()
}

// watchIndex wakes the indexer when there is a new goal or answer.
func (a *Agent) watchIndex(t *journal.Task, events []machine.Event) {
	if events[0].Type == machine.TaskCreated || t.Result != nil {
		wait.Wake(a.unindexed)
	}
}
