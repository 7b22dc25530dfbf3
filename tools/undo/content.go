package undo

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"errand/tools/files/disk"
)

var errNoCopy = errors.New("no copy of its earlier content was kept")

func (l *Log) blob(hash string) string { return filepath.Join(l.dir, "content", hash) }

// measure gives the image of content, which it copies to w.
func measure(ctx context.Context, w io.Writer, content io.Reader) (Image, error) {
	h := sha256.New()
	size, err := io.Copy(io.MultiWriter(h, w), disk.Until(ctx, content))
	return Image{Size: size, Hash: hex.EncodeToString(h.Sum(nil))}, err
}

// Put saves content under its hash, unless it is there already.
func (l *Log) Put(ctx context.Context, content io.ReadSeeker) (Image, error) {
	image, err := measure(ctx, io.Discard, content)
	if err != nil || l.has(image) {
		return image, err
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return Image{}, err
	}
	temp, err := os.CreateTemp(l.blob(""), "new-")
	if err == nil {
		// Hashed again, as a file may have changed since the first pass.
		image, err = measure(ctx, temp, content)
		if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
			err = os.Rename(temp.Name(), l.blob(image.Hash))
		}
		if err != nil {
			os.Remove(temp.Name())
		}
	}
	return image, disk.Explain("cannot keep a copy for undo in the data folder", err)
}

// Copiers returns a group for saving many files. It is much wider than the cores, as they share their syncs to disk.
func Copiers(ctx context.Context) (*errgroup.Group, context.Context) {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(16)
	return g, ctx
}

func (l *Log) has(image Image) bool {
	info, err := os.Stat(l.blob(image.Hash))
	return err == nil && info.Size() == image.Size
}

// open reads saved content. The last read fails if the content is damaged.
func (l *Log) open(hash string) (io.ReadCloser, error) {
	f, err := os.Open(l.blob(hash))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errNoCopy
	case err != nil || byStamp(Image{Hash: hash}):
		return f, err
	}
	return &verified{f, sha256.New(), hash}, nil
}

func (l *Log) read(hash string) ([]byte, error) {
	if hash == "" {
		return nil, nil
	}
	r, err := l.open(hash)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

type verified struct {
	io.ReadCloser
	sum  hash.Hash
	want string
}

func (v *verified) Read(p []byte) (int, error) {
	n, err := v.ReadCloser.Read(p)
	v.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(v.sum.Sum(nil)) != v.want {
		err = fmt.Errorf("the copy %.12s in the data folder is damaged", v.want)
	}
	return n, err
}
