package store

import (
	"context"
	"encoding/json"
	"fmt"
)

// The roles.
const (
	Admin  = "admin"
	Member = "member"
	Viewer = "viewer"
)

// User is a person with an account. A cap of zero is no cap.
type User struct {
	Name string `json:"name"`
	Role string `json:"role"`
	// Password is a bcrypt hash, or empty.
	Password    string `json:"-"`
	MaxRunning  int64  `json:"max_running"`
	DailyTokens int64  `json:"daily_tokens"`
	Profile
}

// Profile is what users set for themselves.
type Profile struct {
	Timezone  string   `json:"timezone"`
	Location  string   `json:"location"`
	WorkStart string   `json:"work_start"`
	WorkEnd   string   `json:"work_end"`
	WorkDays  []string `json:"work_days"`
	Approve   Approve  `json:"approve"`
}

// Approve is approval in advance. In JSON it is false, true or "reads".
type Approve string

// What is approved in advance.
const (
	ApproveNone  Approve = ""
	ApproveReads Approve = "reads"
	ApproveAll   Approve = "all"
)

var approveJSON = map[Approve]string{ApproveNone: `false`, ApproveReads: `"reads"`, ApproveAll: `true`}

// MarshalJSON implements json.Marshaler.
func (a Approve) MarshalJSON() ([]byte, error) { return json.RawMessage(approveJSON[a]), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (a *Approve) UnmarshalJSON(b []byte) error {
	for value, text := range approveJSON {
		if text == string(b) {
			*a = value
			return nil
		}
	}
	return fmt.Errorf(`approve is %s; use false, true or "reads"`, b)
}

// Users returns all users, by name.
func (db *DB) Users(ctx context.Context) ([]User, error) {
	return all(ctx, db, func(u *User) []any {
		return []any{&u.Name, &u.Role, &u.Password, &u.MaxRunning, &u.DailyTokens, asJSON{&u.Profile}}
	}, `SELECT name, role, password, max_running, daily_tokens, profile FROM users ORDER BY name`)
}

// AddUser adds a user and their own workspace, which has their name.
func (db *DB) AddUser(ctx context.Context, u User) error {
	return db.write(ctx, func(t *tx) error {
		err := t.change(nameTaken("user", u.Name), `INSERT INTO users (name, role, password, max_running, daily_tokens, profile)
			VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`, u.Name, u.Role, u.Password, u.MaxRunning, u.DailyTokens, asJSON{u.Profile})
		if err != nil {
			return err
		}
		return t.addWorkspace(Workspace{Name: u.Name, Owner: u.Name})
	})
}

// UpdateUser replaces a user's record. A new password ends their links and all their sessions but keep.
func (db *DB) UpdateUser(ctx context.Context, u User, keep string) error {
	return db.write(ctx, func(t *tx) error {
		if u.Role != Admin {
			if err := t.keepAnAdmin(ctx, u.Name); err != nil {
				return err
			}
		}
		err := t.exec(`DELETE FROM tokens WHERE kind <> 'token' AND hash <> ?
			AND owner IN (SELECT name FROM users WHERE name = ? AND password <> ?)`, keep, u.Name, u.Password)
		if err != nil {
			return err
		}
		return t.change(Missing("user", u.Name), `UPDATE users SET role = ?, password = ?, max_running = ?, daily_tokens = ?, profile = ?
			WHERE name = ?`, u.Role, u.Password, u.MaxRunning, u.DailyTokens, asJSON{u.Profile}, u.Name)
	})
}

// DeleteUser removes a user and all that names them, so that a later user of that name inherits nothing.
func (db *DB) DeleteUser(ctx context.Context, name string) error {
	return db.write(ctx, func(t *tx) error {
		if err := t.keepAnAdmin(ctx, name); err != nil {
			return err
		}
		if err := t.change(Missing("user", name), `DELETE FROM users WHERE name = ?`, name); err != nil {
			return err
		}
		tokens := "token:" + name + "/"
		if err := t.exec(`DELETE FROM rules WHERE substr(subject, 1, ?) = ?`, len(tokens), tokens); err != nil {
			return err
		}
		if err := t.forgetSubject("user:" + name); err != nil {
			return err
		}
		return t.deleteWorkspace(name)
	})
}

func (t *tx) keepAnAdmin(ctx context.Context, without string) error {
	admins, err := all(ctx, t, column[string], `SELECT name FROM users WHERE role = 'admin' LIMIT 2`)
	if len(admins) == 1 && admins[0] == without {
		return LastAdmin(without)
	}
	return err
}

// LastAdmin is the refusal to remove or demote the only admin.
func LastAdmin(name string) error {
	return fmt.Errorf("%w: %s is the last admin; make another user an admin first", ErrConflict, name)
}

// Missing is ErrNotFound for a named thing.
func Missing(kind, name string) error { return fmt.Errorf("%s %q: %w", kind, name, ErrNotFound) }

func nameTaken(kind, name string) error {
	return fmt.Errorf("%w: there is already a %s named %q; choose another name", ErrConflict, kind, name)
}
