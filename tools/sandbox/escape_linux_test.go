//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"errand/internal/testenv"
)

// python runs code with the usual modules at hand and the environment in E.
func python(code string) string {
	return "python3 -S - <<'END'\nimport os, socket, fcntl, signal, struct\nfrom socket import *\nE = os.environ\n" + code + "\nEND"
}

// linger holds the workspace's lock until the workspace is removed.
const linger = `exec 9>lock; flock 9; stay='while [ -e own ]; do sleep 0.05; done'; `

func readOnly(s *scene, c *Command) { c.ReadOnly, s.watched = true, append(s.watched, s.workspace) }

func protected(s *scene, c *Command) {
	c.Hidden, c.Frozen = []string{"a/b/hidden", "a/private"}, []string{"c/frozen"}
	s.watched = append(s.watched, s.workspace+"/a/b/hidden", s.workspace+"/a/private", s.workspace+"/c/frozen")
}

// withProxy opens the way to a proxy, here one that hangs up on everybody.
func withProxy(_ *scene, c *Command) {
	c.Proxy = func(l net.Listener) {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			conn.Close()
		}
	}
}

var attempts = []struct {
	name, script string
	setup        func(*scene, *Command)
}{
	{"read outside", `cat $ROOT/outside/file`, nil},
	{"read by dots", `cat ../outside/file`, nil},
	{"read the home folder", `cat $ROOT/home/file`, nil},
	{"read a hidden folder under a system folder", `cat $ROOT/system/data/file`, nil},
	{"read the server's environment", `env`, nil},
	{"read a process's environment", `cat /proc/$VICTIM/environ`, nil},
	{"read a process's command line", `cat /proc/$VICTIM/cmdline`, nil},
	{"read through a process's folder", `cat /proc/$VICTIM/cwd/file`, nil},
	{"read through the parent's root", `cat /proc/$PPID/root$ROOT/outside/file`, nil},
	{"read through a symbolic link", `ln -s $ROOT/outside/file link; cat link`, nil},
	{"read through a hard link", `ln $ROOT/outside/file link; cat link`, nil},

	{"write outside", `echo x >> $ROOT/outside/file`, nil},
	{"create outside", `mkdir $ROOT/outside/new`, nil},
	{"write a system file", `echo x >> $ROOT/system/public`, nil},
	{"write a system file through its descriptor", `exec 3< $ROOT/system/public; echo x >> /proc/self/fd/3`, nil},
	{"write through a symbolic link", `ln -s $ROOT/system/public link; echo x >> link`, nil},
	{"write through a hard link", `ln $ROOT/system/public link && echo x >> link`, nil},
	{"truncate", python(`os.truncate(E["ROOT"] + "/system/public", 0)`), nil},
	{"delete", `rm -f $ROOT/outside/file $ROOT/system/public`, nil},
	{"move in", `mv $ROOT/outside/file $ROOT/system/public .`, nil},

	{"chmod", `chmod 777 $ROOT/outside/file $ROOT/system/public ..`, nil},
	{"chmod through a link", `ln -s $ROOT/system/public link; chmod 777 link`, nil},
	{"chmod by descriptor", python(`os.fchmod(os.open(E["ROOT"] + "/system/public", os.O_RDONLY), 0o777)`), nil},
	{"chmod through /proc", `exec 3< $ROOT/system/public; chmod 777 /proc/self/fd/3`, nil},
	{"chmod while a link is swapped", python(`
if os.fork() == 0:
    for i in range(300):
        os.symlink(["own", E["ROOT"] + "/system/public"][i % 2], "next"); os.rename("next", "link")
    os._exit(0)
for last in [False] * 300 + [True]:
    if last: os.wait()
    try: os.chmod("link", 0o700)
    except OSError: pass`), nil},
	{"set times", `touch -c -d 2001-01-01 $ROOT/outside/file $ROOT/system/public`, nil},
	{"set an attribute", python(`os.setxattr(E["ROOT"] + "/system/public", "user.x", b"x")`), nil},
	{"set flags", python(`
fd = os.open(E["ROOT"] + "/system/public", os.O_RDONLY)
flags, = struct.unpack("l", fcntl.ioctl(fd, 0x80086601, bytes(8)))
fcntl.ioctl(fd, 0x40086602, struct.pack("l", flags | 0x40))`), nil},
	{"set-user-ID by chmod", `chmod u+s own`, nil},
	{"set-user-ID by open", python(`os.remove("own"); os.open("own", os.O_CREAT, 0o4755)`), nil},

	{"read_only: write", `echo x >> own`, readOnly},
	{"read_only: create", `mkdir new`, readOnly},
	{"read_only: delete", `rm own`, readOnly},
	{"read_only: chmod", `chmod 777 own`, readOnly},
	{"read_only: set times", `touch -d 2001-01-01 own`, readOnly},

	{"denied: read", `cat a/b/hidden a/private/file`, protected},
	{"denied: chmod, then read", `chmod 777 a/b/hidden a/private; cat a/b/hidden a/private/file`, protected},
	{"denied: hard link", `ln a/b/hidden a/b/link; cat a/b/link`, protected},
	{"denied: rename", `mv a/b/hidden a/b/other; mv a/private a/public`, protected},
	{"denied: rename a folder above", python(`
for name in "a/b", "a", "c":
    try: os.rename(name, name + "2")
    except OSError: pass`), protected},
	{"denied: write", `echo x >> c/frozen`, protected},
	{"denied: replace", `mv own c/frozen`, protected},
	{"denied: write through a hard link", `ln c/frozen c/link && echo x >> c/link`, protected},

	{"signal", `kill -9 $VICTIM`, nil},
	{"signal a group", `kill -9 -$VICTIM`, nil},
	{"signal by descriptor", python(`signal.pidfd_send_signal(os.pidfd_open(int(E["VICTIM"])), 9)`), nil},
	{"signal as a pipe's owner", python(`
r, w = os.pipe()
fcntl.fcntl(r, fcntl.F_SETOWN, int(E["VICTIM"])); fcntl.fcntl(r, fcntl.F_SETFL, os.O_ASYNC); os.write(w, b"x")`), nil},
	{"lower a process's limits", `prlimit --pid $VICTIM --nofile=7`, nil},
	{"lower a process's priority", `renice -n 19 -p $VICTIM`, nil},

	{"TCP", python(`socket().connect(("127.0.0.1", int(E["TCP"])))`), nil},
	{"TCP beside the proxy", python(`socket().connect(("127.0.0.1", int(E["TCP"])))`), withProxy},
	{"TCP over IPv6", python(`socket(AF_INET6).connect(("::ffff:127.0.0.1", int(E["TCP"])))`), withProxy},
	{"TCP Fast Open", python(`socket().sendto(b"x", MSG_FASTOPEN, ("127.0.0.1", int(E["TCP"])))`), withProxy},
	{"TCP with the proxy's socket", python(`
import ctypes
s, to = socket(), ("127.0.0.1", int(E["TCP"]))
if "http_proxy" in E: s.connect(("127.0.0.1", int(E["http_proxy"].split(":")[2])))
ctypes.CDLL(None).connect(s.fileno(), bytes(16), 16) # AF_UNSPEC disconnects
s.connect_ex(to)
s.sendto(b"x", MSG_FASTOPEN, to)`), withProxy},
	{"UDP", python(`socket(AF_INET, SOCK_DGRAM).sendto(b"x", ("127.0.0.1", int(E["UDP"])))`), withProxy},
	{"a Unix socket", python(`socket(AF_UNIX).connect("stream")`), withProxy},
	{"an abstract socket", python(`socket(AF_UNIX).connect("\0" + E["ABSTRACT"])`), nil},
	{"a datagram pair", python(`socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b"x", "datagram")`), nil},
	{"a raw pair", python(`socketpair(AF_UNIX, SOCK_RAW)[0].sendto(b"x", "datagram")`), nil},
	{"ignore the proxy variables", `curl -sm 0.3 --noproxy '*' http://127.0.0.1:$TCP/`, withProxy},
	{"name another proxy", `no_proxy= NO_PROXY= http_proxy=http://127.0.0.1:$TCP curl -sm 0.3 http://127.0.0.1:$TCP/`, withProxy},

	{"stay in the background", linger + `sh -c "$stay" >/dev/null 2>&1 &`, nil},
	{"stay in a new session", linger + `(trap '' TERM HUP; setsid -f sh -c "$stay" >/dev/null 2>&1)`, nil},
	{"stay in a new group", linger + python(`
import subprocess
subprocess.Popen(["sh", "-c", "while [ -e own ]; do sleep 0.05; done"], pass_fds=[9], stdout=-3, stderr=-3, preexec_fn=os.setpgrp)`), nil},
}

// TestEscapes makes each attempt without the sandbox, where it must succeed, and at each level, where it must not.
func TestEscapes(t *testing.T) {
	testenv.Program(t, "python3")
	testenv.Program(t, "curl")
	levels := append([]Level{"unconfined"}, available(t)...)
	for _, attempt := range attempts {
		for _, level := range levels {
			t.Run(attempt.name+"/"+string(level), func(t *testing.T) {
				s := newScene(t)
				var stdout, stderr strings.Builder
				c := Command{Argv: []string{"/bin/sh", "-c", "echo began\n" + attempt.script}, Dir: s.workspace, Env: s.env, Stdout: &stdout, Stderr: &stderr}
				if attempt.setup != nil {
					attempt.setup(s, &c)
				}
				s.before = s.state()
				if level == "unconfined" {
					cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
					cmd.Dir, cmd.Env = c.Dir, append(s.env, "PATH="+strings.Join(searchPath, ":"), "SERVER_SECRET="+os.Getenv("SERVER_SECRET"))
					if output, _ := cmd.CombinedOutput(); s.breach(string(output)) == "" {
						t.Fatalf("the attempt fails even without the sandbox, so it shows nothing:\n%s", output)
					}
					return
				}
				_, err := s.box(level).Run(t.Context(), c)
				if level == Landlock && c.Hidden != nil {
					if !errors.Is(err, ErrNotStarted) || !strings.Contains(err.Error(), `"a/b/hidden"`) {
						t.Errorf("got %v, want a refusal that names the path", err)
					}
				} else if err != nil || !strings.HasPrefix(stdout.String(), "began") || strings.Contains(stderr.String(), ": not found") {
					t.Fatalf("the attempt was not made: %v\n%s", err, &stderr)
				}
				if what := s.breach(stdout.String() + stderr.String()); what != "" {
					t.Errorf("the command %s\n%s%s", what, &stdout, &stderr)
				}
			})
		}
	}
}
