package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"errand/tools/files/disk"
)

// Folder takes images of a workspace's files.
type Folder struct {
	*os.Root
	log *Log
}

// Folder opens a workspace. Close it after use.
func (l *Log) Folder(dir string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	return &Folder{root, l}, disk.Explain("the workspace", err)
}

// Stamped is the image of a file that is known by its stamp, because it is too large to copy or cannot be read.
// It can be recognised and moved back, but not made again.
func Stamped(info fs.FileInfo) Image {
	if info.IsDir() {
		return Image{Mode: info.Mode()}
	}
	s := disk.StampOf(info)
	return Image{Mode: info.Mode(), Size: s.Size, Hash: fmt.Sprintf("~%x-%x-%x", s.Inode, s.Size, s.Modified)}
}

func byStamp(image Image) bool { return strings.HasPrefix(image.Hash, "~") }

// copyOf reports whether kept is a copy of the file that was known by a stamp.
func (l *Log) copyOf(kept, stamped Image) bool {
	if !byStamp(stamped) || kept.Mode != stamped.Mode {
		return false
	}
	a, errA := os.Stat(l.blob(kept.Hash))
	b, errB := os.Stat(l.blob(stamped.Hash))
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// Info describes what is at a path, or returns nil. What lies behind a link is not at that path.
func (f *Folder) Info(name string) (fs.FileInfo, error) {
	if dir := path.Dir(name); dir != "." {
		if info, err := f.Info(dir); info == nil || !info.IsDir() {
			return nil, err
		}
	}
	info, err := f.Lstat(name)
	if disk.Missing(err) {
		return nil, nil
	}
	return info, disk.Explain(name, err)
}

// Keep returns the image of a path and saves its content.
func (f *Folder) Keep(ctx context.Context, name string) (Image, error) {
	info, err := f.Info(name)
	if info == nil {
		return Image{}, err
	}
	image, err := f.image(name, info, func(r io.ReadSeeker) (Image, error) { return f.log.Put(ctx, r) })
	if err == nil && image.Size > SmallFile && !byStamp(image) {
		// An earlier record may know this file only by its stamp. From now on that leads to a copy too.
		_ = os.Link(f.log.blob(image.Hash), f.log.blob(Stamped(info).Hash))
	}
	return image, err
}

// SmallFile is the size up to which a readable file is always copied, never just Stamped.
const SmallFile = 256 << 10

// Look returns the image of a path, in the form that compares with like. It saves nothing.
func (f *Folder) Look(ctx context.Context, name string, like Image) (Image, error) {
	info, err := f.Info(name)
	if info == nil {
		return Image{}, err
	}
	if byStamp(like) {
		return Stamped(info), nil
	}
	return f.image(name, info, func(r io.ReadSeeker) (Image, error) { return measure(ctx, io.Discard, r) })
}

func (f *Folder) image(name string, info fs.FileInfo, take func(io.ReadSeeker) (Image, error)) (Image, error) {
	var content io.ReadSeeker
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target, err := f.Readlink(name)
		if err != nil {
			return Image{}, disk.Explain(name, err)
		}
		content = strings.NewReader(target)
	case 0:
		file, _, err := disk.Open(f.Root, name)
		if errors.Is(err, fs.ErrPermission) {
			return Stamped(info), nil
		} else if err != nil {
			return Image{}, err
		}
		defer file.Close()
		content = file
	default:
		return Stamped(info), nil
	}
	image, err := take(content)
	image.Mode = info.Mode()
	return image, err
}
