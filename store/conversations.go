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

// RenameConversation sets a conversation's title.
func (db *DB) RenameConversation(ctx context.Context, owner, id, title string) error {
	return db.change(ctx, fmt.Errorf("conversation %s: %w", id, ErrNotFound),
		`UPDATE tasks SET title = ?, unindexed = TRUE WHERE conversation = ? AND owner || '' = ?`, title, id, owner)
}

// WaitingConversations lists the owner's conversations in which a task waits for a person.
func (db *DB) WaitingConversations(ctx context.Context, owner string) ([]string, error) {
	return all(ctx, db, column[string], `SELECT conversation FROM tasks WHERE owner = ? AND status = 'waiting' AND status <> 'succeeded'`, owner)
}
