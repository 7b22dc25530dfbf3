// Package mcp offers the tools of MCP servers as Errand's own.
package mcp

import (
	"context"
	"strings"
	"sync"
	"time"

	"errand/tools"
)

// startGrace is how long after the start the planner waits for slow servers, so that one that hangs holds up no chat.
const startGrace = 10 * time.Second

// Client keeps the configured servers connected and their tools registered.
type Client struct {
	servers []*server
	started time.Time
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Status describes a server to an admin. It holds no secret.
type Status struct {
	Name      string   `json:"name"`
	Transport string   `json:"transport,omitempty"`
	State     string   `json:"state" enum:"starting,ready,failed,disabled"`
	Error     string   `json:"error,omitempty" doc:"Why it is not ready"`
	Tools     int      `json:"tools"`
	Warnings  []string `json:"warnings,omitempty" doc:"Tools that were left out, and effects that name no tool"`
}

// Start connects to the servers in the background. In dir, which it creates when needed, it notes
// which tasks have state on a per_task server, to tell after a restart that the state is gone.
func Start(configs []Config, registry *tools.Registry, dir string) *Client {
	ctx, stop := context.WithCancel(context.Background())
	c := &Client{started: time.Now(), stop: stop}
	for _, config := range configs {
		s := &server{
			Config: config, ctx: ctx, running: &c.running, registry: registry, dir: dir, patience: 5 * time.Second,
			tried: make(chan struct{}), attempted: make(chan struct{}), leases: map[string]*lease{},
		}
		c.servers = append(c.servers, s)
		if s.disabled || s.fault != nil {
			s.report(nil, s.fault)
			continue
		}
		if s.perTask {
			registry.OnRelease(s.release)
		}
		c.running.Go(s.supervise)
	}
	return c
}

// Await returns once the server that would offer the named tool has connected or failed for the first time.
// For any other name it returns at once. Its only error is that of ctx.
func (c *Client) Await(ctx context.Context, tool string) error {
	for _, s := range c.servers {
		if strings.HasPrefix(tool, prefix(s.Name)+separator) && !isClosed(s.tried) {
			if err := wait(ctx, s.tried); err != nil {
				return err
			}
		}
	}
	return nil
}

// AwaitAll is Await for every server, but it gives up on those that are still silent ten seconds after Start.
func (c *Client) AwaitAll(ctx context.Context) error {
	grace, cancel := context.WithDeadline(ctx, c.started.Add(startGrace))
	defer cancel()
	for _, s := range c.servers {
		if wait(grace, s.tried) != nil {
			break
		}
	}
	return ctx.Err()
}

// Status lists the servers in order of name.
func (c *Client) Status() []Status {
	list := make([]Status, len(c.servers))
	for i, s := range c.servers {
		list[i] = s.status()
	}
	return list
}

// Close ends all connections and waits for the servers' processes to end.
func (c *Client) Close() {
	c.stop()
	for _, s := range c.servers {
		// A task that is about to connect holds this lock until it is counted as running.
		s.mu.Lock()
		clear(s.leases)
		s.mu.Unlock()
	}
	c.running.Wait()
}

func wait[T any](ctx context.Context, event <-chan T) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
