package sandbox

import (
	"os/exec"
	"path/filepath"
	"slices"

	"errand/tools/sandbox/supervisor"
)

// findSystem lists what commands may read. Each file appears under its real path alone, so one cover hides it.
func findSystem(programs []string) (found []entry) {
	var targets []string
	for _, pattern := range slices.Concat(systemPaths, programs) {
		matches, _ := filepath.Glob(pattern) // a bad pattern matches nothing
		for _, path := range matches {
			if target, err := resolve(path); err == nil {
				targets = append(targets, target)
				if target != path && filepath.IsAbs(path) {
					found = append(found, entry{Kind: supervisor.Link, Path: path, Target: target})
				}
			}
		}
	}
	slices.Sort(targets)
	var roots []entry
	covered := func(e entry) bool {
		return slices.ContainsFunc(roots, func(root entry) bool { return within(e.Path, root.Path) })
	}
	for _, target := range targets {
		if e := (entry{Kind: supervisor.ReadOnly, Path: target}); !covered(e) {
			roots = append(roots, e)
		}
	}
	return append(slices.DeleteFunc(found, covered), roots...)
}

func (s *Sandbox) path() (dirs []string) {
	for _, dir := range s.options.Programs {
		dirs = append(dirs, filepath.Join(dir, "bin"))
	}
	return append(dirs, searchPath...)
}

// Find returns the path of a program that commands can run, or "".
func (s *Sandbox) Find(name string) string {
	for _, dir := range s.path() {
		path := filepath.Join(dir, name)
		if _, err := exec.LookPath(path); err != nil {
			continue
		}
		target, _ := resolve(path)
		if slices.ContainsFunc(s.system(), func(e entry) bool { return within(target, e.Path) }) {
			return path
		}
	}
	return ""
}

// offered reports whether the admin named this very folder for commands, perhaps inside their home.
func (s *Sandbox) offered(path string) bool {
	return slices.ContainsFunc(s.options.Programs, func(dir string) bool {
		dir, _ = resolve(dir)
		return dir == path
	})
}
