//go:build unix

// Package cli tests the commands of the real program, through pipes and at a terminal.
package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"errand/e2e/harness"
)

type object = harness.Object

// command is the program as someone on the server's machine has it: with no token and no address.
func command(s *harness.Server, args ...string) *exec.Cmd {
	cmd := s.Command(args...)
	cmd.Env = append(cmd.Env, "ERRAND_TOKEN=", "TERM=xterm", "VISUAL=")
	if harness.Clustered() && s.URL != "" { // a cluster's data folder leads to no node
		cmd.Env = append(cmd.Env, "ERRAND_URL="+s.URL, "ERRAND_TOKEN="+s.Token)
	}
	cmd.Env, cmd.Dir = append(cmd.Env, s.Env...), s.T.TempDir()
	return cmd
}

func onOneMachine(t *testing.T) {
	if harness.Clustered() {
		t.Skip("in a cluster, commands neither find a server through the data folder, nor run their own, nor make backups")
	}
}

// program is a running command. Its standard output is always a pipe.
type program struct {
	t           testing.TB
	cmd         *exec.Cmd
	out, screen harness.Transcript
	seen        int
	keyboard    *os.File
	ended       chan struct{}
}

// start runs a command with no terminal.
func start(s *harness.Server, args ...string) *program {
	p := &program{t: s.T, cmd: command(s, args...)}
	p.cmd.Stderr = &p.screen
	return p.launch(p.cmd.Start, func() {})
}

// atTerminal runs a command whose input and standard error are a terminal.
func atTerminal(s *harness.Server, args ...string) *program {
	p := &program{t: s.T, cmd: command(s, args...)}
	return p.launch(func() (err error) {
		p.keyboard, err = pty.StartWithSize(p.cmd, &pty.Winsize{Rows: 30, Cols: 100})
		return err
	}, func() {
		_, _ = io.Copy(&p.screen, p.keyboard) // ends with an error when the program does
		p.keyboard.Close()
	})
}

func (p *program) launch(begin func() error, drain func()) *program {
	p.cmd.Stdout, p.ended = &p.out, make(chan struct{})
	if err := begin(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		drain()
		_ = p.cmd.Wait() // ProcessState has the outcome
		close(p.ended)
	}()
	p.t.Cleanup(func() {
		if _ = p.cmd.Process.Kill(); p.t.Failed() {
			p.t.Logf("%v printed:\n%s\n%q", p.cmd.Args[1:], p.out.String(), p.screen.String())
		}
	})
	return p
}

// run runs a command with no terminal to its end.
func run(s *harness.Server, code int, args ...string) *program {
	s.T.Helper()
	return start(s, args...).exits(code)
}

func (p *program) exits(code int) *program {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(harness.Patience):
		p.t.Fatalf("%v did not end", p.cmd.Args[1:])
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%v exited with %d, want %d", p.cmd.Args[1:], got, code)
	}
	return p
}

// shows waits for each text in turn on standard error.
func (p *program) shows(texts ...string) *program {
	p.t.Helper()
	for _, text := range texts {
		harness.Eventually(p.t, "the screen to show "+text, func() bool {
			ended := false
			select {
			case <-p.ended:
				ended = true
			default:
			}
			at := strings.Index(p.screen.String()[p.seen:], text)
			if at >= 0 {
				p.seen += at + len(text)
			} else if ended {
				p.t.Fatalf("%v ended without showing %s", p.cmd.Args[1:], text)
			}
			return at >= 0
		})
	}
	return p
}

func (p *program) types(keys string) *program {
	p.t.Helper()
	if _, err := p.keyboard.WriteString(keys); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// answers waits for a menu after the texts, and types a line.
func (p *program) answers(line string, texts ...string) *program {
	p.t.Helper()
	return p.shows(texts...).shows("> ").types(line + "\n")
}

// prints checks the whole of standard output.
func (p *program) prints(want string) *program {
	p.t.Helper()
	if got := p.out.String(); got != want {
		p.t.Errorf("%v printed %q, want %q", p.cmd.Args[1:], got, want)
	}
	return p
}

// lists checks that standard output holds each text.
func (p *program) lists(texts ...string) *program {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.out.String(), text) {
			p.t.Errorf("%v did not print %s", p.cmd.Args[1:], text)
		}
	}
	return p
}

func (p *program) line() string { return strings.TrimSpace(p.out.String()) }

func planFile(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "plan.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func holds(s *harness.Server, name, want string) {
	s.T.Helper()
	if got, exists := s.Read(name); got != want || exists != (want != "") {
		s.T.Errorf("%s holds %q, want %q", name, got, want)
	}
}

const writeHello = `{steps: [{id: w, tool: file_write, args: {path: a.txt, content: hello}}], result: Written}`
