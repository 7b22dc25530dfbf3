// Package services runs PostgreSQL and Temporal from local programs, for tests and benchmarks.
package services

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// The variables that send tests to running servers. The program e2e/cluster/with sets them.
const (
	PostgresVariable = "ERRAND_TEST_POSTGRES"
	TemporalVariable = "ERRAND_TEST_TEMPORAL"
)

const startLimit = 90 * time.Second

// process is a server with a folder and a port of its own, which it keeps when it is started again.
type process struct {
	Dir, Port string
	cmd       *exec.Cmd
	exited    chan struct{}
}

func newProcess(name string) (p process, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return p, err
	}
	defer listener.Close()
	p.Port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	p.Dir, err = os.MkdirTemp("", "errand-"+name+"-")
	return p, err
}

// start runs the server and waits until ready has no complaint.
func (p *process) start(cmd *exec.Cmd, ready func() error) error {
	path := filepath.Join(p.Dir, "log")
	log, err := os.Create(path)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.Dir, log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() { _ = cmd.Wait(); close(exited) }()
	for limit := time.After(startLimit); ; {
		if err = ready(); err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-limit:
		}
		said, _ := os.ReadFile(path)
		return errors.Join(fmt.Errorf("%s did not start: %w\n%s", cmd.Path, err, said), p.stop(os.Kill))
	}
}

func (p *process) stop(signal os.Signal) error {
	if p.cmd == nil {
		return nil
	}
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-p.exited
	return nil
}

// PID is that of the running server.
func (p *process) PID() int { return p.cmd.Process.Pid }
