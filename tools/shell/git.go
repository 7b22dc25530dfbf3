package shell

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"errand/tools/sandbox"
)

// git runs git on one repository, read-only and with no network.
type git struct {
	box *sandbox.Sandbox
	// tree is the repository's top folder, relative to the workspace.
	workspace, tree string
	hidden          []string
	limit           int64
	zone            string
	// filters are the repository's filter settings, to be emptied.
	filters []string
}

// quiet overrides the settings that make a reading command start a program. The sandbox would contain
// that program, but it could pass off the history of a hidden file as the content of another.
var quiet = []string{
	"core.fsmonitor=false", "core.hooksPath=/dev/null", "log.showSignature=false", "log.follow=false", "core.quotePath=false",
	"color.ui=false", "diff.submodule=short", "safe.directory=*", "gpg.program=", "gpg.ssh.program=", "gpg.x509.program=",
}

func (g *git) run(ctx context.Context, args ...string) (string, error) {
	settings := slices.Concat(quiet, g.filters)
	env := []string{
		"GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=", "GIT_NO_REPLACE_OBJECTS=1", "GIT_CONFIG_NOSYSTEM=1", "TZ=" + g.zone,
		fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)),
	}
	for i, setting := range settings { // not with -c, which would split a filter's name at an equals sign
		at := strings.LastIndex(setting, "=")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[:at]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[at+1:]))
	}
	streams := newCapture(g.limit, nil)
	code, err := g.box.Run(ctx, sandbox.Command{
		// Naming the work tree overrides core.worktree, which could give files other names than the rules know.
		Argv: append([]string{g.box.Find("git"), "-C", "./" + g.tree, "--git-dir=.git", "--work-tree=.", "--no-pager"}, args...),
		Env:  env, Dir: g.workspace, ReadOnly: true, Hidden: g.hidden, Stdout: &streams.stdout, Stderr: &streams.stderr,
	})
	if err == nil && code != 0 {
		err = fmt.Errorf("git %s failed in %s%s", args[0], path.Clean(g.tree), tail(strings.ToValidUTF8(streams.stderr.String(), "\uFFFD")))
	}
	return streams.stdout.String(), classify(err)
}

// dropFilters turns off the programs through which git would pass the work tree's files.
func (g *git) dropFilters(ctx context.Context) error {
	names, err := g.run(ctx, "config", "--list", "--name-only", "-z")
	for _, name := range fields(names) {
		if strings.HasPrefix(name, "filter.") {
			g.filters = append(g.filters, name+"=")
		}
	}
	return err
}

// fields splits the output of git's -z.
func fields(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// literals makes pathspecs in which no character is special.
func literals(magic string, names []string) (specs []string) {
	for _, name := range names {
		specs = append(specs, ":("+magic+"literal)"+name)
	}
	return specs
}
