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
	// Goal and Answer are for search. They are not read back with the rest.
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

// Goal returns the words by which a task was made: its goal, or its plan's summary.
func (db *DB) Goal(ctx context.Context, task int64) (string, error) {
	return one(ctx, db, column[string], `SELECT goal FROM tasks WHERE n = ?`, task)
}
