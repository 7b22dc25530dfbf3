//go:build !unix

package mcp

import "os/exec"

// startGroup can end only the process itself here. Its children must end when their input closes.
func startGroup(cmd *exec.Cmd) (terminate, kill func(), err error) {
	kill = func() { _ = cmd.Process.Kill() }
	return kill, kill, cmd.Start()
}
