package model_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"errand/agent/model"
	"errand/internal/testenv"
	"errand/tools"
)

// answer is a raw HTTP reply.
type answer struct {
	status int
	header http.Header
	body   string
}

// wire is a server that gives raw answers in turn, the last one for ever, and keeps what it was sent.
type wire struct {
	url      string
	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
}

func serve(t testing.TB, answers ...answer) *wire {
	w := &wire{}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		a := answers[min(len(w.bodies), len(answers)-1)]
		w.requests, w.bodies = append(w.requests, r), append(w.bodies, string(body))
		w.mu.Unlock()
		for name, values := range a.header {
			out.Header()[name] = values
		}
		out.WriteHeader(max(a.status, http.StatusOK))
		_, _ = io.WriteString(out, a.body)
	}))
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

// client reaches the server as that provider. For openai, that is in the Responses protocol.
func (w *wire) client(t testing.TB, name string) *model.Client {
	config := model.Config{Model: name, URL: w.url, Key: "secret-key"}
	if strings.HasPrefix(name, "openai/") {
		config.URL += "/v1/responses"
	}
	return open(t, config)
}

// sent returns a field of the nth request.
func (w *wire) sent(t testing.TB, n int, field string) string {
	t.Helper()
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(w.bodies[n]), &fields); err != nil {
		t.Fatal(err)
	}
	return string(fields[field])
}

func open(t testing.TB, config model.Config) *model.Client {
	t.Helper()
	client, err := model.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func events(data ...string) answer {
	return answer{body: "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"}
}

func ask(text string) model.Request {
	return model.Request{Messages: []model.Message{{Role: model.User, Text: text}}}
}

func generate(t testing.TB, client *model.Client, request model.Request) model.Reply {
	t.Helper()
	reply, err := client.Generate(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func transient(err error) bool {
	_, ok := errors.AsType[*tools.TransientError](err)
	return ok
}

func sameJSON(t testing.TB, want, got string) {
	t.Helper()
	var a, b any
	if err := errors.Join(json.Unmarshal([]byte(want), &a), json.Unmarshal([]byte(got), &b)); err != nil {
		t.Fatalf("%v in %s", err, got)
	}
	if diff := cmp.Diff(a, b); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func recording(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join(testenv.Data(t, "model-streams"), name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

type expectedCall struct {
	Name      string
	Arguments map[string]any
}

type expected struct {
	Text, Reasoning string
	Calls           []expectedCall `json:"tool_calls"`
	Finish          string         `json:"finish_reason"`
	Usage           struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func TestRecordings(t *testing.T) {
	var cases []struct {
		expected
		File, Protocol, Error string
		Status                int
	}
	if err := json.Unmarshal(recording(t, "expected.json"), &cases); err != nil || len(cases) == 0 {
		t.Fatal("no recordings: ", err)
	}
	for _, c := range cases {
		t.Run(c.File, func(t *testing.T) {
			provider := strings.Replace(c.Protocol, "openai", "compatible", 1)
			var text, thought bytes.Buffer
			request := ask("hi")
			request.OnText, request.OnThought = func(s string) { text.WriteString(s) }, func(s string) { thought.WriteString(s) }
			server := serve(t, answer{status: c.Status, body: string(recording(t, c.File))})
			reply, err := server.client(t, provider+"/m").Generate(t.Context(), request)
			if (err == nil) != (c.Error == "") || err != nil && !strings.Contains(err.Error(), c.Error) {
				t.Fatalf("error %v, want %q", err, c.Error)
			}
			if tooLong := strings.Contains(c.File, "context-length"); err != nil && (errors.Is(err, model.ErrTooLong) != tooLong || transient(err) == tooLong) {
				t.Errorf("wrong kind of error: %#v", err)
			}
			got := expected{Text: reply.Text, Reasoning: reply.Reasoning, Finish: reply.Finish}
			got.Usage.Input, got.Usage.Output = reply.Usage.Input, reply.Usage.Output
			ids := map[string]bool{"": true}
			for _, call := range reply.Calls {
				next := expectedCall{Name: call.Name}
				if err := json.Unmarshal([]byte(call.Args), &next.Arguments); err != nil || ids[call.ID] {
					t.Errorf("call %+v has bad arguments or no id of its own", call)
				}
				ids[call.ID], got.Calls = true, append(got.Calls, next)
			}
			if diff := cmp.Diff(c.expected, got, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if text.String() != c.Text || thought.String() != c.Reasoning {
				t.Errorf("streamed text %q and reasoning %q", &text, &thought)
			}
		})
	}
}
