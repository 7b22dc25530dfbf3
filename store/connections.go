package store

import (
	"context"
	"errors"
	"fmt"
)

// Connection is an outside address with its secret, as stored. Package connection reads and writes Sealed.
type Connection struct {
	Owner, Name, Kind, URL, Username, Header, Pin, Sealed string
	// Admin says that the owner is an admin now.
	Admin bool
}

const selectConnections = `SELECT c.owner, c.name, c.kind, c.url, c.username, c.header, c.pin, c.sealed, u.role = 'admin'
	FROM connections c JOIN users u ON u.name = c.owner WHERE c.owner = ?`

func (c *Connection) fields() []any {
	return []any{&c.Owner, &c.Name, &c.Kind, &c.URL, &c.Username, &c.Header, &c.Pin, &c.Sealed, &c.Admin}
}

// Connections lists a user's connections by name.
func (db *DB) Connections(ctx context.Context, owner string) ([]Connection, error) {
	return all(ctx, db, (*Connection).fields, selectConnections+` ORDER BY c.name`, owner)
}

// Connection returns one of a user's connections.
func (db *DB) Connection(ctx context.Context, owner, name string) (Connection, error) {
	c, err := one(ctx, db, (*Connection).fields, selectConnections+` AND c.name = ?`, owner, name)
	if errors.Is(err, ErrNotFound) {
		err = Missing("connection", name)
	}
	return c, err
}

// AddConnection stores a connection under a name that its owner has not used.
func (db *DB) AddConnection(ctx context.Context, c Connection) error {
	return db.change(ctx, nameTaken("connection", c.Name),
		`INSERT INTO connections (owner, name, kind, url, username, header, pin, sealed) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO NOTHING`, c.Owner, c.Name, c.Kind, c.URL, c.Username, c.Header, c.Pin, c.Sealed)
}

// ReplaceConnection stores a changed connection, if it is still as it was read.
func (db *DB) ReplaceConnection(ctx context.Context, read, c Connection) error {
	return db.change(ctx, fmt.Errorf("%w: connection %q was changed meanwhile; try again", ErrConflict, c.Name),
		`UPDATE connections SET url = ?, username = ?, header = ?, pin = ?, sealed = ?
		WHERE owner = ? AND name = ? AND sealed = ? AND pin IN (?, ?)`,
		c.URL, c.Username, c.Header, c.Pin, c.Sealed, c.Owner, c.Name, read.Sealed, read.Pin, c.Pin)
}

// DeleteConnection erases a connection.
func (db *DB) DeleteConnection(ctx context.Context, owner, name string) error {
	return db.change(ctx, Missing("connection", name), `DELETE FROM connections WHERE owner = ? AND name = ?`, owner, name)
}
