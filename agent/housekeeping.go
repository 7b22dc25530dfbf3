package agent

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Keep does the work that no request asks for, until ctx ends: schedules, the search index, and expiring what undo holds.
func (a *Agent) Keep(ctx context.Context) {
	every := func(period time.Duration, what string, work func() error) {
		tick := time.NewTicker(period)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
			}
			if err := work(); err != nil && ctx.Err() == nil {
				slog.Error("housekeeping failed", "work", what, "error", err)
			}
		}
	}
	var wg sync.WaitGroup
	wg.Go(func() { every(time.Second, "schedules", func() error { return a.RunDue(ctx, time.Now()) }) })
	wg.Go(func() { every(2*time.Second, "search index", func() error { return a.DB.IndexTasks(ctx) }) })
	wg.Go(func() { every(time.Hour, "undo", func() error { return a.Undo.Sweep(ctx) }) })
	wg.Wait()
}
