package files

import (
	"context"
	"errors"
	"slices"

	"errand/tools"
	"errand/tools/files/disk"
	"errand/tools/undo"
)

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
