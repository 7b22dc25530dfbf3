package store

import (
	"context"
	"errors"
	"fmt"
)

// DeleteTask erases an ended task with its events and values, and keeps audit for as long as its owner exists.
// note tells the owner's followers so.
func (db *DB) DeleteTask(ctx context.Context, task Task, note, audit []byte) error {
	return db.write(ctx, func(t *tx) error {
		if err := t.change(fmt.Errorf("task %s: %w", task.ID, ErrNotFound), `DELETE FROM tasks WHERE id = ?`, task.ID); err != nil {
			return err
		}
		// The note goes in first. It keeps the newest position in use, so that none is given out twice.
		last, err := one(ctx, t, column[int], `SELECT coalesce(max(pos), 0) FROM journal`)
		if err != nil {
			return err
		}
		entry := Entry{Seq: last, Events: note}
		if entry.Pos, err = t.insertEntry(0, task.Owner, true, entry); err != nil {
			return err
		}
		t.then(func() { db.publish("", task.Owner, &entry) })
		t.tellNodes("", task.Owner)
		return errors.Join(
			t.exec(`INSERT INTO erased_tasks SELECT ?, ?, name, ? FROM users WHERE name = ?`, task.ID, task.N, string(audit), task.Owner),
			t.exec(`DELETE FROM journal WHERE task = ?`, task.N),
			t.exec(`DELETE FROM blobs WHERE task = ?`, task.N),
			t.unindexTask(task.N),
			t.exec(`UPDATE tasks SET latest = TRUE WHERE n = (SELECT max(n) FROM tasks WHERE conversation = ?)`, task.Conversation),
			t.exec(`UPDATE tasks SET unindexed = TRUE WHERE n > ? AND n = (SELECT min(n) FROM tasks WHERE conversation = ?)`, task.N, task.Conversation),
		)
	})
}

// ErasedTask is all that is kept of one: its number, and its entry in the audit list.
type ErasedTask struct {
	N     int64
	Audit string
}

// ErasedTasks lists an owner's, or everyone's for "", from the newest below before. Zero means from the newest of all.
func (db *DB) ErasedTasks(ctx context.Context, owner string, before int64, limit int) ([]ErasedTask, error) {
	where, args := `n < ?`, []any{orLast(before)}
	if owner != "" {
		where, args = where+` AND owner = ?`, append(args, owner)
	}
	return all(ctx, db, func(e *ErasedTask) []any { return []any{&e.N, &e.Audit} },
		`SELECT n, audit FROM erased_tasks WHERE `+where+` ORDER BY n DESC LIMIT ?`, append(args, limit)...)
}
