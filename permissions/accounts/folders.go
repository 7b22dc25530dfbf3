package accounts

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func (d *Directory) usersFolder() string { return d.cfg.Workspace + "-users" }

func (d *Directory) ownFolder(user string) string {
	if user == FirstUser {
		return d.cfg.Workspace
	}
	return filepath.Join(d.usersFolder(), user)
}

func (d *Directory) makeOwnFolder(user string) error {
	if err := os.MkdirAll(d.ownFolder(user), 0o700); err != nil {
		return Invalid("cannot create the workspace of %s: %v; choose another --workspace", user, err)
	}
	return nil
}

func (d *Directory) prepareFolders() error {
	if d.cfg.Data == "" || d.cfg.Workspace == "" {
		return errors.New("set both --data and --workspace")
	}
	d.cfg.Data, d.cfg.Workspace = realPath(d.cfg.Data), realPath(d.cfg.Workspace)
	for _, dir := range []string{d.cfg.Workspace, d.usersFolder()} {
		if err := d.checkApartFromData(dir); err != nil {
			return err
		}
	}
	d.closeDataFolder()
	return d.makeOwnFolder(FirstUser)
}

// closeDataFolder makes a data folder that was there before private too. A sticky one, such as /tmp, is everyone's.
func (d *Directory) closeDataFolder() {
	info, err := os.Stat(d.cfg.Data)
	if err != nil || info.Mode()&0o077 == 0 {
		return
	}
	// A container's volume often belongs to another user, so this is no reason not to start.
	if info.Mode()&fs.ModeSticky != 0 || os.Chmod(d.cfg.Data, 0o700) != nil {
		slog.Warn("other users of this machine can read the data folder; give --data a folder of its own", "folder", d.cfg.Data)
	}
}

func (d *Directory) checkApartFromData(dir string) error {
	if overlap(dir, d.cfg.Data) {
		return Invalid("the workspace %s and the data folder %s overlap, so tasks could reach the database and keys: use separate folders", dir, d.cfg.Data)
	}
	return nil
}

// admitFolder returns the real path of a folder that may become a workspace.
// Workspaces never overlap: a file with two names would escape the members and rules of one of them.
func (d *Directory) admitFolder(v *View, dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		return "", Invalid("%q is not a full path: give the folder's path on the server, from the root", dir)
	}
	dir = realPath(dir)
	if err := d.checkApartFromData(dir); err != nil {
		return "", err
	}
	if overlap(dir, d.usersFolder()) {
		return "", Invalid("%s overlaps %s, which holds the users' own workspaces: choose a separate folder", dir, d.usersFolder())
	}
	for _, w := range append(v.Workspaces(), &Workspace{Name: FirstUser, Dir: d.cfg.Workspace}) {
		if overlap(dir, w.Dir) {
			return "", Invalid("%s overlaps the workspace %q at %s: choose a separate folder", dir, w.Name, w.Dir)
		}
	}
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return dir, nil
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", Invalid("%s is not a folder and cannot be made one: %v", dir, errors.Unwrap(err))
	}
	return dir, nil
}

// setFolderAside renames a user's folder around their deletion, so that a later user of that name starts empty.
func (d *Directory) setFolderAside(user string, deleteUser func() error) error {
	if user == FirstUser {
		return deleteUser() // --workspace is the operator's folder
	}
	dir := d.ownFolder(user)
	aside := filepath.Join(d.usersFolder(), ".deleted-"+user+time.Now().UTC().Format("-20060102-150405.000000"))
	if err := os.Rename(dir, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("set aside the workspace of %s: %w", user, err)
	}
	err := deleteUser()
	if err != nil {
		_ = os.Rename(aside, dir) // fails only if there was no folder
	}
	return err
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

func overlap(a, b string) bool {
	a, b = realPath(a), realPath(b)
	return holds(a, b) || holds(b, a)
}

// holds also compares files, for volumes that ignore case or are mounted twice.
func holds(outer, inner string) bool {
	info, err := os.Stat(outer)
	if err != nil {
		return strings.HasPrefix(inner+string(filepath.Separator), outer+string(filepath.Separator))
	}
	for last := ""; inner != last; last, inner = inner, filepath.Dir(inner) {
		if other, err := os.Stat(inner); err == nil && os.SameFile(info, other) {
			return true
		}
	}
	return false
}
