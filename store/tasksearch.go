package store

import (
	"context"
	"encoding/hex"
	"strings"
)

// indexBatch bounds how long indexing holds up other writes.
const indexBatch = 256

// IndexTasks adds tasks to the search index. Indexing each task with its commit would cost more than the commit,
// so it is done in batches: call this now and then. It leaves running tasks, whose answers would have to replace them.
func (db *DB) IndexTasks(ctx context.Context) error { return db.indexTasks(ctx, Active) }

// indexTasks brings the index up to date, apart from the tasks in one phase.
func (db *DB) indexTasks(ctx context.Context, except Phase) error {
	const batch = `SELECT n FROM tasks WHERE unindexed AND phase <> ? ORDER BY n LIMIT ?`
	for {
		todo, err := all(ctx, db, column[int64], batch, except, 1)
		if err != nil || len(todo) == 0 {
			return err
		}
		err = db.write(ctx, func(t *tx) error {
			if t.pg != nil {
				return t.indexTasksPostgres()
			}
			// The owner is one word, so that a search reads only that owner's matches.
			err := t.exec(`INSERT OR REPLACE INTO task_words (rowid, owner, words)
				SELECT n, hex(owner) || '0', CASE WHEN title = goal THEN '' ELSE title || ' ' END || goal || ' ' || answer
				FROM tasks WHERE n IN (`+batch+`)`, except, indexBatch)
			if err != nil {
				return err
			}
			return t.exec(`UPDATE tasks SET unindexed = FALSE WHERE n IN (`+batch+`)`, except, indexBatch)
		})
		if err != nil {
			return err
		}
	}
}

// taskHits is a FROM clause for an owner's tasks that have all the words. It adds their number as hit.
func (db *DB) taskHits(owner, words string) (from string, args []any) {
	if db.pg != nil {
		return taskHitsPostgres, []any{owner, textQuery(strings.Fields(words))}
	}
	return "(SELECT rowid AS hit FROM task_words WHERE task_words MATCH ?) CROSS JOIN tasks ON n = hit", []any{wordsQuery(owner, words)}
}

// wordsQuery matches an owner's tasks that have all the words. Each is quoted, so none is read as syntax.
func wordsQuery(owner, words string) string {
	quoted := strings.Fields(strings.NewReplacer(`"`, `""`, "\x00", " ").Replace(words))
	return `owner : "` + hex.EncodeToString([]byte(owner)) + `0" AND words : ("` + strings.Join(quoted, `" "`) + `")`
}
