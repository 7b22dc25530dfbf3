package store

import (
	"context"
	"errors"
	"fmt"
)

// RecordTool is the registry's ledger. It keeps a definition when first seen and returns its version.
// A version that is known with other content is an ErrConflict. Version zero asks for the version
// that this content already has, or else the next one.
func (db *DB) RecordTool(ctx context.Context, name string, version int, hash string, definition []byte) (int, error) {
	// Every start records every tool, so a known one must cost no commit.
	recorded, err := toolVersion(ctx, db, name, version, hash)
	if !errors.Is(err, ErrNotFound) {
		return recorded, err
	}
	err = db.write(ctx, func(t *tx) (err error) {
		if recorded, err = toolVersion(ctx, t, name, version, hash); !errors.Is(err, ErrNotFound) {
			return err
		}
		if recorded = version; version == 0 {
			recorded, err = one(ctx, t, column[int], `SELECT COALESCE(MAX(version), 0) + 1 FROM tool_versions WHERE name = ?`, name)
			if err != nil {
				return err
			}
		}
		taken := fmt.Errorf("%w: version %d of %s is recorded with another description, effect or schema; raise the tool's version",
			ErrConflict, recorded, name)
		return t.change(taken, `INSERT INTO tool_versions (name, version, hash, definition) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			name, recorded, hash, string(definition))
	})
	return recorded, err
}

func toolVersion(ctx context.Context, from source, name string, version int, hash string) (int, error) {
	return one(ctx, from, column[int],
		`SELECT version FROM tool_versions WHERE name = ? AND hash = ? AND CAST(? AS BIGINT) IN (0, version) ORDER BY version DESC LIMIT 1`,
		name, hash, version)
}
