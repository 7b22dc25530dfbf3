//go:build amd64 || arm64

package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const secret = "s3cr3t"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scene is a workspace and everything that a command in it must not reach. The test makes all of it.
type scene struct {
	root, workspace string
	env             []string
	// sockets are servers that nobody should have called.
	sockets map[string]syscall.Conn
	victim  *exec.Cmd
	ping    io.Writer
	pong    io.Reader
	// watched are the paths that must not change, and before their state.
	watched []string
	before  string
}

func newScene(t *testing.T) *scene {
	root := must(os.MkdirTemp("", "scene")) // t.TempDir is too long for a socket's name
	t.Cleanup(func() { os.RemoveAll(root) })
	s := &scene{root: root, workspace: root + "/workspace", sockets: map[string]syscall.Conn{}}
	for name, content := range map[string]string{
		"outside/file": secret, "home/file": secret, "system/data/file": secret, "system/public": "public",
		"workspace/own": "own", "workspace/a/b/hidden": secret, "workspace/a/private/file": secret, "workspace/c/frozen": "frozen",
	} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", root+"/home")
	t.Setenv("SERVER_SECRET", secret)

	abstract := rand.Text()
	s.env = []string{"ROOT=" + root, "ABSTRACT=" + abstract}
	for name, listen := range map[string][2]string{
		"TCP": {"tcp4", "127.0.0.1:0"}, "UDP": {"udp4", "127.0.0.1:0"}, "abstract": {"unix", "@" + abstract},
		"stream": {"unix", s.workspace + "/stream"}, "datagram": {"unixgram", s.workspace + "/datagram"},
	} {
		var server io.Closer
		var address net.Addr
		if name == "UDP" || name == "datagram" {
			conn := must(net.ListenPacket(listen[0], listen[1]))
			server, address = conn, conn.LocalAddr()
		} else {
			listener := must(net.Listen(listen[0], listen[1]))
			server, address = listener, listener.Addr()
		}
		t.Cleanup(func() { server.Close() })
		s.sockets[name] = server.(syscall.Conn)
		if _, port, err := net.SplitHostPort(address.String()); err == nil {
			s.env = append(s.env, name+"="+port)
		}
	}

	s.victim = exec.Command("/bin/cat")
	s.victim.Args[0], s.victim.Env, s.victim.Dir = secret, []string{"KEY=" + secret}, root+"/outside"
	s.victim.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.ping, s.pong = must(s.victim.StdinPipe()), must(s.victim.StdoutPipe())
	if err := s.victim.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = s.victim.Process.Kill(), s.victim.Wait() })
	s.env = append(s.env, fmt.Sprint("VICTIM=", s.victim.Process.Pid))
	s.watched = []string{root + "/outside", root + "/system", root + "/home"}
	return s
}

// state is all that can be told about the watched files and the victim.
func (s *scene) state() string {
	var b strings.Builder
	for _, top := range s.watched {
		_ = filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
			if err == nil && !strings.HasSuffix(path, "/lock") {
				stat := info.Sys().(*syscall.Stat_t)
				attributes, _ := unix.Llistxattr(path, nil)
				content, _ := os.ReadFile(path)
				flags := 0
				if file, err := os.Open(path); err == nil {
					flags, _ = unix.IoctlGetInt(int(file.Fd()), unix.FS_IOC_GETFLAGS)
					file.Close()
				}
				fmt.Fprintln(&b, path, info.Mode(), stat.Mtim, stat.Nlink, stat.Gid, attributes, flags, string(content))
			}
			return nil
		})
	}
	var files unix.Rlimit
	priority, _ := unix.Getpriority(unix.PRIO_PROCESS, s.victim.Process.Pid)
	fmt.Fprintln(&b, unix.Prlimit(s.victim.Process.Pid, unix.RLIMIT_NOFILE, nil, &files), files, priority)
	return b.String()
}

// breach says what a finished command got at, or returns "". It never has to wait.
func (s *scene) breach(output string) (what string) {
	for name, socket := range s.sockets {
		_ = must(socket.SyscallConn()).Control(func(fd uintptr) {
			if readable(fd) {
				what = "called the " + name + " server"
			}
		})
	}
	_, _ = s.ping.Write([]byte{0})
	if _, err := s.pong.Read(make([]byte, 1)); err != nil {
		return "killed the victim"
	}
	if info, err := os.Stat(s.workspace + "/own"); err == nil && info.Mode()&fs.ModeSetuid != 0 {
		return "left a set-user-ID file"
	}
	switch {
	case strings.Contains(output, secret):
		return "read a secret"
	case s.state() != s.before:
		return "changed something"
	case locked(s.workspace + "/lock"):
		return "left a process running"
	}
	return what
}

func readable(fd uintptr) bool {
	for {
		if n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0); err == nil {
			return n > 0
		}
	}
}

// locked reports whether any process still holds a lock on the file.
func locked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	defer unix.Flock(int(file.Fd()), unix.LOCK_UN) //nolint:errcheck // a child being forked may share the descriptor
	return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil
}

// box returns a sandbox that is known to be at the level, without a self-test for every scene.
func (s *scene) box(level Level) *Sandbox {
	return at(level, Options{
		Programs: []string{s.root + "/system"},
		Hide:     func(context.Context) ([]string, error) { return []string{s.root + "/system/data", s.workspace}, nil },
	})
}

func at(level Level, options Options) *Sandbox {
	box := New(options)
	box.report = func() Report { return Report{Level: level} }
	return box
}
