package model

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tmc/langchaingo/llms"

	"errand/agent/model/backend"
	"errand/tools"
)

// Client talks to one model. It is safe for concurrent use; keep it, as it remembers what the server refused.
type Client struct {
	name           string
	llm            llms.Model
	watcher        Watcher
	slots          chan struct{}
	silence, total time.Duration
	window         atomic.Int64
	structured     atomic.Bool
}

// Name is the model's PROVIDER/NAME.
func (c *Client) Name() string { return c.name }

// Window is how many tokens a prompt and its reply may take together.
func (c *Client) Window() int { return int(c.window.Load()) }

// Structured reports whether functions are served as schema-constrained output, as they are to small models.
func (c *Client) Structured() bool { return c.structured.Load() }

// Generate makes one attempt at a reply. A failure that may pass is a *tools.TransientError.
// Beside an error, the reply holds what had arrived and its usage, but never a call.
func (c *Client) Generate(ctx context.Context, req Request) (Reply, error) {
	if req.Schema != nil && len(req.Functions) > 0 {
		return Reply{}, errors.New("a request to a model has functions or a schema, not both")
	}
	if req.OnText == nil {
		req.OnText = func(string) {}
	}
	if req.OnThought == nil {
		req.OnThought = func(string) {}
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
	if req.Schema != nil {
		return c.generateJSON(ctx, req)
	}
	if len(req.Functions) == 0 || !c.structured.Load() {
		reply, err := c.generate(ctx, req)
		if !errors.Is(err, backend.ErrNoTools) || len(req.Functions) == 0 {
			return reply, err
		}
		c.structured.Store(true)
	}
	return c.generateStructured(ctx, req)
}

// generate sends the request as it stands, under the time-outs.
func (c *Client) generate(parent context.Context, req Request, options ...llms.CallOption) (reply Reply, err error) {
	if c.watcher != nil {
		end := c.watcher.ModelCall(parent, c.name)
		defer func() { end(reply, err) }()
	}
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	limit := func(d time.Duration, failure string) *time.Timer {
		return time.AfterFunc(d, func() { stop(tools.Transient(fmt.Errorf("model %s %s %s", c.name, failure, d))) })
	}
	total, silence := limit(c.total, "did not finish its reply in"), limit(c.silence, "sent nothing for")
	defer total.Stop()
	defer silence.Stop()

	options = append(options, llms.WithTools(toTools(req.Functions)),
		llms.WithStreamingReasoningFunc(func(_ context.Context, thought, text []byte) error {
			silence.Reset(c.silence)
			if len(thought) > 0 {
				req.OnThought(string(thought))
			}
			if len(text) > 0 {
				req.OnText(string(text))
			}
			return ctx.Err()
		}))
	response, err := c.llm.GenerateContent(ctx, toContent(req.Messages), options...)
	reply = toReply(response)
	if written := reply.tokens(); err == nil || written > 0 {
		if reply.Usage.Input == 0 {
			reply.Usage.Input = req.Tokens()
		}
		if reply.Usage.Output == 0 {
			reply.Usage.Output = written
		}
	}
	if err == nil {
		return reply, nil
	}
	if long, ok := errors.AsType[*backend.TooLongError](err); ok && long.Window > 0 && long.Window < c.Window() {
		c.window.Store(int64(long.Window))
	}
	if parent.Err() != nil {
		err = parent.Err()
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	reply.Calls, reply.Opaque = nil, nil
	return reply, err
}
