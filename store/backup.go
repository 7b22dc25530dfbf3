package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"
)

// Backup copies the SQLite database in a data folder to a new file, as of one moment. A server may be writing to it.
// It does not migrate, so a newer program can back up before an upgrade.
func Backup(ctx context.Context, dir, to string) error {
	path, err := Existing(dir, "back up")
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?_pragma=busy_timeout(10000)")
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `VACUUM INTO ?`, to)
	return errors.Join(err, db.Close())
}
