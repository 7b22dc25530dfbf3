package undo_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"errand/tools/undo"
	"errand/tools/undo/undotest"
)

var seeds = flag.Uint64("seeds", 25, "how many random histories to undo")

// Few names, so that changes pile up on one path, and turn files into folders and links and back.
type history struct {
	*rand.Rand
	*undotest.Rig
}

func (h history) pick(list ...string) string { return list[h.IntN(len(list))] }

func (h history) path() string {
	parts := make([]string, 1+h.IntN(5)/2)
	for i := range parts {
		parts[i] = h.pick("a", "a", "b", "é c")
	}
	return strings.Join(parts, "/")
}

func (h history) script(n int) (script string) {
	for range n {
		command := h.pick(`printf $t > "$p"`, `printf $t >> "$p"`, `mkdir -p "$p"`, `mkdir -p "$p"; printf $t > "$p/a"`, `rm -rf "$p"`, `mv "$p" "$q"`,
			`chmod $m "$p"`, `ln -s "$q" "$p"`, `cp -Rp "$p" t; rm -rf "$q"; mv t "$q"`)
		script += fmt.Sprintf("p='%s' q='%s' t=%s m=%s; (%s) || :\n", h.path(), h.path(), h.pick("x", "y", "xy"), h.pick("700", "755", "550"), command)
	}
	return script
}

func (h history) step() {
	var tool string
	var in args
	switch h.IntN(6) {
	case 0, 1:
		h.Shell(h.script(4))
		return
	case 2:
		tool, in = "file_write", args{"path": h.path(), "content": h.pick("", "x", "y")}
	case 3:
		tool, in = "file_edit", args{"path": h.path(), "old": "x", "new": "xx", "all": true}
	case 4:
		tool, in = "file_move", move(h.path(), h.path())
	case 5:
		tool, in = "file_delete", args{"paths": []string{h.path()}}
	}
	if _, err := h.Try(tool, in); err == nil && h.IntN(3) == 0 {
		h.Crash()
		_, _ = h.Retry(tool, in) // what matters is that undo still works
	}
}

func TestUndoGivesBackTheTree(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := history{rand.New(rand.NewPCG(seed, 0)), undotest.New(t)}
			t.Cleanup(func() { _ = h.Sh("chmod -R u+rwx .") })
			h.Check(h.Sh(h.script(15)))
			before := h.Tree()
			for range 12 {
				h.step()
			}
			after := h.Tree()
			h.Check(h.Log.Sweep(t.Context()))
			if maps.Equal(before, after) {
				_, err := h.Log.Steps(t.Context(), h.Call.Env, h.Call.Task)
				h.Equal(errors.Is(err, undo.ErrNothing), true)
				return
			}
			in := h.Plan()[0].Args
			h.Do("restore", in)
			h.Crash()
			_, err := h.Retry("restore", in)
			h.Check(err)
			h.Equal(h.Tree(), before)
			h.Undo()
			h.Equal(h.Tree(), after)
		})
	}
}
