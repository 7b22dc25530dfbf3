package store

import (
	"context"
	"time"
)

// The kinds of token.
const (
	APIToken     = "token"
	SessionToken = "session"
	LinkToken    = "link"
)

// maxSessions bounds one user's sessions, and their unused links. The oldest go first.
const maxSessions = 100

// Token is the record of a secret that stands for a user.
type Token struct {
	Hash       string    `json:"-"`
	Kind       string    `json:"-"`
	User       string    `json:"user"`
	Name       string    `json:"name"`
	CanApprove bool      `json:"can_approve"`
	Created    time.Time `json:"created"`
	Expires    time.Time `json:"expires,omitzero"`
}

// Expired reports whether the token's time is up.
func (k *Token) Expired() bool { return !k.Expires.IsZero() && !time.Now().Before(k.Expires) }

const tokenColumns = `hash, kind, owner, name, can_approve, created, expires`

func tokenFields(k *Token) []any {
	return []any{&k.Hash, &k.Kind, &k.User, &k.Name, &k.CanApprove, millis{&k.Created}, millis{&k.Expires}}
}

// Tokens returns all API tokens and sessions.
func (db *DB) Tokens(ctx context.Context) ([]Token, error) {
	return all(ctx, db, tokenFields, `SELECT `+tokenColumns+` FROM tokens WHERE kind <> 'link'`)
}

// AddToken stores a token. With replace it takes the place of the user's token of that name.
func (db *DB) AddToken(ctx context.Context, k Token, replace bool) error {
	return db.write(ctx, func(t *tx) error {
		if _, err := one(ctx, t, column[string], `SELECT name FROM users WHERE name = ?`, k.User); err != nil {
			return Missing("user", k.User)
		}
		err := t.exec(`DELETE FROM tokens WHERE owner = ? AND (name = ? AND ? OR kind <> 'token' AND kind = ? AND hash NOT IN
			(SELECT hash FROM tokens WHERE owner = ? AND kind = ? AND expires > ? ORDER BY created DESC LIMIT ?))`,
			k.User, k.Name, replace, k.Kind, k.User, k.Kind, millis{&k.Created}, maxSessions-1)
		if err != nil {
			return err
		}
		return t.change(nameTaken("token", k.Name), `INSERT INTO tokens (`+tokenColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			k.Hash, k.Kind, k.User, k.Name, k.CanApprove, millis{&k.Created}, millis{&k.Expires})
	})
}

// TakeToken deletes a token and returns it. Of several callers, one succeeds.
func (db *DB) TakeToken(ctx context.Context, kind, hash string) (k Token, err error) {
	err = db.write(ctx, func(t *tx) error {
		if k, err = one(ctx, t, tokenFields, `SELECT `+tokenColumns+` FROM tokens WHERE kind = ? AND hash = ?`, kind, hash); err != nil {
			return err
		}
		return t.change(ErrNotFound, `DELETE FROM tokens WHERE hash = ?`, hash)
	})
	return k, err
}
