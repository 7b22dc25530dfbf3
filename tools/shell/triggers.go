package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"errand/tools/files/disk"
	"errand/tools/sandbox"
)

// maxTrigger is as much of a hook or a configuration as is compared.
const maxTrigger = 1 << 20

// trigger is a git hook or configuration: a file that can make the user's next git command run a program, outside any sandbox.
type trigger struct {
	content string
	config  bool
}

// harmless matches the settings that ordinary work with git writes, none of which names a program.
var harmless = lazy(`^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|quotepath|sparsecheckout\w*)` +
	`|user\.(name|email)|init\.defaultbranch|extensions\.(objectformat|refstorage|worktreeconfig)|(pull|push|fetch|color|advice|index)\..*|(commit|tag)\.gpgsign|gc\.auto` +
	`|branch\..*|remote\..*\.(url|pushurl|fetch|push|tagopt|mirror|promisor|partialclonefilter)|submodule\.(.*\.)?(url|active)|lfs\.repositoryformatversion)(\n|$)`)

func findTriggers(dir string, repositories []string) (map[string]trigger, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	found := map[string]trigger{}
	add := func(name string, config bool) {
		if target, err := root.Readlink(name); err == nil {
			found[name] = trigger{content: "a link to " + target}
		} else if file, _, err := disk.Open(root, name); err == nil {
			content, _ := io.ReadAll(io.LimitReader(file, maxTrigger))
			found[name] = trigger{string(content), config && len(content) < maxTrigger}
			_ = file.Close()
		} else if errors.Is(err, fs.ErrPermission) {
			found[name] = trigger{content: "unreadable"}
		}
	}
	for _, repository := range repositories {
		add(path.Join(repository, "config"), true)
		add(path.Join(repository, "config.worktree"), true)
		add(path.Join(repository, "hooks"), false)
		worktrees, _ := fs.ReadDir(root.FS(), path.Join(repository, "worktrees"))
		for _, worktree := range worktrees {
			add(path.Join(repository, "worktrees", worktree.Name(), "config.worktree"), true)
		}
		hooks, _ := fs.ReadDir(root.FS(), path.Join(repository, "hooks"))
		for _, hook := range hooks {
			if !strings.Contains(hook.Name(), ".") { // no hook's name has a dot
				add(path.Join(repository, "hooks", hook.Name()), false)
			}
		}
	}
	return found, nil
}

// settings has git itself read a configuration.
func (s *Shell) settings(ctx context.Context, dir, content string) ([]string, error) {
	var out strings.Builder
	code, err := s.box.Run(ctx, sandbox.Command{
		Argv: []string{s.box.Find("git"), "-C", "/usr", "config", "--file", "-", "--list", "-z"},
		Dir:  dir, ReadOnly: true, Stdin: strings.NewReader(content), Stdout: &out,
	})
	if err == nil && code != 0 {
		err = errors.New("git cannot read it")
	}
	return fields(out.String()), err
}

// planted reports whether a trigger can run anything that the workspace could not before. Moving one is no harm.
func (s *Shell) planted(ctx context.Context, before *survey, name string, t trigger) bool {
	for oldName, old := range before.triggers {
		if old == t && path.Base(oldName) == path.Base(name) {
			return false
		}
	}
	if !t.config {
		return true
	}
	now, err := s.settings(ctx, before.dir, t.content)
	now = slices.DeleteFunc(now, func(setting string) bool {
		// A submodule names its work tree. One outside the workspace would be written to by the next checkout.
		if tree, ok := strings.CutPrefix(setting, "core.worktree\n"); ok {
			_, err := disk.Canonical(before.dir, path.Dir(name)+"/"+tree)
			return err == nil && !path.IsAbs(tree)
		}
		return harmless().MatchString(setting)
	})
	if err != nil || len(now) == 0 {
		return err != nil
	}
	old, _ := s.settings(ctx, before.dir, before.triggers[name].content)
	return slices.ContainsFunc(now, func(setting string) bool { return !slices.Contains(old, setting) })
}
