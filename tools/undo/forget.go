package undo

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"errand/store"
)

// Forget erases a deleted task's records, and the content that only it needed.
func (l *Log) Forget(ctx context.Context, task string) error {
	if kept, err := l.db.HasCopies(ctx, task); err != nil {
		return err
	} else if !kept {
		return l.db.ForgetChanges(ctx, task)
	}
	// The records go under the lock too, or two tasks erased at once could each leave what they share to the other.
	return l.Exclusively(ctx, "content", func() error {
		copies, err := l.db.UnsharedCopies(ctx, task)
		if err == nil {
			err = l.db.ForgetChanges(ctx, task)
		}
		if err != nil || len(copies) == 0 {
			return err
		}
		return l.discard(context.WithoutCancel(ctx), copies)
	})
}

// discard deletes those of the copies that no snapshot needs.
func (l *Log) discard(ctx context.Context, copies []store.Copy) error {
	trees, err := l.db.PruneSnapshots(ctx, time.Now().Add(-l.MaxAge))
	if err != nil {
		return err
	}
	named, err := l.namedBy(trees)
	if err != nil {
		return l.sweep(ctx) // which drops a damaged tree along with what it named
	}
	for _, c := range copies {
		if _, missing := os.Lstat(l.blob(c.Hash)); errors.Is(missing, fs.ErrNotExist) || named(c.Hash) {
			continue
		}
		if c.Tree {
			// It stands for a whole workspace. A sweep takes all other old trees too, so their tasks will not need one.
			return l.sweep(ctx)
		}
		err = errors.Join(err, os.Remove(l.blob(c.Hash)))
	}
	return err
}

// treeIndex remembers what trees name, as they never change and are too large to read for each erased task.
// It holds eight bytes of each hash. A chance match only leaves a copy to the next Sweep.
type treeIndex struct {
	sync.Mutex
	sorted map[string][]uint64
}

var seed = maphash.MakeSeed()

// namedBy returns a test of whether content is one of the trees, or in one.
func (l *Log) namedBy(trees []string) (func(hash string) bool, error) {
	l.trees.Lock()
	defer l.trees.Unlock()
	sorted := map[string][]uint64{}
	for _, hash := range trees {
		if sorted[hash] = l.trees.sorted[hash]; sorted[hash] != nil {
			continue
		}
		tree, err := l.Tree(hash)
		if err != nil {
			return nil, err
		}
		marks := []uint64{maphash.String(seed, hash)}
		for _, e := range tree {
			marks = append(marks, maphash.String(seed, e.Image.Hash))
		}
		slices.Sort(marks)
		sorted[hash] = marks
	}
	l.trees.sorted = sorted
	return func(hash string) bool {
		mark := maphash.String(seed, hash)
		return slices.ContainsFunc(trees, func(tree string) bool {
			_, found := slices.BinarySearch(sorted[tree], mark)
			return found
		})
	}, nil
}
