package guard

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"errand/tools"
)

const (
	maxRedirects = 10
	userAgent    = "Mozilla/5.0 (compatible; Errand)"
)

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

// WithoutURL takes the URL off an error of an http.Client.
func WithoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

type redirectKey struct{}

// OnRedirect returns a context in which a request may be redirected to other hosts, if visit agrees to each.
func OnRedirect(ctx context.Context, visit func(host string) error) context.Context {
	return context.WithValue(ctx, redirectKey{}, visit)
}

// Visiting is OnRedirect with the call's rules for an action.
func Visiting(ctx context.Context, call *tools.Call, action string) context.Context {
	return OnRedirect(ctx, func(host string) error { return call.Visit(tools.Need{Action: action, Resource: host}) })
}

func (g *Guard) checkRedirect(req *http.Request, via []*http.Request) error {
	ctx, first := req.Context(), via[0]
	from, to := Host(first.URL), Host(req.URL)
	switch {
	case !Reads(first.Method):
		return http.ErrUseLastResponse
	case len(via) > maxRedirects:
		return fmt.Errorf("%s redirects more than %d times", from, maxRedirects)
	case req.URL.Scheme != "http" && req.URL.Scheme != "https":
		return fmt.Errorf("%s redirects to a %s: address; only http and https are followed", from, req.URL.Scheme)
	case g.Private(ctx, Address(req.URL)) && !g.Private(ctx, Address(first.URL)):
		// The call was assessed as reading a public host, so its output would not be treated as private.
		return fmt.Errorf("%s redirects to %s: %w; ask for it directly", from, to, ErrPrivate)
	}
	req.Header.Del("Referer")
	if to != from || first.URL.Scheme == "https" && req.URL.Scheme == "http" {
		// Any header may hold a secret. Go would drop only the well-known ones, and not for a subdomain or another port.
		maps.DeleteFunc(req.Header, func(name string, _ []string) bool { return name != "Accept" })
	}
	if to == from {
		return nil
	}
	visit, ok := ctx.Value(redirectKey{}).(func(string) error)
	if !ok {
		return fmt.Errorf("%s redirects to another host, %s; use that host's address", from, to)
	}
	err := g.Check(ctx, Address(req.URL))
	if err == nil {
		err = visit(to)
	}
	if err != nil {
		return fmt.Errorf("%s redirects to %s: %w", from, to, err)
	}
	return nil
}
