package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"

	"errand/store"
	"errand/tools"
	"errand/tools/files/disk"
)

// restoreFiles puts back all that it may, and then names what is still not as it was.
func (l *Log) restoreFiles(ctx context.Context, call *tools.Call, in Args, changes []store.Change) (out restoreOut, err error) {
	failures := map[string]error{}
	_, err = l.Write(ctx, call, func(w *Write) error {
		list, err := l.survey(ctx, call, changes)
		if err != nil {
			return err
		}
		return w.planRestore(ctx, slices.DeleteFunc(list, func(s standing) bool { return s.undone || !s.permitted(in) }))
	}, func(w *Write) error {
		if w.putBack(ctx, failures); len(failures) > 0 {
			return errPartly
		}
		return nil
	})
	if err != nil && !errors.Is(err, errPartly) {
		return out, err
	}
	list, err := l.survey(ctx, call, changes)
	var problems []error
	for _, s := range list {
		switch {
		case s.undone:
			out.Restored++
		case failures[s.Resource] != nil:
			problems = append(problems, failures[s.Resource])
		case s.now.Mode.IsDir() && !s.Before.Exists() && s.permitted(in):
			out.Kept = append(out.Kept, s.Resource)
		case !s.permitted(in):
			problems = append(problems, leftAlone(s.Resource, s))
		default:
			problems = append(problems, fmt.Errorf("%s could not be put back; undo again", s.Resource))
		}
	}
	return out, errors.Join(err, ctx.Err(), summarize(problems))
}

var errPartly = errors.New("some files were not put back")

func (w *Write) planRestore(ctx context.Context, list []standing) (err error) {
	// A file that was moved without a copy goes back the same way, if its old place is free.
	returning := map[string]bool{}
	for _, s := range list {
		if byStamp(s.Before) && !s.now.Exists() && w.reachable(s.Resource) {
			returning[s.Before.Hash] = true
		}
	}
	for _, s := range list {
		if !returning[s.now.Hash] {
			if s.now, err = w.Keep(ctx, s.Resource); err != nil {
				return err
			}
		}
		w.Plan(s.Resource, s.now, s.Before)
		if s.Before.Exists() {
			_ = w.PlanFolders(s.Resource) // a file in the way is reported when this path's turn comes
		}
	}
	return nil
}

// reachable reports whether only folders, or nothing, lie above a path.
func (w *Write) reachable(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := w.Info(dir); err != nil || info != nil && !info.IsDir() {
			return false
		}
	}
	return true
}

// putBack brings each path to its After. It notes failures by path and goes on.
func (w *Write) putBack(ctx context.Context, failures map[string]error) {
	defer w.unlockFolders()()
	pass := func(changes iter.Seq2[int, store.Change], do func(store.Change) error) {
		for _, c := range changes {
			if failures[c.Resource] == nil {
				if err := do(c); err != nil {
					failures[c.Resource] = fmt.Errorf("cannot put back %w", disk.Explain(c.Resource, err))
				}
			}
		}
	}
	holders := map[string]string{}
	for _, c := range w.Changes {
		if byStamp(c.Prior) {
			holders[c.Prior.Hash] = c.Resource
		}
	}
	pass(slices.All(w.Changes), func(c store.Change) error {
		from, moved := holders[c.After.Hash]
		if !moved || !w.Holds(ctx, from, c.After) || !w.Holds(ctx, c.Resource, Image{}) || !w.reachable(c.Resource) {
			return nil
		}
		return errors.Join(w.MkdirAll(path.Dir(c.Resource), 0o755), w.Rename(from, c.Resource))
	})
	pass(slices.Backward(w.Changes), func(c store.Change) error { return w.clear(ctx, c) })
	pass(slices.All(w.Changes), func(c store.Change) error { return w.fill(ctx, c) })
	// Modes come last, and from the inside out, as one may close a folder.
	pass(slices.Backward(w.Changes), func(c store.Change) error {
		if info, _ := w.Info(c.Resource); info == nil || !c.After.Exists() || info.Mode() == c.After.Mode || c.After.Mode&fs.ModeSymlink != 0 {
			return nil
		}
		return w.Chmod(c.Resource, c.After.Mode)
	})
}

var errChanged = errors.New("it changed during the undo")

// clear removes what cannot be replaced in one step.
func (w *Write) clear(ctx context.Context, c store.Change) error {
	info, err := w.Info(c.Resource)
	if info == nil || c.After.Exists() && info.Mode().Type() == c.After.Mode.Type() && info.Mode()&fs.ModeSymlink == 0 {
		return err
	}
	if !w.Holds(ctx, c.Resource, c.Prior) {
		if w.Holds(ctx, c.Resource, c.After) {
			return nil
		}
		return errChanged
	}
	if err = w.Remove(c.Resource); errors.Is(err, fs.ErrExist) && !c.After.Exists() {
		return nil // a folder stays for the newer files in it
	}
	return err
}

func (w *Write) fill(ctx context.Context, c store.Change) error {
	name, want := c.Resource, c.After
	switch {
	case !want.Exists() || w.Holds(ctx, name, want):
		return nil
	case !w.reachable(name):
		return errors.New("a file or link is in the place of its folder")
	case !w.Holds(ctx, name, c.Prior) && !w.Holds(ctx, name, Image{}):
		return errChanged
	case byStamp(want) && !w.log.has(want):
		return errors.New("it was too large to copy, or unreadable, and has changed since")
	case want.Mode.IsDir():
		return w.Mkdir(name, 0o700)
	case want.Mode&fs.ModeSymlink != 0:
		target, err := w.log.read(want.Hash)
		if err != nil {
			return err
		}
		return w.Symlink(string(target), name)
	}
	return errors.Unwrap(w.Fill(ctx, name, want, &want.Mode)) // the caller adds the name
}

// unlockFolders lets the owner write in read-only folders, and returns a function that locks them again.
func (w *Write) unlockFolders() func() {
	modes := map[string]fs.FileMode{}
	for _, c := range w.Changes {
		dir := path.Dir(c.Resource)
		if _, seen := modes[dir]; !seen {
			modes[dir] = 0
			if info, _ := w.Info(dir); info != nil && info.IsDir() && info.Mode()&0o700 != 0o700 && w.Chmod(dir, info.Mode()|0o700) == nil {
				modes[dir] = info.Mode()
			}
		}
	}
	for _, c := range w.Changes {
		delete(modes, c.Resource) // it gets a mode of its own
	}
	return func() {
		for dir, mode := range modes {
			if mode != 0 {
				_ = w.Chmod(dir, mode) // it has just worked the other way
			}
		}
	}
}
