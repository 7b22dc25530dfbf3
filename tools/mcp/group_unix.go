//go:build unix

package mcp

import (
	"errors"
	"os/exec"
	"sync"
	"syscall"
)

// startGroup starts cmd in a process group whose leader kills the group when its own input closes.
// That happens also if Errand is killed, and it reaches the real server behind a launcher such as npx.
func startGroup(cmd *exec.Cmd) (terminate, kill func(), err error) {
	leader := exec.Command("/bin/sh", "-c", `trap "" TERM; read -r _; kill -s KILL 0`)
	leader.Env, leader.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	group := leader.Process.Pid
	kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = errors.Join(lifeline.Close(), leader.Wait())
		if cmd.Process != nil {
			_ = cmd.Process.Kill() // in case it has left the group
		}
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if err := cmd.Start(); err != nil {
		kill()
		return nil, nil, err
	}
	return func() { _ = syscall.Kill(-group, syscall.SIGTERM) }, kill, nil
}
