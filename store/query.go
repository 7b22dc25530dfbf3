package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

// source is where a query runs: a *DB for committed rows, or a *tx inside a write.
// Statements are kept by their text, so a query must come from a small, fixed set.
type source interface {
	prepare(ctx context.Context, query string) (*sql.Stmt, error)
}

// all returns every row of a query. fields gives the places of a row's columns.
// Rows are read to the end at once, as an open read would keep the WAL from being reset.
func all[T any](ctx context.Context, from source, fields func(*T) []any, query string, args ...any) ([]T, error) {
	stmt, err := from.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	// Queries are short, and the driver would start a goroutine to watch each one's context.
	rows, err := stmt.QueryContext(context.WithoutCancel(ctx), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	list := []T{}
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		list = append(list, row)
	}
	return list, rows.Err()
}

// one returns the first row of a query, or ErrNotFound.
func one[T any](ctx context.Context, from source, fields func(*T) []any, query string, args ...any) (row T, err error) {
	list, err := all(ctx, from, fields, query, args...)
	if err != nil {
		return row, err
	}
	if len(list) == 0 {
		return row, ErrNotFound
	}
	return list[0], nil
}

// column is the fields function of a one-column query.
func column[T any](v *T) []any { return []any{v} }

// exec commits one statement.
func (db *DB) exec(ctx context.Context, query string, args ...any) error {
	return db.write(ctx, func(t *tx) error { return t.exec(query, args...) })
}

// change commits one statement, and returns none if it touched no row.
func (db *DB) change(ctx context.Context, none error, query string, args ...any) error {
	return db.write(ctx, func(t *tx) error { return t.change(none, query, args...) })
}

// millis stores a time as Unix milliseconds, and the zero time as 0.
type millis struct{ t *time.Time }

func (m millis) Value() (driver.Value, error) {
	if m.t.IsZero() {
		return int64(0), nil
	}
	return m.t.UnixMilli(), nil
}

func (m millis) Scan(src any) error {
	if n, _ := src.(int64); n != 0 {
		*m.t = time.UnixMilli(n).UTC()
	}
	return nil
}

// asJSON stores a value in a text column.
type asJSON struct{ v any }

func (j asJSON) Value() (driver.Value, error) {
	b, err := json.Marshal(j.v)
	return string(b), err
}

func (j asJSON) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", src)
	}
	return json.Unmarshal([]byte(text), j.v)
}
