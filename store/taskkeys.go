package store

import "context"

// TasksKeyed lists, newest first, an owner's tasks whose request key is the prefix followed by the task's own id.
func (db *DB) TasksKeyed(ctx context.Context, owner, prefix string, limit int) ([]Task, error) {
	// An id starts with a digit, and digits sort before z in any collation.
	return all(ctx, db, taskFields, `SELECT `+taskColumns+` FROM tasks WHERE owner = ? AND request_key > ? AND request_key < ? AND request_key <> ''
		ORDER BY request_key DESC LIMIT ?`, owner, prefix, prefix+"z", limit)
}
