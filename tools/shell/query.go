package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// query is one question to a repository.
type query struct {
	git            *git
	commits, paths []string
	// denied is nil if every path may be read.
	denied func(name string) bool
	notes  []string
}

func (q *query) run(ctx context.Context, args ...string) (string, error) {
	return q.git.run(ctx, slices.Concat(args, q.commits, []string{"--"}, q.paths)...)
}

// omit has git list the paths that it would show, each after a prefix of the given length, and excludes the denied ones.
func (q *query) omit(ctx context.Context, prefix int, args ...string) error {
	list, err := q.run(ctx, append(args, "-z")...)
	var names []string
	for _, entry := range fields(list) {
		if name := entry[min(prefix, len(entry)):]; q.denied(name) {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		q.paths, q.notes = append(q.paths, literals("exclude,", names)...), append(q.notes, "Files that you may not read are left out.")
	}
	return err
}

func (q *query) status(ctx context.Context) (string, error) {
	q.commits = nil
	args := []string{"status", "--short", "--ignore-submodules=dirty"}
	if q.denied != nil {
		args = append(args, "--no-renames", "--untracked-files=all")
		if err := q.omit(ctx, len("XY "), append(args, "--no-branch")...); err != nil {
			return "", err
		}
	}
	return q.run(ctx, append(args, "--branch")...)
}

func (q *query) log(ctx context.Context, limit int) (string, error) {
	text, err := q.run(ctx, "log", "--format=%h %ad %an: %s", "--date=iso-strict-local", fmt.Sprint("--max-count=", limit+1))
	if lines := strings.SplitAfter(text, "\n"); len(lines)-1 > limit {
		text, q.notes = strings.Join(lines[:limit], ""), append(q.notes, "There are older commits; raise limit to see them.")
	}
	return text, err
}

func (q *query) blame(ctx context.Context, file string) (string, error) {
	if file == "." {
		return "", errors.New("blame needs path to name a file")
	}
	q.paths = []string{file} // blame takes a name, not a pathspec
	return q.run(ctx, "blame", "--no-textconv", "--date=short", "--no-ignore-revs-file")
}

// changes serves diff and show.
func (q *query) changes(ctx context.Context, action string) (string, error) {
	args, names := []string{action, "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty"}, []string{"--name-only"}
	if action == "show" {
		args, names = append(args, "--diff-merges=first-parent", "--format=medium"), append(names, "--format=")
	}
	if q.commits == nil {
		q.commits = []string{"HEAD^{commit}"} // so that diff shows staged changes too
		if _, unborn := q.git.run(ctx, "rev-parse", "--verify", q.commits[0]); unborn != nil && action == "diff" {
			q.commits = []string{"--cached"}
		}
	}
	if q.denied != nil {
		args = append(args, "--no-renames") // a rename would show a denied file under another's name
		if err := q.omit(ctx, 0, slices.Concat(args, names)...); err != nil {
			return "", err
		}
	}
	return q.run(ctx, args...)
}
