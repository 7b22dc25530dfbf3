package undo

import (
	"context"
	"errors"
	"maps"
	"os"
	"time"
)

// recent changes are kept whatever their size: their task may be running still.
const recent = 3 * time.Hour

// Sweep expires the oldest changes, past MaxAge or MaxBytes, and deletes the content that nothing needs.
// It waits for writes to pause. Call it every hour or so.
func (l *Log) Sweep(ctx context.Context) error {
	return l.Exclusively(ctx, "content", func() error {
		entries, err := os.ReadDir(l.blob(""))
		if err != nil {
			return err
		}
		stored := map[string]bool{}
		for _, e := range entries {
			stored[e.Name()] = true
		}
		needed, err := l.expire(ctx, stored)
		if err != nil {
			return err
		}
		trees, err := l.db.PruneSnapshots(ctx, time.Now().Add(-l.MaxAge))
		if err != nil {
			return err
		}
		for _, hash := range trees {
			tree, err := l.Tree(hash)
			needed[hash] = err == nil // what a lost tree named is of no use
			for _, e := range tree {
				needed[e.Image.Hash] = true
			}
		}
		for name := range stored {
			if !needed[name] {
				err = errors.Join(err, os.Remove(l.blob(name)))
			}
		}
		return err
	})
}

// expire returns the content that the remaining changes need.
func (l *Log) expire(ctx context.Context, stored map[string]bool) (map[string]bool, error) {
	sets, err := l.db.LiveChangeSets(ctx)
	if err != nil {
		return nil, err
	}
	needed := map[string]bool{}
	var total int64
	for _, set := range sets {
		changes, err := l.db.Changes(ctx, set.Task)
		if err != nil {
			return nil, err
		}
		own := map[string]bool{}
		var size int64
		for _, c := range changes {
			for _, image := range []Image{c.Before, c.Prior, c.After} {
				if stored[image.Hash] && !needed[image.Hash] && !own[image.Hash] {
					own[image.Hash], size = true, size+image.Size
				}
			}
		}
		if age := time.Since(set.Updated); age > l.MaxAge || age > recent && total+size > l.MaxBytes {
			if err := l.db.ExpireChanges(ctx, set.Task); err != nil {
				return nil, err
			}
			continue
		}
		total += size
		maps.Copy(needed, own)
	}
	return needed, nil
}

// Forget erases a deleted task's records, and reports whether it wrote. If so, a Sweep takes the content that only it needed.
func (l *Log) Forget(ctx context.Context, task string) (wrote bool, err error) {
	_, err = l.db.ChangeSet(ctx, task)
	return err == nil, l.db.ForgetChanges(ctx, task)
}
