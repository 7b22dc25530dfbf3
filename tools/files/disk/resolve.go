// Package disk reaches the files of a workspace, and none outside it.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"
)

// ErrPath marks a path that cannot name a file in the workspace.
var ErrPath = errors.New("bad path")

const (
	maxLinks = 40
	maxPath  = 4096
)

// Resolve gives the canonical form of a name: clean, relative to the root, /-separated and free of links.
// The file need not exist. Without follow, a link at the very end stands for itself.
func Resolve(root *os.Root, name string, follow bool) (string, error) {
	if name == "" || len(name) > maxPath || strings.ContainsRune(name, 0) {
		return "", fmt.Errorf("%w %.80q: give a path in the workspace, such as notes/a.md", ErrPath, name)
	}
	outside := fmt.Errorf("%w %q: it leads out of the workspace; give a path inside it, such as notes/a.md", ErrPath, name)
	if strings.HasPrefix(name, "~/") {
		return "", outside
	}
	at := "."
	var rest []string
	push := func(target string) bool {
		if filepath.IsAbs(target) {
			at, target = ".", inside(root.Name(), target)
		}
		rest = append(strings.FieldsFunc(filepath.ToSlash(target), func(r rune) bool { return r == '/' }), rest...)
		return target != ""
	}
	if !push(name) {
		return "", outside
	}
	for links := 0; len(rest) > 0; {
		part := rest[0]
		if rest = rest[1:]; part == ".." && at == "." {
			return "", outside
		}
		next, info := lookUp(root, at, part)
		if info == nil || info.Mode()&fs.ModeSymlink == 0 || !follow && len(rest) == 0 {
			at = next
			continue
		}
		if links++; links > maxLinks {
			return "", fmt.Errorf("%w %q: its links go round in a circle", ErrPath, name)
		}
		target, err := root.Readlink(next)
		if err != nil {
			return "", Explain(name, err)
		}
		if !push(target) {
			return "", outside
		}
	}
	return at, nil
}

// inside makes an absolute path relative to dir, or returns "".
func inside(dir, abs string) string {
	real, _ := filepath.EvalSymlinks(dir)
	for _, base := range []string{dir, real} {
		if rel, err := filepath.Rel(base, abs); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return ""
}

// lookUp finds a name as the disk spells it, so that another spelling neither misses a file nor slips past a rule.
// An accent can be written in two ways that look alike, and macOS and Windows also ignore case.
func lookUp(root *os.Root, dir, name string) (string, fs.FileInfo) {
	for _, form := range []string{name, norm.NFC.String(name), norm.NFD.String(name)} {
		info, err := root.Lstat(path.Join(dir, form))
		if err != nil {
			continue
		}
		if runtime.GOOS != "linux" {
			entries, _ := fs.ReadDir(root.FS(), dir)
			for _, e := range entries {
				if strings.EqualFold(norm.NFC.String(e.Name()), norm.NFC.String(name)) {
					if other, err := e.Info(); err == nil && os.SameFile(info, other) {
						form = e.Name()
					}
				}
			}
		}
		return path.Join(dir, form), info
	}
	return path.Join(dir, name), nil
}

// Canonical is Resolve in the workspace at dir, following every link.
func Canonical(dir, name string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return Resolve(root, name, true)
}

// Missing reports whether an error means that there is nothing at a path.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Explain words an error from the system with the name that the user knows, in place of the server's own path.
func Explain(name string, err error) error {
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("%s: %w", name, err)
}
