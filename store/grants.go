package store

import (
	"context"
	"time"
)

// Grant is a user's standing answer to an ask rule, for one exact resource.
type Grant struct {
	ID        string    `json:"id"`
	User      string    `json:"user"`
	Workspace string    `json:"workspace"`
	Action    string    `json:"action"`
	Resource  string    `json:"resource"`
	Created   time.Time `json:"created"`
}

func grantFields(g *Grant) []any {
	return []any{&g.ID, &g.User, &g.Workspace, &g.Action, &g.Resource, millis{&g.Created}}
}

const grantColumns = `id, owner, workspace, action, resource, created`

// Grants returns all grants, by id.
func (db *DB) Grants(ctx context.Context) ([]Grant, error) {
	return all(ctx, db, grantFields, `SELECT `+grantColumns+` FROM grants ORDER BY id`)
}

// AddGrant stores a grant and returns it, or an equal one that was there.
func (db *DB) AddGrant(ctx context.Context, g Grant) (stored Grant, err error) {
	err = db.write(ctx, func(t *tx) error {
		stored, err = one(ctx, t, grantFields, `INSERT INTO grants (`+grantColumns+`) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT (owner, workspace, action, resource) DO UPDATE SET action = excluded.action RETURNING `+grantColumns,
			g.ID, g.User, g.Workspace, g.Action, g.Resource, millis{&g.Created})
		return err
	})
	return stored, err
}

// DeleteGrant removes a grant.
func (db *DB) DeleteGrant(ctx context.Context, id string) error {
	return db.change(ctx, Missing("grant", id), `DELETE FROM grants WHERE id = ?`, id)
}
