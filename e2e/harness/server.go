package harness

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"errand/agent/model/modeltest"
)

// Patience is how long anything may take before a test gives up on it.
const Patience = 90 * time.Second

// Server is a running errand, with a client that is its admin. It is killed when the test ends.
type Server struct {
	*Client
	// Data and Workspace are its folders. Link signs the admin in, once for each launch.
	Data, Workspace, Link string
	// Args and Env are added to the harness's own, and may be changed between launches.
	Args, Env []string
	// Database and Temporal are empty for a server that is on its own.
	Database, Temporal string

	isWorker bool
	worker   *Server
	cmd      *exec.Cmd
	exited   chan struct{}
	log      *Transcript
}

// Start launches a server in new folders.
func Start(t testing.TB, args ...string) *Server {
	t.Helper()
	s := New(t, args...)
	s.Launch()
	return s
}

// New prepares a server, and does not launch it.
func New(t testing.TB, args ...string) *Server {
	t.Helper()
	dir := t.TempDir()
	s := &Server{
		Client: &Client{T: t, Token: "test_" + rand.Text()}, Args: args, log: &Transcript{},
		Data: filepath.Join(dir, "data"), Workspace: filepath.Join(dir, "workspace"),
	}
	s.useServices()
	s.endWithTest()
	return s
}

func (s *Server) endWithTest() {
	t := s.T
	t.Cleanup(func() {
		if s.Kill(); t.Failed() {
			t.Logf("the server's log:\n%s", s.Log())
		}
	})
}

// Model is the flag pair that points a server at a scripted model.
func Model(m *modeltest.Server, more ...string) []string {
	return append([]string{"--model", modeltest.Model, "--model-url", m.URL}, more...)
}

// Allow is the flag that lets tools reach the test's own servers.
func Allow(urls ...string) string {
	return "--allow-hosts=" + strings.NewReplacer("http://", "", "https://", "").Replace(strings.Join(urls, ","))
}

// Command returns the program with the server's folders and token, and nothing of the tester's own settings.
func (s *Server) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(Binary(s.T), args...)
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "ERRAND_") || strings.HasPrefix(v, "OTEL_") })
	own := []string{"ERRAND_DATA=" + s.Data, "ERRAND_WORKSPACE=" + s.Workspace, "ERRAND_TOKEN=" + s.Token, "ERRAND_TIMEZONE=UTC"}
	own = append(own, "ERRAND_DATABASE="+s.Database, "ERRAND_TEMPORAL="+s.Temporal)
	cmd.Env = slices.Concat(inherited, own, s.Env)
	return cmd
}

var greeting = regexp.MustCompile(`(?s)listening on (\S+).*\s(\S+/#signin=\S+)\n`)

// Launch starts the process and waits until it listens. After the first time it takes the same port again.
func (s *Server) Launch() {
	s.T.Helper()
	addr := "127.0.0.1:0"
	if s.URL != "" {
		addr = strings.TrimPrefix(s.URL, "http://")
	}
	from, exited := len(s.Log()), make(chan struct{})
	command := []string{"serve", "--addr", addr}
	if s.isWorker {
		command = []string{"worker"}
	}
	cmd := s.Command(append(command, s.Args...)...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.log, s.log, time.Second
	if err := cmd.Start(); err != nil {
		s.T.Fatal(err)
	}
	s.cmd, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		close(exited)
	}()
	Eventually(s.T, "the server to listen", func() bool {
		select {
		case <-exited:
			s.T.Fatalf("the server exited: %v", cmd.ProcessState)
		default:
		}
		if s.isWorker {
			return strings.Contains(s.Log()[from:], "taking tasks")
		}
		found := greeting.FindStringSubmatch(s.Log()[from:])
		if found == nil {
			return false
		}
		if s.Link = found[2]; s.URL == "" {
			s.URL = found[1]
		}
		return true
	})
	s.launchOwnWorker()
}

// Process is the running program.
func (s *Server) Process() *os.Process { return s.cmd.Process }

// Kill sends SIGKILL and waits for the end.
func (s *Server) Kill() { s.end(os.Kill) }

// Stop sends SIGTERM, waits for the end, and returns the exit code.
func (s *Server) Stop() int { return s.end(syscall.SIGTERM) }

// Restart kills the server and launches it again.
func (s *Server) Restart() {
	s.T.Helper()
	s.Kill()
	s.Launch()
}

func (s *Server) end(signal os.Signal) int {
	if s.cmd == nil {
		return 0
	}
	if w := s.worker; w != nil {
		s.worker = nil
		_ = w.cmd.Process.Signal(signal)
		defer w.end(syscall.Signal(0)) // only waits
	}
	_ = s.cmd.Process.Signal(signal) // it may have ended already
	select {
	case <-s.exited:
	case <-time.After(Patience):
		s.T.Fatalf("the server did not end after %v", signal)
	}
	web.CloseIdleConnections()
	return s.cmd.ProcessState.ExitCode()
}

// Log is all that the server has printed, over all its launches.
func (s *Server) Log() string { return s.log.String() }

// Write puts a file in the admin's workspace.
func (s *Server) Write(name, content string) {
	s.T.Helper()
	path := filepath.Join(s.Workspace, name)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o644)
	}
	if err != nil {
		s.T.Fatal(err)
	}
}

// Read returns a file in the admin's workspace, and whether there is one.
func (s *Server) Read(name string) (string, bool) {
	content, err := os.ReadFile(filepath.Join(s.Workspace, name))
	return string(content), err == nil
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
