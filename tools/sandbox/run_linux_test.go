//go:build amd64 || arm64

package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"errand/internal/testenv"
	"errand/tools/sandbox/supervisor"
)

// sh returns a script's output, which ends with the error if there is one.
func sh(t *testing.T, box *Sandbox, c Command, script string) string {
	t.Helper()
	var output strings.Builder
	c.Argv, c.Stdout = []string{"/bin/sh", "-ec", "exec 2>&1\n" + script}, &output
	if c.Dir == "" {
		c.Dir = t.TempDir()
	}
	if code, err := box.Run(t.Context(), c); err != nil {
		fmt.Fprint(&output, err)
	} else if code != 0 {
		fmt.Fprint(&output, "exit ", code)
	}
	return strings.TrimSpace(output.String())
}

func TestOrdinaryWork(t *testing.T) {
	testenv.Program(t, "python3")
	testenv.Program(t, "curl")
	testenv.Program(t, "git")
	// This proxy answers for every host itself.
	proxy := func(l net.Listener) {
		_ = http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Host) }))
	}
	for name, c := range map[string]struct{ script, want string }{
		"git": {`git init -q .; echo x > f; chmod +x f; git add f; git -c user.name=a -c user.email=a@b commit -qm m
			git clone -q . $TMPDIR/copy; git gc -q; git -C $TMPDIR/copy ls-files -s | cut -c1-6`, "100755"},
		"tar": {`mkdir a b; echo x > a/f; ln -s f a/l; chmod 640 a/f; touch -d @1000000000 a/f; touch -h -d @1100000000 a/l
			tar czf t --owner=123 --group=123 a; tar xzf t -C b; cp -a b c; sed -i s/x/y/ a/f; stat -c '%a %Y' c/a/f c/a/l`, "640 1000000000\n777 1100000000"},
		"python": {python(`
import asyncio, shutil, subprocess, tempfile, threading
t = threading.Thread(target=lambda: shutil.copy2("/etc/passwd", tempfile.mkdtemp())); t.start(); t.join()
p = subprocess.Popen(["sleep", "60"], start_new_session=True); p.terminate()
print(asyncio.run(asyncio.sleep(0, p.wait())))`), "-15"},
		"curl":                           {`curl -sS http://a.test/ http://b.test/`, "a.testb.test"},
		"urllib":                         {python(`import urllib.request; print(urllib.request.urlopen("http://a.test/").read().decode())`), "a.test"},
		"signals":                        {`timeout 0.01 sleep 60 || echo $?; sleep 60 & kill $!; wait $! 2>/dev/null || echo $?`, "124\n143"},
		"devices":                        {`echo a > /dev/null; head -c3 /dev/urandom | wc -c; echo b > /dev/stdout; bash -c 'cat <(echo c)'`, "3\nb\nc"},
		"many signals":                   {`for i in $(seq 200); do sleep 60 & a=$!; sleep 60 & kill $a $!; done; echo done`, "done"},
		"the supervisor is out of reach": {`kill -9 $PPID 2>/dev/null || true; cat /proc/$PPID/environ 2>/dev/null || echo alive`, "alive"},
		"no io_uring or namespaces": {python(`
import ctypes
c = ctypes.CDLL(None, use_errno=True)
print(c.syscall(425, 1, bytes(120)), ctypes.get_errno(), c.unshare(0x10000000), ctypes.get_errno())`), "-1 38 -1 1"},
		"stdin":         {`cat`, "in"},
		"a signal":      {`kill -9 $$`, "exit 137"},
		"environment":   {`env | cut -d= -f1 | grep -vix 'https*_proxy\|git_config_nosystem\|pwd\|shlvl\|_' | sort | xargs`, "HOME LANG PATH TMPDIR"},
		"no system key": {`cat /etc/shadow >/dev/null 2>&1 || echo no`, "no"},
	} {
		t.Run(name, func(t *testing.T) {
			eachLevel(t, func(t *testing.T, level Level) {
				if name == "many signals" && level == Landlock && !scopesSignals() {
					t.Skip("a call that waits for the broker can be interrupted")
				}
				if got := sh(t, at(level, Options{}), Command{Proxy: proxy, Stdin: strings.NewReader("in")}, c.script); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}

func TestAWorkspaceAmongOthersUnderASystemFolder(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		s := newScene(t)
		own := s.root + "/system/data/own"
		if err := os.Mkdir(own, 0o755); err != nil {
			t.Fatal(err)
		}
		got := sh(t, s.box(level), Command{Dir: own, Env: s.env}, `echo mine > f; cat f $ROOT/system/public; cat ../file 2>/dev/null || true`)
		if got != "mine\npublic" {
			t.Errorf("got %q", got)
		}
		got = sh(t, s.box(level), Command{Dir: s.root + "/system"}, `cat public; cat data/file 2>/dev/null || true`)
		if got != "public" && (level != Landlock || !strings.Contains(got, `"data" in the workspace is protected`)) {
			t.Errorf("with a hidden folder inside the workspace, got %q", got)
		}
	})
}

func TestDescriptorsAndTemporaryFilesDoNotCarryOver(t *testing.T) {
	testenv.Program(t, "python3")
	eachLevel(t, func(t *testing.T, level Level) {
		s := newScene(t)
		fd := must(syscall.Open(s.root+"/outside/file", syscall.O_RDONLY, 0)) // stays open across exec
		defer syscall.Close(fd)
		script := python(fmt.Sprintf("print(os.pread(%d, 9, 0))", fd))
		if control, _ := exec.Command("/bin/sh", "-c", script).Output(); !strings.Contains(string(control), secret) {
			t.Fatalf("the descriptor is not inherited even without the sandbox: %s", control)
		}
		if got := sh(t, s.box(level), Command{}, script); !strings.Contains(got, "Bad file descriptor") {
			t.Errorf("got %q", got)
		}
		left := sh(t, s.box(level), Command{}, `d=$(mktemp -d); touch $d/f; chmod 0 $d; echo $d`)
		if _, err := os.Stat(left); !filepath.IsAbs(left) || !os.IsNotExist(err) {
			t.Errorf("%s is still there: %v", left, err)
		}
	})
}

func TestLimits(t *testing.T) {
	testenv.Program(t, "python3")
	const hold = `python3 -S -c 'import time; b = b"x" * (%d << 20); time.sleep(%d)'`
	for name, c := range map[string]struct{ script, want string }{
		"within them":     {fmt.Sprintf(hold, 50, 0) + "; echo fine", "fine"},
		"one process":     {`python3 -S -c 'bytes(64 << 30)' || python3 -S -c 'import resource as r; print(r.getrlimit(r.RLIMIT_DATA)[1] > 0)'`, "MemoryError\nTrue"},
		"three processes": {"for i in 1 2 3; do " + fmt.Sprintf(hold, 100, 60) + " & done; wait", "limit of 256 MB of memory"},
		"shared memory":   {python("import mmap, time\nm = mmap.mmap(-1, 300 << 20)\nfor i in range(0, len(m), 4096): m[i] = 1\ntime.sleep(60)"), "limit of 256 MB of memory"},
		"processes":       {`for i in $(seq 30); do sleep 60 & done; wait`, "limit of 20 processes"},
	} {
		t.Run(name, func(t *testing.T) {
			eachLevel(t, func(t *testing.T, level Level) {
				if got := sh(t, at(level, Options{Memory: 256 << 20, Processes: 20}), Command{}, c.script); !strings.Contains(got, c.want) {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}

// stubborn holds the lock from two processes, one of them a daemon, and prints its temporary folder.
const stubborn = `trap '' TERM HUP INT; exec 9>lock; flock 9; setsid -f sleep 60; echo $TMPDIR; sleep 60`

type onOutput func(string) error

func (f onOutput) Write(p []byte) (int, error) { return len(p), f(string(p)) }

func TestNothingSurvives(t *testing.T) {
	refusal := errors.New("enough")
	eachLevel(t, func(t *testing.T, level Level) {
		for _, want := range []error{context.Canceled, refusal, ErrLost} {
			dir := t.TempDir()
			ctx, cancel := context.WithCancel(t.Context())
			_, err := at(level, Options{}).Run(ctx, Command{Argv: []string{"/bin/sh", "-c", stubborn}, Dir: dir, Stdout: onOutput(func(string) error {
				if !locked(dir + "/lock") {
					t.Error("the command does not hold the lock")
				}
				switch {
				case errors.Is(want, refusal):
					return refusal
				case errors.Is(want, ErrLost):
					return syscall.Kill(supervisorIn(t, dir), syscall.SIGKILL)
				}
				cancel()
				return nil
			})})
			if cancel(); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			if errors.Is(want, ErrLost) { // the kernel is still at it
				eventually(t, func() bool { return !locked(dir + "/lock") })
			} else if locked(dir + "/lock") {
				t.Errorf("a process survived %q", want)
			}
		}
	})
}

// supervisorIn finds this test's own child whose command works in dir.
func supervisorIn(t *testing.T, dir string) int {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/stat")) {
		var pid, parent, group, session int
		var name, state string
		text, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(text), &pid, &name, &state, &parent, &group, &session)
		if parent == os.Getpid() && session == pid && slices.ContainsFunc(supervisor.Members(pid), func(member int) bool {
			cwd, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", member))
			return cwd == dir
		}) {
			return pid
		}
	}
	t.Error("found no supervisor")
	return 1 << 30 // no process
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatal("something was left behind")
		}
	}
}

func TestNothingSurvivesTheServer(t *testing.T) {
	if level := os.Getenv("SANDBOX_TEST_SERVER"); level != "" {
		_, err := at(Level(level), Options{}).Run(t.Context(), Command{Argv: []string{"/bin/sh", "-c", stubborn}, Dir: ".", Stdout: os.Stdout})
		t.Fatal(err)
	}
	eachLevel(t, func(t *testing.T, level Level) {
		server := exec.Command("/proc/self/exe", "-test.run=TestNothingSurvivesTheServer")
		server.Dir, server.Env = t.TempDir(), []string{"SANDBOX_TEST_SERVER=" + string(level)}
		output := must(server.StdoutPipe())
		if err := server.Start(); err != nil {
			t.Fatal(err)
		}
		line, _ := bufio.NewReader(output).ReadString('\n')
		held := locked(server.Dir + "/lock")
		if _, _ = server.Process.Kill(), server.Wait(); !held {
			t.Fatalf("the command does not hold the lock: %s", line)
		}
		eventually(t, func() bool {
			_, err := os.Stat(strings.TrimSpace(line))
			return !locked(server.Dir+"/lock") && (level != Landlock || err != nil)
		})
	})
}

func TestManyAtOnceLeakNothing(t *testing.T) {
	testenv.Program(t, "curl")
	open := func() int { return len(must(os.ReadDir("/proc/self/fd"))) }
	eachLevel(t, func(t *testing.T, level Level) {
		box, before, goroutines := at(level, Options{}), open(), runtime.NumGoroutine()
		var all sync.WaitGroup
		for i := range 16 {
			all.Go(func() {
				c := Command{Env: []string{fmt.Sprint("N=", i)}}
				withProxy(nil, &c)
				if got := sh(t, box, c, `echo $N > f; chmod 700 f; curl -s http://a.test/ || cat f`); got != fmt.Sprint(i) {
					t.Errorf("got %q, want %d", got, i)
				}
			})
		}
		all.Wait()
		eventually(t, func() bool { return open() <= before && runtime.NumGoroutine() <= goroutines })
	})
}

func TestAFailureToStartSaysSo(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		for _, c := range []Command{{Argv: []string{"/no/program"}, Dir: t.TempDir()}, {Argv: []string{"/bin/sh"}, Dir: "/no/folder"}} {
			if _, err := at(level, Options{}).Run(t.Context(), c); !errors.Is(err, ErrNotStarted) || !strings.Contains(err.Error(), "/no") {
				t.Errorf("got %v", err)
			}
		}
	})
}

// The supervisor takes over before the packages that need more than os. One such import would cost every command their start-up.
func TestTheSupervisorImportsLittle(t *testing.T) {
	if os.Getenv("SANDBOX_TEST_MACHINE") != "" {
		return
	}
	deps := strings.Fields(string(must(exec.Command(testenv.Program(t, "go"), "list", "-deps", "./supervisor").Output())))
	for _, late := range []string{"unicode", "reflect", "fmt"} {
		if slices.Contains(deps, late) {
			t.Errorf("the supervisor depends on %s", late)
		}
	}
}
