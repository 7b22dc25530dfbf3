package mcp

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// exitGrace is how long a process gets to end by itself, and then again after being asked to.
const exitGrace = time.Second

// inherited is all that a server gets of Errand's environment.
var inherited = []string{"PATH", "HOME", "LANG", "TMPDIR"}

func (c *Config) cmd() *exec.Cmd {
	program := c.command
	// People set PATH in an entry so that its command is found.
	if path, ok := c.env["PATH"]; ok && filepath.Base(program) == program {
		for _, dir := range filepath.SplitList(path) {
			if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
				program = found
				break
			}
		}
	}
	cmd := exec.Command(program, c.args...)
	cmd.Dir, cmd.Env = c.cwd, []string{}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range c.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// startProcess starts a stdio server. stop ends it and all that it has started.
func (c *session) startProcess() (_ sdk.Transport, stop func(), err error) {
	cmd := c.server.cmd()
	if _, err := os.Stat(cmd.Dir); cmd.Dir != "" && err != nil {
		return nil, nil, fmt.Errorf("its cwd cannot be used: %w", err)
	}
	// Not StdoutPipe, which Wait closes while the last reply may still be unread.
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer childOut.Close()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = childOut, &c.output, exitGrace
	stdin, err := cmd.StdinPipe()
	var terminate, kill func()
	if err == nil {
		terminate, kill, err = startGroup(cmd)
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("its command does not start: %w", err), stdout.Close())
	}
	conn := newPipes(c, stdin, stdout)
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended
		kill()         // a child that it left behind would keep the pipe open
		conn.exit = fmt.Errorf("its process ended (%s)", cmd.ProcessState)
		close(conn.exited)
	}()
	return conn, func() {
		_ = conn.Close()
		for _, insist := range []func(){terminate, kill} {
			select {
			case <-conn.exited:
			case <-time.After(exitGrace):
				insist()
			}
		}
		<-conn.exited
		_ = stdout.Close()
	}, nil
}

// tail keeps the end of what a server prints besides its messages.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-keep):]...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(p), nil
}

// last masks before it cuts, so that it never shows half of a secret.
func (t *tail) last(hidden secrets) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.Join(strings.Fields(hidden.mask(string(t.text))), " ")
	return strings.ToValidUTF8(text[max(0, len(text)-600):], "")
}
