package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Copied says how many rows of a table were copied.
type Copied struct {
	Table string
	Rows  int64
}

// CopyTo copies a SQLite database into an unused PostgreSQL one, whole or not at all.
func (db *DB) CopyTo(ctx context.Context, target *DB) (copied []Copied, err error) {
	from, err := db.pool.BeginTx(ctx, nil) // one snapshot
	if err != nil {
		return nil, err
	}
	defer from.Rollback() //nolint:errcheck // it only read
	// In the order in which they were made, which puts a table after those that it refers to.
	tables, err := all(ctx, db, column[string], `SELECT name FROM sqlite_schema JOIN pragma_table_list AS l USING (name)
		WHERE l.type = 'table' AND name NOT LIKE 'sqlite%' AND name <> 'goose_db_version' ORDER BY sqlite_schema.rowid`)
	if err != nil {
		return nil, err
	}
	conn, err := pgx.ConnectConfig(ctx, target.pg.config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	err = pgx.BeginFunc(ctx, conn, func(to pgx.Tx) error {
		if err := makeRoom(ctx, to, tables); err != nil {
			return err
		}
		for _, table := range tables {
			n, err := copyTable(ctx, from, to, table)
			if err != nil {
				return fmt.Errorf("copy the table %s: %w", table, err)
			}
			copied = append(copied, Copied{table, n})
		}
		// An erased task's number stays taken.
		_, err := to.Exec(ctx, `SELECT setval(pg_get_serial_sequence('tasks', 'n'), max(n)) FROM (SELECT n FROM tasks UNION ALL SELECT n FROM erased_tasks) AS taken`)
		if err != nil {
			return err
		}
		return copyIndexes(ctx, from, to)
	})
	return copied, err
}

// makeRoom clears what migrations and a start without users put in, such as the default rules.
func makeRoom(ctx context.Context, to pgx.Tx, tables []string) error {
	_, err := to.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_advisory_xact_lock(`+writeLock+`)`)
	if err != nil {
		return err
	}
	var used bool
	if err := to.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM users) OR EXISTS (SELECT 1 FROM tasks)`).Scan(&used); err != nil {
		return err
	} else if used {
		return errors.New("the PostgreSQL database already has users or tasks; copy into a new one, before any server starts on it")
	}
	_, err = to.Exec(ctx, `TRUNCATE `+strings.Join(tables, ", ")+` CASCADE`)
	return err
}

func copyTable(ctx context.Context, from *sql.Tx, to pgx.Tx, table string) (int64, error) {
	var columns, types []string
	var key *string
	err := to.QueryRow(ctx, `SELECT array_agg(attname::text ORDER BY attnum), array_agg(atttypid::regtype::text ORDER BY attnum),
		min(attname::text) FILTER (WHERE attidentity <> '') FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped`,
		table).Scan(&columns, &types, &key)
	if err != nil {
		return 0, err
	}
	rows, err := from.QueryContext(ctx, `SELECT `+strings.Join(columns, ", ")+` FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	n, err := to.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		return convertRow(rows, types)
	}))
	if err == nil && key != nil {
		_, err = to.Exec(ctx, `SELECT setval(pg_get_serial_sequence($1, $2), max(`+*key+`)) FROM `+table, table, *key)
	}
	return n, err
}

func convertRow(rows *sql.Rows, types []string) ([]any, error) {
	values, places := make([]any, len(types)), make([]any, len(types))
	for i := range values {
		places[i] = &values[i]
	}
	err := rows.Scan(places...)
	for i, value := range values {
		switch v := value.(type) {
		case string:
			if values[i] = escapeText(v); types[i] == "bytea" {
				values[i] = []byte(v)
			}
		case int64:
			if types[i] == "boolean" {
				values[i] = v != 0
			}
		}
	}
	return values, err
}

// copyIndexes fills the search indexes, which each database keeps in its own way.
func copyIndexes(ctx context.Context, from *sql.Tx, to pgx.Tx) error {
	rows, err := from.QueryContext(ctx, `SELECT rowid, tags, words FROM memory_index`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for insert := numbered(indexMemoryPostgres); rows.Next(); {
		var id int64
		var tags, words string
		if err := rows.Scan(&id, &tags, &words); err != nil {
			return err
		}
		if _, err := to.Exec(ctx, insert, id, tags, plainWords(words)); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	_, err = to.Exec(ctx, `UPDATE tasks SET unindexed = TRUE; ANALYZE`)
	return err
}
