package protocols

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"errand/agent/machine"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

// nginx runs the example configuration, without TLS, in front of a server, and returns its address.
func nginx(t *testing.T, behind string) string {
	t.Helper()
	program, dir := testenv.Program(t, "nginx"), t.TempDir()
	example, err := os.ReadFile(filepath.Join(testenv.Root(), "deploy/nginx.conf"))
	if err != nil {
		t.Fatal(err)
	}
	// nginx cannot choose a port, but takes over the sockets that the variable NGINX names.
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	site := regexp.MustCompile(`(?m)^\s*ssl_.*$`).ReplaceAllString(string(example), "")
	site = regexp.MustCompile(`(?m)^\s*listen .*$`).ReplaceAllString(site, "listen "+listener.Addr().String()+";")
	site = regexp.MustCompile(`proxy_pass .*`).ReplaceAllString(site, "proxy_pass "+behind+";")
	config := "daemon off; pid pid; events {}\nhttp {\naccess_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += fmt.Sprintf("%s_temp_path %[1]s;\n", kind)
	}
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config+site+"}"), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = []string{"NGINX=3;"}, []*os.File{socket}, t.Output()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it ends its worker
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test stops it
	return "http://" + listener.Addr().String()
}

func TestEventSourceThroughNginxResumesAfterARestart(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	task := s.Submit(object{"plan": s.Plan(sum)}).Wait().Is(machine.Waiting)
	types := []string{
		"task.created", "plan.proposed", "task.started", "decision.opened", "task.waiting", "decision.closed", "plan.approved", "task.resumed",
		"step.started", "step.finished", "task.finished",
	}
	cmd := node(t, s, nginx(t, s.URL), append([]string{"eventsource.js", task.Path() + "/events"}, types...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(harness.Patience, func() { _ = cmd.Process.Kill() }).Stop()
	var got []string
	for lines := bufio.NewScanner(out); lines.Scan(); {
		// The task is still waiting, so this line shows that nginx holds nothing back.
		if got = append(got, lines.Text()); strings.HasSuffix(lines.Text(), machine.DecisionOpened) {
			s.Restart()
			task.Approve()
		}
	}
	var want []string
	for _, e := range task.Is(machine.Succeeded).Follow().All() {
		want = append(want, e.ID+" "+e.Type)
	}
	if err := cmd.Wait(); err != nil || strings.Join(got, "\n") != strings.Join(append(want, "closed 204"), "\n") {
		t.Errorf("the client (%v) got %q, want %q", err, got, want)
	}
}
