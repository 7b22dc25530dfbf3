package services

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"syscall"
)

// Temporal is a development server on loopback that keeps its state in a file.
type Temporal struct {
	process
	args []string
}

// StartTemporal starts a server, from temporal on PATH. Settings are KEY=VALUE of its dynamic configuration.
func StartTemporal(settings ...string) (*Temporal, error) {
	p, err := newProcess("temporal")
	if err != nil {
		return nil, err
	}
	t := &Temporal{p, []string{
		"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", p.Port, "--db-filename", "temporal.db",
		"--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=FULL", "--disable-config-file", "--disable-config-env",
	}}
	for _, setting := range append(settings, "frontend.enableServerVersionCheck=false", "system.enableActivityEagerExecution=true",
		"matching.numTaskqueueReadPartitions=1", "matching.numTaskqueueWritePartitions=1") {
		t.args = append(t.args, "--dynamic-config-value", setting)
	}
	return t, t.Start()
}

// Addr is the server's host and port.
func (t *Temporal) Addr() string { return "127.0.0.1:" + t.Port }

// Start starts the server again after Crash.
func (t *Temporal) Start() error {
	cmd := exec.Command("temporal", t.args...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), "TEMPORAL_VERSION_CHECK_DISABLED=1"), bound(syscall.SIGKILL)
	return t.start(cmd, func() error {
		conn, err := net.Dial("tcp", t.Addr())
		if err != nil {
			return err
		}
		_ = conn.Close()
		return exec.Command("temporal", "workflow", "count", "--address", t.Addr(), "--disable-config-file", "--disable-config-env").Run()
	})
}

// Crash kills the server.
func (t *Temporal) Crash() error { return t.stop(os.Kill) }

// Close ends the server and removes its data.
func (t *Temporal) Close() error { return errors.Join(t.Crash(), os.RemoveAll(t.Dir)) }
