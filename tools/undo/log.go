// Package undo records what tasks change, and puts it back.
package undo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"errand/store"
	"errand/tools"
)

// Image is the state of a resource. The zero Image means that there is none.
type Image = store.Image

// Log keeps before- and after-images: their records in the database, their content in the data folder.
type Log struct {
	// MaxAge and MaxBytes bound what Sweep keeps.
	MaxAge   time.Duration
	MaxBytes int64
	// Recover records what commands cut short by a crash did in a folder. Package snapshot sets it.
	Recover func(ctx context.Context, dir string) error

	db    *store.DB
	dir   string
	kinds map[string]Kind
}

// Defaults of a Log.
const (
	DefaultMaxAge   = 30 * 24 * time.Hour
	DefaultMaxBytes = 10 << 30
)

// New returns the log in a data folder.
func New(db *store.DB, dataDir string) (*Log, error) {
	l := &Log{
		MaxAge: DefaultMaxAge, MaxBytes: DefaultMaxBytes, Recover: func(context.Context, string) error { return nil },
		db: db, dir: filepath.Join(dataDir, "snapshots"), kinds: map[string]Kind{},
	}
	return l, errors.Join(os.MkdirAll(l.blob(""), 0o700), os.MkdirAll(filepath.Join(l.dir, "locks"), 0o700))
}

// Lock returns a named lock, not yet taken. It is a file's, so all nodes share it and a crash frees it.
func (l *Log) Lock(name string) *flock.Flock {
	return flock.New(filepath.Join(l.dir, "locks", digest([]byte(name))[:32]))
}

// Hold runs fn while no content is collected. Content must be saved and recorded within one Hold.
func (l *Log) Hold(ctx context.Context, fn func() error) error {
	lock := l.Lock("content")
	return locked(ctx, lock, lock.TryRLockContext, fn)
}

// Exclusively runs fn under a named lock.
func (l *Log) Exclusively(ctx context.Context, name string, fn func() error) error {
	lock := l.Lock(name)
	return locked(ctx, lock, lock.TryLockContext, fn)
}

func locked(ctx context.Context, lock *flock.Flock, take func(context.Context, time.Duration) (bool, error), fn func() error) error {
	if _, err := take(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return fn()
}

const raced = "something else changed it while the task ran"

// Record saves changes, of which it reads all but Before. It notes where another hand
// changed a resource between two of the task's writes, as undo would drop that work too.
func (l *Log) Record(ctx context.Context, env *tools.Env, changes []store.Change) error {
	for i := range changes {
		c := &changes[i]
		last, err := l.db.ChangeOf(ctx, env.Task, c.Kind, c.Resource)
		switch {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return err
		case last.After == c.Prior, last.Pending && last.Prior == c.Prior:
		case c.Doubt == "" && !l.copyOf(c.Prior, last.After):
			c.Doubt = raced
		}
	}
	return l.save(ctx, env, changes)
}

// ByHand notes a write that belongs to no task, so that a command that is running does not pass it off as its own.
func (l *Log) ByHand(ctx context.Context, user, dir, name string) error {
	if running, err := l.db.SnapshotsSince(ctx, dir, time.Now()); len(running) == 0 {
		return err
	}
	env := &tools.Env{Task: "by hand " + digest([]byte(user+"\n"+dir)), User: user, Dir: dir}
	return l.save(ctx, env, []store.Change{{Kind: store.FileKind, Resource: name}})
}

func (l *Log) save(ctx context.Context, env *tools.Env, changes []store.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return l.db.SaveChanges(ctx, store.ChangeSet{Task: env.Task, Owner: env.User, Dir: env.Dir, Updated: time.Now()}, changes)
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
