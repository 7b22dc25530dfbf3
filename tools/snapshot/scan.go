package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"errand/store"
	"errand/tools"
	"errand/tools/files/disk"
	"errand/tools/undo"
)

const (
	// tick is the coarsest clock of a file system in use (FAT's). A file that changed this recently
	// could change again and keep its stamp, so the next scan reads it again.
	tick = 2 * time.Second
	// verdictLife spares a plan of many commands a walk for each.
	verdictLife = 10 * time.Second
)

type tooLarge struct{ limit string }

func (e tooLarge) Error() string {
	return fmt.Sprintf("the workspace holds more than %s, which is too much to snapshot", e.limit)
}

// tally counts a workspace against the limits.
type tally struct {
	files int
	bytes int64
}

func (r *Recorder) count(t *tally, info fs.FileInfo) error {
	if t.files++; t.files > r.MaxFiles {
		return tooLarge{humanize.Comma(int64(r.MaxFiles)) + " files"}
	}
	if info.Mode().IsRegular() {
		t.bytes += info.Size()
	}
	if t.bytes > r.MaxBytes {
		return tooLarge{humanize.IBytes(uint64(r.MaxBytes))}
	}
	return nil
}

type verdict struct {
	reason string
	at     time.Time
}

// Irreversible says why a command in this workspace could not be undone, or returns "". It reads no content.
func (r *Recorder) Irreversible(env *tools.Env) string {
	if v, ok := r.verdicts.Get(env.Dir); ok && time.Since(v.at) < verdictLife {
		return v.reason
	}
	root, err := os.OpenRoot(env.Dir)
	if err != nil {
		return "" // then no command runs either
	}
	defer root.Close()
	var t tally
	err = disk.Walk(context.Background(), root, ".", func(_ string, info fs.FileInfo, _ error) error { return r.count(&t, info) })
	v := verdict{at: time.Now()}
	if large, ok := errors.AsType[tooLarge](err); ok {
		v.reason = large.Error()
	}
	r.verdicts.Add(env.Dir, v)
	return v.reason
}

// scan takes the state of a folder, and saves the content of what is not as in known. Past the limits
// a strict scan fails. Any other goes on without copying large files: undo only has to recognise them.
func (r *Recorder) scan(ctx context.Context, dir string, known undo.Tree, strict bool) (undo.Tree, error) {
	folder, err := r.log.Folder(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	var (
		tree    = make(undo.Tree, 0, len(known))
		was     = index(known)
		settled = time.Now().Add(-tick).UnixNano()
		unread  []int
		t       tally
	)
	err = disk.WalkAll(ctx, folder.Root, r.MaxFiles, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			tree[len(tree)-1].Closed = true
			return nil
		}
		over := r.count(&t, info)
		if over != nil && strict {
			return over
		}
		e, stamp := undo.Entry{Path: name}, disk.StampOf(info)
		switch old := was[name]; {
		case info.IsDir():
			e.Image = undo.Stamped(info)
		case old != nil && old.Stamp == stamp:
			e = *old
		case old == nil && over != nil && info.Size() > undo.SmallFile:
			e.Image = undo.Stamped(info)
		default:
			if stamp.Changed < settled {
				e.Stamp = stamp
			}
			unread = append(unread, len(tree))
		}
		tree = append(tree, e)
		return nil
	})
	if err != nil || len(unread) == 0 {
		return tree, err
	}
	g, ctx := undo.Copiers(ctx)
	for _, i := range unread {
		g.Go(func() (err error) {
			if tree[i].Image, err = folder.Keep(ctx, tree[i].Path); disk.Missing(err) {
				return nil
			}
			return err
		})
	}
	err = g.Wait()
	return slices.DeleteFunc(tree, func(e undo.Entry) bool { return !e.Image.Exists() }), err
}

func index(tree undo.Tree) map[string]*undo.Entry {
	byPath := make(map[string]*undo.Entry, len(tree))
	for i := range tree {
		byPath[tree[i].Path] = &tree[i]
	}
	return byPath
}

// compare lists the paths that differ.
func compare(before, after undo.Tree) (changes []store.Change) {
	if slices.Equal(before, after) {
		return nil
	}
	was, is := index(before), index(after)
	add := func(name string, from, to undo.Image) {
		// What a folder hid in either scan was neither created nor deleted.
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if a, b := was[dir], is[dir]; a != nil && a.Closed || b != nil && b.Closed {
				return
			}
		}
		changes = append(changes, store.Change{Kind: store.FileKind, Resource: name, Prior: from, After: to})
	}
	for _, e := range after {
		if old := was[e.Path]; old == nil {
			add(e.Path, undo.Image{}, e.Image)
		} else if old.Image != e.Image {
			add(e.Path, old.Image, e.Image)
		}
	}
	for _, e := range before {
		if is[e.Path] == nil {
			add(e.Path, e.Image, undo.Image{})
		}
	}
	return changes
}
