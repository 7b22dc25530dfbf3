//go:build linux

package shell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"errand/internal/testenv"
	"errand/tools"
	"errand/tools/connection"
	"errand/tools/connection/connectiontest"
	"errand/tools/guard/guardtest"
	"errand/tools/sandbox"
	"errand/tools/snapshot"
	"errand/tools/tooltest"
	"errand/tools/undo"
)

type args = map[string]any

type fixture struct {
	*Shell
	t       *testing.T
	call    *tools.Call
	host    *tooltest.Host
	network *guardtest.Network
	vault   *connection.Vault
	log     *undo.Log
	// foreign are the folders that the sandbox hides.
	foreign []string
}

func newFixture(t *testing.T, level sandbox.Level) *fixture {
	f := &fixture{t: t, network: guardtest.New(t)}
	box := sandbox.New(sandbox.Options{Only: level, Hide: func(context.Context) ([]string, error) { return f.foreign, nil }})
	if why := box.Report().Unavailable(); why != "" {
		testenv.Missing(t, "a sandbox: "+why)
	}
	vault, db := connectiontest.NewVault(t)
	log, err := undo.New(db, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f.Shell, f.vault, f.log = New(box, f.network.Guard, vault, snapshot.New(db, log)), vault, log
	f.call, f.host = tooltest.NewCall(t)
	return f
}

// bothWays runs a test with namespaces and without.
func bothWays(t *testing.T, test func(*fixture)) {
	for _, level := range []sandbox.Level{sandbox.Full, sandbox.Landlock} {
		t.Run(string(level), func(t *testing.T) { test(newFixture(t, level)) })
	}
}

// do runs shell, or repository if there is an action.
func (f *fixture) do(in args) (args, error) {
	tool := f.shellTool()
	if in["action"] != nil {
		tool = f.repositoryTool()
	}
	return tooltest.Run(f.t.Context(), tool, f.call, in)
}

// ok returns the text of a call that must succeed.
func (f *fixture) ok(in args) string {
	f.t.Helper()
	out, err := f.do(in)
	if err != nil {
		f.t.Fatalf("%v: %v", in, err)
	}
	if text, ok := out["text"].(string); ok {
		return text
	}
	return out["stdout"].(string)
}

func (f *fixture) prints(in args, want string) {
	f.t.Helper()
	if got := f.ok(in); got != want {
		f.t.Errorf("%v: got %q, want %q", in, got, want)
	}
}

// fails returns the message of a call that must fail for good.
func (f *fixture) fails(in args, want ...string) string {
	f.t.Helper()
	out, err := f.do(in)
	if err == nil || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		f.t.Fatalf("%.200v: got %.500v, %v; want an error with %q", in, out, err, want)
	}
	if errors.As(err, new(*tools.TransientError)) {
		f.t.Errorf("%v would be retried", err)
	}
	return err.Error()
}

// outside runs a script in the workspace as its owner would, with no sandbox.
func (f *fixture) outside(script string) string {
	f.t.Helper()
	testenv.Program(f.t, "git")
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = f.call.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=Ann", "GIT_COMMITTER_NAME=Ann", "EMAIL=ann@example.org"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func (f *fixture) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(f.call.Dir, name))
	return err == nil
}

func (f *fixture) deny(action string, names ...string) {
	f.host.Deny = func(need tools.Need) bool {
		return need.Action == action && slices.ContainsFunc(names, func(name string) bool { return under(need.Resource, name) })
	}
}
