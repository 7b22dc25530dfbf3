package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// tx is the writer's open transaction.
type tx struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	job        *job
	changed    bool
	crowded    bool      // many writes shared the last commit
	pg         *postgres // nil on SQLite
}

func (t *tx) begin() error {
	if t.pg != nil {
		return t.pg.begin(t)
	}
	return t.exec("BEGIN IMMEDIATE")
}

func (t *tx) commit() error {
	if t.pg != nil {
		return t.pg.commit(t)
	}
	return t.exec("COMMIT")
}

func (t *tx) closeStatements() (err error) {
	for _, stmt := range t.statements {
		err = errors.Join(err, stmt.Close())
	}
	clear(t.statements)
	return err
}

func (t *tx) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	// Any statement may write (INSERT … RETURNING is a query), so only plain reads are known not to.
	t.changed = t.changed || query[:6] != "SELECT"
	if stmt, ok := t.statements[query]; ok {
		return stmt, nil
	}
	stmt, err := t.conn.PrepareContext(context.WithoutCancel(ctx), query)
	if err == nil {
		t.statements[query] = stmt
	}
	return stmt, err
}

func (t *tx) run(query string, args []any) (sql.Result, error) {
	ctx := context.Background()
	stmt, err := t.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := stmt.ExecContext(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("cannot write to the database: %w", err)
	}
	return result, nil
}

func (t *tx) exec(query string, args ...any) error {
	_, err := t.run(query, args)
	return err
}

// change runs a statement, and returns none if it touched no row.
func (t *tx) change(none error, query string, args ...any) error {
	_, err := t.touch(none, query, args)
	return err
}

func (t *tx) touch(none error, query string, args []any) (sql.Result, error) {
	changed := t.changed
	result, err := t.run(query, args)
	if err != nil {
		return nil, err
	}
	if n, err := result.RowsAffected(); err != nil || n == 0 {
		t.changed = changed || err != nil
		return nil, cmp.Or(err, none)
	}
	return result, nil
}

// insert is change for a table whose key is a numbered column, and returns the new row's.
func (t *tx) insert(none error, key, query string, args ...any) (int64, error) {
	if t.pg != nil {
		changed := t.changed
		n, err := one(context.Background(), t, column[int64], query+" RETURNING "+key, args...)
		if errors.Is(err, ErrNotFound) {
			t.changed, err = changed, none
		}
		return n, err
	}
	result, err := t.touch(none, query, args) // RETURNING would cost SQLite a temporary table
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// then runs fn after the commit, in commit order, before the writer goes on.
func (t *tx) then(fn func()) { t.job.then = append(t.job.then, fn) }
