package store

import "context"

// SaveFileRead notes the content that a task saw at a path.
func (db *DB) SaveFileRead(ctx context.Context, task, path, hash string) error {
	return db.exec(ctx, `INSERT INTO file_reads (task, path, hash) VALUES (?, ?, ?)
		ON CONFLICT (task, path) DO UPDATE SET hash = excluded.hash`, task, path, hash)
}

// FileRead returns the hash of what a task believes to be at a path, or ErrNotFound if it never read it.
func (db *DB) FileRead(ctx context.Context, task, path string) (string, error) {
	return one(ctx, db, column[string], `SELECT hash FROM file_reads WHERE task = ? AND path = ?`, task, path)
}

// SeenFile is what a task believes to be at a path.
type SeenFile struct{ Path, Hash string }

// FileReads returns a SeenFile for each file that a task has read.
func (db *DB) FileReads(ctx context.Context, task string) ([]SeenFile, error) {
	return all(ctx, db, func(r *SeenFile) []any { return []any{&r.Path, &r.Hash} }, `SELECT path, hash FROM file_reads WHERE task = ?`, task)
}
