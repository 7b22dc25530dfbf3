package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"errand/store"
	"errand/tools/connection"
	"errand/tools/files/disk"
)

// Restore unpacks an archive into a data folder that has no database, and that the caller has locked.
// prepare is given the unpacked folder before any of it is put in place.
func Restore(ctx context.Context, r io.Reader, data string, prepare func(dir string) error) error {
	// A log that outlived its database would be played into the restored one.
	for _, name := range []string{store.File, store.File + "-wal"} {
		if _, err := os.Stat(filepath.Join(data, name)); err == nil {
			return fmt.Errorf("%s already holds %s; move the folder aside, or restore into another --data", data, name)
		}
	}
	stage, err := os.MkdirTemp(data, "restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	if err := unpack(disk.Until(ctx, r), stage); err != nil {
		return fmt.Errorf("nothing was restored, as the backup cannot be unpacked: %w", err)
	}
	if err := prepare(stage); err != nil {
		return err
	}
	// The database goes last, so that a restore that was cut short can be run again.
	for _, name := range []string{path.Dir(copies), connection.KeyFile, store.File} {
		to := filepath.Join(data, name)
		if err := errors.Join(os.RemoveAll(to), os.Rename(filepath.Join(stage, name), to)); err != nil {
			return err
		}
	}
	return nil
}

func unpack(r io.Reader, dir string) error {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, copies), 0o700); err != nil {
		return err
	}
	for archive := tar.NewReader(zipped); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		known := entry.Name == store.File || entry.Name == connection.KeyFile || path.Dir(entry.Name) == copies
		if !known || !filepath.IsLocal(entry.Name) || entry.Typeflag != tar.TypeReg {
			return fmt.Errorf("it holds %q, so errand backup did not make it", entry.Name)
		}
		if err := save(filepath.Join(dir, entry.Name), archive); err != nil {
			return err
		}
	}
	_, damaged := io.Copy(io.Discard, zipped) // the checksum comes after the last entry
	_, noDatabase := os.Stat(filepath.Join(dir, store.File))
	_, noKey := os.Stat(filepath.Join(dir, connection.KeyFile))
	return errors.Join(damaged, noDatabase, noKey)
}

func save(name string, content io.Reader) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Sync(), f.Close())
}
