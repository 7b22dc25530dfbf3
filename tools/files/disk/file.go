package disk

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// Open opens a regular file for reading. It does not hang on a named pipe.
func Open(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, Explain(name, err)
	}
	info, err := f.Stat()
	if err == nil {
		err = Regular(name, info.Mode())
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// ErrFolder is wrapped where a file was wanted.
var ErrFolder = errors.New("it is a folder")

// Regular refuses anything but an ordinary file.
func Regular(name string, mode fs.FileMode) error {
	switch {
	case mode.IsDir():
		return fmt.Errorf("%w %q: %w; name a file in it", ErrPath, name, ErrFolder)
	case !mode.IsRegular():
		return fmt.Errorf("%w %q: it is not an ordinary file", ErrPath, name)
	}
	return nil
}

// Replace writes a file so that a reader, or a crash, finds all of the old content or all of the new.
// It creates folders. With a nil mode, a file keeps its own. Attempts that share a key share a
// temporary name, so a retry clears up after a crash.
func Replace(root *os.Root, name, key string, mode *fs.FileMode, content io.Reader) (err error) {
	defer func() { err = Explain(name, err) }()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	old, _ := root.Lstat(name)
	if mode == nil && old != nil {
		mode = new(old.Mode())
	}
	create := fs.FileMode(0o666)
	if mode != nil {
		create = 0o600
	}
	temp := path.Join(path.Dir(name), TempName(key))
	_ = root.Remove(temp)
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, create)
	if err != nil {
		return err
	}
	defer func() { _, _ = f.Close(), root.Remove(temp) }()
	if _, err := io.Copy(f, content); err != nil {
		return err
	}
	if old != nil {
		keepOwner(f, old)
	}
	if mode != nil {
		_ = f.Chmod(*mode) // some file systems have no modes
	}
	if err := f.Sync(); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	if err := root.Rename(temp, name); err != nil {
		return err
	}
	SyncFolder(root, path.Dir(name))
	return nil
}

// TempName is the name of a file while it is being written.
func TempName(key string) string { return fmt.Sprintf(".errand-%.8x.tmp", sha256.Sum256([]byte(key))) }

// SyncFolder makes a rename or a removal outlast a power cut, where the system can.
func SyncFolder(root *os.Root, name string) {
	if dir, err := root.Open(name); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}

// Until returns a reader that fails once ctx has ended, so that a long copy can be stopped.
func Until(ctx context.Context, r io.Reader) io.Reader { return until{ctx, r} }

type until struct {
	ctx context.Context
	r   io.Reader
}

func (u until) Read(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.r.Read(p)
}
