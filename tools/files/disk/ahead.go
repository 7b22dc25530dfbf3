package disk

import (
	"context"
	"io/fs"
	"os"
	"path"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// listers is more than most machines have cores, so that none waits to be woken between two small folders.
const listers = 8

// listing is a folder that was read ahead.
type listing struct {
	read  bool
	infos []fs.FileInfo
	below map[string]*listing
}

// WalkAll is Walk of a whole root, for a visit that skips nothing. A walk is nearly all system calls,
// so it first lists folders side by side, until it holds about ahead entries in memory.
func WalkAll(ctx context.Context, root *os.Root, ahead int, visit func(name string, info fs.FileInfo, err error) error) error {
	var (
		g    errgroup.Group
		held atomic.Int64
		fill func(l *listing, parent *os.Root, name string)
	)
	g.SetLimit(listers)
	fill = func(l *listing, parent *os.Root, name string) {
		if ctx.Err() != nil || held.Load() > int64(ahead) {
			return
		}
		dir, err := parent.OpenRoot(name)
		if err != nil {
			return
		}
		read := func() error {
			defer dir.Close()
			infos, err := list(dir)
			if err != nil {
				return err
			}
			*l = listing{true, infos, map[string]*listing{}}
			held.Add(int64(len(infos)))
			for _, info := range infos {
				if info.IsDir() {
					l.below[info.Name()] = &listing{}
					fill(l.below[info.Name()], dir, info.Name())
				}
			}
			return nil
		}
		if !g.TryGo(read) {
			_ = read()
		}
	}
	var top listing
	fill(&top, root, ".")
	_ = g.Wait() // a folder that failed stays unread, and the ordinary walk reports why
	return top.replay(ctx, root, ".", nil, visit)
}

func (l *listing) replay(ctx context.Context, root *os.Root, name string, self fs.FileInfo, visit func(string, fs.FileInfo, error) error) error {
	if !l.read {
		return walk(ctx, root, name, name, self, visit)
	}
	for _, info := range l.infos {
		child := path.Join(name, info.Name())
		err := visit(child, info, nil)
		if err == nil && info.IsDir() {
			err = l.below[info.Name()].replay(ctx, root, child, info, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
