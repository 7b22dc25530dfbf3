package store

import (
	"context"
	"fmt"
)

// Rule gives an effect to a subject's action on a resource in a workspace.
type Rule struct {
	ID        string `json:"id"`
	Subject   string `json:"subject"`
	Workspace string `json:"workspace"`
	Action    string `json:"action"`
	Resource  string `json:"resource"`
	Effect    string `json:"effect"`
}

// Rules returns all rules, by id.
func (db *DB) Rules(ctx context.Context) ([]Rule, error) {
	return all(ctx, db, func(r *Rule) []any {
		return []any{&r.ID, &r.Subject, &r.Workspace, &r.Action, &r.Resource, &r.Effect}
	}, `SELECT id, subject, workspace, action, resource, effect FROM rules ORDER BY id`)
}

// AddRule stores a rule and returns its id, which is that of an equal rule if there is one.
func (db *DB) AddRule(ctx context.Context, r Rule) (id string, err error) {
	err = db.write(ctx, func(t *tx) error {
		id, err = one(ctx, t, column[string], `INSERT INTO rules (id, subject, workspace, action, resource, effect) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT (subject, workspace, action, resource, effect) DO UPDATE SET effect = excluded.effect RETURNING id`,
			r.ID, r.Subject, r.Workspace, r.Action, r.Resource, r.Effect)
		return err
	})
	return id, err
}

// UpdateRule replaces the rule with r's id.
func (db *DB) UpdateRule(ctx context.Context, r Rule) error {
	return db.write(ctx, func(t *tx) error {
		twin, err := one(ctx, t, column[string], `SELECT id FROM rules
			WHERE id <> ? AND subject = ? AND workspace = ? AND action = ? AND resource = ? AND effect = ?`,
			r.ID, r.Subject, r.Workspace, r.Action, r.Resource, r.Effect)
		if err == nil {
			return fmt.Errorf("%w: rule %s already says that; delete one of the two", ErrConflict, twin)
		}
		return t.change(Missing("rule", r.ID), `UPDATE rules SET subject = ?, workspace = ?, action = ?, resource = ?, effect = ? WHERE id = ?`,
			r.Subject, r.Workspace, r.Action, r.Resource, r.Effect, r.ID)
	})
}

// DeleteRule removes a rule.
func (db *DB) DeleteRule(ctx context.Context, id string) error {
	return db.change(ctx, Missing("rule", id), `DELETE FROM rules WHERE id = ?`, id)
}
