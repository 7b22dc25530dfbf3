package store

import (
	"context"
	"errors"
	"time"
)

// Handover is what a commit leaves for the other nodes of a cluster. All in this file needs PostgreSQL.
type Handover struct {
	// Calls are the claims that start with this commit. Each can be taken once.
	Calls []int
	// Wake leaves a wake-up for the task's workflow, unless the events are only for watching.
	Wake bool
	// Starts says that the task takes a place. If Room is gone by then, the error is ErrBehind.
	Starts bool
	Room   Room
}

// Room is the condition on which a task may start. Its owner's own cap always holds.
type Room struct {
	Places int
	// Chosen lets the task pass those that are waiting.
	Chosen bool
}

// Wakes reports whether the commit leaves a wake-up.
func (c *Commit) Wakes() bool { return c.Handover != nil && c.Handover.Wake && !c.Passing }

func (t *tx) handOver(c *Commit, task *Task) (err error) {
	h := c.Handover
	if h.Starts {
		if room, err := hasRoom(context.Background(), t, task, h.Room); err != nil {
			return err
		} else if !room {
			return ErrBehind
		}
		err = t.exec(`INSERT INTO turns SELECT name, (SELECT max(pos) FROM journal) FROM users WHERE name = ?
			ON CONFLICT (owner) DO UPDATE SET turn = excluded.turn`, task.Owner)
	}
	for i := 0; err == nil && i < len(h.Calls); i++ {
		err = t.exec(`INSERT INTO calls (task, claim) VALUES (?, ?)`, task.N, h.Calls[i])
	}
	if err == nil && task.Phase == Ended {
		err = t.exec(`DELETE FROM calls WHERE task = ?`, task.N)
	}
	if err == nil && c.Wakes() {
		err = t.exec(`INSERT INTO wakeups (task, seq) VALUES (?, ?) ON CONFLICT (task) DO UPDATE SET seq = excluded.seq`, task.ID, c.End())
	}
	return err
}

// HasRoom reports whether a task could start now.
func (db *DB) HasRoom(ctx context.Context, task *Task, room Room) (bool, error) {
	return hasRoom(ctx, db, task, room)
}

func hasRoom(ctx context.Context, from source, task *Task, room Room) (bool, error) {
	return one(ctx, from, column[bool], `SELECT count(*) < ?
		AND count(*) FILTER (WHERE owner = ?) < coalesce((SELECT nullif(max_running, 0) FROM users WHERE name = ?), count(*) + 1)
		AND (? OR NOT EXISTS (SELECT 1 FROM tasks WHERE phase = 'ready'))
		FROM tasks WHERE phase = 'active' AND NOT claimable AND n <> ?`, room.Places, task.Owner, task.Owner, room.Chosen, task.N)
}

// Share is an owner's use of the places.
type Share struct {
	Owner   string
	Running int
	// Turn is the position of the commit that last gave them one.
	Turn int
}

// Shares lists the owners whose tasks hold a place or are ready for one.
func (db *DB) Shares(ctx context.Context) ([]Share, error) {
	return all(ctx, db, func(s *Share) []any { return []any{&s.Owner, &s.Running, &s.Turn} },
		`SELECT owner, count(*) FILTER (WHERE phase = 'active'), coalesce(max(turn), 0) FROM tasks LEFT JOIN turns USING (owner)
		WHERE phase = 'ready' OR phase = 'active' AND NOT claimable GROUP BY owner ORDER BY owner`)
}

// ErrTaken means that a call is not on offer to this worker.
var ErrTaken = errors.New("the call is another's")

// TakeCall gives a call to the first worker that asks, and only once. A call that keeps
// state makes that worker the task's home, and then no other can take such a call.
func (db *DB) TakeCall(ctx context.Context, task int64, claim int, worker string, keeps bool) error {
	return db.change(ctx, ErrTaken, `UPDATE calls SET worker = ?, keeps = ? WHERE task = ? AND claim = ? AND worker = ''
		AND NOT (? AND EXISTS (SELECT 1 FROM calls WHERE task = ? AND keeps AND worker <> ?))`, worker, keeps, task, claim, keeps, task, worker)
}

// TakenWith returns nothing for a call that is on offer. Otherwise it returns the claims
// that went to the same worker, or just its own if it began outside the cluster.
func (db *DB) TakenWith(ctx context.Context, task int64, claim int) ([]int, error) {
	worker, err := one(ctx, db, column[string], `SELECT worker FROM calls WHERE task = ? AND claim = ?`, task, claim)
	if errors.Is(err, ErrNotFound) {
		return []int{claim}, nil
	} else if worker == "" {
		return nil, err
	}
	return all(ctx, db, column[int], `SELECT claim FROM calls WHERE task = ? AND worker = ? ORDER BY claim`, task, worker)
}

// Home returns the worker that holds state for a task, or "".
func (db *DB) Home(ctx context.Context, task int64) (string, error) {
	return one(ctx, db, column[string], `SELECT coalesce(min(worker), '') FROM calls WHERE task = ? AND keeps`, task)
}

// LoseHome frees a task from a worker that is gone.
func (db *DB) LoseHome(ctx context.Context, task int64, worker string) error {
	return db.exec(ctx, `UPDATE calls SET keeps = FALSE WHERE task = ? AND keeps AND worker = ?`, task, worker)
}

// Wakeup says that a task's workflow must hear of the events up to Seq.
type Wakeup struct {
	Task string
	Seq  int
}

// OverdueWakeups returns some that were last sent at least this long ago, and counts them as sent again.
func (db *DB) OverdueWakeups(ctx context.Context, age time.Duration, limit int) (list []Wakeup, err error) {
	const overdue = `SELECT task FROM wakeups WHERE sent <= now() - ? * interval '1 second' ORDER BY sent LIMIT ?`
	if some, err := all(ctx, db, column[string], overdue, age.Seconds(), 1); len(some) == 0 {
		return nil, err
	}
	err = db.write(ctx, func(t *tx) error {
		list, err = all(ctx, t, func(w *Wakeup) []any { return []any{&w.Task, &w.Seq} },
			`UPDATE wakeups SET sent = now() WHERE task IN (`+overdue+`) RETURNING task, seq`, age.Seconds(), limit)
		return err
	})
	return list, err
}

// Woken drops a wake-up that was taken, unless a later commit has renewed it.
func (db *DB) Woken(ctx context.Context, w Wakeup) error {
	return db.exec(ctx, `DELETE FROM wakeups WHERE task = ? AND seq <= ?`, w.Task, w.Seq)
}

// WakeActive leaves a wake-up for every running task. One that began outside the cluster has no workflow yet.
func (db *DB) WakeActive(ctx context.Context) error {
	return db.exec(ctx, `INSERT INTO wakeups (task, seq, sent) SELECT id, 0, 'epoch' FROM tasks WHERE phase = 'active' ON CONFLICT DO NOTHING`)
}
