package undo_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"errand/tools"
	"errand/tools/undo"
	"errand/tools/undo/undotest"
)

type args = undotest.Args

func write(r *undotest.Rig, name, content string) {
	r.Do("file_write", args{"path": name, "content": content})
}

func move(from, to string) args { return args{"moves": []args{{"from": from, "to": to}}} }

func titles(steps []undo.Step) (list []string) {
	for _, s := range steps {
		list = append(list, fmt.Sprint(s.Confirm, " ", s.Title))
	}
	return list
}

func TestALaterChangeIsAskedAbout(t *testing.T) {
	r := undotest.New(t, "a", "1", "b", "1", "c", "1")
	for _, name := range []string{"a", "b", "c", "new/d"} {
		write(r, name, "2")
	}
	r.Put("c", "theirs")
	write(r, "c", "3")
	r.Put("b", "theirs", "new/theirs", "")
	steps := r.Plan()
	r.Equal(titles(steps), []string{
		"true Restore c, although something else changed it while the task ran",
		"true Restore b, although it changed afterwards",
		"false Restore a; remove new, new/d",
	})
	r.Equal(r.Do("restore", steps[2].Args), args{"restored": 2.0, "kept": []any{"new"}})
	r.Equal(r.Text("a")+r.Text("b")+r.Text("c"), "1theirs3")
	r.Refuses("restore", undo.Args{Task: steps[0].Args.Task, Kind: "file"}, "b was left as it is")

	r.Put("c", "after the question")
	r.Refuses("restore", steps[0].Args, "c was left as it is: it changed afterwards")
	r.Do("restore", steps[1].Args)
	r.Equal(r.Text("b"), "1")
	r.Undo()
	r.Equal(r.Text("a")+r.Text("b")+r.Text("new/d"), "2theirs2")
}

func TestOnlyTheOwnerUndoesAndOnlyWithinTheRules(t *testing.T) {
	r := undotest.New(t)
	write(r, "${{ a }}", "1")
	in := r.Plan()[0].Args
	r.Call.User = "bob"
	r.Refuses("restore", in, "nothing to undo")
	r.Call.User = "admin"
	r.Host.Deny = func(n tools.Need) bool { return n == tools.Need{Action: "file_write", Resource: "${{ a }}"} }
	r.Refuses("restore", in, "denied")
	r.Call.Dir = t.TempDir()
	r.Refuses("restore", in, "another workspace")
}

func TestRestoreFollowsNoLink(t *testing.T) {
	r := undotest.New(t, "d/a", "1", "other/b", "")
	r.Do("file_delete", args{"paths": []string{"d/a"}})
	r.Check(r.Sh("rmdir d; ln -s other d"))
	r.Refuses("restore", r.Plan()[0].Args, "in the place of its folder")
}

func TestManyChangesAreFewSteps(t *testing.T) {
	r := undotest.New(t)
	before := r.Tree()
	r.Shell("for i in $(seq 300); do : > f$i; done")
	r.Check(r.Sh("for i in $(seq 100); do echo > f$i; done"))
	steps := r.Plan()
	r.Equal(len(steps), 22)
	for _, s := range steps {
		r.Do("restore", s.Args)
	}
	r.Equal(r.Tree(), before)
}

func stored(r *undotest.Rig) (contents []string) {
	paths, _ := filepath.Glob(r.Data + "/snapshots/content/*")
	for _, p := range paths {
		data, _ := os.ReadFile(p)
		contents = append(contents, string(data))
	}
	return contents
}

func TestLargeFilesMoveWithoutACopy(t *testing.T) {
	r := undotest.New(t, "d/film", "start")
	r.Check(os.Truncate(r.Path("d/film"), 65<<20))
	film, _ := os.Stat(r.Path("d/film"))
	isAt := func(name string) bool {
		info, err := os.Stat(r.Path(name))
		return err == nil && os.SameFile(info, film)
	}
	r.Do("file_move", move("d", "e/f"))
	r.Do("file_move", move("e/f/film", "g"))
	r.Undo()
	r.Equal(isAt("d/film"), true)
	r.Undo()
	r.Equal(isAt("g") && stored(r) == nil, true)

	r.NewTask()
	r.Do("file_move", move("g", "h"))
	r.Check(r.Sh("echo more >> h"))
	steps := r.Plan()
	r.Equal(titles(steps), []string{"false Restore g"})
	if _, err := r.Try("restore", steps[0].Args); err == nil || !strings.Contains(err.Error(), "too large to copy") || !isAt("h") {
		t.Fatalf("got %v", err)
	}

	r.NewTask()
	r.Do("file_move", move("h", "i"))
	r.Do("file_delete", args{"paths": []string{"i"}})
	r.Undo()
	r.Equal(r.Text("h")[:5], "start")
}

func TestFilesAndDiff(t *testing.T) {
	r := undotest.New(t, "a", "1\n2\n", "b", "\x00", "same", "s")
	r.Shell("echo 3 >> a; rm b; mkdir d; echo x > d/c; : > temp")
	r.Shell("rm temp; printf s > same")
	r.Put("a", "later")
	list, err := r.Log.Files(t.Context(), r.Call.Task)
	r.Check(err)
	r.Equal(fmt.Sprint(list), "[{a changed} {b deleted} {d/c created}]")
	for name, want := range map[string]string{
		"a":   "--- a/a\n+++ b/a\n@@ -1,2 +1,3 @@\n 1\n 2\n+3\n",
		"d/c": "--- /dev/null\n+++ b/d/c\n@@ -0,0 +1,1 @@\n+x\n",
		"b":   "b is not UTF-8 text, so it cannot be compared\n",
	} {
		got, err := r.Log.Diff(t.Context(), r.Call.Task, name)
		r.Check(err)
		r.Equal(got, want)
	}
}

func age(r *undotest.Rig, task string, by time.Duration) {
	set, err := r.DB.ChangeSet(r.Context(), task)
	r.Check(err)
	set.Updated = time.Now().Add(-by)
	r.Check(r.DB.SaveChanges(r.Context(), set, nil))
}

func TestExpiry(t *testing.T) {
	r := undotest.New(t)
	var tasks []string
	for i, content := range []string{"ancient", "old", "newer", "newer"} {
		write(r, fmt.Sprint(i), content)
		tasks = append(tasks, r.NewTask())
		age(r, tasks[i], []time.Duration{1000, 50, 30, 20}[i]*time.Hour)
	}
	sweep := func() int { r.Check(r.Log.Sweep(t.Context())); return len(stored(r)) }
	r.Equal(sweep(), 2)
	r.Log.MaxBytes = 6
	r.Equal(sweep(), 1)
	for i, task := range tasks {
		_, err := r.Log.Steps(t.Context(), r.Call.Env, task)
		r.Equal(errors.Is(err, undo.ErrExpired), i < 2)
	}
	for i, task := range tasks[2:] { // which share their content
		wrote, err := r.Log.Forget(t.Context(), task)
		r.Check(err)
		r.Equal([]any{wrote, sweep()}, []any{true, 1 - i})
	}
}

func TestADamagedCopyIsNotRestored(t *testing.T) {
	r := undotest.New(t, "a", "1")
	write(r, "a", "2")
	r.Check(r.Sh("for f in " + r.Data + "/snapshots/content/*; do printf 3 > $f; done"))
	r.Refuses("restore", r.Plan()[0].Args, "damaged")
}
