package guard

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"errand/tools"
)

const userAgent = "Mozilla/5.0 (compatible; Errand)"

// Reads reports whether a request with this method may be repeated.
func Reads(method string) bool { return method == http.MethodGet || method == http.MethodHead }

// transport has no Proxy, so the proxy variables have no effect.
func (g *Guard) transport(reuse bool) *http.Transport {
	return &http.Transport{
		DialContext: g.Dial, DisableKeepAlives: !reuse, ForceAttemptHTTP2: reuse,
		MaxIdleConns: 64, MaxIdleConnsPerHost: 6, IdleConnTimeout: 30 * time.Second,
		TLSHandshakeTimeout: dialTimeout, MaxResponseHeaderBytes: 1 << 20,
	}
}

// RoundTrip sends one request. A failure that may pass is marked tools.Transient, or tools.NeverBegan.
func (g *Guard) RoundTrip(req *http.Request) (*http.Response, error) {
	// Go resends some requests that fail on a reused or HTTP/2 connection, so a write gets one of its own.
	// So does a host admitted for this call alone: in the pool, its connection would serve anyone.
	transport := g.pooled
	if !Reads(req.Method) || slices.Contains(admitted(req.Context()), Address(req.URL)) {
		transport = g.fresh
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	req = req.Clone(httptrace.WithClientTrace(req.Context(), trace))
	if _, set := req.Header["User-Agent"]; !set {
		req.Header.Set("User-Agent", userAgent)
	}
	resp, err := transport.RoundTrip(req)
	if err == nil {
		return resp, nil
	}
	host := Host(req.URL)
	_, passing := errors.AsType[*tools.TransientError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case connected.Load():
		return nil, tools.Transient(fmt.Errorf("no reply from %s: %w", host, err))
	case untrusted:
		return nil, fmt.Errorf("cannot trust %s: %w", host, err)
	case notTLS:
		return nil, fmt.Errorf("%s does not speak HTTPS; try http://", host)
	case !passing && broken(err):
		return nil, tools.NeverBegan(fmt.Errorf("cannot connect to %s: %w", host, err))
	}
	return nil, err
}

// Client returns a client that goes through the guard. It follows redirects of GET and HEAD only,
// and to another host only as OnRedirect allows. Its errors quote the URL; those of Do do not.
func (g *Guard) Client() *http.Client {
	return &http.Client{Transport: g, CheckRedirect: g.checkRedirect}
}

// Do sends a request with Client. Its errors name only the host, as a URL may be a secret.
func (g *Guard) Do(req *http.Request) (*http.Response, error) {
	if !Reads(req.Method) {
		return g.RoundTrip(req) // a client would turn a bad Location header into a failure, after the write
	}
	resp, err := g.Client().Do(req)
	if err != nil {
		return nil, WithoutURL(err)
	}
	return resp, nil
}

// Fetch is Do, Status and Body, for a request that changes nothing. It gives the status of a refusal too.
func (g *Guard) Fetch(req *http.Request, limit int64) (status int, body []byte, err error) {
	resp, err := g.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	if err = Status(resp, false); err == nil {
		body, err = Body(resp, limit)
	}
	return resp.StatusCode, body, err
}

// WithoutURL takes the URL off an error of an http.Client.
func WithoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// broken tells a connection that failed from a request that can never be sent.
func broken(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled)
}
