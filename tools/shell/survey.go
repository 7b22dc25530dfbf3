package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"errand/tools"
	"errand/tools/files"
	"errand/tools/sandbox"
)

// maxProtected keeps a command's mounts to what starts within a second or so.
const maxProtected = 2000

// survey is what in a workspace needs care, at one moment. Names are relative to dir.
type survey struct {
	dir string
	// hidden may not be read, and frozen may not be changed.
	hidden, frozen []string
	// links may not be changed either, but nothing can be mounted on them.
	links []string
	// existing has every name, with its target if it is a link. It is nil unless some writes are forbidden.
	existing map[string]string
	// unlisted are the folders that we could not look into.
	unlisted []string
	// repositories are the folders that git would take for its own, whatever their names.
	repositories []string
	triggers     map[string]trigger
}

func allows(call *tools.Call, action string) (restricted bool, allowed func(name string) bool) {
	restricted = call.Restricted(action)
	return restricted, func(name string) bool { return !restricted || call.Allowed(tools.Need{Action: action, Resource: name}) }
}

func (s *Shell) survey(ctx context.Context, call *tools.Call, writes bool) (*survey, error) {
	v := &survey{dir: call.Dir}
	secrets, readable := allows(call, files.ReadAction)
	guarded, writable := allows(call, files.WriteAction)
	if !secrets && !writes {
		return v, nil
	}
	foreign, err := s.box.Foreign(ctx, call.Dir)
	if err != nil {
		return nil, err
	}
	if guarded && writes {
		v.existing = map[string]string{}
	}
	// It asks the system for nothing but names, so it costs a fraction of the snapshot beside it.
	var walk func(dir string, frozen bool)
	walk = func(dir string, frozen bool) {
		entries, err := os.ReadDir(filepath.Join(call.Dir, dir))
		if err != nil && !os.IsNotExist(err) {
			v.unlisted = append(v.unlisted, dir)
		}
		if has(entries, "objects") && has(entries, "refs") {
			v.repositories = append(v.repositories, dir)
		}
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			if ctx.Err() != nil || slices.Contains(foreign, name) {
				continue
			}
			if v.existing != nil {
				v.existing[name] = ""
			}
			locked := writes && !frozen && !writable(name)
			if entry.Type() == fs.ModeSymlink {
				if v.existing != nil {
					v.existing[name], _ = os.Readlink(filepath.Join(call.Dir, name))
				}
				if locked {
					v.links = append(v.links, name)
				}
				continue
			}
			if locked {
				v.frozen = append(v.frozen, name)
			}
			if !readable(name) {
				v.hidden = append(v.hidden, name)
			} else if entry.IsDir() {
				walk(name, frozen || locked)
			}
		}
	}
	if !writable(".") {
		v.frozen, writes = []string{"."}, false
	}
	walk(".", false)
	if secrets || v.existing != nil {
		v.hidden = append(v.hidden, v.unlisted...) // a command might make them readable
	}
	if writes {
		v.triggers, err = findTriggers(call.Dir, v.repositories)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return v, err
}

func has(entries []os.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) })
}

func under(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// protect tells the sandbox what the survey found.
func (s *Shell) protect(ctx context.Context, v *survey, c *sandbox.Command) error {
	if n := len(v.hidden) + len(v.frozen); n > maxProtected {
		return fmt.Errorf("the rules protect %d separate paths in the workspace, and the limit is %d; protect whole folders", n, maxProtected)
	}
	c.Hidden, c.Frozen = slices.Clone(v.hidden), v.frozen
	c.ReadOnly = c.ReadOnly || slices.Contains(v.frozen, ".")
	// A repository holds copies of its files, so one that has ever tracked a hidden path is hidden too.
	for _, repository := range v.repositories {
		var inside []string
		tree := path.Dir(repository)
		for _, name := range v.hidden {
			if under(name, tree) && !under(name, repository) {
				inside = append(inside, strings.TrimPrefix(name, tree+"/"))
			}
		}
		if path.Base(repository) != ".git" || len(inside) == 0 {
			continue
		}
		g := git{box: s.box, workspace: v.dir, tree: tree, hidden: v.hidden, limit: 1 << 20}
		for _, query := range [][]string{{"ls-files", "--"}, {"rev-list", "--max-count=1", "--all", "--reflog", "--full-history", "--"}} {
			found, err := g.run(ctx, append(query, literals("", inside)...)...)
			if errors.Is(err, sandbox.ErrNotStarted) && s.box.Find("git") != "" {
				return err
			}
			if err != nil || found != "" {
				c.Hidden = append(c.Hidden, repository)
				break
			}
		}
	}
	return nil
}
