package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync"
)

// maxBatch bounds how long the first write of a batch waits for the rest.
const maxBatch = 256

// crowd is how many writes in one commit, or followers of one task, make the server busy.
const crowd = 8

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

func startWriter(ctx context.Context, pool *sql.DB, pg *postgres) (_ *writer, err error) {
	w := &writer{
		tx:    tx{statements: map[string]*sql.Stmt{}, pg: pg},
		queue: make(chan *job, maxBatch), stopped: make(chan struct{}),
	}
	if pg != nil {
		err = pg.connect(ctx, &w.tx)
	} else {
		w.tx.conn, err = pool.Conn(ctx)
	}
	if err != nil {
		return nil, err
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
				if len(batch) > 1 {
					err = w.commit(&[]*job{j}, false)
				}
				j.err = cmp.Or(err, j.err) // a job that only refuses leaves a commit that succeeds
			}
		}
		w.tx.crowded = len(batch) >= crowd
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
	err := t.begin()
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
		err = t.commit()
	}
	if err != nil {
		_ = t.exec("ROLLBACK") // fails only if it has already been rolled back, as on a full disk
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
	if w.tx.pg != nil {
		w.tx.pg.leave(&w.tx)
		return nil
	}
	return errors.Join(w.tx.closeStatements(), w.tx.conn.Close())
}
