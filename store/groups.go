package store

import "context"

// Membership puts user:NAME or group:NAME into group:NAME or workspace:NAME.
type Membership struct{ Parent, Member string }

// Memberships returns the members of all groups and workspaces.
func (db *DB) Memberships(ctx context.Context) ([]Membership, error) {
	return all(ctx, db, func(m *Membership) []any { return []any{&m.Parent, &m.Member} },
		`SELECT parent, member FROM members ORDER BY parent, member`)
}

// SetMembers replaces the members of group:NAME or workspace:NAME.
func (db *DB) SetMembers(ctx context.Context, parent string, members []string) error {
	return db.write(ctx, func(t *tx) error { return t.setMembers(parent, members) })
}

func (t *tx) setMembers(parent string, members []string) error {
	err := t.exec(`DELETE FROM members WHERE parent = ?`, parent)
	for i := 0; err == nil && i < len(members); i++ {
		err = t.exec(`INSERT INTO members (parent, member) VALUES (?, ?) ON CONFLICT DO NOTHING`, parent, members[i])
	}
	return err
}

// Groups returns the names of all groups.
func (db *DB) Groups(ctx context.Context) ([]string, error) {
	return all(ctx, db, column[string], `SELECT name FROM user_groups ORDER BY name`)
}

// AddGroup adds a group with its members.
func (db *DB) AddGroup(ctx context.Context, name string, members []string) error {
	return db.write(ctx, func(t *tx) error {
		if err := t.change(nameTaken("group", name), `INSERT INTO user_groups (name) VALUES (?) ON CONFLICT DO NOTHING`, name); err != nil {
			return err
		}
		return t.setMembers("group:"+name, members)
	})
}

// DeleteGroup removes a group, its memberships and its rules.
func (db *DB) DeleteGroup(ctx context.Context, name string) error {
	return db.write(ctx, func(t *tx) error {
		if err := t.change(Missing("group", name), `DELETE FROM user_groups WHERE name = ?`, name); err != nil {
			return err
		}
		return t.forgetSubject("group:" + name)
	})
}

func (t *tx) forgetSubject(subject string) error {
	if err := t.exec(`DELETE FROM members WHERE parent = ? OR member = ?`, subject, subject); err != nil {
		return err
	}
	return t.exec(`DELETE FROM rules WHERE subject = ?`, subject)
}
