package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/tools"
)

// codeRejected is the SDK's code for a failure of its transport, which it dresses as an error from the server.
const codeRejected = -32005

// flight is a call that the server has not yet answered.
type flight struct {
	*tools.Call
	ctx   context.Context // ends with the call
	token string
	// deliveries counts the messages that the server may have acted on.
	deliveries atomic.Int32
	status     atomic.Int32 // of the last HTTP reply
	unprinted  atomic.Int32 // progress reports
	questions  int          // put down to this call so far; guarded by the session
	asking     sync.Mutex
}

type flightKey struct{}

// flightOf returns the call that ctx belongs to, or a blank for the session's own messages.
func flightOf(ctx context.Context) *flight {
	if f, ok := ctx.Value(flightKey{}).(*flight); ok {
		return f
	}
	return &flight{}
}

func (c *session) call(ctx context.Context, call *tools.Call, tool string, args json.RawMessage) (*sdk.CallToolResult, error) {
	f := &flight{Call: call, token: rand.Text()}
	var land context.CancelFunc
	f.ctx, land = context.WithCancel(context.WithValue(ctx, flightKey{}, f))
	defer land()
	// The delay lets through a reply that came just before the session ended.
	defer context.AfterFunc(c.ctx, func() { time.AfterFunc(exitGrace, land) })()
	c.used.Store(true)
	c.mu.Lock()
	c.flights = append(c.flights, f)
	c.mu.Unlock()

	result, err := c.CallTool(f.ctx, &sdk.CallToolParams{Meta: sdk.Meta{"progressToken": f.token}, Name: tool, Arguments: args})
	f.awaitProgress()
	if err != nil {
		err = c.classify(ctx, f, err)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.flights = slices.DeleteFunc(c.flights, func(other *flight) bool { return other == f })
	if lost, ok := errors.AsType[*tools.TransientError](err); ok {
		if !lost.NeverBegan {
			c.abandoned[f.User] = time.Now()
		}
		go c.probe(c.server.patience, slices.Clone(c.flights))
	}
	return result, err
}

// classify says whether a failed call may have happened.
func (c *session) classify(ctx context.Context, f *flight, err error) error {
	status, cause := int(f.status.Load()), c.explain(err)
	if refused(status) || status >= http.StatusInternalServerError {
		cause = fmt.Errorf("HTTP %d: %w", status, cause)
	}
	if ctx.Err() != nil {
		cause = ctx.Err()
	}
	failure := fmt.Errorf("the call to the MCP server %s failed: %w", c.server.Name, cause)
	var reply *jsonrpc.Error
	switch {
	case (status == http.StatusNotFound || status == http.StatusBadRequest) && c.ID() != "":
		// The server has forgotten the session. It should say 404, but many say 400.
		c.end(errors.New("it no longer knows the session"))
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
	case refused(status), errors.As(err, &reply) && reply.Code != codeRejected:
		return failure
	}
	if f.deliveries.Load() == 0 {
		return tools.NeverBegan(failure)
	}
	return tools.Transient(failure)
}

// probe ends a session whose server hangs. One that serves a call at a time
// may only be busy, so it is spared while any of the earlier calls still waits.
func (c *session) probe(patience time.Duration, earlier []*flight) {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	_ = c.Ping(ctx, nil) // a refusal is a sign of life too
	if ctx.Err() != nil && !slices.ContainsFunc(earlier, func(f *flight) bool { return f.ctx.Err() == nil }) {
		c.end(errors.New("it stopped answering"))
	}
}
