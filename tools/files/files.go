// Package files holds the tools that read and change a workspace's files.
package files

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"slices"
	"strings"

	"errand/store"
	"errand/tools"
	"errand/tools/files/disk"
	"errand/tools/undo"
)

// The actions that any tool needs on a file that it touches.
const (
	ReadAction  = "file_read"
	WriteAction = "file_write"
)

//go:embed *.md
var docs embed.FS

// Files is the family of file tools.
type Files struct {
	db  *store.DB
	log *undo.Log
}

// New returns file tools whose changes can be undone from log.
func New(db *store.DB, log *undo.Log) *Files { return &Files{db, log} }

// Tools returns the definitions.
func (f *Files) Tools() []*tools.Tool {
	return []*tools.Tool{f.readTool(), listTool(), searchTool(), f.writeTool(), f.editTool(), f.moveTool(), f.deleteTool()}
}

func info(verb string, effect tools.Effect) tools.Info {
	doc, _ := docs.ReadFile(verb + ".md") // embedded
	return tools.Info{Name: "file_" + verb, Version: 1, Description: string(doc), Effect: effect, Look: effect == tools.Read}
}

func openRoot(env *tools.Env) (*os.Root, error) {
	root, err := os.OpenRoot(env.Dir)
	return root, disk.Explain("the workspace", err)
}

// Path gives the canonical form of a path, for an assessment. The file need not exist.
func Path(env *tools.Env, name string) (string, error) { return canonical(env, name, true) }

func canonical(env *tools.Env, name string, follow bool) (string, error) {
	root, err := openRoot(env)
	if err != nil {
		return "", err
	}
	defer root.Close()
	resolved, err := disk.Resolve(root, name, follow)
	if tools.IsUnknown(name) && !tools.IsUnknown(resolved) {
		// A reference may hold slashes, so a ".." after it neither cancels it nor is sure to lead out.
		if _, early := disk.Resolve(root, name[:strings.Index(name, tools.Unknown)]+tools.Unknown, false); early == nil {
			return tools.Unknown, nil
		}
	}
	return resolved, err
}

// Open opens a regular file in the workspace for a tool that has declared file_read on its Path.
func Open(env *tools.Env, name string) (*os.File, error) {
	root, err := openRoot(env)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if name, err = disk.Resolve(root, name, true); err != nil {
		return nil, err
	}
	file, _, err := disk.Open(root, name)
	if disk.Missing(err) {
		err = fmt.Errorf("%w; file_list shows what there is", err)
	}
	return file, err
}

// touch declares actions on a path.
func touch(a *tools.Assessment, name string, actions ...string) {
	a.Targets = append(a.Targets, name)
	for _, action := range actions {
		a.Needs = append(a.Needs, tools.Need{Action: action, Resource: name})
	}
}

// AssessRead declares actions that show what is at a path.
func AssessRead(env *tools.Env, name string, actions ...string) (tools.Assessment, error) {
	a := tools.Assessment{Private: tools.Files, Outside: true}
	name, err := Path(env, name)
	touch(&a, name, actions...)
	return a, err
}

// AssessWrite declares a Write, for any tool that saves a file.
func AssessWrite(env *tools.Env, name string, more ...string) (a tools.Assessment, err error) {
	name, err = Path(env, name)
	touch(&a, name, append([]string{WriteAction}, more...)...)
	return a, cmp.Or(err, outsideGit(name))
}

// outsideGit refuses git's own files: a hook or a setting there runs with the user's next git command, outside any sandbox.
func outsideGit(name string) error {
	if slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
		return fmt.Errorf("%w %q: it is one of git's own files; change those with git", disk.ErrPath, name)
	}
	return nil
}

// permits returns a test of whether the rules allow all the actions on a path met on the way.
func permits(call *tools.Call, actions ...string) func(name string) bool {
	actions = slices.DeleteFunc(slices.Clone(actions), func(action string) bool { return !call.Restricted(action) })
	return func(name string) bool {
		return !slices.ContainsFunc(actions, func(action string) bool { return !call.Allowed(tools.Need{Action: action, Resource: name}) })
	}
}
