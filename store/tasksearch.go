package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// indexBatch bounds how long indexing holds up other writes.
const indexBatch = 256

const (
	taskText = `CASE WHEN title = goal THEN '' ELSE title || ' ' END || goal || ' ' || answer`
	// taskTags makes a word of each column that a list can ask for, so that the index passes over the other tasks.
	// The final digit keeps the stemmer off.
	taskTags = `printf('owner%s0 workspace%s0 status%s0 conversation%s0 routine%s0 token%s0 claimable%s0',
		hex(owner), hex(workspace), hex(status), hex(conversation), hex(routine), hex(token), hex(claimable))`
)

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
			err := t.exec(`INSERT OR REPLACE INTO task_words (rowid, tags, words) SELECT -n, `+taskTags+`, `+taskText+`
				FROM tasks WHERE n IN (`+batch+`) ORDER BY n DESC`, except, indexBatch)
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

func (t *tx) unindexTask(n int64) error {
	if t.pg == nil {
		n = -n
	}
	return t.exec(`DELETE FROM task_words WHERE rowid = ?`, n)
}

// taskHits gives the start of a FROM clause, up to its first condition, for the tasks that have all of a filter's words.
func (db *DB) taskHits(ctx context.Context, f TaskFilter) (from, order string, args []any, err error) {
	words := slices.DeleteFunc(strings.Fields(f.Words), func(word string) bool { return len(splitWords(word)) == 0 })
	if db.pg != nil {
		return taskHitsPostgres, `hit DESC`, []any{f.Owner, textQuery(words), orLast(f.Before)}, nil
	}
	var terms []string
	for _, word := range words {
		terms = append(terms, phrase(word))
	}
	if len(terms) > 2 {
		if terms, err = db.rarestFirst(ctx, terms); err != nil {
			return "", "", nil, err
		}
	}
	// The index steps through all terms of an AND together, and so reads most of a common one. NOT, with a tag that
	// no task has, sets the rarest two apart: the others are then only looked up where those meet.
	lead := min(len(terms), 2)
	match := append([]string{"((" + cmp.Or(strings.Join(terms[:lead], " AND "), `""`) + ") NOT tags: none)"}, terms[lead:]...)
	for _, c := range f.conditions() {
		match = append(match, fmt.Sprintf("%s%x0", c.column, c.value))
	}
	if f.claimable {
		match = append(match, "claimable310")
	}
	return `(SELECT rowid AS hit FROM task_words WHERE task_words MATCH ?) CROSS JOIN tasks ON n = -hit WHERE hit > ?`, `hit`,
		[]any{strings.Join(match, " AND "), -orLast(f.Before)}, nil
}

// rarestFirst sorts terms by how far back their sixteenth match lies. Counting all matches would cost as much as the search.
func (db *DB) rarestFirst(ctx context.Context, terms []string) ([]string, error) {
	return all(ctx, db, column[string], `SELECT value FROM json_each(?)
		ORDER BY (SELECT rowid FROM task_words WHERE task_words MATCH value ORDER BY rowid LIMIT 1 OFFSET 15) DESC NULLS FIRST`, asJSON{terms})
}

// phrase quotes text for the index, so that none of it is read as syntax.
func phrase(text string) string {
	return `"` + strings.NewReplacer(`"`, `""`, "\x00", " ").Replace(text) + `"`
}
