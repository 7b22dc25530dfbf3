// Package snapshot records what a command changes in a workspace, so that it can be undone.
package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"errand/store"
	"errand/tools"
	"errand/tools/undo"
)

// Recorder compares a workspace before and after a command.
type Recorder struct {
	// MaxFiles and MaxBytes bound the workspaces whose commands can be undone.
	MaxFiles int
	MaxBytes int64

	db       *store.DB
	log      *undo.Log
	verdicts *lru.Cache[string, verdict]
}

// New returns a recorder that writes to log.
func New(db *store.DB, log *undo.Log) *Recorder {
	verdicts, _ := lru.New[string, verdict](256) // fails only for a size below one
	r := &Recorder{MaxFiles: 200_000, MaxBytes: 2 << 30, db: db, log: log, verdicts: verdicts}
	log.Recover = r.recover
	return r
}

// Wrap runs a command and records what it changed, also if it fails or is cancelled. When run returns, all of
// the command's processes must have ended. In a workspace that is Irreversible it runs only a call that expects no undo.
func (r *Recorder) Wrap(ctx context.Context, call *tools.Call, run func() error) error {
	if err := r.recover(ctx, call.Dir); err != nil {
		return err
	}
	time.Sleep(time.Millisecond) // records count in these, and a write that has just ended must not seem to overlap
	s := store.Snapshot{ID: rand.Text(), Task: call.Task, Owner: call.User, Dir: call.Dir, Started: time.Now()}
	// An open snapshot whose lock is free was cut short by a crash.
	alive := r.log.Lock(s.ID)
	if err := alive.Lock(); err != nil {
		return err
	}
	defer func() { _, _ = alive.Close(), os.Remove(alive.Path()) }()

	before, err := r.begin(ctx, &s)
	if large, ok := errors.AsType[tooLarge](err); ok {
		r.verdicts.Add(call.Dir, verdict{large.Error(), time.Now()})
		if call.Undoable {
			// It has grown since the last verdict. The next attempt is assessed anew, and so stops to ask.
			return tools.NeverBegan(fmt.Errorf("the command was not run, as it could not be undone: %w", large))
		}
		call.Print(fmt.Sprintf("This step cannot be undone: %v.\n", large))
		return r.unrecorded(ctx, call, run)
	} else if err != nil {
		return fmt.Errorf("the command was not run, as the workspace could not be saved for undo: %w", err)
	}
	failure := run()
	if err := r.end(context.WithoutCancel(ctx), s, before, ""); err != nil {
		// The command's own result must stand. The snapshot stays open, so undo compares again.
		call.Print(fmt.Sprintf("Could not record what this step changed: %v.\n", err))
	}
	return failure
}

// unrecorded runs a command with no snapshot. It still follows the files that the task has read,
// or file_write would take the command's changes for someone else's.
func (r *Recorder) unrecorded(ctx context.Context, call *tools.Call, run func() error) error {
	reads, err := r.db.FileReads(ctx, call.Task)
	if err != nil {
		return err
	}
	folder, err := r.log.Folder(call.Dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	changed := func(read store.SeenFile) (string, bool) {
		now, err := folder.Look(ctx, read.Path, undo.Image{})
		return now.Hash, err == nil && now.Hash != read.Hash
	}
	reads = slices.DeleteFunc(reads, func(read store.SeenFile) bool { _, stale := changed(read); return stale })
	failure := run()
	for _, read := range reads {
		if hash, ok := changed(read); ok {
			_ = r.db.SaveFileRead(ctx, call.Task, read.Path, hash) // at worst, the task must read the file again
		}
	}
	return failure
}

func (r *Recorder) begin(ctx context.Context, s *store.Snapshot) (tree undo.Tree, err error) {
	err = r.log.Hold(ctx, func() error {
		var known undo.Tree
		if last, err := r.db.LatestSnapshot(ctx, s.Dir); err == nil {
			if known, err = r.log.Tree(last.Tree); err == nil { // it only saves reading every file again
				s.Tree = last.Tree
			}
		}
		if tree, err = r.scan(ctx, s.Dir, known, true); err != nil {
			return err
		}
		return r.save(ctx, s, known, tree)
	})
	return tree, err
}

func (r *Recorder) end(ctx context.Context, s store.Snapshot, before undo.Tree, doubt string) error {
	return r.log.Hold(ctx, func() error {
		after, err := r.scan(ctx, s.Dir, before, false)
		if err != nil {
			return err
		}
		if changes := compare(before, after); len(changes) > 0 {
			if err := r.attribute(ctx, s, changes, doubt); err != nil {
				return err
			}
			if err := r.log.Record(ctx, &tools.Env{Task: s.Task, User: s.Owner, Dir: s.Dir}, changes); err != nil {
				return err
			}
		}
		s.Ended = time.Now()
		return r.save(ctx, &s, before, after)
	})
}

// save commits a snapshot whose tree has gone from old to tree.
func (r *Recorder) save(ctx context.Context, s *store.Snapshot, old, tree undo.Tree) (err error) {
	if s.Tree == "" || !slices.Equal(old, tree) {
		if s.Tree, err = r.log.PutTree(ctx, tree); err != nil {
			return err
		}
	}
	return r.db.SaveSnapshot(ctx, *s)
}

// attribute casts doubt on the changes that another task, or a person through the API, may have made.
func (r *Recorder) attribute(ctx context.Context, s store.Snapshot, changes []store.Change, doubt string) error {
	const shared = "something else was writing at the same time"
	others, err := r.db.SnapshotsSince(ctx, s.Dir, s.Started)
	if err != nil {
		return err
	}
	if doubt == "" && slices.ContainsFunc(others, func(o store.Snapshot) bool { return o.Task != s.Task }) {
		doubt = shared
	}
	written, err := r.db.ChangedByOthers(ctx, s.Dir, s.Task, s.Started)
	slices.Sort(written)
	for i := range changes {
		changes[i].Doubt = doubt
		if _, found := slices.BinarySearch(written, changes[i].Resource); found {
			changes[i].Doubt = shared
		}
	}
	return err
}
