package mcp

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"errand/tools"
)

const (
	minBackoff = 200 * time.Millisecond
	maxBackoff = 30 * time.Second
)

// server is one entry at run time.
type server struct {
	Config
	ctx      context.Context // ends when the client closes
	running  *sync.WaitGroup
	registry *tools.Registry
	dir      string
	tried    chan struct{} // closed after the first attempt to connect
	// patience is how long a probe waits for a sign of life, and a question for other tasks' calls to end.
	patience time.Duration

	publishing sync.Mutex

	mu        sync.Mutex
	attempted chan struct{} // closed and replaced after each attempt
	shared    *session
	err       error
	hashes    map[string]string // of the registered tools, by name
	warnings  []string
	leases    map[string]*lease // by task
}

// supervise keeps the shared session up and its tools registered.
func (s *server) supervise() {
	for delay := minBackoff; ; delay = min(2*delay, maxBackoff) {
		c, err := s.connect(s.ctx)
		s.report(c, err)
		if err == nil {
			if s.perTask { // this session was only for the list of tools
				c.end(errClosed)
				return
			}
			since := time.Now()
			s.follow(c)
			<-c.closed // the old process may hold a port or a lock that the new one needs
			if c.used.Load() || time.Since(since) > maxBackoff {
				delay = minBackoff
			}
		}
		if wait(s.ctx, time.After(delay)) != nil {
			return
		}
	}
}

// follow registers the tools again whenever their list changes, until the session ends.
func (s *server) follow(c *session) {
	for wait(c.ctx, c.changed) == nil {
		if err := s.publish(c); err != nil {
			c.end(err)
		}
		_ = wait(c.ctx, time.After(minBackoff)) // some servers announce a change whenever they are asked
	}
	if s.ctx.Err() == nil {
		slog.Warn("MCP server was lost", "server", s.Name, "error", c.explain(nil), "output", c.output.last(s.secrets))
	}
}

// report announces the outcome of an attempt to connect.
func (s *server) report(c *session, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && s.ctx.Err() == nil && (s.err == nil || s.err.Error() != err.Error()) {
		slog.Warn("MCP server cannot be used", "server", s.Name, "error", err)
	}
	s.shared, s.err = c, err
	close(s.attempted)
	s.attempted = make(chan struct{})
	if !isClosed(s.tried) {
		close(s.tried)
	}
}

// sharedSession returns the live session. While there is none, it waits for one more attempt to connect.
func (s *server) sharedSession(ctx context.Context) (*session, error) {
	s.mu.Lock()
	c, attempted := s.shared, s.attempted
	s.mu.Unlock()
	if c != nil && c.ctx.Err() == nil {
		return c, nil
	}
	select {
	case <-attempted:
	case <-ctx.Done():
		return nil, s.unreached(ctx.Err())
	case <-s.ctx.Done():
		return nil, s.unreached(errClosed)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shared, s.unreached(s.err)
}

func (s *server) unreached(err error) error {
	if err == nil {
		return nil
	}
	return tools.NeverBegan(fmt.Errorf("cannot reach the MCP server %s: %w", s.Name, err))
}

func (s *server) status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{Name: s.Name, Transport: s.transport, State: "ready", Tools: len(s.hashes), Warnings: s.warnings}
	var lost error
	if !s.perTask && s.shared != nil && s.shared.ctx.Err() != nil {
		lost = s.shared.explain(nil)
	}
	switch err := cmp.Or(s.err, lost); {
	case s.disabled:
		status.State = "disabled"
	case err != nil:
		status.State, status.Error = "failed", err.Error()
	case s.shared == nil:
		status.State = "starting"
	}
	return status
}

func isClosed(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}
