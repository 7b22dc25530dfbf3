package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrRepeated means that the owner already has a task with this request key.
var ErrRepeated = errors.New("the request key has been used")

// Task is what lists and queues need to know of a task. Its journal has the rest.
type Task struct {
	N                    int64
	ID, Owner, Workspace string
	Token                string // the named token that made it, if any
	Conversation, Title  string
	Status               string
	Phase                Phase
	Priority             int
	Claimable            bool
	Parent, Routine      string
	Key, KeyHash         string
	Created              time.Time
	// Doom names the blocker that failed or was cancelled.
	Doom string
	// Goal and Answer are for search. They are written, and never read back.
	Goal, Answer string
}

const taskColumns = `n, id, owner, workspace, conversation, title, status, phase, priority, claimable, parent, routine,
	request_key, request_hash, created, doom, token`

func taskFields(t *Task) []any {
	return []any{&t.N, &t.ID, &t.Owner, &t.Workspace, &t.Conversation, &t.Title, &t.Status, &t.Phase, &t.Priority, &t.Claimable,
		&t.Parent, &t.Routine, &t.Key, &t.KeyHash, millis{&t.Created}, &t.Doom, &t.Token}
}

func (t *tx) insertTask(task *Task) (err error) {
	ctx := context.Background()
	if task.Key != "" {
		if _, err := taskByKey(ctx, t, task.Owner, task.Key); !errors.Is(err, ErrNotFound) {
			return cmp.Or(err, ErrRepeated)
		}
	}
	if task.Parent != "" {
		if err := t.roomForChild(task.Parent); err != nil {
			return err
		}
	}
	if task.Routine != "" {
		last, err := one(ctx, t, taskFields, `SELECT `+taskColumns+` FROM tasks WHERE routine = ? AND routine <> '' ORDER BY n DESC LIMIT 1`, task.Routine)
		if err == nil && last.Phase != Ended {
			return fmt.Errorf("%w: the routine's last run, task %s, is still %s; runs do not overlap", ErrConflict, last.ID, last.Status)
		} else if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	// A conversation is its tasks. The latest stands for it in lists, and carries its title.
	if task.Conversation != task.ID {
		last, err := conversation(ctx, t, task.Owner, task.Conversation)
		if err != nil {
			return err
		}
		task.Title = last.Title
		if err := t.exec(`UPDATE tasks SET latest = FALSE WHERE n = ?`, last.N); err != nil {
			return err
		}
	}
	task.N, err = t.insert(ErrConflict, "n", `INSERT INTO tasks (id, owner, workspace, conversation, title, status, phase, priority, claimable,
		parent, routine, request_key, request_hash, created, goal, answer, token, doom, latest, unindexed)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', TRUE, TRUE)`,
		task.ID, task.Owner, task.Workspace, task.Conversation, task.Title, task.Status, task.Phase, task.Priority, task.Claimable,
		task.Parent, task.Routine, task.Key, task.KeyHash, task.Created.UnixMilli(), task.Goal, task.Answer, task.Token)
	return err
}

// Task returns the task with this id, whoever owns it.
func (db *DB) Task(ctx context.Context, id string) (Task, error) {
	task, err := one(ctx, db, taskFields, `SELECT `+taskColumns+` FROM tasks WHERE id = ?`, id)
	if err != nil {
		err = fmt.Errorf("task %s: %w", id, err)
	}
	return task, err
}

// TaskByKey returns the task that an owner made with a request key.
func (db *DB) TaskByKey(ctx context.Context, owner, key string) (Task, error) {
	return taskByKey(ctx, db, owner, key)
}

func taskByKey(ctx context.Context, from source, owner, key string) (Task, error) {
	return one(ctx, from, taskFields, `SELECT `+taskColumns+` FROM tasks WHERE owner = ? AND request_key = ? AND request_key <> ''`, owner, key)
}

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

// DeleteTask erases an ended task with its events and values. note tells the owner's followers so.
func (db *DB) DeleteTask(ctx context.Context, task Task, note []byte) error {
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
			t.exec(`DELETE FROM journal WHERE task = ?`, task.N),
			t.exec(`DELETE FROM blobs WHERE task = ?`, task.N),
			t.exec(`DELETE FROM task_words WHERE rowid = ?`, task.N),
			t.exec(`UPDATE tasks SET latest = TRUE WHERE n = (SELECT max(n) FROM tasks WHERE conversation = ?)`, task.Conversation),
		)
	})
}
