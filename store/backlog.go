package store

import (
	"context"
	"errors"
	"fmt"
)

// Phase says who must act on a task next.
type Phase string

// The phases. Append turns Queued into one of the four below it, by the task's blockers.
const (
	Active Phase = "active" // a runner
	Idle   Phase = "idle"   // a person
	Ended  Phase = "ended"
	Queued Phase = "queued"

	ready   Phase = "ready"   // the dispatcher, to start it
	doomed  Phase = "doomed"  // the dispatcher, to fail it
	pooled  Phase = "pool"    // an outside agent
	blocked Phase = "blocked" // another task
)

// Blocked reports whether the task waits for another, or is about to fail with it.
func (t *Task) Blocked() bool { return t.Phase == blocked || t.Phase == doomed }

// maxChildren is checked with the insert, so that requests that come at once cannot pass it together.
const maxChildren = 50

func (t *tx) roomForChild(parent string) error {
	n, err := one(context.Background(), t, column[int], `SELECT count(*) FROM tasks WHERE parent = ? AND parent <> ''`, parent)
	if err == nil && n >= maxChildren {
		return fmt.Errorf("%w: task %s has already led to %d tasks, which is the limit", ErrConflict, parent, maxChildren)
	}
	return err
}

func (t *tx) setBlockers(task *Task, ids []string) error {
	ctx := context.Background()
	if err := t.exec(`DELETE FROM blockers WHERE task = ?`, task.N); err != nil {
		return err
	}
	for _, id := range ids {
		n, err := one(ctx, t, column[int64], `SELECT n FROM tasks WHERE id = ?`, id)
		if err != nil {
			return fmt.Errorf("blocked_by names task %s: %w", id, err)
		}
		// The walk goes to those that wait for this task, of which a new task has none.
		_, err = one(ctx, t, column[int64], `SELECT n FROM (WITH RECURSIVE waiting (n) AS (
			SELECT CAST(? AS BIGINT) UNION SELECT task FROM blockers JOIN waiting ON blocker = n) SELECT n FROM waiting) AS w WHERE n = ?`, task.N, n)
		if err == nil {
			return fmt.Errorf("%w: task %s cannot wait for %s, which waits for it: that is a cycle", ErrConflict, task.ID, id)
		}
		if errors.Is(err, ErrNotFound) {
			err = t.exec(`INSERT INTO blockers (task, blocker) VALUES (?, ?) ON CONFLICT DO NOTHING`, task.N, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// enqueue gives a queued task the phase that its blockers call for.
func (t *tx) enqueue(task *Task) error {
	blockers, err := all(context.Background(), t, func(b *Task) []any { return []any{&b.ID, &b.Status, &b.Phase} },
		`SELECT id, status, phase FROM blockers JOIN tasks ON n = blocker WHERE task = ? AND status <> 'succeeded'`, task.N)
	if err != nil {
		return err
	}
	switch task.Phase = ready; {
	case len(blockers) > 0:
		task.Phase = blocked
	case task.Claimable:
		task.Phase = pooled
	}
	for _, b := range blockers {
		if b.Phase == Ended {
			task.Phase, task.Doom = doomed, fmt.Sprintf("it was blocked by task %s, which ended as %s", b.ID, b.Status)
		}
	}
	return t.exec(`UPDATE tasks SET phase = ?, doom = ? WHERE n = ?`, task.Phase, task.Doom, task.N)
}

// unblock moves on the tasks that waited for one that has ended, and reports whether the dispatcher has work.
func (t *tx) unblock(n int64) (queued bool, err error) {
	waiting, err := all(context.Background(), t, func(w *Task) []any { return []any{&w.N, &w.Claimable} },
		`SELECT n, claimable FROM blockers JOIN tasks ON n = task WHERE blocker = ? AND phase = 'blocked'`, n)
	for i := 0; err == nil && i < len(waiting); i++ {
		err = t.enqueue(&waiting[i])
		queued = queued || waiting[i].Phase == ready || waiting[i].Phase == doomed
	}
	return queued, err
}

// ActiveTasks lists the tasks that a runner had in hand.
func (db *DB) ActiveTasks(ctx context.Context) ([]Task, error) {
	return all(ctx, db, taskFields, `SELECT `+taskColumns+` FROM tasks WHERE phase = 'active' ORDER BY n`)
}

// DoomedTasks lists some of the tasks whose blocker failed.
func (db *DB) DoomedTasks(ctx context.Context) ([]Task, error) {
	return all(ctx, db, taskFields, `SELECT `+taskColumns+` FROM tasks WHERE phase = 'doomed' ORDER BY n LIMIT 100`)
}

// ReadyTasks returns the best few ready tasks of each owner, by priority and then age.
func (db *DB) ReadyTasks(ctx context.Context, each int) (byOwner [][]Task, err error) {
	for owner := ""; ; {
		tasks, err := all(ctx, db, taskFields, `SELECT `+taskColumns+` FROM tasks WHERE phase = 'ready'
			AND owner = (SELECT min(owner) FROM tasks WHERE phase = 'ready' AND owner > ?) ORDER BY priority, n LIMIT ?`, owner, each)
		if err != nil || len(tasks) == 0 {
			return byOwner, err
		}
		byOwner, owner = append(byOwner, tasks), tasks[0].Owner
	}
}

// PoolTasks returns the ids of the best few tasks that can be claimed in a workspace.
func (db *DB) PoolTasks(ctx context.Context, workspace string, limit int) ([]string, error) {
	return all(ctx, db, column[string], `SELECT id FROM tasks WHERE phase = 'pool' AND workspace = ? ORDER BY priority, n LIMIT ?`, workspace, limit)
}
