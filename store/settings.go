package store

import "context"

// Setting decodes the named setting into v. It returns ErrNotFound if it was never set.
func (db *DB) Setting(ctx context.Context, name string, v any) error {
	_, err := one(ctx, db, func(*struct{}) []any { return []any{asJSON{v}} }, `SELECT value FROM settings WHERE name = ?`, name)
	return err
}

// SetSetting stores v, as JSON, under a name.
func (db *DB) SetSetting(ctx context.Context, name string, v any) error {
	return db.exec(ctx, `INSERT INTO settings (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, asJSON{v})
}
