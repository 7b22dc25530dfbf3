package store

import "context"

// TaskFilter chooses tasks. An empty field chooses all.
type TaskFilter struct {
	Owner, Status, Conversation, Routine, Words string
	// Workspace also brings in other owners' claimable tasks there.
	Workspace string
	// Token keeps to the tasks that it made, and with Pool the claimable ones.
	Token string
	Pool  bool
	// Latest gives one task for each conversation.
	Latest bool
	// Before is the number of the last task of the page before.
	Before int64
	Limit  int
}

// Tasks lists tasks, newest first.
func (db *DB) Tasks(ctx context.Context, f TaskFilter) ([]Task, error) {
	from, order, args := "tasks", "n", []any{}
	if f.Words != "" {
		if err := db.indexTasks(ctx, ""); err != nil {
			return nil, err
		}
		from, args = db.taskHits(f.Owner, f.Words)
		order = "hit"
	}
	where, args := order+" < ?", append(args, orLast(f.Before))
	and := func(value, condition string) {
		if value != "" {
			where, args = where+" AND "+condition, append(args, value)
		}
	}
	// Without statistics SQLite might pick the owner's index, which is the widest. An expression keeps it from that.
	owner := "owner = ?"
	if f.Conversation != "" || f.Routine != "" {
		owner = "owner || '' = ?"
	}
	if f.Status == "succeeded" {
		and(f.Status, "status || '' = ?")
	} else {
		and(f.Status, "status = ? AND status <> 'succeeded'")
	}
	and(f.Conversation, "conversation = ?")
	and(f.Routine, "routine = ? AND routine <> ''")
	and(f.Workspace, "workspace = ?")
	if f.Pool {
		and(f.Token, "(token = ? OR claimable)")
	} else {
		and(f.Token, "token = ?")
	}
	if f.Latest {
		where += " AND latest"
	}
	others, otherArgs := `SELECT `+taskColumns+` FROM tasks WHERE `+where+` AND claimable AND owner <> ?`, append(args[:len(args):len(args)], f.Owner)
	and(f.Owner, owner)
	query := `SELECT ` + taskColumns + ` FROM ` + from + ` WHERE ` + where
	if f.Workspace != "" && f.Owner != "" && f.Words == "" {
		query, args = query+` UNION ALL `+others, append(args, otherArgs...)
	}
	return all(ctx, db, taskFields, query+` ORDER BY `+order+` DESC LIMIT ?`, append(args, f.Limit)...)
}
