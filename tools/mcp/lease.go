package mcp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// maxLeases bounds the processes of one per_task server, since a task keeps its own while it waits for a person.
const maxLeases = 64

// lease is a task's own session with a per_task server.
type lease struct {
	ready   chan struct{} // closed once session or err is set
	session *session
	err     error
	cancel  context.CancelFunc
}

func (l *lease) lost() bool {
	return isClosed(l.ready) && (l.err != nil || l.session.ctx.Err() != nil)
}

// ownSession returns the task's session, connecting on first use.
func (s *server) ownSession(ctx context.Context, task string) (*session, error) {
	l, err := s.lease(task)
	if err != nil {
		return nil, err
	}
	if err := wait(ctx, l.ready); err != nil {
		return nil, s.unreached(err)
	}
	return l.session, s.unreached(l.err)
}

func (s *server) lease(task string) (*lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil, s.unreached(errClosed)
	}
	if l := s.leases[task]; l != nil {
		if !l.lost() {
			return l, nil
		}
		l.cancel()
		delete(s.leases, task)
	}
	if _, err := os.Stat(s.marker(task)); err == nil {
		return nil, fmt.Errorf("this task's connection to the MCP server %s was lost, and with it what earlier steps set up there; "+
			"start a new task", s.Name)
	}
	if len(s.leases) >= maxLeases {
		return nil, s.unreached(fmt.Errorf("%d tasks are connected to it, which is the limit; finish or cancel some", maxLeases))
	}
	ctx, cancel := context.WithCancel(s.ctx)
	l := &lease{ready: make(chan struct{}), cancel: cancel}
	s.leases[task] = l
	s.running.Go(func() {
		defer close(l.ready)
		l.session, l.err = s.connect(ctx)
	})
	return l, nil
}

// marker is a file that exists from the first reply that a task gets until the task ends.
// Unlike the lease, it outlasts a restart.
func (s *server) marker(task string) string {
	return filepath.Join(s.dir, prefix(s.Name)+separator+filepath.Base(task))
}

func (s *server) mark(task string) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.marker(task), nil, 0o600)
}

func (s *server) release(task string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.leases[task]; l != nil {
		l.cancel()
		delete(s.leases, task)
	}
	_ = os.Remove(s.marker(task)) // most tasks have none
}
