package store

import (
	"cmp"
	"context"
	"slices"
)

// TaskFilter chooses tasks. An empty field chooses all.
type TaskFilter struct {
	Owner, Status, Conversation, Routine, Workspace, Words string
	// Token keeps to the tasks that it made.
	Token string
	// Pool also brings in claimable tasks: the owner's from any token and, in a Workspace without Words, other owners'.
	Pool bool
	// Latest gives one task for each conversation.
	Latest bool
	// Before is the number of the last task of the page before.
	Before int64
	Limit  int

	claimable bool
}

// condition is a column's value. partial is what its index demands, if it does not hold all tasks.
type condition struct{ column, value, partial string }

// conditions lists what the filter asks of single columns, those that leave the fewest tasks first.
func (f TaskFilter) conditions() []condition {
	return slices.DeleteFunc([]condition{
		{"conversation", f.Conversation, ""}, {"routine", f.Routine, " AND routine <> ''"}, {"status", f.Status, ""},
		{"token", f.Token, " AND token <> ''"}, {"workspace", f.Workspace, ""}, {"owner", f.Owner, ""},
	}, func(c condition) bool { return c.value == "" })
}

// narrowest names the column whose index should serve the filter.
func (f TaskFilter) narrowest() string {
	// The index of statuses needs an owner, and most tasks succeed.
	if f.Owner == "" || f.Status == "succeeded" && (f.Token+f.Workspace != "" || f.claimable) {
		f.Status = ""
	}
	return append(f.conditions(), condition{})[0].column
}

// Tasks lists tasks, newest first.
func (db *DB) Tasks(ctx context.Context, f TaskFilter) ([]Task, error) {
	if f.Words != "" {
		if err := db.indexTasks(ctx, ""); err != nil {
			return nil, err
		}
	}
	pool := f
	pool.Token = ""
	if f.Workspace != "" && f.Words == "" {
		pool.Owner = ""
	}
	tasks, err := db.tasks(ctx, f)
	if err != nil || !f.Pool || pool == f {
		return tasks, err
	}
	// A query of its own, as no one index gives both kinds in order.
	pool.claimable = true
	shared, err := db.tasks(ctx, pool)
	tasks = append(tasks, shared...)
	slices.SortFunc(tasks, func(a, b Task) int { return cmp.Compare(b.N, a.N) })
	tasks = slices.CompactFunc(tasks, func(a, b Task) bool { return a.N == b.N })
	return tasks[:min(len(tasks), f.Limit)], err
}

func (db *DB) tasks(ctx context.Context, f TaskFilter) (_ []Task, err error) {
	from, order, args := `tasks WHERE n < ?`, `n DESC`, []any{orLast(f.Before)}
	if f.Words != "" {
		if from, order, args, err = db.taskHits(ctx, f); err != nil {
			return nil, err
		}
	}
	// Without statistics SQLite might pick a wide index. An expression keeps it from all but the narrowest.
	narrowest := f.narrowest()
	for _, c := range f.conditions() {
		args = append(args, c.value)
		// All indexes but those of a conversation and a routine begin with the owner.
		if c.column == narrowest || c.column == "owner" && f.Conversation+f.Routine == "" {
			from += " AND " + c.column + " = ?" + c.partial
		} else {
			from += " AND " + c.column + " || '' = ?"
		}
	}
	if f.Latest {
		from += " AND latest"
	}
	if f.claimable {
		from += " AND claimable"
	}
	return all(ctx, db, taskFields, `SELECT `+taskColumns+` FROM `+from+` ORDER BY `+order+` LIMIT ?`, append(args, f.Limit)...)
}
