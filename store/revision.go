package store

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
)

// revision keeps what a node holds in memory (accounts, rules, settings) in step with the database.
type revision struct {
	stale  chan struct{}
	loaded atomic.Int64
	mu     sync.Mutex
	reload func(context.Context) error
}

// OnRevision sets the function that reads accounts, rules and settings again when any node has changed them.
func (db *DB) OnRevision(reload func(context.Context) error) {
	if db.pg == nil {
		return
	}
	r := &db.pg.revision
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reload = reload
	r.doubt()
}

// Refresh returns once every change that was committed before it is in memory. The announcement of a change
// takes milliseconds, in which a revoked token or a deleted rule would still count.
func (db *DB) Refresh(ctx context.Context) error {
	if db.pg == nil {
		return nil
	}
	r := &db.pg.revision
	read := func() (int64, error) { return one(ctx, db, column[int64], `SELECT revision FROM installation`) }
	needed, err := read()
	if err != nil || needed <= r.loaded.Load() {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if needed <= r.loaded.Load() || r.reload == nil {
		return nil
	}
	// One reload also serves those who came while this one waited.
	if needed, err = read(); err == nil {
		err = r.reload(context.WithoutCancel(ctx))
	}
	if err == nil {
		r.loaded.Store(needed)
	}
	return err
}

func (r *revision) doubt() {
	select {
	case r.stale <- struct{}{}:
	default:
	}
}

// keepFresh serves what asks for no Refresh: an open stream whose token is revoked, or a call that meets a redirect.
func (db *DB) keepFresh() {
	for pg := db.pg; ; {
		select {
		case <-pg.life.Done():
			return
		case <-pg.revision.stale:
		}
		if err := db.Refresh(pg.life); err != nil && pg.pause() {
			slog.Error("accounts and rules cannot be read again", "error", err)
			pg.revision.doubt()
		}
	}
}
