package store

import "context"

// Census counts tasks that have not ended, over all owners.
type Census struct{ Ready, Active, Waiting int }

// Census reads only indexes of tasks that have not ended, so its cost does not grow with history.
func (db *DB) Census(ctx context.Context) (Census, error) {
	return one(ctx, db, func(c *Census) []any { return []any{&c.Ready, &c.Active, &c.Waiting} }, `SELECT
		(SELECT count(*) FROM tasks WHERE phase = 'ready'), (SELECT count(*) FROM tasks WHERE phase = 'active'),
		(SELECT count(*) FROM tasks WHERE status = 'waiting')`)
}
