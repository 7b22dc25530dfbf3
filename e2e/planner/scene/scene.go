package scene

import (
	"archive/tar"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

// Scene is a request, how a scripted model meets it, and how to tell that any model has. SITE stands for the world's site.
type Scene struct {
	Name, Goal string

	// Look has the scripted model list the workspace before it proposes Plan.
	Look bool
	Plan string
	// Its think steps reply with Value, or with whatever in their input matches Facts.
	Facts, Value string

	// Want must match what Seen returns. By default that is the answer and the files that the task wrote.
	Seen func(w *World) string
	Want string
}

// Met reports whether an ended task did what was asked.
func (s Scene) Met(w *World, task *harness.Task) bool {
	seen := task.Answer
	if s.Seen != nil {
		seen = s.Seen(w)
	} else {
		for _, written := range task.Files {
			seen += file(written.Path)(w)
		}
	}
	return regexp.MustCompile(s.Want).MatchString(seen)
}

// script returns a model that makes no mistake in a world.
func (s Scene) script(w *World) func(modeltest.Request) modeltest.Reply {
	written := w.Plan(w.Fill(s.Plan))
	return func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Tools == nil && s.Value != "":
			return modeltest.Text(s.Value)
		case r.Tools == nil:
			return modeltest.Text(strings.Join(slices.Compact(regexp.MustCompile(s.Facts).FindAllString(r.Last().Text, -1)), "\n"))
		case r.Offers(machine.AcceptResult) && written.Result != nil:
			return modeltest.Call(machine.AcceptResult, object{})
		case r.Offers(machine.AcceptResult):
			return modeltest.Text("That is done.")
		case s.Look && r.Last().Name != "file_list":
			return modeltest.Call("file_list", object{})
		}
		return modeltest.Call(machine.ProposePlan, written)
	}
}

func file(names ...string) func(*World) string {
	return func(w *World) (all string) {
		for _, name := range names {
			text, _ := w.Read(name)
			all += text
		}
		return all
	}
}

func events(w *World) string {
	return string(w.Run(`steps: [{id: all, tool: calendar_list, args: {from: "2030-03-01", to: "2030-04-01"}}]`).Output("all").Body)
}

// uploaded is the contents of the .tar.gz archives on the user's server.
func uploaded(w *World) string {
	var all strings.Builder
	remote := os.DirFS(w.Remote)
	_ = fs.WalkDir(remote, ".", func(name string, _ fs.DirEntry, _ error) error { // what cannot be read was not backed up
		f, err := remote.Open(name)
		if err != nil {
			return nil
		}
		defer f.Close()
		if unzipped, err := gzip.NewReader(f); err == nil {
			archive := tar.NewReader(unzipped)
			for _, err := archive.Next(); err == nil; _, err = archive.Next() {
				_, _ = io.Copy(&all, archive)
			}
		}
		return nil
	})
	return all.String()
}

// Rehearse opens a world whose model follows the scene's script, once its queue is empty.
func (s Scene) Rehearse(t testing.TB, args ...string) (*World, *modeltest.Server) {
	t.Helper()
	var script atomic.Value
	m := modeltest.Func(t, func(r modeltest.Request) modeltest.Reply {
		return script.Load().(func(modeltest.Request) modeltest.Reply)(r)
	})
	w := Open(t, harness.Model(m, args...)...)
	script.Store(s.script(w))
	return w, m
}
