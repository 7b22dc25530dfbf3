package snapshot_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"errand/tools/undo/undotest"
)

func TestAFailedOrCancelledCommandIsRecorded(t *testing.T) {
	r := undotest.New(t, "a", "1", "d/b", "2")
	before := r.Tree()
	ctx, cancel := context.WithCancel(t.Context())
	err := r.Snapshots.Wrap(ctx, r.Call, func() error {
		r.Check(r.Sh(`mv d e; chmod 600 a; ln -s a link; mkfifo pipe; : > "$(printf 'odd\377\nname')" || :`))
		cancel()
		return ctx.Err()
	})
	r.Equal(errors.Is(err, context.Canceled), true)
	r.Undo()
	r.Equal(r.Tree(), before)
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	r := undotest.New(t, "a", "0")
	for _, digit := range "123456789" {
		before := r.Tree()
		r.Shell("cp -p a t; printf " + string(digit) + " > a; touch -r t a; rm t")
		r.Undo()
		r.Equal(r.Tree(), before)
		r.Put("a", strings.Repeat("x", int(digit)%2+1))
		r.NewTask()
	}
}

func asked(r *undotest.Rig) (titles []string) {
	for _, s := range r.Plan() {
		if s.Confirm {
			titles = append(titles, s.Title)
		}
	}
	return titles
}

func TestACrashDuringACommand(t *testing.T) {
	r := undotest.New(t, "a", "1")
	func() {
		defer func() { _ = recover() }()
		_ = r.Snapshots.Wrap(t.Context(), r.Call, func() error { r.Put("a", "2"); panic("crash") })
	}()
	r.Restart()
	r.Check(r.Log.Sweep(t.Context()))
	r.Do("file_write", undotest.Args{"path": "a", "content": "3"})
	steps := r.Plan()
	r.Equal(steps[0].Confirm && strings.Contains(steps[0].Title, "stopped during a command"), true)
	r.Do("restore", steps[0].Args)
	r.Equal(r.Text("a"), "1")
}

func TestAnotherTaskWritesMeanwhile(t *testing.T) {
	const why = ", although something else was writing at the same time"
	for _, shell := range []bool{false, true} {
		r := undotest.New(t)
		first := r.Call
		r.Check(r.Snapshots.Wrap(t.Context(), first, func() error {
			if r.NewTask(); shell {
				r.Shell(": > theirs")
			} else {
				r.Do("file_write", undotest.Args{"path": "theirs", "content": ""})
			}
			return errors.Join(r.Log.Sweep(t.Context()), r.Sh(": > mine"))
		}))
		want := []string{"Remove theirs" + why}
		if r.Call = first; shell {
			want = append(want, "Remove mine"+why)
		}
		r.Equal(asked(r), want)
	}
}

func TestLimits(t *testing.T) {
	r := undotest.New(t, "a", "1")
	r.Snapshots.MaxBytes = 1000
	r.Equal(r.Snapshots.Irreversible(r.Call.Env), "")
	before := r.Tree()
	r.Shell("head -c 300000 /dev/zero > big; echo 2 > a")
	r.Undo()
	r.Equal(r.Tree(), before)

	r.Restart()
	r.Snapshots.MaxFiles = 1
	r.Put("b", "")
	r.Equal(r.Snapshots.Irreversible(r.Call.Env), "the workspace holds more than 1 files, which is too much to snapshot")
	r.Do("file_read", undotest.Args{"path": "a"})
	r.Shell("echo 3 > a")
	r.Equal(r.Text("a"), "3\n")
	r.Do("file_write", undotest.Args{"path": "a", "content": "4"})
	r.Equal(strings.HasPrefix(r.Host.Printed(), "This step cannot be undone"), true)
}

func TestWhatAClosedFolderHidIsNotNew(t *testing.T) {
	r := undotest.New(t, "d/a", "1")
	r.Check(os.Chmod(r.Path("d"), 0)) // which hides nothing from root
	r.Shell("chmod 755 d")
	r.Undo()
	r.Check(os.Chmod(r.Path("d"), 0o755))
	r.Equal(r.Text("d/a"), "1")
}
