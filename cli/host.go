package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"errand/agent/embedded"
	"errand/server"
)

// hosting is what differs between errand serve and the server that a command runs for itself.
type hosting struct {
	// welcome makes sure of the first admin, and ready is called once commands can find the server.
	welcome func(n *node, local string) error
	ready   func(notice)
	// A brief server runs no routines. An idle one runs no tasks either, and so is kept from other commands.
	brief, idle bool
}

// host runs a server until stopping ends.
func host(ctx, stopping context.Context, s *settings, how hosting) (err error) {
	if how.brief && s.clustered() {
		return misuse(errors.New("in a cluster, a command needs an API node: set ERRAND_URL and ERRAND_TOKEN"))
	}
	stopping, stop := context.WithCancel(stopping)
	defer stop()
	n, err := openNode(ctx, s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.close()) }()
	if !how.idle {
		if err := n.keepWorkspace(ctx, how.brief); err != nil {
			return err
		}
	}

	listener, err := net.Listen("tcp", s.addr)
	if err != nil {
		return fmt.Errorf("%w; --addr chooses another address", err)
	}
	defer listener.Close()
	local := localURL(listener.Addr().(*net.TCPAddr))
	if s.server.Version = Version; s.server.PublicURL == "" {
		s.server.PublicURL = local
	}
	handler, err := server.New(s.server, server.Parts{Agent: n.agent, Vault: n.vault, Calendars: n.calendars, Metrics: n.watch.Metrics, Checks: n.checks})
	if err != nil {
		return misuse(err)
	}
	if err := how.welcome(n, local); err != nil {
		return err
	}
	// A cluster's data folder is on many machines, where one node's local address would lead elsewhere.
	var here notice
	if !s.clustered() {
		if here, err = n.notice(ctx, local); err == nil && !how.idle {
			err = n.announce(here)
		}
	}
	stopTasks := func(time.Duration) error { return nil }
	if err == nil && !how.idle {
		stopTasks, err = n.startRunner(ctx)
	} else if how.idle {
		stopTasks = embedded.Hold(n.agent).Stop
	}
	if err != nil {
		return err
	}
	how.ready(here)

	requests, endRequests := context.WithCancel(ctx)
	defer endRequests()
	web := &http.Server{
		Handler: n.current(handler), ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return requests },
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	failed := make(chan error, 1)
	wg.Go(func() { failed <- web.Serve(listener) })
	if !how.brief {
		wg.Go(func() { n.agent.Keep(stopping) })
	}
	select {
	case <-stopping.Done():
	case err = <-failed:
	}
	stop()

	// New requests are refused at once. Streams stay open, to show the running calls as they finish.
	closing, giveUp := context.WithCancel(ctx)
	wg.Go(func() {
		defer giveUp()
		if web.Shutdown(closing) != nil {
			_ = web.Close() // only stalled clients are left
		}
	})
	err = errors.Join(err, stopTasks(s.grace))
	endRequests()
	time.AfterFunc(time.Second, giveUp)
	return err
}

// localURL is where a client on this machine reaches a listener.
func localURL(addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", addr.Port)
	}
	return "http://" + addr.String()
}
