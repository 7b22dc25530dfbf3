package shell

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"errand/tools"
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

// inspect deals with what no mount can prevent, as the paths did not exist: new files that a rule forbids,
// and new triggers. They are moved aside, never deleted: one may be a person's, made while the command ran.
func (s *Shell) inspect(ctx context.Context, call *tools.Call, before *survey) error {
	root, err := os.OpenRoot(call.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// A folder that can be entered but not listed would conceal them.
	after, err := s.survey(ctx, call, true)
	for opened := slices.Clone(before.unlisted); err == nil && len(added(opened, after.unlisted)) > 0; {
		for _, name := range added(opened, after.unlisted) {
			opened = append(opened, name)
			permit(root, name, 0o500)
		}
		after, err = s.survey(ctx, call, true)
	}
	if err != nil {
		return fmt.Errorf("check what the command wrote: %w", err)
	}

	refused := map[string]string{}
	for name, t := range after.triggers {
		if s.planted(ctx, before, name, t) {
			refused[name] = "it could make git run a program outside the sandbox"
		}
	}
	// The rules may have changed meanwhile, so a forbidden path must also be new.
	for _, name := range slices.Concat(after.frozen, after.links) {
		target, existed := before.existing[name]
		unseen := name == "." || before.existing == nil || slices.ContainsFunc(before.hidden, func(dir string) bool { return under(name, dir) })
		if !unseen && (!existed || target != after.existing[name]) {
			refused[name] = "the rules do not allow file_write on it"
		}
	}
	var failures []error
	aside := "errand-refused-" + strings.ToLower(rand.Text()[:6])
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(refused))) {
		to := path.Join(aside, name) + ".refused"
		permit(root, path.Dir(name), 0o700)
		if err = root.MkdirAll(path.Dir(to), 0o755); err == nil {
			err = root.Rename(name, to)
		}
		if old := before.triggers[name]; err == nil && old.config {
			err = root.WriteFile(name, []byte(old.content), 0o600)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("the command wrote %s, though %s; remove it yourself: %w", name, refused[name], err))
		} else if len(failures) < 10 {
			failures = append(failures, fmt.Errorf("the command wrote %s, which was moved to %s: %s", name, to, refused[name]))
		}
	}
	return errors.Join(failures...)
}

// permit gives the owner back rights that a command may have taken away. What follows reports any failure.
func permit(root *os.Root, name string, rights fs.FileMode) {
	if info, err := root.Stat(name); err == nil {
		_ = root.Chmod(name, info.Mode()|rights)
	}
}

func added(before, after []string) []string {
	return slices.DeleteFunc(slices.Clone(after), func(name string) bool { return slices.Contains(before, name) })
}
