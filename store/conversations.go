package store

import (
	"context"
	"fmt"
)

// Conversation returns the latest task of one of the owner's conversations.
func (db *DB) Conversation(ctx context.Context, owner, id string) (Task, error) {
	return conversation(ctx, db, owner, id)
}

func conversation(ctx context.Context, from source, owner, id string) (Task, error) {
	task, err := one(ctx, from, taskFields, `SELECT `+taskColumns+` FROM tasks WHERE conversation = ? ORDER BY n DESC LIMIT 1`, id)
	if err == nil && task.Owner != owner {
		err = ErrNotFound
	}
	if err != nil {
		return Task{}, fmt.Errorf("conversation %s: %w", id, err)
	}
	return task, nil
}

// oldest finds the task of a conversation under which its title is searched.
const oldest = `(SELECT min(n) FROM tasks AS others WHERE others.conversation = tasks.conversation)`

// RenameConversation sets a conversation's title.
func (db *DB) RenameConversation(ctx context.Context, owner, id, title string) error {
	return db.change(ctx, fmt.Errorf("conversation %s: %w", id, ErrNotFound),
		`UPDATE tasks SET title = ?, unindexed = unindexed OR n = `+oldest+` WHERE conversation = ? AND owner || '' = ?`, title, id, owner)
}

// OtherGoal returns that of the oldest other task in a task's conversation, or ErrNotFound.
// One that repeats the title, as an undo's does, is the last choice.
func (db *DB) OtherGoal(ctx context.Context, task Task) (string, error) {
	return one(ctx, db, column[string], `SELECT goal FROM tasks WHERE conversation = ? AND n <> ? ORDER BY replace(goal, ?, '') <> goal, n LIMIT 1`,
		task.Conversation, task.N, task.Title)
}

// WaitingConversations lists those of some conversations in which a task waits for a person.
func (db *DB) WaitingConversations(ctx context.Context, ids []string) ([]string, error) {
	among := `json_each(?)`
	if db.pg != nil {
		among = `json_array_elements_text(?)`
	}
	return all(ctx, db, column[string], `SELECT value FROM `+among+`
		WHERE EXISTS (SELECT 1 FROM tasks WHERE conversation = value AND status = 'waiting')`, asJSON{append([]string{}, ids...)})
}
