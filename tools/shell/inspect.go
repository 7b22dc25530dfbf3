package shell

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"errand/tools"
)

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
