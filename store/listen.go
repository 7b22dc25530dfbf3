package store

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// A message on the channel is a subject, a sender and a text, with spaces between them.
const (
	channel = "errand"

	commitSubject   = "commit"
	revisedSubject  = "revised"
	followedSubject = "followed"
	yesSubject      = "yes"
)

const (
	// quietLimit is how long the listener trusts a connection on which nothing comes.
	quietLimit = 5 * time.Second
	// askWait is how long a node has to say yes.
	askWait = 2 * time.Second
	// asks is how often a question is sent in that time: after a restart of PostgreSQL, a node may not be listening yet.
	asks = 4
)

type messages struct {
	handlers sync.Map // subject → func(text string) bool
	asked    sync.Map // sender → chan struct{}
}

// Handle has this node hear the messages on a subject, its own too, and answer them if they are questions.
// handle must be quick. A message is lost on a node that is cut off. It needs PostgreSQL.
func (db *DB) Handle(subject string, handle func(text string) (yes bool)) {
	db.pg.handlers.Store(subject, handle)
}

// Announce sends a message to all nodes.
func (db *DB) Announce(ctx context.Context, subject, text string) error {
	return db.send(ctx, subject, db.pg.node, text)
}

// Ask reports whether any node says yes to a message. A no takes seconds, and may only mean that the node is slow.
func (db *DB) Ask(ctx context.Context, subject, text string) (bool, error) {
	sender, yes := rand.Text(), make(chan struct{})
	db.pg.asked.Store(sender, yes)
	defer db.pg.asked.Delete(sender)
	for range asks {
		if err := db.send(ctx, subject, sender, text); err != nil {
			return false, err
		}
		select {
		case <-yes:
			return true, nil
		case <-time.After(askWait / asks):
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	return false, nil
}

func (db *DB) send(ctx context.Context, subject, sender, text string) error {
	_, err := all(ctx, db, column[any], notify, subject+" "+sender+" "+text)
	return err
}

const notify = `SELECT pg_notify('` + channel + `', $1)`

func (db *DB) startListener(ctx context.Context) error {
	pg := db.pg
	conn, err := pg.subscribe(ctx)
	if err != nil {
		return err
	}
	db.Handle(followedSubject, func(text string) bool {
		task, owner, _ := strings.Cut(text, " ")
		return db.Followed(task, owner)
	})
	pg.revision.stale = make(chan struct{}, 1)
	pg.tasks.Go(db.keepFresh)
	pg.tasks.Go(func() {
		for {
			err := db.listen(conn)
			_ = conn.Close(pg.life)
			if pg.life.Err() == nil {
				slog.Warn("the connection to the database was lost; trying until it is back", "error", err)
			}
			for ; err != nil; conn, err = pg.subscribe(pg.life) {
				if !pg.pause() {
					return
				}
			}
			db.hub.wakeAll()
			pg.revision.doubt()
		}
	})
	return nil
}

func (pg *postgres) subscribe(ctx context.Context) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, pg.config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, `LISTEN `+channel); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// listen serves messages until the connection fails.
func (db *DB) listen(conn *pgx.Conn) (err error) {
	within := func(work func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(db.pg.life, quietLimit)
		defer cancel()
		return work(ctx)
	}
	for err == nil {
		reply := ""
		err = within(func(ctx context.Context) error {
			message, err := conn.WaitForNotification(ctx)
			if err == nil {
				reply = db.hear(message.Payload)
			}
			return err
		})
		if errors.Is(err, context.DeadlineExceeded) {
			err = within(conn.Ping)
		} else if reply != "" {
			err = within(func(ctx context.Context) error {
				_, err := conn.Exec(ctx, notify, reply)
				return err
			})
		}
	}
	return err
}

func (db *DB) hear(message string) (reply string) {
	subject, rest, _ := strings.Cut(unescapeText(message), " ")
	sender, text, _ := strings.Cut(rest, " ")
	switch subject {
	case commitSubject:
		if task, owner, _ := strings.Cut(text, " "); sender != db.pg.node {
			db.hub.publish(task, owner, nil)
		}
	case revisedSubject:
		db.pg.revision.doubt()
	case yesSubject:
		if yes, ok := db.pg.asked.LoadAndDelete(sender); ok {
			close(yes.(chan struct{}))
		}
	default:
		if handle, ok := db.pg.handlers.Load(subject); ok && handle.(func(string) bool)(text) {
			return yesSubject + " " + sender
		}
	}
	return ""
}
