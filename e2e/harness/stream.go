package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/r3labs/sse/v2"
	"gopkg.in/cenkalti/backoff.v1"

	"errand/agent/machine"
)

// Event is one event of a stream.
type Event struct {
	machine.Event
	// ID is the stream's id for it, and Data its line.
	ID, Data string
}

// Stream is one connection to an event stream, read by the r3labs client. It does not reconnect.
type Stream struct {
	// Seen has the events that Until and All have passed.
	Seen []Event
	// Close hangs up.
	Close func()

	c      *Client
	events chan Event
	err    error // set before events is closed
}

// Follow opens the task's stream from its start.
func (t *Task) Follow() *Stream { return t.c.Follow(t.Path()+"/events", "") }

// Follow opens a stream after an id, or with "" where it starts.
func (c *Client) Follow(path, after string) *Stream {
	ctx, cancel := context.WithCancel(c.T.Context())
	s := &Stream{c: c, Close: cancel, events: make(chan Event, 1024)}
	client := sse.NewClient(c.URL + path)
	client.Connection, client.ReconnectStrategy, client.Headers["Authorization"] = web, &backoff.StopBackOff{}, "Bearer "+c.Token
	if after != "" {
		client.LastEventID.Store([]byte(after))
	}
	go func() {
		defer close(s.events)
		s.err = client.SubscribeRawWithContext(ctx, func(message *sse.Event) {
			e := Event{ID: string(message.ID), Data: string(message.Data)}
			if e.Data == "" {
				return
			}
			if err := json.Unmarshal(message.Data, &e.Event); err != nil || e.Type != string(message.Event) {
				e.Type = fmt.Sprintf("a broken %s (%v)", message.Event, err)
			}
			select {
			case s.events <- e:
			case <-ctx.Done():
			}
		})
	}()
	return s
}

func (s *Stream) next() (Event, bool) {
	s.c.T.Helper()
	select {
	case e, open := <-s.events:
		if open {
			s.Seen = append(s.Seen, e)
		}
		return e, open
	case <-time.After(Patience):
		s.c.T.Fatalf("the stream has gone quiet after %v", s.Types())
		return Event{}, false
	}
}

// Until reads on to the next event of a type, and returns it.
func (s *Stream) Until(eventType string) Event {
	s.c.T.Helper()
	for {
		e, open := s.next()
		if !open {
			s.c.T.Fatalf("the stream ended (%v) with no %s, after %v", s.err, eventType, s.Types())
		}
		if e.Type == eventType {
			return e
		}
	}
}

// All reads on until the connection ends, and returns every event.
func (s *Stream) All() []Event {
	s.c.T.Helper()
	for open := true; open; {
		_, open = s.next()
	}
	return s.Seen
}

// Types lists the events seen, each as its type and, if it has one, its step.
func (s *Stream) Types() (types []string) {
	for _, e := range s.Seen {
		if e.Step != "" {
			e.Type += " " + e.Step
		}
		types = append(types, e.Type)
	}
	return types
}
