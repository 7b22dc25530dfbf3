package mcp

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
