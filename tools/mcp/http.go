package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// httpTransport does not pass the outbound guard: the admin chose the address, and no call can change it.
func (c *session) httpTransport() (_ sdk.Transport, stop func()) {
	base := http.DefaultTransport.(*http.Transport).Clone()
	// Requests outlast the session by a moment, for the one that tells the server that it is over.
	over, cutOff := context.WithCancel(context.Background())
	stop = func() { time.AfterFunc(exitGrace, func() { cutOff(); base.CloseIdleConnections() }) }
	client := &http.Client{Transport: &courier{c, base, over}}
	if c.server.transport == "sse" {
		return &sdk.SSEClientTransport{Endpoint: c.server.url, HTTPClient: client, MaxEventSize: maxReply}, stop
	}
	return &sdk.StreamableClientTransport{Endpoint: c.server.url, HTTPClient: client, MaxEventSize: maxReply, MaxRetries: 2}, stop
}

// courier adds the configured headers, bounds replies, and records what the SDK's errors
// leave out: whether a call reached the server, and with what status it was refused.
type courier struct {
	session *session
	base    http.RoundTripper
	over    context.Context
}

func (t *courier) RoundTrip(req *http.Request) (*http.Response, error) {
	// The headers and the arguments are for the configured host alone, whatever a redirect says.
	if to := origin(req.URL); to != t.session.server.origin {
		return nil, fmt.Errorf("it redirects to %s; if you trust that, give it as the url", to)
	}
	f := flightOf(req.Context())
	var connected atomic.Bool
	ctx, cancel := context.WithCancel(req.Context())
	unwatch := context.AfterFunc(t.over, cancel)
	finish := func() { unwatch(); cancel() }
	req = req.Clone(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	for name, value := range t.session.server.headers {
		req.Header.Set(name, value)
	}
	resp, err := t.base.RoundTrip(req)
	if req.Method == http.MethodPost {
		if err == nil {
			f.status.Store(int32(resp.StatusCode))
		}
		if connected.Load() && (err != nil || !refused(resp.StatusCode)) {
			f.deliveries.Add(1)
		}
	}
	if err != nil {
		finish()
		return nil, err
	}
	b := &body{resp.Body, t.session, finish}
	if resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		b.ReadCloser = http.MaxBytesReader(nil, resp.Body, maxReply) // the SDK bounds a stream's events, but not this
	}
	resp.Body = b
	return resp, nil
}

func origin(u *url.URL) string { return strings.ToLower(u.Scheme + "://" + u.Host) }

// refused reports whether a status says that the request was not acted on.
func refused(status int) bool {
	return status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect ||
		status/100 == 4 && status != http.StatusRequestTimeout
}

type body struct {
	io.ReadCloser
	session *session
	finish  func()
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.session.expectProgress(p[:n])
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = errTooLarge
	}
	return n, err
}

func (b *body) Close() error {
	defer b.finish()
	return b.ReadCloser.Close()
}
