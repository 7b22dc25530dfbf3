package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
)

// maxBatch bounds how long the first write of a batch waits for the rest.
const maxBatch = 256

var errClosed = errors.New("the database is closed")

// writer commits whatever has queued in one transaction, so many writes share one sync to disk.
type writer struct {
	tx      tx
	mu      sync.RWMutex // held for reading while a job is sent
	closed  bool
	queue   chan *job
	stopped chan struct{}
}

type job struct {
	run  func(*tx) error
	then []func()
	err  error
	done chan struct{}
}

// tx is the writer's open transaction.
type tx struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	job        *job
	changed    bool
}

func startWriter(ctx context.Context, pool *sql.DB) (*writer, error) {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	w := &writer{
		tx:    tx{conn: conn, statements: map[string]*sql.Stmt{}},
		queue: make(chan *job, maxBatch), stopped: make(chan struct{}),
	}
	go w.loop()
	return w, nil
}

// write runs fn in a transaction and returns after the commit. If fn fails, none of it is kept.
// fn may run more than once, and holds up all other writes, so it only runs statements.
func (db *DB) write(ctx context.Context, fn func(*tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w, j := db.writer, &job{run: fn, done: make(chan struct{})}
	w.mu.RLock()
	if w.closed {
		w.mu.RUnlock()
		return errClosed
	}
	w.queue <- j
	w.mu.RUnlock()
	// Not also on ctx: the caller must learn whether its write was committed.
	<-j.done
	return j.err
}

func (w *writer) loop() {
	defer close(w.stopped)
	for first := range w.queue {
		batch := []*job{first}
		if err := w.commit(&batch, true); err != nil {
			// Savepoints would slow every write. Failures are rare, so find the culprit by running each alone.
			for _, j := range batch {
				if j.err = err; len(batch) > 1 {
					j.err = w.commit(&[]*job{j}, false)
				}
			}
		}
		for _, j := range batch {
			if j.err == nil {
				for _, then := range j.then {
					then()
				}
			}
			close(j.done)
		}
	}
}

// commit runs a batch in one transaction. With grow, jobs that arrive meanwhile join it.
func (w *writer) commit(batch *[]*job, grow bool) error {
	t := &w.tx
	err := t.exec("BEGIN IMMEDIATE")
	for i := 0; err == nil && i < len(*batch); i++ {
		j := (*batch)[i]
		t.job, t.changed, j.then = j, false, nil
		// A job that refuses before it changes anything does not spoil the batch.
		if j.err = j.run(t); t.changed {
			err = j.err
		}
		if grow && len(*batch) < maxBatch && len(w.queue) > 0 {
			*batch = append(*batch, <-w.queue)
		}
	}
	if err == nil {
		err = t.exec("COMMIT")
	}
	if err != nil {
		_ = t.exec("ROLLBACK") // fails only if SQLite has already rolled back, as on a full disk
	}
	return err
}

func (w *writer) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	w.closed = true
	close(w.queue)
	<-w.stopped
	var errs []error
	for _, stmt := range w.tx.statements {
		errs = append(errs, stmt.Close())
	}
	return errors.Join(append(errs, w.tx.conn.Close())...)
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
	_, err := t.insert(none, query, args...)
	return err
}

// insert is change for a table with a numbered key, and returns the new row's.
func (t *tx) insert(none error, query string, args ...any) (int64, error) {
	changed := t.changed
	result, err := t.run(query, args)
	if err != nil {
		return 0, err
	}
	if n, err := result.RowsAffected(); err != nil || n == 0 {
		t.changed = changed || err != nil
		return 0, cmp.Or(err, none)
	}
	return result.LastInsertId()
}

// then runs fn after the commit, in commit order, before the writer goes on.
func (t *tx) then(fn func()) { t.job.then = append(t.job.then, fn) }
