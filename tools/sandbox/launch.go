//go:build (linux && (amd64 || arm64)) || darwin

package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"errand/tools/sandbox/supervisor"
)

// launch starts a supervisor with pipes for the command and a socket for itself.
func (j *job) launch(output *sync.WaitGroup, stop func(error)) (*exec.Cmd, *net.UnixConn, error) {
	var ours, theirs [3]*os.File
	for i := range theirs {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, nil, err
		}
		if ours[i], theirs[i] = r, w; i == 0 {
			ours[i], theirs[i] = w, r
		}
		j.closers = append(j.closers, ours[i])
		defer theirs[i].Close()
	}
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	near, far := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	defer near.Close()
	defer far.Close()
	control, err := net.FileConn(near)
	if err != nil {
		return nil, nil, err
	}
	j.closers = append(j.closers, control)

	cmd := &exec.Cmd{
		Args: []string{supervisor.Name}, Dir: "/",
		// Its confined thread must not have to signal the others.
		Env:   []string{"GODEBUG=asyncpreemptoff=1", "GOMAXPROCS=2"},
		Stdin: theirs[0], Stdout: theirs[1], Stderr: theirs[2], ExtraFiles: []*os.File{far},
		// In a session of its own, it outlives a signal to the server's group, and cleans up.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := j.start(cmd); err != nil {
		return nil, nil, err
	}
	j.pid = cmd.Process.Pid
	go func() {
		_, _ = io.Copy(ours[0], cmp.Or[io.Reader](j.Stdin, strings.NewReader(""))) // a command need not read it all
		_ = ours[0].Close()
	}()
	for i, w := range []io.Writer{j.Stdout, j.Stderr} {
		output.Go(func() {
			if _, err := io.Copy(cmp.Or(w, io.Discard), ours[i+1]); err != nil {
				stop(outputError{err})
			}
		})
	}
	return cmd, control.(*net.UnixConn), nil
}

// await serves the command while it runs, and returns the supervisor's verdict, or 0.
func (j *job) await(control *net.UnixConn, stop func(error)) (kind byte, text string) {
	first, rights := make([]byte, 1), make([]byte, syscall.CmsgSpace(4))
	n, size, _, _, err := control.ReadMsgUnix(first, rights)
	if err != nil || n == 0 {
		return 0, ""
	}
	if messages, _ := syscall.ParseSocketControlMessage(rights[:size]); len(messages) == 1 {
		fds, err := syscall.ParseUnixRights(&messages[0])
		if err == nil {
			err = j.serve(fds[0])
		}
		if err != nil {
			stop(fmt.Errorf("%w: %w", ErrLost, err))
		}
	}
	verdict, _ := io.ReadAll(control)
	if first[0] != supervisor.Started {
		return first[0], string(verdict)
	}
	if len(verdict) == 0 {
		return 0, ""
	}
	return verdict[0], string(verdict[1:])
}
