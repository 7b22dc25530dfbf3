package files

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/sync/errgroup"

	"errand/tools"
	"errand/tools/files/disk"
)

const (
	usualMatches = 200
	maxMatches   = 10_000
	// batchSize is how many files of one folder a worker takes at a time.
	batchSize = 64
)

type searchIn struct {
	Pattern string `json:"pattern" jsonschema:"a regular expression; lower case matches any case"`
	Glob    string `json:"glob,omitempty" jsonschema:"such as *.md"`
	Path    string `json:"path,omitempty" jsonschema:"a folder or file"`
	Limit   int    `json:"limit,omitempty" jsonschema:"default 200"`
}

type match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

type searchOut struct {
	Matches   []match `json:"matches"`
	Truncated bool    `json:"truncated"`
}

func searchTool() *tools.Tool {
	return tools.Define(tools.Spec[searchIn, searchOut]{
		Info: info("search", tools.Read),
		Refine: func(s *jsonschema.Schema) {
			s.Properties["limit"].Minimum, s.Properties["limit"].Maximum = new(0.0), new(float64(maxMatches))
		},
		Assess: func(_ context.Context, env *tools.Env, in searchIn) (tools.Assessment, error) {
			return AssessRead(env, cmp.Or(in.Path, "."), ReadAction, "file_search")
		},
		Run: search,
	})
}

// batch is some files of one folder, and what was found in them.
type batch struct {
	dir     string
	names   []string
	matches []match
}

func search(ctx context.Context, call *tools.Call, in searchIn) (searchOut, error) {
	out := searchOut{Matches: []match{}}
	m, err := newMatcher(in.Pattern)
	if err != nil {
		return out, err
	}
	root, err := openRoot(call.Env)
	if err != nil {
		return out, err
	}
	defer root.Close()
	var (
		limit   = cmp.Or(in.Limit, usualMatches)
		found   atomic.Int64
		batches []*batch
		open    *batch
		workers errgroup.Group
	)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	// Every batch that starts is finished, so the matches are the first in the walk's order however the workers race.
	flush := func() {
		if b := open; b != nil {
			batches, open = append(batches, b), nil
			workers.Go(func() error {
				b.search(ctx, root, m, limit+1)
				found.Add(int64(len(b.matches)))
				return nil
			})
		}
	}
	err = searchable(ctx, call, root, in, func(name string) error {
		dir := path.Dir(name)
		if open == nil || open.dir != dir || len(open.names) == batchSize {
			flush()
			open = &batch{dir: dir}
		}
		if open.names = append(open.names, name); found.Load() > int64(limit) {
			return fs.SkipAll
		}
		return nil
	})
	flush()
	_ = workers.Wait() // they return nothing
	for _, b := range batches {
		out.Matches = append(out.Matches, b.matches...)
	}
	if out.Truncated = len(out.Matches) > limit; out.Truncated {
		out.Matches = out.Matches[:limit]
	}
	return out, cmp.Or(err, ctx.Err())
}

func (b *batch) search(ctx context.Context, root *os.Root, m *matcher, limit int) {
	dir, err := root.OpenRoot(b.dir)
	if err != nil {
		return
	}
	defer dir.Close()
	for _, name := range b.names {
		if f, _, err := disk.Open(dir, path.Base(name)); err == nil {
			m.scan(disk.Until(ctx, f), func(line int, text string) bool {
				b.matches = append(b.matches, match{name, line, text})
				return len(b.matches) < limit
			})
			f.Close()
		}
		if len(b.matches) >= limit {
			break
		}
	}
	b.names = nil
}

// searchable visits the files that the arguments choose, the rules allow and git does not ignore.
func searchable(ctx context.Context, call *tools.Call, root *os.Root, in searchIn, visit func(name string) error) error {
	top, err := disk.Resolve(root, cmp.Or(in.Path, "."), true)
	if err != nil {
		return err
	}
	if info, err := root.Stat(top); err == nil && !info.IsDir() {
		return visit(top)
	}
	if in.Glob != "" && !strings.Contains(in.Glob, "/") {
		in.Glob = "**/" + in.Glob
	}
	pattern, err := parseGlob(in.Glob)
	if err != nil {
		return err
	}
	chain := []string{top}
	for dir := top; dir != "."; chain = append(chain, dir) {
		dir = path.Dir(dir)
	}
	rules := map[string]ignores{}
	for _, dir := range slices.Backward(chain) {
		rules[top] = rules[top].with(root, dir)
	}
	allowed := permits(call, ReadAction, "file_search")
	return disk.Walk(ctx, root, top, func(name string, info fs.FileInfo, err error) error {
		switch inherited := rules[path.Dir(name)]; {
		case err != nil || info.Name() == ".git" || inherited.hide(name, info.IsDir()) || !allowed(name):
			return fs.SkipDir
		case info.IsDir():
			rules[name] = inherited.with(root, name)
		case info.Mode().IsRegular() && (pattern == "" || pattern.matches(top, name) || pattern.matches(".", name)):
			return visit(name)
		}
		return nil
	})
}
