package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"errand/tools"
	"errand/tools/files/disk"
)

const maxListed = 100_000

type listIn struct {
	Path string `json:"path,omitempty" jsonschema:"a folder; default the workspace"`
	Glob string `json:"glob,omitempty" jsonschema:"such as *.pdf, or **/*.pdf for subfolders too"`
}

// Entry is one line of a folder's listing.
type Entry struct {
	Name     string `json:"name"`
	Path     string `json:"path"`
	Type     string `json:"type" jsonschema:"file, folder, link or other" enum:"file,folder,link,other"`
	Size     int64  `json:"size"`
	Modified string `json:"modified"`
}

type listOut struct {
	Entries []Entry `json:"entries"`
}

// describe makes the entry for a path.
func describe(name string, info fs.FileInfo, zone *time.Location) Entry {
	e := Entry{Name: info.Name(), Path: name, Type: "other", Modified: info.ModTime().In(zone).Format(time.RFC3339)}
	switch info.Mode().Type() {
	case 0:
		e.Type, e.Size = "file", info.Size()
	case fs.ModeDir:
		e.Type = "folder"
	case fs.ModeSymlink:
		e.Type = "link"
	}
	return e
}

func listTool() *tools.Tool {
	return tools.Define(tools.Spec[listIn, listOut]{
		Info: info("list", tools.Read),
		Assess: func(_ context.Context, env *tools.Env, in listIn) (tools.Assessment, error) {
			return AssessRead(env, cmp.Or(in.Path, "."), ReadAction, "file_list")
		},
		Run: list,
	})
}

func list(ctx context.Context, call *tools.Call, in listIn) (listOut, error) {
	out := listOut{Entries: []Entry{}}
	root, err := openRoot(call.Env)
	if err != nil {
		return out, err
	}
	defer root.Close()
	dir, err := disk.Resolve(root, cmp.Or(in.Path, "."), true)
	if err != nil {
		return out, err
	}
	if info, err := root.Stat(dir); err == nil && !info.IsDir() {
		return listOut{[]Entry{describe(dir, info, call.Zone)}}, nil
	} else if disk.Missing(err) {
		return out, fmt.Errorf(`%s does not exist; list "." to see what there is`, dir)
	}
	pattern, err := parseGlob(cmp.Or(in.Glob, "*"))
	if err != nil {
		return out, err
	}
	allowed, depth := permits(call, ReadAction, "file_list"), strings.Count(string(pattern), "/")
	err = disk.Walk(ctx, root, dir, func(name string, info fs.FileInfo, err error) error {
		if err != nil || !allowed(name) {
			return fs.SkipDir
		}
		if pattern.matches(dir, name) {
			out.Entries = append(out.Entries, describe(name, info, call.Zone))
		}
		if len(out.Entries) > maxListed {
			return fmt.Errorf("%s has over %d entries; narrow the list with glob", dir, maxListed)
		}
		if path.Base(name) == ".git" || !strings.Contains(in.Glob, "**") && strings.Count(below(dir, name), "/") >= depth {
			return fs.SkipDir
		}
		return nil
	})
	return out, err
}
