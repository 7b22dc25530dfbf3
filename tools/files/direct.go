package files

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"errand/tools/files/disk"
)

// ErrTaken says that an upload would have replaced a file, and was not to.
var ErrTaken = errors.New("there is already a file of that name")

// Direct is a workspace as a person reaches it through the API, with no task. Nothing it does can be undone.
type Direct struct {
	root  *os.Root
	may   func(action, path string) error
	wrote func(path string) error
}

// OpenDirect opens a workspace. may is asked about every path, in its canonical form, and wrote is told of each write.
func OpenDirect(dir string, may func(action, path string) error, wrote func(path string) error) (*Direct, error) {
	root, err := os.OpenRoot(dir)
	return &Direct{root, may, wrote}, err
}

// Close frees the workspace. Files that were opened stay open.
func (d *Direct) Close() error { return d.root.Close() }

func (d *Direct) admit(name string, follow bool, actions ...string) (string, error) {
	name, err := disk.Resolve(d.root, name, follow)
	for _, action := range actions {
		if err == nil {
			err = d.may(action, name)
		}
	}
	return name, err
}

// IsFolder reports whether a path leads to a folder.
func (d *Direct) IsFolder(name string) bool {
	name, _ = d.admit(name, true)
	info, err := d.root.Stat(name)
	return err == nil && info.IsDir()
}

// List returns at most limit readable entries of a folder, by name, from after a name. It looks at no later entry.
func (d *Direct) List(ctx context.Context, dir, after string, limit int) (entries []Entry, err error) {
	if dir, err = d.admit(dir, true, ReadAction); err != nil {
		return nil, err
	}
	folder, err := d.root.OpenRoot(dir)
	if err != nil {
		return nil, disk.Explain(dir, err)
	}
	defer folder.Close()
	names, err := namesAfter(folder, after)
	if err != nil {
		return nil, disk.Explain(dir, err)
	}
	for _, base := range names {
		if len(entries) == limit || ctx.Err() != nil {
			break
		}
		name := path.Join(dir, base)
		if d.may(ReadAction, name) != nil {
			continue
		}
		if info, err := folder.Lstat(base); err == nil {
			entries = append(entries, describe(name, info, time.UTC))
		} else if !disk.Missing(err) {
			return nil, disk.Explain(dir, err)
		}
	}
	return entries, ctx.Err()
}

func namesAfter(folder *os.Root, after string) ([]string, error) {
	f, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	names = slices.DeleteFunc(names, func(name string) bool { return name <= after })
	slices.Sort(names)
	return names, err
}

// Open opens a regular file.
func (d *Direct) Open(name string) (*os.File, fs.FileInfo, error) {
	name, err := d.admit(name, true, ReadAction)
	if err != nil {
		return nil, nil, err
	}
	return disk.Open(d.root, name)
}

// Put writes a whole file or nothing, and reports whether one was there.
func (d *Direct) Put(ctx context.Context, given string, content io.Reader, replace bool) (e Entry, replaced bool, err error) {
	name, err := d.admit(given, true, WriteAction)
	if err = cmp.Or(err, fileName(given), outsideGit(name)); err != nil {
		return e, false, err
	}
	if old, err := d.root.Lstat(name); err == nil {
		if replaced, err = true, disk.Regular(name, old.Mode()); err != nil {
			return e, false, err
		}
	}
	if replaced && !replace {
		return e, false, fmt.Errorf("%s: %w", name, ErrTaken)
	}
	if err := disk.Replace(d.root, name, rand.Text(), nil, disk.Until(ctx, content)); err != nil {
		return e, false, err
	}
	info, err := d.root.Lstat(name)
	if err != nil {
		return e, false, err
	}
	return describe(name, info, time.UTC), replaced, d.wrote(name)
}

// Delete removes a file, a link or an empty folder.
func (d *Direct) Delete(name string) error {
	name, err := d.admit(name, false, deleteActions...)
	if err = cmp.Or(err, removable(name)); err != nil {
		return err
	}
	if err := d.root.Remove(name); err != nil {
		return disk.Explain(name, err)
	}
	return d.wrote(name)
}

// fileName refuses a path that is written as a folder's.
func fileName(name string) error {
	if strings.HasSuffix(name, "/") {
		return fmt.Errorf("%w %q: it names a folder; name a file in it, and the folder is made too", disk.ErrPath, name)
	}
	return nil
}
