package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
)

// conn is one HTTP connection. An http.Client would add two goroutines to each, on the cores that are being measured.
type conn struct {
	net.Conn
	in, body *bufio.Reader
	token    string
}

func (s *server) dial() *conn {
	c := must(net.Dial("tcp", s.addr))
	return &conn{c, bufio.NewReaderSize(c, 16<<10), bufio.NewReaderSize(nil, 34<<10), token}
}

func (c *conn) ask(route, accept, body string) {
	must(fmt.Fprintf(c, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nAccept: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		route, c.token, accept, len(body), body))
}

func (c *conn) send(route, accept, body string) io.Reader {
	c.ask(route, accept, body)
	reply := must(http.ReadResponse(c.in, nil)) //nolint:bodyclose // it is read to its end, or the connection is closed
	if reply.StatusCode >= http.StatusMultipleChoices {
		check(fmt.Errorf("%s: %s: %s", route, reply.Status, must(io.ReadAll(reply.Body))))
	}
	return reply.Body
}

func (c *conn) call(route, body string) []byte {
	return must(io.ReadAll(c.send(route, "application/json", body)))
}

// task is what the measures need of one.
type task struct {
	ID        string
	Decisions []struct{ ID string }
}

func (c *conn) submit(body string) (t task) {
	check(json.Unmarshal(c.call("POST /api/tasks", body), &t))
	return t
}

func (c *conn) approve(t task) {
	c.call("POST /api/decisions/"+t.Decisions[0].ID, `{"choice":"approve"}`)
}

// stream opens an event stream. What it yields is each event's data, which is valid until the next.
func (c *conn) stream(route, body string) iter.Seq[[]byte] {
	c.body.Reset(c.send(route, "text/event-stream", body))
	return func(yield func([]byte) bool) {
		for {
			line, err := c.body.ReadSlice('\n')
			if data, ok := bytes.CutPrefix(line, []byte("data: ")); err != nil || ok && !yield(data) {
				return
			}
		}
	}
}

func (c *conn) follow(t task) iter.Seq[[]byte] { return c.stream("GET /api/tasks/"+t.ID+"/events", "") }

func is(event []byte, kind string) bool {
	return bytes.Contains(event[:min(len(event), 100)], []byte(`"type":"`+kind+`"`))
}

// until reads on to the next event of a type.
func until(events iter.Seq[[]byte], kind string) []byte {
	for event := range events {
		if is(event, kind) {
			return bytes.Clone(event)
		}
	}
	check(fmt.Errorf("a stream ended with no %s", kind))
	return nil
}

// finish reads a task's stream to its end, and returns the last event.
func finish(events iter.Seq[[]byte]) []byte {
	last := until(events, "task.finished")
	for range events {
	}
	return last
}
