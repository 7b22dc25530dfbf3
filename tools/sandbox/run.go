//go:build (linux && (amd64 || arm64)) || darwin

package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"errand/tools/sandbox/supervisor"
)

// patience is how long a supervisor has to end its command before we do it ourselves.
const patience = 2 * time.Second

// job is one command on its way through a supervisor.
type job struct {
	Command
	level Level
	view  *view
	spec  supervisor.Spec
	// pid is the supervisor's.
	pid int
	// closers are closed once the command has ended.
	closers []io.Closer
}

func (s *Sandbox) run(ctx context.Context, level Level, c Command, hide []string) (int, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	j := &job{Command: c, level: level}
	j.spec = supervisor.Spec{Argv: c.Argv, Memory: s.options.Memory, Processes: s.options.Processes}
	defer func() {
		for _, closer := range slices.Backward(j.closers) {
			_ = closer.Close()
		}
		supervisor.RemoveAll(j.spec.Temp) // the supervisor has, unless it was killed
	}()

	// The supervisor starts up while we work out what to tell it.
	var output sync.WaitGroup
	cmd, control, err := j.launch(&output, stop)
	if err != nil {
		return 0, notStarted(err)
	}
	// Until we reap it, nobody else can get its id, by which we know its session.
	defer func() { go cmd.Wait() }() //nolint:errcheck // the verdict came over the socket
	if j.view, err = s.view(c, hide); err == nil {
		j.spec.Dir = j.view.dir
		err = s.prepare(j)
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return 0, notStarted(err)
	}
	_, _ = control.Write(j.spec.Encode()) // a supervisor that has died gives no verdict

	// Hanging up is the order to stop, so the server's death gives it too.
	defer context.AfterFunc(ctx, func() {
		_ = control.CloseWrite()
		_ = control.SetReadDeadline(time.Now().Add(patience))
	})()
	kind, text := j.await(control, stop)
	if kind == 0 {
		_ = cmd.Process.Kill()
		j.sweep()
	}
	// Nothing is left to write to the pipes, unless the kernel cannot end a process that waits for a dead disk.
	defer time.AfterFunc(10*patience, func() { stop(ErrLost); j.closeOutput() }).Stop()
	output.Wait()

	code, _ := strconv.Atoi(text)
	cause := context.Cause(ctx)
	switch {
	case kind == supervisor.Failed:
		return 0, notStarted(errors.New(text))
	case errors.As(cause, new(outputError)):
		return 0, cause
	case kind == supervisor.Exited && code >= 0: // it completed, even if a cancel came just after
		return code, nil
	case cause != nil:
		return 0, cause
	case text == "memory":
		return 0, fmt.Errorf("the command was stopped at the limit of %d MB of memory; work on less data at once", (j.spec.Memory+1)>>20)
	case text == "processes":
		return 0, fmt.Errorf("the command was stopped at the limit of %d processes (or %d threads); start fewer at once", j.spec.Processes, 8*j.spec.Processes)
	}
	return 0, ErrLost
}

// outputError is a writer's refusal. It counts even if the command managed to finish.
type outputError struct{ error }

func (e outputError) Unwrap() error { return e.error }

func (j *job) closeOutput() {
	for _, closer := range j.closers[:3] {
		_ = closer.Close()
	}
}

// makeTemp gives the command a temporary folder where it cannot have a /tmp of its own.
func (j *job) makeTemp() (err error) {
	if j.spec.Temp, err = os.MkdirTemp("", "errand-shell-"); err == nil {
		j.spec.Temp, err = resolve(j.spec.Temp)
	}
	return err
}

func (j *job) serveProxy(listener net.Listener) {
	j.closers = append(j.closers, listener)
	go j.Proxy(listener)
}
