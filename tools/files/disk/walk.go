package disk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Walk visits all that lies below a folder, parents first and in order of name, and follows no link.
// As with fs.WalkDir, visit may return fs.SkipDir or fs.SkipAll, and is called again, with the error,
// for a folder that cannot be read.
func Walk(ctx context.Context, root *os.Root, dir string, visit func(name string, info fs.FileInfo, err error) error) error {
	if err := walk(ctx, root, dir, dir, nil, visit); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

// Each folder is opened from its parent: going from the root would cost a system call per level.
func walk(ctx context.Context, parent *os.Root, base, name string, self fs.FileInfo, visit func(string, fs.FileInfo, error) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var infos []fs.FileInfo
	dir, err := parent.OpenRoot(base)
	if err == nil {
		defer dir.Close()
		infos, err = list(dir)
	}
	if err != nil {
		if err = Explain(name, err); self == nil {
			return err
		}
		return visit(name, self, err)
	}
	for _, info := range infos {
		child := info.Name()
		if name != "." {
			child = name + "/" + child
		}
		err := visit(child, info, nil)
		if err == nil && info.IsDir() {
			err = walk(ctx, dir, info.Name(), child, info, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func list(dir *os.Root) ([]fs.FileInfo, error) {
	f, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	infos, err := f.Readdir(-1)
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return infos, err
}
