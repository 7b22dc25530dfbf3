package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxReply       = 32 << 20
	connectTimeout = 30 * time.Second
	// lastHandshake is the newest protocol version that opens with initialize.
	lastHandshake = "2025-11-25"
)

var (
	errClosed   = errors.New("the connection was closed")
	errTooLarge = fmt.Errorf("its reply is over the limit of %d MB", maxReply>>20)
)

// session is one connection to a server, and for stdio one process.
type session struct {
	*sdk.ClientSession
	server  *server
	ctx     context.Context
	end     context.CancelCauseFunc
	closed  chan struct{} // closed when nothing of the session is left
	changed chan struct{} // signalled when the list of tools changes
	output  tail
	used    atomic.Bool

	mu        sync.Mutex
	flights   []*flight
	abandoned map[string]time.Time // when each user last left a call unanswered
}

// connect opens a session that lasts until ctx ends at most, and registers its tools.
func (s *server) connect(ctx context.Context) (c *session, err error) {
	// Servers are asked for the newest protocol first, but some older ones die of the question.
	for _, version := range []string{"", lastHandshake} {
		c = &session{server: s, closed: make(chan struct{}), changed: make(chan struct{}, 1), abandoned: map[string]time.Time{}}
		c.ctx, c.end = context.WithCancelCause(ctx)
		if err = c.open(version); err == nil {
			err = s.publish(c)
		}
		if err == nil {
			return c, nil
		}
		c.end(err)
		<-c.closed
		if ctx.Err() != nil {
			break
		}
	}
	return nil, c.explain(nil)
}

func (c *session) open(version string) (err error) {
	defer c.limit(connectTimeout)()
	var transport sdk.Transport
	var stop func()
	if c.server.transport == "stdio" {
		transport, stop, err = c.startProcess()
	} else {
		transport, stop = c.httpTransport()
	}
	if err != nil {
		close(c.closed)
		return err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "errand", Version: "1"}, &sdk.ClientOptions{
		Capabilities:                &sdk.ClientCapabilities{}, // no roots
		ElicitationHandler:          c.elicit,
		ProgressNotificationHandler: c.progress,
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case c.changed <- struct{}{}:
			default:
			}
		},
	})
	// The SDK waits for its transport to end, even when it gives up connecting, so this must not wait for the SDK.
	opened := make(chan bool, 1)
	c.server.running.Go(func() {
		defer close(c.closed)
		<-c.ctx.Done()
		stop()
		if <-opened {
			_ = c.Close() // it is being given up either way
		}
	})
	c.ClientSession, err = client.Connect(c.ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err == nil {
		c.server.running.Go(func() { c.end(cmp.Or(c.Wait(), errClosed)) })
	}
	opened <- err == nil
	return err
}

// limit ends the session unless the returned function is called in time.
func (c *session) limit(d time.Duration) func() bool {
	return time.AfterFunc(d, func() { c.end(fmt.Errorf("it did not answer within %s", d)) }).Stop
}

// explain words a failure for people: why the session ended, if it has, and what the server last printed.
func (c *session) explain(err error) error {
	err = cmp.Or(context.Cause(c.ctx), err)
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // the address may hold a key
	}
	text := err.Error()
	if c.server.url != "" {
		text = strings.ReplaceAll(text, c.server.url, "its address")
	}
	if last := c.output.last(c.server.secrets); last != "" && c.ctx.Err() != nil && !c.used.Load() {
		// Once it has served calls, its log may tell of other users' work, and goes only to Errand's log.
		text += "; it printed: " + last
	}
	return errors.New(c.server.secrets.mask(text))
}
