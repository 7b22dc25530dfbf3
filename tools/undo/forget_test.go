package undo_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"errand/tools/undo"
	"errand/tools/undo/undotest"
)

// forget erases a task and returns the content that is left.
func forget(r *undotest.Rig, task string) []string {
	r.Check(r.Log.Forget(r.Context(), task))
	return slices.Sorted(slices.Values(stored(r)))
}

func TestForgetTakesAllThatATaskKeptAndLooksAtNothingElse(t *testing.T) {
	r := undotest.New(t, "large", strings.Repeat("x", undo.SmallFile+1), "read", "as read")
	write(r, "b", "shared")
	other := r.NewTask()
	for _, content := range []string{"first", "second", "shared", "third", "last"} {
		write(r, "a", content)
	}
	r.Do("file_delete", args{"paths": []string{"large"}}) // kept under two names
	r.Do("file_read", args{"path": "read"})
	r.Put("read", "kept by a write that failed")
	r.Refuses("file_write", args{"path": "read", "content": "refused"}, "changed")
	r.Check(os.WriteFile(r.Data+"/snapshots/content/stray", []byte("for the sweep"), 0o600))

	r.Equal(forget(r, r.NewTask()), []string{"for the sweep", "shared"})
	r.Equal(forget(r, other), []string{"for the sweep"})
}

func TestForgetLeavesWhatARunningCommandNeeds(t *testing.T) {
	r := undotest.New(t)
	write(r, "a", "1")
	first := r.NewTask()
	write(r, "b", "2")
	second := r.NewTask()
	r.Check(r.Snapshots.Wrap(t.Context(), r.NewCall(), func() error {
		forget(r, first)
		forget(r, second)
		return r.Sh("rm a b")
	}))
	r.Undo()
	r.Equal(r.Text("a")+r.Text("b"), "12")
}

func TestForgetTakesWhatCommandsKept(t *testing.T) {
	r := undotest.New(t, "untouched", "u")
	write(r, "a", "only in an old snapshot")
	writer := r.NewTask()
	r.Shell("true")
	idle := r.NewTask()
	r.Put("a", "by hand")
	r.Shell("printf 1 > b")
	r.Shell("printf 2 > b")
	last := r.NewTask()

	r.Equal(slices.Contains(forget(r, writer), "only in an old snapshot"), false)
	r.Equal(slices.Contains(forget(r, last), "u"), false)
	r.Equal(len(forget(r, idle)), 0)
}

func TestForgetAfterASweepLeavesOtherTasksUndoable(t *testing.T) {
	r := undotest.New(t, "a", "1")
	r.Shell("printf 2 > a")
	first := r.NewTask()
	r.Shell("printf 3 > a")
	r.Check(r.Log.Sweep(t.Context()))
	r.Check(os.WriteFile(r.Data+"/snapshots/content/stray", []byte("for the sweep"), 0o600))
	left := forget(r, first)
	r.Equal([]bool{slices.Contains(left, "1"), slices.Contains(left, "for the sweep")}, []bool{false, true})
	r.Undo()
	r.Equal(r.Text("a"), "2")
}
