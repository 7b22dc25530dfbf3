package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Role says who else may run tasks on a PostgreSQL database.
type Role int

// The roles.
const (
	Guest  Role = iota // runs no tasks
	Alone              // runs them all, and takes any that are under way for its own from before a crash
	Shared             // is a node of a cluster
)

// The keys of advisory locks.
const (
	writeLock   = "7301"
	roleLock    = "7302"
	migrateLock = "7303"
)

const connectTimeout = 5 * time.Second

// postgres is what a database that other processes share needs beyond the queries.
type postgres struct {
	config *pgx.ConnConfig
	pool   *sql.DB
	role   Role
	node   string // names this process
	life   context.Context
	end    context.CancelFunc
	tasks  sync.WaitGroup

	batches int64    // the writer's
	news    []string // what the writer's open transaction will announce
	messages
	revision revision
}

// OpenPostgres connects to a PostgreSQL database and migrates it. The PG* variables fill in what the URL leaves out.
func OpenPostgres(ctx context.Context, url string, role Role) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The cause would quote the URL, and hides a password only where it can tell which part that is.
		return nil, errors.New("the database's URL cannot be used: write it as postgres://USER@HOST:5432/NAME?sslmode=verify-full, " +
			"percent-encode a password, and check the files that it names")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	for name, value := range map[string]string{
		"application_name": "errand",
		// A node that freezes or is cut off must lose its locks, or nobody could write again.
		"idle_in_transaction_session_timeout": "5s", "tcp_keepalives_idle": "10", "tcp_keepalives_interval": "5", "tcp_keepalives_count": "3",
	} {
		config.RuntimeParams[name] = cmp.Or(config.RuntimeParams[name], value)
	}
	// A writer must see what was committed while it waited for the lock.
	config.RuntimeParams["default_transaction_isolation"] = "read committed"

	pool := sql.OpenDB(pgConnector{stdlib.GetConnector(*config)})
	pool.SetMaxOpenConns(maxReaders + 1)
	pool.SetMaxIdleConns(maxReaders + 1)
	pg := &postgres{config: config, pool: pool, role: role, node: rand.Text()}
	pg.life, pg.end = context.WithCancel(context.Background())
	db := &DB{pool: pool, pg: pg, hub: hub{cursors: map[topic][]*Cursor{}}}
	if err = pg.migrate(ctx); err == nil {
		err = db.startListener(ctx)
	}
	if err == nil {
		db.writer, err = startWriter(ctx, pool, pg)
	}
	if err != nil {
		pg.stop()
		return nil, errors.Join(fmt.Errorf("open the database %s on %s: %w", config.Database, config.Host, err), pool.Close())
	}
	return db, nil
}

// migrate holds a lock, as the nodes of a cluster start together.
func (pg *postgres) migrate(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, pg.config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(`+migrateLock+`)`); err != nil {
		return err
	}
	return migrate(ctx, pg.pool, postgresSchema)
}

func (pg *postgres) stop() {
	pg.end()
	pg.tasks.Wait()
}

// pause waits before another try at the server, and reports whether there should be one.
func (pg *postgres) pause() bool {
	select {
	case <-time.After(200 * time.Millisecond):
		return true
	case <-pg.life.Done():
		return false
	}
}

// Installation names a PostgreSQL database among others that use the same services.
func (db *DB) Installation(ctx context.Context) (string, error) {
	return one(ctx, db, column[string], `SELECT id FROM installation`)
}
