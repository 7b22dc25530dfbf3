package shell

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/tools"
	"errand/tools/files"
)

//go:embed repository.md
var repositoryDoc string

type repositoryIn struct {
	Action   string `json:"action"`
	Path     string `json:"path,omitempty" jsonschema:"the repository, or a file or folder in it; default ."`
	Revision string `json:"revision,omitempty" jsonschema:"a commit, branch or tag; for log and diff also a..b"`
	Limit    int    `json:"limit,omitempty" jsonschema:"commits in log; default 20"`
}

type repositoryOut struct {
	Text string `json:"text"`
	Note string `json:"note,omitempty"`
}

// revisionName admits no option, and no colon, by which a revision would name a file.
var revisionName = lazy(`^[\pL\pN_@][\pL\pN_@/.+#~^{}-]*$`)

func (s *Shell) repositoryTool() *tools.Tool {
	return tools.Define(tools.Spec[repositoryIn, repositoryOut]{
		Info: tools.Info{
			Name: "repository", Version: 1, Description: repositoryDoc, Effect: tools.Read, Look: true,
			Unavailable: func(context.Context, *tools.Env) string {
				why := s.box.Report().Unavailable()
				if why == "" && s.box.Find("git") == "" {
					return "install git"
				}
				return why
			},
		},
		Refine: func(schema *jsonschema.Schema) {
			schema.Properties["action"].Enum = []any{"status", "log", "diff", "show", "blame"}
			schema.Properties["limit"].Minimum = new(1.0)
		},
		Assess: func(_ context.Context, env *tools.Env, in repositoryIn) (tools.Assessment, error) {
			return files.AssessRead(env, cmp.Or(in.Path, "."), "repository", files.ReadAction)
		},
		Run: s.repository,
	})
}

// commits returns the revision as arguments. It makes git insist on commits: a file's or
// folder's object has no path to ask the rules about.
func (in repositoryIn) commits() ([]string, error) {
	if in.Revision == "" {
		return nil, nil
	}
	dots := ".."
	if strings.Contains(in.Revision, "...") {
		dots = "..."
	}
	ends := strings.SplitN(in.Revision, dots, 2)
	for i, end := range ends {
		if end = cmp.Or(end, "HEAD"); !revisionName().MatchString(end) || strings.Contains(end, "..") {
			return nil, fmt.Errorf("%q is not a revision; give a commit, branch or tag such as HEAD~2, and any file in path", in.Revision)
		}
		ends[i] = end + "^{commit}"
	}
	return []string{strings.Join(ends, dots)}, nil
}

// locate splits a path in the workspace at the top folder of its repository.
func locate(env *tools.Env, name string) (tree, inside string, err error) {
	if name, err = files.Path(env, cmp.Or(name, ".")); err != nil {
		return "", "", err
	}
	for tree = name; ; tree = path.Dir(tree) {
		if _, err := os.Lstat(filepath.Join(env.Dir, tree, ".git")); err == nil {
			inside, err = filepath.Rel(tree, name)
			return tree, inside, err
		} else if tree == "." {
			return "", "", fmt.Errorf("%q is not in a git repository; set path to a repository's folder in the workspace", name)
		}
	}
}

func (s *Shell) repository(ctx context.Context, call *tools.Call, in repositoryIn) (out repositoryOut, err error) {
	commits, err := in.commits()
	if err != nil {
		return out, err
	}
	tree, inside, err := locate(call.Env, in.Path)
	if err != nil {
		return out, err
	}
	foreign, err := s.box.Foreign(ctx, call.Dir)
	if err != nil {
		return out, err
	}
	restricted, readable := allows(call, files.ReadAction)
	denied := func(name string) bool {
		name = path.Join(tree, name)
		return !readable(name) || slices.ContainsFunc(foreign, func(dir string) bool { return under(name, dir) })
	}
	if restricted = restricted || len(foreign) > 0; denied(inside) {
		return out, fmt.Errorf("%q is not yours to read", in.Path)
	}
	v, err := s.survey(ctx, call, false)
	if err != nil {
		return out, err
	}
	// A link or a gitdir file could borrow another repository's history, under other names than the rules know.
	if restricted {
		if info, err := os.Lstat(filepath.Join(call.Dir, tree, ".git")); err != nil || !info.IsDir() {
			return out, errors.New("a linked work tree or submodule cannot be read while rules hide some files")
		}
	}
	if len(v.hidden) > 0 { // so could alternates
		v.hidden = append(v.hidden, slices.DeleteFunc(v.repositories, func(dir string) bool { return under(dir, path.Join(tree, ".git")) })...)
	}
	g := &git{box: s.box, workspace: call.Dir, tree: tree, hidden: v.hidden, limit: call.MaxValue, zone: call.Zone.String()}
	if err := g.dropFilters(ctx); err != nil {
		return out, err
	}

	q := &query{git: g, commits: commits}
	if restricted {
		q.denied = denied
	}
	if inside != "." {
		q.paths = literals("", []string{inside})
	}
	switch in.Action {
	case "status":
		out.Text, err = q.status(ctx)
	case "log":
		out.Text, err = q.log(ctx, min(cmp.Or(in.Limit, 20), 1<<30))
	case "blame":
		out.Text, err = q.blame(ctx, inside)
	default:
		out.Text, err = q.changes(ctx, in.Action)
	}
	if err != nil {
		return repositoryOut{}, err
	}
	if !utf8.ValidString(out.Text) {
		out.Text, q.notes = strings.ToValidUTF8(out.Text, "\uFFFD"), append(q.notes, "Bytes that are not UTF-8 are shown as \uFFFD.")
	}
	out.Note = strings.Join(q.notes, " ")
	return out, nil
}
