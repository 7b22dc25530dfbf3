// Package store holds all SQL: the journal, and what users and tools keep.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	_ "modernc.org/sqlite" // the driver
)

// Errors that callers tell apart. They are wrapped with the name of the thing.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
)

// File is the database's name in the data folder.
const File = "errand.db"

const maxReaders = 8

// DB is the database: one writer and a pool of readers.
type DB struct {
	pool       *sql.DB
	statements sync.Map // query → *sql.Stmt on the pool
	writer     *writer
	hub        hub
	wordSets   wordSets
	pg         *postgres // nil on SQLite
}

// Open opens or creates the SQLite database in a data folder and migrates it.
func Open(ctx context.Context, dir string) (*DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	path, err := filepath.Abs(filepath.Join(dir, File))
	if err != nil {
		return nil, err
	}
	// secure_delete makes erasing a task erase its bytes. journal_size_limit shrinks the WAL after a large value.
	pragmas := url.Values{"_pragma": {
		"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)",
		"secure_delete(ON)", "journal_size_limit(16777216)",
	}}
	pool, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+pragmas.Encode())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(maxReaders + 1)
	pool.SetMaxIdleConns(maxReaders + 1)
	db := &DB{pool: pool, hub: hub{cursors: map[topic][]*Cursor{}}}
	if err = migrate(ctx, pool, sqliteSchema); err == nil {
		db.writer, err = startWriter(ctx, pool, nil)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), pool.Close())
	}
	return db, nil
}

// Existing returns the path of the SQLite database in a data folder. If there is none, the error names the work that needed it.
func Existing(dir, work string) (string, error) {
	path := filepath.Join(dir, File)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("there is no database to %s (%w); --data names the data folder", work, err)
	}
	return path, nil
}

// Close finishes the queued writes and closes the database.
func (db *DB) Close() error {
	if db.pg != nil {
		db.pg.stop()
	}
	return errors.Join(db.writer.close(), db.pool.Close())
}

// Scrub empties the write-ahead log, which still holds the old pages of whatever was erased. PostgreSQL has no such command.
func (db *DB) Scrub(ctx context.Context) error {
	if db.pg != nil {
		return nil
	}
	_, err := db.pool.ExecContext(context.WithoutCancel(ctx), `PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}

// Compact writes a SQLite database anew, and holds up all writes for as long. Erasing overwrites a row where it stands,
// but not the stray copies that SQLite leaves as it moves rows between pages, nor the words that divide an index's pages.
func (db *DB) Compact(ctx context.Context) error {
	if err := db.indexTasks(ctx, ""); err != nil {
		return err
	}
	_, err := db.pool.ExecContext(ctx, `INSERT INTO task_words (task_words) VALUES ('rebuild');
		INSERT INTO memory_index (memory_index) VALUES ('rebuild'); VACUUM`)
	return errors.Join(err, db.Scrub(ctx))
}

func (db *DB) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := db.statements.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := db.pool.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if first, raced := db.statements.LoadOrStore(query, stmt); raced {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}
