package store

import (
	"context"
	"io/fs"
	"time"
)

// FileKind is the kind of a change to a path in a workspace.
const FileKind = "file"

// Image is the state of a resource. The zero Image means that there is none.
type Image struct {
	Mode fs.FileMode `json:"mode,omitempty"`
	Size int64       `json:"size,omitempty"`
	// Hash names the content, which is kept outside the database.
	Hash string `json:"hash,omitempty"`
}

// Exists reports whether there is a resource.
func (i Image) Exists() bool { return i != Image{} }

// ChangeSet stands for all that one task changed.
type ChangeSet struct {
	Task, Owner, Dir string
	Updated          time.Time
	Expired          bool
}

// Change is what one task did to one resource.
type Change struct {
	Kind, Resource string
	// Before is from before the task's first write, and Prior from before its latest.
	Before, Prior, After Image
	// Call is the key of the latest write. While that is Pending, After is only what it set out to do.
	Call    string
	Pending bool
	// Doubt says why some of the change may be another's work.
	Doubt string
}

func changeSetFields(s *ChangeSet) []any {
	return []any{&s.Task, &s.Owner, &s.Dir, millis{&s.Updated}, &s.Expired}
}

func changeFields(c *Change) []any {
	return []any{&c.Kind, &c.Resource, asJSON{&c.Before}, asJSON{&c.Prior}, asJSON{&c.After}, &c.Call, &c.Pending, &c.Doubt}
}

const (
	selectChangeSets = `SELECT task, owner, dir, updated, expired FROM change_sets `
	selectChanges    = `SELECT kind, resource, before_image, prior_image, after_image, call_key, pending, doubt FROM changes WHERE task = ? `
)

// ChangeSet returns ErrNotFound for a task that has changed nothing.
func (db *DB) ChangeSet(ctx context.Context, task string) (ChangeSet, error) {
	return one(ctx, db, changeSetFields, selectChangeSets+`WHERE task = ?`, task)
}

// LiveChangeSets returns the sets that have not expired, newest first.
func (db *DB) LiveChangeSets(ctx context.Context) ([]ChangeSet, error) {
	return all(ctx, db, changeSetFields, selectChangeSets+`WHERE NOT expired ORDER BY updated DESC`)
}

// Changes returns a task's changes by kind and resource.
func (db *DB) Changes(ctx context.Context, task string) ([]Change, error) {
	return all(ctx, db, changeFields, selectChanges+`ORDER BY kind, resource`, task)
}

// ChangesOfCall returns the changes whose latest write was the given call.
func (db *DB) ChangesOfCall(ctx context.Context, task, call string) ([]Change, error) {
	return all(ctx, db, changeFields, selectChanges+`AND call_key = ?`, task, call)
}

// ChangeOf returns a task's change to one resource, or ErrNotFound.
func (db *DB) ChangeOf(ctx context.Context, task, kind, resource string) (Change, error) {
	return one(ctx, db, changeFields, selectChanges+`AND kind = ? AND resource = ?`, task, kind, resource)
}

// ChangedByOthers returns the paths in a folder that other tasks have written since a time.
func (db *DB) ChangedByOthers(ctx context.Context, dir, task string, since time.Time) ([]string, error) {
	return all(ctx, db, column[string], `SELECT c.resource FROM change_sets s JOIN changes c ON c.task = s.task
		WHERE s.dir = ? AND s.task <> ? AND s.updated >= ? AND c.kind = ? AND (c.updated >= ? OR c.pending)`,
		dir, task, millis{&since}, FileKind, millis{&since})
}

// SaveChanges adds or updates changes. The first Before and the first Doubt of a resource are kept.
func (db *DB) SaveChanges(ctx context.Context, set ChangeSet, changes []Change) error {
	now := millis{&set.Updated}
	return db.write(ctx, func(t *tx) error {
		err := t.exec(`INSERT INTO change_sets (task, owner, dir, updated) VALUES (?, ?, ?, ?)
			ON CONFLICT (task) DO UPDATE SET updated = excluded.updated`, set.Task, set.Owner, set.Dir, now)
		for i := 0; err == nil && i < len(changes); i++ {
			c := changes[i]
			err = t.exec(`INSERT INTO changes (task, kind, resource, before_image, prior_image, after_image, call_key, pending, doubt, updated)
				VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (task, kind, resource) DO UPDATE SET
				prior_image = excluded.prior_image, after_image = excluded.after_image, call_key = excluded.call_key,
				pending = excluded.pending, updated = excluded.updated,
				doubt = CASE WHEN changes.doubt = '' THEN excluded.doubt ELSE changes.doubt END`,
				set.Task, c.Kind, c.Resource, asJSON{c.Prior}, asJSON{c.Prior}, asJSON{c.After}, c.Call, c.Pending, c.Doubt, now)
			if err == nil && c.Kind == FileKind && !c.Pending {
				// A task knows what it wrote itself, unless it wrote over something that it had not seen.
				err = t.exec(`UPDATE file_reads SET hash = ? WHERE task = ? AND path = ? AND (hash = ? OR ?)`,
					c.After.Hash, set.Task, c.Resource, c.Prior.Hash, !c.After.Exists())
			}
		}
		return err
	})
}

// ExpireChanges marks a task's changes as past undoing. They stay listed.
func (db *DB) ExpireChanges(ctx context.Context, task string) error {
	return db.exec(ctx, `UPDATE change_sets SET expired = TRUE WHERE task = ?`, task)
}

// ForgetChanges erases what is known of a task's reads and writes.
func (db *DB) ForgetChanges(ctx context.Context, task string) error {
	return db.write(ctx, func(t *tx) error {
		for _, table := range []string{"change_sets", "snapshots", "file_reads"} {
			if err := t.exec(`DELETE FROM `+table+` WHERE task = ?`, task); err != nil {
				return err
			}
		}
		return nil
	})
}
