package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"errand/tools/sandbox/supervisor"
)

// entry is one path of the file system as a command sees it.
type entry = supervisor.Mount

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// view is what one command may see, with every path real and absolute.
type view struct {
	// system is readable, but for the covers, which lie within it.
	system []entry
	covers []string
	dir    string
	// hidden and frozen lie within dir.
	hidden, frozen []string
}

func (s *Sandbox) view(c Command, hide []string) (*view, error) {
	dir, err := resolve(c.Dir)
	if err != nil {
		return nil, fmt.Errorf("open the workspace: %w", err)
	}
	if dir == filepath.Dir(dir) {
		return nil, errors.New("the workspace is the whole file system; choose a folder")
	}
	v := &view{dir: dir, system: slices.DeleteFunc(slices.Clone(s.system()), func(e entry) bool { return within(e.Path, dir) })}
	for _, path := range c.Hidden {
		v.hidden = append(v.hidden, filepath.Join(dir, path))
	}
	for _, path := range c.Frozen {
		if !c.ReadOnly {
			v.frozen = append(v.frozen, filepath.Join(dir, path))
		}
	}
	// A service's home is often / or a system folder, which holds nothing of its own.
	if home, err := os.UserHomeDir(); err == nil && home != "/" && !slices.Contains(searchPath, home) {
		hide = append(slices.Clip(hide), home)
	}
	for _, path := range hide {
		switch path, err := resolve(path); {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) || path == dir:
			// What we cannot reach, the command cannot.
		case err != nil:
			return nil, fmt.Errorf("find what to hide: %w", err)
		case within(path, dir):
			v.hidden = append(v.hidden, path)
		default:
			v.system = slices.DeleteFunc(v.system, func(e entry) bool { return within(e.Path, path) && !s.offered(e.Path) })
			if slices.ContainsFunc(v.system, func(e entry) bool { return e.Kind != supervisor.Link && within(path, e.Path) }) {
				v.covers = append(v.covers, path)
			}
		}
	}
	v.covers, v.hidden = outermost(v.covers, nil), outermost(v.hidden, nil)
	v.frozen = outermost(v.frozen, v.hidden)
	return v, nil
}

// Foreign lists the parts of a workspace that are hidden from every command, such as another workspace, relative to it.
func (s *Sandbox) Foreign(ctx context.Context, dir string) (names []string, err error) {
	hide, err := s.options.Hide(ctx)
	if err != nil {
		return nil, err
	}
	v, err := s.view(Command{Dir: dir}, hide)
	if err != nil {
		return nil, err
	}
	for _, path := range v.hidden {
		names = append(names, path[len(v.dir)+1:])
	}
	return names, nil
}

// outermost drops the paths that lie within another, or within one of others.
func outermost(paths, others []string) (kept []string) {
	seen := map[string]bool{}
	for _, path := range others {
		seen[path] = true
	}
	for _, path := range slices.Sorted(slices.Values(paths)) {
		up := path
		for !seen[up] && up != filepath.Dir(up) {
			up = filepath.Dir(up)
		}
		if !seen[up] {
			seen[path], kept = true, append(kept, path)
		}
	}
	return kept
}

// pinned lists the folders above hidden and frozen paths, outermost first. Renaming one would carry
// its protected content to a name that no rule covers.
func (v *view) pinned() (dirs []string) {
	for _, path := range slices.Concat(v.hidden, v.frozen) {
		for dir := filepath.Dir(path); len(dir) > len(v.dir); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
