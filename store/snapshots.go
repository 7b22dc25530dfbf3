package store

import (
	"context"
	"time"
)

// Snapshot is a folder's state around one command. Until it has Ended, Tree is from before the command; then, from after.
type Snapshot struct {
	ID, Task, Owner, Dir, Tree string
	Started, Ended             time.Time
}

func snapshotFields(s *Snapshot) []any {
	return []any{&s.ID, &s.Task, &s.Owner, &s.Dir, &s.Tree, millis{&s.Started}, millis{&s.Ended}}
}

const selectSnapshots = `SELECT id, task, owner, dir, tree, started, ended FROM snapshots `

// SaveSnapshot adds a snapshot, or ends it.
func (db *DB) SaveSnapshot(ctx context.Context, s Snapshot) error {
	return db.exec(ctx, `INSERT INTO snapshots (id, task, owner, dir, tree, started, ended) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET tree = excluded.tree, ended = excluded.ended`,
		s.ID, s.Task, s.Owner, s.Dir, s.Tree, millis{&s.Started}, millis{&s.Ended})
}

// LatestSnapshot returns the snapshot of a folder that ended last, or ErrNotFound.
func (db *DB) LatestSnapshot(ctx context.Context, dir string) (Snapshot, error) {
	return one(ctx, db, snapshotFields, selectSnapshots+`WHERE dir = ? ORDER BY ended DESC LIMIT 1`, dir)
}

// SnapshotsSince returns the snapshots of a folder that are open, or ended at or after a time.
func (db *DB) SnapshotsSince(ctx context.Context, dir string, since time.Time) ([]Snapshot, error) {
	return all(ctx, db, snapshotFields, selectSnapshots+`WHERE dir = ? AND (ended = 0 OR ended >= ?)`, dir, millis{&since})
}

// PruneSnapshots drops the snapshots that nothing needs, and returns the trees of the rest. It keeps those that
// are open, overlap an open one or are their folder's latest, unless they started before a time.
func (db *DB) PruneSnapshots(ctx context.Context, before time.Time) ([]string, error) {
	err := db.exec(ctx, `DELETE FROM snapshots WHERE started < ? OR (ended > 0
		AND EXISTS (SELECT 1 FROM snapshots o WHERE o.dir = snapshots.dir AND o.ended > snapshots.ended)
		AND NOT EXISTS (SELECT 1 FROM snapshots o WHERE o.dir = snapshots.dir AND o.ended = 0 AND o.started <= snapshots.ended))`,
		millis{&before})
	if err != nil {
		return nil, err
	}
	return all(ctx, db, column[string], `SELECT DISTINCT tree FROM snapshots`)
}
