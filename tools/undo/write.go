package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"errand/store"
	"errand/tools"
	"errand/tools/files/disk"
)

// Write is one call's change to the files of a workspace.
type Write struct {
	*Folder
	// Changes is what the call sets out to do, in order of path.
	Changes []store.Change
	// Resumed says that an earlier attempt was cut short, and may have done any part of it.
	Resumed bool

	call    *tools.Call
	planned map[string]bool
}

// Write makes a change to files so that it happens once, and can be undone, wherever a crash falls.
// prepare changes nothing, and says with Plan what will change. That is committed; then apply does it.
// After a crash only apply runs again, and after success neither does.
func (l *Log) Write(ctx context.Context, call *tools.Call, prepare, apply func(*Write) error) ([]store.Change, error) {
	if err := l.Recover(ctx, call.Dir); err != nil {
		return nil, err
	}
	folder, err := l.Folder(call.Dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	w := &Write{Folder: folder, call: call, planned: map[string]bool{}}
	// One at a time in a workspace, so that no task slips in between another's check and its write.
	err = l.Exclusively(ctx, "write "+call.Dir, func() error {
		return l.Hold(ctx, func() error { return w.run(ctx, prepare, apply) })
	})
	return w.Changes, err
}

func (w *Write) run(ctx context.Context, prepare, apply func(*Write) error) (err error) {
	if w.Changes, err = w.log.db.ChangesOfCall(ctx, w.call.Task, w.call.Key); err != nil {
		return err
	}
	if w.Resumed = len(w.Changes) > 0; !w.Resumed {
		if err = prepare(w); err == nil {
			err = w.log.Record(ctx, w.call.Env, w.Changes)
		}
	} else if !w.Changes[0].Pending {
		return nil
	}
	if err != nil {
		return err
	}
	slices.SortFunc(w.Changes, func(a, b store.Change) int { return strings.Compare(a.Resource, b.Resource) })
	failure := apply(w)
	if ctx.Err() != nil && failure != nil {
		return failure // as after a crash: the records stay pending, and a retry goes on from here
	}
	ctx = context.WithoutCancel(ctx)
	w.conclude(ctx, failure != nil)
	return errors.Join(failure, w.log.save(ctx, w.call.Env, w.Changes))
}

// conclude turns what was planned into what happened.
func (w *Write) conclude(ctx context.Context, failed bool) {
	synced := map[string]bool{}
	for i := range w.Changes {
		c := &w.Changes[i]
		info, _ := w.Info(c.Resource)
		c.Pending = false
		switch {
		case info != nil && info.IsDir() && c.After.Mode.IsDir():
			c.After.Mode = info.Mode()
		case info != nil && info.IsDir() && c.Prior.Mode.IsDir(), failed && !w.Holds(ctx, c.Resource, c.After):
			c.After = c.Prior
		case info != nil && byStamp(c.After):
			c.After = Stamped(info)
		case info != nil && c.After.Exists():
			c.After.Mode = info.Mode()
		}
		if failed {
			c.Call = "" // a retry starts afresh
		}
		if dir := path.Dir(c.Resource); !synced[dir] {
			synced[dir] = true
			disk.SyncFolder(w.Root, dir)
		}
	}
}

// Holds reports whether a path has an image's content, whatever its mode.
func (w *Write) Holds(ctx context.Context, name string, image Image) bool {
	now, err := w.Look(ctx, name, image)
	return err == nil && now.Hash == image.Hash && now.Mode.Type() == image.Mode.Type()
}

// Fill writes saved content to a path, as disk.Replace does.
func (w *Write) Fill(ctx context.Context, name string, image Image, mode *fs.FileMode) error {
	content, err := w.log.open(image.Hash)
	if err != nil {
		return disk.Explain(name, err)
	}
	defer content.Close()
	return disk.Replace(w.Root, name, w.call.Key, mode, disk.Until(ctx, content))
}

// Save is Keep for a path that is about to be destroyed: it fails if there could be no copy.
func (w *Write) Save(ctx context.Context, name string) (Image, error) {
	image, err := w.Keep(ctx, name)
	if err == nil && byStamp(image) && image.Mode.IsRegular() {
		err = fmt.Errorf("%s cannot be read, so undo could not bring it back; it was left as it is", name)
	}
	return image, err
}

// Plan says that a path will go from one image to another.
func (w *Write) Plan(name string, from, to Image) {
	if !w.planned[name] {
		w.planned[name] = true
		w.Changes = append(w.Changes, store.Change{
			Kind: store.FileKind, Resource: name, Prior: from, After: to, Call: w.call.Key, Pending: true,
		})
	}
}

// PlanFolders plans the folders that must be made to hold a path.
func (w *Write) PlanFolders(name string) error {
	for dir := path.Dir(name); dir != "." && !w.planned[dir]; dir = path.Dir(dir) {
		info, err := w.Info(dir)
		if err != nil || info != nil && info.IsDir() {
			return err
		}
		if info != nil {
			return fmt.Errorf("cannot make %s: %s is not a folder", name, dir)
		}
		w.Plan(dir, Image{}, Image{Mode: fs.ModeDir | 0o755})
	}
	return nil
}
