package snapshot

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"errand/store"
)

// recover ends the snapshots that a crash left open. Anyone may have written since, so undo will ask.
func (r *Recorder) recover(ctx context.Context, dir string) error {
	open := func() ([]store.Snapshot, error) { return r.db.SnapshotsSince(ctx, dir, time.Now().AddDate(1, 0, 0)) }
	if list, err := open(); len(list) == 0 {
		return err
	}
	return r.log.Exclusively(ctx, "recover "+dir, func() error {
		list, err := open()
		for _, s := range list {
			alive := r.log.Lock(s.ID)
			if free, _ := alive.TryLock(); !free {
				continue
			}
			// It may have ended in good order since it was listed.
			if still, _ := open(); slices.Contains(still, s) {
				err = errors.Join(err, r.endLate(ctx, s))
			}
			_, _ = alive.Close(), os.Remove(alive.Path())
		}
		return err
	})
}

func (r *Recorder) endLate(ctx context.Context, s store.Snapshot) error {
	before, err := r.log.Tree(s.Tree)
	if err != nil {
		// With nothing to compare, the task is past undoing. That must not block the workspace.
		s.Ended = time.Now()
		return errors.Join(r.db.ExpireChanges(ctx, s.Task), r.db.SaveSnapshot(ctx, s))
	}
	return r.end(ctx, s, before, "Errand stopped during a command, so this may be another's change")
}
