// Package connection keeps users' outside addresses and their secrets.
package connection

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"errand/store"
	"errand/tools"
)

// Vault holds every user's connections.
type Vault struct {
	db     *store.DB
	key    *Key
	checks map[string]Check
	pins   map[string]Check
}

// NewVault returns a vault whose secrets are sealed with key.
func NewVault(db *store.DB, key *Key) *Vault {
	return &Vault{db: db, key: key, checks: map[string]Check{}, pins: map[string]Check{}}
}

// Get returns a user's connection. If there is none, the error wraps store.ErrNotFound and names those there are.
func (v *Vault) Get(ctx context.Context, user, name string) (Connection, error) {
	row, err := v.row(ctx, user, name)
	return describe(row), err
}

func (v *Vault) row(ctx context.Context, user, name string) (store.Connection, error) {
	row, err := v.db.Connection(ctx, user, name)
	if !errors.Is(err, store.ErrNotFound) {
		return row, err
	}
	others, _ := v.OfKind(ctx, user) // only for the hint
	if len(others) == 0 {
		return row, fmt.Errorf("%w; add it under Connections", err)
	}
	names := make([]string, len(others))
	for i, c := range others {
		names[i] = fmt.Sprintf("%s (%s)", c.Name, c.Kind)
	}
	return row, fmt.Errorf("%w; there are: %s", err, strings.Join(names, ", "))
}

// OfKind lists a user's connections of the given kinds, or of all kinds, by name.
func (v *Vault) OfKind(ctx context.Context, user string, kinds ...string) ([]Connection, error) {
	rows, err := v.db.Connections(ctx, user)
	list := []Connection{}
	for _, row := range rows {
		if len(kinds) == 0 || slices.Contains(kinds, row.Kind) {
			list = append(list, describe(row))
		}
	}
	return list, err
}

// Use opens a connection for a call and masks its secrets in all that the call prints or returns.
// In the returned context the guard admits the connection's own private host, if its owner is an admin.
func (v *Vault) Use(ctx context.Context, call *tools.Call, name string) (context.Context, *Access, error) {
	ctx, a, err := v.Open(ctx, call.User, name)
	if err == nil {
		for _, secret := range a.secrets() {
			call.Conceal(secret)
		}
	}
	return ctx, a, err
}

// Open is Use outside a call. Pass any error that comes of using the connection through Access.Mask.
func (v *Vault) Open(ctx context.Context, user, name string) (context.Context, *Access, error) {
	row, err := v.row(ctx, user, name)
	if err != nil {
		return ctx, nil, err
	}
	a, err := v.unseal(row)
	if err != nil {
		return ctx, nil, err
	}
	return a.Admit(ctx), a, nil
}
