package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxMail is how far a follower may lag in memory, in bytes. Past it, it reads from the database.
	maxMail = 256 << 10
	// A page bounds one read of the database, and so how long it can hold up a checkpoint.
	pageEntries   = 64
	pagePositions = 10_000
	// On a crowded server, waking a follower for each step costs more than the step, so steps gather for this long.
	gatherFor = 15 * time.Millisecond
)

// Cursor follows the journal of one task, or of all of one owner's. It holds no transaction between reads.
type Cursor struct {
	// Unattended says that no person is behind it, so that Followed does not count it.
	Unattended atomic.Bool

	db    *DB
	topic topic
	n     int64 // the task's number, once known
	after int64 // the seq, or for an owner the position, up to which all has been read
	early bool  // the task may not be there yet
	wake  chan struct{}

	mu     sync.Mutex
	mail   []*Entry // what was committed since the last read, unless behind
	size   int
	behind bool
	// timer wakes the follower for what has been gathering.
	timer     *time.Timer
	gathering bool
}

type topic struct{ task, owner string }

// hub hands each commit to the cursors that follow it. It never waits for one.
type hub struct {
	mu      sync.RWMutex
	cursors map[topic][]*Cursor
}

// FollowTask returns a cursor past a task's event seq. Close it after use.
func (db *DB) FollowTask(id string, seq int) *Cursor {
	return db.follow(topic{task: id}, int64(seq), true)
}

// FollowNewTask returns a cursor at the start of a task that is about to be made.
func (db *DB) FollowNewTask(id string) *Cursor { return db.follow(topic{task: id}, 0, false) }

// FollowOwner returns a cursor past a position, for all of an owner's tasks.
func (db *DB) FollowOwner(owner string, pos int64) *Cursor {
	return db.follow(topic{owner: owner}, pos, true)
}

// Position is that of the latest commit.
func (db *DB) Position(ctx context.Context) (int64, error) {
	return one(ctx, db, column[int64], `SELECT coalesce(max(pos), 0) FROM journal`)
}

// Followed reports whether anyone on this node follows the task, or all of its owner's.
func (db *DB) Followed(task, owner string) bool {
	db.hub.mu.RLock()
	defer db.hub.mu.RUnlock()
	attended := func(c *Cursor) bool { return !c.Unattended.Load() }
	return slices.ContainsFunc(db.hub.cursors[topic{task: task}], attended) || slices.ContainsFunc(db.hub.cursors[topic{owner: owner}], attended)
}

// FollowedAnywhere is Followed for all nodes. In a cluster a no takes seconds.
func (db *DB) FollowedAnywhere(ctx context.Context, task, owner string) bool {
	if here := db.Followed(task, owner); here || db.pg == nil || db.pg.role != Shared {
		return here
	}
	yes, _ := db.Ask(ctx, followedSubject, task+" "+owner) // without the database nobody can follow
	return yes
}

func (db *DB) follow(t topic, after int64, behind bool) *Cursor {
	c := &Cursor{db: db, topic: t, after: after, behind: behind, early: !behind, wake: make(chan struct{}, 1)}
	db.hub.mu.Lock()
	defer db.hub.mu.Unlock()
	db.hub.cursors[t] = append(db.hub.cursors[t], c)
	return c
}

// Close stops following.
func (c *Cursor) Close() {
	h := &c.db.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.cursors[c.topic] = slices.DeleteFunc(h.cursors[c.topic], func(other *Cursor) bool { return other == c }); len(h.cursors[c.topic]) == 0 {
		delete(h.cursors, c.topic)
	}
}

// publish hands a commit of this process to its followers.
func (db *DB) publish(task, owner string, e *Entry) {
	if db.pg != nil {
		e = nil // another node's commit may lie before it, so they must read the database
	}
	db.hub.publish(task, owner, e)
}

// wakeAll sends every follower to the database, after commits may have gone unannounced.
func (h *hub) wakeAll() {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, cursors := range h.cursors {
		for _, c := range cursors {
			c.deliver(nil, false)
		}
	}
}

func (h *hub) publish(task, owner string, e *Entry) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, t := range [...]topic{{task: task}, {owner: owner}} {
		cursors := h.cursors[t]
		gather := e != nil && e.unhurried && (e.crowded || len(cursors) >= crowd)
		for _, c := range cursors {
			c.deliver(e, gather)
		}
	}
}

func (c *Cursor) deliver(e *Entry, gather bool) {
	c.mu.Lock()
	if e == nil || c.behind || c.size+len(e.Events) > maxMail {
		c.mail, c.behind = nil, true
	} else {
		c.mail, c.size = append(c.mail, e), c.size+len(e.Events)
	}
	if !gather {
		c.signal()
	} else if !c.gathering {
		if c.gathering = true; c.timer == nil {
			c.timer = time.AfterFunc(gatherFor, c.signal)
		} else {
			c.timer.Reset(gatherFor)
		}
	}
	c.mu.Unlock()
}

func (c *Cursor) signal() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Wake is signalled when there may be more to read.
func (c *Cursor) Wake() <-chan struct{} { return c.wake }

// Read returns some of what lies past the cursor and moves it on. It returns nothing only if there is nothing.
// The first entry of a task's cursor may begin before the seq that was asked for. Entries must not be changed.
func (c *Cursor) Read(ctx context.Context) ([]*Entry, error) {
	for {
		// Mail is collected from here on, before the database is read, so no commit can fall between the two.
		c.mu.Lock()
		entries, behind := c.mail, c.behind
		if c.gathering {
			c.timer.Stop()
		}
		c.mail, c.size, c.behind, c.gathering = nil, 0, false, false
		c.mu.Unlock()
		if !behind {
			return c.pass(entries), nil
		}
		entries, more, err := c.page(ctx)
		if more || err != nil {
			c.mu.Lock()
			c.behind = true
			c.mu.Unlock()
		}
		if len(entries) > 0 || err != nil {
			return entries, err
		}
	}
}

// pass drops the entries that were read before, and moves the cursor past the rest.
func (c *Cursor) pass(entries []*Entry) []*Entry {
	end := func(e *Entry) int64 {
		if c.topic.task == "" {
			return e.Pos
		}
		return int64(e.End())
	}
	for len(entries) > 0 && end(entries[0]) <= c.after {
		entries = entries[1:]
	}
	if len(entries) > 0 {
		c.after = end(entries[len(entries)-1])
	}
	return entries
}

func (c *Cursor) page(ctx context.Context) (entries []*Entry, more bool, err error) {
	fields := func(e **Entry) []any { *e = &Entry{}; return entryFields(*e) }
	if c.topic.task == "" {
		// An index by owner would slow every commit, and resuming is rare. So this scans, a bounded stretch at a time.
		last, err := c.db.Position(ctx)
		if err != nil {
			return nil, false, err
		}
		until := min(last, c.after+pagePositions)
		entries, err = all(ctx, c.db, fields, `SELECT pos, seq, events FROM journal WHERE pos > ? AND pos <= ? AND owner = ? ORDER BY pos LIMIT ?`,
			c.after, until, c.topic.owner, pageEntries)
		if entries = c.pass(entries); err == nil && len(entries) < pageEntries {
			c.after = until
		}
		return entries, c.after < last, err
	}
	if c.n == 0 {
		task, err := c.db.Task(ctx, c.topic.task)
		if c.early && errors.Is(err, ErrNotFound) {
			return nil, false, nil
		} else if err != nil {
			return nil, false, err
		}
		c.n = task.N
	}
	entries, err = all(ctx, c.db, fields, `SELECT pos, seq, events FROM journal WHERE task = ?
		AND seq >= (SELECT max(seq) FROM journal WHERE task = ? AND seq <= ?) ORDER BY seq LIMIT ?`, c.n, c.n, c.after+1, pageEntries)
	more = len(entries) == pageEntries
	return c.pass(entries), more, err
}
