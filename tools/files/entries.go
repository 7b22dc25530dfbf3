package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/dustin/go-humanize"

	"errand/tools"
	"errand/tools/files/disk"
	"errand/tools/undo"
)

// maxEntries bounds the files that one call moves or deletes.
const maxEntries = 200_000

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

// existing describes a path that must exist.
func existing(w *undo.Write, name string) (fs.FileInfo, error) {
	info, err := w.Info(name)
	if info == nil && err == nil {
		err = errors.New(name + " does not exist; file_list shows what there is")
	}
	return info, err
}
