package mcp

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"errand/tools"
	"errand/tools/tooltest"
)

func TestAssessment(t *testing.T) {
	r := start(t, object{"my files": fake("ok", object{"effects": object{"files.read": "read", "typo": "read"}})})
	assess := func(name, args string) tools.Assessment {
		bound, err := r.tool(name).Sketch([]byte(args))
		if err != nil {
			t.Fatal(err)
		}
		a, err := bound.Assess(t.Context(), r.call.Env)
		if err != nil {
			t.Fatal(err)
		}
		return a
	}
	want := tools.Assessment{
		Effect: tools.Once, Needs: []tools.Need{{Action: "my_files__count", Resource: "my files"}},
		Targets: []string{`{"a":"<xunknownx>","id":9007199254740993}`}, Sends: []string{"my files"},
		Private: tools.From("my files"), Outside: true, Irreversible: "Errand cannot undo what the MCP server my files does",
	}
	if got := assess("my_files__count", `{"id": 9007199254740993, "a": "\u003cxunknownx>"}`); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	read := toolName("my files", "files.read")
	if a := assess(read, `{}`); a.Effect != tools.Read || a.Targets[0] != "my files" || a.Irreversible != "" || r.text(read, nil) == "" {
		t.Errorf("a read is assessed as %+v", a)
	}
	if s := r.Status()[0]; s.State != "ready" || len(s.Warnings) != 2 || !strings.Contains(s.Warnings[0], "faulty") || !strings.Contains(s.Warnings[1], "typo") {
		t.Errorf("status is %+v", s)
	}
}

func TestBadServersAffectOnlyThemselves(t *testing.T) {
	r := start(t, object{
		"a": fake("silent", nil), "b": object{"command": filepath.Join(t.TempDir(), "missing")},
		"c": object{"command": "sh", "args": []string{"-c", "echo bad key $KEY >&2; exit 7"}, "env": object{"KEY": "hunter2"}},
		"d": fake("ok", object{"disabled": true}), "e": fake("brittle", nil),
	})
	if got := r.text("e__junk", nil); got != "fine" {
		t.Errorf("after junk came %q", got)
	}
	if err := errors.Join(r.Await(t.Context(), "b__x"), r.Await(t.Context(), "c__x"), r.Await(t.Context(), "d__x"), r.Await(t.Context(), "shell")); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"starting ", "failed its command does not start", "failed its process ended (exit status 7); it printed: bad key ***", "disabled ", "ready "} {
		if s := r.Status()[i]; !strings.HasPrefix(s.State+" "+s.Error, want) {
			t.Errorf("status is %+v, want %s", s, want)
		}
	}
	r.started = r.started.Add(-startGrace)
	if err := r.AwaitAll(t.Context()); err != nil || r.Status()[0].State != "starting" {
		t.Errorf("AwaitAll gave %v with %+v", err, r.Status()[0])
	}
}

func TestRestart(t *testing.T) {
	r := start(t, object{"s": fake("ok", nil)})
	for tool, cause := range map[string]string{"s__crash": "exit status 3", "s__flood": "not MCP", "s__huge": "limit of 32 MB"} {
		before := r.text("s__pid", nil)
		_, err := r.run(tool, nil)
		wantFailure(t, err, "transient", cause)
		if r.text("s__pid", nil) == before {
			t.Errorf("no new process after %s", tool)
		}
	}
}

func TestProgressPrecedesTheResult(t *testing.T) {
	r := start(t, object{"s": fake("ok", nil)})
	for range 50 {
		if n := r.text("s__count", nil); !strings.HasSuffix(r.host.Printed(), n+" counted\n") {
			t.Fatalf("call %s printed %q", n, r.host.Printed())
		}
	}
}

func TestCancelReachesTheServer(t *testing.T) {
	r := start(t, object{"s": fake("ok", nil)})
	if err := r.begin("s__wait")(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	eventually(t, "the cancellation", func() bool { return r.text("s__cancelled", nil) == "1" })
}

func TestHungServerIsRestarted(t *testing.T) {
	r := start(t, object{"s": fake("ok", nil)})
	before := r.text("s__pid", nil)
	r.servers[0].patience = 50 * time.Millisecond
	cancel := r.begin("s__hang")
	// This is more than the pipe holds, and nobody reads it.
	ctx, stop := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer stop()
	if _, err := tooltest.Run(ctx, r.tool("s__count"), r.call, object{"a": strings.Repeat("x", 1<<20)}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	wantFailure(t, cancel(), "transient", "canceled")
	eventually(t, "a new process", func() bool {
		out, err := r.run("s__pid", nil)
		return err == nil && out["text"] != before
	})
}

func TestChangedList(t *testing.T) {
	r := start(t, object{"s": fake("ok", nil)})
	old := r.tool("s__count")
	r.text("s__change", nil)
	eventually(t, "the new list", func() bool { return r.registry.Get("s__fresh") != nil && r.registry.Get("s__count") == nil })
	_, err := tooltest.Run(t.Context(), old, r.call, object{})
	wantFailure(t, err, "plain", "changed or withdrawn")
}

func TestPerTask(t *testing.T) {
	dir, servers := t.TempDir(), object{"s": fake("ok", object{"per_task": true})}
	a := startIn(t, dir, servers)
	b, c := a.as("admin"), a.as("admin")
	if got := a.text("s__count", nil) + a.text("s__count", nil) + b.text("s__count", nil); got != "121" {
		t.Errorf("counts are %s", got)
	}
	_, err := b.run("s__crash", nil)
	wantFailure(t, err, "transient", "exit status 3")
	_, err = b.run("s__count", nil)
	wantFailure(t, err, "plain", "was lost")

	c.text("s__count", nil)
	session, _ := c.servers[0].ownSession(t.Context(), c.call.Task)
	c.registry.Release(c.call.Task)
	<-session.closed

	a.Close()
	resumed := startIn(t, dir, servers)
	resumed.call = a.call
	_, err = resumed.run("s__count", nil)
	wantFailure(t, err, "plain", "was lost")
	resumed.registry.Release(a.call.Task)
	resumed.registry.Release(b.call.Task)
	if left, _ := os.ReadDir(dir); len(left) != 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestQuestionReachesOnlyItsUser(t *testing.T) {
	ann := start(t, object{"s": fake("ok", nil)}).as("ann")
	ann.tool("s__ask")
	ann.servers[0].patience = 50 * time.Millisecond
	ann.host.Answer = func(string) string { return "yes" }
	if got := ann.text("s__ask", nil); !strings.Contains(got, "accept") {
		t.Errorf("alone, the question got %s", got)
	}
	bob := ann.as("bob")
	bob.host.Answer = func(q string) string { t.Errorf("bob was asked %q", q); return "" }
	cancel := bob.begin("s__wait")
	if got := ann.text("s__ask", nil); !strings.Contains(got, "per_task") {
		t.Errorf("beside another user's call, the question got %s", got)
	}
	ann.servers[0].patience = time.Minute
	wantFailure(t, cancel(), "transient", "canceled")
	if got := ann.text("s__ask", nil); !strings.Contains(got, "per_task") {
		t.Errorf("after another user's abandoned call, the question got %s", got)
	}
}

// The server's own child ignores SIGTERM and holds a connection to the test, which ends when the child does.
func TestProcessesDieWithErrand(t *testing.T) {
	for _, how := range []string{"closed", "killed"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		servers := object{"s": fake("ok", object{"env": object{"FAKE": "ok", "REPORT": listener.Addr().String()}})}
		var end func()
		if how == "closed" {
			end = start(t, servers).Close
		} else {
			errand := exec.Command(os.Args[0], writeConfig(t, servers))
			errand.Env = []string{"FAKE=errand"}
			if err := errand.Start(); err != nil {
				t.Fatal(err)
			}
			end = func() { _, _ = errand.Process.Kill(), errand.Wait() }
		}
		child, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer child.Close()
		end()
		_ = child.SetDeadline(time.Now().Add(time.Minute))
		if _, err := io.ReadAll(child); err != nil {
			t.Errorf("a process outlived an Errand that was %s: %v", how, err)
		}
	}
}
