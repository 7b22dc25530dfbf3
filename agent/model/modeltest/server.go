// Package modeltest is a scripted chat-completions server, for tests that need a model.
package modeltest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"errand/agent/model"
)

// Model is the name to configure.
const Model = "compatible/scripted"

// Server answers each request with the next queued reply or, when there is none, with its script's.
// A request that has neither fails the test.
type Server struct {
	// URL is the base address, with /v1.
	URL string

	t        testing.TB
	mu       sync.Mutex
	queue    []Reply
	script   func(Request) Reply
	requests []Request
}

// New starts a server with a queue of replies. It stops when the test ends.
func New(t testing.TB, replies ...Reply) *Server {
	s := &Server{t: t, queue: replies}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections() // ends replies that still hang
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Func starts a server whose replies come from a script, which may be called concurrently.
func Func(t testing.TB, script func(Request) Reply) *Server {
	s := New(t)
	s.script = script
	return s
}

// Queue adds replies.
func (s *Server) Queue(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, replies...)
}

// Requests returns those that have arrived, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Config points at the server.
func (s *Server) Config() model.Config { return model.Config{Model: Model, URL: s.URL} }

// Client returns a new client of the server.
func (s *Server) Client() *model.Client {
	s.t.Helper()
	client, err := model.New(s.Config())
	if err != nil {
		s.t.Fatal(err)
	}
	return client
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client gave up
	}
	request, err := parse(body)
	if err != nil || r.URL.Path != "/v1/chat/completions" {
		s.t.Errorf("modeltest: %s is not a chat-completions request: %v", r.URL.Path, err)
		http.NotFound(w, r)
		return
	}
	request.Header = r.Header
	s.next(request).write(w, r)
}

func (s *Server) next(request Request) Reply {
	s.mu.Lock()
	s.requests = append(s.requests, request)
	if len(s.queue) > 0 {
		defer s.mu.Unlock()
		reply := s.queue[0]
		s.queue = s.queue[1:]
		return reply
	}
	s.mu.Unlock()
	if s.script != nil {
		return s.script(request)
	}
	s.t.Errorf("modeltest: no reply is left for a request that ends in %.300q", request.Last().Text)
	return Error(http.StatusBadRequest, "the script has no reply left")
}

// Request is what the server was sent.
type Request struct {
	Model    string
	Messages []model.Message
	Tools    []string        // the functions' names
	Schema   json.RawMessage // of the response format, or nil
	Size     int             // of Body, in bytes
	Body     []byte
	Header   http.Header
}

// Last returns the final message.
func (r Request) Last() model.Message {
	if len(r.Messages) == 0 {
		return model.Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Offers says whether the request has a function tool of that name.
func (r Request) Offers(name string) bool { return slices.Contains(r.Tools, name) }

// Text joins the text of all messages.
func (r Request) Text() (text string) {
	for _, m := range r.Messages {
		text += m.Text + "\n"
	}
	return text
}

func parse(body []byte) (Request, error) {
	type function struct {
		ID       string
		Function struct{ Name, Arguments string }
	}
	var wire struct {
		Model    string
		Messages []struct {
			Role    model.Role
			Content string
			Calls   []function `json:"tool_calls"`
			CallID  string     `json:"tool_call_id"`
		}
		Tools  []function
		Format struct {
			JSON struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
	}
	err := json.Unmarshal(body, &wire)
	r := Request{Model: wire.Model, Schema: wire.Format.JSON.Schema, Size: len(body), Body: body}
	names := map[string]string{}
	for _, m := range wire.Messages {
		message := model.Message{Role: m.Role, Text: m.Content, CallID: m.CallID, Name: names[m.CallID]}
		for _, call := range m.Calls {
			names[call.ID] = call.Function.Name
			message.Calls = append(message.Calls, model.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
		}
		r.Messages = append(r.Messages, message)
	}
	for _, tool := range wire.Tools {
		r.Tools = append(r.Tools, tool.Function.Name)
	}
	return r, err
}
