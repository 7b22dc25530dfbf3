package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/r3labs/sse/v2"
	"gopkg.in/cenkalti/backoff.v1"

	"errand/agent/machine"
	"errand/internal/wait"
)

// Event is one event of a task. One with no Type says that the connection was lost.
type Event struct {
	machine.Event
	// Line is the event as the server sent it.
	Line json.RawMessage `json:"-"`
}

// Follow hands over each event after a position once and in order, across lost connections, until the task has ended.
func (c Client) Follow(ctx context.Context, task string, after int, handle func(Event)) error {
	for {
		ended := false
		// Patience runs out only if no connection can be made.
		err := c.insist(ctx, func() (err error) {
			ended, err = c.listen(ctx, task, &after, handle)
			return err
		})
		if err != nil || ended {
			return err
		}
		handle(Event{})
		if !wait.Sleep(ctx, 100*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// listen reads one connection. The library's own resuming is off: it takes a clean close for the end of the stream,
// and would resume after an event of which only the id had arrived.
func (c Client) listen(ctx context.Context, task string, after *int, handle func(Event)) (ended bool, err error) {
	at, err := c.Locate()
	if err != nil {
		return false, err
	}
	stream := sse.NewClient(at.URL + Route("/api/tasks/%s/events", task))
	stream.Connection, stream.ReconnectStrategy = web, &backoff.StopBackOff{}
	stream.Headers = map[string]string{"Authorization": "Bearer " + at.Token, "Last-Event-ID": strconv.Itoa(*after)}
	connected := false
	stream.ResponseValidator = func(_ *sse.Client, res *http.Response) error {
		err := refusal(res)
		connected, ended = err == nil, res.StatusCode == http.StatusNoContent
		return err
	}
	err = stream.SubscribeRawWithContext(ctx, func(message *sse.Event) {
		e := Event{Line: message.Data}
		// Half a line gives no seq. A field that was cut to a preview may not have its type, but the rest is read.
		_ = json.Unmarshal(e.Line, &e.Event)
		if e.Seq == *after+1 {
			*after, ended = e.Seq, e.Type == machine.TaskFinished
			handle(e)
		}
	})
	if _, refused := errors.AsType[*Problem](err); refused {
		return false, err
	} else if !connected {
		return false, unreachable(cmp.Or(err, io.ErrUnexpectedEOF))
	}
	return ended, nil
}
