package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

// ErrBehind means that someone else appended to the task first. Fold again and retry.
var ErrBehind = errors.New("the task has moved on")

// Entry is the events of one commit of one task.
type Entry struct {
	// Pos orders all entries by commit.
	Pos int64
	// Seq is that of the first event. Events has one line of JSON for each, ending in a newline.
	Seq    int
	Events []byte

	// Followers may hear of an unhurried entry a little later, if its commit was crowded or they are a crowd themselves.
	unhurried, crowded bool
}

func entryFields(e *Entry) []any { return []any{&e.Pos, &e.Seq, &e.Events} }

// End is the seq of the entry's last event.
func (e *Entry) End() int { return e.Seq + bytes.Count(e.Events, []byte{'\n'}) - 1 }

// Commit is all that one step of a task stores. It is stored whole or not at all.
type Commit struct {
	Entry
	// Passing marks events that are only for watching.
	Passing bool
	Blobs   map[string][]byte

	// Task is inserted if it has no number yet, and updated if Changed. Append fills in N and Phase.
	Task    *Task
	Changed bool
	// Blockers, unless nil, replace the tasks that this one waits for.
	Blockers []string
	// Tokens are added to the owner's use on Day.
	Tokens int
	Day    string
	// Routine is saved with the approval that makes it.
	Routine *Routine
	// Handover is set in a cluster.
	Handover *Handover

	// Queued is set by Append if a task now waits for the dispatcher.
	Queued bool
}

// Append commits a task's next events and wakes its followers.
func (db *DB) Append(ctx context.Context, c *Commit) error {
	return db.write(ctx, func(t *tx) error {
		task := *c.Task // a copy, as this may run twice
		if task.N == 0 {
			if err := t.insertTask(&task); err != nil {
				return err
			}
		}
		entry := c.Entry
		var err error
		if entry.Pos, err = t.insertEntry(task.N, task.Owner, c.Passing, entry); err != nil {
			return err
		}
		for hash, data := range c.Blobs {
			if err := t.exec(`INSERT INTO blobs (task, hash, data) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, task.N, hash, data); err != nil {
				return err
			}
		}
		if c.Handover != nil {
			if err := t.handOver(c, &task); err != nil {
				return err
			}
		}
		if err := t.project(c, &task); err != nil {
			return err
		}
		t.then(func() {
			*c.Task = task
			// Live text, a task's end and its wait for a person are never held back.
			entry.unhurried, entry.crowded = !c.Passing && task.Phase == Active, t.crowded
			db.publish(task.ID, task.Owner, &entry)
		})
		t.tellNodes(task.ID, task.Owner)
		return nil
	})
}

func (t *tx) insertEntry(task int64, owner string, passing bool, e Entry) (int64, error) {
	return t.insert(ErrBehind, "pos", `INSERT INTO journal (task, seq, owner, passing, events) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		task, e.Seq, owner, passing, e.Events)
}

// project brings the tables that follow from the journal up to date.
func (t *tx) project(c *Commit, task *Task) (err error) {
	if c.Blockers != nil {
		if err := t.setBlockers(task, c.Blockers); err != nil {
			return err
		}
	}
	if task.Phase == Queued {
		if err := t.enqueue(task); err != nil {
			return err
		}
		c.Queued = task.Phase == ready || task.Phase == doomed
	}
	if c.Changed && c.Task.N != 0 {
		err = t.exec(`UPDATE tasks SET status = ?, phase = ?, priority = ?, answer = ?, unindexed = unindexed OR status <> ? OR ? WHERE n = ?`,
			task.Status, task.Phase, task.Priority, task.Answer, task.Status, task.Answer != "", task.N)
		if err == nil && task.Phase == Ended {
			c.Queued, err = t.unblock(task.N)
		}
	}
	if err == nil && c.Tokens > 0 {
		err = t.exec(`INSERT INTO token_use (owner, day, tokens) VALUES (?, ?, ?)
			ON CONFLICT (owner, day) DO UPDATE SET tokens = token_use.tokens + excluded.tokens`, task.Owner, c.Day, c.Tokens)
	}
	if err == nil && c.Routine != nil {
		err = t.insertRoutine(c.Routine)
	}
	return err
}

// Journal returns a task's entries from seq on. Of those that are only for watching it returns just a last one.
func (db *DB) Journal(ctx context.Context, task int64, seq int) ([]Entry, error) {
	return all(ctx, db, entryFields, `SELECT pos, seq, events FROM journal WHERE task = ? AND seq >= ?
		AND (NOT passing OR seq = (SELECT max(seq) FROM journal WHERE task = ?)) ORDER BY seq`, task, seq, task)
}

// Blob returns a value that a task's events refer to by hash.
func (db *DB) Blob(ctx context.Context, task int64, hash string) ([]byte, error) {
	data, err := one(ctx, db, column[[]byte], `SELECT data FROM blobs WHERE task = ? AND hash = ?`, task, hash)
	if err != nil {
		return nil, fmt.Errorf("value %s: %w", hash, err)
	}
	return data, nil
}

// TokensUsed is how many model tokens a user's tasks have used on a day.
func (db *DB) TokensUsed(ctx context.Context, owner, day string) (int64, error) {
	return one(ctx, db, column[int64], `SELECT coalesce(max(tokens), 0) FROM token_use WHERE owner = ? AND day = ?`, owner, day)
}

// LastEntry returns a task's latest commit.
func (db *DB) LastEntry(ctx context.Context, task int64) (Entry, error) {
	return one(ctx, db, entryFields, `SELECT pos, seq, events FROM journal WHERE task = ? ORDER BY seq DESC LIMIT 1`, task)
}
