package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Writers take turns, as on SQLite. So what a write has read stays true until it commits, and
// positions rise in the order of commits: no follower can pass one that is still to come.
const beginWrite = `BEGIN; SELECT pg_advisory_xact_lock(` + writeLock + `)`

const lockNotAvailable = "55P03"

// connect gives the writer a connection that holds the lock of its role, so it never writes without.
func (pg *postgres) connect(ctx context.Context, t *tx) error {
	pg.disconnect(t)
	conn, err := pg.pool.Conn(ctx)
	if err != nil {
		return err
	}
	if t.conn = conn; pg.role == Guest {
		return nil
	}
	lock := map[Role]string{Alone: "pg_advisory_lock", Shared: "pg_advisory_lock_shared"}[pg.role]
	// The wait lets the server notice that a process has just died.
	if _, err = conn.ExecContext(ctx, `SET LOCAL lock_timeout = '2s'; SELECT `+lock+`(`+roleLock+`)`); err != nil {
		pg.disconnect(t)
	}
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok && cause.Code == lockNotAvailable {
		return errors.New("another Errand is using it; to run several, give every one of them --temporal")
	}
	return err
}

// disconnect leaves the writer with a connection on which every call fails.
func (pg *postgres) disconnect(t *tx) {
	if t.conn != nil {
		_ = t.conn.Raw(func(any) error { return driver.ErrBadConn }) // keeps it, and its locks, out of the pool
		clear(t.statements)
	}
}

func (pg *postgres) leave(t *tx) {
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	_, _ = t.conn.ExecContext(ctx, `DELETE FROM receipts WHERE node = $1`, pg.node) // a crash leaves one too
	pg.disconnect(t)
}

func (pg *postgres) begin(t *tx) error {
	ctx := context.Background()
	pg.news = pg.news[:0]
	_, err := t.conn.ExecContext(ctx, beginWrite)
	if err != nil {
		if err = pg.connect(ctx, t); err == nil {
			_, err = t.conn.ExecContext(ctx, beginWrite)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write to the database: %w", err)
	}
	return nil
}

// commit announces the transaction and commits it in one round trip.
func (pg *postgres) commit(t *tx) error {
	pg.batches++
	var batch pgx.Batch
	batch.Queue(`INSERT INTO receipts VALUES ($1, $2) ON CONFLICT (node) DO UPDATE SET batch = excluded.batch`, pg.node, pg.batches)
	if len(pg.news) > 0 {
		batch.Queue(`SELECT pg_notify('`+channel+`', message) FROM unnest($1::text[]) AS message`, pg.news)
	}
	batch.Queue(`COMMIT`)
	err := t.conn.Raw(func(raw any) error {
		conn := raw.(pgConn)
		if err := conn.Conn.Conn().SendBatch(context.Background(), &batch).Close(); err != nil {
			return conn.retryIfLost(err)
		}
		return nil
	})
	if err == nil || pg.committed(t) {
		return nil
	}
	return fmt.Errorf("cannot write to the database: %w", err)
}

// committed finds out whether a commit whose reply was lost took place, for as long as that takes.
// A caller that was wrongly told no would never make the calls whose start it has journalled.
func (pg *postgres) committed(t *tx) bool {
	for {
		var batch int64
		pg.disconnect(t)
		err := pg.begin(t) // gets the lock once the old transaction has ended, one way or the other
		if err == nil {
			err = t.conn.QueryRowContext(pg.life, `SELECT batch FROM receipts WHERE node = $1`, pg.node).Scan(&batch)
			_ = t.exec("ROLLBACK") // the next begin deals with a lost connection
		}
		if err == nil || errors.Is(err, sql.ErrNoRows) || !pg.pause() {
			return batch == pg.batches
		}
	}
}

// tellNodes has the commit wake the followers on other nodes.
func (t *tx) tellNodes(task, owner string) {
	if t.pg != nil {
		t.pg.news = append(t.pg.news, commitSubject+" "+t.pg.node+" "+task+" "+escapeText(owner))
	}
}
