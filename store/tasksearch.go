package store

import (
	"context"
	"strings"
	"unicode"
)

// indexBatch bounds how long indexing holds up other writes.
const indexBatch = 256

// IndexTasks adds tasks to the search index. Indexing each task with its commit would cost more than the commit,
// so it is done in batches: call this now and then. It leaves running tasks, whose answers would have to replace them.
func (db *DB) IndexTasks(ctx context.Context) error { return db.indexTasks(ctx, Active) }

// indexTasks brings the index up to date, apart from the tasks in one phase.
func (db *DB) indexTasks(ctx context.Context, except Phase) error {
	const batch = `SELECT n FROM tasks WHERE unindexed AND phase <> ? ORDER BY n LIMIT ?`
	size, index := indexBatch, (*tx).indexTasks
	if db.pg != nil {
		size, index = indexBatchPostgres, (*tx).indexTasksPostgres
	}
	for {
		todo, err := all(ctx, db, column[int64], batch, except, 1)
		if err != nil || len(todo) == 0 {
			return err
		}
		err = db.write(ctx, func(t *tx) error {
			tasks, err := all(ctx, t, func(task *Task) []any { return append(taskFields(task), &task.Title, &task.Goal, &task.Answer) },
				`UPDATE tasks SET unindexed = FALSE WHERE n IN (`+batch+`)
				RETURNING `+taskColumns+`, CASE WHEN title <> goal AND n = `+oldest+` THEN title ELSE '' END, goal, answer`, except, size)
			if err != nil {
				return err
			}
			return index(t, tasks)
		})
		if err != nil {
			return err
		}
	}
}

func (t *tx) indexTasks(tasks []Task) error {
	rows := make([][3]any, len(tasks))
	for i, task := range tasks {
		own := TaskFilter{
			Owner: task.Owner, Status: task.Status, Conversation: task.Conversation, Routine: task.Routine,
			Workspace: task.Workspace, Token: task.Token, claimable: task.Claimable,
		}
		rows[i] = [3]any{-task.N, task.words(), strings.Join(own.tags(), " ")}
	}
	// One statement in the order of rowids, or the index would write a segment for each row.
	return t.exec(`INSERT OR REPLACE INTO task_words (rowid, words, tags)
		SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(?) ORDER BY 1`, asJSON{rows})
}

func (t *tx) unindexTask(n int64) error {
	if t.pg == nil {
		n = -n
	}
	return t.exec(`DELETE FROM task_words WHERE rowid = ?`, n)
}

// words is the text to index.
func (t *Task) words() string {
	return spaced(t.Title + " " + t.Goal + " " + t.Answer)
}

// tags are the filter's conditions as words, with which the index passes over other tasks.
func (f TaskFilter) tags() (tags []string) {
	for _, c := range f.conditions() {
		tags = append(tags, tag(c.column, c.value))
	}
	if f.claimable {
		tags = append(tags, tag("claimable"))
	}
	return tags
}

// taskHits gives the start of a FROM clause, up to its first condition, for the tasks that have all of a filter's words.
func (db *DB) taskHits(ctx context.Context, f TaskFilter) (from, order string, args []any, err error) {
	words := strings.Fields(f.Words)
	if db.pg != nil {
		return taskHitsPostgres, `hit DESC`, []any{f.Owner, textQuery(words), orLast(f.Before)}, nil
	}
	phrases := []string{`""`} // an empty one is passed over beside others, and matches nothing alone
	for _, word := range words {
		phrases = append(phrases, phrase(word))
	}
	match := append(f.tags(), `words: (`+strings.Join(phrases, " ")+`)`)
	lead, err := db.rarestTwo(ctx, words)
	if len(lead) == 2 {
		// The index steps through all terms of an AND together, and so reads most of a common one. NOT, with a tag
		// that no task has, sets these two apart: the others are then only looked up where they meet.
		match = append(match, `((`+lead[0]+` AND `+lead[1]+`) NOT tags: none)`)
	}
	return `(SELECT rowid AS hit FROM task_words WHERE task_words MATCH ?) CROSS JOIN tasks ON n = -hit WHERE hit > ?`, `hit`,
		[]any{strings.Join(match, " AND "), -orLast(f.Before)}, err
}

// rarestTwo goes by how far back each word's sixteenth match lies. Counting all matches would cost as much as the search.
func (db *DB) rarestTwo(ctx context.Context, words []string) (phrases []string, err error) {
	for _, word := range words {
		if strings.ContainsFunc(word, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) }) { // else it may be empty
			phrases = append(phrases, phrase(word))
		}
	}
	if len(phrases) <= 2 {
		return phrases, nil
	}
	return all(ctx, db, column[string], `SELECT value FROM json_each(?)
		ORDER BY (SELECT rowid FROM task_words WHERE task_words MATCH value ORDER BY rowid LIMIT 1 OFFSET 15) DESC NULLS FIRST LIMIT 2`, asJSON{phrases})
}
