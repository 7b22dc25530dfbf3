//go:build linux

package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"errand/internal/testenv"
	"errand/tools"
	"errand/tools/connection"
	"errand/tools/connection/connectiontest"
	"errand/tools/guard"
	"errand/tools/sandbox"
	"errand/tools/tooltest"
)

func TestDataStaysData(t *testing.T) {
	f := newFixture(t, "")
	hostile := "$(touch ran) `touch ran` '; touch ran; ' é\n"
	f.prints(args{"command": `printf %s "$A"; cat`, "env": args{"A": hostile}, "stdin": hostile}, hostile+hostile)
	f.prints(args{
		"command": `echo "$N $BIG $L $B [$NONE]"; cat`, "stdin": args{"a": 1.5},
		"env": args{"N": 7, "BIG": json.Number("9007199254740993"), "L": []any{"<a>", 2}, "B": true, "NONE": nil},
	}, "7 9007199254740993 [\"<a>\",2] true []\n{\"a\":1.5}")
	if f.exists("ran") {
		t.Error("data ran as a command")
	}
	f.call.Zone, _ = time.LoadLocation("Asia/Tokyo")
	f.prints(args{"command": "echo $TZ"}, "Asia/Tokyo\n")
	f.prints(args{"command": "wc -c", "stdin": strings.Repeat("x", 1<<20)}, "1048576\n")
	f.prints(args{"command": "true", "stdin": strings.Repeat("x", 1<<20)}, "")

	f.fails(args{"command": "true", "env": args{"A": strings.Repeat("x", 1<<20)}}, "A is over", "stdin")
	f.fails(args{"command": "true", "env": args{"A": "a\x00b"}}, "NUL")
	f.fails(args{"command": "true", "env": args{"A=B": ""}}, `"A=B"`)
	f.fails(args{"command": "true", "env": args{"BASH_ENV": "$(id)"}}, "run as code")
	f.fails(args{"command": " "}, "empty")
	f.fails(args{"command": "true", "hosts": []string{"example.org"}}, "example.org:443")
}

func TestResults(t *testing.T) {
	f := newFixture(t, "")
	out, err := f.do(args{"command": "echo out; echo err >&2; exit 3", "ok_codes": []int{3}})
	if want := (args{"stdout": "out\n", "stderr": "err\n", "exit_code": 3.0}); err != nil || !reflect.DeepEqual(out, want) {
		t.Errorf("got %v, %v", out, err)
	}
	if printed := f.host.Printed(); !strings.Contains(printed, "out\n") || !strings.Contains(printed, "err\n") {
		t.Errorf("printed %q", printed)
	}
	f.fails(args{"command": "true", "ok_codes": []int{1}}, "exit code 0")
	if message := f.fails(args{"command": "seq 10000 >&2; exit 2"}, "exit code 2", "9999\n10000"); len(message) > 2200 {
		t.Errorf("the error has %d bytes", len(message))
	}
	f.fails(args{"command": `printf 'caf\351'`}, "not UTF-8", "base64")
	f.fails(args{"command": "echo > new", "read_only": true}, "exit code")
}

func TestLiveOutputKeepsCharactersWhole(t *testing.T) {
	const text = "aé€😀z"
	var printed string
	c := newCapture(100, func(s string) { printed += s })
	for i := range len(text) {
		_, _ = c.stdout.Write([]byte{text[i]})
	}
	if printed != text {
		t.Errorf("printed %q", printed)
	}
}

func TestAGigabyteOfOutput(t *testing.T) {
	f := newFixture(t, "")
	f.call.MaxValue = 1 << 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f.fails(args{"command": "yes | head -c 1000000000", "read_only": true}, "limit of 1 MB of output")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 32<<20 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestAssessment(t *testing.T) {
	f := newFixture(t, "")
	connectiontest.Add(t, f.vault, "api", connection.HTTP, "https://api.test/v1", "token")
	assess := func(in string) tools.Assessment {
		bound, err := f.shellTool().Bind([]byte(in))
		if err != nil {
			t.Fatal(err)
		}
		a, err := bound.Assess(t.Context(), f.call.Env)
		if err != nil {
			t.Fatal(err)
		}
		return a
	}
	if a := assess(`{"command": "ls", "read_only": true}`); a.Effect != tools.Read || a.Carries != "" || a.Private != tools.Shell {
		t.Errorf("got %+v", a)
	}
	if a := assess(`{"command": "ls"}`); a.Effect != tools.Once || a.Irreversible != "" {
		t.Errorf("got %+v", a)
	}
	a := assess(`{"command": "ls", "read_only": true, "hosts": ["B.test.:080"], "connections": ["api"]}`)
	if got := fmt.Sprint(a.Effect, a.Needs, a.Targets, a.Sends, a.Carries); a.Irreversible == "" ||
		got != "once[{shell .} {shell api.test:443} {shell b.test:80}] [ls api.test:443 b.test:80] [api.test:443 b.test:80]files" {
		t.Errorf("got %s", got)
	}
	f.call.Dir, f.snapshots.MaxFiles = t.TempDir(), 1
	f.outside("touch a b c")
	if a := assess(`{"command": "ls"}`); a.Irreversible == "" {
		t.Error("a workspace that is too large to save is said to be reversible")
	}
}

func TestNetwork(t *testing.T) {
	testenv.Program(t, "curl")
	bothWays(t, func(f *fixture) {
		f.network.Public("open.test", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "open") })
		f.network.Public("other.test", func(http.ResponseWriter, *http.Request) { f.t.Error("other.test was reached") })
		f.network.At("rebound.test", "10.0.0.1", func(http.ResponseWriter, *http.Request) { f.t.Error("a private address was reached") })
		hosts := []string{"open.test:80", "rebound.test:80"}
		f.prints(args{"command": "curl -fsS http://open.test/ && curl -fsSp http://open.test/", "hosts": hosts}, "openopen")
		f.fails(args{"command": "curl -fsS http://other.test/", "hosts": hosts}, "other.test:80 is not among this step's hosts")
		f.fails(args{"command": "curl -fsSp http://open.test:81/", "hosts": hosts}, "open.test:81 is not among")
		f.fails(args{"command": "curl -fsS http://rebound.test/", "hosts": hosts}, "private")
		f.fails(args{"command": "true", "hosts": []string{"10.0.0.1:80"}}, "--allow-hosts")

		f.outside("git init -q origin; cd origin; echo cloned > f; git add f; git commit -qm m")
		backend := &cgi.Handler{Path: testenv.Program(f.t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + f.call.Dir}}
		f.network.Public("git.test", backend.ServeHTTP)
		f.prints(args{"command": "git clone -q http://git.test/origin copy && cat copy/f", "hosts": []string{"git.test:80"}}, "cloned\n")

		// An admin's connection opens its own host, though that is private.
		token := strings.Repeat("0123456789", 3)
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Key") == token) }))
		defer server.Close()
		f.guard, _ = guard.New(nil)
		connectiontest.Add(f.t, f.vault, "my-api", connection.HTTP, server.URL, token)
		f.prints(args{"command": `curl -fsSk -H "Key: $MY_API_SECRET" ` + server.URL, "connections": []string{"my-api"}}, "true")
		message := f.fails(args{"command": `printf '%s%1985s' $MY_API_SECRET x >&2; false`, "connections": []string{"my-api"}})
		if !f.host.Concealed(token) || strings.Contains(message, "6789") {
			f.t.Error("the secret is not masked")
		}
	})
}

func TestRules(t *testing.T) {
	f := newFixture(t, sandbox.Full)
	f.outside("mkdir -p a/private docs; echo secret > a/private/f; echo secret > key; echo open > a/f; echo fixed > docs/f; ln -s key link")
	f.deny("file_read", "a/private", "key")
	for _, readOnly := range []bool{false, true} {
		f.prints(args{"command": "cat key link a/private/f a/f; true", "read_only": readOnly}, "open\n")
	}
	f.deny("file_write", "docs", "later")
	f.prints(args{"command": "echo x > docs/f; touch docs/new; rm -rf docs; echo y > a/f; cat docs/* a/f"}, "fixed\ny\n")
	f.fails(args{"command": "mv a/f later"}, "wrote later", "file_write")
	if f.exists("later") || f.outside("cat errand-refused-*/later.refused") != "y\n" {
		t.Error("the forbidden file was not moved aside")
	}
	f.deny("file_write", ".")
	f.fails(args{"command": "touch new"}, "Read-only")

	f = newFixture(t, sandbox.Landlock)
	f.deny("file_read", "key")
	f.prints(args{"command": "echo nothing to hide"}, "nothing to hide\n")
	f.outside("echo secret > key")
	if f.fails(args{"command": "touch ran"}, `"key"`, "user namespaces"); f.exists("ran") {
		t.Error("the command ran")
	}
}

func TestARuleAddedMeanwhileMovesNothing(t *testing.T) {
	f := newFixture(t, "")
	f.outside("mkdir docs; touch docs/f")
	f.host.Deny = func(need tools.Need) bool {
		return need.Action == "file_write" && need.Resource == "docs" && f.exists("ran")
	}
	if f.ok(args{"command": "touch ran"}); !f.exists("docs/f") {
		t.Error("docs was moved")
	}
}

func TestChangesAreRecordedForUndo(t *testing.T) {
	f := newFixture(t, "")
	f.fails(args{"command": "echo x > new; false"})
	if changed, err := f.log.Files(t.Context(), f.call.Task); err != nil || len(changed) != 1 || changed[0].Path != "new" {
		t.Errorf("got %v, %v", changed, err)
	}
}

func TestHistoryDoesNotRevealAHiddenFile(t *testing.T) {
	f := newFixture(t, sandbox.Full)
	f.outside("git init -q; echo secret > key; git add key; git commit -qm m; git rm -q --cached key; git commit -qm n; echo x > untracked")
	f.deny("file_read", "untracked")
	f.prints(args{"command": "git show HEAD~:key"}, "secret\n")
	f.deny("file_read", "key")
	f.fails(args{"command": "git show HEAD~:key"}, "not a git repository")
}

func TestNothingIsPlantedInGit(t *testing.T) {
	bothWays(t, func(f *fixture) {
		f.outside("git init -q r; cd r; git config alias.own '!echo own'; echo true > .git/hooks/pre-push")
		f.ok(args{"command": `cd r; git config user.name A; git config user.email a@b; git remote add origin https://example.org/r
			git commit -q --allow-empty -m m; cd ..; git clone -q r copy; git init -q new; mv r s; mv s r
			cd new; git -c protocol.file.allow=always submodule -q add "$PWD/../r" sub`})
		for _, command := range []string{
			`printf '#!/bin/sh\ntouch ran' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
			`git config core.fsmonitor 'touch ran'`,
			`git config core.worktree ../../../elsewhere`,
			`printf '[core]\nfsmonitor = touch ran' > more; git config include.path ../more`,
			`mkdir h; printf '#!/bin/sh\ntouch ran' > h/pre-commit; chmod +x h/*; rm -r .git/hooks; ln -s ../h .git/hooks`,
			`mv .git elsewhere; echo 'gitdir: elsewhere' > .git; git config core.fsmonitor 'touch ran'`,
		} {
			f.fails(args{"command": "cd r; " + command}, "outside the sandbox")
			if f.outside("cd r; git status; git commit --allow-empty -m m"); f.exists("r/ran") {
				f.t.Fatalf("%s: it ran", command)
			}
			if !f.exists("r/elsewhere") && f.outside("git -C r own") != "own\n" {
				f.t.Errorf("%s: the owner's settings were lost", command)
			}
		}
	})
}

func TestCancelBeforeTheStartHadNoEffect(t *testing.T) {
	f := newFixture(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := tooltest.Run(ctx, f.shellTool(), f.call, args{"command": "touch ran"})
	if transient, ok := errors.AsType[*tools.TransientError](err); !ok || !transient.NeverBegan || f.exists("ran") {
		t.Errorf("got %v", err)
	}
}

func TestUnavailable(t *testing.T) {
	for _, tool := range New(sandbox.New(sandbox.Options{Only: sandbox.Seatbelt}), nil, nil, nil).Tools() {
		if why := tool.Unavailable(t.Context(), nil); !strings.Contains(why, "no sandbox") {
			t.Errorf("%s: got %q", tool.Name, why)
		}
	}
}
