package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/dustin/go-humanize"

	"errand/tools"
	"errand/tools/files/disk"
	"errand/tools/undo"
)

// maxEntries bounds the files that one call moves or deletes.
const maxEntries = 200_000

var deleteActions = []string{WriteAction, "file_delete"}

type deleteIn struct {
	Paths []string `json:"paths"`
}

type deleteOut struct {
	Deleted int `json:"deleted"`
}

func (f *Files) deleteTool() *tools.Tool {
	return tools.Define(tools.Spec[deleteIn, deleteOut]{
		Info: info("delete", tools.Idempotent),
		Assess: func(_ context.Context, env *tools.Env, in deleteIn) (a tools.Assessment, err error) {
			if in.Paths == nil {
				in.Paths = []string{tools.Unknown}
			}
			for _, name := range in.Paths {
				if name, err = entryPath(env, name); err != nil {
					return a, err
				}
				touch(&a, name, deleteActions...)
			}
			return a, nil
		},
		Run: f.delete,
	})
}

// entryPath is the canonical path of something to move or delete. A link stands for itself.
func entryPath(env *tools.Env, name string) (string, error) {
	resolved, err := canonical(env, name, false)
	return resolved, cmp.Or(err, removable(resolved))
}

func removable(name string) error {
	if name == "." {
		return fmt.Errorf("%w: it is the whole workspace; name what is in it", disk.ErrPath)
	}
	return outsideGit(name)
}

type entry struct {
	name string
	info fs.FileInfo
}

// contents appends a path and all below it, if the rules allow every one.
func contents(ctx context.Context, w *undo.Write, list []entry, top string, allowed func(string) bool) ([]entry, error) {
	info, err := existing(w, top)
	if err != nil {
		return nil, err
	}
	if list = append(list, entry{top, info}); !info.IsDir() {
		return list, nil
	}
	err = disk.Walk(ctx, w.Root, top, func(name string, info fs.FileInfo, err error) error {
		if !allowed(name) {
			// Not named: the rule may be there to hide it.
			return fmt.Errorf("a rule protects something in %s, so nothing was changed; name the files one by one", top)
		}
		if list = append(list, entry{name, info}); len(list) > maxEntries {
			return fmt.Errorf("%s takes this step past %s files; use a shell step", top, humanize.Comma(maxEntries))
		}
		return err
	})
	return list, err
}

// keepable refuses to destroy more than undo can keep.
func (f *Files) keepable(name string, size int64) error {
	if size > f.log.MaxBytes {
		return fmt.Errorf("%s takes this step past the %s that undo can keep, so nothing was changed; use a shell step",
			name, humanize.IBytes(uint64(f.log.MaxBytes)))
	}
	return nil
}

func (f *Files) delete(ctx context.Context, call *tools.Call, in deleteIn) (deleteOut, error) {
	_, err := f.log.Write(ctx, call, func(w *undo.Write) (err error) {
		var list []entry
		allowed := permits(call, deleteActions...)
		for _, name := range in.Paths {
			if name, err = entryPath(call.Env, name); err != nil {
				return err
			}
			if list, err = contents(ctx, w, list, name, allowed); err != nil {
				return err
			}
		}
		var size int64
		for _, e := range list {
			size += e.info.Size()
			if err := f.keepable(e.name, size); err != nil {
				return err
			}
		}
		images, err := imagesOf(ctx, list, func(ctx context.Context, e entry) (undo.Image, error) { return w.Save(ctx, e.name) })
		for i, e := range list {
			w.Plan(e.name, images[i], undo.Image{})
		}
		return err
	}, func(w *undo.Write) error {
		// One by one, so that nothing goes of which there is no copy.
		for _, c := range slices.Backward(w.Changes) {
			if w.Holds(ctx, c.Resource, undo.Image{}) {
				continue
			}
			if !w.Holds(ctx, c.Resource, c.Prior) {
				return errors.Join(ctx.Err(), changedMeanwhile(c.Resource))
			}
			if err := w.Remove(c.Resource); err != nil {
				return disk.Explain(c.Resource, err)
			}
		}
		return nil
	})
	return deleteOut{len(in.Paths)}, err
}

// imagesOf takes the image of every entry, many at once.
func imagesOf(ctx context.Context, list []entry, take func(context.Context, entry) (undo.Image, error)) ([]undo.Image, error) {
	images := make([]undo.Image, len(list))
	g, ctx := undo.Copiers(ctx)
	for i, e := range list {
		g.Go(func() (err error) {
			images[i], err = take(ctx, e)
			return err
		})
	}
	return images, g.Wait()
}
