package mcp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// web serves a Go SDK server. While fault is set, it answers tool calls in the server's place.
type web struct {
	*httptest.Server
	fault atomic.Pointer[http.HandlerFunc]
}

func serveWeb(t *testing.T, stateless bool) *web {
	server := sdk.NewServer(&sdk.Implementation{Name: "web"}, nil)
	say := func(text string) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
	}
	sdk.AddTool(server, &sdk.Tool{Name: "who"}, func(_ context.Context, r *sdk.CallToolRequest, _ object) (*sdk.CallToolResult, any, error) {
		return say(r.Extra.Header.Get("Authorization")), nil, nil
	})
	sdk.AddTool(server, &sdk.Tool{Name: "ask"}, func(_ context.Context, r *sdk.CallToolRequest, in object) (*sdk.CallToolResult, any, error) {
		if answer, ok := r.Params.InputResponses["q"].(*sdk.ElicitResult); ok {
			return say(fmt.Sprint(answer.Content["name"])), nil, nil
		}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"q": &sdk.ElicitParams{
			Message:         fmt.Sprint("for ", in["user"]),
			RequestedSchema: object{"type": "object", "properties": object{"name": object{"type": "string"}}},
		}}}, nil, nil
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: stateless})
	w := &web{}
	w.Server = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		if fault := w.fault.Load(); fault != nil && strings.Contains(string(body), "tools/call") {
			(*fault)(rw, r)
		} else {
			handler.ServeHTTP(rw, r)
		}
	}))
	t.Cleanup(w.Close)
	return w
}

func TestHTTPFailures(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another host was followed") }))
	defer other.Close()
	w := serveWeb(t, false)
	r := start(t, object{"s": object{"url": w.URL + "?key=in-the-address", "headers": object{"Authorization": "Bearer abcdef"}}})
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	reply := func(kind, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			_, _ = io.WriteString(w, body)
		}
	}
	for _, c := range []struct {
		fault      http.HandlerFunc
		kind, text string
	}{
		{status(http.StatusBadGateway), "transient", "HTTP 502"},
		{status(http.StatusTooManyRequests), "never began", "HTTP 429"},
		{status(http.StatusNotFound), "never began", "HTTP 404"},
		{status(http.StatusUnauthorized), "plain", "HTTP 401"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "transient", "EOF"},
		{reply("text/event-stream", ": nothing\n\n"), "transient", "without response"},
		{reply("text/html", "<p>"), "transient", "text/html"},
		{reply("application/json", strings.Repeat(" ", maxReply+1)), "transient", "limit of 32 MB"},
		{http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP, "plain", "redirects to " + other.URL},
	} {
		w.fault.Store(nil)
		eventually(t, "a working connection", func() bool {
			out, _ := r.run("s__who", nil)
			return out["text"] == "Bearer abcdef"
		})
		w.fault.Store(&c.fault)
		_, err := r.run("s__who", nil)
		if wantFailure(t, err, c.kind, c.text); strings.Contains(fmt.Sprint(err), "in-the-address") {
			t.Errorf("the key is in %v", err)
		}
	}
	if !r.host.Concealed("abcdef") {
		t.Error("the token is not concealed")
	}
}

func TestRefusedConnectionNeverBegan(t *testing.T) {
	w := serveWeb(t, true)
	w.Config.SetKeepAlivesEnabled(false)
	r := start(t, object{"s": object{"url": w.URL}})
	r.text("s__who", nil)
	_ = w.Listener.Close()
	_, err := r.run("s__who", nil)
	wantFailure(t, err, "never began", "refused")
}

func TestNewestProtocolAsksEachUserAtOnce(t *testing.T) {
	r := start(t, object{"s": object{"url": serveWeb(t, true).URL}})
	r.tool("s__ask")
	var asked, done sync.WaitGroup
	asked.Add(2)
	for _, user := range []string{"ann", "bob"} {
		r := r.as(user)
		r.host.Answer = func(question string) string {
			asked.Done()
			asked.Wait()
			return fmt.Sprint(user, " ", strings.Contains(question, "for "+user))
		}
		done.Go(func() {
			if out, err := r.run("s__ask", object{"user": user}); out["text"] != user+" true" {
				t.Errorf("%s got %v, %v", user, out, err)
			}
		})
	}
	done.Wait()
}
