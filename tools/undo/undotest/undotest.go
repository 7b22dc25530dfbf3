// Package undotest gives a test a workspace whose changes are recorded.
package undotest

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"errand/store"
	"errand/store/storetest"
	"errand/tools"
	"errand/tools/files"
	"errand/tools/snapshot"
	"errand/tools/tooltest"
	"errand/tools/undo"
)

// Args are a tool's arguments.
type Args = map[string]any

// Rig is a workspace with the file tools, snapshots and undo. Call is the latest call of the current task.
type Rig struct {
	*testing.T
	DB        *store.DB
	Data      string
	Log       *undo.Log
	Snapshots *snapshot.Recorder
	Tools     *tools.Registry
	Call      *tools.Call
	Host      *tooltest.Host
}

// New returns a rig whose workspace holds the given paths and contents, in turn.
func New(t *testing.T, contents ...string) *Rig {
	r := &Rig{T: t, DB: storetest.Open(t), Data: t.TempDir()}
	r.Call, r.Host = tooltest.NewCall(t)
	r.Restart()
	r.Put(contents...)
	return r
}

// Restart drops all that is held in memory.
func (r *Rig) Restart() {
	var err error
	r.Log, err = undo.New(r.DB, r.Data)
	r.Check(err)
	r.Snapshots, r.Tools = snapshot.New(r.DB, r.Log), tools.NewRegistry(nil)
	r.Check(r.Tools.Add(r.Context(), append(files.New(r.DB, r.Log).Tools(), r.Log.Tool())...))
}

// Check ends the test on an error.
func (r *Rig) Check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// Equal ends the test on a difference.
func (r *Rig) Equal(got, want any) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Fatalf("(-want +got)\n%s", diff)
	}
}

// Path is the full path of a name in the workspace.
func (r *Rig) Path(name string) string { return filepath.Join(r.Call.Dir, name) }

// Put writes paths and contents, as a person would.
func (r *Rig) Put(contents ...string) {
	for i := 0; i < len(contents); i += 2 {
		r.Check(os.MkdirAll(filepath.Dir(r.Path(contents[i])), 0o755))
		r.Check(os.WriteFile(r.Path(contents[i]), []byte(contents[i+1]), 0o644))
	}
}

// Text reads a file.
func (r *Rig) Text(name string) string {
	r.Helper()
	data, err := os.ReadFile(r.Path(name))
	r.Check(err)
	return string(data)
}

// Tree gives the mode and content of every path.
func (r *Rig) Tree() map[string]string {
	tree := map[string]string{}
	r.Check(fs.WalkDir(os.DirFS(r.Call.Dir), ".", func(name string, e fs.DirEntry, err error) error {
		r.Check(err)
		info, err := e.Info()
		r.Check(err)
		content, _ := os.Readlink(r.Path(name))
		if info.Mode().IsRegular() {
			content = r.Text(name)
		}
		tree[name] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return tree
}

// NewTask starts another task, and returns the one that it follows.
func (r *Rig) NewTask() (previous string) {
	env := *r.Call.Env
	previous, env.Task = env.Task, rand.Text()
	r.Call = &tools.Call{Env: &env, Host: r.Host}
	return previous
}

// NewCall starts another call of the current task.
func (r *Rig) NewCall() *tools.Call {
	r.Call.Key = rand.Text()
	return r.Call
}

// Try makes a new call.
func (r *Rig) Try(tool string, args any) (Args, error) {
	r.NewCall()
	return r.Retry(tool, args)
}

// Retry makes another attempt at the latest call.
func (r *Rig) Retry(tool string, args any) (Args, error) {
	return tooltest.Run(r.Context(), r.Tools.Get(tool), r.Call, args)
}

// Do makes a call that must succeed.
func (r *Rig) Do(tool string, args any) Args {
	r.Helper()
	out, err := r.Try(tool, args)
	r.Check(err)
	return out
}

// Refuses makes a call that must fail with the given words, and change nothing.
func (r *Rig) Refuses(tool string, args any, words string) {
	r.Helper()
	before := r.Tree()
	if out, err := r.Try(tool, args); err == nil || !strings.Contains(err.Error(), words) {
		r.Fatalf("%s %.200v: got %.200v and %v, want %q", tool, args, out, err, words)
	}
	r.Equal(r.Tree(), before)
}

// Crash turns the records of the latest call back to what a crash just before its last commit would leave.
func (r *Rig) Crash() {
	changes, err := r.DB.ChangesOfCall(r.Context(), r.Call.Task, r.Call.Key)
	r.Check(err)
	for i := range changes {
		changes[i].Pending = true
	}
	if len(changes) > 0 {
		set, err := r.DB.ChangeSet(r.Context(), r.Call.Task)
		r.Check(err)
		r.Check(r.DB.SaveChanges(r.Context(), set, changes))
	}
	r.Restart()
}

// Sh runs a script in the workspace, unrecorded.
func (r *Rig) Sh(script string) error {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.Call.Dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// Shell runs a script as a step of the current task.
func (r *Rig) Shell(script string) {
	r.Helper()
	r.Check(r.Snapshots.Wrap(r.Context(), r.NewCall(), func() error { return r.Sh(script) }))
}

// Plan starts a task to undo the current one, and returns its steps.
func (r *Rig) Plan() []undo.Step {
	r.Helper()
	task := r.NewTask()
	steps, err := r.Log.Steps(r.Context(), r.Call.Env, task)
	r.Check(err)
	return steps
}

// Undo undoes the current task, which must need no question.
func (r *Rig) Undo() {
	r.Helper()
	for _, step := range r.Plan() {
		if step.Confirm {
			r.Fatalf("undo asks: %s", step.Title)
		}
		r.Do("restore", step.Args)
	}
}
