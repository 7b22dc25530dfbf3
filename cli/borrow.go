package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"errand/cli/terminal"
	"errand/permissions/accounts"
	"errand/store"
)

// poll is how often a lock or a notice is looked at again.
const poll = 25 * time.Millisecond

// borrow makes sure that a server is using the data folder until giveBack. If none is, this process runs one.
// Every command holds the guests' lock shared, and one that runs the server takes it alone before it stops.
func (c *session) borrow(ctx context.Context, busy bool) (giveBack func() error, err error) {
	if err := checkOwner(c.data); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(c.data, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	guests := flock.New(filepath.Join(c.data, "guests.lock"))
	if _, err := guests.TryRLockContext(ctx, poll); err != nil {
		return nil, errors.Join(err, errors.New("run this as the data folder's owner, or set ERRAND_URL and ERRAND_TOKEN"))
	}
	// A folder in use with no notice has a server that is starting or stopping.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(poll) {
		if _, err := findServer(c.data); !errors.Is(err, errNoServer) {
			return guests.Close, err
		}
		stop, err := c.hostBriefly(ctx, busy)
		if err == nil {
			return func() error {
				defer guests.Close()
				if !busy {
					return stop()
				}
				return errors.Join(c.outstay(ctx, guests), stop())
			}, nil
		}
		if !errors.Is(err, errDataInUse) || time.Now().After(deadline) || ctx.Err() != nil {
			return nil, errors.Join(err, guests.Close())
		}
	}
}

func (c *session) outstay(ctx context.Context, guests *flock.Flock) error {
	if err := guests.Unlock(); err != nil {
		return err
	}
	if alone, err := guests.TryLock(); alone || err != nil {
		return err
	}
	os.Stdout.Close() // a guest may be the other end of the pipe, and reading to its end
	c.screen.Print(terminal.Row{terminal.Dim.Of("Waiting for the other commands that use this one's server.")})
	_, _ = guests.TryLockContext(ctx, poll) // an interruption ends the wait
	return nil
}

// hostBriefly runs a server on a port of its own. It runs no routines, and unless it is busy it leaves tasks as they are.
func (c *session) hostBriefly(ctx context.Context, busy bool) (stop func() error, err error) {
	s := *c.settings
	s.addr, s.server.PublicURL = "127.0.0.1:0", ""
	if s.logLevel == "info" {
		s.logLevel = "error" // the log shares the screen with the task
	}
	ready, ended := make(chan notice, 1), make(chan error, 1)
	ctx = context.WithoutCancel(ctx) // it has to outlive Ctrl-C, to take the cancel
	stopping, end := context.WithCancel(ctx)
	go func() {
		ended <- host(ctx, stopping, &s, hosting{
			brief: true, idle: !busy,
			welcome: func(n *node, _ string) error {
				// Only serve installs ERRAND_TOKEN: here it may be another server's, or one that was revoked.
				if user, _ := n.accounts.View().Authenticate(store.APIToken, c.token); user == nil {
					c.token = ""
				}
				if len(n.accounts.View().Users()) > 0 {
					return nil
				}
				return n.accounts.AddUser(ctx, store.User{Name: accounts.FirstUser, Role: store.Admin})
			},
			ready: func(here notice) { ready <- here },
		})
	}()
	select {
	case here := <-ready:
		c.own = &here
		return func() error { end(); return <-ended }, nil
	case err := <-ended:
		end()
		return nil, err
	}
}
