// Package backup packs a data folder into one archive, and unpacks it again.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"errand/store"
	"errand/tools/connection"
	"errand/tools/files/disk"
	"errand/tools/undo"
)

// copies is where undo keeps the earlier content of files.
const copies = "snapshots/content"

// Write packs all that a restore needs, while a server may be using the folder.
func Write(ctx context.Context, data string, w io.Writer) error {
	if _, err := os.Stat(filepath.Join(data, connection.KeyFile)); err != nil {
		return fmt.Errorf("%s is not Errand's data folder (%w); --data names it", data, err)
	}
	// In the data folder, because the copy is as private as the database.
	stage, err := os.MkdirTemp(data, "backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	log, err := undo.New(nil, data)
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(zipped)
	// A copy is saved before the row that names it, and none is deleted during a hold.
	// So taking the database first leaves no row without its copy.
	err = log.Hold(ctx, func() error {
		if err := store.Backup(ctx, data, filepath.Join(stage, store.File)); err != nil {
			return err
		}
		if err := errors.Join(add(ctx, archive, stage, store.File), add(ctx, archive, data, connection.KeyFile)); err != nil {
			return err
		}
		return addCopies(ctx, archive, data)
	})
	if err != nil {
		return err // and no end is written, so that a restore refuses the archive
	}
	return errors.Join(archive.Close(), zipped.Close())
}

func addCopies(ctx context.Context, archive *tar.Writer, data string) error {
	entries, err := os.ReadDir(filepath.Join(data, copies))
	if err != nil {
		return err
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), "new-") { // still being written
			continue
		}
		if err := add(ctx, archive, data, path.Join(copies, e.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func add(ctx context.Context, archive *tar.Writer, dir, name string) error {
	f, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err == nil {
		err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()})
	}
	if err == nil {
		_, err = io.Copy(archive, disk.Until(ctx, f))
	}
	return err
}
