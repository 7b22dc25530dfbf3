// Package store holds all SQL: the journal, and what users and tools keep.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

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
}

// Open opens or creates the database in a data folder and migrates it.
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
	if err = migrate(ctx, pool); err == nil {
		db.writer, err = startWriter(ctx, pool)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), pool.Close())
	}
	return db, nil
}

func migrate(ctx context.Context, pool *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, pool, files)
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil || current == known {
		return err
	}
	if current > known {
		return fmt.Errorf("a later release of Errand wrote it (format %d; this one reads up to %d): upgrade Errand", current, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close finishes the queued writes and closes the database.
func (db *DB) Close() error {
	return errors.Join(db.writer.close(), db.pool.Close())
}

// Scrub empties the write-ahead log, which still holds the old pages of whatever was erased.
func (db *DB) Scrub(ctx context.Context) error {
	_, err := db.pool.ExecContext(context.WithoutCancel(ctx), `PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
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
