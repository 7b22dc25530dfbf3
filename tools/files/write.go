package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"errand/store"
	"errand/tools"
	"errand/tools/files/disk"
	"errand/tools/undo"
)

type writeIn struct {
	Path    string `json:"path"`
	Content string `json:"content" jsonschema:"the whole new text"`
}

// Written is the result of a write.
type Written struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

func (f *Files) writeTool() *tools.Tool {
	return tools.Define(tools.Spec[writeIn, Written]{
		Info: info("write", tools.Idempotent),
		Assess: func(_ context.Context, env *tools.Env, in writeIn) (tools.Assessment, error) {
			return AssessWrite(env, in.Path)
		},
		Run: func(ctx context.Context, call *tools.Call, in writeIn) (Written, error) {
			return f.Write(ctx, call, in.Path, []byte(in.Content))
		},
	})
}

// Write saves a file as file_write does, for a tool that has declared it with AssessWrite.
func (f *Files) Write(ctx context.Context, call *tools.Call, name string, content []byte) (Written, error) {
	if err := fileName(name); err != nil {
		return Written{}, err
	}
	return f.replace(ctx, call, name, func(_ *undo.Write, name string, old undo.Image) ([]byte, error) {
		seen, err := f.db.FileRead(ctx, call.Task, name)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return content, nil
		case err == nil && seen != old.Hash:
			err = fmt.Errorf("%s has changed since this task read it, so it was not overwritten; read it again", name)
		}
		return content, err
	})
}

// replace gives a file the content that compose makes of it, once.
func (f *Files) replace(ctx context.Context, call *tools.Call, name string,
	compose func(w *undo.Write, name string, old undo.Image) ([]byte, error),
) (out Written, err error) {
	if name, err = Path(call.Env, name); err != nil {
		return out, err
	}
	changes, err := f.log.Write(ctx, call, func(w *undo.Write) error {
		if info, _ := w.Info(name); info != nil {
			if err := errors.Join(disk.Regular(name, info.Mode()), f.keepable(name, info.Size())); err != nil {
				return err
			}
		}
		old, err := w.Save(ctx, name)
		if err != nil {
			return err
		}
		content, err := compose(w, name, old)
		if err != nil {
			return err
		}
		// Saved too, for the diff, and so that a retry writes what the first attempt set out to.
		image, err := f.log.Put(ctx, bytes.NewReader(content))
		image.Mode = old.Mode
		w.Plan(name, old, image)
		return errors.Join(err, w.PlanFolders(name))
	}, func(w *undo.Write) error {
		c := w.Changes[len(w.Changes)-1] // after its folders
		switch {
		case w.Holds(ctx, c.Resource, c.After):
			return nil
		case !w.Holds(ctx, c.Resource, c.Prior):
			return errors.Join(ctx.Err(), changedMeanwhile(c.Resource))
		}
		return w.Fill(ctx, c.Resource, c.After, nil)
	})
	if i := slices.IndexFunc(changes, func(c store.Change) bool { return c.Resource == name }); i >= 0 {
		out = Written{Path: name, Bytes: changes[i].After.Size}
	}
	return out, err
}

func changedMeanwhile(name string) error {
	return fmt.Errorf("%s changed while this step was under way, and was left as it is; look at it again", name)
}

// keepable refuses to destroy more than undo can keep.
func (f *Files) keepable(name string, size int64) error {
	if size > f.log.MaxBytes {
		return fmt.Errorf("%s takes this step past the %s that undo can keep, so nothing was changed; use a shell step",
			name, humanize.IBytes(uint64(f.log.MaxBytes)))
	}
	return nil
}
